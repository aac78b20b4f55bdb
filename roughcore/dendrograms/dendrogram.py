"""A checked tree, and two of them with their leaves matched."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore._common.types import Array, Name
from roughcore._common.wording import listed, quoted
from roughcore._kernels.trees import Shape
from roughcore.dendrograms.reading import Parsed, read_tree
from roughcore.table.names import match_names

CUTS = ("auto", "merges", "height")
MAX_LEAVES = 50_000_000


class Dendrogram:
    """A binary tree whose leaves may have names. Functions build one from their arguments.

    Parameters
    ----------
    tree : SciPy linkage matrix, fitted AgglomerativeClustering, Newick text, or path of a file
    names : one for each leaf, in the order of the linkage's leaf numbers

    Examples
    --------
    >>> Dendrogram("((a:1,b:1):2,c:3);").linkage
    array([[0., 1., 1., 2.],
           [3., 2., 3., 3.]])
    """

    def __init__(self, tree: Any, *, names: Iterable[Name] | None = None) -> None:
        if isinstance(tree, Dendrogram):
            tree = tree._parsed()
        elif isinstance(tree, str | os.PathLike):
            tree = read_tree(tree)
        elif hasattr(tree, "fit") and not hasattr(tree, "shape"):
            tree = Parsed(_from_model(tree), None, hasattr(tree, "distances_"))
        parsed = tree if isinstance(tree, Parsed) else Parsed(tree)
        self._linkage, self._shape = _checked(parsed.linkage)
        self._has_heights, self._orders_ties = parsed.has_heights, parsed.orders_ties
        self._names = parsed.names if names is None else list(names)
        if self._names is not None and len(self._names) != self.n_leaves:
            raise ValueError(
                f"the tree has {self.n_leaves:,} leaves, but there are {len(self._names):,} names"
            )

    @property
    def linkage(self) -> Array:
        """The tree as SciPy has it."""
        return self._linkage.copy()

    @property
    def names(self) -> list[Name] | None:
        return None if self._names is None else list(self._names)

    @property
    def n_leaves(self) -> int:
        return len(self._linkage) + 1

    @property
    def leaves(self) -> list[Name]:
        """From left to right: names, or else numbers."""
        order = np.argsort(self._positions).tolist()
        return [leaf if self._names is None else self._names[leaf] for leaf in order]

    @property
    def has_ties(self) -> bool:
        """Whether merges share a height, so that layers depend on the order of the rows."""
        return len(np.unique(self._linkage[:, 2])) < len(self._linkage)

    def __repr__(self) -> str:
        return f"Dendrogram of {self.n_leaves:,} leaves: {listed(self.leaves)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Dendrogram, (self._parsed(),)

    def _parsed(self) -> Parsed:
        return Parsed(self._linkage, self._names, self._has_heights, self._orders_ties)

    @property
    def _positions(self) -> Array:
        return self._shape.starts[: self.n_leaves]

    @property
    def _joined_pairs(self) -> Array:
        """For each merge, how many pairs of leaves it joins."""
        sizes = self._shape.sizes[self._shape.children].astype(np.int64)
        return sizes[:, 0] * sizes[:, 1]

    @property
    def _gap_merges(self) -> Array:
        """For each position, the merge that joins its leaf to the one on its left."""
        return self._shape.gaps(self._shape.starts)

    def _heights(self) -> Array:
        if not self._has_heights:
            raise ValueError(
                "this needs the heights of the merges, and a tree has none; give Newick trees "
                "branch lengths, and fit AgglomerativeClustering with compute_distances=True"
            )
        return self._linkage[:, 2]


def _from_model(model: Any) -> Array:
    if not hasattr(model, "children_"):
        raise ValueError(
            f"the {type(model).__name__} has no tree; give a fitted AgglomerativeClustering"
        )
    children = np.asarray(model.children_)
    if len(children) != model.n_leaves_ - 1:
        raise ValueError("the model's tree is incomplete; fit it with compute_full_tree=True")
    heights = getattr(model, "distances_", np.arange(1, len(children) + 1))
    sizes = Shape(_children(children)).sizes[model.n_leaves_ :]
    return np.column_stack([children, heights, sizes])


def _checked(tree: Any) -> tuple[Array, Shape]:
    try:
        linkage = np.array(tree, dtype=float)
    except (TypeError, ValueError):
        raise TypeError(
            "a tree must be a SciPy linkage matrix, a fitted AgglomerativeClustering or Newick "
            f"text; got {type(tree).__name__} {quoted(tree)}"
        ) from None
    if linkage.ndim != 2 or linkage.shape[1] != 4 or not 0 < len(linkage) < MAX_LEAVES:
        raise ValueError(
            f"a linkage matrix has 4 columns and from 1 to {MAX_LEAVES - 1:,} rows; "
            f"this has shape {linkage.shape}"
        )
    _refuse_rows(~np.isfinite(linkage), "has a value that is not finite")
    _refuse_rows(linkage[:, 2] < 0, "has a negative height")
    shape = Shape(_children(linkage[:, :2]))
    _refuse_rows(linkage[:, 3] != shape.sizes[len(linkage) + 1 :], "has the wrong number of leaves")
    return linkage, shape


def _children(pairs: Array) -> Array:
    formed = np.arange(len(pairs) + 1, 2 * len(pairs) + 1)
    sides = np.ascontiguousarray(pairs.T)  # NumPy is slow along rows of two
    invalid = (sides < 0) | (sides >= formed) | (sides != np.floor(sides))
    _refuse_rows(invalid.T, "merges a cluster that does not exist at that point")
    children = np.column_stack(tuple(sides.astype(np.int32)))
    if (counts := np.bincount(children.ravel())).max(initial=0) > 1:
        _refuse_rows(counts[children] > 1, "merges a cluster that is merged twice")
    return children


def _refuse_rows(is_bad: Any, problem: str) -> None:
    if is_bad.any():
        raise ValueError(f"row {np.argwhere(is_bad)[0, 0]} of the linkage matrix {problem}")


class Matched(NamedTuple):
    first: Dendrogram
    second: Dendrogram
    twins: Array
    """For each leaf of the first tree, the same leaf of the second."""

    @property
    def n(self) -> int:
        return len(self.twins)

    def layering(self, cut: str) -> str:
        """Tied merges that have no order of their own must come together."""
        check_choice("cut", cut, CUTS)
        if cut != "auto":
            return cut
        is_unordered = any(not tree._orders_ties and tree.has_ties for tree in self[:2])
        return "height" if is_unordered else "merges"

    def matching(self) -> Array:
        """For each position in the first tree, the position in the second; as a batch of one."""
        matching = np.empty((1, self.n), dtype=np.int32)
        matching[0, self.first._positions] = self.second._positions[self.twins]
        return matching


def match(A: Any, B: Any) -> Matched:
    first, second = _as_tree(A, "A"), _as_tree(B, "B")
    if first._names is None and second._names is None:
        if first.n_leaves != second.n_leaves:
            raise ValueError(
                f"the trees must have the same leaves, but A has {first.n_leaves:,} "
                f"and B has {second.n_leaves:,}"
            )
        return Matched(first, second, np.arange(first.n_leaves))
    # Leaves without names are called by their numbers, which Newick exports often use.
    names = [
        [str(name) for name in tree._names or range(tree.n_leaves)] for tree in (first, second)
    ]
    try:
        return Matched(first, second, match_names(names[0], names[1], "leaves", ("A", "B")))
    except ValueError as error:
        if first._names is None or second._names is None:
            hint = "name the linkage's leaves with Dendrogram(linkage, names=...)"
            raise ValueError(f"only one tree has names for its leaves; {hint}") from error
        raise


def _as_tree(tree: Any, role: str) -> Dendrogram:
    try:
        return tree if isinstance(tree, Dendrogram) else Dendrogram(tree)
    except ValueError as error:
        raise ValueError(f"tree {role}: {error}") from None
