"""Fuzzy-rough sets with Lukasiewicz's implicator and t-norm, and QuickReduct."""

from math import fsum, isclose
from typing import Any

import numpy as np

from roughcore._common.selection import Selection
from roughcore._common.types import Array, Attributes, Name
from roughcore.reference.neighborhood.granules import auto_radius, distances
from roughcore.reference.neighborhood.reducts import separation
from roughcore.table import DecisionTable


def _similarities(
    table: DecisionTable, attributes: Attributes, radius: float, metric: str, scale: bool | str
) -> list[list[float]]:
    rows = distances(table, attributes, metric, scale)
    return [[max(0, 1 - distance / radius) for distance in row] for row in rows]


def _members(table: DecisionTable, concept: Any) -> list[int]:
    return [int(m) for m in (table.y == concept if np.ndim(concept) == 0 else concept)]


def _inclusion(similar: list[float], members: list[int]) -> float:
    return min(min(1, 1 - s + member) for s, member in zip(similar, members, strict=True))


def fuzzy_lower_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Array:
    rows, members = (
        _similarities(table, attributes, radius, metric, scale),
        _members(table, concept),
    )
    return np.array([_inclusion(row, members) for row in rows], float)


def fuzzy_upper_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Array:
    rows, members = (
        _similarities(table, attributes, radius, metric, scale),
        _members(table, concept),
    )
    return np.array(
        [max(max(0, s + m - 1) for s, m in zip(row, members, strict=True)) for row in rows], float
    )


def fuzzy_positive_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Array:
    classes = [_members(table, label) for label in table.classes]
    rows = _similarities(table, attributes, radius, metric, scale)
    return np.array([max(_inclusion(row, members) for members in classes) for row in rows], float)


def fuzzy_dependency(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> float:
    degrees = fuzzy_positive_region(table, attributes, radius=radius, metric=metric, scale=scale)
    return fsum(degrees) / len(table)


def fuzzy_reduct(
    table: DecisionTable,
    *,
    radius: float | str = "auto",
    epsilon: float = 0.01,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Selection:
    if radius == "auto":
        radius = 2 * auto_radius(table, metric=metric, scale=scale) or 1.0
    options: dict[str, Any] = {"radius": radius, "metric": metric, "scale": scale}
    labels, everything = table.y.tolist(), table.attributes

    def dependency(names: list[Name]) -> float:
        return fuzzy_dependency(table, names, **options)

    def equal_enemies(names: list[Name]) -> list[int]:
        return [
            sum(not distance and labels[x] != labels[y] for y, distance in enumerate(row))
            for x, row in enumerate(distances(table, names, metric, scale))
        ]

    hopeless = equal_enemies(everything)

    def n_equal(names: list[Name]) -> int:
        return sum(n for n, stays in zip(equal_enemies(names), hopeless, strict=True) if not stays)

    goal, chosen = (1 - epsilon) * (1 - 1e-9) * dependency(everything), list[Name]()
    while dependency(chosen) < goal:
        reached = {c: dependency([*chosen, c]) for c in everything if c not in chosen}
        best = [c for c in reached if isclose(reached[c], max(reached.values()))]
        chosen.append(min(best, key=lambda c: (n_equal([*chosen, c]), -separation(table, c))))
    for name in chosen[-2::-1]:
        if dependency(rest := [other for other in chosen if other != name]) >= goal:
            chosen = rest
    return Selection(everything, chosen, "fuzzy_reduct", options | {"epsilon": epsilon})
