"""Columns as numbers on a common scale, for the methods that measure distances."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import quoted
from roughcore.table.columns import Column

LARGEST_NUMBER = 1e150
"""Sums of squares stay finite below this."""
CELLS_PER_SLAB = 2**16


def slabs(n_columns: int, n_rows: int) -> Iterator[slice]:
    """So many columns at a time that a call to NumPy pays, and its arrays stay in cache."""
    step = CELLS_PER_SLAB // max(n_rows, 1) + 1
    return (slice(start, start + step) for start in range(0, n_columns, step))


def stack_numbers(columns: Sequence[Column], n_rows: int) -> Array:
    """Of shape (n_columns, n_rows): numbers with NaN for missing, or a nominal column's codes."""
    values = np.empty((len(columns), n_rows))
    for part in slabs(len(columns), n_rows):
        cells = [
            c.data if c.levels is None or c.kind == "nominal" else c.values() for c in columns[part]
        ]
        np.concatenate(cells, out=values[part].reshape(-1), casting="unsafe")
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
