"""Approximations and regions."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from roughcore._common.types import Attributes, Mask
from roughcore.reference.neighborhood.granules import classes, granules
from roughcore.reference.regions import members, merge
from roughcore.table import DecisionTable


def _inside(granule: frozenset[int], rows: set[int], precision: float) -> bool:
    return Fraction(len(granule & rows), len(granule)) >= Fraction(precision).limit_denominator()


def positive_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Mask:
    found = granules(table, attributes, radius, metric, scale)
    own = {x: rows for rows in classes(table) for x in rows}
    return np.array([_inside(granule, own[x], precision) for x, granule in enumerate(found)])


def boundary_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Mask:
    options: dict[str, Any] = {
        "radius": radius,
        "precision": precision,
        "metric": metric,
        "scale": scale,
    }
    return ~positive_region(table, attributes, **options)


def dependency(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> float:
    options: dict[str, Any] = {
        "radius": radius,
        "precision": precision,
        "metric": metric,
        "scale": scale,
    }
    return int(positive_region(table, attributes, **options).sum()) / len(table)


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
    progress: object = False,
) -> Mask:
    rows = {x for x, is_member in enumerate(members(table, concept)) if is_member}
    found = granules(table, attributes, radius, metric, scale)
    return np.array([_inside(granule, rows, precision) for granule in found])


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
    progress: object = False,
) -> Mask:
    rows = {x for x, is_member in enumerate(members(table, concept)) if not is_member}
    found = granules(table, attributes, radius, metric, scale)
    return np.array([not _inside(granule, rows, precision) for granule in found])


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
    progress: object = False,
) -> Mask:
    options: dict[str, Any] = {
        "radius": radius,
        "precision": precision,
        "metric": metric,
        "scale": scale,
    }
    regions = [positive_region(table, part, **options) for part in granulations]
    return merge(regions, strategy == "optimistic")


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
    progress: object = False,
) -> Mask:
    options: dict[str, Any] = {
        "radius": radius,
        "precision": precision,
        "metric": metric,
        "scale": scale,
    }
    regions = [lower_approximation(table, concept, part, **options) for part in granulations]
    return merge(regions, strategy == "optimistic")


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
    progress: object = False,
) -> Mask:
    options: dict[str, Any] = {
        "radius": radius,
        "precision": precision,
        "metric": metric,
        "scale": scale,
    }
    regions = [upper_approximation(table, concept, part, **options) for part in granulations]
    return merge(regions, strategy == "pessimistic")
