"""Levels that few rows have, which are listed in place of an axis full of zeros."""

import math
from typing import NamedTuple

import numpy as np

from roughcore._common.types import Array
from roughcore._kernels.balls import Cells

FEW_LEVELS = 32
"""An attribute with no more has no rare ones."""


def rare_size(n_rows: int) -> int:
    """An axis costs a step for each row, and a list one for each pair of the rows in it."""
    return 4 * math.isqrt(n_rows)


class RareLevels(NamedTuple):
    """The centers' coordinates on rare levels, where they are not 0."""

    places: Array  # for each axis, its column among the other coordinates, or -1
    starts: Array  # for each axis, in the next two
    balls: Array
    coordinates: Array

    @classmethod
    def of(cls, cells: Cells, ball_of: Array, sizes: Array) -> "RareLevels":
        places, starts, balls, counts = cells.count_rare_in_balls(ball_of, len(sizes))
        return cls(places, starts, balls, cells.one * counts / sizes[balls] / cells.per_unit)

    def spread(self, others: Array) -> Array:
        """Whole centers."""
        centers, axes = np.zeros((len(others), len(self.places))), np.arange(len(self.places))
        centers[:, self.places >= 0] = others
        centers[self.balls, axes.repeat(np.diff(self.starts))] = self.coordinates
        return centers

    def as_lengths(self, others: Array) -> Array:
        """With the two last axes that the kernel's search takes in place of the rare levels."""
        lengths = np.sqrt(np.bincount(self.balls, self.coordinates**2, len(others)))
        return np.column_stack([others, lengths, np.zeros(len(others))])
