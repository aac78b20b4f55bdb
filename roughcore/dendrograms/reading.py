"""Trees from Newick text, and from files of Newick or of a linkage matrix."""

import contextlib
import io
import math
import os
import re
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import quoted
from roughcore.table.files.contents import npy_array, read_bytes, to_text


class Parsed(NamedTuple):
    linkage: Array
    names: list[Name] | None = None
    has_heights: bool = True
    orders_ties: bool = True
    """Whether it says which of two merges at one height came first. Newick does not."""


# A label such as (0, 1] is no tree.
_NEWICK_START = re.compile(r"\s*(?:\[[^\]]*\]\s*)*\((?![^()\['\n]*\])")
_CELL_GAP = re.compile(r"[\s,;]+")
_QUOTED_OR_COMMENT = re.compile(r"'[^']*'|\[[^\]]*(\]?)")
_QUOTED_OR_LENGTH = re.compile(r"'[^']*'|:([^(),;]*)")


def read_tree(tree: str | os.PathLike[str]) -> Parsed:
    if isinstance(tree, str) and _NEWICK_START.match(tree) and not os.path.exists(tree):
        return parse_newick(tree)
    if (parsed := parse_tree(read_bytes(tree))) is None:
        raise ValueError(f"{os.fspath(tree)} holds neither a Newick tree nor a linkage matrix")
    return parsed


def parse_tree(data: bytes) -> Parsed | None:
    """None if the contents do not look like a tree."""
    if (array := npy_array(data)) is not None:
        return Parsed(array) if array.ndim == 2 and array.shape[1] == 4 else None
    if data.startswith((b"PK\x03\x04", b"PAR1", b"\xd0\xcf")):
        return None
    text = to_text(data, None, []).decode()
    if _NEWICK_START.match(text):
        return parse_newick(text)
    if text.lstrip()[:6].upper() == "#NEXUS":
        raise ValueError("this is a NEXUS file; export its tree as Newick")
    lines = text.splitlines()
    last = next(filter(_is_row, reversed(lines)), "")  # this rules out a long file of labels
    if len(_CELL_GAP.split(last.strip())) < 4:
        return None
    rows = [_CELL_GAP.split(line.strip(" \t,;")) for line in filter(_is_row, lines)]
    for body in (rows, rows[1:]):  # perhaps under a header, and beside pandas' index
        try:
            numbers = np.array([row[-4:] for row in body if len(row) in (4, 5)], dtype=float)
        except ValueError:
            continue
        if len(numbers) == len(body) > 0 and _is_meant_as_linkage(numbers):
            return Parsed(numbers)
    return None


def _is_row(line: str) -> bool:
    return bool(line.strip()) and line[0] != "#"


def _is_meant_as_linkage(numbers: Array) -> bool:
    """Also true of a damaged one, so that its fault is named."""
    merges_each_once = len(np.unique(numbers[:, :2])) == 2 * len(numbers)
    return bool(numbers[-1, 3] == len(numbers) + 1 or (numbers[0, 3] == 2 and merges_each_once))


def _uncommented(found: re.Match[str]) -> str:
    if found[1] == "":
        raise ValueError(f"the Newick comment {quoted(found[0])} is never closed")
    return "" if found[1] else found[0]


def _plain_length(found: re.Match[str]) -> str:
    if found[1] is None or not found[1].strip():
        return found[0]
    with contextlib.suppress(ValueError):
        if math.isfinite(length := float(found[1])):
            return f":{length!r}"
    raise ValueError(f"a Newick branch has {quoted(found[1])} in place of a numeric length")


def _plain(text: str) -> str:
    """Without comments. Refuses the names and lengths that Biopython would misread in silence."""
    text = _QUOTED_OR_LENGTH.sub(_plain_length, _QUOTED_OR_COMMENT.sub(_uncommented, text))
    for name in re.findall(r"(?:'[^']*'|[^(),:;])+", text):
        name = name.strip()
        if re.search(r"[\s']", name) and not re.fullmatch(r"(?:'[^']*')+", name):
            raise ValueError(
                f"the Newick name {quoted(name)} has a space or a quote; "
                "put it in single quotes, and double any quote inside"
            )
    return text


def parse_newick(text: str) -> Parsed:
    """A node's height is its greatest distance to a leaf below it, and merges are in that order.

    A node with more than two children becomes several merges at one height.
    """
    from Bio.Phylo.NewickIO import NewickError, parse

    # Newick has no escapes. Biopython looks for them after a backslash, in exponential time.
    text = _plain(text).replace("\\", "\0")
    try:
        trees = list(parse(io.StringIO(text)))  # type: ignore[no-untyped-call]
    except (NewickError, ValueError) as error:
        raise ValueError(f"the Newick text is malformed or truncated: {error}") from None
    if len(trees) != 1:
        raise ValueError(f"the Newick text holds {len(trees)} trees; give one")

    clades, waiting = list[Any](), [trees[0].root]
    while waiting:
        clades.append(waiting.pop())
        waiting += clades[-1].clades
    clades.reverse()  # children before parents, and from left to right
    leaves = [clade.name or "" for clade in clades if not clade.clades]
    names: list[Name] = [name.replace("\0", "\\") for name in leaves]
    if len(names) < 2 or not all(names):
        raise ValueError("a Newick tree needs two leaves or more, and a name for each")
    lengths = [clade.branch_length for clade in clades[:-1]]
    if (has_lengths := any(lengths) or None not in lengths) and None in lengths:
        raise ValueError(
            f"{lengths.count(None):,} of the Newick tree's {len(lengths):,} branches lack a "
            "numeric length; give lengths to all or to none"
        )

    merges: list[tuple[int, int, float, int]] = []
    done: dict[int, tuple[int, float, int]] = {}  # by clade: its node, height at its parent, leaves
    n_leaves = 0
    for clade in clades:
        parts = [done.pop(id(child)) for child in clade.clades] or [(n_leaves, 0.0, 1)]
        n_leaves += not clade.clades
        (node, _, size), height = parts[0], max(part[1] for part in parts)
        for other, _, other_size in parts[1:]:
            merges.append((node, other, height, size := size + other_size))
            node = len(names) + len(merges) - 1
        length = max(clade.branch_length or 0.0, 0.0) if has_lengths else 1.0
        done[id(clade)] = (node, height + length, size)

    linkage = np.array(merges, dtype=float)
    if 0 < (top := linkage[:, 2].max()) < np.inf:  # sums of lengths that should tie differ slightly
        linkage[:, 2] = linkage[:, 2].round(min(12 - int(np.log10(top)), 300))
    order = np.argsort(linkage[:, 2], kind="stable")
    renumbered = np.concatenate([np.arange(len(names)), len(names) + np.argsort(order)])
    linkage[:, :2] = renumbered[linkage[:, :2].astype(np.intp)]
    return Parsed(linkage[order], names, has_lengths, orders_ties=False)
