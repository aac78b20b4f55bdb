# Built for each instruction set.
"""Granular balls: splitting by k-means until each ball is pure, and what is asked of the balls.

A level of splits costs the table's size times the iterations. Threads share the rows of a large
ball, and take small balls whole. Nothing depends on the order of the rows or on the threads.
"""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, fabs, sqrt, sqrtf
from libc.stdint cimport (
    INT32_MAX, INT64_MAX, INT64_MIN, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
)
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from roughcore._kernels.hashing cimport scramble
from roughcore._kernels.memory cimport Buffer, Buffers, append, reserve
from roughcore._kernels.shorts cimport HAS_COMPRESS, copy_chosen, floats_above, prefetch
from roughcore._kernels.simd cimport lowest_bit, popcount

import numpy as np

include "ball_memory.pxi"
include "ball_columns.pxi"
include "ball_cells.pxi"
include "ball_shapes.pxi"
include "ball_ties.pxi"
include "ball_k_means.pxi"
include "ball_leaves.pxi"
include "ball_boxes.pxi"
include "ball_surfaces.pxi"
include "ball_nearest.pxi"
include "ball_regions.pxi"
include "ball_splitter.pxi"


cdef Splitter over_all(Cells grid, settings, int n_threads, report):
    cdef Splitter splitter = Splitter(grid, grid.n_axes, settings, n_threads, report)
    cdef Py_ssize_t j, n = grid.columns.n_columns
    cdef Py_ssize_t* attributes = <Py_ssize_t*>allocate(splitter.kept_alive, 8 * n)
    for j in range(n):
        attributes[j] = j
    with nogil:
        splitter.load(attributes, n)
    return splitter


def describe(Cells grid, settings, int n_threads, report, origin):
    """The balls' centers, radii, sizes, purities and labels, and each row's ball."""
    cdef Splitter splitter = over_all(grid, settings, n_threads, report)
    with nogil:
        splitter.generate()
    cdef const Objects* objects = &splitter.objects
    cdef Py_ssize_t i, j, n = splitter.n_balls, width = objects.width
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
    cdef const Py_ssize_t* axes = splitter.order.axes
    cdef const int32_t* rows
    cdef double* center
    cdef Ball ball
    cdef Run largest
    cdef Py_ssize_t team = splitter.n_threads, chunk = splitter.chunk()
    for i in prange(n, nogil=True, num_threads=team, schedule="dynamic", chunksize=chunk):
        ball, center = splitter.balls[i], splitter.workers[threadid()].clusters.centers
        radii[i] = find_radius(objects, ball, splitter.greatest_radius, center) / grid.per_unit
        for j in range(width):
            centers[i * width + axes[j]] = center[j] / grid.per_unit + lows[axes[j]]
        largest, rows = largest_class(objects, ball, -1), column_of(objects, ball, width + 1)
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
    cdef Splitter splitter = over_all(grid, settings, n_threads, report)
    cdef const Objects* objects = &splitter.objects
    cdef Py_ssize_t i
    cdef Ball ball
    if by_radius:
        region.index_rows(splitter.order, splitter.purity, splitter.n_threads)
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


cdef Run rank_rows(const Objects* objects, Ball ball, double* center, Keyed* rows) noexcept nogil:
    """Those of the ball's label, which are returned, come first; then those nearer its center."""
    cdef Run largest = largest_class(objects, ball, -1)
    cdef const int32_t* numbers = column_of(objects, ball, objects.width + 1)
    cdef int64_t disagrees
    cdef Py_ssize_t i
    find_center(objects, ball, center)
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
    cdef Splitter splitter = over_all(grid, settings, n_threads, report)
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
                &splitter.objects, ball, splitter.workers[threadid()].clusters.centers,
                ranked + ball.start,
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


@cython.final
cdef class Trials:
    """The balls of some `attributes`, in rising order, with each of several candidates added.

    A trial counts the rows in pure balls of two or more, and those that have their ball's label.
    It gives up, with counts of -1, once the first cannot reach `least` or that of an earlier trial.
    """

    cdef list kept_alive
    cdef PyObject** splitters  # one for each thread, or one for all
    cdef Py_ssize_t* attributes  # as given, and then each splitter's
    cdef Py_ssize_t n_attributes
    cdef int n_splitters
    cdef readonly Py_ssize_t n_cells  # of the largest trial

    def __init__(
        self, Cells grid, settings, int n_threads, report, list attributes,
        const Py_ssize_t[::1] candidates, Py_ssize_t least,
    ):
        cdef const Source* sources = grid.columns.sources
        cdef Py_ssize_t i, width = 1, n = len(attributes)
        cdef Splitter splitter
        self.kept_alive, self.n_attributes = [], n
        self.attributes = <Py_ssize_t*>allocate(self.kept_alive, 8 * (n + BLOCK) * (n_threads + 1))
        for i in range(candidates.shape[0]):
            width = max(width, sources[candidates[i]].n_levels)
        for i in range(n):
            self.attributes[i] = attributes[i]
            width += max(sources[self.attributes[i]].n_levels, 1)
        self.n_cells = grid.n_rows * (width + 2)
        if settings.k == "classes":
            self.n_cells = self.n_cells * max(grid.n_classes, 2) // 2
        # Threads take trials whole, unless that would delay Ctrl-C or leave some of them idle.
        cdef bint apart = self.n_cells < LONE_CELLS and (
            candidates.shape[0] >= 4 * n_threads or self.n_cells < 4 * TEAM_CELLS
        ) and candidates.shape[0] > 1
        self.n_splitters = threads_for(self.n_cells * candidates.shape[0], n_threads if apart else 1)
        self.splitters = <PyObject**>allocate(self.kept_alive, 8 * self.n_splitters)
        for i in range(self.n_splitters):
            splitter = Splitter(
                grid, width, settings, 1 if apart else n_threads, None if apart else report
            )
            splitter.most_lost, self.splitters[i] = grid.n_rows - least, <PyObject*>splitter
            self.kept_alive.append(splitter)

    cdef int count(
        self, Splitter splitter, int thread, Py_ssize_t candidate, Py_ssize_t* counts
    ) except -1 nogil:
        cdef Py_ssize_t i, n = self.n_attributes, n_agreeing = 0
        cdef Py_ssize_t* trial = self.attributes + (thread + 1) * (n + BLOCK)
        memcpy(trial, self.attributes, 8 * n)
        if candidate >= 0:
            i, n = n, n + 1
            while i and trial[i - 1] > candidate:
                trial[i] = trial[i - 1]
                i -= 1
            trial[i] = candidate
        splitter.load(trial, n)
        counts[0] = counts[1] = -1
        if splitter.generate():
            for i in range(splitter.n_balls):
                n_agreeing += largest_class(&splitter.objects, splitter.balls[i], -1).size
            splitter.most_lost = splitter.n_lost()
            counts[0], counts[1] = splitter.n_rows - splitter.most_lost, n_agreeing
        return 0

    def as_given(self):
        cdef Py_ssize_t counts[2]
        with nogil:
            self.count(<Splitter>self.splitters[0], 0, -1, counts)
        return counts[0], counts[1]

    def with_each(self, const Py_ssize_t[::1] candidates, Py_ssize_t[:, ::1] counts):
        cdef Py_ssize_t i, n = candidates.shape[0]
        cdef Py_ssize_t chunk = 1 + n // (64 * self.n_splitters)
        with nogil:
            if self.n_splitters == 1:  # a team inside a parallel loop would start threads anew
                for i in range(n):
                    self.count(<Splitter>self.splitters[0], 0, candidates[i], &counts[i, 0])
            else:
                for i in prange(n, num_threads=self.n_splitters, schedule="dynamic", chunksize=chunk):
                    self.count(
                        <Splitter>self.splitters[threadid()], threadid(), candidates[i],
                        &counts[i, 0],
                    )
