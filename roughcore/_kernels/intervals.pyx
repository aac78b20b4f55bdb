# Built for each instruction set.
"""Numbers to the codes of their intervals.

With few cuts, a strip of values is compared with each cut in turn, which vectorizes; with many,
each value is found by bisection.
"""

cimport cython
from cython.parallel cimport prange
from libc.stdint cimport uint32_t

from roughcore._kernels.codes cimport set_code
from roughcore._kernels.memory cimport Buffers, reserve

import numpy as np


cdef enum:
    STRIP = 1024
    FEW_CUTS = 24
    BATCH_CELLS = 4000000
    THREADED_CELLS = 100000


cdef struct Job:
    const double* values
    const double* cuts
    Py_ssize_t n_cuts
    char* codes
    int width


cdef void assign_strip(Job job, Py_ssize_t start, Py_ssize_t n) noexcept nogil:
    cdef uint32_t codes[STRIP]
    cdef const double* values = job.values + start
    cdef Py_ssize_t i, c, left, half
    cdef double cut
    for i in range(n):
        codes[i] = 0 if values[i] == values[i] else job.n_cuts + 1
    if job.n_cuts <= FEW_CUTS:
        for c in range(job.n_cuts):
            cut = job.cuts[c]
            for i in range(n):
                codes[i] += values[i] > cut
    else:
        for i in range(n):
            c, left = 0, job.n_cuts
            while left > 1:
                half = left // 2
                c += half if values[i] > job.cuts[c + half - 1] else 0
                left -= half
            codes[i] += c + (values[i] > job.cuts[c])
    for i in range(n):
        set_code(job.codes, job.width, start + i, codes[i])


def assign_intervals(list columns, list cuts, int n_threads):
    """For each column, how many of its cuts lie below each value; for NaN, one more than all."""
    cdef Py_ssize_t n_rows = len(columns[0]) if columns else 0
    cdef Py_ssize_t c, task, first, start, n_columns, n_strips = (n_rows + STRIP - 1) // STRIP
    cdef Py_ssize_t step = BATCH_CELLS // max(n_rows, 1) + 1
    cdef Buffers memory = Buffers(1)
    cdef Job* jobs = <Job*>reserve(&memory.items[0], min(step, len(columns)) * sizeof(Job))
    memory.check()
    cdef const double[::1] values, points
    cdef unsigned char[::1] target
    results = []
    if n_rows * len(columns) < THREADED_CELLS:
        n_threads = 1
    for first in range(0, len(columns), step):  # in batches, as other number types are copied
        batch = [np.ascontiguousarray(column, float) for column in columns[first:first + step]]
        n_columns = len(batch)
        for c in range(n_columns):
            values, points = batch[c], cuts[first + c]
            width = 1 if points.shape[0] < 255 else 2 if points.shape[0] < 65535 else 4
            codes = np.empty(n_rows * width, np.uint8)
            target = codes
            results.append(codes if width == 1 else codes.view(f"u{width}"))
            with cython.boundscheck(False):  # there may be no cuts
                jobs[c] = Job(&values[0], &points[0], points.shape[0], <char*>&target[0], width)
        for task in prange(n_columns * n_strips, nogil=True, num_threads=n_threads):
            start = task % n_strips * STRIP
            assign_strip(jobs[task // n_strips], start, min(n_rows - start, STRIP))
    return results
