"""Distances and neighborhoods."""

import math
import statistics
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.types import Array, Attributes
from roughcore.reference.cells import columns_of
from roughcore.table import DecisionTable

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def _as_table(rows: Any) -> DecisionTable:
    return rows if isinstance(rows, DecisionTable) else DecisionTable(rows, [0] * len(rows))


def distances(
    table: Any, attributes: Attributes, metric: str, scale: bool | str
) -> list[list[float]]:
    table, axes = _as_table(table), []
    for kind, cells in zip(
        table.select(attributes).kinds, columns_of(table, attributes), strict=True
    ):
        known = [cell for cell in cells if cell is not None]
        span = max(known) - min(known) if kind == "numeric" and scale and known else 1
        if scale == "std" and kind == "numeric" and known:
            span = statistics.pstdev(known)
        axes.append((kind, cells, span or 1))

    def gap(kind: str, first: Any, second: Any, span: float) -> float:
        if kind == "nominal" or first is None or second is None:
            return float(first != second)
        return float(abs(first - second) / span)

    def distance(x: int, y: int) -> float:
        gaps = [gap(kind, cells[x], cells[y], span) for kind, cells, span in axes]
        if metric == "chebyshev":
            return max(gaps, default=0)
        return math.fsum(gaps) if metric == "manhattan" else math.hypot(*gaps)

    return [[distance(x, y) for y in range(len(table))] for x in range(len(table))]


def granules(
    table: Any, attributes: Attributes, radius: float, metric: str, scale: bool | str
) -> list[frozenset[int]]:
    reach = radius + 1e-12 if radius else 0
    return [
        frozenset(y for y, distance in enumerate(row) if distance <= reach)
        for row in distances(table, attributes, metric, scale)
    ]


def classes(table: DecisionTable) -> list[set[int]]:
    decisions = table.y.tolist()
    return [{x for x, d in enumerate(decisions) if d == label} for label in table.classes.tolist()]


def neighborhoods(
    table: Any,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> "csr_array[np.bool_]":
    from scipy.sparse import csr_array

    found = granules(table, attributes, radius, metric, scale)
    return csr_array(np.array([[y in granule for y in range(len(found))] for granule in found]))


def class_counts(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> Array:
    found, members = granules(table, attributes, radius, metric, scale), classes(table)
    return np.array([[len(granule & rows) for rows in members] for granule in found])


def auto_radius(
    table: Any,
    attributes: Attributes = None,
    *,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: object = False,
) -> float:
    rows = distances(table, attributes, metric, scale)
    if (groups := _as_table(table).groups) is not None and len(set(groups)) > 1:
        firsts = [groups.tolist().index(group) for group in set(groups)]
        rows = [[rows[x][y] for y in firsts] for x in firsts]
    median = statistics.median(min((d for d in row if d > 0), default=0) for row in rows)
    part = 25 / max(len(_as_table(table).select(attributes).attributes), 1)
    return median * min(1 / 4, {"manhattan": part, "euclidean": math.sqrt(part)}.get(metric, 1))
