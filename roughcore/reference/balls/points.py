"""Rows as points on the grid, with classes and levels in the order that the data gives them."""

import math
import statistics
from typing import Any, NamedTuple

from roughcore._common.types import Attributes
from roughcore.reference.cells import columns_of
from roughcore.table import DecisionTable

Point = tuple[float, ...]


class Cloud(NamedTuple):
    points: list[Point]  # in cells, with the levels in their data's order
    labels: list[Any]
    classes: list[Any]  # in their data's order
    cells_per_unit: float
    coordinates: list[Point]  # in scaled units, with the levels sorted


def _data_order(numbers: list[Point], factors: list[list[Any]]) -> list[list[Any]]:
    """For each factor, its levels: by size, by sums, by their rows, and last by name."""
    rows = range(len(numbers))
    members = [{v: [x for x in rows if cells[x] == v] for v in _sorted(cells)} for cells in factors]

    def ranked(keys: dict[Any, Any]) -> dict[Any, int]:
        distinct = sorted(set(keys.values()))
        return {level: distinct.index(key) for level, key in keys.items()}

    def size_and_sums(some: list[int]) -> tuple[float, ...]:
        return -len(some), *map(sum, zip(*(numbers[x] for x in some), strict=True))

    ranks = [ranked({v: size_and_sums(some) for v, some in levels.items()}) for levels in members]
    while True:
        keys = [
            (*numbers[x], *(rank[cells[x]] for rank, cells in zip(ranks, factors, strict=True)))
            for x in rows
        ]
        finer = [
            ranked({v: (rank[v], *sorted(keys[x] for x in some)) for v, some in levels.items()})
            for rank, levels in zip(ranks, members, strict=True)
        ]
        if finer == ranks:
            return [sorted(rank, key=rank.__getitem__) for rank in ranks]
        ranks = finer


def _sorted(cells: list[Any]) -> list[Any]:
    return sorted(set(cells), key=lambda cell: (cell is None, cell))


def cloud_of(table: DecisionTable, attributes: Attributes, scale: bool) -> Cloud:
    columns, rows = columns_of(table, attributes), range(len(table))
    is_numeric = [kind == "numeric" for kind in table.select(attributes).kinds]
    numeric = [j for j, yes in enumerate(is_numeric) if yes]
    nominal = [j for j, yes in enumerate(is_numeric) if not yes]
    for j in numeric:
        median = statistics.median([cell for cell in columns[j] if cell is not None] or [0])
        cells = [median if cell is None else cell for cell in columns[j]]
        low, span = min(cells), max(cells) - min(cells)
        columns[j] = [(cell - low) / (span or 1) for cell in cells] if scale else cells

    widest = max(
        [1 if scale or nominal else 1e-150] + [max(columns[j]) - min(columns[j]) for j in numeric]
    )
    per_unit = 2.0 ** (30 - math.ceil(math.log2(widest)))
    lows = {j: min(columns[j]) for j in numeric}
    on_grid = {j: [round((cell - lows[j]) * per_unit) for cell in columns[j]] for j in numeric}
    labels = table.y.tolist()
    classes, *orders = _data_order(
        [tuple(on_grid[j][x] for j in numeric) for x in rows],
        [labels, *(columns[j] for j in nominal)],
    )

    def points(numbers: Any, levels: list[list[Any]], one: float) -> list[Point]:
        axes: list[list[float]] = []
        for j, cells in enumerate(columns):
            if is_numeric[j]:
                axes.append(numbers[j])
            else:
                axes += [[one * (cell == v) for cell in cells] for v in levels[nominal.index(j)]]
        return [tuple(axis[x] for axis in axes) for x in rows]

    coordinates = points(columns, [_sorted(columns[j]) for j in nominal], 1)
    return Cloud(points(on_grid, orders, round(per_unit)), labels, classes, per_unit, coordinates)
