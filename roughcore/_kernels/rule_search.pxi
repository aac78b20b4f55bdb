# Finding the rows of a set that meet some conditions, a strip at a time.
#
# While a rule is made, it only matters whether it still matches a wrong row. So a search stops at
# the first match, and goes on from there once a new condition has ruled that out. It skips the
# strips in which some condition has no row, and with a rare condition it tries only its rows.

cdef enum:
    LISTED_TOGETHER = 128


cdef struct Rows:
    uint64_t* bits
    uint64_t* summary


cdef struct Search:
    uint64_t matches[STRIP_WORDS]
    Py_ssize_t strip              # of the matches
    const Table* table
    Rows among
    int32_t* conditions
    Py_ssize_t n_conditions
    const uint64_t** bitsets      # of those that have one
    Py_ssize_t n_bitsets
    const Condition* rarest       # of the rare conditions, or NULL
    Py_ssize_t next               # place in the list of the rarest, or word of the summaries
    uint64_t strips_left          # in the word before that
    int32_t sifted[LISTED_TOGETHER]  # rows before that place that met the conditions then
    Py_ssize_t n_sifted
    bint is_stricter              # than it was then
    int64_t work


cdef Py_ssize_t sift_rows(
    Search* search, const uint64_t* among, const int32_t* rows, Py_ssize_t n, int32_t* kept
) noexcept nogil:
    """Those that meet the conditions, by one condition at a time, which needs no branches."""
    cdef const Table* table = search.table
    cdef const Condition* condition
    cdef const uint64_t* bits
    cdef Column column
    cdef Py_ssize_t i, k, n_kept = 0
    cdef uint32_t low, span
    search.work += 64 + 24 * n
    for i in range(n):
        kept[n_kept] = rows[i]
        n_kept += has_bit(among, kept[n_kept])
    for k in range(search.n_conditions - 1, -1, -1):
        condition, n, n_kept = &table.conditions[search.conditions[k]], n_kept, 0
        if n == 0:
            break
        if condition.bitset >= 0:
            bits = bitset_at(table.bitsets, condition.bitset)
            for i in range(n):
                kept[n_kept] = kept[i]
                n_kept += has_bit(bits, kept[n_kept])
        else:
            column = table.attributes[condition.attribute].column
            low, span = condition.low, condition.high - condition.low
            for i in range(n):
                kept[n_kept] = kept[i]
                n_kept += code_at(column, kept[n_kept]) - low <= span
    return n_kept


cdef void compare_codes(Search* search, Py_ssize_t c) noexcept nogil:
    """Narrows the matches to a condition that has no bitset."""
    cdef const Table* table = search.table
    cdef const Condition* condition = &table.conditions[c]
    cdef Column column = table.attributes[condition.attribute].column
    cdef uint32_t low = condition.low, span = condition.high - condition.low
    cdef uint8_t fails[64]
    cdef Py_ssize_t w, i, first
    cdef uint64_t word
    for w in range(STRIP_WORDS):
        word, first = search.matches[w], search.strip * STRIP + 64 * w
        if popcount(word) > 2 and first + 64 <= table.n_rows:
            for i in range(64):
                fails[i] = code_at(column, first + i) - low > span
            search.matches[w] &= bytes_at_most(fails, 0)
            continue
        while word:
            i = lowest_bit(word)
            search.matches[w] ^= <uint64_t>(code_at(column, first + i) - low > span) << i
            word &= word - 1
    search.work += 256


cdef inline void note(Search* search, Py_ssize_t c) noexcept nogil:
    cdef const Table* table = search.table
    cdef const Condition* condition = &table.conditions[c]
    if condition.bitset >= 0:
        search.bitsets[search.n_bitsets] = bitset_at(table.bitsets, condition.bitset)
        search.n_bitsets += 1
    elif is_rare(table, condition):
        if search.rarest == NULL or condition.size < search.rarest.size:
            search.rarest, search.n_sifted = condition, 0
            search.next = table.attributes[condition.attribute].lists.starts[condition.low]


cdef void begin(Search* search, Rows among, Py_ssize_t n_conditions) noexcept nogil:
    """Starts anew, with the first so many of the conditions."""
    cdef Py_ssize_t i
    search.among, search.n_conditions, search.n_bitsets = among, n_conditions, 0
    search.rarest, search.strip, search.next, search.strips_left = NULL, 0, 0, 0
    memset(search.matches, 0, 8 * STRIP_WORDS)
    for i in range(n_conditions):
        note(search, search.conditions[i])


cdef inline void forget(Search* search, Py_ssize_t at) noexcept nogil:
    """Leaves out a condition that the next one implies."""
    cdef Py_ssize_t i
    search.n_conditions -= 1
    memmove(search.conditions + at, search.conditions + at + 1, 4 * (search.n_conditions - at))
    search.n_bitsets = 0
    for i in range(search.n_conditions):
        note(search, search.conditions[i])


cdef void require(Search* search, Py_ssize_t c) noexcept nogil:
    cdef const Table* table = search.table
    cdef Py_ssize_t w, part, number = table.conditions[c].bitset
    search.conditions[search.n_conditions] = c
    search.n_conditions += 1
    search.is_stricter = True
    note(search, c)
    if number < 0:
        compare_codes(search, c)
        return
    cdef const uint64_t* bits = bitset_at(table.bitsets, number) + search.strip * STRIP_WORDS
    for part in range(STRIP_WORDS // LANES):
        w = part * LANES
        store(search.matches + w, load(search.matches + w) & load(bits + w))
    search.strips_left &= table.summaries[number * table.n_summary_words + (search.strip >> 6)]


cdef inline bint next_listed(Search* search) noexcept nogil:
    cdef Lists lists = search.table.attributes[search.rarest.attribute].lists
    cdef Py_ssize_t n, row, stop = lists.starts[search.rarest.high + 1]
    cdef int32_t* sifted = search.sifted
    if search.n_sifted and search.is_stricter:
        search.n_sifted = sift_rows(search, search.among.bits, sifted, search.n_sifted, sifted)
    search.is_stricter = False
    while search.n_sifted == 0:
        if search.next == stop:
            return False
        n = min(stop - search.next, LISTED_TOGETHER)
        search.n_sifted = sift_rows(search, search.among.bits, lists.rows + search.next, n, sifted)
        search.next += n
    search.n_sifted -= 1
    row = sifted[search.n_sifted]
    memset(search.matches, 0, 8 * STRIP_WORDS)
    search.strip, search.matches[row % STRIP // 64] = row // STRIP, bit_of(row)
    return True


cdef inline bint matches_strip(Search* search) noexcept nogil:
    cdef const Table* table = search.table
    cdef lanes_t met[STRIP_WORDS]
    cdef lanes_t anything
    cdef Py_ssize_t i, part, first = search.strip * STRIP_WORDS
    search.work += STRIP_WORDS * (search.n_conditions + 2)
    for part in range(STRIP_WORDS // LANES):
        met[part] = load(search.among.bits + first + part * LANES)
    for i in range(search.n_bitsets):
        for part in range(STRIP_WORDS // LANES):
            met[part] = met[part] & load(search.bitsets[i] + first + part * LANES)
    anything = splat(0)
    for part in range(STRIP_WORDS // LANES):
        anything = anything | met[part]
    if not live_lanes(anything):
        return False
    for part in range(STRIP_WORDS // LANES):
        store(search.matches + part * LANES, met[part])
    for i in range(search.n_conditions if search.n_bitsets < search.n_conditions else 0):
        if table.conditions[search.conditions[i]].bitset < 0:
            compare_codes(search, search.conditions[i])
            if is_empty(search.matches, STRIP_WORDS):
                return False
    return True


cdef bint next_matches(Search* search) noexcept nogil:
    cdef const Table* table = search.table
    cdef Py_ssize_t i, number
    cdef uint64_t strips = search.strips_left
    if search.rarest != NULL:
        return next_listed(search)
    while True:
        while strips:
            search.strip = 64 * (search.next - 1) + lowest_bit(strips)
            strips &= strips - 1
            if matches_strip(search):
                search.strips_left = strips
                return True
        if search.next == table.n_summary_words:
            return False
        strips = search.among.summary[search.next]
        for i in range(search.n_conditions):
            number = table.conditions[search.conditions[i]].bitset
            if number >= 0:
                strips &= table.summaries[number * table.n_summary_words + search.next]
        search.next += 1


cdef inline bint has_match(Search* search) noexcept nogil:
    return not is_empty(search.matches, STRIP_WORDS) or next_matches(search)
