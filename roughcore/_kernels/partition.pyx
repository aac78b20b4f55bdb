# Built for each instruction set.
"""Partition refinement that keeps only the blocks which still mix labels.

Rows lie block after block, sorted by label within each. To refine, the codes of as many columns
as fit are read as the digits of one key, and rows are regrouped by (block, key) in chunks small
enough to stay in cache. A pass is linear in the rows that are left, and these dwindle quickly.
"""

from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memmove, memset

from roughcore._kernels.codes cimport CodeMatrix, Column, code_at
from roughcore._kernels.hashing cimport GOLDEN
from roughcore._kernels.memory cimport Buffer, Buffers, reserve

import numpy as np

include "refinement.pxi"
include "covers.pxi"
include "key_tables.pxi"


cdef class Partition:
    """The blocks that hold more than one label. Start with `Partition.whole`."""

    cdef Blocks blocks
    cdef object storage
    cdef Py_ssize_t capacity
    cdef readonly Py_ssize_t n_rows, n_blocks

    def __cinit__(self, Py_ssize_t capacity):
        self.capacity = capacity
        self.storage = np.empty(2 * capacity + capacity // 2 + 2, np.int32)
        cdef int32_t[::1] words = self.storage
        self.blocks = Blocks(&words[0], &words[capacity], &words[2 * capacity])
        self.blocks.starts[0] = 0

    @staticmethod
    def whole(rows, labels):
        """One block of the given rows, whose non-negative labels are in ascending order."""
        cdef Partition result = Partition(len(rows))
        if len(rows) and labels[0] != labels[len(rows) - 1]:
            result.n_rows = result.blocks.starts[1] = len(rows)
            result.n_blocks = 1
            result.rows[:] = rows
            result.labels[:] = labels
        return result

    @property
    def rows(self):
        return self.storage[:self.n_rows]

    @property
    def labels(self):
        return self.storage[self.capacity:self.capacity + self.n_rows]

    @property
    def starts(self):
        """Where each block begins in `rows`, and where the last one ends."""
        return self.storage[2 * self.capacity:2 * self.capacity + self.n_blocks + 1]

    def partners(self):
        """For each position, the range of later positions in its block with another label."""
        ranges = np.empty((2, self.n_rows), np.int32)
        cdef int32_t[:, ::1] bounds = ranges
        cdef Py_ssize_t block, i, stop, start
        cdef Blocks blocks = self.blocks
        with nogil:
            for block in range(self.n_blocks):
                start = stop = blocks.starts[block + 1]
                for i in range(stop - 1, blocks.starts[block] - 1, -1):
                    if i + 1 < stop and blocks.labels[i] != blocks.labels[i + 1]:
                        start = i + 1
                    bounds[0, i] = start
                    bounds[1, i] = stop
        return ranges

    def count_conflicts(self):
        return count_conflicts(self.blocks, self.n_blocks)

    def refine(self, CodeMatrix matrix, attributes, int n_threads):
        """The mixed blocks that are left when these attributes tell rows apart too."""
        cdef Partition result = self
        cdef Key key
        cdef Column column
        key.n_digits, key.radix = 0, 1
        for attribute in attributes:
            column = matrix.columns[<Py_ssize_t>attribute]
            if column.n_codes < 2:
                continue
            if key.radix > (<uint64_t>1 << KEY_BITS) // column.n_codes:
                result = result.split_by(&key, matrix.n_rows, n_threads)
                key.n_digits, key.radix = 0, 1
                if result.n_rows == 0:
                    break
                PyErr_CheckSignals()
            key.digits[key.n_digits] = column
            key.n_digits += 1
            key.radix *= column.n_codes
        return result.split_by(&key, matrix.n_rows, n_threads)

    def cover(self, CodeMatrix matrix, Py_ssize_t attribute, Py_ssize_t most_rows):
        """As `refine`, but a missing value matches anything. Past `most_rows`, nothing is split."""
        cdef Column column = matrix.columns[attribute]
        cdef uint8_t[::1] memory = np.zeros((column.n_codes + 1) * (sizeof(Group) + 4), np.uint8)
        cdef Group* groups = <Group*>&memory[0]
        cdef int32_t* codes = <int32_t*>(groups + column.n_codes + 1)
        cdef Blocks new = Blocks(NULL, NULL, NULL)
        cdef Py_ssize_t block, n_rows = 0, n_blocks = 0
        with nogil:
            for block in range(self.n_blocks):
                cover_block(self.blocks, block, column, groups, codes, new, &n_rows, &n_blocks)
        if n_rows > most_rows:
            return self
        cdef Partition result = Partition(n_rows)
        with nogil:
            for block in range(self.n_blocks):
                cover_block(
                    self.blocks, block, column, groups, codes, result.blocks, &result.n_rows,
                    &result.n_blocks,
                )
        result.blocks.starts[n_blocks] = n_rows
        return result

    def distinct(self, CodeMatrix matrix, attributes, int n_threads):
        """Without the rows that repeat another of their block and label on these attributes."""
        cdef Partition result = Partition(self.n_rows)
        cdef Blocks old = self.blocks, new = result.blocks
        cdef Py_ssize_t i, block, kept = 0
        result.n_rows, result.n_blocks = self.n_rows, self.n_blocks
        result.rows[:], result.starts[:] = self.rows, self.starts
        for i in range(self.n_rows):
            new.labels[i] = i
        cdef Partition equal = result.refine(matrix, attributes, n_threads)
        cdef uint8_t[::1] repeats = np.zeros(self.n_rows, np.uint8)
        cdef const int32_t* positions = equal.blocks.labels
        for block in range(equal.n_blocks):
            for i in range(equal.blocks.starts[block] + 1, equal.blocks.starts[block + 1]):
                repeats[positions[i]] = old.labels[positions[i]] == old.labels[positions[i - 1]]
        for block in range(self.n_blocks):
            for i in range(old.starts[block], old.starts[block + 1]):
                new.rows[kept], new.labels[kept] = old.rows[i], old.labels[i]
                kept += not repeats[i]
            new.starts[block + 1] = kept
        result.n_rows = kept
        return result

    cdef Partition split_by(self, Key* key, Py_ssize_t table_rows, int n_threads):
        if key.n_digits == 0 or self.n_rows == 0:
            return self
        if self.n_rows < THREADED_ROWS:
            n_threads = 1
        cdef Partition source = self
        cdef uint64_t[::1] by_row
        cdef Py_ssize_t first
        key.by_row, key.fine_bits = NULL, 0
        if key.n_digits > 2 and 8 * self.n_rows > table_rows:
            by_row = np.empty(table_rows, np.uint64)
            key.by_row = &by_row[0]
            for first in prange(0, table_rows, CHUNK_ROWS, nogil=True, num_threads=n_threads):
                fill_keys(
                    key, NULL, first, min(table_rows - first, CHUNK_ROWS), key.by_row + first
                )
        if self.n_rows > CACHED_ROWS * self.n_blocks and key.radix > CACHED_ROWS:
            key.coarse = True
            if key.radix < <uint64_t>(3 * self.n_rows // self.n_blocks):  # then nothing is hashed
                while (key.radix - 1) >> (key.fine_bits + COARSE_BITS):
                    key.fine_bits += 1
            source = self.split_chunks(key, n_threads)
        key.coarse = False
        return source.split_chunks(key, n_threads)

    cdef Partition split_chunks(self, const Key* key, int n_threads):
        cdef Partition result = Partition(self.n_rows)
        cdef Blocks old = self.blocks, new = result.blocks
        cdef Buffers scratch = Buffers(n_threads + 1)
        cdef Chunk* chunks = <Chunk*>reserve(
            &scratch.items[n_threads], (self.n_rows // CHUNK_ROWS + 1) * sizeof(Chunk)
        )
        scratch.check()
        cdef Py_ssize_t c, block, first, n_chunks = 0, first_block = 0
        for block in range(1, self.n_blocks + 1):
            if old.starts[block] - old.starts[first_block] >= CHUNK_ROWS or block == self.n_blocks:
                chunks[n_chunks] = Chunk(first_block, block - first_block, 0, 0)
                n_chunks += 1
                first_block = block

        n_threads = max(1, min(n_threads, n_chunks))
        for c in prange(n_chunks, nogil=True, num_threads=n_threads, schedule="dynamic"):
            split_chunk(old, new, &chunks[c], key, &scratch.items[threadid()])
        scratch.check()

        for c in range(n_chunks):
            first = old.starts[chunks[c].first_block]
            memmove(new.rows + result.n_rows, new.rows + first, 4 * chunks[c].kept_rows)
            memmove(new.labels + result.n_rows, new.labels + first, 4 * chunks[c].kept_rows)
            for block in range(chunks[c].kept_blocks):
                new.starts[result.n_blocks + block] = new.starts[first // 2 + block] + result.n_rows
            result.n_rows += chunks[c].kept_rows
            result.n_blocks += chunks[c].kept_blocks
        new.starts[result.n_blocks] = result.n_rows
        return result
