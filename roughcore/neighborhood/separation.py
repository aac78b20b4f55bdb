"""The last word among attributes that a search finds equally good.

With a radius above 1, no scaled attribute alone parts any pair, so the first steps are all tied.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from roughcore._common.greedy import Measure
from roughcore._common.space import NOMINAL, Space
from roughcore._common.types import Array
from roughcore._kernels.neighbors import MISSING


def separation(space: Space, axis: int) -> float:
    """The share of an attribute's variance that lies between the classes.

    A nominal attribute counts as one-hot, and a missing number as the mean.
    """
    values, sizes = space.points.values[axis], space.class_sizes
    if not space.points.spans[axis]:
        return 0.0
    if space.points.kinds[axis] == NOMINAL:
        codes = values.astype(np.int64)
        cells, counts = np.unique(codes * len(sizes) + space.labels, return_counts=True)
        by_chance = (np.bincount(codes) ** 2).sum() / space.n_rows
        by_class = (counts**2 / sizes[cells % len(sizes)]).sum()
        return float((by_class - by_chance) / (space.n_rows - by_chance))
    known = values != MISSING
    centered = np.where(known, values - values[known].mean(), 0) / space.points.spans[axis]
    return float((np.bincount(space.labels, centered) ** 2 / sizes).sum() / (centered**2).sum())


class ThenBySeparation:
    def __init__(self, measure: Measure, space: Space) -> None:
        self._measure, self._losses = measure, np.empty(space.n_axes)
        for axis in space.all:
            # Away from 0, where the search's relative tolerance would not absorb rounding.
            self._losses[axis] = 2 - separation(space, axis)

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return self._measure.is_enough(attributes)

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Iterator[Array]:
        yield from self._measure.losses_with(attributes, candidates)
        yield self._losses[candidates]
