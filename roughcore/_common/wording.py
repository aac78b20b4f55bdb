"""Pieces of messages and summaries."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(value: object) -> str:
    """On one line, with the characters that would steer a terminal or a page spelled out."""
    text = str(value)
    return text if text.isprintable() else _INVISIBLE.sub(lambda c: ascii(c[0])[1:-1], text)


def quoted(value: object) -> str:
    """A name or a cell as it reads in a message: escaped, and not too long."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 80 else f"{text[:76]}...{text[-1]}"


def listed(items: Sequence[Any], most: int = 8, show: Callable[[Any], str] = quoted) -> str:
    shown = ", ".join(show(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def figure(value: float) -> str:
    """A statistic: a count in full, and anything else to four places."""
    if isinstance(value, int):
        return f"{value:,}"
    return "undefined" if np.isnan(value) else f"{value:.4f}"


def statistic_lines(statistics: Mapping[str, float]) -> list[str]:
    return [f"  {name:<34}{figure(value)}" for name, value in statistics.items()]
