"""Attributes as coordinates: one axis for a number, and one for each nominal level."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import listed, quoted
from roughcore.table.assembly import encode
from roughcore.table.columns import Column
from roughcore.table.decision_table import DecisionTable
from roughcore.table.scaling import Ranges, stack_numbers
from roughcore.table.sources import table_source


class Embedding:
    """What is learned from a table, to put other rows in the same space. `Grid` fills it in."""

    def __init__(self, table: DecisionTable, attributes: Attributes) -> None:
        self.columns = [table._columns[position] for position in table._find(attributes)]
        self.table_attributes = table.attributes
        self.names = [column.name for column in self.columns]
        self.levels = [
            _cells_and_codes(c)[0] if c.kind == "nominal" else None for c in self.columns
        ]
        widths = [1 if levels is None else len(levels) for levels in self.levels]
        self.first_axes = np.cumsum([0, *widths])
        self.n_axes = sum(widths)
        self.lows, self.divisors = np.zeros(self.n_axes), np.ones(self.n_axes)
        self._medians: dict[int, float] = {}

    def fill_gaps(self, attribute: int, values: Array) -> None:
        if (gaps := np.isnan(values)).any():
            values[gaps] = self._median(attribute)

    def _median(self, attribute: int) -> float:
        """On demand, since it can cost more than the balls do."""
        if attribute not in self._medians:
            column = self.columns[attribute]
            known = column.values()[~column.missing()].astype(float)
            self._medians[attribute] = float(np.median(known)) if len(known) else 0.0
        return self._medians[attribute]

    def __getstate__(self) -> dict[str, Any]:
        """The medians go into a pickle, and the table does not."""
        for attribute, levels in enumerate(self.levels):
            if levels is None:
                self._median(attribute)
        return vars(self) | {"columns": []}

    @property
    def axis_names(self) -> list[Name]:
        return [
            axis
            for name, levels in zip(self.names, self.levels, strict=True)
            for axis in ([name] if levels is None else [f"{name}={level}" for level in levels])
        ]

    def coordinates(self, rows: Any) -> Array:
        """Of shape (n_rows, n_axes). A level that was never seen is 0 on all its axes."""
        columns, n_rows = self._columns_in(rows)
        points = np.zeros((n_rows, self.n_axes))
        for attribute, column in enumerate(columns):
            levels, axis = self.levels[attribute], self.first_axes[attribute]
            if levels is None:
                if column.kind == "nominal":
                    raise ValueError(
                        f"column {quoted(column.name)} is nominal here, and was numeric when the "
                        "balls were made; build this table with numeric="
                    )
                values = stack_numbers([column], n_rows)
                Ranges.of(values, [column.name])
                self.fill_gaps(attribute, values)
                points[:, axis] = (values[0] - self.lows[axis]) / self.divisors[axis]
            else:
                cells, codes = _cells_and_codes(column)
                found = _match_levels(cells, levels, column.name)[codes]
                points[np.flatnonzero(found >= 0), axis + found[found >= 0]] = 1
        return points

    def _columns_in(self, rows: Any) -> tuple[list[Column], int]:
        source = None if isinstance(rows, DecisionTable) else table_source(rows)
        if source is not None:
            source.make_names_unique()
        given = rows.attributes if source is None else source.names
        has_names = source is None or isinstance(rows, Mapping) or hasattr(rows, "columns")
        if not has_names and given == [f"x{j}" for j in range(len(given))]:
            fitting = [n for n in (self.table_attributes, self.names) if len(n) == len(given)]
            if not fitting:
                raise ValueError(
                    f"the rows have {len(given):,} unnamed columns, and the table that the balls "
                    f"were made from has {len(self.table_attributes):,}"
                )
            given = fitting[0]
        positions = {name: position for position, name in enumerate(given)}
        if absent := [name for name in self.names if name not in positions]:
            raise ValueError(f"the rows lack these columns, which the balls use: {listed(absent)}")
        wanted = [positions[name] for name in self.names]
        if source is None:
            return [rows._columns[position] for position in wanted], rows.n_rows
        if not source.n_rows:
            return [], 0
        kinds: Any = ["numeric" if levels is None else "nominal" for levels in self.levels]
        return list(encode(source, dict(zip(wanted, kinds, strict=True))).values()), source.n_rows


def _match_levels(cells: list[Any], levels: list[Any], name: Name) -> Array:
    """The level of each cell, or -1. A batch of "1" and "2" without "3+" is read as numbers."""
    exact, parsed = {level: code for code, level in enumerate(levels)}, dict[Any, list[int]]()
    for code, level in enumerate(levels):
        parsed.setdefault((_parsed(level), isinstance(level, str)), []).append(code)
    found = []
    for cell in cells:
        alike = parsed.get((_parsed(cell), not isinstance(cell, str)), [-1])
        if cell not in exact and len(alike) > 1:
            raise ValueError(
                f"{quoted(cell)} in column {quoted(name)} could be any of the levels "
                f"{listed([levels[code] for code in alike])}; give the column as text"
            )
        found.append(exact.get(cell, alike[0]))
    return np.array(found)


def _parsed(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    try:
        return float(cell)
    except ValueError:
        return {"true": True, "false": False}.get(cell.lower(), cell)


def _cells_and_codes(column: Column) -> tuple[list[Any], Array]:
    if column.levels is not None:
        return column.levels.tolist() + [None] * column.has_missing, column.data
    distinct, codes = np.unique(column.data, return_inverse=True)
    return [None if math.isnan(cell) else cell for cell in distinct.tolist()], codes
