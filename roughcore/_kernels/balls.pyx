# Built for each instruction set.
"""Granular balls: splitting by k-means until each ball is pure, and what is asked of the balls.

A level of splits costs the table's size times the iterations. Threads share the rows of a large
ball, and take small balls whole. Nothing depends on the order of the rows or on the threads.
Each function here takes a grid of its own, which it may use up.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, fabs, sqrt, sqrtf
from libc.stdint cimport (
    INT32_MAX, INT64_MAX, INT64_MIN, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
)
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memmove, memset

from roughcore._kernels.hashing cimport scramble
from roughcore._kernels.memory cimport Buffer, Buffers, address_of, append, reserve
from roughcore._kernels.shorts cimport HAS_COMPRESS, copy_chosen, floats_above, prefetch
from roughcore._kernels.simd cimport lowest_bit, popcount

import numpy as np

include "ball_memory.pxi"
include "ball_columns.pxi"
include "ball_cells.pxi"
include "ball_shapes.pxi"
include "ball_ties.pxi"
include "ball_clusters.pxi"
include "ball_k_means.pxi"
include "ball_children.pxi"
include "ball_leaves.pxi"
include "ball_boxes.pxi"
include "ball_surfaces.pxi"
include "ball_packets.pxi"
include "ball_nearest.pxi"
include "ball_overlaps.pxi"
include "ball_regions.pxi"
include "ball_peels.pxi"
include "ball_splitter.pxi"
include "ball_trials.pxi"


cdef Splitter over_all(Cells grid, settings, int n_threads, report, bint uses_up):
    cdef Py_ssize_t j, n = grid.columns.n_columns, width = grid.n_dense + grid.n_coded
    cdef Splitter splitter = Splitter(
        grid, width, grid.n_axes, settings, n_threads, report, uses_up
    )
    cdef Py_ssize_t* attributes = <Py_ssize_t*>allocate(splitter.kept_alive, 8 * n)
    for j in range(n):
        attributes[j] = j
    with nogil:
        splitter.load(attributes, n)
    return splitter


def describe(Cells grid, settings, int n_threads, report, origin):
    """The balls' dense centers, radii, sizes, purities and labels, and each row's ball."""
    cdef Splitter splitter = over_all(grid, settings, n_threads, report, True)
    with nogil:
        splitter.generate()
    cdef const Objects* objects = &splitter.objects
    cdef Py_ssize_t i, j, column, n = splitter.n_balls, width = grid.n_dense
    found = (
        np.empty((n, width)), np.empty(n), np.empty(n, np.intp), np.empty(n), np.empty(n, np.intp),
        np.empty(grid.n_rows, np.intp),
    )
    cdef double* centers = <double*>address_of(found[0])
    cdef double* radii = <double*>address_of(found[1])
    cdef Py_ssize_t* sizes = <Py_ssize_t*>address_of(found[2])
    cdef double* purities = <double*>address_of(found[3])
    cdef Py_ssize_t* labels = <Py_ssize_t*>address_of(found[4])
    cdef Py_ssize_t* ball_of = <Py_ssize_t*>address_of(found[5])
    cdef const double* lows = <const double*>address_of(origin)
    cdef const int32_t* rows
    cdef Center* center
    cdef Ball ball
    cdef Run largest
    cdef Py_ssize_t team = splitter.n_threads, chunk = splitter.chunk()
    for i in prange(n, nogil=True, num_threads=team, schedule="dynamic", chunksize=chunk):
        ball, center = splitter.balls[i], &splitter.workers[threadid()].center
        radii[i] = find_radius(objects, ball, splitter.greatest_radius, center) / grid.per_unit
        for j in range(width):
            column = splitter.order.columns[j]
            centers[i * width + column] = center.dense[j] / grid.per_unit + lows[grid.axes[column]]
        largest = largest_class(objects, ball, -1)
        rows = column_of(objects, ball, objects.width + 1)
        sizes[i], purities[i] = ball.size, <double>largest.size / ball.size
        labels[i] = splitter.order.class_at(label_of(objects, ball, largest))
        for j in range(ball.size):
            ball_of[rows[j]] = i
    return found


def lower_region(
    Cells grid, settings, int n_threads, report, members, bint by_radius, bint stop_at_pure
):
    """A mask of the kept balls that hold only `members`, which is a mask or None for all rows."""
    found = np.zeros(grid.n_rows, bool)
    cdef Region region = Region(grid, members, found, stop_at_pure)
    cdef Splitter splitter = over_all(grid, settings, n_threads, report, not by_radius)
    cdef const Objects* objects = &splitter.objects
    cdef Py_ssize_t i
    cdef Ball ball
    if by_radius:
        region.index_rows(objects, splitter.order, splitter.purity, splitter.n_threads)
        splitter.region = region
        with nogil:
            splitter.settle_all()
        return found
    with nogil:
        splitter.generate()
        for i in range(splitter.n_balls):
            ball = splitter.balls[i]
            if splitter.is_certain(ball, largest_class(objects, ball, -1)):
                region.add_if_inside(column_of(objects, ball, objects.width + 1), ball.size)
    return found


cdef Run rank_rows(const Objects* objects, Ball ball, Center* center, Keyed* rows) noexcept nogil:
    """Those of the ball's label, which are returned, come first; then those nearer its center."""
    cdef Run largest = largest_class(objects, ball, -1)
    cdef const int32_t* numbers = column_of(objects, ball, objects.width + 1)
    cdef int64_t disagrees
    cdef Py_ssize_t i
    find_squares(objects, ball, center)
    for i in range(ball.size):
        disagrees = not largest.start <= i < largest.start + largest.size
        rows[i].key = (disagrees << 62) + <int64_t>rounded(sqrt(objects.squares[ball.start + i]))
        rows[i].item = numbers[i]
    return largest


def sample_rows(Cells grid, settings, int n_threads, report, Py_ssize_t per_ball, bint all_classes):
    """A mask of the first rows of each pure ball, and with `all_classes` of each class left out."""
    found = np.zeros(grid.n_rows, bool)
    cdef uint8_t* chosen = <uint8_t*>address_of(found)
    cdef Splitter splitter = over_all(grid, settings, n_threads, report, False)
    cdef Order order = splitter.order
    cdef Keyed* ranked = order.rows
    cdef int32_t* ends = <int32_t*>allocate(splitter.kept_alive, 4 * grid.n_classes)
    cdef Py_ssize_t i, label, team, chunk, n_left = 0
    cdef Ball ball
    cdef Run largest
    memset(ends, 0, 4 * grid.n_classes)
    with nogil:
        splitter.generate()
        team, chunk = splitter.n_threads, splitter.chunk()
        for i in prange(splitter.n_balls, num_threads=team, schedule="dynamic", chunksize=chunk):
            ball = splitter.balls[i]
            largest = rank_rows(
                &splitter.objects, ball, &splitter.workers[threadid()].center, ranked + ball.start,
            )
            if splitter.is_certain(ball, largest):
                label = order.class_at(label_of(&splitter.objects, ball, largest))
                if not ends[label]:  # each write would take the line from the other threads
                    ends[label] = -1
                order.choose_first(
                    ranked + ball.start + largest.start, largest.size, per_ball, chosen
                )
    for label in range(grid.n_classes if all_classes else 0):
        if not ends[label]:
            ends[label], n_left = n_left, n_left + grid.sizes[grid.n_axes + label]
    cdef Keyed* left_out = <Keyed*>allocate(splitter.kept_alive, n_left * sizeof(Keyed))
    for i in range(grid.n_rows if n_left else 0):
        label = grid.labels[ranked[i].item]
        if ends[label] >= 0:
            left_out[ends[label]] = ranked[i]
            ends[label] += 1
    for label in range(grid.n_classes if n_left else 0):
        if ends[label] >= 0:
            i = grid.sizes[grid.n_axes + label]
            order.choose_first(left_out + ends[label] - i, i, per_ball, chosen)
    return found
