# Hits kept until the size of every list is known, and then written as sorted rows.

cdef enum:
    RANK_BLOCK = 32


cdef void use_storage(
    const Search* search, Walker* walker, int probe, int thread, const Output* out
) noexcept nogil:
    cdef const Reach* reach = walker.reaches + probe
    cdef Buffer* stored = out.stored + thread
    cdef Py_ssize_t i, tile, n_hits = reach.n_hits
    for i in range(walker.n_runs):
        for tile in range(walker.runs[i].start, walker.runs[i].stop):
            reach.hits[n_hits] = Hit(lanes_before(SHORTS), tile)
            n_hits += 1
    out.receipts[walker.queries[probe]] = Receipt(
        count_points(reach.hits, n_hits), stored.size << 8 | thread
    )
    cdef void* room = append(stored, n_hits * sizeof(Hit))
    if room:
        memcpy(room, reach.hits, n_hits * sizeof(Hit))


cdef inline void sort_by_rank(const int32_t* rows, Py_ssize_t n, int32_t* target) noexcept nogil:
    """Quadratic, but all in vectors and with no branch to guess."""
    cdef int32_t ranks[RANK_BLOCK]
    cdef int32_t block[RANK_BLOCK]
    cdef Py_ssize_t i, lane, start = 0
    while start < n:
        memcpy(block, rows + start, sizeof(block))
        memset(ranks, 0, sizeof(ranks))
        for i in range(n):
            for lane in range(RANK_BLOCK):
                ranks[lane] += rows[i] < block[lane]
        for lane in range(min(n - start, <Py_ssize_t>RANK_BLOCK)):
            target[ranks[lane]] = rows[start + lane]
        start += RANK_BLOCK


cdef inline void sort_by_marks(
    const int32_t* rows, Py_ssize_t n, int32_t* target, uint64_t* marks
) noexcept nogil:
    """Through a bit for each row of the table. The marks are left clear."""
    cdef Py_ssize_t i, at = 0
    cdef uint64_t word
    for i in range(n):
        marks[rows[i] >> 6] |= bit_of(rows[i])
    i = 0
    while i < n:
        word, marks[at] = marks[at], 0
        while word:
            target[i] = 64 * at + lowest_bit(word)
            word &= word - 1
            i += 1
        at += 1


cdef void write_rows(
    const Tree* tree, const Hit* hits, Py_ssize_t n, int32_t* target, int32_t* rows, uint64_t* marks
) noexcept nogil:
    cdef Py_ssize_t n_copied = 0
    while n_copied < n:
        copy_chosen(rows + n_copied, tree.rows + hits.tile * SHORTS, hits.choice)
        n_copied += popcount(hits.choice)
        hits += 1
    if n * n // SHORTS < 8 * n + tree.n_items[0] // 64:
        sort_by_rank(rows, n, target)
    else:
        sort_by_marks(rows, n, target, marks)
