"""Where the cells of new rows fall among the values that the rules know."""

from typing import Any

import numpy as np

from roughcore._common.threads import map_threads
from roughcore._common.types import Array, Name
from roughcore._common.wording import quoted
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.intervals import assign_intervals
from roughcore.rules.domains import Domain
from roughcore.table.columns import Column, Kind
from roughcore.table.cuts import interval_labels, numbers_of
from roughcore.table.matching import LONG_ROWS, NewRows, cells_and_codes, match_levels, numbered
from roughcore.table.spellings import MISSING_ANYWHERE


class Reader:
    """It keeps what is the same for all rows, which would be most of a short call."""

    def __init__(self, domains: list[Domain], table_attributes: list[Name]) -> None:
        self._domains, self._layouts = domains, [table_attributes]
        self._names = [domain.name for domain in domains]
        self._places = list(map(numbered(table_attributes).__getitem__, self._names))
        self._n_slots = [domain.n_slots for domain in domains]
        self._kinds: list[Kind] = ["nominal" if d.kind == "symbols" else "numeric" for d in domains]
        self._edges = [None if domain.kind == "symbols" else domain.edges for domain in domains]
        self._levels: dict[int, dict[Any, int]] = {}

    def rows(self, rows: Any, n_threads: int) -> NewRows:
        return NewRows(rows, self._names, self._layouts, "the rules", n_threads, self._places)

    def slots(self, rows: NewRows, n_threads: int) -> CodeMatrix:
        kinds, edges = self._kinds.copy(), self._edges.copy()
        for j, symbols in rows.symbols().items():
            if self._are_labels(j, symbols):
                kinds[j], edges[j] = "nominal", None
        slots = rows.intervals({j: e for j, e in enumerate(edges) if e is not None}, n_threads)
        if len(slots) < len(kinds):
            columns = rows.columns([None if j in slots else kind for j, kind in enumerate(kinds)])
            left = [j for j in range(len(kinds)) if j not in slots]
            others = dict(zip(left, columns, strict=False))
            found = map_threads(
                lambda j: self._slots_of(j, others[j], kinds[j]),
                list(others),
                n_threads if rows.n_rows >= 4 * LONG_ROWS else 1,
            )
            slots.update(zip(others, found, strict=True))
        return CodeMatrix([slots[j] for j in sorted(slots)], self._n_slots, self._n_slots)

    def _are_labels(self, j: int, symbols: Array) -> bool:
        """An attribute that was cut takes numbers, or the labels of its own intervals."""
        if self._domains[j].kind != "intervals" or not len(symbols):
            return False
        return {*self._levels_of(j), *MISSING_ANYWHERE}.issuperset(symbols)

    def _levels_of(self, j: int) -> dict[Any, int]:
        if j not in self._levels:
            domain, levels = self._domains[j], self._domains[j].values.tolist()
            levels = levels if domain.kind == "symbols" else interval_labels(levels)
            self._levels[j] = numbered([*levels, None])
        return self._levels[j]

    def _slots_of(self, j: int, column: Column, kind: Kind) -> Array:
        name, narrow = self._names[j], np.min_scalar_type(self._n_slots[j] - 1)
        if kind == "nominal":
            cells, codes = cells_and_codes(column)
            found = match_levels(cells, self._levels_of(j), name) % self._n_slots[j]
        elif column.levels is None:
            return self._place(j, column.data).astype(narrow, copy=False)
        else:
            if column.levels.dtype.kind not in "iuf" and len(column.levels):
                raise ValueError(
                    f"column {quoted(name)} holds symbols such as {quoted(column.levels[0])}, "
                    "and the rules need its numbers; give the rows as they were before any "
                    "discretization, or build this table with numeric="
                )
            each_code = np.arange(len(column.levels) + column.has_missing)
            found, codes = self._place(j, numbers_of(column._replace(data=each_code))), column.data
        if np.array_equal(found, np.arange(len(found))):
            return np.ascontiguousarray(codes, narrow)
        return found.astype(narrow).take(codes)

    def _place(self, j: int, numbers: Array) -> Array:
        if (edges := self._edges[j]) is not None:
            return assign_intervals([numbers], [edges], 1)[0][0]
        levels = self._domains[j].values
        slots = levels.searchsorted(numbers) + levels.searchsorted(numbers, "right")
        return np.where(np.isnan(numbers), self._n_slots[j] - 1, slots)
