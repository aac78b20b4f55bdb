"""One reduct of a numeric or mixed table."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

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
from roughcore.neighborhood.approximations import check_precision, reaches_share
from roughcore.neighborhood.conflicts import ConflictList
from roughcore.neighborhood.geometry import Geometry
from roughcore.neighborhood.granules import choose_radius
from roughcore.neighborhood.measures import information, informations, shannon_from
from roughcore.neighborhood.separation import ThenBySeparation
from roughcore.table import DecisionTable

MEASURES = ("dependency", "complementary", "entropy")

SMALL_GROUP = 4


class _Goal:
    """What the measures share. A conflict is a pair of neighbors of different classes."""

    def __init__(self, space: Geometry, radius: float, report: Report) -> None:
        self.space, self.radius, self.report = space, radius, report

    def conflicts(self, axes: Sequence[int], rows: Mask | None = None) -> int:
        search = self.space.search(axes, self.radius, rows)
        return int(search.count(enemies_only=True)[search.places].sum())

    def has_enemy(self, axes: Sequence[int], rows: Mask | None = None) -> Mask:
        search = self.space.search(axes, self.radius, rows)
        return search.has_enemy()[search.places]

    def try_each(
        self, loss: Callable[[list[int]], object], axes: Sequence[int], candidates: Array
    ) -> Array:
        losses = []
        for candidate in candidates.tolist():
            losses.append(loss([*axes, candidate]))
            self.report("attributes tried", len(losses), len(candidates))
        return np.array(losses)


class _PositiveRegion(_Goal):
    """Adding attributes only shrinks neighborhoods, so a row that is positive stays so."""

    def __init__(self, space: Geometry, radius: float, report: Report) -> None:
        super().__init__(space, radius, report)
        self.region = ~self.has_enemy(space.all)
        self._list: ConflictList | None = None

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return not self.has_enemy(attributes, self.region).any()

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Iterable[Array]:
        if self._list is None:
            waiting = self.region.copy()
            waiting[self.region] = self.has_enemy(attributes, self.region)
            self._list = ConflictList.if_short(self.space, attributes, self.radius, waiting)
            if self._list is None:
                return self._search_each(attributes, candidates, waiting)
        self._list.narrow_to(attributes)
        return self._list.left_with(candidates, self.report)

    def _search_each(
        self, attributes: Sequence[int], candidates: Array, waiting: Mask
    ) -> Iterator[Array]:
        left = self.try_each(
            lambda axes: self.has_enemy(axes, waiting).sum(), attributes, candidates
        )
        yield left
        if (tied := left == left.min()).sum() > 1 and left.min():
            conflicts = np.zeros_like(left)
            conflicts[tied] = self.try_each(
                lambda axes: self.conflicts(axes, waiting), attributes, candidates[tied]
            )
            yield _ranks(conflicts)


class _FewestConflicts(_Goal):
    """For a table with no positive region to keep."""

    def __init__(self, space: Geometry, radius: float, report: Report) -> None:
        super().__init__(space, radius, report)
        self.fewest = self.conflicts(space.all)

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return self.conflicts(attributes) == self.fewest

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> list[Array]:
        return [_ranks(self.try_each(self.conflicts, attributes, candidates))]


class _LeastLoss(_Goal):
    """A loss that is not monotone, from the size of each neighborhood and its row's class in it."""

    def __init__(
        self, space: Geometry, radius: float, report: Report, loss: Callable[[Array, Array], float]
    ) -> None:
        super().__init__(space, radius, report)
        self._loss = loss
        self.of_all = self._losses(space.all)[0]

    def _losses(self, axes: Sequence[int]) -> tuple[float, int]:
        search = self.space.search(axes, self.radius)
        (census,) = search.census()
        sizes, own = census.sizes[search.places], census.own[search.places]
        return self._loss(sizes, own), int((sizes - own).sum())

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return bool(attributes) and self._losses(attributes)[0] <= self.of_all * (1 + TIE)

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> list[Array]:
        losses, conflicts = self.try_each(self._losses, attributes, candidates).T
        return [losses, _ranks(conflicts)]


class _Information(_Goal):
    def __init__(self, space: Geometry, radius: float, report: Report) -> None:
        super().__init__(space, radius, report)
        self._known: dict[frozenset[int], int] = {}
        self.of_all = self.of(space.all)

    def of(self, axes: Sequence[int]) -> int:
        if (key := frozenset(axes)) not in self._known:
            self._known[key] = information(self.space, axes, self.radius)
        return self._known[key]

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return self.of(attributes) >= self.of_all

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> list[Array]:
        subsets = ([*attributes, candidate] for candidate in candidates.tolist())
        found = informations(self.space, subsets, len(candidates), self.radius, self.report)
        return [-_ranks(np.array(found, dtype=object))]


def _ranks(counts: Array) -> Array:
    """The greedy search takes close losses as tied, which large exact counts are not."""
    return np.unique(counts, return_inverse=True)[1]


def _deciding_axes(space: Geometry, radius: float, report: Report) -> list[int]:
    """All axes without which some neighborhood grows, and a few others.

    A group of axes that can go without adding a pair of neighbors holds none.
    """

    def n_pairs(axes: Sequence[int]) -> int:
        search = space.search(axes, radius)
        return int(search.count()[search.places].sum())

    def among(group: range) -> list[int]:
        if len(group) <= SMALL_GROUP:
            return list(group)
        report("attributes tried", group.start, space.n_axes)
        if n_pairs([*range(group.start), *range(group.stop, space.n_axes)]) == of_all:
            return []
        return among(group[: len(group) // 2]) + among(group[len(group) // 2 :])

    if space.n_axes <= 4 * SMALL_GROUP:
        return list(space.all)
    of_all = n_pairs(space.all)
    return among(space.all)


def _complementary_reduct(space: Geometry, radius: float, report: Report) -> list[int]:
    """Algorithm 1 of Chen, Zhang, Tang and Yao (2020)."""
    nmi = _Information(space, radius, report)
    deciding = _deciding_axes(space, radius, report)
    others = ([other for other in space.all if other != axis] for axis in deciding)
    rests = informations(space, others, len(deciding), radius, report)
    start = [axis for axis, rest in zip(deciding, rests, strict=True) if rest < nmi.of_all]
    chosen = add_until_enough(nmi, space.n_axes, report, start)
    return prune_until_stable(
        chosen, sorted(chosen), lambda before, after: nmi.of(after) >= nmi.of(before), report
    )


def _forward_reduct(
    space: Geometry, radius: float, measure: str, precision: float, report: Report
) -> list[int]:
    def entropy(sizes: Array, own: Array) -> float:
        return shannon_from(sizes, own, space.class_sizes).conditional_entropy

    def n_uncertain(sizes: Array, own: Array) -> float:
        return float(np.count_nonzero(~reaches_share(own, sizes, precision)))

    if len(space.class_sizes) == 1:
        return []
    goal: Measure
    exact = _PositiveRegion(space, radius, report)
    if not exact.region.any() and (fewest := _FewestConflicts(space, radius, report)).is_enough([]):
        if _FewestConflicts(space, 0, report).is_enough([]):
            return []
        raise ValueError(
            f"at radius {radius:g} every row is a neighbor of all rows of the other classes, so "
            "no attribute can help; use a smaller radius, or 'auto'"
        )
    if measure == "entropy":
        goal = _LeastLoss(space, radius, report, entropy)
    elif precision < 1 and (
        (rough := _LeastLoss(space, radius, report, n_uncertain)).of_all < space.n_rows
    ):
        goal = rough
    else:
        goal = exact if exact.region.any() else fewest
    monotone = not isinstance(goal, _LeastLoss)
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
