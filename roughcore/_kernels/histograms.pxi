# The loss that is left in one block after a split, from a histogram of its codes by label.

cdef enum:
    SHORT_RUN = 48


cdef struct BlockList:
    const int32_t* rows
    const int32_t* labels
    const int32_t* starts
    Py_ssize_t n_blocks


cdef struct Totals:
    double loss
    double conflicts      # ordered pairs


cdef struct Tally:        # of the rows of one block that have one code
    int64_t size
    int64_t peers         # summed over these rows
    double log_peers
    int64_t run           # the last label that was met, and in the low half how often


cdef inline void count_codes(
    Column column, const int32_t* rows, Py_ssize_t n, int32_t* counts
) noexcept nogil:
    """Few codes repeat so often that counts in memory wait for each other: those use a register."""
    cdef const uint8_t* codes = <const uint8_t*>column.codes
    cdef Py_ssize_t i, n_taken
    cdef unsigned long long packed
    while n > 16 and column.n_codes <= 8 and column.width == 1:
        n_taken, packed = min(n, 255), 0
        for i in range(n_taken):
            packed += 1ULL << (8 * codes[rows[i]])
        for i in range(column.n_codes):
            counts[i] += packed >> (8 * i) & 255
        rows, n = rows + n_taken, n - n_taken
    for i in range(n):
        counts[code_at(column, rows[i])] += 1


cdef inline void tally_rows(
    Column column, const int32_t* rows, const int32_t* labels, Py_ssize_t n, Tally* tallies
) noexcept nogil:
    """For short runs of a label, in which finding each end costs more than counting."""
    cdef Py_ssize_t i
    cdef Tally* tally
    cdef int64_t run
    for i in range(n):
        tally = &tallies[code_at(column, rows[i])]
        run = max(tally.run, <int64_t>labels[i] << 32)  # labels ascend
        tally.run = run + 1
        tally.peers += 2 * (run & 0x7fffffff) + 1
        tally.size += 1


cdef Py_ssize_t count_block(
    BlockList blocks, Py_ssize_t block, Column column, Loss loss,
    int32_t* counts, Tally* tallies, Totals* totals,
) noexcept nogil:
    """Add one block and count its parts. `counts` and `tallies` come zeroed, and are left so."""
    cdef Py_ssize_t i, code, step, first = blocks.starts[block], last = blocks.starts[block + 1]
    cdef Py_ssize_t start = first, stop, n_codes = column.n_codes, n_parts = 0
    cdef const int32_t* rows = blocks.rows
    cdef int64_t count, conflicts
    cdef Tally* tally
    cdef int64_t most_runs = blocks.labels[last - 1] - blocks.labels[first] + 1
    if loss != ENTROPY and last - first < most_runs * max(2 * n_codes, <Py_ssize_t>SHORT_RUN):
        tally_rows(column, rows + first, blocks.labels + first, last - first, tallies)
        start = last
    while start < last:
        stop, step = start + 1, 1
        while step:  # gallop to the end of this label's run
            if stop + step <= last and blocks.labels[stop + step - 1] == blocks.labels[start]:
                stop += step
                step *= 2
            else:
                step //= 2
        count_codes(column, rows + start, stop - start, counts)
        # Visit the codes that occur by way of the rows or of all codes, whichever are fewer.
        for i in range(min(n_codes, stop - start)):
            code = i if n_codes <= stop - start else code_at(column, rows[start + i])
            count, counts[code] = counts[code], 0
            tallies[code].size += count
            tallies[code].peers += count * count
            if loss == ENTROPY and count > 1:
                tallies[code].log_peers += count * log2(<double>count)
        start = stop

    cdef Totals sums = totals[0]
    for i in range(min(n_codes, last - first)):
        tally = &tallies[i if n_codes <= last - first else code_at(column, rows[first + i])]
        n_parts += tally.size != 0
        conflicts = tally.size * tally.size - tally.peers
        sums.conflicts += conflicts
        if loss == GINI:  # a branch on the conflicts would cost more than the division
            sums.loss += conflicts / <double>(tally.size + (tally.size == 0))
        elif conflicts and loss == ENTROPY:
            sums.loss += tally.size * log2(<double>tally.size) - tally.log_peers
        elif conflicts:
            sums.loss += tally.size if loss == BOUNDARY else conflicts
        tally[0] = Tally(0, 0, 0, 0)
    totals[0] = sums
    return n_parts
