"""Where to cut columns of numbers, given in ascending order with NaN last.

A cut is found as a position, the number of values on its left, and lies midway between neighbors.
"""

cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport log2, pow
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from roughcore._kernels.interrupts cimport check_interrupt
from roughcore._kernels.shorts cimport prefetch

import numpy as np


cdef inline double midpoint(double low, double high) noexcept nogil:
    cdef double middle = low / 2 + high / 2
    return middle if low <= middle < high else low


cdef inline Py_ssize_t count_below(
    const double* values, Py_ssize_t n, double bound, bint or_equal
) noexcept nogil:
    cdef Py_ssize_t low = 0, middle
    while low < n:
        middle = (low + n) // 2
        if values[middle] < bound or (or_equal and values[middle] == bound):
            low = middle + 1
        else:
            n = middle
    return low


cdef inline Py_ssize_t count_known(const double* values, Py_ssize_t n) noexcept nogil:
    while n and values[n - 1] != values[n - 1]:
        n -= 1
    return n


cdef list points_at(const double[:, ::1] values, is_cut):
    """For each column, the cuts at the marked positions."""
    cdef const Py_ssize_t[::1] marked = np.flatnonzero(is_cut.view(bool))
    cdef const double* flat = &values[0, 0]
    found = np.empty(marked.shape[0])
    cdef double[::1] points = found
    cdef Py_ssize_t c, first, i = 0
    columns = []
    for c in range(values.shape[0]):
        first = i
        while i < marked.shape[0] and marked[i] < (c + 1) * values.shape[1]:
            points[i] = midpoint(flat[marked[i] - 1], flat[marked[i]])
            i += 1
        columns.append(found[first:i])
    return columns


def equal_frequency(const double[:, ::1] values, Py_ssize_t n_bins):
    """For each quantile, the nearest position between two different values; the lower on a tie.

    The order that `sort_at_quantiles` leaves is enough.
    """
    marks = np.zeros((values.shape[0], values.shape[1]), np.uint8)
    cdef uint8_t[:, ::1] is_cut = marks
    cdef Py_ssize_t c, k, n, low, high
    cdef const double* column
    with nogil:
        for c in range(values.shape[0]):
            column = &values[c, 0]
            n = count_known(column, values.shape[1])
            for k in range(1, n_bins if n else 0):
                low = count_below(column, n, column[k * n // n_bins], False)
                high = count_below(column, n, column[k * n // n_bins], True)
                if high < n and (low == 0 or high * n_bins - k * n < k * n - low * n_bins):
                    is_cut[c, high] = True
                elif low > 0:
                    is_cut[c, low] = True
    return points_at(values, marks)


include "mdl.pxi"
include "chimerge.pxi"
include "discernibility_cuts.pxi"
