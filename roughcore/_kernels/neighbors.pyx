# Built for each instruction set.
"""The distance kernel: which points lie within a radius of a point, under three metrics.

Boxes rule out far tiles, and a vector of 16-bit sums decides a whole tile at once. The cost runs
from n log n, with few axes and a small radius, to n squared times the axes over the vector's
width. No pair is stored unless lists are asked for.
"""

from cpython.exc cimport PyErr_CheckSignals
cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, ceil, fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from roughcore._kernels.hashing cimport GOLDEN, scramble
from roughcore._kernels.memory cimport Buffer, Buffers, allocate, append
from roughcore._kernels.shorts cimport (
    SHORTS, at_most, capped_sum, copy_chosen, difference, excess, larger, load_shorts, product_high,
    product_low, replace_from, shorts_t, smaller, spread, twin,
)
from roughcore._kernels.simd cimport bit_of, lowest_bit, popcount

import numpy as np

include "neighbor_tree.pxi"
include "neighbor_walk.pxi"
include "neighbor_nearest.pxi"
include "neighbor_hits.pxi"
include "neighbor_pairs.pxi"

MISSING = MISSING_VALUE

cdef enum:
    THREADED_ROWS = 1024
    THREADED_PAIRS = 500000


cdef class PointTree:
    """Some axes of `values`, of shape (n_axes, n_rows), ready for searches up to a radius.

    `rows` lists the rows by label. Splits use only the first `n_split_axes` of the chosen axes.
    """

    cdef Tree tree
    cdef Buffers memory
    cdef object kept_alive
    cdef MetricNumber metric
    cdef int n_threads
    cdef readonly object rows
    cdef readonly Py_ssize_t width

    def __init__(
        self,
        const double[:, ::1] values,
        const uint8_t[::1] kinds,
        const double[::1] lows,
        const double[::1] spans,
        list axes,
        const int32_t[::1] rows,
        const int32_t[::1] labels,
        const int64_t[::1] class_starts,
        int metric,
        double radius,
        Py_ssize_t n_split_axes,
        int n_threads,
    ):
        cdef Tree* tree = &self.tree
        cdef Py_ssize_t a, column, n = rows.shape[0]
        cdef double span = 0, diameter = 0
        cdef Axis* axis
        self.memory, self.kept_alive = Buffers(MOST_LEVELS + 1), (values, labels, class_starts)
        self.metric, self.n_threads, self.width = <MetricNumber>metric, n_threads, len(axes)
        tree.width, tree.labels, tree.class_starts = len(axes), &labels[0], &class_starts[0]
        tree.axes = <Axis*>allocate(self.memory, MOST_LEVELS, tree.width * sizeof(Axis))
        tree.is_nominal = True
        for a, column in enumerate(axes):
            axis = &tree.axes[a]
            axis[0] = Axis(&values[column, 0], lows[column], 0, 0, <Kind>kinds[column])
            axis.apart = apart_from(axis.kind)
            tree.is_nominal &= axis.kind == NOMINAL
            if axis.kind == PLAIN:
                span = max(span, spans[column])
                diameter += spans[column]
                continue
            diameter += 1
            if axis.kind == NOMINAL:
                axis.apart_on_grid = twin(1)
                tree.is_lossy |= spans[column] > TOP_CELL
                span = max(span, 1.0)
            else:  # known values take the lower half of the grid, and missing its last cell
                axis.apart_on_grid = twin(TOP_CELL // 2 + 1)
                span = max(span, 1.0, 2.001 * spans[column])
                diameter += spans[column]
        if metric == MANHATTAN:  # sums have twice the room of coordinates
            span = max(span, 0.55 * min(radius, diameter))
        elif metric == EUCLIDEAN:
            span = max(span, 1.1 * min(radius, diameter))
        tree.cells_per_unit = TOP_CELL / max(span, 1e-290)
        tree.one = twin(<uint32_t>min(tree.cells_per_unit, <double>TOP_CELL))

        tree.bits, tree.top, tree.n_items[0] = lowest_bit(SHORTS), 0, n
        while True:
            tree.n_items[tree.top + 1] = (tree.n_items[tree.top] + SHORTS - 1) // SHORTS
            tree.levels[tree.top] = <uint16_t*>allocate(
                self.memory,
                tree.top,
                tree.n_items[tree.top + 1] * tree.width * SHORTS * (4 if tree.top else 2),
            )
            if tree.top and tree.n_items[tree.top + 1] == 1:
                break
            tree.top += 1
        self.build(rows, class_starts, n_split_axes)

    cdef int build(
        self, const int32_t[::1] rows, const int64_t[::1] class_starts, Py_ssize_t n_split_axes
    ) except -1:
        cdef Tree* tree = &self.tree
        cdef Py_ssize_t a, i, n = rows.shape[0]
        cdef int n_threads = self.n_threads if n >= THREADED_ROWS else 1
        cdef Buffers scratch = Buffers(2)
        cdef uint16_t* cells = <uint16_t*>allocate(scratch, 0, 2 * n * tree.width)
        cdef Builder builder = Builder(
            tree, cells, n_split_axes, <uint64_t*>allocate(scratch, 1, 8 * n)
        )
        for a in prange(tree.width, nogil=True, num_threads=n_threads):
            place_on_grid(tree, a, cells + a * n)
        for i in range(n):
            builder.keys[i] = rows[i]
        classes = [(class_starts[i], class_starts[i + 1]) for i in range(len(class_starts) - 1)]
        order_points(&builder, classes, n_threads)
        padded = np.empty(tree.n_items[1] * SHORTS, np.int32)
        cdef int32_t[::1] ordered = padded
        for i in range(ordered.shape[0]):
            ordered[i] = <int32_t>builder.keys[min(i, n - 1)]
        self.rows, tree.rows = padded[:n], &ordered[0]
        for a in prange(tree.width, nogil=True, num_threads=n_threads):
            fill_axis(tree, a, cells + a * n)
        return 0

    def distinct(self, const uint8_t[::1] wanted):
        """The positions to ask for the wanted rows (None: all), leaving out runs of duplicates.

        Also gives each wanted row its place among them.
        """
        cdef Py_ssize_t position, n_asked = 0, n = self.tree.n_items[0]
        positions, places = np.empty(n, np.int32), np.zeros(n, np.intp)
        cdef int32_t[::1] asked = positions
        cdef Py_ssize_t[::1] place_of = places
        cdef bint everyone = wanted is None, follows_wanted = False
        for position in range(n):
            if everyone or wanted[self.tree.rows[position]]:
                if not (follows_wanted and repeats_previous(&self.tree, position)):
                    asked[n_asked] = position
                    n_asked += 1
                place_of[self.tree.rows[position]] = n_asked - 1
                follows_wanted = True
            else:
                follows_wanted = False
        return positions[:n_asked], places


cdef class Queries:
    """Points of a tree, or other centers each with its radius, that ask for their neighbors.

    Each method answers the queries from `start` to `stop`, so that callers can work in rounds.
    """

    cdef Search search
    cdef Walker* walkers
    cdef Buffers memory
    cdef Buffers stored  # the hits that each thread has found
    cdef object kept_alive
    cdef int n_threads

    def __init__(
        self,
        PointTree points,
        const Py_ssize_t[::1] widths,
        const double[::1] radii,
        const int32_t[::1] positions,
        const double[:, ::1] centers=None,
        Py_ssize_t n_extras=0,
    ):
        cdef Tree* tree = &points.tree
        cdef Py_ssize_t t, i, stage, n_stages = widths.shape[0], n_hits = tree.n_items[1] + 1
        cdef Py_ssize_t n_queries = radii.shape[0] if positions is None else positions.shape[0]
        cdef Walker* walker
        cdef Hit* hits
        self.kept_alive = points, widths, radii, positions, centers
        self.search.tree, self.search.metric, self.search.n_stages = tree, points.metric, n_stages
        self.search.widths, self.search.radii = &widths[0], &radii[0]
        with cython.boundscheck(False):  # there may be no axes, or no queries
            if positions is None:
                self.search.centers, self.search.center_radii = &centers[0, 0], &radii[0]
            else:
                self.search.positions = &positions[0]
        steps_per_pair = tree.width + n_stages + 4 * n_extras
        is_small = n_queries * tree.n_items[0] < THREADED_PAIRS // steps_per_pair
        self.n_threads = 1 if is_small else points.n_threads
        self.memory, self.stored = Buffers(3 * self.n_threads + 1), Buffers(self.n_threads)
        self.walkers = <Walker*>allocate(self.memory, 0, self.n_threads * sizeof(Walker))
        for t in range(self.n_threads):
            walker = &self.walkers[t]
            walker.promising = 0
            walker.cells = <uint32_t*>allocate(self.memory, 3 * t + 1, 4 * PROBES * tree.width)
            walker.reaches = <Reach*>allocate(
                self.memory, 3 * t + 2, n_stages * PROBES * sizeof(Reach)
            )
            hits = <Hit*>allocate(self.memory, 3 * t + 3, n_stages * PROBES * n_hits * sizeof(Hit))
            for i in range(n_stages * PROBES):
                walker.reaches[i].hits = hits + i * n_hits
                if positions is not None:
                    stage = i // PROBES
                    set_reach(&self.search, walker, stage, i % PROBES, radii[stage], stage == 0)

    cdef int run(
        self, Goal goal, bint enemies_only, Py_ssize_t start, Py_ssize_t stop, Use use, Output* out
    ) except -1:
        cdef Py_ssize_t batch, first, probe, n_batches = (stop - start + PROBES - 1) // PROBES
        cdef Py_ssize_t chunk = min(1 + n_batches // (16 * self.n_threads), 64)
        self.search.goal, self.search.enemies_only = goal, enemies_only
        self.search.takes_tiles = (
            goal == ALL_HITS and not enemies_only and self.search.n_stages == 1
        )
        for batch in prange(
            n_batches, nogil=True, num_threads=self.n_threads, schedule="dynamic", chunksize=chunk
        ):
            first = start + batch * PROBES
            walk(&self.search, &self.walkers[threadid()], first, stop)
            for probe in range(min(stop - first, <Py_ssize_t>PROBES)):
                use(
                    &self.search,
                    self.walkers[threadid()].reaches + probe,
                    first + probe,
                    threadid(),
                    out,
                )
        return self.stored.check()

    def count(self, Py_ssize_t start, Py_ssize_t stop, int64_t[::1] counts, bint enemies_only):
        cdef Output out = Output(&counts[0], NULL, 0, 0)
        self.run(ALL_HITS, enemies_only, start, stop, use_count, &out)

    def find_enemy(self, Py_ssize_t start, Py_ssize_t stop, int64_t[::1] counts):
        """Count enemies only until some are found."""
        cdef Output out = Output(&counts[0], NULL, 0, 0)
        self.run(ANY_HIT, True, start, stop, use_count, &out)

    def nearest(self, Py_ssize_t start, Py_ssize_t stop, double[::1] distances, bint enemies_only):
        """The least distance to an enemy, or else the least above 0; at most the radius."""
        cdef Output out = Output(&distances[0], NULL, 0, 0)
        self.run(NEAREST_HIT, enemies_only, start, stop, use_distance, &out)

    def nearest_with_each(
        self,
        Py_ssize_t start,
        Py_ssize_t stop,
        const double[:, ::1] values,
        const uint8_t[::1] kinds,
        double[:, ::1] bounds,
        int64_t[::1] n_tried,
    ):
        """Lower each bound to the least distance to an enemy, with that column of `values` added.

        Both have a row for each row of the table. Euclidean bounds are squared.
        """
        cdef Py_ssize_t a
        cdef double[::1] aparts = np.empty(kinds.shape[0])
        for a in range(kinds.shape[0]):
            aparts[a] = apart_from(<Kind>kinds[a])
        self.search.extras = Extras(kinds.shape[0], &values[0, 0], &aparts[0], &bounds[0, 0])
        cdef Output out = Output(&n_tried[0], NULL, 0, 0)
        self.run(NEAREST_WITH_EACH, True, start, stop, use_effort, &out)

    def census(
        self, Py_ssize_t start, Py_ssize_t stop, int64_t[:, :, ::1] fields, int32_t[:, ::1] by_class
    ):
        """Fill `fields`, of shape (n_stages, n_queries, N_FIELDS), and `by_class` unless None."""
        cdef Output out = Output(&fields[0, 0, 0], NULL, fields.shape[1], 0)
        if by_class is not None:
            out.extra, out.n_classes = &by_class[0, 0], by_class.shape[1]
        self.run(ALL_HITS, False, start, stop, use_census, &out)

    def store(self, Py_ssize_t start, Py_ssize_t stop, int64_t[:, ::1] receipts, bint enemies_only):
        """Keep the hits for `write`. A receipt is the number of neighbors and where they are."""
        cdef Output out = Output(&receipts[0, 0], self.stored.items, 0, 0)
        self.run(ALL_HITS, enemies_only, start, stop, use_storage, &out)

    def write(
        self,
        Py_ssize_t start,
        Py_ssize_t stop,
        const int64_t[:, ::1] receipts,
        const int64_t[::1] offsets,
        int32_t[::1] target,
    ):
        """Put each query's stored neighbors, sorted, at its offset."""
        cdef const Tree* tree = self.search.tree
        cdef Py_ssize_t query, place, n_words = tree.n_items[0] // 512 * 8 + 16, room = 0
        for query in range(start, stop):
            room = max(room, receipts[query, 0])
        room += 2 * RANK_BLOCK + 16
        cdef Buffers scratch = Buffers(2)
        cdef int32_t* rows = <int32_t*>allocate(scratch, 0, 4 * room * self.n_threads)
        cdef uint64_t* marks = <uint64_t*>allocate(scratch, 1, 8 * n_words * self.n_threads)
        memset(marks, 0, 8 * n_words * self.n_threads)
        for query in prange(start, stop, nogil=True, num_threads=self.n_threads, schedule="static"):
            place = receipts[query, 1]
            with cython.boundscheck(False):  # there may be no neighbors left
                write_rows(
                    tree,
                    <Hit*>(self.stored.items[place & 255].data + (place >> 8)),
                    receipts[query, 0],
                    &target[offsets[query]],
                    rows + room * threadid(),
                    marks + n_words * threadid(),
                )
