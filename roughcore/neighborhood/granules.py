"""Neighborhoods themselves: as a matrix, as counts, and a radius that suits the data."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.capacity import ALWAYS_FITS, check_fits
from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.space import Space
from roughcore._common.types import Array, Attributes, Mask
from roughcore._kernels.neighbors import PointTree
from roughcore.neighborhood.geometry import Geometry
from roughcore.table import DecisionTable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BYTES_PER_PAIR = 13
"""At the peak: an index, and either the kernel's record of it or a wider index and a value."""

RADIUS_SAMPLES = 400
ROWS_PER_SAMPLE = 97
MOST_SAMPLES = 4000
AUTO_SHARE = 0.25
AUTO_ATTRIBUTES = 25
"""A quarter of the distance takes a quarter of the attributes to cover: too many if thousands."""


def neighborhoods(
    table: Any,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> "csr_array[np.bool_]":
    """A sparse matrix that is True where two rows are within the radius, its diagonal included.

    A matrix that would not fit in memory is refused before it is built. No other function of
    this package builds it.

    Parameters
    ----------
    table : DecisionTable, or the X that one is built from
    radius : float
        A pair at exactly this distance is in.
    metric : {"manhattan", "euclidean", "chebyshev"}
        A nominal attribute adds 0 or 1. So does a missing value: 0 only against another one.
    scale : bool or "std"
        Whether numeric attributes are first min-max scaled to the range from 0 to 1, or divided
        by their standard deviation.

    Examples
    --------
    >>> neighborhoods([[0.0], [0.1], [1.0]], radius=0.1).toarray().astype(int)
    array([[1, 1, 0],
           [1, 1, 0],
           [0, 0, 1]])
    """
    from scipy.sparse import csr_array

    space = Geometry.unlabelled(table, attributes, metric, scale, n_threads)
    n, reach = space.n_rows, space.reach(radius)
    tree, positions = space.tree(space.all, reach), np.arange(n, dtype=np.int32)
    with reporting(progress) as report:
        if BYTES_PER_PAIR * n * n > ALWAYS_FITS:
            _check_size(space, tree, reach, report)
        starts, rows = space.around_positions(tree, reach, positions).lists(report, tree.rows)
    index_type: Any = np.int32 if len(rows) < 2**31 else np.int64
    indices = rows.astype(index_type, copy=False), starts.astype(index_type, copy=False)
    matrix: csr_array[np.bool_] = csr_array((np.ones(len(rows), bool), *indices), shape=(n, n))
    matrix.has_canonical_format = True
    return matrix


def _check_size(space: Geometry, tree: PointTree, reach: float, report: Report) -> None:
    """Even steps through the tree's order meet every dense place."""
    n = space.n_rows
    sample = np.arange(0, n, max(ROWS_PER_SAMPLE, n // MOST_SAMPLES), dtype=np.int32)
    size = space.around_positions(tree, reach, sample).count(report=report).mean()
    check_fits(
        BYTES_PER_PAIR * size * n,
        f"{n:,} neighborhoods of about {size:,.0f} rows",
        "use a smaller radius, or class_counts, which stores no pair",
    )


def class_counts(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Array:
    """How many neighbors each row has in each of `table.classes`. No pair is stored."""
    space = Geometry.of(table, attributes, metric, scale, n_threads)
    n_classes = len(space.class_sizes)
    check_fits(
        8 * space.n_rows * n_classes,
        f"counts of {space.n_rows:,} rows by {n_classes:,} classes",
        "check that the decision holds classes",
    )
    search = space.search(space.all, radius)
    with reporting(progress) as report:
        return search.class_counts(report)[search.places]


def auto_radius(
    table: Any,
    attributes: Attributes = None,
    *,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> float:
    """A quarter of the median distance from a row to the nearest row that differs from it.

    In a wide table it is less: no more than the part of that distance which 25 attributes make.
    Of a table with `groups`, only the first row of each counts, since replicates lie too close.
    """
    with reporting(progress) as report:
        space = Geometry.unlabelled(table, attributes, metric, scale, n_threads)
        return choose_radius(
            space, table.groups if isinstance(table, DecisionTable) else None, report
        )


def _median_nearest(space: Space, report: Report) -> float:
    """Far rows take longest, and only their number matters: a sample says where to stop looking."""

    def distances(radius: float, wanted: Mask | None = None) -> Array:
        search = space.around_rows(space.all, radius, wanted)
        return search.nearest(report)[search.places]

    if (step := space.n_rows // RADIUS_SAMPLES) >= ROWS_PER_SAMPLE:
        sample = distances(math.inf, np.arange(space.n_rows) % step == 0)
        cap = np.sort(sample)[len(sample) * 6 // 10]
        if 2 * (sample < cap).sum() > len(sample):  # else many tie there
            found = distances(cap)
            if 2 * (found < cap).sum() > len(found):
                return float(np.median(found))
    return float(np.median(distances(math.inf)))


def choose_radius(space: Space, groups: Array | None, report: Report) -> float:
    if groups is not None and len(firsts := np.unique(groups, return_index=True)[1]) > 1:
        points = space.points._replace(values=space.points.values.take(firsts, axis=1))
        space = Space(points, np.zeros(len(firsts), np.uint8), space.metric, space.n_threads)
    median = _median_nearest(space, report)
    power = {"manhattan": 1, "euclidean": 0.5, "chebyshev": 0}[space.metric]
    share = min(AUTO_SHARE, math.pow(AUTO_ATTRIBUTES / max(space.n_axes, 1), power))
    return share * median if median < math.inf else 0.0
