"""Labelled points, and the questions that the distance kernel answers about them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from roughcore._common.progress import Report, silent
from roughcore._common.rounds import rounds
from roughcore._common.types import Array, Mask
from roughcore._kernels.neighbors import PointTree, Queries

METRICS = ("manhattan", "euclidean", "chebyshev")
"""As the kernel numbers them."""

PLAIN, GAPPED, NOMINAL = range(3)
"""Kinds of axes: numbers, numbers with the kernel's MISSING among them, and codes."""

N_CENSUS_FIELDS = 7


class Points(NamedTuple):
    values: Array  # float64, of shape (n_axes, n_rows)
    kinds: Array
    lows: Array  # of the known values
    spans: Array


class Census(NamedTuple):
    """For each query, what its neighbors are."""

    sizes: Array
    own: Array  # how many have the query's label
    squares: Array  # the sum over classes of their count squared
    weighted: Array  # the sum over classes of their count times the size of the class
    largest: Array  # the highest count of one class
    fingerprints: Array
    second_fingerprints: Array


class Space:
    """Points under a metric. An axis that is nominal or missing on one side adds 0 or 1."""

    def __init__(self, points: Points, labels: Array, metric: str, n_threads: int) -> None:
        self.points, self.labels, self.metric, self.n_threads = points, labels, metric, n_threads
        self.n_axes, self.n_rows = points.values.shape
        self.all = range(self.n_axes)
        self.class_sizes = np.bincount(labels)
        self._class_starts = np.zeros(len(self.class_sizes) + 1, np.int64)
        self.class_sizes.cumsum(out=self._class_starts[1:])
        self._rows = labels.argsort(kind="stable").astype(np.int32)
        self._sorted_labels = np.arange(len(self.class_sizes), dtype=np.int32).repeat(
            self.class_sizes
        )

    def tree(
        self, axes: Sequence[int], radius: float, n_split_axes: int | None = None
    ) -> PointTree:
        return PointTree(
            *self.points,
            list(axes),
            self._rows,
            self._sorted_labels,
            self._class_starts,
            METRICS.index(self.metric),
            radius,
            len(axes) if n_split_axes is None else n_split_axes,
            self.n_threads,
        )

    def around_rows(
        self, axes: Sequence[int], radius: float, wanted: Mask | None = None
    ) -> "Search":
        """Queries for the wanted rows, in which a run of duplicates asks only once."""
        return self.around_rows_in_stages(axes, [len(axes)], [radius], wanted)

    def around_rows_in_stages(
        self,
        axes: Sequence[int],
        widths: Sequence[int],
        radii: Sequence[float],
        wanted: Mask | None = None,
    ) -> "Search":
        """A stage takes the first `width` axes. Widths must not fall, and radii must not rise."""
        tree = self.tree(axes, radii[0], widths[0])
        positions, places = tree.distinct(None if wanted is None else wanted.view(np.uint8))
        queries = Queries(tree, np.array(widths, np.intp), np.array(radii, float), positions)
        places = places if wanted is None else places[wanted]
        return Search(self, queries, len(positions), len(axes), len(widths), places)

    def around_positions(
        self, tree: PointTree, radius: float, positions: Array, n_extras: int = 0
    ) -> "Search":
        """Queries for some positions in the tree's order of rows, which may try extra axes."""
        widths, radii = np.array([tree.width], np.intp), np.array([radius])
        queries = Queries(tree, widths, radii, positions, None, n_extras)
        return Search(self, queries, len(positions), tree.width + 4 * n_extras)

    def around_centers(self, tree: PointTree, centers: Array, radii: Array) -> "Search":
        """Queries for centers within the ranges of all axes, which must be plain."""
        queries = Queries(tree, np.array([self.n_axes], np.intp), radii, None, centers)
        return Search(self, queries, len(radii), self.n_axes)


class Search:
    """Answers come for each query. `places` gives the query that stands for each wanted row."""

    def __init__(
        self,
        space: Space,
        queries: Queries,
        n_queries: int,
        width: int,
        n_stages: int = 1,
        places: Array | slice = slice(None),
    ) -> None:
        self._space, self._queries, self._n_queries = space, queries, n_queries
        self._n_stages, self.places = n_stages, places
        self._most_steps = space.n_rows * (width + 4 * n_stages)

    def _run(self, method: Callable[..., None], report: Report, *outputs: object) -> None:
        for start, stop in rounds(self._n_queries, self._most_steps, report, "neighborhoods"):
            method(start, stop, *outputs)

    def count(self, *, enemies_only: bool = False, report: Report = silent) -> Array:
        """How many neighbors there are, or how many of another label."""
        counts = np.empty(self._n_queries, np.int64)
        self._run(self._queries.count, report, counts, enemies_only)
        return counts

    def has_enemy(self, report: Report = silent) -> Mask:
        counts = np.empty(self._n_queries, np.int64)
        self._run(self._queries.find_enemy, report, counts)
        return counts > 0

    def nearest(self, report: Report = silent, *, enemies_only: bool = False) -> Array:
        """The least distance above 0, or the least to another label; at most the radius."""
        distances = np.empty(self._n_queries)
        self._run(self._queries.nearest, report, distances, enemies_only)
        return distances

    def nearest_with_each(self, values: Array, kinds: Array, bounds: Array) -> Array:
        """Lower `bounds` as the kernel does, and say how many points each query had to try."""
        n_tried = np.empty(self._n_queries, np.int64)
        self._run(self._queries.nearest_with_each, silent, values, kinds, bounds, n_tried)
        return n_tried

    def census(self, report: Report = silent, by_class: Array | None = None) -> list[Census]:
        """One for each stage."""
        fields = np.empty((self._n_stages, self._n_queries, N_CENSUS_FIELDS), np.int64)
        self._run(self._queries.census, report, fields, by_class)
        return [Census(*stage.T) for stage in fields]

    def class_counts(self, report: Report = silent) -> Array:
        counts = np.zeros((self._n_queries, len(self._space.class_sizes)), np.int32)
        self.census(report, counts)
        return counts

    def lists(
        self, report: Report = silent, slots: Array | None = None, *, enemies_only: bool = False
    ) -> tuple[Array, Array]:
        """Where each list of neighbors starts, and their rows. `slots` reorders the queries."""
        receipts = np.empty((self._n_queries, 2), np.int64)
        self._run(self._queries.store, report, receipts, enemies_only)
        starts = np.zeros(self._n_queries + 1, np.int64)
        starts[1:][slice(None) if slots is None else slots] = receipts[:, 0]
        starts.cumsum(out=starts)
        rows = np.empty(starts[-1], np.int32)
        offsets = starts if slots is None else starts.take(slots)
        self._run(self._queries.write, silent, receipts, offsets, rows)
        return starts, rows
