"""The last word among attributes that a search finds equally good.

With a radius above 1, no scaled attribute alone parts any pair, so the first steps are all tied.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from roughcore._common.greedy import Measure
from roughcore._common.space import NOMINAL, Space
from roughcore._common.types import Array
from roughcore._kernels.neighbors import MISSING
from roughcore.neighborhood.geometry import in_blocks


def _of_codes(space: Space, values: Array) -> Array:
    codes, sizes = values.astype(np.int64), space.class_sizes
    n_codes = codes.max() + 1
    codes += n_codes * np.arange(len(codes))[:, None]
    symbols, counts = np.unique(codes, return_counts=True)
    by_chance = np.bincount(symbols // n_codes, counts**2) / space.n_rows
    cells, counts = np.unique(codes * len(sizes) + space.labels, return_counts=True)
    by_class = np.bincount(cells // len(sizes) // n_codes, counts**2 / sizes[cells % len(sizes)])
    return np.asarray((by_class - by_chance) / (space.n_rows - by_chance))


def _of_numbers(space: Space, values: Array, spans: Array) -> Array:
    known, sizes = values != MISSING, space.class_sizes
    means = (values * known).sum(axis=1) / known.sum(axis=1)
    centered = (values - means[:, None]) * known / spans[:, None]
    cells = space.labels + len(sizes) * np.arange(len(values))[:, None]
    sums = np.bincount(cells.ravel(), centered.ravel()).reshape(len(values), -1)
    return np.asarray((sums**2 / sizes).sum(axis=1) / (centered**2).sum(axis=1))


def separations(space: Space) -> Array:
    """The share of each attribute's variance that lies between the classes.

    A nominal attribute counts as one-hot, and a missing number as the mean.
    """
    values, kinds, _, spans = space.points
    shares = np.zeros(space.n_axes)
    for axes in in_blocks(np.flatnonzero((kinds == NOMINAL) & (spans > 0)), space.n_rows):
        shares[axes] = _of_codes(space, values[axes])
    for axes in in_blocks(np.flatnonzero((kinds != NOMINAL) & (spans > 0)), space.n_rows):
        shares[axes] = _of_numbers(space, values[axes], spans[axes])
    return shares


class ThenBySeparation:
    def __init__(self, measure: Measure, space: Space) -> None:
        self._measure, self._space = measure, space

    @functools.cached_property
    def _losses(self) -> Array:
        """Away from 0, where the search's relative tolerance would not absorb rounding."""
        return 2 - separations(self._space)

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return self._measure.is_enough(attributes)

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Iterator[Array]:
        yield from self._measure.losses_with(attributes, candidates)
        yield self._losses[candidates]
