"""Columns as numbers on a common scale, for the methods that measure distances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import quoted
from roughcore.table.columns import Column

LARGEST_NUMBER = 1e150
"""Sums of squares stay finite below this."""


def stack_numbers(columns: Sequence[Column], n_rows: int) -> Array:
    """Of shape (n_columns, n_rows): numbers with NaN for missing, or a nominal column's codes."""
    values = np.empty((len(columns), n_rows))
    for cells, column in zip(values, columns, strict=True):
        cells[:] = column.data if column.kind == "nominal" else column.values()
    return values


def too_large(name: Name) -> ValueError:
    return ValueError(
        f"column {quoted(name)} has a value that is infinite or beyond {LARGEST_NUMBER:g} in "
        "size; make it missing, or rescale the column"
    )


class Ranges(NamedTuple):
    """The least known value of each column, and how far the greatest is from it."""

    lows: Array
    spans: Array

    @classmethod
    def of(cls, values: Array, names: Sequence[Name]) -> "Ranges":
        lows, highs = values.min(axis=1), values.max(axis=1)
        for j in np.flatnonzero(np.isnan(lows)):
            known = values[j][~np.isnan(values[j])]
            lows[j], highs[j] = (known.min(), known.max()) if len(known) else (0, 0)
        if (is_beyond := np.maximum(-lows, highs) > LARGEST_NUMBER).any():
            raise too_large(names[is_beyond.argmax()])
        return cls(lows, highs - lows)

    @property
    def divisors(self) -> Array:
        """What min-max scaling divides by. A constant column becomes 0."""
        return np.where(self.spans > 0, self.spans, 1.0)
