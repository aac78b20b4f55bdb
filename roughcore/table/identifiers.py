"""Columns that only tell rows apart. As attributes, each would be a reduct by itself."""

import re

import numpy as np

from roughcore._common.wording import quoted
from roughcore.table.columns import Column

LEAST_ROWS = 20
NEARLY_ALL = 0.9

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uid|key|index|idx|no|nr|#)\.?|id[\W_].*"
    r"|(row|case|sample|patient|subject|record|serial)([\W_]?(id|no|num|number))?)|.*[a-z](Id|ID)"
)


def is_identifier(column: Column) -> bool:
    """True for all-distinct text and running numbers. Raises for near misses."""
    n_rows = len(column.data)
    if n_rows < LEAST_ROWS or (
        column.levels is not None and len(column.levels) < NEARLY_ALL * n_rows
    ):
        return False
    if column.kind == "nominal" and column.levels is not None:
        if len(column.levels) == n_rows:
            return True
        raise _in_doubt(column, f"has {len(column.levels):,} different values in {n_rows:,} rows")

    values = column.values()
    first, last = values.item(0), values.item(-1)
    if first % 1 != 0:
        return False
    if abs(last - first) == n_rows - 1 and (np.diff(values.astype(float)) ** 2 == 1).all():
        return True
    named_so = _ID_NAME.fullmatch(str(column.name))
    if named_so and not (values % 1).any() and len(np.unique(values)) == n_rows:
        raise _in_doubt(column, "is named like an id and has a different integer in each row")
    return False


def _in_doubt(column: Column, reason: str) -> ValueError:
    name = quoted(column.name)
    return ValueError(
        f"column {name} {reason}, so it may only identify them; say what it is with "
        f"index={name}, ignore=[{name}] or {column.kind}=[{name}]"
    )
