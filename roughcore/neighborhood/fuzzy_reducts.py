"""Fuzzy-rough QuickReduct (Jensen and Shen 2009)."""

import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from roughcore._common.arguments import check_number
from roughcore._common.greedy import TIE, add_then_prune
from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.selection import Selection
from roughcore._common.types import Array, Mask
from roughcore.neighborhood.fuzzy import check_radius, margins
from roughcore.neighborhood.geometry import Geometry
from roughcore.neighborhood.granules import choose_radius
from roughcore.neighborhood.separation import ThenBySeparation
from roughcore.table import DecisionTable
from roughcore.table.columns import encode_numbers

AUTO_FACTOR = 2

BATCH, CELLS_PER_BATCH = 128, 2**16
"""Candidates that share a walk of the tree; with few rows more, as their values stay in cache."""
VECTOR = 8
FEW_ROWS = 700
"""Up to here, even trying all pairs is quicker than a tree for each candidate."""
N_SAMPLES = 32
PAIR_STEPS, TREE_STEPS = 60, 1500
"""What trying a pair costs beside a step for each candidate, and what a tree costs for a row."""


def _refined(blocks: Array, values: Array) -> Array:
    """The blocks, split by value. A search at radius 0 would visit every pair of equal rows."""
    return _numbered(blocks * len(blocks) + _numbered(values))


def _numbered(values: Array) -> Array:
    return encode_numbers([""], values[None], "nominal")[0].data.astype(np.int64)


class _Dependency:
    """A row's margin only grows with more attributes, up to its ceiling: that with all of them."""

    def __init__(self, space: Geometry, radius: float, epsilon: float, report: Report) -> None:
        self._space, self._radius, self._report = space, radius, report
        self._ceilings = margins(space, space.all, radius, None, report)
        self._goal = (1 - epsilon) * (1 - TIE) * self._ceilings.sum()
        self._recent: tuple[list[int], Array] = ([], np.zeros(space.n_rows))
        self._batches: dict[int, tuple[int, Array, Array]] = {}

    def _margins(self, axes: Sequence[int]) -> Array:
        """Extending the previous list spares the rows that had reached their ceiling."""
        prefix, known = self._recent
        if list(axes) != prefix:
            is_extension = list(axes[: len(prefix)]) == prefix
            self._recent = list(axes), self._search(axes, self._ceilings > known * is_extension)
        return self._recent[1]

    def _search(self, axes: Sequence[int], waiting: Mask) -> Array:
        found, rows = self._ceilings.copy(), waiting.nonzero()  # far quicker than a mask
        found[rows] = np.minimum(found[rows], margins(self._space, axes, self._radius, waiting))
        return found

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return bool(self._margins(attributes).sum() >= self._goal)

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Iterator[Array]:
        known = self._margins(attributes)
        waiting = known < self._ceilings
        sums = self._sums_with(attributes, candidates, waiting)
        yield -sums
        tied, stuck = sums >= sums.max() * (1 - TIE), waiting & (known == 0)
        if tied.sum() > 1 and stuck.any():
            n_equal = np.zeros(len(candidates), np.int64)
            values, labels = self._space.points.values, self._space.labels
            shared = functools.reduce(_refined, values[list(attributes)], np.zeros(len(known), int))
            for at in np.flatnonzero(tied):
                blocks = _refined(shared, values[candidates[at]])
                cells = _refined(blocks, labels)
                n_equal[at] = (np.bincount(blocks)[blocks] - np.bincount(cells)[cells])[stuck].sum()
            yield n_equal - n_equal[tied].min()

    def _sums_with(self, axes: Sequence[int], candidates: Array, waiting: Mask) -> Array:
        """The sum of the margins after adding each candidate.

        One walk of the tree of `axes` serves a batch of candidates, unless a sample shows that it
        would try too many pairs. Then each gets a tree of its own.
        """
        space, sums, n_waiting = self._space, np.empty(len(candidates)), np.count_nonzero(waiting)
        per_batch = max(BATCH, CELLS_PER_BATCH // space.n_rows // VECTOR * VECTOR)
        search = space.around_each_row(axes, self._radius, waiting, min(per_batch, len(candidates)))
        settled = (self._ceilings * ~waiting).sum()
        edges = candidates.searchsorted(range(0, space.n_axes + per_batch, per_batch)).tolist()
        for start, stop in itertools.pairwise(sorted(set(edges))):
            batch = candidates[start:stop]
            values, kinds = self._by_row(batch, batch[0] // per_batch)
            is_shared = space.n_rows <= FEW_ROWS
            if not is_shared:
                found, n_pairs = search.sample(N_SAMPLES).nearest_with_each(
                    values, kinds, self._ceilings
                )
                tree_steps = len(batch) * TREE_STEPS * (space.n_rows + n_waiting)
                is_shared = (
                    n_pairs * n_waiting / len(found) * (PAIR_STEPS + len(kinds)) < tree_steps
                )
            if is_shared:
                found, _ = search.nearest_with_each(values, kinds, self._ceilings)
                sums[start:stop] = settled + found.sum(axis=0)[: len(batch)]
                self._report("attributes tried", stop, len(candidates))
                continue
            for at, candidate in enumerate(batch.tolist(), start):
                sums[at] = self._search([*axes, candidate], waiting).sum()
                self._report("attributes tried", at + 1, len(candidates))
        return sums

    def _by_row(self, batch: Array, number: int) -> tuple[Array, Array]:
        """The values and kinds of a batch, in whole vectors. A step changes only one batch."""
        if number not in self._batches or self._batches[number][0] != len(batch):
            width, points = -(-len(batch) // VECTOR) * VECTOR, self._space.points
            values, kinds = np.zeros((self._space.n_rows, width)), np.zeros(width, np.uint8)
            values.T[: len(batch)], kinds[: len(batch)] = points.values[batch], points.kinds[batch]
            self._batches[number] = len(batch), values, kinds
        return self._batches[number][1:]


def fuzzy_reduct(
    table: DecisionTable,
    *,
    radius: float | str = "auto",
    epsilon: float = 0.01,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Selection:
    """A minimal set of attributes that keeps the fuzzy dependency of all, or most of it.

    It adds the attribute that most raises the dependency, and then prunes. Ties go to the one
    that leaves fewer equal rows of different classes, then to the one that varies most between
    classes, and then to the first column.

    Parameters
    ----------
    radius : float or "auto"
        The distance at which similarity ends: by default twice `auto_radius`. The value used is
        in the result's `parameters`.
    epsilon : float between 0 and 1
        The share of the dependency that may be given up. At 0, one close pair of rows of
        different classes is enough to keep every attribute on which they differ.
    metric, scale
        As in `fuzzy_lower_approximation`.

    Examples
    --------
    >>> X = [[0.1, 0.5], [0.2, 0.1], [0.8, 0.5], [0.9, 0.1]]
    >>> fuzzy_reduct(DecisionTable(X, ["a", "a", "b", "b"])).selected
    ['x0']
    """
    epsilon = check_number("epsilon", epsilon, most=1)
    if not isinstance(radius, str):
        radius = check_radius(radius)
    elif radius != "auto":
        raise ValueError(f"radius must be a number or 'auto'; got {radius!r}")
    space, order = Geometry.of(table, None, metric, scale, n_threads), []
    with reporting(progress) as report:
        if isinstance(radius, str):
            radius = AUTO_FACTOR * choose_radius(space, table.groups, report) or 1.0
        if len(space.class_sizes) > 1:
            goal = ThenBySeparation(_Dependency(space, radius, epsilon, report), space)
            order = add_then_prune(goal, space.n_axes, report)
    names = table.attributes
    parameters = {"radius": radius, "epsilon": epsilon, "metric": metric, "scale": scale}
    return Selection(names, [names[axis] for axis in order], "fuzzy_reduct", parameters)
