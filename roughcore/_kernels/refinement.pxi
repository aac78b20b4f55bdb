# Splitting a chunk of blocks by a key, and keeping the parts that still mix labels.

cdef enum:
    CHUNK_ROWS = 2048      # a chunk so has at most 2^10 blocks
    KEY_BITS = 53          # which leaves room in a word for the block
    MAX_DIGITS = 64
    CACHED_ROWS = 32768    # larger blocks are first split by a few bits of the key, or its hash
    COARSE_BITS = 8
    THREADED_ROWS = 16384
    MIXED = -1


cdef struct Blocks:
    int32_t* rows
    int32_t* labels
    int32_t* starts


cdef struct Key:
    Column digits[MAX_DIGITS]
    int n_digits
    uint64_t radix        # keys are below this
    uint64_t* by_row      # the key of every row of the table, where that is the cheaper way
    bint coarse
    int fine_bits         # if above 0, the coarse split goes by the bits of the key above these


cdef struct Group:
    uint64_t key          # later, where its next row goes
    int32_t size
    int32_t label         # or MIXED; later, whether its rows stay


cdef struct Chunk:
    int32_t first_block
    int32_t n_blocks
    int32_t kept_rows
    int32_t kept_blocks


cdef void fill_keys(
    const Key* key, const int32_t* rows, Py_ssize_t first_row, Py_ssize_t n, uint64_t* keys
) noexcept nogil:
    """The keys of n listed rows, or of consecutive ones if `rows` is NULL."""
    cdef Py_ssize_t i, digit
    cdef Column column
    memset(keys, 0, n * sizeof(uint64_t))
    for digit in range(key.n_digits):
        column = key.digits[digit]
        if rows == NULL:
            for i in range(n):
                keys[i] = keys[i] * column.n_codes + code_at(column, first_row + i)
        else:
            for i in range(n):
                keys[i] = keys[i] * column.n_codes + code_at(column, rows[i])


cdef void split_chunk(
    Blocks old, Blocks new, Chunk* chunk, const Key* key, Buffer* scratch
) noexcept nogil:
    """Write the chunk's mixed sub-blocks where its rows began, and their starts at half that."""
    cdef const int32_t* starts = old.starts + chunk.first_block
    cdef Py_ssize_t i, block, first = starts[0], n = starts[chunk.n_blocks] - first
    cdef const int32_t* rows = old.rows + first
    cdef const int32_t* labels = old.labels + first
    cdef uint64_t slot, radix = key.radix
    if key.coarse or key.fine_bits:
        radix = <uint64_t>1 << (COARSE_BITS if key.coarse else key.fine_bits)
    cdef uint64_t n_groups = radix * chunk.n_blocks
    cdef bint hashed = n_groups > <uint64_t>(4 * n)
    cdef int hash_bits = 1
    if hashed:
        while (<int64_t>1 << hash_bits) < 3 * n:
            hash_bits += 1
        n_groups = <uint64_t>1 << hash_bits
    cdef uint64_t* keys = <uint64_t*>reserve(scratch, 12 * n + 4 + sizeof(Group) * n_groups)
    if keys == NULL:
        return
    cdef Group* groups = <Group*>(keys + n)
    cdef int32_t* met = <int32_t*>(groups + n_groups)  # the first row of each group
    cdef Group* group
    cdef Py_ssize_t n_met = 0
    memset(groups, 0, sizeof(Group) * n_groups)

    if key.by_row == NULL:
        fill_keys(key, rows, 0, n, keys)
    else:
        for i in range(n):
            keys[i] = key.by_row[rows[i]]
    if key.fine_bits:
        for i in range(n):
            keys[i] = keys[i] >> key.fine_bits if key.coarse else keys[i] & (radix - 1)
    elif key.coarse:
        for i in range(n):
            keys[i] = (keys[i] * (GOLDEN * GOLDEN)) >> (64 - COARSE_BITS)

    # The top bit marks where a block begins. Looking that up would make each row wait for the last.
    cdef uint64_t top_bit = <uint64_t>1 << 63, offset = 0
    for block in range(1, chunk.n_blocks):
        keys[starts[block] - first] |= top_bit
    for i in range(n):
        offset += radix * (keys[i] >> 63)
        slot = keys[i] = (keys[i] & ~top_bit) + offset
        if hashed:
            slot = ((slot ^ (slot >> 29)) * GOLDEN) >> (64 - hash_bits)
            while (groups[slot].size != 0) & (groups[slot].key != keys[i]):
                slot = (slot + 1) & (n_groups - 1)
            groups[slot].key = keys[i]
            keys[i] = slot
        group, met[n_met] = &groups[slot], i
        n_met += group.size == 0
        group.label = labels[i] | -<int32_t>((group.size != 0) & (group.label != labels[i]))
        group.size += 1

    # Nobody can foresee which rows stay, so there is no branch on it: the others are all written
    # to the chunk's last place, which they leave free.
    cdef int32_t place, kept_rows = 0, kept_blocks = 0
    for i in range(n_met):
        group, met[kept_blocks] = &groups[keys[met[i]]], met[i]
        group.key = first + n - 1
        group.label = group.label == MIXED
        kept_blocks += group.label
    for i in range(kept_blocks):
        group = &groups[keys[met[i]]]
        new.starts[first // 2 + i], group.key = kept_rows, first + kept_rows
        kept_rows += group.size
    for i in range(n if kept_blocks else 0):
        group = &groups[keys[i]]
        place = group.key
        group.key += group.label
        new.rows[place], new.labels[place] = rows[i], labels[i]
    chunk.kept_rows = kept_rows
    chunk.kept_blocks = kept_blocks


cdef inline int64_t count_conflicts(Blocks blocks, Py_ssize_t n_blocks) noexcept nogil:
    """The number of pairs of rows that share a block and differ in label."""
    cdef int64_t n_pairs = 0
    cdef Py_ssize_t i, block = 0, run_start = 0
    for i in range(1, blocks.starts[n_blocks]):
        block += i == blocks.starts[block + 1]
        if (i == blocks.starts[block]) | (blocks.labels[i] != blocks.labels[i - 1]):
            run_start = i
        n_pairs += run_start - blocks.starts[block]
    return n_pairs
