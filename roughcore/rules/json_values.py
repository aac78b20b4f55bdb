"""Names, levels and classes in JSON, with their types."""

import datetime
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from roughcore._common.wording import quoted


def to_plain(value: Any) -> Any:
    """What JSON has stays as it is. Anything else becomes {"type": ..., "value": ...}."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufUS":
        value = float(value) if value.dtype.kind == "f" else value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    kind, content = _spell(value)
    return {"type": kind, "value": content}


def _spell(value: Any) -> tuple[str, Any]:
    import pandas as pd

    if isinstance(value, tuple):
        return "tuple", [to_plain(part) for part in value]
    if isinstance(value, pd.Interval):
        return "interval", [to_plain(value.left), to_plain(value.right), value.closed]
    if isinstance(value, pd.Period):
        return "period", [value.ordinal, value.freqstr]
    if isinstance(value, np.datetime64 | np.timedelta64):
        return type(value).__name__, [int(value.astype(np.int64)), *np.datetime_data(value.dtype)]
    spellings: list[tuple[type, str, Callable[[Any], Any]]] = [
        (float, "float", repr),
        (bytes, "bytes", bytes.hex),
        (Decimal, "decimal", str),
        (Fraction, "fraction", lambda number: f"{number.numerator}/{number.denominator}"),
        (pd.Timestamp, "timestamp", pd.Timestamp.isoformat),
        (datetime.datetime, "datetime", datetime.datetime.isoformat),
        (datetime.date, "date", datetime.date.isoformat),
        (datetime.time, "time", datetime.time.isoformat),
        (pd.Timedelta, "duration", pd.Timedelta.isoformat),
        (datetime.timedelta, "timedelta", lambda t: [t.days, t.seconds, t.microseconds]),
    ]
    for base, kind, spell in spellings:
        if isinstance(value, base):
            return kind, spell(value)
    raise TypeError(
        f"{quoted(value)} is of type {type(value).__name__}, which has no form in JSON; "
        "make such names and values text before building the table, or pickle the rules"
    )


def from_plain(plain: Any) -> Any:
    """Raises ValueError for what `to_plain` cannot have written."""
    if not isinstance(plain, dict | list):
        return plain
    import pandas as pd

    readers: dict[str, Callable[[Any], Any]] = {
        "tuple": lambda parts: tuple(map(from_plain, parts)),
        "interval": lambda parts: pd.Interval(from_plain(parts[0]), from_plain(parts[1]), parts[2]),
        "period": lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
        "datetime64": lambda parts: np.datetime64(parts[0], (parts[1], parts[2])),
        "timedelta64": lambda parts: np.timedelta64(parts[0], (parts[1], parts[2])),
        "float": float,
        "bytes": bytes.fromhex,
        "decimal": Decimal,
        "fraction": lambda text: Fraction(*map(int, text.split("/"))),
        "timestamp": pd.Timestamp,
        "datetime": datetime.datetime.fromisoformat,
        "date": datetime.date.fromisoformat,
        "time": datetime.time.fromisoformat,
        "duration": pd.Timedelta,
        "timedelta": lambda parts: datetime.timedelta(*parts),
    }
    try:
        value = readers[plain["type"]](plain["value"])  # type: ignore[call-overload]
        hash(value)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError):
        raise ValueError(f"{quoted(plain)} is not a name or a value") from None
    return value
