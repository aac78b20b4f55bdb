"""Fuzzy-rough approximations of classes and other crisp sets.

Two rows are similar to the degree max(0, 1 - distance / radius). A row then lies in the lower
approximation of a set as far as it is unlike the nearest row outside it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughcore._common.arguments import check_number
from roughcore._common.progress import Progress, Report, reporting, silent
from roughcore._common.types import Array, Attributes, Mask
from roughcore.neighborhood.geometry import Geometry
from roughcore.table import DecisionTable
from roughcore.table.regions import concept_members


def check_radius(radius: object) -> float:
    if not 1e-100 <= (checked := check_number("radius", radius)) <= 1e150:
        raise ValueError(
            "radius is the distance at which similarity ends, so it must be above 0 and finite; "
            f"got {radius}"
        )
    return checked


def margins(
    space: Geometry,
    axes: Sequence[int],
    radius: float,
    wanted: Mask | None = None,
    report: Report = silent,
) -> Array:
    """The distance from each wanted row to the nearest of another label; at most the radius."""
    search = space.toward_nearest(axes, radius, wanted)
    return search.nearest(report, enemies_only=True).take(search.places)


def _degrees(space: Geometry, radius: float, wanted: Mask | None, progress: Progress) -> Array:
    radius = check_radius(radius)
    with reporting(progress) as report:
        found = margins(space, space.all, radius, wanted, report)
    if wanted is None:
        return found / radius
    degrees = np.zeros(space.n_rows)
    degrees[wanted.nonzero()] = found / radius
    return degrees


def fuzzy_lower_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Array:
    """For each row, 1 less its greatest similarity to a row outside the concept.

    Parameters
    ----------
    concept : a class, or a mask of rows
    radius : float
        The distance at which similarity, which falls linearly, reaches 0.
    metric : {"manhattan", "euclidean", "chebyshev"}
        "manhattan" joins the attributes' similarities by Lukasiewicz's t-norm, and "chebyshev"
        by their minimum.
    scale : bool or "std"
        Whether numeric attributes are divided by their range, or by their standard deviation.

    Examples
    --------
    >>> table = DecisionTable([[0.0], [0.25], [1.0]], ["a", "b", "b"])
    >>> fuzzy_lower_approximation(table, "b", radius=0.5).tolist()
    [0.0, 0.5, 1.0]
    """
    members = np.ascontiguousarray(concept_members(table, concept))
    space = Geometry.of(table, attributes, metric, scale, n_threads, members.view(np.uint8))
    return _degrees(space, radius, members, progress)


def fuzzy_upper_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Array:
    """For each row, its greatest similarity to a row of the concept."""
    others = ~concept_members(table, concept)
    space = Geometry.of(table, attributes, metric, scale, n_threads, others.view(np.uint8))
    return 1 - _degrees(space, radius, others, progress)


def fuzzy_positive_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Array:
    """For each row, the degree to which it lies in the lower approximation of its class."""
    space = Geometry.of(table, attributes, metric, scale, n_threads)
    return _degrees(space, radius, None, progress)


def fuzzy_dependency(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> float:
    """The mean degree of the fuzzy positive region."""
    space = Geometry.of(table, attributes, metric, scale, n_threads)
    return float(_degrees(space, radius, None, progress).sum() / space.n_rows)
