"""Sorting columns of doubles by dealing them into buckets: two or three passes on most data.

NumPy's sort has one thread, cannot carry the rows along, and is several times as slow where the
processor lacks a quick compressing store, as Zen 4 does.
"""

from cython.parallel cimport prange, threadid
from libc.float cimport DBL_MAX
from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

from roughcore._kernels.memory cimport Buffer, Buffers, reserve

import numpy as np


cdef enum:
    FEW_VALUES = 16
    MOST_BUCKETS = 1024
    BUCKETS_PER_QUANTILE = 16
    THREADED_VALUES = 20_000


cdef struct Sorting:
    double* values
    int32_t* rows  # or NULL
    double* spare_values
    int32_t* spare_rows
    uint16_t* buckets
    int64_t n_known
    int64_t n_bins  # 0 if all positions are wanted


cdef inline int64_t count_quantiles(const Sorting* s, int64_t start, int64_t stop) noexcept nogil:
    """How many of the positions k * n_known // n_bins lie in the range."""
    if not s.n_bins:
        return stop - start
    return (
        (stop * s.n_bins + s.n_known - 1) // s.n_known
        - max((start * s.n_bins + s.n_known - 1) // s.n_known, 1)
    )


cdef inline uint64_t ordered_bits(double value) noexcept nogil:
    cdef uint64_t bits
    value += 0.0  # so that the two zeros are one
    memcpy(&bits, &value, 8)
    return ~bits if bits >> 63 else bits | (<uint64_t>1 << 63)


cdef inline void insert_each(const Sorting* s, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef double* values = s.values
    cdef int32_t* rows = s.rows
    cdef Py_ssize_t i, j
    cdef double value
    for i in range(start + 1, stop):
        value, j = values[i], i
        while j > start and values[j - 1] > value:
            values[j] = values[j - 1]
            if rows:
                rows[j], rows[j - 1] = rows[j - 1], rows[j]
            j -= 1
        values[j] = value


cdef inline void move_extremes_outward(double* values, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, least = 0, greatest = 0
    cdef double low = values[0], high = values[0]
    for i in range(n):
        if values[i] < low:
            low, least = values[i], i
        if values[i] > high:
            high, greatest = values[i], i
    values[least], values[0] = values[0], low
    values[greatest or least], values[n - 1] = values[n - 1], high


cdef bint choose_buckets(
    const double* values, Py_ssize_t n, int n_buckets, bint by_bits, uint16_t* buckets
) noexcept nogil:
    """Of equal width, in value or in bit pattern. False if all values are equal."""
    cdef double low = values[0], high = values[0], scale
    cdef Py_ssize_t i
    cdef uint64_t lowest
    cdef int shift = 0
    for i in range(n):
        low, high = min(low, values[i]), max(high, values[i])
    if low == high:
        return False
    scale = (n_buckets - 0.5) / (high - low)
    if 0 < scale <= DBL_MAX and not by_bits:
        for i in range(n):
            buckets[i] = <int32_t>((values[i] - low) * scale)
    else:
        lowest = ordered_bits(low)
        while (ordered_bits(high) - lowest) >> shift >= <uint64_t>n_buckets:
            shift += 1
        for i in range(n):
            buckets[i] = (ordered_bits(values[i]) - lowest) >> shift
    return True


cdef void sort_range(
    const Sorting* s, Py_ssize_t start, Py_ssize_t n, bint by_bits
) noexcept nogil:
    cdef int32_t ends[MOST_BUCKETS]
    cdef double* values = s.values + start
    cdef uint16_t* buckets = s.buckets
    cdef Py_ssize_t i, at, size, unsorted
    cdef int n_buckets = min(
        n, MOST_BUCKETS, BUCKETS_PER_QUANTILE * (count_quantiles(s, start, start + n) + 1)
    )
    if not choose_buckets(values, n, n_buckets, by_bits, buckets):
        return
    memset(ends, 0, n_buckets * sizeof(int32_t))
    for i in range(n):
        ends[buckets[i]] += 1
    at = 0
    for i in range(n_buckets):
        ends[i], at = at, at + ends[i]
    for i in range(n):
        at = ends[buckets[i]]
        ends[buckets[i]] = at + 1
        s.spare_values[at] = values[i]
        if s.rows:
            s.spare_rows[at] = s.rows[start + i]
    memcpy(values, s.spare_values, n * sizeof(double))
    if s.rows:
        memcpy(s.rows + start, s.spare_rows, n * sizeof(int32_t))

    at = unsorted = start
    for i in range(n_buckets):
        size = start + ends[i] - at
        if size > FEW_VALUES:
            insert_each(s, unsorted, at)
            unsorted = at + size
            if count_quantiles(s, at, at + size):
                # Skewed values crowd one bucket. Buckets by bits bound the depth of the recursion.
                sort_range(s, at, size, 2 * size > n and not by_bits)
            else:
                move_extremes_outward(s.values + at, size)
        at += size
    insert_each(s, unsorted, at)


cdef void sort_column(
    double* values, int32_t* rows, Py_ssize_t n, int64_t n_bins, Buffer* scratch
) noexcept nogil:
    cdef double* spare = <double*>reserve(scratch, n * (8 + 4 + 2))
    if spare == NULL:
        return
    cdef int32_t* spare_rows = <int32_t*>(spare + n)
    cdef Py_ssize_t i, n_known = 0
    cdef double value, missing = 0
    for i in range(n):
        value = values[n_known] = values[i]
        if rows:
            rows[n_known] = spare_rows[i - n_known] = i
        missing = missing if value == value else value
        n_known += value == value
    for i in range(n_known, n):
        values[i] = missing
    if rows:
        memcpy(rows + n_known, spare_rows, (n - n_known) * sizeof(int32_t))
    cdef Sorting sorting = Sorting(
        values, rows, spare, spare_rows, <uint16_t*>(spare_rows + n), n_known, n_bins
    )
    if n_known > FEW_VALUES:
        sort_range(&sorting, 0, n_known, False)
    else:
        insert_each(&sorting, 0, n_known)


cdef sort_each(double[:, ::1] values, int32_t* rows, int64_t n_bins, int n_threads):
    cdef Py_ssize_t c, n = values.shape[1]
    if values.shape[0] * n < THREADED_VALUES:
        n_threads = 1
    cdef Buffers scratch = Buffers(n_threads)
    for c in prange(values.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
        sort_column(
            &values[c, 0], rows + c * n if rows else NULL, n, n_bins, &scratch.items[threadid()]
        )
    scratch.check()


def sort_columns(double[:, ::1] values, int n_threads):
    """In place, with NaN last. Returns the row that each value came from; ties keep their order."""
    order = np.empty((values.shape[0], values.shape[1]), np.int32)
    cdef int32_t[:, ::1] rows = order
    sort_each(values, &rows[0, 0], 0, n_threads)
    return order


def sort_at_quantiles(double[:, ::1] values, int64_t n_bins, int n_threads):
    """In place, with NaN last. Only these are sure to be where a sort would put them: the values
    at the positions k * n_known // n_bins, their equals, and the next value on either side.
    """
    sort_each(values, NULL, n_bins, n_threads)
