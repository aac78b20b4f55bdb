# Points with equal values and labels, which need to ask for their neighbors only once.

cdef enum:
    N_RECENT = 4096  # points among which a duplicate is looked for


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


cdef Py_ssize_t find_distinct(
    const Tree* tree, const uint8_t* wanted, int32_t* asked, int32_t* weights, Py_ssize_t* places
) noexcept nogil:
    """Duplicates lie close in the tree's order, so a small table of recent points meets most."""
    cdef uint64_t recent[N_RECENT]  # a hash above 1 + a place
    cdef uint32_t hashes[SHORTS]
    cdef uint64_t* entry
    cdef Py_ssize_t position, place, n_asked = 0, last = N_RECENT - 1
    while last > 8 * tree.n_items[0]:
        last >>= 1
    memset(recent, 0, 8 * (last + 1))
    for position in range(tree.n_items[0]):
        if position % SHORTS == 0:
            hash_tile(tree, position // SHORTS, hashes)
        if wanted and not wanted[tree.rows[position]]:
            continue
        entry = &recent[hashes[position % SHORTS] >> 20 & last]
        place = <Py_ssize_t><uint32_t>entry[0] - 1
        if not (
            entry[0] >> 32 == hashes[position % SHORTS]
            and place >= 0
            and are_equal(tree, position, asked[place])
        ):
            place, asked[n_asked], weights[n_asked] = n_asked, position, 0
            n_asked += 1
            entry[0] = <uint64_t>hashes[position % SHORTS] << 32 | n_asked
        places[tree.rows[position]] = place
        weights[place] += 1
    return n_asked
