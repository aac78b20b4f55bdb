"""A table's coordinates as integers, whose sums do not depend on the order of the rows."""

import math
from typing import NamedTuple

import numpy as np

from roughcore._common.capacity import check_fits
from roughcore._common.types import Array, Attributes
from roughcore._kernels.balls import Cells, Columns
from roughcore.balls import rare_levels
from roughcore.balls.embedding import Embedding
from roughcore.balls.settings import Settings
from roughcore.table import DecisionTable

GRID_BITS = 30
BYTES_PER_CELL = 24
"""The grid, the kernel's two copies of it, and the search for the objects that a ball holds."""

BYTES_PER_CLUSTER_AXIS = 40


class Grid(NamedTuple):
    cells: Cells
    embedding: Embedding
    origin: Array  # in the embedding's units


def make_grid(
    table: DecisionTable, attributes: Attributes, settings: Settings, n_threads: int
) -> Grid:
    table_attributes = table.attributes
    table = table if attributes is None else table.select(attributes)
    columns = Columns(table._columns, table.n_rows)
    decision = table._parts.decision._replace(kind="nominal")
    cells = Cells(columns, decision, rare_levels.FEW_LEVELS, rare_levels.rare_size(table.n_rows))
    n_clusters = cells.n_classes if settings.k == "classes" else 2
    check_room(
        BYTES_PER_CELL * (cells.n_dense + 2 * cells.n_coded) * cells.n_rows
        + BYTES_PER_CLUSTER_AXIS * n_clusters * cells.n_axes * n_threads,
        f"{cells.n_rows:,} rows",
        cells.n_axes,
    )
    embedding = Embedding(table, table_attributes, columns.nominal)
    lows, spans = ranges = embedding.fill_and_measure(columns, n_threads)
    zeros, cells_per_unit = np.zeros(len(lows)), 2.0**GRID_BITS
    if settings.scale:
        embedding.lows, embedding.divisors, origin = lows, ranges.divisors, zeros
    else:
        embedding.lows, embedding.divisors, origin = zeros, zeros + 1, lows
        cells_per_unit /= 2.0 ** math.ceil(math.log2(spans.max(initial=1e-150)))
    cells.place(lows, embedding.divisors, cells_per_unit, n_threads)
    return Grid(cells, embedding, origin)


def check_room(n_bytes: int, items: str, n_axes: int) -> None:
    check_fits(
        n_bytes,
        f"{items} on {n_axes:,} axes (numbers and nominal levels)",
        "leave out the nominal attributes that have the most levels",
    )
