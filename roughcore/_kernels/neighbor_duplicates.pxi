# Points with equal values and labels, which need to ask for their neighbors only once.

cdef enum:
    N_RECENT = 4096  # points among which a duplicate is looked for
    SEGMENT = 8192   # positions that one thread looks through


cdef inline void hash_tile(const Tree* tree, Py_ssize_t tile, uint32_t* hashes) noexcept nogil:
    cdef const uint16_t* cells = tree.levels[0] + tile * tree.width * SHORTS
    cdef Py_ssize_t a, lane
    for lane in range(SHORTS):
        hashes[lane] = <uint32_t>tree.labels[tile * SHORTS + lane] * 0x85ebca6bu
    for a in range(tree.width):
        for lane in range(SHORTS):
            hashes[lane] ^= hashes[lane] >> 15 ^ cells[a * SHORTS + lane]
            hashes[lane] *= 0x9e3779b1u


cdef inline bint are_equal(const Tree* tree, Py_ssize_t first, Py_ssize_t second) noexcept nogil:
    cdef Py_ssize_t a
    for a in range(tree.width):
        if values_at(tree, first)[a * SHORTS] != values_at(tree, second)[a * SHORTS]:
            return False
    return tree.labels[first] == tree.labels[second]


cdef void find_firsts(
    const Tree* tree, const uint8_t* wanted, Py_ssize_t start, int32_t* firsts
) noexcept nogil:
    """For each point of a segment, an equal one before it, or itself; -1 if it is not wanted.

    Duplicates lie close in the tree's order, so a small table of recent points meets most.
    """
    cdef uint64_t recent[N_RECENT]  # a hash above 1 + a position
    cdef uint32_t hashes[SHORTS]
    cdef uint64_t* entry
    cdef Py_ssize_t position, first, last = N_RECENT - 1
    while last > 8 * tree.n_items[0]:
        last >>= 1
    memset(recent, 0, 8 * (last + 1))
    for position in range(start, min(start + SEGMENT, tree.n_items[0])):
        if position % SHORTS == 0:
            hash_tile(tree, position // SHORTS, hashes)
        if wanted and not wanted[tree.rows[position]]:
            firsts[position] = -1
            continue
        entry = &recent[hashes[position % SHORTS] >> 20 & last]
        first = <Py_ssize_t><uint32_t>entry[0] - 1
        if not (
            entry[0] >> 32 == hashes[position % SHORTS]
            and first >= 0
            and are_equal(tree, position, first)
        ):
            first, entry[0] = position, <uint64_t>hashes[position % SHORTS] << 32 | position + 1
        firsts[position] = first


cdef Py_ssize_t number_firsts(
    const Tree* tree, int32_t* firsts, int32_t* asked, int32_t* weights, Py_ssize_t* places
) noexcept nogil:
    """With no branch to guess: unwanted points count at `firsts[-1]` and `weights[-1]`."""
    cdef Py_ssize_t position, first, place, n_asked = 0
    (firsts - 1)[0] = -1
    for position in range(tree.n_items[0]):
        first = firsts[position]
        firsts[position], asked[n_asked] = n_asked, position  # from here on, its place
        n_asked += first == position
        place = places[tree.rows[position]] = firsts[first]
        weights[place] += 1
    return n_asked
