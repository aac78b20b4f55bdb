# Built for each instruction set.
"""The loss that would be left after splitting a partition's blocks by each candidate attribute.

A large block is counted into a histogram, one attribute at a time. In a small block a histogram
is mostly overhead, so its rows are compared with each other, on a tile of attributes at once.
Both are linear in rows times attributes. Sums are taken in an order that no thread count changes.
"""

cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport log2
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from roughcore._kernels.codes cimport CodeMatrix, Column, code_at
from roughcore._kernels.losses cimport BOUNDARY, ENTROPY, GINI, Loss, object_loss
from roughcore._kernels.memory cimport Buffer, Buffers, reserve

import numpy as np


cdef enum:
    TILE = 32
    SMALL_BLOCK = 48
    STRIP_ROWS = 128      # a product of this many ratios up to SMALL_BLOCK fits a double
    SLICE_ROWS = 1024
    THREADED_CELLS = 30000


include "histograms.pxi"


cdef void count_blocks(
    BlockList blocks, const int32_t* large, Py_ssize_t n_large, Column column, Loss loss,
    Buffer* scratch, Totals* totals,
) noexcept nogil:
    """Add the blocks that `compare_blocks` leaves out: the large, or all if codes are wide."""
    cdef size_t n_bytes = column.n_codes * (sizeof(Tally) + sizeof(int32_t))
    cdef Tally* tallies = <Tally*>reserve(scratch, n_bytes)
    cdef Totals sums = Totals(0, 0)
    cdef Py_ssize_t i
    if tallies == NULL:
        return
    memset(tallies, 0, n_bytes)
    for i in range(n_large if column.width == 1 else blocks.n_blocks):
        count_block(
            blocks, large[i] if column.width == 1 else i, column, loss,
            <int32_t*>(tallies + column.n_codes), tallies, &sums,
        )
    totals[0] = sums


cdef void compare_blocks(
    BlockList blocks, Py_ssize_t block, Py_ssize_t stop_block, const Column* columns,
    const Py_ssize_t* attributes, Py_ssize_t n_attributes, Loss loss, Totals* totals,
) noexcept nogil:
    """Add the small ones among these blocks, for at most TILE attributes."""
    cdef uint8_t tile[STRIP_ROWS][TILE]
    cdef uint8_t sizes[STRIP_ROWS][TILE]
    cdef uint8_t peers[STRIP_ROWS][TILE]
    cdef uint8_t size[TILE]
    cdef uint8_t same[TILE]
    cdef double losses[TILE]
    cdef double ratios[TILE]
    cdef int32_t conflicts[TILE]
    cdef const uint8_t* codes
    cdef const int32_t* labels
    cdef Py_ssize_t a, i, j, b, first, n, first_block
    cdef uint8_t equal, same_label
    memset(tile, 0, sizeof(tile))
    memset(losses, 0, sizeof(losses))
    memset(conflicts, 0, sizeof(conflicts))

    while block < stop_block:
        first_block, first = block, blocks.starts[block]
        while (
            block < stop_block
            and blocks.starts[block + 1] - blocks.starts[block] <= SMALL_BLOCK
            and blocks.starts[block + 1] - first <= STRIP_ROWS
        ):
            block += 1
        if block == first_block:
            block += 1
            continue
        n, labels = blocks.starts[block] - first, blocks.labels + first
        for a in range(n_attributes):
            if columns[attributes[a]].width == 1:
                codes = <const uint8_t*>columns[attributes[a]].codes
                for i in range(n):
                    tile[i][a] = codes[blocks.rows[first + i]]

        for b in range(first_block, block):
            for i in range(blocks.starts[b] - first, blocks.starts[b + 1] - first):
                memset(size, 0, TILE)
                memset(same, 0, TILE)
                for j in range(blocks.starts[b] - first, blocks.starts[b + 1] - first):
                    same_label = labels[i] == labels[j]
                    for a in range(TILE):
                        equal = tile[i][a] == tile[j][a]
                        size[a] += equal
                        same[a] += equal & same_label
                for a in range(TILE):
                    sizes[i][a] = size[a]
                    peers[i][a] = same[a]

        for i in range(n):
            for a in range(TILE):
                conflicts[a] += sizes[i][a] - peers[i][a]
        if loss == ENTROPY:  # one logarithm for the strip
            for a in range(TILE):
                ratios[a] = 1
            for i in range(n):
                for a in range(TILE):
                    ratios[a] *= sizes[i][a] / <double>peers[i][a]
            for a in range(n_attributes):
                losses[a] += log2(ratios[a])
        else:
            for i in range(n):
                for a in range(TILE):
                    losses[a] += object_loss(loss, sizes[i][a], peers[i][a])

    for a in range(n_attributes):
        if columns[attributes[a]].width == 1:
            totals[a] = Totals(losses[a], conflicts[a])


def score_splits(
    CodeMatrix matrix, partition, const Py_ssize_t[::1] attributes, Loss loss, int n_threads
):
    """For each attribute, the loss summed over objects and the ordered pairs left in conflict."""
    cdef const int32_t[::1] rows = partition.rows, labels = partition.labels
    cdef const int32_t[::1] starts = partition.starts
    cdef BlockList blocks
    with cython.boundscheck(False):  # there may be no rows
        blocks = BlockList(&rows[0], &labels[0], &starts[0], starts.shape[0] - 1)
    cdef Py_ssize_t n_attributes = attributes.shape[0], n_tiles = (n_attributes + TILE - 1) // TILE
    cdef int32_t[::1] large = np.empty(rows.shape[0] // SMALL_BLOCK + 1, np.int32)
    cdef int32_t[::1] slices = np.zeros(rows.shape[0] // SLICE_ROWS + 2, np.int32)
    cdef Py_ssize_t block, size, job, a, part, n_large = 0, n_slices = 0, small_rows = 0
    for block in range(blocks.n_blocks):
        size = starts[block + 1] - starts[block]
        if size > SMALL_BLOCK:
            large[n_large] = block
            n_large += 1
        else:
            small_rows += size
        if small_rows >= SLICE_ROWS or (small_rows and block + 1 == blocks.n_blocks):
            n_slices += 1
            slices[n_slices] = block + 1
            small_rows = 0

    parts = np.zeros((n_slices + 1, n_attributes, 2))
    cdef double[:, :, ::1] totals = parts
    if rows.shape[0] * n_attributes < THREADED_CELLS:
        n_threads = 1
    cdef Buffers scratch = Buffers(n_threads)
    cdef Py_ssize_t n_compared = n_slices * n_tiles
    for job in prange(n_compared + n_tiles * 8, nogil=True, num_threads=n_threads,
                      schedule="dynamic"):
        if job < n_compared:
            part, a = job % n_slices, job // n_slices * TILE
            compare_blocks(
                blocks, slices[part], slices[part + 1], matrix.columns, &attributes[a],
                min(n_attributes - a, TILE), loss, <Totals*>&totals[part, a, 0],
            )
        else:
            part = (job - n_compared) * (TILE // 8)
            size = min(part + TILE // 8, n_attributes)
            for a in range(part, size):
                count_blocks(
                    blocks, &large[0], n_large, matrix.columns[attributes[a]], loss,
                    &scratch.items[threadid()], <Totals*>&totals[n_slices, a, 0],
                )
    scratch.check()
    return parts.sum(axis=0).T
