# Built for each instruction set.
"""The distance kernel: which points lie within a radius of a point, under three metrics.

Boxes rule out far tiles, and a vector of 16-bit sums decides a whole tile at once. The cost runs
from n log n, with few axes and a small radius, to n squared times the axes over the vector's
width. No pair is stored unless lists are asked for.
"""

from cpython.exc cimport PyErr_CheckSignals
cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, ceil, fabs, nextafter, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy, memset

from roughcore._kernels.hashing cimport GOLDEN, scramble
from roughcore._kernels.memory cimport Buffer, Buffers, allocate, append
from roughcore._kernels.shorts cimport (
    SHORTS, at_most, capped_sum, copy_chosen, difference, excess, larger, load_shorts, product_high,
    product_low, replace_from, shorts_t, smaller, spread, twin,
)
from roughcore._kernels.simd cimport bit_of, lowest_bit, popcount

import numpy as np

include "neighbor_tree.pxi"
include "neighbor_labels.pxi"
include "neighbor_search.pxi"
include "neighbor_exact.pxi"
include "neighbor_walk.pxi"
include "neighbor_nearest.pxi"
include "neighbor_hits.pxi"
include "neighbor_lists.pxi"
include "neighbor_sums.pxi"

MISSING = MISSING_VALUE

cdef enum:
    THREADED_ROWS = 1024
    THREADED_PAIRS = 500000


cdef class PointTree:
    """Some axes of `values`, of shape (n_axes, n_rows), ready for searches up to a radius.

    Classes of fewer than `least_apart` rows are pooled. Splits use only the first `n_split_axes`
    of the chosen axes.
    """

    cdef Tree tree
    cdef Buffers memory
    cdef Py_ssize_t n_kept
    cdef double[::1] values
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
        const int32_t[::1] labels,
        const Py_ssize_t[::1] class_sizes,
        Py_ssize_t least_apart,
        int metric,
        double radius,
        Py_ssize_t n_split_axes,
        int n_threads,
    ):
        cdef Tree* tree = &self.tree
        cdef Py_ssize_t a, column, n_groups, n = labels.shape[0]
        cdef double span = 0, diameter = 0
        cdef Axis* axis
        self.memory, self.kept_alive = Buffers(2 * MOST_LEVELS + 6), values
        self.metric, self.n_threads, self.width = <MetricNumber>metric, n_threads, len(axes)
        tree.width, tree.n_classes = len(axes), len(class_sizes)
        tree.axes = <Axis*>self.keep(tree.width * sizeof(Axis))
        tree.classes = <Class*>self.keep(tree.n_classes * sizeof(Class))
        for a in range(tree.n_classes):
            tree.classes[a].size = class_sizes[a]
        tree.is_nominal, tree.reaches_other_codes = True, radius > 1 and metric != CHEBYSHEV
        for a, column in enumerate(axes):
            axis = &tree.axes[a]
            axis[0] = Axis(&values[column, 0], lows[column], spans[column], 0, 0, PLAIN)
            axis.kind = <Kind>kinds[column]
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
        else:  # the last cell is for gaps that are out of reach
            span *= 1.001
        tree.cells_per_unit = TOP_CELL / max(span, 1e-290)
        tree.one = twin(<uint32_t>min(tree.cells_per_unit, <double>TOP_CELL))

        tree.bits, tree.top, tree.n_items[0] = lowest_bit(SHORTS), 0, n
        while True:
            n_groups = tree.n_items[tree.top + 1] = (tree.n_items[tree.top] + SHORTS - 1) // SHORTS
            tree.marks[tree.top] = <uint16_t*>self.keep(4 * n_groups * SHORTS)
            tree.levels[tree.top] = <uint16_t*>self.keep(
                n_groups * tree.width * SHORTS * (4 if tree.top else 2)
            )
            if tree.top and tree.n_items[tree.top + 1] == 1:
                break
            tree.top += 1
        # From NumPy, which asks for large pages: faults on small ones cost more than the copy.
        self.values = np.empty(tree.n_items[1] * tree.width * SHORTS + 8)
        tree.values = <double*>((<size_t>&self.values[0] + 63) // 64 * 64)
        tree.labels = <int32_t*>self.keep(4 * tree.n_items[1] * SHORTS)
        tree.pooled = <int32_t*>self.keep(4 * n if least_apart else 0)
        tree.keys = <Key*>self.keep((tree.n_items[1] + 1) * sizeof(Key))
        for a in range(tree.n_items[1] + 1):
            tree.keys[a] = Key(scramble((2 * a + 1) * GOLDEN), scramble((2 * a + 2) * GOLDEN))
        self.build(&labels[0], least_apart, n_split_axes)

    cdef void* keep(self, size_t n_bytes) except NULL:
        self.n_kept += 1
        return allocate(self.memory, self.n_kept - 1, n_bytes)

    cdef int build(
        self, const int32_t* labels, Py_ssize_t least_apart, Py_ssize_t n_split_axes
    ) except -1:
        cdef Tree* tree = &self.tree
        cdef Py_ssize_t a, i, n = tree.n_items[0]
        cdef int n_threads = self.n_threads if n >= THREADED_ROWS else 1
        cdef Buffers scratch = Buffers(2)
        cdef uint16_t* cells = <uint16_t*>allocate(scratch, 0, 2 * n * tree.width)
        cdef Builder builder = Builder(
            tree, cells, n_split_axes, <uint64_t*>allocate(scratch, 1, 8 * n)
        )
        for a in prange(tree.width, nogil=True, num_threads=n_threads):
            place_on_grid(tree, a, cells + a * n)
        order_points(&builder, sort_into_ranges(tree, labels, least_apart, builder.keys), n_threads)
        padded = np.empty(tree.n_items[1] * SHORTS, np.int32)
        cdef int32_t[::1] ordered = padded
        for i in range(ordered.shape[0]):
            ordered[i] = <int32_t>builder.keys[min(i, n - 1)]
        self.rows, tree.rows = padded[:n], &ordered[0]
        for a in prange(tree.width + 1, nogil=True, num_threads=n_threads):
            if a < tree.width:
                fill_axis(tree, a, cells + a * n)
            else:
                place_labels(tree, labels)
        return 0

    def distinct(self, const uint8_t[::1] wanted):
        """The positions to ask for the wanted rows (None: all), leaving out most duplicates.

        Also gives the number of rows that each stands for, and each wanted row's place among them.
        """
        cdef Py_ssize_t n = self.tree.n_items[0]
        positions, weights = np.empty((2, n), np.int32)
        places = np.zeros(n, np.intp)
        cdef int32_t[::1] asked = positions, weight_of = weights
        cdef Py_ssize_t[::1] place_of = places
        cdef const uint8_t* is_wanted = NULL
        if wanted is not None:
            is_wanted = &wanted[0]
        n = find_distinct(&self.tree, is_wanted, &asked[0], &weight_of[0], &place_of[0])
        return positions[:n], weights[:n], places


cdef class Queries:
    """Points of a tree, or other centers each with its radius, that ask for their neighbors.

    Each method answers the queries from `start` to `stop`, so that callers can work in rounds.
    If they spare a gap, the first of two equal stages holds the pairs that are near with some axis
    left out, and a few more.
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
        bint spares_a_gap=False,
    ):
        cdef Tree* tree = &points.tree
        cdef Py_ssize_t t, i, stage, n_stages = widths.shape[0], n_hits = tree.n_items[1] + 1
        cdef Py_ssize_t n_queries = radii.shape[0] if positions is None else positions.shape[0]
        cdef Py_ssize_t n_reaches = n_stages * PROBES
        cdef Walker* walker
        cdef Hit* hits
        self.kept_alive = points, widths, radii, positions, centers
        self.search.tree, self.search.metric, self.search.n_stages = tree, points.metric, n_stages
        self.search.widths, self.search.radii = &widths[0], &radii[0]
        self.search.spares_a_gap = self.search.adjusts_all = spares_a_gap
        with cython.boundscheck(False):  # there may be no axes, or no queries
            if positions is None:
                self.search.centers, self.search.center_radii = &centers[0, 0], &radii[0]
            else:
                self.search.positions = &positions[0]
        steps_per_pair = tree.width + n_stages + 4 * n_extras
        is_small = n_queries * tree.n_items[0] < THREADED_PAIRS // steps_per_pair
        self.n_threads = 1 if is_small else points.n_threads
        self.memory, self.stored = Buffers(4 * self.n_threads + 2), Buffers(self.n_threads)
        self.walkers = <Walker*>allocate(self.memory, 0, self.n_threads * sizeof(Walker))
        for t in range(self.n_threads):
            walker = &self.walkers[t]
            walker.promising = walker.n_met = 0
            walker.cells = <uint32_t*>allocate(self.memory, 4 * t + 2, 8 * PROBES * tree.width)
            walker.tied_from = walker.cells + PROBES * tree.width
            walker.by_class = <int32_t*>allocate(self.memory, 4 * t + 3, 8 * tree.n_classes + 4)
            walker.met = walker.by_class + tree.n_classes
            memset(walker.by_class, 0, 4 * tree.n_classes)
            walker.reaches = <Reach*>allocate(self.memory, 4 * t + 4, n_reaches * sizeof(Reach))
            hits = <Hit*>allocate(self.memory, 4 * t + 5, (n_reaches + 1) * n_hits * sizeof(Hit))
            walker.runs = <Run*>(hits + n_reaches * n_hits)
            for i in range(n_reaches):
                walker.reaches[i].hits, stage = hits + i * n_hits, i // PROBES
                if positions is not None:
                    set_reach(&self.search, walker, stage, i % PROBES, radii[stage], stage == 0)
                if spares_a_gap and stage == 0:  # what is in doubt stays
                    walker.reaches[i].radius, walker.reaches[i].sure_below = INFINITY, twin(65535)

    cdef int find_lattices(self) except -1:
        """Under Chebyshev's metric one gap is the distance, and equal gaps make countless ties."""
        cdef const Tree* tree = self.search.tree
        cdef Py_ssize_t a
        if self.search.metric != CHEBYSHEV or self.memory.items[1].data:
            return 0
        cdef int* lattices = <int*>allocate(self.memory, 1, tree.width * sizeof(int))
        for a in range(tree.width):
            lattices[a] = lattice_steps(&tree.axes[a], tree.n_items[0])
            if lattices[a]:
                self.search.lattices, self.search.adjusts_all = lattices, True
        return 0

    cdef int run(
        self, Goal goal, bint enemies_only, Py_ssize_t start, Py_ssize_t stop, Use use, Output* out
    ) except -1:
        cdef Py_ssize_t batch, first, probe, n_batches = (stop - start + PROBES - 1) // PROBES
        cdef Py_ssize_t chunk = min(1 + n_batches // (16 * self.n_threads), 64)
        self.search.goal, self.search.enemies_only = goal, enemies_only
        self.search.takes_runs = goal == ALL_HITS and not enemies_only and self.search.n_stages == 1
        if goal >= NEAREST_HIT:
            self.find_lattices()
        for batch in prange(
            n_batches, nogil=True, num_threads=self.n_threads, schedule="dynamic", chunksize=chunk
        ):
            first = start + batch * PROBES
            walk(&self.search, &self.walkers[threadid()], first, stop)
            for probe in range(min(stop - first, <Py_ssize_t>PROBES)):
                use(&self.search, &self.walkers[threadid()], probe, threadid(), out)
        return self.stored.check()

    def tally(
        self,
        Py_ssize_t start,
        Py_ssize_t stop,
        int64_t[:, :, ::1] tallies,
        bint enemies_only,
        int32_t[:, ::1] by_class,
    ):
        """Fill `tallies`, by stage, query and field, and with a census `by_class` unless None."""
        cdef Output out = output_to(&tallies[0, 0, 0])
        out.n_queries, out.n_fields = tallies.shape[1], tallies.shape[2]
        if by_class is not None:
            out.by_class = &by_class[0, 0]
        self.run(ALL_HITS, enemies_only, start, stop, use_tallies, &out)

    def find_enemy(self, Py_ssize_t start, Py_ssize_t stop, int64_t[::1] counts):
        """Count hits on enemies only until there are some."""
        cdef Output out = output_to(&counts[0])
        self.run(ANY_HIT, True, start, stop, use_n_hits, &out)

    def nearest(self, Py_ssize_t start, Py_ssize_t stop, double[::1] distances, bint enemies_only):
        """The least distance to an enemy, or else the least above 0; at most the radius."""
        cdef Output out = output_to(&distances[0])
        self.run(NEAREST_HIT, enemies_only, start, stop, use_distance, &out)

    def nearest_with_each(
        self,
        Py_ssize_t start,
        Py_ssize_t stop,
        const double[:, ::1] values,
        const uint8_t[::1] kinds,
        const double[::1] ceilings,
        double[:, ::1] bounds,
        int64_t[::1] n_tried,
    ):
        """Each query's least distance to an enemy with each column of `values` added.

        It is at most the query's ceiling, and squared if Euclidean.
        """
        cdef Py_ssize_t a
        cdef double[::1] aparts = np.empty(kinds.shape[0])
        for a in range(kinds.shape[0]):
            aparts[a] = apart_from(<Kind>kinds[a])
        self.search.extras = Extras(
            kinds.shape[0], &values[0, 0], &aparts[0], &ceilings[0], &bounds[0, 0]
        )
        cdef Output out = output_to(&n_tried[0])
        self.run(NEAREST_WITH_EACH, True, start, stop, use_n_hits, &out)

    def store(self, Py_ssize_t start, Py_ssize_t stop, int64_t[:, ::1] receipts):
        """Keep the hits for `write`. A receipt is the number of neighbors and where they are."""
        cdef Output out = output_to(NULL)
        out.receipts, out.stored = <Receipt*>&receipts[0, 0], self.stored.items
        self.run(ALL_HITS, False, start, stop, use_storage, &out)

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
        cdef Py_ssize_t query, n_words = tree.n_items[0] // 512 * 8 + 16, room = 0
        for query in range(start, stop):
            room = max(room, receipts[query, 0])
        room += 2 * RANK_BLOCK + 16
        cdef Buffers scratch = Buffers(2)
        cdef int32_t* rows = <int32_t*>allocate(scratch, 0, 4 * room * self.n_threads)
        cdef uint64_t* marks = <uint64_t*>allocate(scratch, 1, 8 * n_words * self.n_threads)
        memset(marks, 0, 8 * n_words * self.n_threads)
        for query in prange(start, stop, nogil=True, num_threads=self.n_threads, schedule="static"):
            with cython.boundscheck(False):  # there may be no neighbors left
                write_rows(
                    tree,
                    <Hit*>stored_at(self.stored.items, (<Receipt*>&receipts[query, 0])[0]),
                    receipts[query, 0],
                    &target[offsets[query]],
                    rows + room * threadid(),
                    marks + n_words * threadid(),
                )


include "neighbor_flips.pxi"
