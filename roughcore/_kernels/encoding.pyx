"""Columns of numbers to codes in ascending order of value, by hashing: linear in the cells.

Columns go in groups and rows in strips, so that any memory layout is read from cache. A column is
given up as soon as it has too many values, so a continuous one costs a few rows.
"""

from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from cython.parallel cimport prange, threadid
from libc.math cimport NAN
from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, UINT64_MAX,
)
from libc.string cimport memcmp, memcpy, memset

from roughcore._kernels.codes cimport Column, code_at, set_code
from roughcore._kernels.hashing cimport GOLDEN
from roughcore._kernels.memory cimport Buffer, Buffers, reserve
from roughcore._kernels.number_types cimport number_t
from roughcore._kernels.shorts cimport prefetch

import numpy as np


cdef enum:
    GROUP = 16
    STRIP = 256
    SMALL = 1024
    MOST_BUCKETS = 1024
    FEW_LEVELS = 12
    THREADED_CELLS = 50000

cdef uint64_t SIGN = <uint64_t>1 << 63


cdef struct Level:
    uint64_t key
    int32_t first_row
    uint32_t code


cdef struct Job:
    const char* values
    Py_ssize_t column_stride
    Py_ssize_t row_stride
    void (*read)(const char*, Py_ssize_t, Py_ssize_t, uint64_t*) noexcept nogil
    Py_ssize_t n_rows
    Py_ssize_t max_codes
    int hash_bits
    char* codes
    int width
    char* found
    Py_ssize_t itemsize
    int32_t* n_codes


cdef void read_keys(
    const number_t* values, Py_ssize_t stride, Py_ssize_t n, uint64_t* keys
) noexcept nogil:
    """Integers in the order of the values, with one zero, and NaN last."""
    cdef Py_ssize_t i
    cdef number_t value
    cdef double real
    cdef uint64_t bits = 0
    for i in range(n):
        value = (<const number_t*>(<const char*>values + i * stride))[0]
        if number_t is float or number_t is double:
            real = value + 0.0
            memcpy(&bits, &real, 8)
            bits ^= <uint64_t>(<int64_t>bits >> 63) | SIGN
            keys[i] = bits if real == real else UINT64_MAX
        elif number_t is uint64_t:
            keys[i] = value
        else:
            keys[i] = <uint64_t><int64_t>value ^ SIGN


ctypedef void (*reader_t)(const char*, Py_ssize_t, Py_ssize_t, uint64_t*) noexcept nogil


cdef void sort_levels(Level* levels, Py_ssize_t n, Level* spare) noexcept nogil:
    """Deal the levels into buckets of equal range, and large ones again. Insertion ends the job."""
    cdef uint32_t ends[MOST_BUCKETS + 1]
    cdef uint64_t low = UINT64_MAX, high = 0
    cdef Py_ssize_t i, j, start = 0, n_buckets = min(n, <Py_ssize_t>MOST_BUCKETS)
    cdef int shift = 0
    cdef Level level
    if n > FEW_LEVELS:
        for i in range(n):
            low, high = min(low, levels[i].key), max(high, levels[i].key)
        if low == high:
            return
        while (high - low) >> shift >= <uint64_t>n_buckets:
            shift += 1
        memset(ends, 0, 4 * (n_buckets + 1))
        for i in range(n):
            ends[((levels[i].key - low) >> shift) + 1] += 1
        for i in range(n_buckets):
            ends[i + 1] += ends[i]
        for i in range(n):
            j = (levels[i].key - low) >> shift
            spare[ends[j]] = levels[i]
            ends[j] += 1
        memcpy(levels, spare, n * sizeof(Level))
        for i in range(n_buckets):
            if ends[i] - start > FEW_LEVELS:
                sort_levels(levels + start, ends[i] - start, spare)
            start = ends[i]
    for i in range(1, n):
        level, j = levels[i], i
        while j and levels[j - 1].key > level.key:
            levels[j] = levels[j - 1]
            j -= 1
        levels[j] = level


cdef inline uint64_t slot_of(uint64_t key, int shift) noexcept nogil:
    return ((key ^ (key >> 40)) * GOLDEN) >> shift


cdef Py_ssize_t encode_strip(
    const Job* job, Py_ssize_t column, Py_ssize_t start, Level* levels, uint32_t* slots,
    Py_ssize_t n_levels,
) noexcept nogil:
    """Code by order of appearance. Returns the number of levels so far, or -1 if too many."""
    cdef uint64_t keys[STRIP]
    cdef uint32_t codes[STRIP]
    cdef Py_ssize_t i, n = min(job.n_rows - start, STRIP)
    cdef int shift = 64 - job.hash_bits, width = job.width
    cdef uint64_t slot, last_slot = UINT64_MAX >> shift
    cdef char* target = job.codes + (column * job.n_rows + start) * width
    job.read(
        job.values + column * job.column_stride + start * job.row_stride, job.row_stride, n, keys
    )
    for i in range(n if n_levels > SMALL else 0):
        prefetch(slots + slot_of(keys[i], shift))
    for i in range(n):
        # Small integers, the commonest codes, have slots of their own after the hash table.
        slot = keys[i] ^ SIGN
        if slot < SMALL:
            slot += last_slot + 1
        else:
            slot = slot_of(keys[i], shift)
            while slots[slot] and levels[slots[slot] - 1].key != keys[i]:
                slot = (slot + 1) & last_slot
        if slots[slot] == 0:
            if n_levels == job.max_codes:
                return -1
            levels[n_levels] = Level(keys[i], start + i, n_levels)
            n_levels += 1
            slots[slot] = n_levels
        codes[i] = slots[slot] - 1
    for i in range(n):
        set_code(target, width, i, codes[i])
    return n_levels


cdef void rank_codes(
    const Job* job, Py_ssize_t column, Level* levels, Py_ssize_t n_levels, uint32_t* ranks
) noexcept nogil:
    cdef Py_ssize_t i, n_rows = job.n_rows, size = job.itemsize
    cdef const char* values = job.values + column * job.column_stride
    cdef char* found = job.found + column * job.max_codes * size
    cdef Column coded = Column(job.codes + column * n_rows * job.width, job.width, 0, 0)
    sort_levels(levels, n_levels, <Level*>ranks)  # there are four slots or more to a level
    for i in range(n_levels):
        ranks[levels[i].code] = i
        if size == 8:  # a fixed size makes this one move
            memcpy(found + 8 * i, values + levels[i].first_row * job.row_stride, 8)
        else:
            memcpy(found + size * i, values + levels[i].first_row * job.row_stride, size)
    for i in range(n_rows):
        set_code(<void*>coded.codes, coded.width, i, ranks[code_at(coded, i)])


cdef void encode_group(
    const Job* job, Py_ssize_t first, Py_ssize_t n, Buffer* scratch
) noexcept nogil:
    cdef Py_ssize_t c, start = 0, n_slots = (<Py_ssize_t>1 << job.hash_bits) + SMALL
    cdef Py_ssize_t n_levels[GROUP]
    cdef Level* levels = <Level*>reserve(scratch, n * (job.max_codes * sizeof(Level) + 4 * n_slots))
    if levels == NULL:
        return
    cdef uint32_t* slots = <uint32_t*>(levels + n * job.max_codes)
    memset(slots, 0, 4 * n * n_slots)
    memset(n_levels, 0, sizeof(n_levels))
    while start < job.n_rows:
        for c in range(n):
            if n_levels[c] >= 0:
                n_levels[c] = encode_strip(
                    job, first + c, start, levels + c * job.max_codes, slots + c * n_slots,
                    n_levels[c],
                )
        start += STRIP
    for c in range(n):
        job.n_codes[first + c] = n_levels[c]
        if n_levels[c] >= 0:
            rank_codes(job, first + c, levels + c * job.max_codes, n_levels[c], slots + c * n_slots)


cdef reader_t reader_for(dtype) except NULL:
    cdef Py_ssize_t size = dtype.itemsize
    if dtype.kind == "f":
        return <reader_t>read_keys[float] if size == 4 else <reader_t>read_keys[double]
    if dtype.kind == "i":
        return (
            <reader_t>read_keys[int8_t] if size == 1 else <reader_t>read_keys[int16_t] if size == 2
            else <reader_t>read_keys[int32_t] if size == 4 else <reader_t>read_keys[int64_t]
        )
    return (
        <reader_t>read_keys[uint8_t] if size == 1 else <reader_t>read_keys[uint16_t] if size == 2
        else <reader_t>read_keys[uint32_t] if size == 4 else <reader_t>read_keys[uint64_t]
    )


def encode_columns(values, Py_ssize_t max_codes, int n_threads):
    """Code aligned native numbers of shape (n_columns, n_rows), with any strides.

    Returns the codes; for each column, the value of each code; and its number of codes,
    which is -1 if it has more than `max_codes`. NaN takes the last code.
    """
    cdef Py_ssize_t n_columns = values.shape[0], first, group = GROUP
    codes = np.empty(values.shape, np.min_scalar_type(max_codes - 1))
    levels = np.zeros((n_columns, max_codes), values.dtype)
    n_codes = np.empty(n_columns, np.int32)
    cdef Job job = Job(
        <const char*><size_t>values.ctypes.data, values.strides[0], values.strides[1],
        reader_for(values.dtype), values.shape[1], max_codes, int(2 * max_codes).bit_length() + 1,
        <char*><size_t>codes.ctypes.data, codes.itemsize,
        <char*><size_t>levels.ctypes.data, levels.itemsize, <int32_t*><size_t>n_codes.ctypes.data,
    )
    if values.size < THREADED_CELLS:
        n_threads = 1
    group = max(1, min(group, n_columns // (4 * n_threads), 1_000_000 // max_codes))
    cdef Buffers scratch = Buffers(n_threads)
    for first in prange(0, n_columns, group, nogil=True, num_threads=n_threads, schedule="dynamic"):
        encode_group(&job, first, min(n_columns - first, group), &scratch.items[threadid()])
    scratch.check()
    return codes, levels, n_codes


def encode_rows(const uint8_t[:, ::1] rows):
    """Number the distinct rows of bytes in order of appearance."""
    cdef Py_ssize_t i, at, n_rows = rows.shape[0], width = rows.shape[1], n_codes = 0
    cdef int shift = 64 - int(2 * n_rows).bit_length()
    result = np.empty(n_rows, np.uint32)
    cdef uint32_t[::1] codes = result, slots = np.zeros((UINT64_MAX >> shift) + 1, np.uint32)
    cdef uint64_t slot, word
    cdef const uint8_t* row
    with nogil:
        for i in range(n_rows):
            row, slot, at = &rows[i, 0], 0, 0
            while at < width:
                word = 0
                if width >= 8:
                    memcpy(&word, row + min(at, width - 8), 8)
                else:
                    memcpy(&word, row, width)
                slot = (slot ^ (slot >> 32) ^ word) * GOLDEN
                at += 8
            slot = ((slot ^ (slot >> 32)) * GOLDEN) >> shift
            while slots[slot] and memcmp(&rows[slots[slot] - 1, 0], row, width):
                slot = (slot + 1) & (UINT64_MAX >> shift)
            if slots[slot] == 0:
                slots[slot], codes[i] = i + 1, n_codes
                n_codes += 1
            else:
                codes[i] = codes[slots[slot] - 1]
    return result


include "python_cells.pxi"
