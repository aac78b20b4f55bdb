# Built for each instruction set.
"""Numbers of any type and stride to the codes of their intervals, in one pass.

With few cuts, a strip of values is compared with each cut in turn, which vectorizes; with many,
all its values are bisected in step. Integers between close cuts are looked up.
"""

from cpython.buffer cimport PyBUF_RECORDS_RO, PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cython.parallel cimport prange
from libc.math cimport INFINITY, fabs, floor
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from roughcore._kernels.codes cimport set_code
from roughcore._kernels.memory cimport Buffers, reserve
from roughcore._kernels.number_types cimport number_t

import numpy as np


cdef enum:
    STRIP = 1024
    FEW_CUTS = 24
    LOOKUP_CUTS = 6
    LOOKUP_SPAN = 256
    THREADED_CELLS = 100000


ctypedef const double* (*loader_t)(const char*, Py_ssize_t, Py_ssize_t, double*) noexcept nogil


cdef struct Job:
    const char* values
    Py_ssize_t stride
    loader_t load
    bint is_whole
    const double* cuts
    Py_ssize_t n_cuts
    char* codes
    int width


cdef const double* load(
    const number_t* values, Py_ssize_t stride, Py_ssize_t n, double* out
) noexcept nogil:
    """As doubles side by side: in `out`, unless they are so already."""
    cdef Py_ssize_t i
    if number_t is double:
        if stride == sizeof(double):
            return values
    if stride == sizeof(number_t):
        for i in range(n):
            out[i] = values[i]
    else:
        for i in range(n):
            out[i] = (<const number_t*>(<const char*>values + i * stride))[0]
    return out


cdef loader_t loader_for(const Py_buffer* view) noexcept:
    """NULL unless the numbers are aligned, and of a type and byte order that C has."""
    cdef char kind = view.format[0]
    cdef Py_ssize_t size = view.itemsize
    if kind in b"fd":
        return <loader_t>load[float] if size == 4 else <loader_t>load[double]
    if kind in b"bhilq":
        return (
            <loader_t>load[int8_t] if size == 1 else <loader_t>load[int16_t] if size == 2
            else <loader_t>load[int32_t] if size == 4 else <loader_t>load[int64_t]
        )
    if kind in b"BHILQ":
        return (
            <loader_t>load[uint8_t] if size == 1 else <loader_t>load[uint16_t] if size == 2
            else <loader_t>load[uint32_t] if size == 4 else <loader_t>load[uint64_t]
        )
    return NULL


cdef void place(const Job* job, const double* values, Py_ssize_t n, int32_t* codes) noexcept nogil:
    cdef Py_ssize_t i, c
    cdef int32_t half, left = job.n_cuts
    cdef const double* cuts = job.cuts
    for i in range(n):
        codes[i] = 0
    if job.n_cuts <= FEW_CUTS:
        for c in range(job.n_cuts):
            for i in range(n):
                codes[i] += values[i] > cuts[c]
        return
    while left:
        half = max(left // 2, 1)
        for i in range(n):
            codes[i] += half * (values[i] > cuts[codes[i] + half - 1])
        left -= half


cdef bint look_up(
    const Job* job, const double* values, Py_ssize_t n, int32_t* codes
) noexcept nogil:
    """Integers, unless too many others lie between the first cut and the last."""
    cdef double steps[LOOKUP_SPAN]
    cdef int32_t table[LOOKUP_SPAN]
    cdef double lowest = floor(job.cuts[0]), span = floor(job.cuts[job.n_cuts - 1]) - lowest + 1
    cdef Py_ssize_t i
    if not (span < min(n // 4, <Py_ssize_t>LOOKUP_SPAN) and fabs(lowest) < 1e15):
        return False
    for i in range(<Py_ssize_t>span + 1):
        steps[i] = lowest + i
    place(job, steps, <Py_ssize_t>span + 1, table)
    for i in range(n):
        codes[i] = <int32_t>min(max(values[i] - lowest, 0.0), span)
    for i in range(n):
        codes[i] = table[codes[i]]
    return True


cdef void assign_strip(
    const Job* job, Py_ssize_t start, Py_ssize_t n, uint8_t* has_missing, uint8_t* has_infinite
) noexcept nogil:
    cdef double copy[STRIP]
    cdef int32_t codes[STRIP]
    cdef Py_ssize_t i
    cdef int32_t missing = job.n_cuts + 1, width = job.width
    cdef char* target = job.codes + start * width
    cdef int64_t n_odd = 0, n_missing = 0
    cdef const double* values = job.load(job.values + start * job.stride, job.stride, n, copy)
    if not (job.is_whole and job.n_cuts >= LOOKUP_CUTS and look_up(job, values, n, codes)):
        place(job, values, n, codes)
    for i in range(0 if job.is_whole else n):
        n_odd += not fabs(values[i]) < INFINITY
    for i in range(n if n_odd else 0):
        codes[i] += missing * (values[i] != values[i])
        n_missing += values[i] != values[i]
    for i in range(n):
        set_code(target, width, i, codes[i])
    if n_missing and not has_missing[0]:
        has_missing[0] = True
    if n_odd > n_missing:
        has_infinite[0] = True


cdef char* start_of(array, Py_ssize_t* n_bytes) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    n_bytes[0] = view.len
    cdef char* start = <char*>view.buf
    PyBuffer_Release(&view)
    return start


cdef object point_at(Job* job, column):
    """Returns the array that the job will read: the column, or a copy of it as doubles."""
    cdef Py_buffer view
    if column.dtype.isnative:
        PyObject_GetBuffer(column, &view, PyBUF_RECORDS_RO)
        job.values, job.stride, job.load = <char*>view.buf, view.strides[0], loader_for(&view)
        job.is_whole = view.format[0] not in b"fd"
        PyBuffer_Release(&view)
        if job.load != NULL:
            return column
    return point_at(job, np.array(column, float))


def assign_intervals(list columns, list cuts, int n_threads):
    """For each column, how many of its cuts lie below each value; for NaN, one more than all.

    The cuts are contiguous doubles. Also returns which columns have a NaN, and which an infinity.
    """
    cdef Py_ssize_t n_columns = len(columns), n_rows = len(columns[0]) if columns else 0
    cdef Py_ssize_t c, task, start, n_bytes = 0, n_strips = (n_rows + STRIP - 1) // STRIP
    cdef Buffers memory = Buffers(1)
    cdef Job* jobs = <Job*>reserve(&memory.items[0], n_columns * sizeof(Job))
    memory.check()
    found = np.zeros((2, n_columns), np.uint8)
    cdef uint8_t[:, ::1] has = found
    read, results, empty = [], [], np.empty
    types = {width: np.dtype(f"u{width}") for width in (1, 2, 4)}
    for c in range(n_columns):
        read.append(point_at(jobs + c, columns[c]))
        jobs[c].cuts = <double*>start_of(cuts[c], &n_bytes)
        jobs[c].n_cuts = n_bytes // sizeof(double)
        jobs[c].width = 1 if jobs[c].n_cuts < 255 else 2 if jobs[c].n_cuts < 65535 else 4
        results.append(empty(n_rows, types[jobs[c].width]))
        jobs[c].codes = start_of(results[c], &n_bytes)
    if n_rows * n_columns < THREADED_CELLS:
        n_threads = 1
    # Columns that lie side by side in their rows take turns, so that a strip is fetched once.
    cdef bint by_rows = n_columns > 0 and abs(jobs[0].stride) > 8
    for task in prange(n_columns * n_strips, nogil=True, num_threads=n_threads):
        c = task % n_columns if by_rows else task // n_strips
        start = STRIP * (task // n_columns if by_rows else task % n_strips)
        assign_strip(jobs + c, start, min(n_rows - start, STRIP), &has[0, c], &has[1, c])
    return results, found[0].view(bool), found[1].view(bool)
