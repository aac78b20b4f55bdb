"""A column as a table stores it, and the encoding of numbers."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Mask, Name
from roughcore._kernels.encoding import encode_columns

Kind: TypeAlias = Literal["nominal", "numeric"]

MOST_DISCRETE_VALUES = 20


class Column(NamedTuple):
    """Codes into `levels`, with len(levels) for missing; or, if continuous, numbers with NaN."""

    name: Name
    kind: Kind
    data: Array
    levels: Array | None
    has_missing: bool

    def missing(self) -> Mask:
        found: Mask = np.isnan(self.data) if self.levels is None else self.data == len(self.levels)
        return found

    def values(self) -> Array:
        """The cells, decoded. Missing is NaN among numbers, and None among symbols."""
        if self.levels is None:
            return self.data
        levels = self.levels
        if self.has_missing:
            levels = np.append(levels, np.array([np.nan if levels.dtype.kind in "iuf" else None]))
        cells: Array = levels[self.data]
        return cells

    def take(self, rows: Array, *, keep_levels: bool = False) -> "Column":
        """By default without the levels that these rows lack."""
        name, kind, data, levels, has_missing = self
        data = data.take(rows)
        if levels is None:
            return Column(name, kind, data, None, has_missing and bool(np.isnan(data).any()))
        is_used = np.bincount(data, minlength=len(levels) + 1) > 0
        if not (keep_levels or is_used[:-1].all()):
            data, levels = (is_used.cumsum() - 1).astype(data.dtype)[data], levels[is_used[:-1]]
        return Column(name, kind, data, levels, bool(is_used[-1]))

    def to_pandas(self, *, ordered: bool = False) -> Any:
        """Nominal columns become categoricals, so that a table built from them agrees."""
        import pandas as pd

        if self.kind == "numeric" or self.levels is None:
            return self.values()
        codes = self.data.astype(np.min_scalar_type(-len(self.levels) - 1))
        if self.has_missing:
            codes[self.missing()] = -1
        levels = pd.Index(np.asarray(self.levels), tupleize_cols=False)
        return pd.Categorical.from_codes(codes, levels, ordered)


def nominal_column(name: Name, codes: Array, levels: Array) -> Column:
    """From codes in any integer type, with len(levels) for missing."""
    highest = int(codes.max())
    compact = codes.astype(np.min_scalar_type(highest), copy=False)
    return Column(name, "nominal", compact, levels, highest == len(levels))


def encode_numbers(
    names: Sequence[Name], values: Array, kind: Kind, *, copy: bool = True
) -> list[Column]:
    """Columns from an array of shape (n_columns, n_rows), which is never changed."""
    n_rows = values.shape[1]
    native = values.dtype.newbyteorder("=")
    if values.dtype.kind == "f" and values.itemsize not in (4, 8):
        native = np.dtype(np.float32 if values.itemsize < 4 else np.float64)
    values = np.require(values, native, "A")

    columns: dict[int, Column] = {}
    waiting = np.arange(len(names))
    for max_codes in [256, 65_536, n_rows] if kind == "nominal" else [MOST_DISCRETE_VALUES + 1]:
        block = values if len(waiting) == len(values) else values[waiting]
        codes, levels, n_codes = encode_columns(
            block, min(max_codes, n_rows), resolve_threads(None)
        )
        done = np.flatnonzero(n_codes > 0)
        levels = levels[done, : max(n_codes.max(), 0)]
        has_missing = np.isnan(levels[np.arange(len(done)), n_codes[done] - 1])
        n_levels = n_codes[done] - has_missing
        if kind == "numeric":
            discrete = ~looks_continuous(levels, n_levels, n_rows)
            done, levels = done[discrete], levels[discrete]
            has_missing, n_levels = has_missing[discrete], n_levels[discrete]
        for j, data, found, n, missing in zip(
            waiting[done].tolist(),
            codes if len(done) == len(codes) else codes[done],
            levels,
            n_levels.tolist(),
            has_missing.tolist(),
            strict=True,
        ):
            columns[j] = Column(names[j], kind, data, found[:n], missing)
        if len(done) == len(waiting):
            break
        waiting = np.delete(waiting, done) if len(done) else waiting
    else:
        whole = len(waiting) == len(values)
        kept = np.array(
            values if whole else values[waiting], order="C", copy=(copy and whole) or None
        )
        has_missing = np.isnan(kept.min(axis=1))
        for j, data, missing in zip(waiting.tolist(), kept, has_missing.tolist(), strict=True):
            columns[j] = Column(names[j], kind, data, None, missing)
    return [columns[j] for j in range(len(names))]


def looks_continuous(levels: Array, n_levels: Array | int, n_rows: int) -> Mask:
    """The rule for continuous columns, given the distinct values of each along the last axis."""
    has_fractions = levels.dtype.kind == "f" and (levels > np.floor(levels)).any(axis=-1)
    return np.asarray((n_levels > MOST_DISCRETE_VALUES) | (has_fractions & (2 * n_levels > n_rows)))
