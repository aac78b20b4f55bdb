"""Measures, alone and along chains and sweeps."""

from collections.abc import Iterable
from math import fsum, log2
from typing import Any

from roughcore._common.types import Attributes, Name
from roughcore.neighborhood import ComplementaryMeasures, Profile, ShannonMeasures
from roughcore.reference.neighborhood.approximations import dependency
from roughcore.reference.neighborhood.granules import classes, granules
from roughcore.table import DecisionTable


def complementary_measures(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> ComplementaryMeasures:
    n, distinct = len(table), set(granules(table, attributes, radius, metric, scale))
    cells = [(len(g & rows), len(g), len(rows)) for rows in classes(table) for g in distinct]
    numerators = {
        "entropy": sum(len(g) * (n - len(g)) for g in distinct),
        "conditional_entropy": sum(a * (s - a) for a, s, _ in cells),
        "mutual_information": sum(a * (n - s - d + a) for a, s, d in cells),
        "decision_entropy": sum(a * (n - d) for a, _, d in cells),
        "reverse_conditional_entropy": sum(a * (d - a) for a, _, d in cells),
    }
    values = {name: numerator / n**2 for name, numerator in numerators.items()}
    return ComplementaryMeasures(**values, n_granules=len(distinct), numerators=numerators)


def shannon_measures(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> ShannonMeasures:
    n, found = len(table), granules(table, attributes, radius, metric, scale)
    cells = [
        (len(found[x] & rows), len(found[x]), len(rows)) for rows in classes(table) for x in rows
    ]
    return ShannonMeasures(
        entropy=-fsum(log2(s / n) for _, s, _ in cells) / n,
        conditional_entropy=-fsum(log2(a / s) for a, s, _ in cells) / n,
        mutual_information=-fsum(log2(s * d / (n * a)) for a, s, d in cells) / n,
        decision_entropy=-fsum(log2(d / n) for _, _, d in cells) / n,
    )


def information(table: DecisionTable, names: list[Name], options: dict[str, Any]) -> int:
    return complementary_measures(table, names, **options).numerators["mutual_information"]


def _gain(
    table: DecisionTable, fewer: list[Name], more: list[Name], options: dict[str, Any]
) -> float:
    return (information(table, more, options) - information(table, fewer, options)) / len(
        table
    ) ** 2


def _profile(
    table: DecisionTable, varied: str, steps: list[Any], calls: list[dict[str, Any]]
) -> Profile:
    return Profile(
        varied,
        steps,
        [dependency(table, **call) for call in calls],
        [complementary_measures(table, **call) for call in calls],
        [shannon_measures(table, **call) for call in calls],
    )


def inner_significance(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> dict[Name, float]:
    names = table.select(attributes).attributes
    options = {"radius": radius, "metric": metric, "scale": scale}
    return {a: _gain(table, [b for b in names if b != a], names, options) for a in names}


def outer_significance(
    table: DecisionTable,
    attributes: Attributes,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> dict[Name, float]:
    names = table.select(attributes).attributes
    options = {"radius": radius, "metric": metric, "scale": scale}
    return {
        a: _gain(table, names, [*names, a], options) for a in table.attributes if a not in names
    }


def attribute_chain(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Profile:
    names = table.select(attributes).attributes
    options = {"radius": radius, "metric": metric, "scale": scale}
    calls = [{"attributes": names[: k + 1], **options} for k in range(len(names))]
    return _profile(table, "attribute", names, calls)


def radius_sweep(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radii: Iterable[float],
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Profile:
    radii, options = list(radii), {"attributes": attributes, "metric": metric, "scale": scale}
    return _profile(table, "radius", radii, [{"radius": r, **options} for r in radii])
