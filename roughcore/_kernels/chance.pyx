"""The expected sum of k log k over the cells of a random table with given margins.

A cell's count is hypergeometric. Its terms follow from the mode by their ratios, as far as they
matter, and are divided by their own sum: no factorials, and about sqrt(mean) terms for a cell.
"""

from cython.parallel cimport prange
from libc.math cimport floor, log

import numpy as np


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


def expected_cells(const double[::1] rows, const double[::1] columns, double n, int n_threads):
    """For each size of row and each size of column."""
    result = np.empty((rows.shape[0], columns.shape[0]))
    cdef double[:, ::1] terms = result
    cdef Py_ssize_t i, j
    if result.size < 500:
        n_threads = 1
    for i in prange(rows.shape[0], nogil=True, num_threads=n_threads, schedule="dynamic"):
        for j in range(columns.shape[0]):
            terms[i, j] = expected_term(rows[i], columns[j], n)
    return result
