"""Columns that only tell rows apart. As attributes, each would be a reduct by itself."""

import re
from typing import Any

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import quoted
from roughcore.table.columns import Column, Kind
from roughcore.table.raw import Source

LEAST_ROWS = 20
NEARLY_ALL = 0.9

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uid|key|index|idx|no|nr|#)\.?|id[\W_].*"
    r"|(row|case|sample|patient|subject|record|serial)([\W_]?(id|no|num|number))?)|.*[a-z](Id|ID)"
)


def is_identifier(column: Column, source: Source) -> bool:
    """True for all-distinct text and running numbers. Raises for near misses."""
    n_rows = len(column.data)
    if n_rows < LEAST_ROWS or (
        column.levels is not None and len(column.levels) < NEARLY_ALL * n_rows
    ):
        return False
    if column.kind == "nominal" and column.levels is not None:
        return is_identifying_text(column.name, len(column.levels), n_rows)

    values = column.values()
    first, last = values.item(0), values.item(-1)
    if first % 1 != 0:
        return False
    if abs(last - first) == n_rows - 1 and (np.diff(values.astype(float)) ** 2 == 1).all():
        return True
    if source.is_sample and column.levels is None and _numbers_a_sample(values, source.index):
        return True
    if is_named_like_an_id(column.name) and not (values % 1).any():
        refuse_distinct_integers(column.name, len(np.unique(values)), n_rows)
    return False


def _numbers_a_sample(values: Array, index: Any) -> bool:
    """A running number with the gaps of a training fold: in order, or in step with the index."""
    steps = np.diff(values.astype(float))
    if index is not None and index.dtype.kind in "iu" and np.array_equal(steps, np.diff(index)):
        return bool(index.is_unique)
    is_ordered = steps.min() >= 1 or steps.max() <= -1
    return bool(is_ordered and np.median(np.abs(steps)) <= 2 and not (steps % 1).any())


def is_identifying_text(name: Name, n_distinct: int, n_rows: int) -> bool:
    if n_rows < LEAST_ROWS or n_distinct < NEARLY_ALL * n_rows:
        return False
    if n_distinct == n_rows:
        return True
    raise _in_doubt(name, "nominal", f"has {n_distinct:,} different values in {n_rows:,} rows")


def is_named_like_an_id(name: Name) -> bool:
    return bool(_ID_NAME.fullmatch(str(name)))


def refuse_distinct_integers(name: Name, n_distinct: int, n_rows: int) -> None:
    if n_distinct == n_rows:
        reason = "is named like an id and has a different integer in each row"
        raise _in_doubt(name, "numeric", reason)


def _in_doubt(column: Name, kind: Kind, reason: str) -> ValueError:
    name = quoted(column)
    return ValueError(
        f"column {name} {reason}, so it may only identify them; say what it is with "
        f"index={name}, ignore=[{name}] or {kind}=[{name}]"
    )
