"""Neighborhoods themselves: as a matrix, as counts, and a radius that suits the data."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.capacity import ALWAYS_FITS, check_fits
from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.space import Search, Space
from roughcore._common.types import Array, Attributes
from roughcore.neighborhood.geometry import Geometry
from roughcore.table import DecisionTable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BYTES_PER_PAIR = 13
"""At the peak: an index, and either the kernel's record of it or a wider index and a value."""

RADIUS_SAMPLES, LEAST_FOR_SAMPLE = 400, 20_000
ROWS_PER_SAMPLE = 97
MOST_SAMPLES = 4000
MOST_DISTINCT = 0.8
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
    search = space.around_each_row(space.all, reach)
    if BYTES_PER_PAIR * n * n > ALWAYS_FITS:
        n_pairs = search.estimate(min(n // ROWS_PER_SAMPLE, MOST_SAMPLES)).n_pairs
        check_fits(
            BYTES_PER_PAIR * n_pairs,
            f"{n:,} neighborhoods of about {n_pairs / n:,.0f} rows",
            "use a smaller radius, or class_counts, which stores no pair",
        )
    with reporting(progress) as report:
        starts, rows = search.lists(report)
    index_type: Any = np.int32 if len(rows) < 2**31 else np.int64
    indices = rows.astype(index_type, copy=False), starts.astype(index_type, copy=False)
    matrix: csr_array[np.bool_] = csr_array((np.ones(len(rows), bool), *indices), shape=(n, n))
    matrix.has_canonical_format = True
    return matrix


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
    search = space.around_rows(space.all, space.reach(radius), by_class=True)
    with reporting(progress) as report:
        return search.class_counts(report)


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


def _some_rows(space: Space, rows: Array | None) -> Space:
    """Without labels, which would only divide the tree."""
    if rows is None and len(space.class_sizes) == 1:
        return space
    values = space.points.values if rows is None else space.points.values.take(rows, axis=1)
    labels = np.zeros(values.shape[1], np.uint8)
    return Space(space.points._replace(values=values), labels, space.metric, space.n_threads)


def _median(numbers: Array) -> float:
    """NumPy's takes longer than the whole search of a tiny table."""
    lower, upper = (len(numbers) - 1) // 2, len(numbers) // 2
    ordered = np.sort(numbers)
    return (float(ordered[lower]) + float(ordered[upper])) / 2


def _likely_caps(space: Space, sample: Array) -> Iterator[float]:
    """Rising distances that the median may lie below.

    A search that stops at 1 is far quicker, as it never leaves its own codes and gaps.
    """
    cap = float(np.sort(sample)[len(sample) * 6 // 10])
    if cap > 1 and space.points.kinds.any() and (sample < 1).mean() > 0.4:
        yield 1.0
    if (sample < cap).mean() > 0.5:  # else many tie there
        yield cap


def _median_nearest(space: Space, report: Report) -> float:
    """Far rows take longest, and only their number matters: a sample says where to stop looking."""
    search, copies = space.toward_nearest(space.all, math.inf), None
    if len(search.weights) < MOST_DISTINCT * space.n_rows:  # each copy of a row would be looked at
        rows = np.empty(len(search.weights), np.intp)
        rows[search.places] = np.arange(space.n_rows)
        space, copies = _some_rows(space, rows), search.weights
        search = space.toward_nearest(space.all, math.inf)

    def distances(search: Search) -> Array:
        found = search.nearest(report).take(search.places)
        return found if copies is None else found.repeat(copies)

    if space.n_rows >= LEAST_FOR_SAMPLE:
        for cap in _likely_caps(space, search.sample(RADIUS_SAMPLES).nearest(report)):
            found = distances(space.toward_nearest(space.all, cap))
            if 2 * np.count_nonzero(found < cap) > len(found):
                return _median(found)
    return _median(distances(search))


def choose_radius(space: Space, groups: Array | None, report: Report) -> float:
    firsts = None if groups is None else np.unique(groups, return_index=True)[1]
    space = _some_rows(space, None if firsts is None or len(firsts) == 1 else firsts)
    median = _median_nearest(space, report)
    power = {"manhattan": 1, "euclidean": 0.5, "chebyshev": 0}[space.metric]
    share = min(AUTO_SHARE, math.pow(AUTO_ATTRIBUTES / max(space.n_axes, 1), power))
    return share * median if median < math.inf else 0.0
