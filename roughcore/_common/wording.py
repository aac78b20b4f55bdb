"""Pieces of messages and summaries."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np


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
