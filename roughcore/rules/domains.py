"""The values that an attribute had in training."""

import math
from typing import Literal, NamedTuple

import numpy as np

from roughcore._common.types import Array, Name
from roughcore.rules.rule import Condition
from roughcore.table.columns import Column
from roughcore.table.cuts import Cuts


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


def slot_ranges(domains: list[Domain], conditions: Array) -> Array:
    """Rows of attribute, low and high, from codes to slots."""
    facts = np.array([(d.kind == "numbers", d.ordered, d.n_levels) for d in domains], np.int32)
    attribute, low, high = conditions.T
    is_number, ordered, n_levels = facts.reshape(-1, 3)[attribute].T
    first = np.where(is_number, 2 * low + 1 - (ordered & (low == 0)), low)
    last = np.where(is_number, 2 * high + 1 + (ordered & (high == n_levels - 1)), high)
    return np.column_stack([attribute, first, last]).astype(np.int32)
