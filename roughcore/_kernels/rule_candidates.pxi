# Finding the best condition to add to a rule.
#
# LEM2 takes the condition that holds for the most rows of its goal. Those counts only fall, within
# a rule and from one rule to the next, so old counts wait in a heap as upper bounds, and only the
# top one is counted again. A rule costs a few passes over n/64 words for each one that it counts.
# An attribute that keeps lists waits there only with its best rare symbol, or its best bound on
# each side, and costs a few passes over the rows however many codes it has.

cdef struct Candidate:
    uint64_t merit                # rows of the goal, and then the fewer rows in all the better
    Py_ssize_t condition          # for an attribute that keeps lists, the best of one kind


cdef struct Grower:
    const Table* table
    Rows goal
    Rows wrong                    # the rows outside the concept that the rule still matches
    Candidate* heap
    int32_t* chosen
    Py_ssize_t n_chosen
    int32_t* lows                 # for each attribute, the codes that the rule still allows
    int32_t* highs
    int32_t* passed               # for each slot, rows from that end known not to be in the goal
    uint32_t* tallies             # zero between uses
    uint64_t* listed_bits         # for each slot, its chosen condition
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


cdef inline bint is_listed_bound(const Table* table, const Condition* condition) noexcept nogil:
    return (
        condition.bits == NULL
        and table.attributes[condition.attribute].ordered
        and condition.low < table.attributes[condition.attribute].column.missing
    )


cdef Candidate best_rare_symbol(Grower* grower, Attribute attribute) noexcept nogil:
    """Tallies the goal's rows in one pass, and reads and clears the tallies in another."""
    cdef Rows* goal = &grower.goal
    cdef Candidate other, best = Candidate(0, attribute.first)
    cdef Py_ssize_t i, w, code, n_found = 0
    cdef const Condition* conditions = grower.table.conditions + attribute.first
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
        if tallies[code] >= best.merit >> 32 and conditions[code].bits == NULL:
            other = rated(grower.table, attribute.first + code, tallies[code])
            if precedes(other, best):
                best = other
        tallies[code] = 0
    grower.work += 16 * goal.size
    return best


cdef inline Py_ssize_t count_codes(
    Grower* grower, const Attribute* attribute, Py_ssize_t low, Py_ssize_t high
) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    for i in range(attribute.starts[low], attribute.starts[high + 1]):
        count += has_bit(grower.goal.bits, attribute.rows[i])
    grower.work += 128 + 8 * (attribute.starts[high + 1] - attribute.starts[low])
    return count


cdef Candidate best_bound(Grower* grower, Py_ssize_t a, bint is_upper) noexcept nogil:
    """It gives up the outermost code that the rule allows, and all up to the goal's next row."""
    cdef const Attribute* attribute = &grower.table.attributes[a]
    cdef Py_ssize_t last = attribute.column.missing - 1, end = grower.table.n_rows - 1
    cdef Py_ssize_t low = grower.lows[a], high = min(grower.highs[a], last), at, code
    cdef int32_t* passed = grower.passed + attribute.slot + is_upper
    if low >= high:
        return Candidate(0, attribute.first)
    code = high if is_upper else low
    cdef Py_ssize_t count = grower.goal.size - count_codes(grower, attribute, code, code)
    count -= count_codes(grower, attribute, high + 1, grower.highs[a])  # missing, if still allowed
    if count == 0:
        return Candidate(0, attribute.first)
    if is_upper:
        at = min(end - passed[0], attribute.starts[high] - 1)
    else:
        at = max(passed[0], attribute.starts[low + 1])
    while not has_bit(grower.goal.bits, attribute.rows[at]):
        at += 1 - 2 * is_upper
    passed[0] = end - at if is_upper else at
    code = code_at(attribute.column, attribute.rows[at])
    return rated(grower.table, attribute.first + (code if is_upper else 2 * last - code), count)


cdef inline Candidate recount(Grower* grower, Py_ssize_t c) noexcept nogil:
    """Its merit is 0 if the condition is of no use to the rule."""
    cdef const Table* table = grower.table
    cdef const Condition* condition = &table.conditions[c]
    cdef int32_t low = grower.lows[condition.attribute], high = grower.highs[condition.attribute]
    cdef const Attribute* attribute = &table.attributes[condition.attribute]
    if low == high:
        return Candidate(0, c)
    if is_listed_bound(table, condition):
        return best_bound(grower, condition.attribute, condition.low == 0)
    if condition.bits == NULL and not attribute.ordered:
        return best_rare_symbol(grower, attribute[0])
    if condition.low <= low and high <= condition.high:
        return Candidate(0, c)
    if condition.high < low or high < condition.low:
        return Candidate(0, c)
    if condition.bits == NULL:
        return rated(table, c, count_codes(grower, attribute, condition.low, condition.high))
    grower.work += 128 + grower.goal.cost
    return rated(table, c, count_in(&grower.goal, condition.bits))


cdef Py_ssize_t list_candidates(Grower* grower, Candidate* heap) noexcept nogil:
    cdef const Table* table = grower.table
    cdef const Condition* condition
    cdef Py_ssize_t c, kind, listed_kind = -1, n = 0
    for c in range(table.n_conditions):
        condition = &table.conditions[c]
        if condition.bits == NULL:  # the first of each kind stands for the others
            kind = 3 * <Py_ssize_t>condition.attribute
            if is_listed_bound(table, condition):
                kind += 1 + (condition.low == 0)
            if kind == listed_kind:
                continue
            listed_kind = kind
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
