"""Mutual information and its kin, from the sum of k log k over a table's cells and its margins.

Under chance a cell's count is hypergeometric. Its terms follow from the mode by their ratios, as
far as they matter, and are divided by their own sum: no factorials, and about sqrt(mean) terms for
each size of row and each size of column.
"""

cimport cython
from cython.parallel cimport prange
from libc.math cimport floor, log, sqrt
from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from roughcore._kernels.memory cimport Buffers, reserve

import numpy as np

INDICES = (
    "mutual_info", "normalized_mutual_info", "adjusted_mutual_info", "variation_of_information"
)
AVERAGES = ("arithmetic", "geometric", "min", "max")

cdef enum:
    MUTUAL, NORMALIZED, ADJUSTED, VARIATION

cdef enum:
    ARITHMETIC, GEOMETRIC, LEAST, GREATEST

cdef enum:
    SMALL_CLUSTER = 2048    # sizes below this are quicker to tally than to sort
    THREADED_TERMS = 500


cdef struct Size:
    double size
    double repeats


cdef struct Sizes:          # of one partition's clusters
    Size* distinct
    Py_ssize_t n_distinct
    double n_objects
    double n_clusters
    double entropy


cdef int by_size(const void* first, const void* second) noexcept nogil:
    cdef double gap = (<const Size*>first).size - (<const Size*>second).size
    return (gap > 0) - (gap < 0)


@cython.final
cdef class Margin:
    """From the sizes of a partition's clusters, among which may be zeros."""

    cdef Buffers memory
    cdef Sizes sizes
    cdef readonly Py_ssize_t n_clusters

    def __init__(self, const uint64_t[::1] sizes):
        cdef uint64_t tally[SMALL_CLUSTER]
        cdef uint64_t bound = 1
        cdef Py_ssize_t i, n_large = 0, n_distinct = 0
        for i in range(sizes.shape[0]):
            bound = max(bound, min(sizes[i] + 1, <uint64_t>SMALL_CLUSTER))
            n_large += sizes[i] >= SMALL_CLUSTER
        self.memory = Buffers(1)
        cdef Size* distinct = <Size*>reserve(self.memory.items, (bound + n_large) * sizeof(Size))
        self.memory.check()
        memset(tally, 0, 8 * bound)
        for i in range(sizes.shape[0]):
            if sizes[i] < SMALL_CLUSTER:
                tally[sizes[i]] += 1
            else:
                distinct[n_distinct] = Size(sizes[i], 1)
                n_distinct += 1
        qsort(distinct, n_large, sizeof(Size), by_size)
        n_distinct = min(n_large, 1)
        for i in range(1, n_large):
            if distinct[i].size == distinct[n_distinct - 1].size:
                distinct[n_distinct - 1].repeats += 1
            else:
                distinct[n_distinct] = distinct[i]
                n_distinct += 1
        for i in range(1, <Py_ssize_t>bound):
            distinct[n_distinct] = Size(i, tally[i])
            n_distinct += tally[i] > 0
        self.sizes = summed(distinct, n_distinct)
        self.n_clusters = <Py_ssize_t>self.sizes.n_clusters

    def pairs(self):
        """Within clusters, as an integer of any size."""
        cdef Size each
        twice = 0
        for each in self.sizes.distinct[:self.sizes.n_distinct]:
            size = int(each.size)
            twice += size * (size - 1) * int(each.repeats)
        return twice // 2

    def k_log_k(self):
        cdef Size each
        cdef double total = 0
        for each in self.sizes.distinct[:self.sizes.n_distinct]:
            total += each.repeats * each.size * log(each.size)
        return total


cdef Sizes summed(Size* distinct, Py_ssize_t n_distinct) noexcept nogil:
    cdef Sizes sizes = Sizes(distinct, n_distinct, 0, 0, 0)
    cdef Size each
    for each in distinct[:n_distinct]:
        sizes.n_clusters += each.repeats
        sizes.n_objects += each.repeats * each.size
    for each in distinct[:n_distinct]:
        sizes.entropy += each.repeats * each.size * log(sizes.n_objects / each.size)
    sizes.entropy /= max(sizes.n_objects, 1.0)
    return sizes


cdef double expected_term(double a, double b, double n) noexcept nogil:
    cdef double mode = floor((a + 1) * (b + 1) / (n + 2)), rest = n - a - b
    cdef double k = mode, weight = 1, total = 0, weights = 0
    while weight > 1e-18:
        total += weight * k * log(k) if k > 1 else 0
        weights += weight
        weight *= (a - k) * (b - k) / ((k + 1) * (rest + k + 1))
        k += 1
    k, weight = mode, 1
    while True:
        weight *= k * (rest + k) / ((a - k + 1) * (b - k + 1))
        k -= 1
        if weight <= 1e-18:
            return total / weights
        total += weight * k * log(k) if k > 1 else 0
        weights += weight


cdef double expected_row(Size row, const Sizes* columns) noexcept nogil:
    cdef double total = 0
    cdef Size column
    for column in columns.distinct[:columns.n_distinct]:
        total += column.repeats * expected_term(row.size, column.size, columns.n_objects)
    return total * row.repeats


cdef double expected_k_log_k(const Sizes* rows, const Sizes* columns, int n_threads) noexcept nogil:
    cdef double parts[64]
    cdef double total = 0
    cdef Py_ssize_t i, part, n_parts = min(rows.n_distinct, 64)
    for part in prange(
        n_parts, num_threads=n_threads, schedule="dynamic",
        use_threads_if=n_threads > 1 and rows.n_distinct * columns.n_distinct >= THREADED_TERMS,
    ):
        parts[part], i = 0, part
        while i < rows.n_distinct:
            parts[part] += expected_row(rows.distinct[i], columns)
            i = i + n_parts
    for part in range(n_parts):
        total += parts[part]
    return total


cdef double evaluate(
    int index, int average, const Sizes* first, const Sizes* second, double k_log_k, int n_nested,
    int n_threads,
) noexcept nogil:
    """`n_nested` is exact, and settles the cases where rounding would decide a ratio of zeros."""
    cdef double n = max(first.n_objects, 1.0), both = first.entropy + second.entropy
    cdef double most = min(first.entropy, second.entropy), chance = 0, scale = both / 2
    cdef double mutual = most if n_nested else min(max(both + k_log_k / n - log(n), 0.0), most)
    if index == MUTUAL:
        return mutual
    if index == VARIATION:
        return 0 if n_nested == 2 else both - 2 * mutual
    if n_nested == 2 or most == 0:
        return n_nested == 2
    if average == GEOMETRIC:
        scale = sqrt(first.entropy * second.entropy)
    elif average != ARITHMETIC:
        scale = most if average == LEAST else max(first.entropy, second.entropy)
    if index == ADJUSTED:
        # Against single objects every partition has all the information that it can, by chance too.
        if max(first.n_clusters, second.n_clusters) == n:
            return average == LEAST
        chance = both + expected_k_log_k(first, second, n_threads) / n - log(n)
    return (mutual - chance) / (scale - chance) if scale != chance else 1


def information(
    str index, str average, Margin first, Margin second, double k_log_k, int n_nested, int n_threads
):
    """In nats. `n_nested` is how many of the two partitions refine the other."""
    cdef int which = INDICES.index(index), how = AVERAGES.index(average)
    cdef double value
    with nogil:
        value = evaluate(which, how, &first.sizes, &second.sizes, k_log_k, n_nested, n_threads)
    return value


def information_of_pairs(
    str index, str average, list margins, const Py_ssize_t[::1] firsts,
    const Py_ssize_t[::1] seconds, const double[::1] k_log_k, const uint8_t[::1] n_nested,
    int n_threads,
):
    cdef int which = INDICES.index(index), how = AVERAGES.index(average)
    cdef Buffers memory = Buffers(1)
    cdef Sizes* sizes = <Sizes*>reserve(memory.items, len(margins) * sizeof(Sizes))
    memory.check()
    cdef Py_ssize_t i
    for i in range(len(margins)):
        sizes[i] = (<Margin?>margins[i]).sizes
    result = np.empty(firsts.shape[0])
    cdef double[::1] values = result
    for i in prange(firsts.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
        values[i] = evaluate(
            which, how, sizes + firsts[i], sizes + seconds[i], k_log_k[i], n_nested[i], 1
        )
    return result
