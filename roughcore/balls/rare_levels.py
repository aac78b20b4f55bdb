"""Levels that few rows or balls have, which are listed in place of an axis full of zeros."""

import math
from typing import Any

import numpy as np

from roughcore._common.types import Array

FEW_LEVELS = 32
"""An attribute with no more has no rare ones."""

CELLS_PER_SLAB = 2**20


def rare_size(n_items: int) -> int:
    """An axis costs a step for each item, and a list one for each pair of the items in it."""
    return 4 * math.isqrt(n_items)


def set_apart(
    centers: Array, levels: list[list[Any] | None], nominal: list[int]
) -> tuple[Array, tuple[Array, Array, Array, Array] | None]:
    """The centers and their rare levels, as the kernel's `Predictor` takes them."""
    if all(len(levels[attribute] or ()) <= FEW_LEVELS for attribute in nominal):
        return centers, None
    n_levels = np.array([len(some or ()) for some in levels])
    is_rare = (n_levels > FEW_LEVELS).repeat(np.maximum(n_levels, 1))
    n_balls, n_axes = centers.shape
    step = max(CELLS_PER_SLAB // n_axes, 1)
    found = [
        start * n_axes + np.flatnonzero((centers[start : start + step] != 0) & is_rare)
        for start in range(0, n_balls, step)
    ]
    balls, axes = np.divmod(np.concatenate(found), n_axes)
    counts = np.bincount(axes, minlength=n_axes)
    is_rare &= counts <= rare_size(n_balls)
    listed = np.flatnonzero(is_rare[axes])
    listed = listed[axes[listed].argsort(kind="stable")]
    balls, weights = balls[listed], centers[balls[listed], axes[listed]]
    lengths = np.sqrt(np.bincount(balls, weights**2, n_balls))
    places = np.where(is_rare, -1, (~is_rare).cumsum() - 1)
    starts = np.append(0, (counts * is_rare).cumsum())
    dense = np.column_stack([centers[:, ~is_rare], lengths, np.zeros(n_balls)])
    return dense, (places, starts, balls, weights)
