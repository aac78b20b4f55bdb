"""Attributes as coordinates: one axis for a number, and one for each nominal level."""

from typing import Any, cast

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import quoted
from roughcore._kernels.balls import Columns
from roughcore.table.columns import Column, Kind
from roughcore.table.decision_table import DecisionTable
from roughcore.table.matching import NewRows, cells_and_codes, match_levels
from roughcore.table.scaling import LARGEST_NUMBER, Ranges, slabs, stack_numbers, too_large

MOST_SORTED_ROWS = 512
"""Longer columns are quicker to partition one by one."""


class Embedding:
    """What is learned from a table, to put other rows in the same space."""

    lows: Array
    divisors: Array
    """For each axis. `make_grid` sets them."""

    def __init__(
        self, chosen: DecisionTable, table_attributes: list[Name], nominal: list[int]
    ) -> None:
        self.columns, self.names = chosen._columns, chosen.attributes
        self.table_attributes = table_attributes
        self.levels: list[list[Any] | None] = [None] * len(self.names)
        for attribute in nominal:
            self.levels[attribute] = cells_and_codes(self.columns[attribute])[0]
        self._medians: dict[int, float] = {}

    def fill_and_measure(self, columns: Columns, n_threads: int) -> Ranges:
        """Put the table's medians in the gaps, and find the range on each axis."""
        if columns.gapped:
            columns.fill(self._medians_of(columns.gapped))
        ranges = np.empty((2, columns.n_axes))
        if (beyond := columns.find_ranges(ranges, LARGEST_NUMBER, n_threads)) is not None:
            raise too_large(self.names[beyond])
        return Ranges(ranges[0], ranges[1])

    def _medians_of(self, attributes: list[int]) -> list[float]:
        """On demand, since they can cost more than the balls do."""
        unknown = [attribute for attribute in attributes if attribute not in self._medians]
        n_rows = len(self.columns[0].data) if unknown else 1
        for slab in (unknown[part] for part in slabs(len(unknown), n_rows)):
            values = stack_numbers([self.columns[attribute] for attribute in slab], n_rows)
            n_known = n_rows - np.isnan(values).sum(axis=1)
            places = np.array([(n_known - 1) // 2, n_known // 2])
            if n_rows <= MOST_SORTED_ROWS:
                values.sort(axis=1)  # gaps come last
            else:
                for cells, pair in zip(values, places.T, strict=True):
                    cells.partition(pair)
            middles = values[np.arange(len(slab)), places]
            with np.errstate(all="ignore"):  # such a column is refused later
                medians = np.where(n_known, middles.mean(axis=0), 0)
            self._medians.update(zip(slab, medians.tolist(), strict=True))
        return [self._medians[attribute] for attribute in attributes]

    def __getstate__(self) -> dict[str, Any]:
        """The medians go into a pickle, and the table does not."""
        self._medians_of([j for j, levels in enumerate(self.levels) if levels is None])
        return vars(self) | {"columns": []}

    @property
    def axis_names(self) -> list[Name]:
        return [
            axis
            for name, levels in zip(self.names, self.levels, strict=True)
            for axis in ([name] if levels is None else [f"{name}={level}" for level in levels])
        ]

    def match(self, rows: Any, n_threads: int) -> Columns:
        """The columns of new rows, with a code of -1 for a level that was never seen."""
        new = NewRows(rows, self.names, [self.table_attributes, self.names], "the balls")
        if not new.n_rows:
            return Columns([], 0)
        nominal = [j for j, levels in enumerate(self.levels) if levels is not None]
        kinds: list[Kind] = ["numeric"] * len(self.names)
        for attribute in nominal:
            kinds[attribute] = "nominal"
        given = new.columns(kinds)
        for attribute in nominal:
            name, levels = given[attribute].name, cast(Any, self.levels[attribute])
            cells, codes = cells_and_codes(given[attribute])
            found = match_levels(cells, levels, name).astype(np.int32).take(codes)
            given[attribute] = Column(name, "nominal", found, levels, False)
        columns = Columns(given, new.n_rows)
        if columns.nominal != nominal:
            raise ValueError(
                f"column {quoted(self.names[min({*columns.nominal} - {*nominal})])} is nominal "
                "here, and was numeric when the balls were made; build this table with numeric="
            )
        self.fill_and_measure(columns, n_threads)
        return columns

    def project(self, rows: Any, directions: Array) -> Array:
        """The rows' coordinates times a matrix that has a row for each axis."""
        columns, axis = self.match(rows, 1), 0
        found = np.zeros((columns.n_rows, directions.shape[1]))
        for attribute, levels in enumerate(self.levels):
            values = columns.values(attribute)[:, None]
            if levels is None:
                found += (values - self.lows[axis]) / self.divisors[axis] * directions[axis]
            else:
                found += (values >= 0) * directions[axis + values[:, 0].astype(np.intp)]
            axis += 1 if levels is None else len(levels)
        return found
