"""Attributes as coordinates: one axis for a number, and one for each nominal level."""

from typing import Any

import numpy as np

from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import quoted
from roughcore.table.decision_table import DecisionTable
from roughcore.table.matching import NewRows, cells_and_codes, match_levels
from roughcore.table.scaling import Ranges, stack_numbers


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
        new = NewRows(rows, self.names, [self.table_attributes, self.names], "the balls")
        n_rows = new.n_rows
        columns = new.columns(["numeric" if v is None else "nominal" for v in self.levels])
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
                cells, codes = cells_and_codes(column)
                found = match_levels(cells, levels, column.name)[codes]
                points[np.flatnonzero(found >= 0), axis + found[found >= 0]] = 1
        return points
