# Built for each instruction set.
"""Clauses of the discernibility matrix: comparing pairs of rows, and absorbing the results.

A clause is a bit mask over attributes. Arrays of clauses have shape (n_clauses, n_words); inside
these kernels they are transposed, so that one vector holds the same word of several clauses.
"""

cimport cython
from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t, UINT64_MAX
from libc.string cimport memcpy, memset

from roughcore._kernels.codes cimport CodeMatrix, Column, cells_match, code_at
from roughcore._kernels.memory cimport Buffer, Buffers, append, reserve
from roughcore._kernels.simd cimport (
    LANES, PADDING, compress, count_lanes, first_lanes, has_bit, lanes_t, load, popcount,
    splat, store, zero_lanes,
)

import numpy as np

include "absorption.pxi"
include "pairs.pxi"
