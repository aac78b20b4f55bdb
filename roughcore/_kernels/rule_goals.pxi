# The goal of LEM2: the rows that are not yet covered, and that the growing rule still matches.
#
# At first it is a bitset over the table. Once counting there has cost as much as a copy, the rows
# left are copied to bitsets of their own, and again whenever they have dwindled. Rows that differ
# only in rare symbols then share a cell. Plane p holds bit p of each cell's number of rows, so a
# count takes a pass over the cells, however many rows they stand for.

cdef enum:
    N_PLANES = 32
    QUEUED_PLANE = 6              # cells that reach it keep their rare symbols in order
    MOST_QUEUED = 8               # rows for each of the cell's own


cdef struct Part:
    # One vector of a goal.
    int32_t at                    # in the goal's bits
    int32_t word                  # in the bitsets of conditions
    int32_t plane


cdef struct Goal:
    uint64_t* bits                # zero outside the parts
    Part* parts
    Py_ssize_t n_parts
    Py_ssize_t size
    Bitsets bitsets


cdef struct Queue:
    # In bytes from `first`: the range of codes that it is for on each attribute, and then a heap.
    Py_ssize_t first              # -1 until it is needed
    Py_ssize_t size


cdef struct Cells:
    Py_ssize_t n_rows             # when they were made; 0 if they never were
    int32_t* of_row
    int32_t* sizes                # rows not yet covered
    Lists lists
    Queue* queues                 # for each large cell and slot
    Buffer* queued
    int32_t planes[N_PLANES]      # where each begins in the goal's bits


cdef inline Py_ssize_t most_goal_words(Py_ssize_t n_rows) noexcept nogil:
    return words_for(n_rows) + N_PLANES * STRIP_WORDS


cdef inline Py_ssize_t count_in(const Goal* goal, Py_ssize_t bitset) noexcept nogil:
    cdef const uint64_t* bits = bitset_at(goal.bitsets, bitset)
    cdef lanes_t sums = splat(0)
    cdef Py_ssize_t i
    cdef Part part
    for i in range(goal.n_parts):
        part = goal.parts[i]
        sums = sums + (count_bits(load(goal.bits + part.at) & load(bits + part.word)) << part.plane)
    return sum_across(sums)


cdef void narrow(Goal* goal, Py_ssize_t bitset, Py_ssize_t new_size) noexcept nogil:
    cdef const uint64_t* bits = bitset_at(goal.bitsets, bitset)
    cdef uint64_t* own = goal.bits
    cdef Py_ssize_t i, n_parts = 0
    cdef Part part
    for i in range(goal.n_parts):
        part = goal.parts[i]
        store(own + part.at, load(own + part.at) & load(bits + part.word))
        goal.parts[n_parts] = part
        n_parts += not is_empty(own + part.at, LANES)
    goal.n_parts, goal.size = n_parts, new_size


cdef void clear(Goal* goal, Bitsets bitsets) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(goal.n_parts):
        memset(goal.bits + goal.parts[i].at, 0, 8 * LANES)
    goal.n_parts, goal.size, goal.bitsets = 0, 0, bitsets


cdef void copy_goal(Goal* goal, const Goal* source) noexcept nogil:
    cdef Py_ssize_t i, n_parts = 0
    cdef Part part
    clear(goal, source.bitsets)
    for i in range(source.n_parts):
        part = goal.parts[n_parts] = source.parts[i]
        memcpy(goal.bits + part.at, source.bits + part.at, 8 * LANES)
        n_parts += not is_empty(source.bits + part.at, LANES)
    goal.n_parts, goal.size = n_parts, source.size


cdef inline void add_row(Goal* goal, Py_ssize_t row) noexcept nogil:
    cdef int32_t at = (row >> 6) // LANES * LANES
    if is_empty(goal.bits + at, LANES):
        goal.parts[goal.n_parts] = Part(at, at, 0)
        goal.n_parts += 1
    goal.bits[row >> 6] |= bit_of(row)
    goal.size += 1


cdef inline void remove_row(Goal* goal, Cells* cells, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t plane, cell = cells.of_row[row]
    for plane in range(lowest_bit(cells.sizes[cell]) + 1):
        goal.bits[cells.planes[plane] + (cell >> 6)] ^= bit_of(cell)
    cells.sizes[cell] -= 1


cdef inline uint32_t cell_code(const Table* table, Py_ssize_t a, Py_ssize_t row) noexcept nogil:
    cdef const Attribute* attribute = &table.attributes[a]
    cdef uint32_t code = code_at(attribute.column, row)
    if attribute.slot >= 0 and table.conditions[attribute.first + code].bitset < 0:
        return UINT32_MAX
    return code


cdef inline bint share_cell(const Table* table, Py_ssize_t row, Py_ssize_t other) noexcept nogil:
    cdef Py_ssize_t a
    for a in range(table.n_attributes):
        if cell_code(table, a, row) != cell_code(table, a, other):
            return False
    return True


cdef Py_ssize_t find_cells(
    const Table* table, const int32_t* rows, Py_ssize_t n, int32_t* of_row, int32_t* sizes,
    uint64_t* hashes, int32_t* slots,
) noexcept nogil:
    """Numbers the cells by their first rows, and counts them. `slots` has room for 2n."""
    cdef Py_ssize_t a, i, slot, cell, n_cells = 0
    memset(hashes, 0, 8 * n)
    memset(slots, 255, 8 * n)
    for a in range(table.n_attributes):
        for i in range(n):
            hashes[i] = (hashes[i] + cell_code(table, a, rows[i])) * GOLDEN
    for i in range(n):
        slot = (scramble(hashes[i]) >> 32) * (2 * n) >> 32
        while slots[slot] >= 0 and not (
            hashes[slots[slot]] == hashes[i] and share_cell(table, rows[slots[slot]], rows[i])
        ):
            slot = slot + 1 if slot + 1 < 2 * n else 0
        if slots[slot] < 0:
            slots[slot], of_row[rows[i]], sizes[n_cells] = i, n_cells, 0
            n_cells += 1
        cell = of_row[rows[i]] = of_row[rows[slots[slot]]]
        sizes[cell] += 1
    return n_cells


cdef inline Py_ssize_t top_plane(uint32_t size) noexcept nogil:
    cdef Py_ssize_t plane = 0
    while size >> plane > 1:
        plane += 1
    return plane


cdef void fill_planes(
    Goal* goal, Cells* cells, const Py_ssize_t* n_reaching, Py_ssize_t n_cells
) noexcept nogil:
    cdef Py_ssize_t plane, cell, at = 0, word
    goal.n_parts = 0
    for plane in range(N_PLANES):
        cells.planes[plane], word = at, 0
        memset(goal.bits + at, 0, 8 * words_for(n_reaching[plane]))
        for cell in range(n_reaching[plane]):
            goal.bits[at + (cell >> 6)] |= <uint64_t>(cells.sizes[cell] >> plane & 1) << (cell & 63)
        while 64 * word < n_reaching[plane]:
            goal.parts[goal.n_parts] = Part(at + word, word, plane)
            goal.n_parts += 1
            word += LANES
        at += words_for(n_reaching[plane])


cdef bint move_to_cells(
    const Table* table, const uint64_t* uncovered, Goal* goal, Cells* cells, Buffer* memory,
    Buffer* scratch,
) noexcept nogil:
    """Larger cells come first, so that each plane ends with the last cell that reaches it."""
    cdef Py_ssize_t i, a, cell, plane, n = goal.size
    cdef uint64_t* hashes = <uint64_t*>reserve(scratch, 24 * n)
    if hashes == NULL:
        return False
    cdef int32_t* rows = <int32_t*>(hashes + n)
    cdef int32_t* sizes = rows + n
    cdef int32_t* numbers = sizes + n
    list_bits(uncovered, table.n_words, 0, rows)
    cdef Py_ssize_t n_cells = find_cells(table, rows, n, cells.of_row, sizes, hashes, numbers)
    cdef Py_ssize_t n_reaching[N_PLANES + 1]
    cdef Py_ssize_t places[N_PLANES + 1]
    memset(n_reaching, 0, sizeof(n_reaching))
    for cell in range(n_cells):
        n_reaching[top_plane(sizes[cell])] += 1
    for plane in range(N_PLANES - 1, -1, -1):
        places[plane] = n_reaching[plane + 1]
        n_reaching[plane] += n_reaching[plane + 1]

    cdef Py_ssize_t n_words = most_goal_words(n), stride = words_for(n_cells)
    cdef Py_ssize_t n_queues = n_reaching[<int>QUEUED_PLANE] * table.n_slots
    goal.bits = reserve_aligned(
        memory,
        8 * (n_words + table.n_bitsets * stride) + n_queues * sizeof(Queue)
        + n_words * sizeof(Part) + 4 * (n + 3 * n_cells + 1),
    )
    if goal.bits == NULL:
        return False
    goal.bitsets = Bitsets(goal.bits + n_words, stride)
    cells.queues = <Queue*>bitset_at(goal.bitsets, table.n_bitsets)
    goal.parts = <Part*>(cells.queues + n_queues)
    cells.sizes = <int32_t*>(goal.parts + n_words)
    cdef int32_t* firsts = cells.sizes + n_cells
    cdef int32_t* starts = firsts + n_cells
    cdef int32_t* listed = starts + n_cells + 1
    cells.n_rows, cells.lists, cells.queued.size = n, Lists(listed, starts), 0
    memset(cells.queues, 255, n_queues * sizeof(Queue))

    for cell in range(n_cells):
        plane = top_plane(sizes[cell])
        numbers[cell], cells.sizes[places[plane]] = places[plane], sizes[cell]
        places[plane] += 1
    starts[0] = starts[1] = 0
    for cell in range(n_cells - 1):
        starts[cell + 2] = starts[cell + 1] + cells.sizes[cell]
    for i in range(n):
        cell = cells.of_row[rows[i]] = numbers[cells.of_row[rows[i]]]
        firsts[cell] = listed[starts[cell + 1]] = rows[i]
        starts[cell + 1] += 1
    fill_planes(goal, cells, n_reaching, n_cells)
    for a in range(table.n_attributes):
        fill_bitsets(table, table.attributes[a], firsts, n_cells, goal.bitsets, scratch)
    return not scratch.failed
