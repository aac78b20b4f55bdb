"""The greedy searches, step by step."""

from collections.abc import Callable
from fractions import Fraction
from statistics import mean, pvariance
from typing import Any

from roughcore._common.selection import Selection
from roughcore._common.types import Name
from roughcore.reference.cells import columns_of
from roughcore.reference.greedy import drop_until_stable
from roughcore.reference.neighborhood.approximations import positive_region
from roughcore.reference.neighborhood.granules import auto_radius, class_counts, classes
from roughcore.reference.neighborhood.measures import information, shannon_measures
from roughcore.table import DecisionTable


def _algorithm_1(table: DecisionTable, options: dict[str, Any]) -> list[Name]:
    def nmi(names: list[Name]) -> int:
        return information(table, names, options)

    everything = table.attributes
    chosen = [c for c in everything if nmi([a for a in everything if a != c]) < nmi(everything)]
    while nmi(chosen) < nmi(everything):
        chosen.append(
            max((c for c in everything if c not in chosen), key=lambda c: nmi([*chosen, c]))
        )
    in_column_order = [c for c in everything if c in chosen]
    return drop_until_stable(chosen, in_column_order, lambda old, new: nmi(new) >= nmi(old))


def separation(table: DecisionTable, name: Name) -> float:
    """The share of the variance that lies between the classes."""
    (cells,) = columns_of(table, [name])
    if table.select([name]).kinds == ["nominal"]:
        axes = [[Fraction(cell == level) for cell in cells] for level in set(cells)]
    else:
        center = mean([Fraction(cell) for cell in cells if cell is not None] or [Fraction(0)])
        axes = [[center if cell is None else Fraction(cell) for cell in cells]]
    total = sum(len(table) * pvariance(axis) for axis in axes)
    within = sum(
        len(rows) * pvariance([axis[x] for x in rows]) for axis in axes for rows in classes(table)
    )
    return round(float(1 - within / total), 10) if total else 0


def _forward(
    table: DecisionTable, measure: str, precision: float, options: dict[str, Any]
) -> list[Name]:
    everything, labels = table.attributes, [list(table.classes).index(y) for y in table.y]
    rows = list(range(len(table)))

    def conflicts(names: list[Name]) -> int:
        counts = class_counts(table, names, **options)
        return sum(int(counts[x].sum() - counts[x, labels[x]]) for x in rows)

    def entropy(names: list[Name]) -> float:
        return round(shannon_measures(table, names, **options).conditional_entropy, 11)

    def n_uncertain(names: list[Name]) -> int:
        return int((~positive_region(table, names, precision=precision, **options)).sum())

    if conflicts(everything) == conflicts([]):
        if conflicts([]) > _conflicts_at_radius_0(table):
            raise ValueError("every row is a neighbor of all rows of the other classes")
        return []
    loss: Callable[[list[Name]], float] = entropy if measure == "entropy" else n_uncertain
    if measure == "dependency" and n_uncertain(everything) == len(table):
        loss = conflicts
    elif measure == "dependency" and precision == 1:
        rows = [x for x, is_in in enumerate(positive_region(table, **options)) if is_in]
    goal = loss(everything)

    chosen: list[Name] = []
    while not chosen or loss(chosen) > goal:
        trials = [[*chosen, c] for c in everything if c not in chosen]
        chosen = min(
            trials,
            key=lambda names: (loss(names), conflicts(names), -separation(table, names[-1])),
        )
    return drop_until_stable(chosen, chosen[::-1], lambda _, new: bool(new) and loss(new) <= goal)


def _conflicts_at_radius_0(table: DecisionTable) -> int:
    counts = class_counts(table, radius=0)
    return int(counts.sum() - counts[table.y[:, None] == table.classes].sum())


def reduct(
    table: DecisionTable,
    *,
    radius: float | str = "auto",
    measure: str = "dependency",
    precision: float = 1.0,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Selection:
    if radius == "auto":
        radius = auto_radius(table, metric=metric, scale=scale)
    options = {"radius": radius, "metric": metric, "scale": scale}
    if measure == "complementary":
        order = _algorithm_1(table, options)
    else:
        order = _forward(table, measure, precision, options)
    parameters = options | {"measure": measure, "precision": precision}
    return Selection(table.attributes, order, "neighborhood.reduct", parameters)
