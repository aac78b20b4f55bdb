# Is some known clause a subset of this one?
#
# A few of the shortest clauses absorb nearly everything, so whole batches are first sifted
# through those. What is left descends a tree over the sorted clauses, in which a node is the
# intersection of its eight children: below a node that is no subset there is none.

cdef enum:
    FAN_OUT = 8
    WAVE = 32
    MAX_LEVELS = 12
    N_SHORTEST = 248
    BATCH = 512
    STRIDE = BATCH + PADDING

cdef uint64_t[FAN_OUT] DIGITS = [0, 1, 2, 3, 4, 5, 6, 7]


cdef struct Index:
    Py_ssize_t n_words
    const uint64_t* shortest          # (n_shortest, n_words)
    Py_ssize_t n_shortest             # a multiple of 8
    const uint64_t* levels[MAX_LEVELS]  # each (n_nodes / FAN_OUT, n_words, FAN_OUT), leaves first
    Py_ssize_t n_levels
    Py_ssize_t n_clauses
    int64_t effort                    # how many nodes one query may open


cdef inline Py_ssize_t sift_stage(
    const uint64_t* absorbers, Py_ssize_t n_absorbers, Py_ssize_t n_words,
    uint64_t* batch, Py_ssize_t n,
) noexcept nogil:
    cdef uint8_t choices[BATCH]
    cdef Py_ssize_t v, k, eighth, w, kept = 0, n_vectors = (n + LANES - 1) // LANES
    cdef lanes_t outside
    cdef unsigned absorbed, choice
    for v in range(n_vectors):
        absorbed = 0
        for eighth in range(n_absorbers // 8):
            for k in range(8):
                outside = splat(0)
                for w in range(n_words):
                    outside = outside | (
                        splat(absorbers[(8 * eighth + k) * n_words + w])
                        & ~load(batch + w * STRIDE + v * LANES)
                    )
                absorbed |= zero_lanes(outside)
        choices[v] = first_lanes(n - v * LANES) & ~absorbed
    cdef uint64_t* row
    for v in range(n_vectors):
        choice = choices[v]
        for w in range(n_words + 1):
            row = batch + w * STRIDE
            store(row + kept, compress(load(row + v * LANES), choice))
        kept += count_lanes(choice)
    return kept


cdef Py_ssize_t sift(const Index* index, uint64_t* batch, Py_ssize_t n) noexcept nogil:
    """Drop what the shortest clauses absorb from a batch of n_words + 1 rows, the last of tags."""
    cdef Py_ssize_t done = 0, stage = 8, before
    while n and done < index.n_shortest:
        stage, before = min(stage, index.n_shortest - done), n
        if index.n_words == 1:
            n = sift_stage(index.shortest + done, stage, 1, batch, n)
        else:
            n = sift_stage(index.shortest + done * index.n_words, stage, index.n_words, batch, n)
            if n == before:  # long clauses rarely absorb each other, and are dear to test
                break
        done += stage
        stage *= 2
    return n


cdef inline unsigned subsets_among(
    const uint64_t* nodes, const uint64_t* clause, Py_ssize_t stride, Py_ssize_t n_words
) noexcept nogil:
    """Which of eight nodes are subsets of the clause, whose words are `stride` apart."""
    cdef unsigned in_word, found = 0xFF
    cdef Py_ssize_t w, part
    for w in range(n_words):
        in_word = 0
        for part in range(FAN_OUT // LANES):
            in_word |= zero_lanes(
                load(nodes + w * FAN_OUT + part * LANES) & splat(~clause[w * stride])
            ) << (part * LANES)
        found &= in_word
        if n_words > 1 and found == 0:
            break
    return found


cdef struct Query:
    const uint64_t* clause
    Py_ssize_t stride
    Py_ssize_t before
    int64_t effort


cdef bint subset_below(
    const Index* index, Query* query, Py_ssize_t level, const uint64_t* groups, Py_ssize_t n
) noexcept nogil:
    """Open at most WAVE groups of nodes together, which leaves no branch to mispredict."""
    cdef uint64_t children[WAVE * FAN_OUT + PADDING]
    cdef Py_ssize_t i, part, n_children = 0, n_words = index.n_words
    cdef Py_ssize_t n_nodes = ((query.before - 1) >> 3 * level) + 1
    cdef const uint64_t* nodes = index.levels[level]
    cdef uint8_t opened[WAVE]
    cdef unsigned found, choice, in_any = 0
    for i in range(n):
        if n_words == 1:
            found = subsets_among(nodes + groups[i] * FAN_OUT, query.clause, 0, 1)
        else:
            found = subsets_among(
                nodes + groups[i] * FAN_OUT * n_words, query.clause, query.stride, n_words
            )
        opened[i] = found & ((1u << min(n_nodes - <Py_ssize_t>groups[i] * FAN_OUT, FAN_OUT)) - 1)
        in_any |= opened[i]
    if level == 0 or not in_any:
        return in_any != 0
    for i in range(n):
        for part in range(FAN_OUT // LANES):
            choice = (opened[i] >> part * LANES) & first_lanes(LANES)
            store(
                children + n_children,
                compress(splat(groups[i] * FAN_OUT) | load(DIGITS + part * LANES), choice),
            )
            n_children += count_lanes(choice)
    query.effort -= n
    while n_children and query.effort > 0:  # the nearest clauses are the likeliest subsets
        n = min(n_children, WAVE)
        n_children -= n
        query.effort -= n if level == 1 else 0
        if subset_below(index, query, level - 1, children + n_children, n):
            return True
    return False


cdef inline bint has_subset(
    const Index* index, const uint64_t* clause, Py_ssize_t stride, Py_ssize_t before
) noexcept nogil:
    """Whether one of the first `before` clauses is found to be a subset, within the effort."""
    cdef Query query = Query(clause, stride, before, index.effort)
    return before > 0 and subset_below(index, &query, index.n_levels - 1, DIGITS, 1)


cdef inline Py_ssize_t size_of(const uint64_t* clause, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t w, size = 0
    for w in range(n_words):
        size += popcount(clause[w])
    return size


cdef class SubsetIndex:
    """Over distinct clauses in ascending order, in which a subset comes before its supersets."""

    cdef Index index
    cdef Buffers memory
    cdef const uint64_t[:, ::1] clauses

    def __init__(self, const uint64_t[:, ::1] clauses, int64_t effort):
        self.clauses, self.memory = clauses, Buffers(MAX_LEVELS + 2)
        self.index.n_clauses, self.index.n_words = clauses.shape[0], clauses.shape[1]
        self.index.effort = effort
        if clauses.shape[0]:
            self.find_shortest()
            self.build_tree()

    cdef uint64_t* allocate(self, Py_ssize_t slot, Py_ssize_t n_words) except NULL:
        cdef void* words = reserve(&self.memory.items[slot], 8 * n_words)
        self.memory.check()
        return <uint64_t*>words

    cdef int find_shortest(self) except -1:
        cdef Py_ssize_t i, w, size, n = self.index.n_clauses, n_words = self.index.n_words
        cdef Py_ssize_t n_shortest = min(n, N_SHORTEST), n_slots = (n_shortest + 7) // 8 * 8
        cdef uint64_t* shortest = self.allocate(MAX_LEVELS, n_slots * n_words)
        cdef uint64_t* places = self.allocate(MAX_LEVELS + 1, 64 * n_words + 2)
        memset(places, 0, 8 * (64 * n_words + 2))
        for i in range(n):
            places[size_of(&self.clauses[i, 0], n_words) + 1] += 1
        for size in range(64 * n_words):
            places[size + 1] += places[size]
        for i in range(n):
            size = size_of(&self.clauses[i, 0], n_words)
            if places[size] < <uint64_t>n_shortest:
                memcpy(shortest + places[size] * n_words, &self.clauses[i, 0], 8 * n_words)
                places[size] += 1
        for w in range(n_shortest * n_words, n_slots * n_words):
            shortest[w] = shortest[w - n_words]
        self.index.shortest, self.index.n_shortest = shortest, n_slots
        return 0

    cdef int build_tree(self) except -1:
        cdef Py_ssize_t i, w, child, n = self.index.n_clauses, n_words = self.index.n_words
        cdef const uint64_t* below = NULL
        cdef uint64_t* level
        cdef uint64_t word
        while below == NULL or n > 1:
            level = self.allocate(self.index.n_levels, (n + FAN_OUT) * n_words)
            memset(level, 0xFF, 8 * (n + FAN_OUT) * n_words)
            for i in range(n):
                for w in range(n_words):
                    word = self.clauses[i, w] if below == NULL else UINT64_MAX
                    for child in range(0 if below == NULL else FAN_OUT):
                        word &= below[(i * n_words + w) * FAN_OUT + child]
                    level[(i // FAN_OUT * n_words + w) * FAN_OUT + i % FAN_OUT] = word
            self.index.levels[self.index.n_levels] = below = level
            self.index.n_levels += 1
            n = (n + FAN_OUT - 1) // FAN_OUT
        return 0

    def sifted(self, const uint64_t[:, ::1] clauses):
        """The positions of the clauses that none of this index's shortest ones absorbs."""
        cdef Py_ssize_t i, w, n, start = 0, n_kept = 0, n_words = self.index.n_words
        cdef uint64_t[:, ::1] batch = np.zeros((n_words + 1, STRIDE), np.uint64)
        positions = np.empty(clauses.shape[0], np.intp)
        cdef Py_ssize_t[::1] kept = positions
        with nogil:
            while start < clauses.shape[0]:
                n = min(clauses.shape[0] - start, BATCH)
                for w in range(n_words + 1):
                    for i in range(n):
                        batch[w, i] = clauses[start + i, w] if w < n_words else <uint64_t>start + i
                for i in range(sift(&self.index, &batch[0, 0], n)):
                    kept[n_kept] = batch[n_words, i]
                    n_kept += 1
                start += BATCH
        return positions[:n_kept]

    def minimal(self, Py_ssize_t start, Py_ssize_t stop, int n_threads):
        """For each clause in the range, whether no other was found to absorb it."""
        result = np.empty(stop - start, bool)
        cdef uint8_t[::1] is_minimal = result.view(np.uint8)
        cdef Py_ssize_t i
        if stop - start < 1024:
            n_threads = 1
        for i in prange(start, stop, nogil=True, num_threads=n_threads, schedule="dynamic",
                        chunksize=128):
            is_minimal[i - start] = not has_subset(&self.index, &self.clauses[i, 0], 1, i)
        return result
