# Finding the best condition to add to a rule.
#
# LEM2 takes the condition that holds for the most rows of its goal. Those counts only fall, within
# a rule and from one rule to the next, so old counts are upper bounds, and only those that could
# still win are counted again. An attribute that keeps lists is one candidate, its best rare symbol,
# or two, its best bound on each side.

cdef struct Candidate:
    uint64_t merit                # rows of the goal, and then the fewer rows in all the better
    Py_ssize_t condition


cdef struct Grower:
    Search search                 # its conditions are those of the rule
    const Table* table
    Goal goal
    Cells* cells                  # of the goal, or NULL while that is over the table's rows
    const uint64_t* uncovered
    uint64_t* merits              # of each candidate, at most
    int32_t* chosen
    int32_t* lows                 # for each attribute, the codes that the rule still allows
    int32_t* highs
    int32_t* passed               # for each slot, rows from that end known not to be in the goal
    uint32_t* tallies             # zero between uses
    int32_t* listed
    Buffer* scratch
    Buffer* spare                 # the state of the last concept, for the next
    int64_t work
    char apart[128]


cdef inline bint precedes(Candidate first, Candidate second) noexcept nogil:
    return (first.merit > second.merit) | (
        (first.merit == second.merit) & (first.condition < second.condition)
    )


cdef inline Candidate rated(const Table* table, Py_ssize_t c, uint64_t count) noexcept nogil:
    return Candidate(count << 32 | (UINT32_MAX - table.conditions[c].size) if count else 0, c)


include "rule_symbols.pxi"


cdef inline Py_ssize_t count_codes(
    Grower* grower, const Attribute* attribute, Py_ssize_t low, Py_ssize_t high
) noexcept nogil:
    cdef Lists lists = attribute.lists
    cdef Py_ssize_t i, count = 0
    for i in range(lists.starts[low], lists.starts[high + 1]):
        count += has_bit(grower.goal.bits, lists.rows[i])
    grower.work += 128 + 8 * (lists.starts[high + 1] - lists.starts[low])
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
        at = min(end - passed[0], attribute.lists.starts[high] - 1)
    else:
        at = max(passed[0], attribute.lists.starts[low + 1])
    while not has_bit(grower.goal.bits, attribute.lists.rows[at]):
        at += 1 - 2 * is_upper
    passed[0] = end - at if is_upper else at
    code = code_at(attribute.column, attribute.lists.rows[at])
    return rated(grower.table, attribute.first + (code if is_upper else 2 * last - code), count)


cdef inline bint narrows(const Grower* grower, const Condition* condition) noexcept nogil:
    """Whether it keeps some of the codes that the rule allows, and not all."""
    cdef int32_t low = grower.lows[condition.attribute], high = grower.highs[condition.attribute]
    return (
        ((low < condition.low) | (condition.high < high))
        & (low <= condition.high) & (condition.low <= high)
    )


cdef inline Candidate recount_bitset(Grower* grower, Py_ssize_t number) noexcept nogil:
    cdef Py_ssize_t c = grower.table.candidates[number]
    if not narrows(grower, &grower.table.conditions[c]):
        return Candidate(0, c)
    grower.work += 128 + STRIP_WORDS * grower.goal.n_parts
    return rated(grower.table, c, count_in(&grower.goal, number))


cdef Candidate recount_listed(Grower* grower, Py_ssize_t c) noexcept nogil:
    """The best of the conditions that this one stands for."""
    cdef const Condition* condition = &grower.table.conditions[c]
    cdef const Attribute* attribute = &grower.table.attributes[condition.attribute]
    if grower.lows[condition.attribute] == grower.highs[condition.attribute]:
        return Candidate(0, c)
    if not attribute.ordered:
        return best_rare_symbol(grower, attribute)
    if is_listed_bound(grower.table, condition):
        return best_bound(grower, condition.attribute, condition.low == 0)
    if not narrows(grower, condition):
        return Candidate(0, c)
    return rated(grower.table, c, count_codes(grower, attribute, condition.low, condition.high))


cdef inline Py_ssize_t merit_words(const Table* table) noexcept nogil:
    return (table.n_candidates + 63) // 64 * 64


cdef inline uint64_t words_at_least(const uint64_t* words, uint64_t least) noexcept nogil:
    """A bit for each of 64 words."""
    cdef uint8_t is_below[64]
    cdef Py_ssize_t i
    for i in range(64):
        is_below[i] = words[i] < least
    return bytes_at_most(is_below, 0)


cdef Candidate best_candidate(Grower* grower, uint64_t* merits) noexcept nogil:
    """Its merit is 0 if no condition is of use. The dear counts, those in lists, come last."""
    cdef const Table* table = grower.table
    cdef Py_ssize_t i, j, top = 0
    cdef uint64_t most = 0, rivals
    cdef Candidate fresh, best = Candidate(0, 0)
    for i in range(table.n_bitsets):
        most = max(most, merits[i])
    if most:
        while (rivals := words_at_least(merits + top, most)) == 0:
            top += 64
        top += lowest_bit(rivals)
        best = recount_bitset(grower, top)
        merits[top] = 0
        most = best.merit
        for j in range((table.n_bitsets + 63) // 64):
            rivals = words_at_least(merits + 64 * j, max(best.merit, <uint64_t>1))
            rivals &= first_bits(table.n_bitsets - 64 * j)
            while rivals:
                i = 64 * j + lowest_bit(rivals)
                rivals &= rivals - 1
                if merits[i] >= best.merit:
                    fresh = recount_bitset(grower, i)
                    merits[i] = fresh.merit
                    if fresh.merit >= best.merit and precedes(fresh, best):
                        best = fresh
        merits[top] = most
    for i in range(table.n_bitsets, table.n_candidates):
        if merits[i] >= max(best.merit, <uint64_t>1):
            fresh = recount_listed(grower, table.candidates[i])
            merits[i] = fresh.merit
            if precedes(fresh, best):
                best = fresh
    grower.work += 2 * table.n_candidates
    return best
