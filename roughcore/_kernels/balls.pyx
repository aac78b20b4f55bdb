# Built for each instruction set.
"""Granular balls: splitting by k-means until each ball is pure, and finding the nearest ball.

A level of splits costs the table's size times the iterations. Threads share the rows of a large
ball, and take small balls whole. Nothing depends on the order of the rows or on the threads.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from roughcore._kernels.memory cimport Buffer, Buffers, append
from roughcore._kernels.shorts cimport HAS_COMPRESS, copy_chosen, floats_above, prefetch
from roughcore._kernels.simd cimport lowest_bit, popcount

import numpy as np

include "ball_shapes.pxi"
include "ball_k_means.pxi"
include "ball_surfaces.pxi"

cdef enum:
    THREADED_CELLS = 8192
    THREADED_BALLS = 16384
    TEAM_CELLS = 1 << 15     # a ball with fewer is not worth sharing
    LONE_CELLS = 1 << 21     # a ball with more would keep one thread from Ctrl-C
    ROUND_STEPS = 1 << 28


cdef inline void push(Buffer* balls, Ball ball) noexcept nogil:
    cdef Ball* slot = <Ball*>append(balls, sizeof(Ball))
    if slot:
        slot[0] = ball


def round_to_cells(
    const double[:, ::1] values,
    const double[::1] lows,
    const double[::1] divisors,
    double cells_per_unit,
    const Py_ssize_t[::1] axes,
    int32_t[:, ::1] cells,
):
    cdef double rounder = 1.5 * 2.0 ** 52  # has no room for a fraction; unlike rint, it vectorizes
    cdef double low, divisor
    cdef const double* source
    cdef int32_t* target
    cdef Py_ssize_t j, i, n = values.shape[1]
    with nogil:
        for j in range(values.shape[0]):
            source, target, low, divisor = &values[j, 0], &cells[axes[j], 0], lows[j], divisors[j]
            for i in range(n):
                target[i] = <int32_t>(
                    (source[i] - low) / divisor * cells_per_unit + rounder - rounder
                )


cdef class Splitter:
    """Some axes of `cells`, of shape (n_axes, n_rows), with `rows` listed by their `labels`.

    Balls are int32 rows of (start, size, side). Splitting a ball uses it up.
    """

    cdef Objects objects
    cdef Buffers lists
    cdef Worker* workers
    cdef int32_t* cluster_of
    cdef int32_t* order
    cdef list kept_alive
    cdef double purity, min_radius
    cdef Py_ssize_t n_rows, min_size, most_clusters, max_iter
    cdef bint every_class, greatest_radius
    cdef int n_threads

    def __init__(
        self,
        const int32_t[:, ::1] cells,
        const Py_ssize_t[::1] axes,
        const int32_t[::1] rows,
        const int32_t[::1] labels,
        double purity,
        Py_ssize_t min_size,
        double min_radius,
        bint every_class,
        bint greatest_radius,
        Py_ssize_t max_iter,
        int n_threads,
    ):
        cdef Py_ssize_t a, t, first, stop, n = rows.shape[0], width = axes.shape[0]
        cdef Worker* worker
        self.purity, self.min_size, self.min_radius = purity, min_size, min_radius
        self.every_class, self.greatest_radius = every_class, greatest_radius
        self.n_rows, self.max_iter, self.kept_alive = n, max_iter, []
        self.n_threads = n_threads = n_threads if n * (width + 2) >= THREADED_CELLS else 1
        self.most_clusters = max(labels[n - 1] + 1, 2) if every_class else 2
        self.objects.width = width
        self.objects.sides[0] = <int32_t*>self.allocate(4 * n * (width + 2))
        self.objects.sides[1] = <int32_t*>self.allocate(4 * n * (width + 2))
        self.objects.squares = <double*>self.allocate(8 * n)
        self.cluster_of = <int32_t*>self.allocate(4 * n)
        self.order = <int32_t*>self.allocate(4 * n)
        self.lists = Buffers(2 * n_threads)
        self.workers = <Worker*>self.allocate(n_threads * sizeof(Worker))
        cdef Py_ssize_t room = self.most_clusters * (width + 1) + 1
        for t in range(n_threads):
            worker = &self.workers[t]
            worker.changes = <int64_t*>self.allocate(5 * 8 * room)
            worker.clusters.tallies = worker.changes + room
            worker.clusters.centers = <double*>worker.changes + 2 * room
            worker.clusters.planes = <double*>worker.changes + 3 * room
            worker.clusters.rough_plane = <float*>(worker.changes + 4 * room)
            worker.clusters.in_second = <uint32_t*>self.allocate(n // 8)
            worker.clusters.stride = width + 1
            worker.waiting, worker.final = &self.lists.items[2 * t], &self.lists.items[2 * t + 1]
        cdef int32_t* whole = self.objects.sides[0]
        for t in prange(n_threads, nogil=True, num_threads=n_threads, schedule="static"):
            first, stop = n * t // n_threads, n * (t + 1) // n_threads
            for a in range(width):
                gather(whole + a * n + first, &cells[axes[a], 0], &rows[first], stop - first)
        memcpy(whole + width * n, &labels[0], 4 * n)
        memcpy(whole + (width + 1) * n, &rows[0], 4 * n)

    cdef void* allocate(self, Py_ssize_t n_bytes) except NULL:
        """With room to read a block past the end."""
        self.kept_alive.append(np.empty(n_bytes + 4 * BLOCK, np.uint8))
        cdef unsigned char[::1] memory = self.kept_alive[len(self.kept_alive) - 1]
        return &memory[0]

    cdef int threads_for(self, Py_ssize_t n_balls) noexcept nogil:
        """For a glance at each ball, which is slow only when they have left the cache."""
        return self.n_threads if n_balls >= THREADED_BALLS else 1

    cdef bint needs_split(self, Ball ball, double* center) noexcept nogil:
        return (
            ball.size >= self.min_size
            and largest_class(&self.objects, ball, -1).size < self.purity * ball.size
            and (
                self.min_radius == 0
                or find_radius(&self.objects, ball, self.greatest_radius, center) > self.min_radius
            )
        )

    cdef int split(self, Ball ball, Worker* worker, int team) except -1 nogil:
        """Put the children among the waiting balls, or the ball among the final ones."""
        cdef const Objects* objects = &self.objects
        cdef Clusters* clusters = &worker.clusters
        cdef Py_ssize_t c, member, iteration, width = objects.width
        cdef int32_t* order = self.order + ball.start
        clusters.of_object = self.cluster_of + ball.start
        start_from_classes(objects, ball, clusters, self.every_class)
        if set_planes(clusters, width) <= COINCIDENT:
            start_from_farthest(objects, ball, clusters)
            set_planes(clusters, width)
        if clusters.k == 2:
            pack_clusters(clusters, ball.size)
        for iteration in range(self.max_iter):
            # The first pass starts from centers that need not be the means of the clusters.
            if not reassign_all(objects, ball, worker, team) and iteration:
                break
            move_centers(clusters, width)
            set_planes(clusters, width)
        for c in range(clusters.k):
            if clusters.tallies[c * clusters.stride + width] == ball.size:
                push(worker.final, ball)
                return 0

        order_by_cluster(clusters, ball.size, worker.changes, order)
        if team:
            for member in prange(team, num_threads=team, schedule="static"):
                move_share(objects, ball, clusters, order, member, team)
        else:
            move_share(objects, ball, clusters, order, 0, 1)
        cdef Ball child = Ball(ball.start, 0, 1 - ball.side)
        for c in range(clusters.k):
            child.start += child.size
            child.size = clusters.tallies[c * clusters.stride + width]
            if child.size:
                push(worker.waiting, child)
        return 0

    cdef int settle(self, Ball ball, Worker* worker, int team, bint once) except -1 nogil:
        if once or self.needs_split(ball, worker.clusters.centers):
            return self.split(ball, worker, team)
        push(worker.final, ball)
        return 0

    cdef void settle_alone(self, Ball ball, Worker* worker, bint once) noexcept nogil:
        """Follow the children too, depth first, while this round's work lasts."""
        self.settle(ball, worker, 0, once)
        while not once and worker.waiting.size and worker.work < ROUND_STEPS:
            worker.waiting.size -= sizeof(Ball)
            self.settle((<Ball*>(worker.waiting.data + worker.waiting.size))[0], worker, 0, False)

    def advance(self, const int32_t[:, ::1] balls, bint once):
        """One round of work: the final balls, the children, and the balls that had no turn.

        With `once`, each ball is split whether it needs it or not, and its children are left alone.
        """
        cdef const Ball* given = <const Ball*>&balls[0, 0]
        cdef Py_ssize_t i, t, n_balls = balls.shape[0]
        cdef Py_ssize_t cells_each = (self.objects.width + 2) * self.most_clusters // 2
        cdef Py_ssize_t large = LONE_CELLS // cells_each
        cdef bint any_large = False
        if self.n_threads > 1:
            large = min(large, max(TEAM_CELLS // cells_each, self.n_rows // (2 * self.n_threads)))
        skipped = np.ones(n_balls, np.uint8)
        cdef unsigned char[::1] is_skipped = skipped
        for t in range(self.n_threads):
            self.workers[t].work = 0
        with nogil:
            for i in range(n_balls):
                if given[i].size > large and self.workers.work < ROUND_STEPS:
                    self.settle(given[i], self.workers, self.n_threads, once)
                    any_large, is_skipped[i] = True, False
            if not any_large:
                for i in prange(n_balls, num_threads=self.n_threads, schedule="dynamic"):
                    if self.workers[threadid()].work < ROUND_STEPS:
                        self.settle_alone(given[i], &self.workers[threadid()], once)
                        is_skipped[i] = False
        self.lists.check()
        return (
            self.lists.drain(np.int32, 1, 2).reshape(-1, 3),
            self.lists.drain(np.int32, 0, 2).reshape(-1, 3),
            np.asarray(balls)[skipped.view(bool)],
        )

    def majorities(self, const int32_t[:, ::1] balls):
        """The label of each ball's largest class, and its size."""
        cdef const Ball* given = <const Ball*>&balls[0, 0]
        found = np.empty((2, balls.shape[0]), np.intp)
        cdef Py_ssize_t[:, ::1] out = found
        cdef Py_ssize_t i
        cdef Run run
        for i in prange(balls.shape[0], nogil=True, num_threads=self.threads_for(balls.shape[0])):
            run = largest_class(&self.objects, given[i], -1)
            out[0, i] = column_of(&self.objects, given[i], self.objects.width)[run.start]
            out[1, i] = run.size
        return found

    def shapes(self, const int32_t[:, ::1] balls, double[::1] squares=None):
        """Centers and radii. `squares` gets each row's squared distance to its center."""
        cdef const Ball* given = <const Ball*>&balls[0, 0]
        cdef Py_ssize_t i, j, width = self.objects.width, n_balls = balls.shape[0]
        found = np.empty((n_balls, width)), np.empty(n_balls)
        cdef double[:, ::1] centers = found[0]
        cdef double[::1] radii = found[1]
        cdef const int32_t* rows
        cdef Py_ssize_t chunk = 1 + n_balls // (64 * self.n_threads)
        for i in prange(
            n_balls, nogil=True, num_threads=self.n_threads, schedule="dynamic", chunksize=chunk
        ):
            radii[i] = find_radius(&self.objects, given[i], self.greatest_radius, &centers[i, 0])
        for i in range(0 if squares is None else n_balls):
            rows = column_of(&self.objects, given[i], width + 1)
            for j in range(given[i].size):
                squares[rows[j]] = self.objects.squares[given[i].start + j]
        return found

    def assignment(self, const int32_t[:, ::1] balls):
        """For each row, the number of its ball. The balls must cover all rows."""
        cdef const Ball* given = <const Ball*>&balls[0, 0]
        found = np.empty(self.n_rows, np.intp)
        cdef Py_ssize_t[::1] ball_of = found
        cdef const int32_t* rows
        cdef Py_ssize_t i, j
        for i in prange(balls.shape[0], nogil=True, num_threads=self.threads_for(balls.shape[0])):
            rows = column_of(&self.objects, given[i], self.objects.width + 1)
            for j in range(given[i].size):
                ball_of[rows[j]] = i
        return found
