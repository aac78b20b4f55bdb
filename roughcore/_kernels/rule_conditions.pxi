# The conditions that rules are made of, each with its rows.
#
# An ordered attribute has the conditions "at most" and "at least" each level, and "missing". Any
# other has one for each code. An attribute of many codes keeps lists of rows, and bitsets only for
# its common symbols, so that memory stays linear in the table.

cdef enum:
    THREADED_CELLS = 500000
    MOST_COMMON_SYMBOLS = 128
    OTHER_BUFFERS = 8             # than those of the attributes' lists


cdef struct Condition:
    int32_t attribute
    int32_t low
    int32_t high
    uint32_t size
    Py_ssize_t bitset             # its number, or -1 if it has only its attribute's lists


cdef struct Lists:
    const int32_t* rows           # in the order of their codes
    const int32_t* starts         # of each code among them


cdef struct Attribute:
    Column column
    bint ordered
    Py_ssize_t first              # of its conditions
    Py_ssize_t stop
    Py_ssize_t slot               # -1 without lists, or its place in arrays about those with them
    Lists lists


cdef struct Bitsets:
    uint64_t* words
    Py_ssize_t stride             # whole strips


cdef struct Table:
    Attribute* attributes
    Condition* conditions
    int32_t* candidates           # the condition of each bitset, then one of each listed kind
    Bitsets bitsets
    uint64_t* summaries           # for each bitset, a bit for each strip in which it has a row
    Py_ssize_t n_attributes
    Py_ssize_t n_conditions
    Py_ssize_t n_bitsets
    Py_ssize_t n_candidates
    Py_ssize_t n_slots
    Py_ssize_t most_codes
    Py_ssize_t n_rows
    Py_ssize_t n_words
    Py_ssize_t n_summary_words
    bint has_listed_bounds


cdef inline Py_ssize_t words_for(Py_ssize_t n_rows) noexcept nogil:
    return (n_rows + STRIP - 1) // STRIP * STRIP_WORDS


cdef inline uint64_t* bitset_at(Bitsets bitsets, Py_ssize_t number) noexcept nogil:
    return bitsets.words + number * bitsets.stride


cdef inline bint is_rare(const Table* table, const Condition* condition) noexcept nogil:
    return condition.size <= table.n_rows // MOST_COMMON_SYMBOLS + 1


cdef inline bint is_listed_bound(const Table* table, const Condition* condition) noexcept nogil:
    return (
        condition.bitset < 0
        and table.attributes[condition.attribute].ordered
        and condition.low < table.attributes[condition.attribute].column.missing
    )


cdef inline bint is_empty(const uint64_t* words, Py_ssize_t n_words) noexcept nogil:
    cdef lanes_t anything = splat(0)
    cdef Py_ssize_t part
    for part in range(n_words // LANES):
        anything = anything | load(words + part * LANES)
    return live_lanes(anything) == 0


cdef Py_ssize_t summarize(
    const Table* table, const uint64_t* bits, uint64_t* summary
) noexcept nogil:
    """Also counts the rows."""
    cdef Py_ssize_t strip, w, count = 0
    memset(summary, 0, 8 * table.n_summary_words)
    for strip in range(table.n_words // STRIP_WORDS):
        if not is_empty(bits + strip * STRIP_WORDS, STRIP_WORDS):
            summary[strip >> 6] |= bit_of(strip)
    for w in range(table.n_words):
        count += popcount(bits[w])
    return count


cdef void fill_bitsets(
    const Table* table, Attribute attribute, const int32_t* rows, Py_ssize_t n_rows,
    Bitsets target, Buffer* scratch,
) noexcept nogil:
    """The attribute's bitsets over these rows, or without them over the whole table."""
    cdef Py_ssize_t strip, first, c, i, part, w
    cdef const Condition* condition
    if attribute.slot >= 0:
        for c in range(attribute.first, attribute.stop):
            if table.conditions[c].bitset >= 0:
                memset(bitset_at(target, table.conditions[c].bitset), 0, 8 * target.stride)
        for i in range(0 if attribute.ordered else n_rows):
            c = attribute.first + code_at(attribute.column, rows[i] if rows != NULL else i)
            if table.conditions[c].bitset >= 0:
                bitset_at(target, table.conditions[c].bitset)[i >> 6] |= bit_of(i)
        return
    cdef uint64_t* prefixes = <uint64_t*>reserve(
        scratch, 8 * STRIP_WORDS * (attribute.column.n_codes + 1)
    )
    for strip in range(target.stride // STRIP_WORDS if prefixes != NULL else 0):
        first = strip * STRIP
        fill_prefixes(
            attribute.column, first, rows + first if rows != NULL else NULL,
            min(n_rows - first, STRIP), prefixes,
        )
        for c in range(attribute.first, attribute.stop):
            condition = &table.conditions[c]
            for part in range(STRIP_WORDS // LANES):
                w = part * LANES
                store(
                    bitset_at(target, condition.bitset) + strip * STRIP_WORDS + w,
                    load(prefixes + (condition.high + 1) * STRIP_WORDS + w)
                    ^ load(prefixes + condition.low * STRIP_WORDS + w),
                )


cdef void fill_conditions(const Table* table, Attribute attribute, Buffer* scratch) noexcept nogil:
    cdef Py_ssize_t c, number
    fill_bitsets(table, attribute, NULL, table.n_rows, table.bitsets, scratch)
    for c in range(attribute.first, attribute.stop):
        number = table.conditions[c].bitset
        if number >= 0:
            table.conditions[c].size = summarize(
                table, bitset_at(table.bitsets, number),
                table.summaries + number * table.n_summary_words,
            )


cdef class Conditions:
    cdef Table table
    cdef Buffers memory
    cdef Py_ssize_t n_taken
    cdef CodeMatrix matrix

    def __cinit__(self, CodeMatrix matrix, list ordered, Py_ssize_t n_rows, int n_threads):
        cdef Table* table = &self.table
        cdef Py_ssize_t a
        cdef Buffers scratch = Buffers(n_threads)
        self.matrix, self.memory = matrix, Buffers(matrix.n_columns + OTHER_BUFFERS)
        self.n_taken = 1  # the first grows with the conditions
        table.n_attributes, table.most_codes = matrix.n_columns, matrix.most_codes
        table.n_rows, table.n_words = n_rows, words_for(n_rows)
        table.n_summary_words = (table.n_words // STRIP_WORDS + 63) // 64
        table.attributes = <Attribute*>self.take(matrix.n_columns * sizeof(Attribute))
        for a in range(matrix.n_columns):
            self.add_attribute(a, matrix.columns[a], ordered[a])
        table.conditions = <Condition*>self.memory.items[0].data
        table.bitsets = Bitsets(
            <uint64_t*>self.take(8 * table.n_bitsets * table.n_words), table.n_words
        )
        table.summaries = <uint64_t*>self.take(8 * table.n_bitsets * table.n_summary_words)
        self.list_candidates()
        if n_rows * matrix.n_columns < THREADED_CELLS:
            n_threads = 1
        for a in prange(table.n_attributes, nogil=True, num_threads=n_threads, schedule="guided"):
            fill_conditions(table, table.attributes[a], &scratch.items[threadid()])
        scratch.check()

    cdef void* take(self, Py_ssize_t n_bytes) except NULL:
        assert self.n_taken < self.memory.count
        self.n_taken += 1
        return allocate(self.memory, self.n_taken - 1, n_bytes)

    cdef Lists list_rows(self, Column column) except *:
        cdef Py_ssize_t row, code, n_rows = self.table.n_rows
        cdef int32_t* rows = <int32_t*>self.take(4 * (n_rows + column.n_codes + 2))
        cdef int32_t* starts = rows + n_rows
        memset(starts, 0, 4 * (column.n_codes + 2))
        for row in range(n_rows):
            starts[code_at(column, row) + 2] += 1
        for code in range(column.n_codes):
            starts[code + 2] += starts[code + 1]
        for row in range(n_rows):
            code = code_at(column, row) + 1
            rows[starts[code]] = row
            starts[code] += 1
        return Lists(rows, starts)

    cdef int list_candidates(self) except -1:
        cdef Table* table = &self.table
        cdef const Condition* condition
        cdef Py_ssize_t c, kind, last_kind = -1
        table.candidates = <int32_t*>self.take(4 * (table.n_bitsets + 2 * table.n_slots))
        table.n_candidates = table.n_bitsets
        for c in range(table.n_conditions):
            condition = &table.conditions[c]
            if condition.bitset >= 0:
                table.candidates[condition.bitset] = c
                continue
            kind = 3 * <Py_ssize_t>condition.attribute
            if is_listed_bound(table, condition):
                kind += 1 + (condition.low == 0)
            if kind != last_kind:
                table.candidates[table.n_candidates], last_kind = c, kind
                table.n_candidates += 1
        return 0

    cdef int add_attribute(self, Py_ssize_t a, Column column, bint ordered) except -1:
        cdef Attribute attribute = Attribute(
            column, ordered, self.table.n_conditions, 0, -1, Lists(NULL, NULL)
        )
        cdef Py_ssize_t code, last = column.missing - 1
        if column.n_codes > FEW_CODES:
            attribute.slot, attribute.lists = self.table.n_slots, self.list_rows(column)
            self.table.n_slots += 1 + ordered
            self.table.has_listed_bounds |= ordered
        if ordered:  # each side from its tightest bound, which wins a tie
            for code in range(last):
                self.add(a, &attribute, 0, code)
            for code in range(last, 0, -1):
                self.add(a, &attribute, code, last)
        for code in range(column.missing if ordered else 0, column.n_codes):
            self.add(a, &attribute, code, code)
        attribute.stop = self.table.n_conditions
        self.table.attributes[a] = attribute
        return 0

    cdef int add(self, int32_t a, const Attribute* attribute, int32_t low, int32_t high) except -1:
        cdef Condition* added = <Condition*>append(&self.memory.items[0], sizeof(Condition))
        if added == NULL:
            self.memory.check()
        added[0] = Condition(a, low, high, 0, -1)
        if attribute.slot >= 0:
            added.size = attribute.lists.starts[high + 1] - attribute.lists.starts[low]
        if attribute.slot < 0 or not (attribute.ordered or is_rare(&self.table, added)):
            added.bitset = self.table.n_bitsets
            self.table.n_bitsets += 1
        self.table.n_conditions += 1
        return 0
