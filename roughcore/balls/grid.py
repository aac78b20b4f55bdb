"""A table's coordinates as integers, whose sums do not depend on the order of the rows."""

import math

import numpy as np

from roughcore._common.capacity import check_fits
from roughcore._common.threads import map_threads
from roughcore._common.types import Array, Attributes
from roughcore._kernels.balls import round_to_cells
from roughcore.balls.embedding import Embedding
from roughcore.table import DecisionTable

GRID_BITS = 30
SLACK = 16
"""Cells by which a length may be off: both objects of a pair lie exactly on its mean radius."""

THREADED_CELLS = 2**21
BYTES_PER_CELL = 24
"""The grid, the kernel's two copies of it, and the search for the objects that a ball holds."""


class Grid:
    def __init__(
        self, table: DecisionTable, attributes: Attributes, scale: bool, n_threads: int
    ) -> None:
        self.embedding = embedding = Embedding(table, attributes)
        self.labels, self.n_rows, self._scale = table._labels, table.n_rows, scale
        check_fits(
            BYTES_PER_CELL * embedding.n_axes * self.n_rows,
            f"{self.n_rows:,} rows on {embedding.n_axes:,} axes (numbers and nominal levels)",
            "leave out the nominal attributes that have the most levels",
        )
        self.cells = np.empty((embedding.n_axes, self.n_rows), np.int32)
        self._origin = np.zeros(embedding.n_axes)

        nominal = [j for j, levels in enumerate(embedding.levels) if levels is not None]
        slabs = embedding.numeric_slabs(self.n_rows)
        self.cells_per_unit = 2.0**GRID_BITS
        if not scale:
            spans = [embedding.numbers(embedding.columns, slab)[1].spans.max() for slab in slabs]
            widest = max([*spans, 1 if nominal else 1e-150])
            self.cells_per_unit /= 2.0 ** math.ceil(math.log2(widest))
        is_large = sum(map(len, slabs)) * self.n_rows >= THREADED_CELLS
        map_threads(self._place_numbers, slabs, n_threads if is_large else 1)
        for attribute in nominal:
            first, stop = embedding.first_axes[attribute : attribute + 2]
            is_level = embedding.columns[attribute].data == np.arange(stop - first)[:, None]
            np.multiply(is_level, np.int32(round(self.cells_per_unit)), out=self.cells[first:stop])

    def _place_numbers(self, slab: list[int]) -> None:
        values, ranges = self.embedding.numbers(self.embedding.columns, slab)
        axes = self.embedding.first_axes[slab]
        if self._scale:
            self.embedding.lows[axes], self.embedding.divisors[axes] = ranges.lows, ranges.divisors
        else:
            self._origin[axes] = ranges.lows
        divisors = self.embedding.divisors[axes]
        round_to_cells(values, ranges.lows, divisors, self.cells_per_unit, axes, self.cells)

    def in_units(self, centers: Array) -> Array:
        """From cells, in place."""
        centers /= self.cells_per_unit
        centers += self._origin
        return centers
