"""The tanglegram: two trees face to face, with a line between the two places of each leaf."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from roughcore import dendrograms
from roughcore._common.arguments import check_count, check_flag
from roughcore._common.types import Array
from roughcore.dendrograms.dendrogram import Dendrogram, match
from roughcore.plot import canvas
from roughcore.plot.canvas import COLORS
from roughcore.plot.labels import as_text, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NAMED = 60
LEAST_BRANCH = 0.05
"""The share of the leaves that earns a branch a color."""


class Side(NamedTuple):
    """A tree, reduced to the leaves that are drawn. Merges are in order, with the root last."""

    rows: Array
    """The row of each leaf."""
    merges: Array
    """The merge that joins each row to the next, as numbered in the whole tree."""
    heights: Array
    """Of those merges."""

    @classmethod
    def of(cls, tree: Dendrogram, leaves: Array) -> "Side":
        positions = tree._positions[leaves]
        ordered = np.sort(positions)
        merges = np.maximum.reduceat(tree._gap_merges[: ordered[-1] + 1], ordered[:-1] + 1)
        return cls(ordered.searchsorted(positions), merges, tree._linkage[merges, 2])

    def branches(self) -> list[tuple[int, int, list[tuple[float, float]]]]:
        """For each cluster but the root: its first and last row, and its line to its parent."""
        n = len(self.rows)
        # A cluster is known at both of its end rows: (first row, last row, height, middle).
        ends, found = [(row, row, 0.0, float(row)) for row in range(n)], []
        for gap in np.argsort(self.merges).tolist():
            upper, lower, height = ends[gap], ends[gap + 1], float(self.heights[gap])
            middle = (upper[3] + lower[3]) / 2
            for first, last, own_height, row in (upper, lower):
                found.append((first, last, [(own_height, row), (height, row), (height, middle)]))
            ends[upper[0]] = ends[lower[1]] = upper[0], lower[1], height, middle
        return found

    def clusters(self) -> list[frozenset[int] | None]:
        """The leaves below each branch; None for one leaf, or for a part of a wider merge."""
        leaves = np.argsort(self.rows).tolist()
        return [
            frozenset(leaves[first : last + 1]) if first < last and line[0] != line[1] else None
            for first, last, line in self.branches()
        ]


def tanglegram(
    A: Any,
    B: Any,
    *,
    titles: Sequence[str] = ("A", "B"),
    untangle: bool = True,
    n_clusters: int = 3,
    max_leaves: int = 300,
    ax: "Axes | None" = None,
) -> "Axes":
    """Two trees face to face. Up to 60 leaves are named, and clusters of one tree only are dotted.

    Parameters
    ----------
    A, B : SciPy linkage matrix, fitted AgglomerativeClustering, Newick text or `Dendrogram`
    untangle : bool
        First rotate the trees so that fewer lines cross.
    n_clusters : int
        The lines take their colors from this many main branches of A.
    max_leaves : int
        Larger trees are drawn on a sample of their leaves, which keep their order and heights.
    """
    n_clusters = check_count("n_clusters", n_clusters, least=1)
    max_leaves = check_count("max_leaves", max_leaves, least=2)
    canvas.check_titles(titles)
    first, second, twins = match(A, B)
    n = min(len(twins), max_leaves)
    is_named, is_whole = n <= MAX_NAMED, n == len(twins)
    ax = canvas.axes(ax, min(canvas.rows_height(n, 1.2), 8.5) if is_named else 5.5)
    from matplotlib.collections import LineCollection

    if check_flag("untangle", untangle):
        first, second = dendrograms.untangle(first, second)
    leaves = np.sort(np.random.default_rng(0).choice(len(twins), n, replace=False))
    sides = Side.of(first, leaves), Side.of(second, twins[leaves])
    clusters = [side.clusters() if is_named and is_whole else [] for side in sides]

    # The axes run from 0 to 1: a tree, its names, the lines, and the same again in mirror image.
    names = first._names or second._names or range(len(twins))
    crown, gutter = 0.3, 0.005
    if is_named:
        crown, gutter = _name_leaves(ax, [names[leaf] for leaf in leaves], sides)
    thickness, ticks = float(np.clip(60 / n, 0.45, 1.1)), dict[float, str]()
    for at, (side, tree) in enumerate(zip(sides, (first, second), strict=True)):
        tip, top = (crown, 1 - crown)[at], float(side.heights.max()) or 1.0
        scale = (at - tip) / top
        lines = [[(tip + x * scale, y) for x, y in line] for _, _, line in side.branches()]
        is_own = [cluster not in (None, *clusters[1 - at]) for cluster in clusters[at]]
        dashes: Any = [(0, (1, 1.2)) if own else "-" for own in is_own] or "-"
        ax.add_collection(LineCollection(lines, color="0.15", lw=thickness, linestyles=dashes))
        if tree._has_heights:
            ticks |= {tip + height * scale: f"{height:g}" for height in _round_heights(top)}
            ax.plot([tip, at], [0, 0], "k", lw=0.8, transform=ax.transAxes, clip_on=False)

    groups = _main_branches(first, sides[0], n_clusters)
    starts, stops = crown + gutter, 1 - crown - gutter
    links = [[(starts, a), (stops, b)] for a, b in zip(sides[0].rows, sides[1].rows, strict=True)]
    colors = [COLORS[group % len(COLORS)] for group in groups]
    ax.add_collection(LineCollection(links, colors=colors, lw=thickness * 1.2, alpha=0.85))

    for text, place in zip(shortened(titles, 30), ("left", "right"), strict=True):
        ax.set_title(text, loc=place, fontsize="medium", **as_text([text]))  # type: ignore[arg-type]
    facts = [f"entanglement {dendrograms.entanglement(first, second):.2f}"]
    facts += [f"{n:,} of {len(twins):,} leaves, sampled"] * (not is_whole)
    facts += ["dotted: in one tree only"] * ({None, *clusters[0]} != {None, *clusters[1]})
    ax.set_xlabel("; ".join(facts).capitalize(), fontsize=canvas.font_size())
    ax.set_xticks(list(ticks), list(ticks.values()), fontsize=canvas.font_size())
    ax.set(xlim=(-0.004, 1.004), ylim=(n - 0.4 + n / 80, -0.6), yticks=[])
    ax.spines[:].set_visible(False)
    return ax


def _main_branches(tree: Dendrogram, side: Side, n_clusters: int) -> Array:
    """For each leaf. The highest merges often add only outliers, which go with their neighbors."""
    smaller = tree._shape.sizes[tree._shape.children[side.merges]].min(axis=1)
    gaps = np.flatnonzero(smaller >= LEAST_BRANCH * tree.n_leaves)
    highest = gaps[np.argsort(-side.merges[gaps])[: n_clusters - 1]]
    return np.sort(highest).searchsorted(side.rows)


def _name_leaves(ax: "Axes", names: list[Any], sides: Sequence[Side]) -> tuple[float, float]:
    """Returns the shares of the width that are left for a tree, and taken by its names."""
    width, height = canvas.bare_width(ax), canvas.extent(ax)[1]
    size = canvas.font_size(height / len(names))
    texts = shortened(names, max(int(0.42 * width / size), 8))
    style = as_text(texts, fontsize=size, va="center_baseline")
    labels = [
        [
            ax.text(0, row, text, ha=edge, **style)
            for row, text in zip(side.rows, texts, strict=True)
        ]
        for side, edge in zip(sides, ("left", "right"), strict=True)
    ]
    gutter = min(canvas.widest(ax) / width + 0.018, 0.32)
    crown = min(0.42 - gutter, 0.3)
    for left, right in zip(*labels, strict=True):
        left.set_x(crown + 0.008)
        right.set_x(0.992 - crown)
    return crown, gutter


def _round_heights(top: float) -> list[float]:
    from matplotlib.ticker import MaxNLocator

    return [height for height in MaxNLocator(3).tick_values(0, top) if 0 <= height <= top]
