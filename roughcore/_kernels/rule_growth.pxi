# One rule: adding its conditions, and dropping those that it does not need.

cdef inline void restrict_to(Grower* grower, const Condition* condition) noexcept nogil:
    grower.lows[condition.attribute] = max(grower.lows[condition.attribute], condition.low)
    grower.highs[condition.attribute] = min(grower.highs[condition.attribute], condition.high)


cdef inline void allow_all(Grower* grower, Py_ssize_t a) noexcept nogil:
    grower.lows[a], grower.highs[a] = 0, grower.table.attributes[a].column.n_codes - 1


cdef inline void give_up_codes(
    Grower* grower, Lists lists, Py_ssize_t low, Py_ssize_t high
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(lists.starts[low], lists.starts[high + 1]):
        grower.goal.bits[lists.rows[i] >> 6] &= ~bit_of(lists.rows[i])
    grower.work += 8 * (lists.starts[high + 1] - lists.starts[low])


cdef void impose(Grower* grower, Candidate best) noexcept nogil:
    """Narrows the goal to the condition that the search was last given."""
    cdef const Table* table = grower.table
    cdef const Condition* condition = &table.conditions[best.condition]
    cdef Lists lists = table.attributes[condition.attribute].lists
    cdef Py_ssize_t low = grower.lows[condition.attribute], high = grower.highs[condition.attribute]
    cdef Py_ssize_t i, size = best.merit >> 32
    restrict_to(grower, condition)
    if size == grower.goal.size:
        return
    if condition.bitset >= 0:
        grower.work += 2 * STRIP_WORDS * grower.goal.n_parts
        narrow(&grower.goal, condition.bitset, size)
    elif is_listed_bound(table, condition):
        give_up_codes(grower, lists, low, max(condition.low, low) - 1)
        give_up_codes(grower, lists, min(condition.high, high) + 1, high)
        grower.goal.size = size
    else:
        clear(&grower.goal, table.bitsets)
        grower.cells = NULL
        for i in range(list_symbol(grower, condition)):
            add_row(&grower.goal, grower.listed[i])


cdef inline void drop_looser_bound(Grower* grower, const Condition* condition) noexcept nogil:
    cdef Search* search = &grower.search
    cdef const Condition* other
    cdef Py_ssize_t i, a = condition.attribute
    if grower.highs[a] - grower.lows[a] + 1 == grower.table.attributes[a].column.n_codes:
        return
    for i in range(search.n_conditions):
        other = &grower.table.conditions[search.conditions[i]]
        if (other.attribute == a) & ((other.low == 0) == (condition.low == 0)):
            forget(search, i)
            return


cdef void grow_by_lem2(Grower* grower, Rows outside, uint64_t* first_merits) noexcept nogil:
    """The concept is a union of blocks, so the conditions cannot run out."""
    cdef Search* search = &grower.search
    cdef Py_ssize_t i
    begin(search, outside, 0)
    cdef Candidate best = best_candidate(grower, first_merits)
    memcpy(grower.merits, first_merits, 8 * grower.table.n_candidates)
    while has_match(search):
        if search.n_conditions:
            impose(grower, best)
            best = best_candidate(grower, grower.merits)
        drop_looser_bound(grower, &grower.table.conditions[best.condition])
        require(search, best.condition)
    for i in range(search.n_conditions):
        allow_all(grower, grower.table.conditions[search.conditions[i]].attribute)
    memset(grower.passed, 0, 4 * grower.table.n_slots)


cdef void describe_row(Grower* grower, Rows outside, Py_ssize_t row) noexcept nogil:
    """The conditions that say exactly what the row holds."""
    cdef Py_ssize_t a, code, n_levels
    cdef Attribute attribute
    begin(&grower.search, outside, 0)
    for a in range(grower.table.n_attributes):
        attribute = grower.table.attributes[a]
        code, n_levels = code_at(attribute.column, row), attribute.column.missing
        if not attribute.ordered:
            require(&grower.search, attribute.first + code)
        elif code == n_levels:
            require(&grower.search, attribute.stop - 1)
        else:
            if code < n_levels - 1:
                require(&grower.search, attribute.first + code)
            if code > 0:
                require(&grower.search, attribute.first + 2 * (n_levels - 1) - code)


cdef void shorten(Grower* grower, Rows outside) noexcept nogil:
    """Drops each condition in turn if the others do.

    The next to stay is found in one search: add to those kept, from the last condition backwards,
    until no wrong row is left.
    """
    cdef Search* search = &grower.search
    cdef Py_ssize_t needed, first = 0, n_kept = 0, n = search.n_conditions
    memcpy(grower.chosen, search.conditions, 4 * n)
    while first < n:
        begin(search, outside, n_kept)
        needed = n
        while needed > first and has_match(search):
            needed -= 1
            require(search, grower.chosen[needed])
        if needed == n:
            break
        search.conditions[n_kept] = grower.chosen[needed]
        first, n_kept = needed + 1, n_kept + 1
    search.n_conditions = n_kept
