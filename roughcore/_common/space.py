"""Labelled points, and the questions that the distance kernel answers about them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from roughcore._common.progress import Report, silent
from roughcore._common.rounds import rounds
from roughcore._common.types import Array, Mask
from roughcore._kernels.neighbors import Flips, PointTree, Queries

METRICS = ("manhattan", "euclidean", "chebyshev")
"""As the kernel numbers them."""

PLAIN, GAPPED, NOMINAL = range(3)
"""Kinds of axes: numbers, numbers with the kernel's MISSING among them, and codes."""

N_COUNTS, N_CENSUS_FIELDS = 2, 6
"""The fields of a tally: the first two of a census, or all."""

MOST_APART, LEAST_POOLED = 16, 8
"""Classes with less than one part in MOST_APART are pooled in the tree, if there are enough."""

TILE, STEPS_PER_CLASS = 32, 3
"""A census takes a step for each pooled point; or one for each tile, and some for each class."""

N_SAMPLES = 48


class Points(NamedTuple):
    values: Array  # float64, of shape (n_axes, n_rows)
    kinds: Array
    lows: Array  # of the known values
    spans: Array


class Estimate(NamedTuple):
    """What a search would meet, going by a sample of its queries."""

    n_pairs: float  # at the first stage
    n_unspared: float  # of those pairs, the ones that need no gap to be spared
    n_visits: float  # to tiles


class Space:
    """Points under a metric. An axis that is nominal or missing on one side adds 0 or 1."""

    def __init__(self, points: Points, labels: Array, metric: str, n_threads: int) -> None:
        self.points, self.metric, self.n_threads = points, metric, n_threads
        self.n_axes, self.n_rows = points.values.shape
        self.all = range(self.n_axes)
        self.labels, self.class_sizes = labels.astype(np.int32), np.bincount(labels)
        self._last: tuple[object, PointTree] | None = None
        self._least_apart = 0
        if len(self.class_sizes) >= LEAST_POOLED:
            least = self.n_rows // MOST_APART
            self._least_apart = least * int((self.class_sizes < least).sum() >= LEAST_POOLED)

    def tree(
        self,
        axes: Sequence[int],
        radius: float,
        n_split_axes: int | None = None,
        *,
        pools: bool = True,
        for_nearest: bool = False,
    ) -> PointTree:
        """The last one is kept: a search often checks some axes, and then tries to extend them."""
        n_split_axes = len(axes) if n_split_axes is None else n_split_axes
        key = list(axes), radius, n_split_axes, pools, for_nearest
        if self._last is None or self._last[0] != key:
            self._last = None  # frees its memory for the next
            tree = PointTree(
                *self.points,
                key[0],
                self.labels,
                self.class_sizes,
                self._least_apart * pools,
                METRICS.index(self.metric),
                radius,
                for_nearest,
                n_split_axes,
                self.n_threads,
            )
            self._last = key, tree
        return self._last[1]

    def around_rows(
        self,
        axes: Sequence[int],
        radius: float,
        wanted: Mask | None = None,
        *,
        by_class: bool = False,
    ) -> "Search":
        """Queries for the wanted rows, in which duplicates mostly ask only once."""
        return self.around_rows_in_stages(axes, [len(axes)], [radius], wanted, by_class=by_class)

    def toward_nearest(
        self, axes: Sequence[int], radius: float, wanted: Mask | None = None
    ) -> "Search":
        """As `around_rows`, on a grid that suits the distances to the nearest rows."""
        tree = self.tree(axes, radius, for_nearest=True)
        return Search.of_rows(self, tree, [len(axes)], [radius], wanted)

    def around_rows_in_stages(
        self,
        axes: Sequence[int],
        widths: Sequence[int],
        radii: Sequence[float],
        wanted: Mask | None = None,
        *,
        by_class: bool = False,
    ) -> "Search":
        """A stage takes the first `width` axes. Widths must not fall, and radii must not rise.

        `by_class` prepares for a census, which counts the points of pooled classes one by one.
        """
        search = Search.of_rows(self, self.tree(axes, radii[0], widths[0]), widths, radii, wanted)
        if by_class and self._least_apart:
            mean_size = search.estimate().n_pairs / max(len(search.weights), 1)
            if mean_size > STEPS_PER_CLASS * len(self.class_sizes) + self.n_rows // TILE:
                tree = self.tree(axes, radii[0], widths[0], pools=False)
                return Search.of_rows(self, tree, widths, radii, wanted)
        return search

    def around_each_row(
        self, axes: Sequence[int], radius: float, wanted: Mask | None = None, n_extras: int = 0
    ) -> "Search":
        """Queries in which duplicates stay apart, since another axis may part them."""
        tree = self.tree(axes, radius, for_nearest=n_extras > 0)
        positions = (
            np.arange(self.n_rows) if wanted is None else wanted.take(tree.rows).nonzero()[0]
        )
        search = Search(self, tree, [len(axes)], [radius], positions.astype(np.int32), n_extras)
        search.weights = np.ones(len(positions), np.int32)
        return search

    def around_rows_less_an_axis(self, axes: Sequence[int], radius: float) -> "Search":
        """Queries whose first stage spares each pair's greatest gap, and whose second does not."""
        tree = self.tree(axes, radius)
        return Search.of_rows(self, tree, [len(axes)] * 2, [radius] * 2, None, spares_a_gap=True)


class Search:
    """Answers come for each query.

    `places` gives the query that stands for each wanted row, and `weights` the number of rows that
    each query stands for.
    """

    places: Array
    weights: Array

    def __init__(
        self,
        space: Space,
        tree: PointTree,
        widths: Sequence[int],
        radii: Sequence[float],
        positions: Array,
        n_extras: int = 0,
        spares_a_gap: bool = False,
    ) -> None:
        self._space, self._tree, self._positions = space, tree, positions
        self._widths, self._radii, self._n_queries = widths, radii, len(positions)
        self._queries = Queries(tree, widths, radii, positions, n_extras, spares_a_gap)
        self._most_steps = space.n_rows * (tree.width + 4 * n_extras + 4 * len(widths))
        self.width, self.spares_a_gap, self._n_extras = tree.width, spares_a_gap, n_extras

    @classmethod
    def of_rows(
        cls,
        space: Space,
        tree: PointTree,
        widths: Sequence[int],
        radii: Sequence[float],
        wanted: Mask | None,
        spares_a_gap: bool = False,
    ) -> "Search":
        positions, weights, places = tree.distinct(
            None if wanted is None else wanted.view(np.uint8)
        )
        search = cls(space, tree, widths, radii, positions, spares_a_gap=spares_a_gap)
        search.places, search.weights = places, weights
        return search

    @property
    def radius(self) -> float:
        return self._radii[0]

    def _run(self, method: Callable[..., None], report: Report, *outputs: object) -> None:
        for start, stop in rounds(self._n_queries, self._most_steps, report, "neighborhoods"):
            method(start, stop, *outputs)

    def tallies(
        self,
        n_fields: int = N_COUNTS,
        report: Report = silent,
        enemies_only: bool = False,
        by_class: Array | None = None,
    ) -> Array:
        """By stage, query and field."""
        tallies = np.empty((len(self._widths), self._n_queries, n_fields), np.int64)
        self._run(self._queries.tally, report, tallies, enemies_only, by_class)
        return tallies

    def sample(self, n_samples: int) -> "Search":
        """Even steps through the tree's order meet every dense place. Later stages are left out."""
        step, stages = self._n_queries // n_samples + 1, slice(1 + self.spares_a_gap)
        widths, radii = self._widths[stages], self._radii[stages]
        some = self._positions[step // 2 :: step].copy()
        return Search(
            self._space, self._tree, widths, radii, some, self._n_extras, self.spares_a_gap
        )

    def estimate(self, n_samples: int = N_SAMPLES, *, enemies_only: bool = False) -> Estimate:
        sample = self.sample(n_samples)
        sizes = sample.tallies(enemies_only=enemies_only)[:, :, 0]
        times = self._n_queries / max(sizes.shape[1], 1)
        pairs = sizes.sum(axis=1) * times
        return Estimate(pairs[0], pairs[-1], sample._queries.n_visits * times)

    def has_enemy(self, report: Report = silent) -> Mask:
        counts = np.empty(self._n_queries, np.int64)
        self._run(self._queries.find_enemy, report, counts)
        return counts > 0

    def nearest(self, report: Report = silent, *, enemies_only: bool = False) -> Array:
        """The least distance above 0, or the least to another label; at most the radius."""
        distances = np.empty(self._n_queries)
        self._run(self._queries.nearest, report, distances, enemies_only)
        return distances

    def nearest_with_each(self, values: Array, kinds: Array, ceilings: Array) -> tuple[Array, int]:
        """The least distance to another label with each column of `values` added, to a ceiling.

        `values` and `ceilings` are by row. Also gives the number of pairs that had to be tried.
        """
        found = np.empty((self._n_queries, len(kinds)))
        n_tried = np.empty(self._n_queries, np.int64)
        ceilings = ceilings.take(self._tree.rows.take(self._positions))
        self._run(self._queries.nearest_with_each, silent, values, kinds, ceilings, found, n_tried)
        is_squared = self._space.metric == "euclidean"
        return np.sqrt(found, out=found) if is_squared else found, int(n_tried.sum())

    def class_counts(self, report: Report = silent) -> Array:
        """By row, so that only the duplicates' part of a large result is copied."""
        n_rows = self._space.n_rows
        counts = np.zeros((n_rows, len(self._space.class_sizes)), np.int32)
        self.tallies(N_CENSUS_FIELDS, report, by_class=counts)
        if self._n_queries < n_rows:
            askers = self._tree.rows.take(self._positions).take(self.places)
            copies = np.flatnonzero(askers != np.arange(n_rows))
            counts[copies] = counts.take(askers.take(copies), axis=0)
        return counts

    def flips(
        self, tallies: Array, greatest_gap: float, most_pairs: int, enemies_only: bool
    ) -> Flips | None:
        """The pairs that a gap up to the greatest can flip, unless too many. Fills `tallies`."""
        if most_pairs < 0:
            return None
        flips = Flips(self._queries, tallies, greatest_gap, most_pairs)
        batches = rounds(self._n_queries, 8 * self._most_steps, silent, "")
        return flips if all(flips.find(*batch, enemies_only) for batch in batches) else None

    def lists(self, report: Report = silent) -> tuple[Array, Array]:
        """Where each row's list of neighbors starts, and their rows. All rows must ask."""
        receipts = np.empty((self._n_queries, 2), np.int64)
        self._run(self._queries.store, report, receipts)
        starts = self._queries.starts(receipts)
        rows = np.empty(starts[-1], np.int32)
        self._run(self._queries.write, silent, receipts, starts, rows)
        return starts, rows
