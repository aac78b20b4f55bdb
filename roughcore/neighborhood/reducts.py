"""One reduct of a numeric or mixed table."""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from roughcore._common.arguments import check_choice, check_number
from roughcore._common.greedy import (
    TIE,
    Measure,
    add_then_prune,
    add_until_enough,
    prune_until_stable,
)
from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.selection import Selection
from roughcore._common.types import Array, Mask
from roughcore.neighborhood.approximations import check_precision
from roughcore.neighborhood.geometry import Geometry
from roughcore.neighborhood.granules import choose_radius
from roughcore.neighborhood.separation import ThenBySeparation
from roughcore.neighborhood.sums import Sums
from roughcore.neighborhood.trials import Trials
from roughcore.table import DecisionTable

MEASURES = ("dependency", "complementary", "entropy")

MOST_KNOWN = 256
FEW_ATTRIBUTES = 8


class _PositiveRegion:
    """Adding attributes only shrinks neighborhoods, so a row that is positive stays so."""

    def __init__(self, space: Geometry, reach: float, report: Report) -> None:
        self._space, self._reach, self._report = space, reach, report
        self._trials = Trials(space, report)
        self.region = ~self._has_enemy(space.all, None)
        self._recent: tuple[list[int], Mask] = ([], self.region)

    def _has_enemy(self, axes: Sequence[int], rows: Mask | None) -> Mask:
        search = self._space.around_rows(axes, self._reach, rows)
        return search.has_enemy()[search.places]

    def _waiting(self, axes: Sequence[int]) -> Mask:
        """The rows of the region that have a conflict."""
        prefix, known = self._recent
        if list(axes) != prefix:
            rows = known if list(axes[: len(prefix)]) == prefix else self.region
            waiting = rows.copy()
            waiting[rows.nonzero()] = self._has_enemy(axes, rows)
            self._recent = list(axes), waiting
        return self._recent[1]

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return not self._waiting(attributes).any()

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Iterator[Array]:
        waiting = self._waiting(attributes)
        search = self._space.around_each_row(attributes, self._reach, waiting)
        if sums := self._trials.by_flips(search, candidates, enemies_only=True):
            yield waiting.sum() - sums.n_certain
            yield _ranks(sums.n_conflicts)
            return
        left, conflicts = np.zeros((2, len(candidates)), np.int64)
        for at, candidate in enumerate(candidates.tolist()):
            left[at] = self._has_enemy([*attributes, candidate], waiting).sum()
            self._report("attributes tried", at + 1, len(candidates))
        yield left
        if left.min():
            tied = left == left.min()
            subsets = ([*attributes, candidate] for candidate in candidates[tied].tolist())
            sums = self._trials.of_each(subsets, tied.sum(), self._reach, waiting)
            conflicts[tied] = sums.n_conflicts
            yield _ranks(conflicts)


class _LeastLoss:
    """A loss from the sums over all neighborhoods. Ties go to fewer conflicts."""

    def __init__(
        self, trials: Trials, space: Geometry, reach: float, loss: Callable[[Sums], Array]
    ) -> None:
        self._trials, self._reach, self._loss = trials, reach, loss
        self._known: dict[tuple[int, ...], Any] = {}
        self.of_all = self.of(space.all)

    def of(self, axes: Sequence[int]) -> Any:
        if (key := tuple(axes)) not in self._known:
            self._remember(key, self._loss(self._trials.of(axes, self._reach))[0])
        return self._known[key]

    def _remember(self, axes: tuple[int, ...], loss: Any) -> None:
        if len(self._known) == MOST_KNOWN:
            self._known.clear()
        self._known[axes] = loss

    def _try(self, axes: Sequence[int], candidates: Array) -> tuple[Array, Sums]:
        """The best is likely to be asked for next."""
        sums = self._trials.with_each(axes, candidates, self._reach)
        losses = self._loss(sums)
        best = losses.argmin()
        self._remember((*axes, int(candidates[best])), losses[best])
        return losses, sums

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return bool(attributes) and self.of(attributes) <= self.of_all * (1 + TIE)

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Iterator[Array]:
        losses, sums = self._try(attributes, candidates)
        yield losses
        yield _ranks(sums.n_conflicts)


class _ExactLoss(_LeastLoss):
    """A loss in integers, which may be too large for the tolerance of the search."""

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return bool(self.of(attributes) <= self.of_all)

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Iterator[Array]:
        yield _ranks(self._try(attributes, candidates)[0])


class _DropTest:
    """Whether an attribute can go with no loss of information.

    One refusal is mostly followed by many, so then the whole set is tried at once, if that pays.
    """

    def __init__(self, goal: _ExactLoss, trials: Trials, reach: float) -> None:
        self._goal, self._trials, self._reach = goal, trials, reach
        self._refused: list[int] | None = None
        self._can_go: Mask | None = None

    def __call__(self, before: list[int], after: list[int]) -> bool:
        if before is self._refused and self._can_go is not None:
            place = bisect.bisect(range(len(after)), False, key=lambda i: before[i] != after[i])
            return bool(self._can_go[place])
        if self._goal.of(after) <= (loss := self._goal.of(before)):
            return True
        if before is not self._refused and len(before) > FEW_ATTRIBUTES:
            sums = self._trials.without_each_at_once(before, self._reach)
            self._refused, self._can_go = (
                before,
                None if sums is None else -sums.information <= loss,
            )
        return False


def _ranks(counts: Array) -> Array:
    """The greedy search takes close losses as tied, which large exact counts are not."""
    return np.unique(counts, return_inverse=True)[1]


def _complementary_reduct(space: Geometry, radius: float, report: Report) -> list[int]:
    """Algorithm 1 of Chen, Zhang, Tang and Yao (2020)."""
    trials, reach = Trials(space, report, granules=True), space.reach(radius)
    goal = _ExactLoss(trials, space, reach, lambda sums: -sums.information)
    start = np.flatnonzero(-trials.without_each(reach).information > goal.of_all).tolist()
    chosen = add_until_enough(goal, space.n_axes, report, start)
    return prune_until_stable(chosen, sorted(chosen), _DropTest(goal, trials, reach), report)


def _forward_reduct(
    space: Geometry, radius: float, measure: str, precision: float, report: Report
) -> list[int]:
    def fewest_conflicts(reach: float) -> _ExactLoss:
        return _ExactLoss(Trials(space, report), space, reach, lambda sums: sums.n_conflicts)

    if len(space.class_sizes) == 1:
        return []
    goal: Measure
    reach = space.reach(radius)
    exact = _PositiveRegion(space, reach, report)
    if not exact.region.any() and (fewest := fewest_conflicts(reach)).is_enough([]):
        if fewest_conflicts(0).is_enough([]):
            return []
        raise ValueError(
            f"at radius {radius:g} every row is a neighbor of all rows of the other classes, so "
            "no attribute can help; use a smaller radius, or 'auto'"
        )
    trials = Trials(space, report, entropies=measure == "entropy", precision=precision)
    if measure == "entropy":
        goal = _LeastLoss(trials, space, reach, lambda sums: sums.conditional_entropy)
    elif precision < 1 and (
        (rough := _LeastLoss(trials, space, reach, lambda s: s.n_rows - s.n_certain)).of_all
        < space.n_rows
    ):
        goal = rough
    else:
        goal = exact if exact.region.any() else fewest
    monotone = type(goal) is not _LeastLoss
    return add_then_prune(ThenBySeparation(goal, space), space.n_axes, report, monotone=monotone)


def reduct(
    table: DecisionTable,
    *,
    radius: float | str = "auto",
    measure: str = "dependency",
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Selection:
    """A minimal set of attributes whose neighborhoods decide as well as those of all.

    Parameters
    ----------
    radius : float or "auto"
        By default `auto_radius`. The value used is in the result's `parameters`.
    measure : {"dependency", "entropy", "complementary"}
        The first two add the attribute that most improves the positive region or the conditional
        entropy, and then prune. Ties go to the attribute that leaves fewer neighbors of different
        classes, then to the one that varies most between classes, and then to the first column.
        "complementary" is Algorithm 1 of Chen et al. (2020) as published, which often keeps a
        single poor attribute.
    precision : float above 0.5, up to 1
        With "dependency": the share of a positive row's neighborhood that has its class.
    metric, scale
        As in `neighborhoods`.

    Examples
    --------
    >>> X = [[0.1, 0.5], [0.2, 0.1], [0.8, 0.5], [0.9, 0.1]]
    >>> reduct(DecisionTable(X, ["a", "a", "b", "b"])).selected
    ['x0']
    """
    check_choice("measure", measure, MEASURES)
    precision = check_precision(precision)
    if precision < 1 and measure != "dependency":
        raise ValueError("precision goes only with the measure 'dependency'")
    if not isinstance(radius, str):
        radius = check_number("radius", radius)
    elif radius != "auto":
        raise ValueError(f"radius must be a number or 'auto'; got {radius!r}")
    if radius == math.inf:
        raise ValueError("radius must be finite; within an infinite one no attribute matters")
    space = Geometry.of(table, None, metric, scale, n_threads)
    with reporting(progress) as report:
        if isinstance(radius, str):
            radius = choose_radius(space, table.groups, report)
        if measure == "complementary":
            order = _complementary_reduct(space, radius, report)
        else:
            order = _forward_reduct(space, radius, measure, precision, report)
    names = table.attributes
    parameters = {
        "radius": radius,
        "measure": measure,
        "precision": precision,
        "metric": metric,
        "scale": scale,
    }
    return Selection(names, [names[axis] for axis in order], "neighborhood.reduct", parameters)
