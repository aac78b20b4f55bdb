# Built for each instruction set.
"""The contingency table of two integer labelings, reduced to the sums that the indices need.

Labels in a narrow range are counted in a dense table, in one pass: the range is guessed from a
sample and checked on the way. Other labels are dealt into buckets by hash, and each bucket is
counted in cache. Both are linear, and add floats in an order that no thread count changes.
"""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cython.parallel cimport prange, threadid
from libc.math cimport log
from libc.stdint cimport (
    int32_t, int64_t, uint8_t, uint32_t, uint64_t, INT32_MAX, INT64_MAX, INT64_MIN,
)
from libc.string cimport memcpy, memset

from roughcore._kernels.hashing cimport GOLDEN
from roughcore._kernels.memory cimport Buffer, Buffers, append, reserve

import numpy as np

from roughcore._kernels.information import Margin


cdef enum:
    STRIP = 512
    SAMPLE = 1024
    N_BUCKETS = 256
    N_SLICES = 16
    THREADED_LABELS = 40000
    SMALL_COUNT = 256
    CACHED_CELLS = 1024     # so few that repeated labels would wait on each other's counter

    # The buffers of one job.
    WORK = 0
    ROW_SIZES = 1
    COLUMN_SIZES = 2
    PER_THREAD = 3

cdef double[SMALL_COUNT] K_LOG_K
cdef int _k
for _k in range(1, SMALL_COUNT):
    K_LOG_K[_k] = _k * log(_k)


cdef struct Labels:
    const void* data
    int width               # 1 (unsigned), 4 or 8 bytes


cdef struct Span:
    int64_t low
    uint64_t last           # the highest label, less the lowest


cdef struct Sums:
    uint64_t pairs          # of k (k - 1) / 2
    double k_log_k


cdef struct Job:
    Labels first
    Labels second
    Py_ssize_t n
    bint with_logs
    int n_threads
    Buffer* buffers


cdef inline int64_t label_at(Labels labels, Py_ssize_t i) noexcept nogil:
    if labels.width == 8:
        return (<const int64_t*>labels.data)[i]
    if labels.width == 4:
        return (<const int32_t*>labels.data)[i]
    return (<const uint8_t*>labels.data)[i]


cdef inline Sums sum_counts(const uint32_t* counts, Py_ssize_t n, bint with_logs) noexcept nogil:
    cdef Sums sums = Sums(0, 0)
    cdef Py_ssize_t i
    cdef uint64_t twice = 0
    for i in range(n):
        twice += <uint64_t>counts[i] * <uint32_t>(counts[i] - 1)
    sums.pairs = twice // 2
    for i in range(n if with_logs else 0):
        sums.k_log_k += (
            K_LOG_K[counts[i]] if counts[i] < SMALL_COUNT else counts[i] * log(counts[i])
        )
    return sums


cdef Span span_of(Labels labels, Py_ssize_t n, Py_ssize_t stride) noexcept nogil:
    """Of stretches of 16 labels that are `stride` apart."""
    cdef int64_t low = INT64_MAX, high = INT64_MIN
    cdef Py_ssize_t i, start = 0, length = n if stride == 16 else 16
    while start < n:
        for i in range(start, min(start + length, n)):
            low, high = min(low, label_at(labels, i)), max(high, label_at(labels, i))
        start += max(stride, length)
    low, high = min(low, label_at(labels, n - 1)), max(high, label_at(labels, n - 1))
    if stride > 16:  # room for the labels at either end that a sample misses
        if 0 < low <= high // 16 + 1:
            low = 0
        if <uint64_t>high - <uint64_t>low < INT32_MAX and high < INT64_MAX - INT32_MAX:
            high += (high - low) // 64 + 1
    return Span(low, <uint64_t>high - <uint64_t>low)


include "dense_table.pxi"
include "hashed_table.pxi"
include "whole_labels.pxi"


cdef Sums count(const Job* job) noexcept nogil:
    """The sums over cells. The sizes of both labelings' clusters go to the job's buffers."""
    cdef Sums sums = Sums(0, 0)
    cdef Span rows, columns
    cdef Py_ssize_t stride = 16 if job.n < 4 * SAMPLE else job.n * 16 // SAMPLE
    job.buffers[ROW_SIZES].size = job.buffers[COLUMN_SIZES].size = 0
    while job.n:
        rows, columns = span_of(job.first, job.n, stride), span_of(job.second, job.n, stride)
        if (rows.last + 1.0) * (columns.last + 1.0) > min(8.0 * job.n + 4096, 3e7):
            count_hashed(job, job.first, Labels(NULL, 0), &job.buffers[ROW_SIZES])
            count_hashed(job, job.second, Labels(NULL, 0), &job.buffers[COLUMN_SIZES])
            return count_hashed(job, job.first, job.second, NULL)
        if count_dense(job, rows, columns, &sums):
            break
        stride = 16
    return sums


cdef Labels labels_of(array) except *:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef Labels labels = Labels(view.buf, view.itemsize)
    PyBuffer_Release(&view)
    return labels


cdef Sums sum_sizes(Buffer* sizes, bint with_logs) noexcept nogil:
    return sum_counts(<uint32_t*>sizes.data, sizes.size // 4, with_logs)


cdef margin_of(const Buffer* buffer):
    cdef Py_ssize_t i, n = buffer.size // 4
    sizes = bytearray(8 * n)
    cdef uint64_t* wide = <uint64_t*><char*>sizes
    for i in range(n):
        wide[i] = (<const uint32_t*>buffer.data)[i]
    return Margin(memoryview(sizes).cast("Q"))


def summarize(first, second, bint with_logs, int n_threads):
    """Of two contiguous arrays of uint8, or 32- or 64-bit integers, under 2^32 long.

    Returns the pairs together in both, in the first and in the second. With logs, also the sum of
    k log k over cells, and the `Margin` of each labeling.
    """
    if len(first) < THREADED_LABELS:
        n_threads = 1
    cdef Buffers memory = Buffers(PER_THREAD + n_threads)
    cdef Job job = Job(
        labels_of(first), labels_of(second), len(first), with_logs, n_threads, memory.items
    )
    cdef Sums cells, rows, columns
    with nogil:
        cells = count(&job)
        rows = sum_sizes(&job.buffers[ROW_SIZES], False)
        columns = sum_sizes(&job.buffers[COLUMN_SIZES], False)
    memory.check()
    if not with_logs:
        return cells.pairs, rows.pairs, columns.pairs
    return (
        cells.pairs, rows.pairs, columns.pairs, cells.k_log_k,
        margin_of(&job.buffers[ROW_SIZES]), margin_of(&job.buffers[COLUMN_SIZES]),
    )


def summarize_pairs(
    list labelings, const Py_ssize_t[::1] firsts, const Py_ssize_t[::1] seconds, bint with_logs,
    int n_threads,
):
    """For each listed pair of labelings: the pairs together in both, and the sum of k log k."""
    cdef Buffers memory = Buffers((PER_THREAD + 1) * n_threads + 1)
    cdef Labels* labels = <Labels*>reserve(
        &memory.items[memory.count - 1], len(labelings) * sizeof(Labels)
    )
    memory.check()
    cdef Py_ssize_t i, n = len(labelings[0])
    for i in range(len(labelings)):
        labels[i] = labels_of(labelings[i])
    together, logs = np.empty(firsts.shape[0], np.uint64), np.empty(firsts.shape[0])
    cdef uint64_t[::1] pairs = together
    cdef double[::1] k_log_k = logs
    cdef Job job
    cdef Sums sums
    for i in prange(firsts.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
        job = Job(
            labels[firsts[i]], labels[seconds[i]], n, with_logs, 1,
            memory.items + (PER_THREAD + 1) * threadid(),
        )
        sums = count(&job)
        pairs[i], k_log_k[i] = sums.pairs, sums.k_log_k
    memory.check()
    return together, logs
