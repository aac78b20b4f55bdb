"""The values that an attribute had in training, and where new values fall among them."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from roughcore._common.threads import map_threads
from roughcore._common.types import Array, Name
from roughcore._common.wording import quoted
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.intervals import assign_intervals
from roughcore.rules.rule import Condition
from roughcore.table.columns import Column, Kind
from roughcore.table.cuts import Cuts, interval_labels, numbers_of
from roughcore.table.matching import LONG_ROWS, NewRows, cells_and_codes, match_levels
from roughcore.table.spellings import MISSING_ANYWHERE


class Domain(NamedTuple):
    """A condition is a range of codes: of levels or intervals, with `n_levels` for missing.

    New values have slots. These are the codes and then one for unseen symbols; among numbers,
    there is also a slot on each side of every level.
    """

    name: Name
    kind: Literal["symbols", "numbers", "intervals"]
    values: Array
    """The levels, or the cuts between the intervals."""
    ordered: bool
    """Whether a condition may span several levels."""

    @classmethod
    def of(cls, column: Column, cuts: Cuts | None, ranges: bool) -> "Domain":
        assert column.levels is not None
        ordered = ranges and len(column.levels) > 2
        if cuts is not None and column.name in cuts:
            return cls(column.name, "intervals", cuts[column.name], ordered)
        if column.kind == "numeric":
            return cls(column.name, "numbers", column.levels, ordered)
        return cls(column.name, "symbols", column.levels, False)

    @property
    def n_levels(self) -> int:
        return len(self.values) + (self.kind == "intervals")

    @property
    def n_slots(self) -> int:
        return self.n_levels * (2 if self.kind == "numbers" else 1) + 2

    def condition(self, low: int, high: int) -> Condition:
        last = self.n_levels - 1
        if low > last:
            return Condition(self.name, "missing", None)
        if self.kind == "intervals":
            left = self.values.item(low - 1) if low else -math.inf
            right = self.values.item(high) if high < last else math.inf
            return Condition(self.name, "in", (left, right))
        if self.ordered and low == 0:
            return Condition(self.name, "<=", self.values.item(high))
        if self.ordered and high == last:
            return Condition(self.name, ">=", self.values.item(low))
        if low == high:
            return Condition(self.name, "=", self.values.item(low))
        return Condition(self.name, "between", (self.values.item(low), self.values.item(high)))

    def reads_as(self, symbols: list[Any]) -> Kind:
        """An attribute that was cut takes numbers, or the labels of its own intervals."""
        if self.kind == "intervals" and symbols:
            labels = {*interval_labels(self.values.tolist()), *MISSING_ANYWHERE}
            return "nominal" if labels.issuperset(symbols) else "numeric"
        return "nominal" if self.kind == "symbols" else "numeric"

    def slots(self, column: Column, kind: Kind) -> Array:
        narrow = np.min_scalar_type(self.n_slots - 1)
        if kind == "nominal":
            cells, codes = cells_and_codes(column)
            levels = self.values.tolist()
            levels = levels if self.kind == "symbols" else interval_labels(levels)
            found = match_levels(cells, [*levels, None], self.name) % self.n_slots
        elif column.levels is None:
            return self._place(column.data).astype(narrow, copy=False)
        else:
            if column.levels.dtype.kind not in "iuf" and len(column.levels):
                raise ValueError(
                    f"column {quoted(self.name)} holds symbols such as {quoted(column.levels[0])}, "
                    "and the rules need its numbers; give the rows as they were before any "
                    "discretization, or build this table with numeric="
                )
            each_code = np.arange(len(column.levels) + column.has_missing)
            found, codes = self._place(numbers_of(column._replace(data=each_code))), column.data
        if np.array_equal(found, np.arange(len(found))):
            return np.ascontiguousarray(codes, narrow)
        return found.astype(narrow).take(codes)

    @property
    def edges(self) -> Array | None:
        """The cuts between the slots of numbers. None where doubles would merge the levels."""
        if self.kind == "intervals":
            return self.values
        if len(self.values) and max(-self.values.item(0), self.values.item(-1)) >= 2**53:
            return None
        edges = self.values.astype(float).repeat(2)
        edges[::2] = np.nextafter(edges[::2], -np.inf)
        return edges

    def _place(self, numbers: Array) -> Array:
        if (edges := self.edges) is not None:
            return assign_intervals([numbers], [edges], 1)[0][0]
        slots = self.values.searchsorted(numbers) + self.values.searchsorted(numbers, "right")
        return np.where(np.isnan(numbers), self.n_slots - 1, slots)


def slot_ranges(domains: list[Domain], conditions: Array) -> Array:
    """Rows of attribute, low and high, from codes to slots."""
    facts = np.array([(d.kind == "numbers", d.ordered, d.n_levels) for d in domains], np.int32)
    attribute, low, high = conditions.T
    is_number, ordered, n_levels = facts.reshape(-1, 3)[attribute].T
    first = np.where(is_number, 2 * low + 1 - (ordered & (low == 0)), low)
    last = np.where(is_number, 2 * high + 1 + (ordered & (high == n_levels - 1)), high)
    return np.column_stack([attribute, first, last]).astype(np.int32)


def slot_matrix(domains: list[Domain], rows: NewRows, n_threads: int) -> CodeMatrix:
    kinds = [
        domain.reads_as(rows.symbols(j) if domain.kind == "intervals" else [])
        for j, domain in enumerate(domains)
    ]
    edges = {j: domains[j].edges for j, kind in enumerate(kinds) if kind == "numeric"}
    slots = rows.intervals({j: cuts for j, cuts in edges.items() if cuts is not None}, n_threads)
    columns = rows.columns([None if j in slots else kind for j, kind in enumerate(kinds)])
    others = dict(zip([j for j in range(len(kinds)) if j not in slots], columns, strict=False))
    found = map_threads(
        lambda j: domains[j].slots(others[j], kinds[j]),
        list(others),
        n_threads if rows.n_rows >= 4 * LONG_ROWS else 1,
    )
    slots.update(zip(others, found, strict=True))
    n_slots = [domain.n_slots for domain in domains]
    return CodeMatrix([slots[j] for j in sorted(slots)], n_slots, n_slots)
