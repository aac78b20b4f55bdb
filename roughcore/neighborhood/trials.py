"""The sums over the neighborhoods of some attributes, and with each other one added or dropped."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from roughcore._common.progress import Report, silent
from roughcore._common.rounds import rounds
from roughcore._common.space import N_CENSUS_FIELDS, N_COUNTS, NOMINAL, PLAIN, Search
from roughcore._common.types import Array, Mask
from roughcore._kernels.neighbors import Summation
from roughcore.neighborhood.geometry import SLACK, Geometry
from roughcore.neighborhood.sums import N_SUM_FIELDS, Sums, surprisals

PAIRS_PER_ROW, FREE_PAIRS = 16, 2**21
"""The most pairs to list, so that memory stays linear."""

FEW_PAIRS = 2**16
"""So few are listed without asking whether it pays."""


class Trials:
    """Granules and entropies take longer, and are summed only if asked."""

    def __init__(
        self,
        space: Geometry,
        report: Report,
        *,
        granules: bool = False,
        entropies: bool = False,
        precision: float = 1.0,
    ) -> None:
        self._space, self._report, self._granules = space, report, granules
        self._n_fields = N_CENSUS_FIELDS if granules else N_COUNTS
        self._logs = surprisals(space.n_rows) if entropies else None
        self._share = precision - SLACK

    def in_stages(
        self, axes: Sequence[int], widths: Sequence[int], reaches: Sequence[float]
    ) -> Sums:
        search = self._space.around_rows_in_stages(axes, widths, reaches, by_class=self._granules)
        return self._sums(search, search.tallies(self._n_fields, self._report))

    def of(
        self, axes: Sequence[int], reach: float, wanted: Mask | None = None, report: Report = silent
    ) -> Sums:
        search = self._space.around_rows(axes, reach, wanted, by_class=self._granules)
        return self._sums(search, search.tallies(self._n_fields, report))

    def of_each(
        self, subsets: Iterable[Sequence[int]], total: int, reach: float, wanted: Mask | None = None
    ) -> Sums:
        fields = np.empty((total, N_SUM_FIELDS), np.int64)
        for done, axes in enumerate(subsets, 1):
            fields[done - 1] = self.of(axes, reach, wanted).fields
            self._report("attributes tried", done, total)
        return Sums(fields, self._space.n_rows)

    def with_each(self, axes: Sequence[int], candidates: Array, reach: float) -> Sums:
        search = self._space.around_each_row(axes, reach)
        subsets = ([*axes, candidate] for candidate in candidates.tolist())
        return self.by_flips(search, candidates) or self.of_each(subsets, len(candidates), reach)

    def without_each(self, reach: float) -> Sums:
        axes = self._space.all
        subsets = ([*axes[:axis], *axes[axis + 1 :]] for axis in axes)
        return self.without_each_at_once(axes, reach) or self.of_each(subsets, len(axes), reach)

    def without_each_at_once(self, axes: Sequence[int], reach: float) -> Sums | None:
        search = self._space.around_rows_less_an_axis(axes, reach)
        return self.by_flips(search, np.array(axes, np.intp))

    def by_flips(self, search: Search, axes: Array, *, enemies_only: bool = False) -> Sums | None:
        """From a list of the pairs that one axis can flip, unless a tree for each is quicker."""
        values, kinds, _, spans = self._space.points
        widest = np.where(kinds == NOMINAL, 1, np.maximum(spans, kinds != PLAIN))[axes]
        greatest_gap = math.inf if search.spares_a_gap else widest.max(initial=0)
        most_pairs = self._most_pairs(search, len(axes), greatest_gap, enemies_only)
        tallies = np.empty((1, len(search.weights), self._n_fields), np.int64)
        if not (flips := search.flips(tallies[0], greatest_gap, most_pairs, enemies_only)):
            return None
        fields = np.empty((len(axes), N_SUM_FIELDS), np.int64)
        if not flips.n_pairs:
            fields[:] = self._sums(search, tallies).fields
            return Sums(fields, self._space.n_rows)
        summation, n_threads = self._summation(search), self._space.n_threads
        steps = 2 * flips.n_pairs + 64 * self._space.n_rows
        for start, stop in rounds(len(axes), steps, self._report, "attributes tried"):
            flips.try_axes(
                values, kinds, axes[start:stop], summation, fields[start:stop], n_threads
            )
        return Sums(fields, self._space.n_rows)

    def _most_pairs(
        self, search: Search, n_trials: int, greatest_gap: float, enemies_only: bool
    ) -> int:
        """The longest list that beats a tree for each trial. Costs are roughly in nanoseconds."""
        n_rows, width = self._space.n_rows, search.width
        most: int = PAIRS_PER_ROW * n_rows + FREE_PAIRS
        if len(search.weights) * n_rows <= FEW_PAIRS:
            return most
        n_pairs, n_near, n_visits = search.estimate(enemies_only=enemies_only)
        n_measured = n_pairs - n_near if search.spares_a_gap else n_near
        a_walk = n_visits * (4 + 0.7 * width)
        a_tree = 40_000 + n_rows * (100 + 4 * width) + n_near * (0.05 + 0.03 * width)
        spare = n_trials * a_tree + (n_trials - 2) * a_walk - n_measured * (8 + 0.6 * width)
        most = min(most, int(spare / (10 + n_trials * (0.6 if self._granules else 0.25))))
        all_can_flip = greatest_gap > search.radius
        return -1 if all_can_flip and n_measured > most else most

    def _summation(self, search: Search) -> Summation:
        return Summation(search.weights, self._logs, self._share)

    def _sums(self, search: Search, tallies: Array) -> Sums:
        fields = np.empty((len(tallies), N_SUM_FIELDS), np.int64)
        self._summation(search).add(tallies, fields, self._space.n_threads)
        return Sums(fields, self._space.n_rows)
