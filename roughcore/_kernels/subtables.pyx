# Built for each instruction set.
"""Johnson's reduct of each of many random subtables, a subtable to a thread.

It is the classical greedy search, on the classical refinement. Subtables are too small to return
to Python between steps, and short enough to be turned on their side: then one vector holds a
row's codes on many attributes, and the pairs that each leaves in conflict are counted together.
"""

from cython.parallel cimport prange, threadid
from libc.math cimport log2
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from roughcore._kernels.codes cimport CodeMatrix, Column, code_at, set_code
from roughcore._kernels.hashing cimport GOLDEN
from roughcore._kernels.losses cimport BOUNDARY, CONFLICTS, ENTROPY, GINI, Loss
from roughcore._kernels.memory cimport Buffer, Buffers, reserve
from roughcore._kernels.sampling cimport Draw, Sampler, draw_rows, shuffle

import numpy as np

include "refinement.pxi"
include "histograms.pxi"
include "states.pxi"


cdef enum:
    TILE = 64
    FEW_CODES = 12            # attributes with more go by histogram

    WORKSPACE = 0
    REFINING = 1
    TALLIES = 2
    N_BUFFERS = 3


cdef struct Subtable:
    Py_ssize_t n_rows         # under 2^16
    Py_ssize_t n_attributes
    Column* columns
    uint8_t* tiles            # (n_tiles, n_rows, TILE)
    Py_ssize_t n_few          # the most codes among the attributes that have few
    uint32_t* left            # by attribute: the conflicts that it would leave
    int32_t* chosen
    State states[3]           # all rows in one block, and two to refine between
    Buffer* buffers


cdef bint load_subtable(
    Subtable* table, const Column* columns, const int32_t* labels, Py_ssize_t n_classes,
    const Draw* draw, Py_ssize_t table_rows,
) noexcept nogil:
    cdef Py_ssize_t i, j, n = draw.n_train, m = draw.design.subset_size
    cdef Py_ssize_t padded = (m + TILE - 1) // TILE * TILE, state_size = 2 * n + n // 2 + 2
    cdef Py_ssize_t n_bytes = 0
    cdef bint has_all_rows = n == table_rows
    for j in range(0 if has_all_rows else m):
        n_bytes += (n * columns[draw.attributes[j]].width + 3) // 4 * 4
    table.n_rows, table.n_attributes, table.n_few = n, m, 1
    table.columns = <Column*>reserve(
        &table.buffers[WORKSPACE],
        m * sizeof(Column) + 4 * (2 * padded + 3 * state_size + n_classes + 1)
        + padded * n + n_bytes,
    )
    if table.columns == NULL:
        return False
    table.left = <uint32_t*>(table.columns + m)
    table.chosen = <int32_t*>(table.left + padded)
    cdef int32_t* words = table.chosen + padded
    for i in range(3):
        table.states[i] = State(Blocks(words, words + n, words + 2 * n), 0)
        words += state_size
    table.tiles = <uint8_t*>(words + n_classes + 1)

    cdef Blocks whole = table.states[0].blocks
    memset(words, 0, 4 * (n_classes + 1))
    for i in range(n):
        words[labels[draw.train[i]] + 1] += 1
    for i in range(n_classes):
        words[i + 1] += words[i]
    for i in range(n):
        j = words[labels[draw.train[i]]]
        whole.rows[j], whole.labels[j] = draw.train[i] if has_all_rows else i, labels[draw.train[i]]
        words[labels[draw.train[i]]] += 1
    whole.starts[0], whole.starts[1], table.states[0].n_blocks = 0, n, 1

    cdef uint8_t* copies = table.tiles + padded * n
    cdef const int32_t* rows = draw.train
    cdef Column column
    for j in range(m):
        column = columns[draw.attributes[j]]
        if not has_all_rows:
            for i in range(n):
                set_code(copies, column.width, i, code_at(column, rows[i]))
            column.codes = copies
            copies += (n * column.width + 3) // 4 * 4
        table.columns[j] = column
        table.n_few = max(table.n_few, column.n_codes * has_few_codes(column))
    for j in range((m + 7) // 8):
        fill_lanes(table, 8 * j)
    return True


cdef inline bint has_few_codes(Column column) noexcept nogil:
    return column.n_codes <= FEW_CODES and column.width == 1


cdef void fill_lanes(Subtable* table, Py_ssize_t first) noexcept nogil:
    """Turn eight columns on their side, a word at a time."""
    cdef uint8_t words[256][8]
    cdef const uint8_t* codes[8]
    cdef uint8_t* lanes = table.tiles + first // TILE * table.n_rows * TILE + first % TILE
    cdef Py_ssize_t i, k, n, start = 0
    for k in range(8):  # the counts of other lanes are not used, so any bytes will do for them
        codes[k] = <const uint8_t*>table.columns[min(first + k, table.n_attributes - 1)].codes
    while start < table.n_rows:
        n = min(table.n_rows - start, 256)
        for i in range(n):
            for k in range(8):
                words[i][k] = codes[k][start + i]
        for i in range(n):
            memcpy(lanes + (start + i) * TILE, words[i], 8)
        start += n


cdef inline void count_tile(
    const uint8_t* tile, Py_ssize_t n_codes, State state, uint32_t* left
) noexcept nogil:
    """A row stays in conflict with the earlier classes' rows of its block that have its code."""
    cdef uint16_t seen[FEW_CODES][TILE]
    cdef uint16_t rivals[FEW_CODES][TILE]
    cdef uint16_t met[TILE]
    cdef uint32_t total[TILE]
    cdef uint16_t matches
    cdef const uint8_t* row
    cdef Py_ssize_t block, i, a, code
    cdef const int32_t* labels = state.blocks.labels
    cdef Py_ssize_t stop
    memset(total, 0, sizeof(total))
    for block in range(state.n_blocks):
        i, stop = state.blocks.starts[block], state.blocks.starts[block + 1]
        memset(seen, 0, n_codes * sizeof(met))
        while i < stop:
            memcpy(rivals, seen, n_codes * sizeof(met))
            while True:
                row = tile + state.blocks.rows[i] * TILE
                memset(met, 0, sizeof(met))
                for code in range(n_codes):
                    for a in range(TILE):
                        matches = -<uint16_t>(<uint16_t>row[a] == <uint16_t>code)
                        met[a] |= matches & rivals[code][a]
                        seen[code][a] -= matches
                for a in range(TILE):
                    total[a] += met[a]
                i += 1
                if i == stop or labels[i] != labels[i - 1]:
                    break
    for a in range(TILE):
        left[a] = total[a]


cdef uint32_t count_column(Subtable* table, State state, Column column) noexcept nogil:
    cdef size_t n_bytes = column.n_codes * (sizeof(Tally) + sizeof(int32_t))
    cdef Buffer* buffer = &table.buffers[TALLIES]
    cdef Tally* tallies = <Tally*>reserve(buffer, n_bytes)
    cdef Totals totals = Totals(0, 0)
    cdef Blocks blocks = state.blocks
    cdef Py_ssize_t block
    if tallies == NULL:
        return 0
    if n_bytes > buffer.size:  # counting leaves it zeroed
        memset(tallies, 0, n_bytes)
        buffer.size = n_bytes
    for block in range(state.n_blocks):
        count_block(
            BlockList(blocks.rows, blocks.labels, blocks.starts, state.n_blocks), block, column,
            CONFLICTS, <int32_t*>(tallies + column.n_codes), tallies, &totals,
        )
    return <uint32_t>(totals.conflicts / 2)


cdef State refine_state(
    Subtable* table, State state, const int32_t* attributes, Py_ssize_t n
) noexcept nogil:
    cdef const int32_t* end = attributes + n
    cdef Blocks target
    while attributes < end and state.n_blocks:
        target = table.states[1 + (state.blocks.rows == table.states[1].blocks.rows)].blocks
        state = split_state(
            state, target, table.columns, &attributes, end, &table.buffers[REFINING]
        )
    return state


cdef Py_ssize_t johnson(Subtable* table) noexcept nogil:
    """The size of the reduct, which is left in `chosen`. Ties go to the first attribute."""
    cdef State state = table.states[0]
    cdef Py_ssize_t j, best, size = 0, m = table.n_attributes
    cdef const uint8_t* tile
    cdef int64_t n_conflicts = count_conflicts(state.blocks, state.n_blocks)
    while n_conflicts:
        for j in range((m + TILE - 1) // TILE):
            tile = table.tiles + j * table.n_rows * TILE
            if table.n_few <= 3:  # as constants, the usual numbers keep the counts in registers
                count_tile(tile, 3, state, table.left + j * TILE)
            elif table.n_few == 4:
                count_tile(tile, 4, state, table.left + j * TILE)
            else:
                count_tile(tile, table.n_few, state, table.left + j * TILE)
        best = 0
        for j in range(m):
            if not has_few_codes(table.columns[j]):
                table.left[j] = count_column(table, state, table.columns[j])
            best = j if table.left[j] < table.left[best] else best
        if table.left[best] >= n_conflicts:
            break
        n_conflicts, table.chosen[size] = table.left[best], best
        state = refine_state(table, state, table.chosen + size, 1)
        size += 1

    for j in range(size - 2, -1, -1):  # try each at the end of the list, and so left out
        table.chosen[j], table.chosen[size - 1] = table.chosen[size - 1], table.chosen[j]
        state = refine_state(table, table.states[0], table.chosen, size - 1)
        size -= count_conflicts(state.blocks, state.n_blocks) == n_conflicts
    return size


def count_reducts(
    CodeMatrix matrix, Sampler sampler, const int32_t[::1] labels, Py_ssize_t n_classes,
    int64_t start, int64_t stop,
):
    """For each attribute, how many of these subtables have it in their reduct, and at all."""
    cdef int n_threads = min(sampler.n_threads, stop - start)
    sums = np.zeros((n_threads, 2, matrix.n_columns + 16), np.int64)
    cdef int64_t[:, :, ::1] totals = sums
    cdef Buffers memory = Buffers(N_BUFFERS * n_threads)
    cdef int64_t index
    for index in prange(start, stop, nogil=True, num_threads=n_threads, schedule="guided"):
        reduce_subtable(
            sampler.start(index, threadid()), matrix.columns, matrix.n_rows, &labels[0], n_classes,
            memory.items + N_BUFFERS * threadid(), &totals[threadid(), 0, 0],
            &totals[threadid(), 1, 0],
        )
    memory.check()
    return sums.sum(axis=0)[:, :matrix.n_columns]


cdef void reduce_subtable(
    Draw draw, const Column* columns, Py_ssize_t n_rows, const int32_t* labels,
    Py_ssize_t n_classes, Buffer* buffers, int64_t* n_reducts, int64_t* n_subsets,
) noexcept nogil:
    cdef Subtable table
    cdef Py_ssize_t j, size = draw.design.subset_size
    table.buffers = buffers
    shuffle(&draw, draw.attributes, size, size)
    draw_rows(&draw)
    for j in range(size):
        n_subsets[draw.attributes[j]] += 1
    if load_subtable(&table, columns, labels, n_classes, &draw, n_rows):
        for j in range(johnson(&table)):
            n_reducts[draw.attributes[table.chosen[j]]] += 1
