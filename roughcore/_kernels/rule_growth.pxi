# One rule: adding its conditions, and dropping those that it does not need.

cdef inline uint64_t* bits_of(const Grower* grower, Py_ssize_t c) noexcept nogil:
    """The rows of a condition that the rule has."""
    cdef const Table* table = grower.table
    cdef const Condition* condition = &table.conditions[c]
    if condition.bits != NULL:
        return condition.bits
    cdef const Attribute* attribute = &table.attributes[condition.attribute]
    cdef Py_ssize_t slot = attribute.slot + (attribute.ordered and condition.low == 0)
    return grower.listed_bits + slot * table.n_words


cdef inline void make_bits(Grower* grower, Py_ssize_t c) noexcept nogil:
    grower.work += 4 * grower.table.n_words
    if grower.table.conditions[c].bits == NULL:
        fill_from_lists(grower.table, c, bits_of(grower, c))
        grower.work += 8 * <int64_t>grower.table.conditions[c].size


cdef void give_up_codes(
    Grower* grower, const Attribute* attribute, Py_ssize_t low, Py_ssize_t high
) noexcept nogil:
    cdef Py_ssize_t i, row, n_goal = 0, n_wrong = 0
    cdef uint64_t* goal = grower.goal.bits
    cdef uint64_t* wrong = grower.wrong.bits
    for i in range(attribute.starts[low], attribute.starts[high + 1]):
        row = attribute.rows[i]
        n_goal += has_bit(goal, row)
        n_wrong += has_bit(wrong, row)
        goal[row >> 6] &= ~bit_of(row)
        wrong[row >> 6] &= ~bit_of(row)
    grower.goal.size -= n_goal
    grower.wrong.size -= n_wrong
    grower.work += 16 * (attribute.starts[high + 1] - attribute.starts[low])


cdef void impose(Grower* grower, Candidate best) noexcept nogil:
    """Narrows the goal and the wrong rows to a condition that is about to be chosen."""
    cdef const Condition* condition = &grower.table.conditions[best.condition]
    cdef Py_ssize_t a = condition.attribute
    cdef const Attribute* attribute = &grower.table.attributes[a]
    cdef Py_ssize_t low = grower.lows[a], high = grower.highs[a]
    if is_listed_bound(grower.table, condition):
        give_up_codes(grower, attribute, low, max(condition.low, low) - 1)
        give_up_codes(grower, attribute, min(condition.high, high) + 1, high)
        return
    make_bits(grower, best.condition)
    narrow(&grower.wrong, bits_of(grower, best.condition), grower.table.n_words)
    if grower.wrong.size and <Py_ssize_t>(best.merit >> 32) < grower.goal.size:
        narrow(&grower.goal, bits_of(grower, best.condition), grower.table.n_words)


cdef inline void choose(Grower* grower, Py_ssize_t c) noexcept nogil:
    grower.chosen[grower.n_chosen] = c
    grower.n_chosen += 1
    restrict_to(grower, &grower.table.conditions[c])


cdef inline void restrict_to(Grower* grower, const Condition* condition) noexcept nogil:
    grower.lows[condition.attribute] = max(grower.lows[condition.attribute], condition.low)
    grower.highs[condition.attribute] = min(grower.highs[condition.attribute], condition.high)


cdef inline void allow_all(Grower* grower, Py_ssize_t a) noexcept nogil:
    grower.lows[a], grower.highs[a] = 0, grower.table.attributes[a].column.n_codes - 1


cdef void grow_by_lem2(
    Grower* grower, const uint64_t* outside, Candidate* waiting, Py_ssize_t* n_waiting
) noexcept nogil:
    """The concept is a union of blocks, so the conditions cannot run out."""
    cdef Py_ssize_t n, n_words = grower.table.n_words
    start_from(&grower.wrong, outside, n_words)
    n = n_waiting[0] = raise_best(grower, waiting, n_waiting[0])
    memcpy(grower.heap, waiting, n * sizeof(Candidate))
    while grower.wrong.size:
        impose(grower, grower.heap[0])
        choose(grower, grower.heap[0].condition)
        if grower.wrong.size:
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
                choose(grower, attribute.first + 2 * (n_levels - 1) - code)


cdef inline void intersect(
    uint64_t* target, const uint64_t* first, const uint64_t* second, Py_ssize_t n_words
) noexcept nogil:
    cdef Py_ssize_t part
    for part in range(n_words // LANES):
        store(target + part * LANES, load(first + part * LANES) & load(second + part * LANES))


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
        make_bits(grower, chosen[i])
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
