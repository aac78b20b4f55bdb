"""Concepts, and regions over several granulations."""

from typing import Any

import numpy as np

from roughcore._common.types import Mask
from roughcore.table import DecisionTable


def members(table: DecisionTable, concept: Any) -> list[bool]:
    return [bool(x) for x in (table.y == concept if np.ndim(concept) == 0 else concept)]


def merge(regions: list[Mask], is_union: bool) -> Mask:
    return np.array([any(row) if is_union else all(row) for row in zip(*regions, strict=True)])
