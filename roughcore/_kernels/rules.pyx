# Built for each instruction set.
"""Decision rules on bitsets of rows.

A condition is a range of one attribute's codes. For a strip of 512 rows, the rows below each code
are found once; the rows that meet any condition are then the difference of two such prefixes.
Induction keeps those sets for the whole table, and prediction for one strip at a time. Rare
symbols have lists in their place, so that a rule with one costs only as much as its rows.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport prange, threadid
from libc.stdint cimport UINT32_MAX, UINT64_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memmove, memset

from roughcore._kernels.bitsets cimport (
    bytes_at_most, count_bits, first_bits, list_bits, live_lanes, sum_across,
)
from roughcore._kernels.codes cimport CodeMatrix, Column, code_at
from roughcore._kernels.hashing cimport GOLDEN, scramble
from roughcore._kernels.memory cimport Buffer, Buffers, address_of, allocate, append, reserve
from roughcore._kernels.simd cimport (
    LANES, bit_of, has_bit, lanes_t, load, lowest_bit, popcount, splat, store,
)

import numpy as np


cdef enum:
    STRIP = 512
    STRIP_WORDS = 8
    FEW_CODES = 64


cdef void fill_prefixes(
    Column column, Py_ssize_t start, const int32_t* rows, Py_ssize_t n, uint64_t* prefixes
) noexcept nogil:
    """For each c up to n_codes, the strip's rows with a code below c.

    The strip is the n `rows`, or without them the n rows from `start`.
    """
    cdef uint8_t gathered[STRIP]
    cdef const uint8_t* codes = <const uint8_t*>column.codes + start
    cdef Py_ssize_t i, w, code
    if column.width == 1 and column.n_codes <= FEW_CODES:
        if rows != NULL or n < STRIP:
            memset(gathered, 255, STRIP)
            for i in range(n):
                gathered[i] = code_at(column, rows[i] if rows != NULL else start + i)
            codes = gathered
        memset(prefixes, 0, 8 * STRIP_WORDS)
        for code in range(column.n_codes):
            for w in range(STRIP_WORDS):
                prefixes[(code + 1) * STRIP_WORDS + w] = bytes_at_most(codes + 64 * w, code)
    else:
        memset(prefixes, 0, 8 * STRIP_WORDS * (column.n_codes + 1))
        for i in range(n):
            code = code_at(column, rows[i] if rows != NULL else start + i)
            prefixes[(code + 1) * STRIP_WORDS + (i >> 6)] |= bit_of(i)
        for i in range(STRIP_WORDS * column.n_codes):
            prefixes[i + STRIP_WORDS] |= prefixes[i]


cdef inline uint64_t* reserve_aligned(Buffer* buffer, size_t n_bytes) noexcept nogil:
    """As `allocate`, for a thread. Vectors that straddle two cache lines load at half the speed."""
    return <uint64_t*>((<size_t>reserve(buffer, n_bytes + 64) + 63) // 64 * 64)


include "rule_conditions.pxi"
include "rule_search.pxi"
include "rule_goals.pxi"
include "rule_candidates.pxi"
include "rule_growth.pxi"
include "rule_covering.pxi"
include "rule_classes.pxi"
include "rule_votes.pxi"
include "rule_polls.pxi"
