# What becomes of a query's hits: a few numbers, or a sorted list of rows.

cdef enum:
    RANK_BLOCK = 32

cdef enum Field:
    SIZE
    OWN          # neighbors with the query's label
    SQUARES      # the sum over classes of (neighbors in it) squared
    WEIGHTED     # the sum over classes of (neighbors in it) times its size
    LARGEST      # the most neighbors in one class
    FINGERPRINT  # of the set of neighbors, in two fields
    N_FIELDS = FINGERPRINT + 2


cdef inline Py_ssize_t count_points(const Hit* hits, Py_ssize_t n_hits) noexcept nogil:
    cdef Py_ssize_t i, total = 0
    for i in range(n_hits):
        total += popcount(hits[i].choice)
    return total


cdef void take_census(
    const Tree* tree, const Reach* reach, int32_t own_label, int64_t* fields, int32_t* by_class
) noexcept nogil:
    cdef const Hit* hits = reach.hits
    cdef uint64_t word, first = 0, second = 0
    cdef Py_ssize_t i, stop, count
    cdef uint32_t counted = 0, choice
    cdef int32_t label
    for i in range(reach.n_hits):
        memcpy(&word, &hits[i], 8)
        word = scramble(word)
        first += word
        second += scramble(word + GOLDEN)
    memset(fields, 0, 8 * N_FIELDS)
    fields[<int>FINGERPRINT], fields[FINGERPRINT + 1] = first, second

    # Hits ascend, and so do labels. Only the tile where a class ends is shared with the next.
    i = 0
    while i < reach.n_hits:
        label = tree.labels[hits[i].tile * SHORTS + lowest_bit(hits[i].choice & ~counted)]
        stop, count = tree.class_starts[label + 1], -popcount(hits[i].choice & counted)
        while i < reach.n_hits and hits[i].tile < stop // SHORTS:
            count += popcount(hits[i].choice)
            i += 1
        counted = 0
        if i < reach.n_hits and hits[i].tile == stop // SHORTS:
            choice = hits[i].choice & lanes_before(stop % SHORTS)
            count += popcount(choice)
            if choice == hits[i].choice:
                i += 1
            else:
                counted = choice
        fields[<int>SIZE] += count
        fields[<int>OWN] += count * (label == own_label)
        fields[<int>SQUARES] += count * count
        fields[<int>WEIGHTED] += count * (stop - tree.class_starts[label])
        fields[<int>LARGEST] = max(fields[<int>LARGEST], count)
        if by_class:
            by_class[label] = count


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


cdef struct Output:
    void* values
    void* extra
    Py_ssize_t n_queries
    Py_ssize_t n_classes


ctypedef void (*Use)(const Search*, const Reach*, Py_ssize_t, int, const Output*) noexcept nogil


cdef void use_count(
    const Search* search, const Reach* reach, Py_ssize_t query, int thread, const Output* out
) noexcept nogil:
    (<int64_t*>out.values)[query] = count_points(reach.hits, reach.n_hits)


cdef void use_distance(
    const Search* search, const Reach* reach, Py_ssize_t query, int thread, const Output* out
) noexcept nogil:
    (<double*>out.values)[query] = reach.radius


cdef void use_effort(
    const Search* search, const Reach* reach, Py_ssize_t query, int thread, const Output* out
) noexcept nogil:
    (<int64_t*>out.values)[query] = reach.n_hits


cdef void use_census(
    const Search* search, const Reach* reach, Py_ssize_t query, int thread, const Output* out
) noexcept nogil:
    cdef Py_ssize_t stage
    for stage in range(search.n_stages):
        take_census(
            search.tree,
            reach + stage * PROBES,
            search.tree.labels[search.positions[query]] if search.positions else -1,
            <int64_t*>out.values + (stage * out.n_queries + query) * N_FIELDS,
            <int32_t*>out.extra + query * out.n_classes if out.extra else NULL,
        )


cdef void use_storage(
    const Search* search, const Reach* reach, Py_ssize_t query, int thread, const Output* out
) noexcept nogil:
    cdef Buffer* stored = <Buffer*>out.extra + thread
    cdef int64_t* receipt = <int64_t*>out.values + 2 * query
    receipt[0], receipt[1] = count_points(reach.hits, reach.n_hits), stored.size << 8 | thread
    cdef void* room = append(stored, reach.n_hits * sizeof(Hit))
    if room:
        memcpy(room, reach.hits, reach.n_hits * sizeof(Hit))
