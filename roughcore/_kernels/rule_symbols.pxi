# The best rare symbol of an attribute that keeps lists.
#
# One can only lead in a small goal, whose rows are tallied, or in a goal that is mostly one cell.
# A large cell keeps the symbols of that goal in a heap, by old counts that are upper bounds.

cdef inline void sift(Candidate* heap, Py_ssize_t n, Py_ssize_t at, Candidate item) noexcept nogil:
    cdef Py_ssize_t child = 2 * at + 1
    while child < n:
        child += child + 1 < n and precedes(heap[child + 1], heap[child])
        if not precedes(heap[child], item):
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = item


cdef Py_ssize_t list_goal(Grower* grower) noexcept nogil:
    """Its rows, in `listed`."""
    cdef const Goal* goal = &grower.goal
    cdef const Cells* cells = grower.cells
    cdef int32_t found[STRIP]
    cdef Py_ssize_t p, j, i, n = 0
    cdef Part part
    for p in range(goal.n_parts):
        part = goal.parts[p]
        if cells == NULL:
            n += list_bits(goal.bits + part.at, LANES, part.word, grower.listed + n)
            continue
        for j in range(list_bits(goal.bits + part.at, LANES, part.word, found)):
            if cells.sizes[found[j]] >> part.plane == 1:  # take each cell in its top plane
                for i in range(cells.lists.starts[found[j]], cells.lists.starts[found[j] + 1]):
                    grower.listed[n] = cells.lists.rows[i]
                    n += has_bit(grower.uncovered, cells.lists.rows[i])
    grower.work += 32 * (n + goal.n_parts)
    return n


cdef Py_ssize_t tally_symbols(Grower* grower, const Attribute* attribute) noexcept nogil:
    """Leaves the codes that the goal has in `listed`, and their `tallies` to be taken."""
    cdef Py_ssize_t i, code, n_codes = 0
    for i in range(list_goal(grower)):
        code = grower.listed[n_codes] = code_at(attribute.column, grower.listed[i])
        n_codes += grower.tallies[code] == 0
        grower.tallies[code] += 1
    return n_codes


cdef inline Candidate take_tally(
    Grower* grower, const Attribute* attribute, Py_ssize_t code
) noexcept nogil:
    cdef Py_ssize_t c = attribute.first + code, count = grower.tallies[code]
    grower.tallies[code] = 0
    return rated(grower.table, c, count * (grower.table.conditions[c].bitset < 0))


cdef bint fill_queue(Grower* grower, const Attribute* attribute, Queue* queue) noexcept nogil:
    cdef Buffer* memory = grower.cells.queued
    cdef Py_ssize_t i, first = memory.size, n_bytes = 8 * grower.table.n_attributes
    if append(memory, n_bytes + grower.goal.size * sizeof(Candidate)) == NULL:
        return False
    cdef int32_t* ranges = <int32_t*>(memory.data + first)
    cdef Candidate* heap = <Candidate*>(memory.data + first + n_bytes)
    for i in range(grower.table.n_attributes):
        ranges[2 * i], ranges[2 * i + 1] = grower.lows[i], grower.highs[i]
    queue[0] = Queue(first, 0)
    for i in range(tally_symbols(grower, attribute)):
        heap[queue.size] = take_tally(grower, attribute, grower.listed[i])
        queue.size += heap[queue.size].merit != 0
    memory.size = first + n_bytes + queue.size * sizeof(Candidate)
    for i in range(queue.size // 2 - 1, -1, -1):
        sift(heap, queue.size, i, heap[i])
    return True


cdef bint take_over(Grower* grower, const Queue* queue) noexcept nogil:
    """A queue's counts are upper bounds for any rule that allows no more codes than its last."""
    cdef int32_t* ranges = <int32_t*>(grower.cells.queued.data + queue.first)
    cdef Py_ssize_t a
    for a in range(grower.table.n_attributes):
        if grower.lows[a] < ranges[2 * a] or ranges[2 * a + 1] < grower.highs[a]:
            return False
    for a in range(grower.table.n_attributes):
        ranges[2 * a], ranges[2 * a + 1] = grower.lows[a], grower.highs[a]
    return True


cdef Queue* queue_of_goal(Grower* grower, const Attribute* attribute) noexcept nogil:
    """That of a large cell which holds much of the goal, or NULL."""
    cdef const Goal* goal = &grower.goal
    cdef Cells* cells = grower.cells
    if cells == NULL or not goal.size >> QUEUED_PLANE:
        return NULL
    cdef Part highest = goal.parts[goal.n_parts - 1]
    cdef Py_ssize_t w = 0
    while goal.bits[highest.at + w] == 0:
        w += 1
    cdef Py_ssize_t cell = 64 * (highest.word + w) + lowest_bit(goal.bits[highest.at + w])
    if highest.plane < QUEUED_PLANE or cells.sizes[cell] < goal.size // MOST_QUEUED:
        return NULL
    cdef Queue* queue = &cells.queues[cell * grower.table.n_slots + attribute.slot]
    if fill_queue(grower, attribute, queue) if queue.first < 0 else take_over(grower, queue):
        return queue
    return NULL


cdef inline Py_ssize_t list_symbol(Grower* grower, const Condition* symbol) noexcept nogil:
    """The rows of the goal that have it, in `listed`."""
    cdef Lists lists = grower.table.attributes[symbol.attribute].lists
    cdef const int32_t* rows = lists.rows + lists.starts[symbol.low]
    return sift_rows(&grower.search, grower.uncovered, rows, symbol.size, grower.listed)


cdef Candidate best_queued(Grower* grower, Queue* queue) noexcept nogil:
    cdef char* ranges = grower.cells.queued.data + queue.first
    cdef Candidate* heap = <Candidate*>(ranges + 8 * grower.table.n_attributes)
    cdef Candidate fresh
    cdef Py_ssize_t c
    while queue.size:
        c = heap[0].condition
        fresh = rated(grower.table, c, list_symbol(grower, &grower.table.conditions[c]))
        if fresh.merit == 0:
            queue.size -= 1
            sift(heap, queue.size, 0, heap[queue.size])
        else:
            sift(heap, queue.size, 0, fresh)
            if heap[0].condition == fresh.condition:
                return fresh
    return Candidate(0, 0)


cdef Candidate best_rare_symbol(Grower* grower, const Attribute* attribute) noexcept nogil:
    cdef Queue* queue = queue_of_goal(grower, attribute)
    cdef Candidate other, best = Candidate(0, attribute.first)
    cdef Py_ssize_t i
    if queue != NULL:
        return best_queued(grower, queue)
    for i in range(tally_symbols(grower, attribute)):
        other = take_tally(grower, attribute, grower.listed[i])
        if precedes(other, best):
            best = other
    return best
