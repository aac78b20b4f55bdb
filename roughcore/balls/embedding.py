"""Attributes as coordinates: one axis for a number, and one for each nominal level."""

from typing import Any

import numpy as np

from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import quoted
from roughcore.table.columns import Column
from roughcore.table.decision_table import DecisionTable
from roughcore.table.matching import NewRows, cells_and_codes, match_levels
from roughcore.table.scaling import Ranges, stack_numbers

CELLS_PER_SLAB = 2**16


class Embedding:
    """What is learned from a table, to put other rows in the same space. `Grid` fills it in."""

    def __init__(self, table: DecisionTable, attributes: Attributes) -> None:
        self.columns = [table._columns[position] for position in table._find(attributes)]
        self.table_attributes = table.attributes
        self.names = [column.name for column in self.columns]
        self.levels = [cells_and_codes(c)[0] if c.kind == "nominal" else None for c in self.columns]
        widths = [1 if levels is None else len(levels) for levels in self.levels]
        self.first_axes = np.cumsum([0, *widths])
        self.n_axes = sum(widths)
        self.lows, self.divisors = np.zeros(self.n_axes), np.ones(self.n_axes)
        self._medians: dict[int, float] = {}

    def numeric_slabs(self, n_rows: int) -> list[list[int]]:
        """The numeric attributes, as many at a time as stay in cache."""
        numeric = [j for j, levels in enumerate(self.levels) if levels is None]
        step = max(CELLS_PER_SLAB // n_rows, 1)
        return [numeric[start : start + step] for start in range(0, len(numeric), step)]

    def numbers(self, columns: list[Column], slab: list[int]) -> tuple[Array, Ranges]:
        """With the table's medians in the gaps."""
        some = [columns[attribute] for attribute in slab]
        values = stack_numbers(some, len(some[0].data))
        for attribute, cells, column in zip(slab, values, some, strict=True):
            if column.has_missing:
                cells[np.isnan(cells)] = self._median(attribute)
        return values, Ranges.of(values, [column.name for column in some])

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
        new = NewRows(rows, self.names, [self.table_attributes, self.names], "the balls")
        n_rows = new.n_rows
        columns = new.columns(["numeric" if v is None else "nominal" for v in self.levels])
        points = np.zeros((n_rows, self.n_axes))
        for slab in self.numeric_slabs(n_rows) if n_rows else ():
            if nominal := [columns[a].name for a in slab if columns[a].kind == "nominal"]:
                raise ValueError(
                    f"column {quoted(nominal[0])} is nominal here, and was numeric when the "
                    "balls were made; build this table with numeric="
                )
            (values, _), axes = self.numbers(columns, slab), self.first_axes[slab]
            points[:, axes] = (values.T - self.lows[axes]) / self.divisors[axes]
        for column, levels, axis in zip(columns, self.levels, self.first_axes, strict=False):
            if levels is not None:
                cells, codes = cells_and_codes(column)
                found = match_levels(cells, levels, column.name)[codes]
                points[np.flatnonzero(found >= 0), axis + found[found >= 0]] = 1
        return points
