"""Sorting rows of bytes as strings: a radix sort from the first byte, linear in the bytes."""

from cython.parallel cimport prange, threadid
from libc.stdint cimport uint8_t
from libc.string cimport memcmp, memcpy, memset

from roughcore._kernels.memory cimport Buffer, Buffers, reserve


cdef enum:
    FEW_ROWS = 12
    THREADED_ROWS = 8192


cdef inline void copy_row(uint8_t* target, const uint8_t* source, Py_ssize_t width) noexcept nogil:
    # Two overlapping moves of fixed size are much quicker than a call.
    if 4 <= width <= 8:
        memcpy(target, source, 4)
        memcpy(target + width - 4, source + width - 4, 4)
    elif 8 < width <= 16:
        memcpy(target, source, 8)
        memcpy(target + width - 8, source + width - 8, 8)
    else:
        memcpy(target, source, width)


cdef void rank_sort(
    uint8_t* rows, uint8_t* spare, Py_ssize_t n, Py_ssize_t width, Py_ssize_t byte
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef Py_ssize_t ranks[FEW_ROWS]
    cdef bint before
    for i in range(n):
        ranks[i] = 0
        for j in range(i):
            before = memcmp(rows + j * width + byte, rows + i * width + byte, width - byte) <= 0
            ranks[i] += before
            ranks[j] += not before
    for i in range(n):
        copy_row(spare + ranks[i] * width, rows + i * width, width)
    memcpy(rows, spare, n * width)


cdef void radix_sort(
    uint8_t* rows, uint8_t* spare, Py_ssize_t n, Py_ssize_t width, Py_ssize_t byte
) noexcept nogil:
    """Sort rows that agree before this byte."""
    cdef Py_ssize_t ends[256]
    cdef Py_ssize_t i, value, start, low, high, largest_start, largest
    while n > FEW_ROWS and byte < width:
        memset(ends, 0, sizeof(ends))
        low, high = 255, 0
        for i in range(n):
            value = rows[i * width + byte]
            ends[value] += 1
            low, high = min(low, value), max(high, value)
        if low < high:
            start = 0
            for value in range(low, high + 1):
                ends[value], start = start, start + ends[value]
            for i in range(n):
                value = rows[i * width + byte]
                copy_row(spare + ends[value] * width, rows + i * width, width)
                ends[value] += 1
            memcpy(rows, spare, n * width)
            # Only a bucket with most of the rows stays in this loop, which bounds the recursion.
            start = largest = largest_start = 0
            for value in range(low, high + 1):
                if 2 * (ends[value] - start) > n:
                    largest_start, largest = start, ends[value] - start
                elif ends[value] - start > 1:
                    radix_sort(rows + start * width, spare, ends[value] - start, width, byte + 1)
                start = ends[value]
            rows, n = rows + largest_start * width, largest
        byte += 1
    if n > 1 and byte < width:
        rank_sort(rows, spare, n, width, byte)


cdef struct Table:
    uint8_t* rows
    Py_ssize_t n
    Py_ssize_t width


cdef void sort_table(Table table, Buffer* scratch) noexcept nogil:
    cdef uint8_t* spare = <uint8_t*>reserve(scratch, table.n * table.width)
    if spare != NULL:
        radix_sort(table.rows, spare, table.n, table.width, 0)


def sort_rows(arrays, int n_threads):
    """Sort the rows of each array in place."""
    cdef Buffers scratch = Buffers(n_threads + 1)
    cdef Table* tables = <Table*>reserve(&scratch.items[n_threads], len(arrays) * sizeof(Table))
    scratch.check()
    cdef uint8_t[:, ::1] rows
    cdef Py_ssize_t t, n_rows = 0, n_tables = len(arrays)
    for t, rows in enumerate(sorted(arrays, key=len, reverse=True)):
        tables[t] = Table(&rows[0, 0], rows.shape[0], rows.shape[1])
        n_rows += rows.shape[0]
    if n_rows < THREADED_ROWS:
        n_threads = 1
    for t in prange(n_tables, nogil=True, num_threads=n_threads, schedule="dynamic"):
        sort_table(tables[t], &scratch.items[threadid()])
    scratch.check()
