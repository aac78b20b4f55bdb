# Built for each instruction set.
"""The distance kernel: which points lie within a radius of a point, under three metrics.

Boxes rule out far tiles, and a vector of 16-bit sums decides a whole tile at once. The cost runs
from n log n, with few axes and a small radius, to n squared times the axes over the vector's
width. No pair is stored unless lists or flips are asked for.
"""

from cpython.exc cimport PyErr_CheckSignals
cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, ceil, fabs, nextafter, pow, sqrt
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
include "neighbor_axes.pxi"
include "neighbor_zoom.pxi"
include "neighbor_labels.pxi"
include "neighbor_duplicates.pxi"
include "neighbor_search.pxi"
include "neighbor_exact.pxi"
include "neighbor_walk.pxi"
include "neighbor_nearest.pxi"
include "neighbor_hits.pxi"
include "neighbor_lists.pxi"
include "neighbor_sums.pxi"

MISSING = MISSING_VALUE

cdef enum:
    THREADED_CELLS = 16384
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
        bint for_nearest,
        Py_ssize_t n_split_axes,
        int n_threads,
    ):
        cdef Tree* tree = &self.tree
        cdef Py_ssize_t a, column, n_groups, n = labels.shape[0]
        cdef double widest, zoom, span = 0, total = 0
        cdef Axis* axis
        self.memory, self.kept_alive = Buffers(2 * MOST_LEVELS + 5), values
        self.metric, self.n_threads, self.width = <MetricNumber>metric, n_threads, len(axes)
        tree.width, tree.n_classes = len(axes), len(class_sizes)
        tree.axes = <Axis*>self.keep(tree.width * sizeof(Axis))
        tree.classes = <Class*>self.keep(tree.n_classes * sizeof(Class))
        for a in range(tree.n_classes):
            tree.classes[a].size = class_sizes[a]
        tree.is_nominal = tree.is_plain = True
        tree.reaches_other_codes = radius > 1 and metric != CHEBYSHEV
        for a, column in enumerate(axes):
            axis = &tree.axes[a]
            axis[0] = Axis(&values[column, 0], lows[column], spans[column], 0, 0, PLAIN, 0)
            axis.kind = <Kind>kinds[column]
            axis.apart = apart_from(axis.kind)
            tree.is_nominal &= axis.kind == NOMINAL
            tree.is_plain &= axis.kind == PLAIN
            widest = 1 if axis.kind == NOMINAL else max(axis.span, <double>(axis.kind == GAPPED))
            total = joined(self.metric, total, widest)
            if axis.kind == PLAIN:
                span = max(span, spans[column])
                continue
            span = max(span, 1.05)  # so that the last cell is out of reach of a radius of 1
            if axis.kind == NOMINAL:
                axis.apart_on_grid = twin(1)
                tree.is_lossy |= spans[column] > TOP_CELL
            else:  # known values take the lower half of the grid, and missing its last cell
                axis.apart_on_grid = twin(TOP_CELL // 2 + 1)
                span = max(span, 2.001 * spans[column])
        radius = min(radius, distance_of(self.metric, total))
        if metric == MANHATTAN:  # sums have twice the room of coordinates
            span = max(span, 0.55 * radius)
        elif metric == EUCLIDEAN:
            span = max(span, 1.1 * radius)
        else:  # the last cell is for gaps that are out of reach
            span *= 1.001
        tree.cells_per_unit, tree.n_items[0] = TOP_CELL / max(span, 1e-290), n
        zoom = zoom_for(tree, 0 if for_nearest else radius)
        tree.cells_per_unit *= zoom
        tree.is_folded = zoom > 1
        tree.one = twin(<uint32_t>min(tree.cells_per_unit, <double>TOP_CELL))

        tree.bits, tree.top = lowest_bit(SHORTS), 0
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
        cdef int n_threads = self.n_threads if n * (tree.width + 8) >= THREADED_CELLS else 1
        cdef Buffers scratch = Buffers(2)
        cdef uint16_t* cells = <uint16_t*>allocate(scratch, 0, 2 * n * n_split_axes)
        cdef Builder builder = Builder(
            tree, cells, n_split_axes, <uint64_t*>allocate(scratch, 1, 8 * n)
        )
        for a in prange(n_split_axes, nogil=True, num_threads=n_threads):
            put_on_grid(tree, a, tree.axes[a].values, n, cells + a * n)
        order_points(&builder, sort_into_ranges(tree, labels, least_apart, builder.keys), n_threads)
        padded = np.empty(tree.n_items[1] * SHORTS, np.int32)
        cdef int32_t[::1] ordered = padded
        for i in range(n):
            ordered[i] = <int32_t>builder.keys[i]
        for i in range(n, ordered.shape[0]):
            ordered[i] = ordered[n - 1]
        self.rows, tree.rows = padded[:n], &ordered[0]
        for i in prange(tree.n_items[1], nogil=True, num_threads=n_threads, schedule="static"):
            fill_tile(tree, i)
            label_tile(tree, i, labels)
        fill_boxes(tree)
        label_boxes(tree)
        return 0

    def distinct(self, const uint8_t[::1] wanted):
        """The positions to ask for the wanted rows (None: all), leaving out most duplicates.

        Also gives the number of rows that each stands for, and each wanted row's place among them.
        """
        cdef Py_ssize_t i, n_wanted = 0, n = self.tree.n_items[0]
        cdef Py_ssize_t n_segments = (n + SEGMENT - 1) // SEGMENT
        positions, weights = np.empty(n, np.int32), np.zeros(n + 1, np.int32)
        places = np.empty(n, np.intp)
        cdef int32_t[::1] asked = positions, weight_of = weights
        cdef Py_ssize_t[::1] place_of = places
        cdef Buffers scratch = Buffers(1)
        cdef int32_t* firsts = <int32_t*>allocate(scratch, 0, 4 * (n + 1)) + 1
        cdef const uint8_t* is_wanted = NULL
        if wanted is not None:
            is_wanted = &wanted[0]
        cdef int n_threads = self.n_threads if n_segments > 1 else 1
        for i in prange(n_segments, nogil=True, num_threads=n_threads, schedule="dynamic"):
            find_firsts(&self.tree, is_wanted, i * SEGMENT, firsts)
        n_asked = number_firsts(&self.tree, firsts, &asked[0], &weight_of[1], &place_of[0])
        if is_wanted:
            for i in range(n):
                place_of[n_wanted] = place_of[i]
                n_wanted += place_of[i] >= 0
            places = places[:n_wanted]
        return positions[:n_asked], weights[1:n_asked + 1], places


include "neighbor_queries.pxi"
include "neighbor_flips.pxi"
