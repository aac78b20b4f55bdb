# One rule: choosing its conditions, and dropping those that it does not need.
#
# LEM2 takes the condition that holds for the most rows of its goal. Those counts only fall, within
# a rule and from one rule to the next, so old counts wait in a heap as upper bounds, and only the
# top one is counted again. A rule costs a few passes over n/64 words for each one that it counts.

cdef struct Candidate:
    uint64_t merit                # rows of the goal, and then the fewer rows in all the better
    Py_ssize_t condition          # for an attribute that keeps lists, the best of its conditions


cdef struct Grower:
    const Table* table
    Rows goal
    Rows wrong                    # the rows outside the concept that the rule still matches
    Candidate* heap
    int32_t* chosen
    Py_ssize_t n_chosen
    int32_t* lows                 # for each attribute, the codes that the rule still allows
    int32_t* highs
    uint32_t* tallies             # zero between uses
    uint64_t* listed_bits         # for each attribute that keeps lists, its chosen condition
    uint64_t* spare
    Buffer* suffixes
    int64_t work
    char apart[128]


cdef inline bint precedes(Candidate first, Candidate second) noexcept nogil:
    return (first.merit > second.merit) | (
        (first.merit == second.merit) & (first.condition < second.condition)
    )


cdef inline void sift(Candidate* heap, Py_ssize_t n, Py_ssize_t at, Candidate item) noexcept nogil:
    cdef Py_ssize_t child = 2 * at + 1
    while child < n:
        child += child + 1 < n and precedes(heap[child + 1], heap[child])
        if not precedes(heap[child], item):
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = item


cdef inline Candidate rated(const Table* table, Py_ssize_t c, uint64_t count) noexcept nogil:
    return Candidate(count << 32 | (UINT32_MAX - table.conditions[c].size) if count else 0, c)


cdef Candidate best_symbol(Grower* grower, Attribute attribute) noexcept nogil:
    """Tallies the goal's rows in one pass, and reads and clears the tallies in another."""
    cdef Rows* goal = &grower.goal
    cdef Candidate other, best = Candidate(0, attribute.first)
    cdef Py_ssize_t i, w, code, n_found = 0
    cdef uint32_t* tallies = grower.tallies
    cdef uint32_t* found = tallies + grower.table.most_codes
    cdef uint64_t word
    for i in range(grower.table.n_words if goal.n_live < 0 else goal.n_live):
        w = i if goal.n_live < 0 else goal.live[i]
        word = goal.bits[w]
        while word:
            code = code_at(attribute.column, 64 * w + lowest_bit(word))
            found[n_found] = code
            n_found += tallies[code] == 0
            tallies[code] += 1
            word &= word - 1
    for i in range(n_found):
        code = found[i]
        if tallies[code] >= best.merit >> 32:
            other = rated(grower.table, attribute.first + code, tallies[code])
            if precedes(other, best):
                best = other
        tallies[code] = 0
    grower.work += 16 * goal.size
    return best


cdef inline Candidate recount(Grower* grower, Py_ssize_t c) noexcept nogil:
    """Its merit is 0 if the condition is of no use to the rule."""
    cdef const Table* table = grower.table
    cdef const Condition* condition = &table.conditions[c]
    cdef int32_t low = grower.lows[condition.attribute], high = grower.highs[condition.attribute]
    if condition.bits == NULL:
        if low == high:
            return Candidate(0, c)
        return best_symbol(grower, table.attributes[condition.attribute])
    if condition.low <= low and high <= condition.high:
        return Candidate(0, c)
    if condition.high < low or high < condition.low:
        return Candidate(0, c)
    grower.work += 128 + (table.n_words if grower.goal.n_live < 0 else 8 * grower.goal.n_live)
    return rated(table, c, count_in(&grower.goal, condition.bits, table.n_words))


cdef Py_ssize_t list_candidates(Grower* grower, Candidate* heap) noexcept nogil:
    cdef Py_ssize_t a, c, stop, n = 0
    cdef Attribute attribute
    for a in range(grower.table.n_attributes):
        attribute = grower.table.attributes[a]
        stop = attribute.stop if attribute.slot < 0 else attribute.first + 1
        for c in range(attribute.first, stop):
            heap[n] = recount(grower, c)
            n += heap[n].merit != 0
    for c in range(n // 2 - 1, -1, -1):
        sift(heap, n, c, heap[c])
    return n


cdef Py_ssize_t raise_best(Grower* grower, Candidate* heap, Py_ssize_t n) noexcept nogil:
    """Brings the best candidate to the top, and returns how many are left."""
    cdef Candidate fresh
    while n:
        fresh = recount(grower, heap[0].condition)
        if fresh.merit == 0:
            n -= 1
            sift(heap, n, 0, heap[n])
        else:
            sift(heap, n, 0, fresh)
            if heap[0].condition == fresh.condition:
                break
    return n


cdef inline uint64_t* bits_of(const Grower* grower, Py_ssize_t c) noexcept nogil:
    """The rows of a condition that the rule has."""
    cdef const Table* table = grower.table
    if table.conditions[c].bits != NULL:
        return table.conditions[c].bits
    return grower.listed_bits + table.attributes[table.conditions[c].attribute].slot * table.n_words


cdef void choose(Grower* grower, Py_ssize_t c) noexcept nogil:
    cdef const Condition* condition = &grower.table.conditions[c]
    cdef uint64_t* bits = bits_of(grower, c)
    cdef Py_ssize_t i
    grower.chosen[grower.n_chosen] = c
    grower.n_chosen += 1
    restrict_to(grower, condition)
    if condition.bits == NULL:
        memset(bits, 0, 8 * grower.table.n_words)
        for i in range(condition.size):
            bits[condition.rows[i] >> 6] |= bit_of(condition.rows[i])
    grower.work += 4 * grower.table.n_words


cdef inline void restrict_to(Grower* grower, const Condition* condition) noexcept nogil:
    grower.lows[condition.attribute] = max(grower.lows[condition.attribute], condition.low)
    grower.highs[condition.attribute] = min(grower.highs[condition.attribute], condition.high)


cdef inline void allow_all(Grower* grower, Py_ssize_t a) noexcept nogil:
    grower.lows[a], grower.highs[a] = 0, grower.table.attributes[a].column.n_codes - 1


cdef void grow_by_lem2(
    Grower* grower, const uint64_t* outside, Candidate* waiting, Py_ssize_t* n_waiting
) noexcept nogil:
    """The concept is a union of blocks, so the conditions cannot run out."""
    cdef Py_ssize_t c, n, n_words = grower.table.n_words
    start_from(&grower.wrong, outside, n_words)
    n = n_waiting[0] = raise_best(grower, waiting, n_waiting[0])
    memcpy(grower.heap, waiting, n * sizeof(Candidate))
    while grower.wrong.size:
        c = grower.heap[0].condition
        choose(grower, c)
        narrow(&grower.wrong, bits_of(grower, c), n_words)
        if grower.wrong.size:
            if <Py_ssize_t>(grower.heap[0].merit >> 32) < grower.goal.size:
                narrow(&grower.goal, bits_of(grower, c), n_words)
            n = raise_best(grower, grower.heap, n)


cdef void describe_row(Grower* grower, Py_ssize_t row) noexcept nogil:
    """The conditions that say exactly what the row holds."""
    cdef Py_ssize_t a, code, n_levels
    cdef Attribute attribute
    for a in range(grower.table.n_attributes):
        attribute = grower.table.attributes[a]
        code, n_levels = code_at(attribute.column, row), attribute.column.missing
        if not attribute.ordered:
            choose(grower, attribute.first + code)
        elif code == n_levels:
            choose(grower, attribute.stop - 1)
        else:
            if code < n_levels - 1:
                choose(grower, attribute.first + code)
            if code > 0:
                choose(grower, attribute.first + n_levels - 2 + code)


cdef inline void intersect(
    uint64_t* target, const uint64_t* first, const uint64_t* second, Py_ssize_t n_words
) noexcept nogil:
    cdef Py_ssize_t part
    for part in range(n_words // LANES):
        store(target + part * LANES, load(first + part * LANES) & load(second + part * LANES))


cdef inline bint overlap(
    const uint64_t* first, const uint64_t* second, Py_ssize_t n_words
) noexcept nogil:
    cdef Py_ssize_t part
    for part in range(n_words // LANES):
        if live_lanes(load(first + part * LANES) & load(second + part * LANES)):
            return True
    return False


cdef bint shorten(Grower* grower, const uint64_t* outside, const uint64_t* everyone) noexcept nogil:
    """Drops each condition in turn if the others do. Leaves the rule's rows in `spare`."""
    cdef const Table* table = grower.table
    cdef Py_ssize_t i, n = 0, n_words = table.n_words
    cdef int32_t* chosen = grower.chosen
    cdef const uint64_t* bits
    cdef const Condition* condition
    for i in range(grower.n_chosen):  # a bound that a later one has tightened is surely not needed
        condition = &table.conditions[chosen[i]]
        chosen[n] = chosen[i]
        n += (
            condition.high == grower.highs[condition.attribute] if condition.low == 0
            else condition.low == grower.lows[condition.attribute]
        )
    for i in range(n):
        allow_all(grower, table.conditions[chosen[i]].attribute)
    grower.n_chosen = 0

    cdef char* memory = <char*>reserve(grower.suffixes, 8 * n_words * (n + 1) + 64)
    if memory == NULL:
        return False
    cdef uint64_t* later = <uint64_t*>(memory + 64 - <size_t>memory % 64)
    memcpy(later + max(n - 1, 0) * n_words, outside, 8 * n_words)
    for i in range(n - 1, 0, -1):
        bits = bits_of(grower, chosen[i])
        intersect(later + (i - 1) * n_words, later + i * n_words, bits, n_words)
    memcpy(grower.spare, everyone, 8 * n_words)
    for i in range(n):
        if overlap(grower.spare, later + i * n_words, n_words):
            intersect(grower.spare, grower.spare, bits_of(grower, chosen[i]), n_words)
            restrict_to(grower, &table.conditions[chosen[i]])
            chosen[grower.n_chosen] = chosen[i]
            grower.n_chosen += 1
    return True
