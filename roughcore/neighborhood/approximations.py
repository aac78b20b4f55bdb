"""Approximations and regions over neighborhoods (Hu et al. 2008).

A neighborhood lies inside a set of rows if at least the share `precision` of it does. The other
options are those of `neighborhoods`.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.arguments import check_number
from roughcore._common.progress import Progress, reporting
from roughcore._common.types import Array, Attributes, Mask
from roughcore.neighborhood.geometry import SLACK, Geometry
from roughcore.table.decision_table import DecisionTable
from roughcore.table.regions import combine, concept_members


def check_precision(precision: object) -> float:
    share = check_number("precision", precision, most=1)
    if share <= 0.5:
        raise ValueError(f"precision must be above 0.5, so that one class prevails; got {share}")
    return share


class _Model(NamedTuple):
    table: DecisionTable
    radius: float
    precision: float
    metric: str
    scale: bool | str
    n_threads: int | None
    progress: Progress

    def _sides(self, attributes: Attributes, labels: Array | None) -> tuple[Mask, Mask]:
        """Whether each neighborhood lies inside its row's label, and whether it lies outside."""
        precision = check_precision(self.precision)
        space = Geometry.of(self.table, attributes, self.metric, self.scale, self.n_threads, labels)
        search = space.around_rows(space.all, space.reach(self.radius))
        with reporting(self.progress) as report:
            if precision == 1:
                return ~search.has_enemy(report)[search.places], np.zeros(space.n_rows, bool)
            sizes, own = search.tallies(report=report)[0].T
        least = (precision - SLACK) * sizes
        return (own >= least)[search.places], (sizes - own >= least)[search.places]

    def positive(self, attributes: Attributes) -> Mask:
        return self._sides(attributes, None)[0]

    def lower(self, members: Mask, attributes: Attributes) -> Mask:
        return np.where(members, *self._sides(attributes, members.view(np.uint8)))


def positive_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Mask:
    """A mask of the rows whose neighborhood lies inside their own class.

    Examples
    --------
    >>> table = DecisionTable([[0.0], [0.1], [1.0]], ["a", "b", "b"])
    >>> positive_region(table, radius=0.1)
    array([False, False,  True])
    """
    model = _Model(table, radius, precision, metric, scale, n_threads, progress)
    return model.positive(attributes)


def boundary_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Mask:
    """A mask of the rows outside the positive region."""
    model = _Model(table, radius, precision, metric, scale, n_threads, progress)
    return ~model.positive(attributes)


def dependency(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> float:
    """The share of the rows that are in the positive region."""
    model = _Model(table, radius, precision, metric, scale, n_threads, progress)
    return float(model.positive(attributes).mean())


def lower_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    radius: float,
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Mask:
    """A mask of the rows whose neighborhood lies inside the concept: a class, or a mask of rows."""
    model = _Model(table, radius, precision, metric, scale, n_threads, progress)
    return model.lower(concept_members(table, concept), attributes)


def upper_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    radius: float,
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Mask:
    """A mask of the rows whose neighborhood does not lie inside the concept's complement."""
    model = _Model(table, radius, precision, metric, scale, n_threads, progress)
    return ~model.lower(~concept_members(table, concept), attributes)


def multigranulation_positive_region(
    table: DecisionTable,
    granulations: Iterable[Attributes],
    *,
    radius: float,
    strategy: str = "optimistic",
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Mask:
    """A mask of the rows that are positive in some granulation (pessimistic: in each)."""
    model = _Model(table, radius, precision, metric, scale, n_threads, progress)
    return combine(model.positive, granulations, strategy)


def multigranulation_lower_approximation(
    table: DecisionTable,
    concept: Any,
    granulations: Iterable[Attributes],
    *,
    radius: float,
    strategy: str = "optimistic",
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Mask:
    """The union of the granulations' lower approximations (pessimistic: their intersection)."""
    model = _Model(table, radius, precision, metric, scale, n_threads, progress)
    return combine(partial(model.lower, concept_members(table, concept)), granulations, strategy)


def multigranulation_upper_approximation(
    table: DecisionTable,
    concept: Any,
    granulations: Iterable[Attributes],
    *,
    radius: float,
    strategy: str = "optimistic",
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Mask:
    """The complement of the lower approximation of the concept's complement."""
    model = _Model(table, radius, precision, metric, scale, n_threads, progress)
    return ~combine(partial(model.lower, ~concept_members(table, concept)), granulations, strategy)
