# The conditions that rules are made of, each with its rows, and the sets of rows that they narrow.
#
# An ordered attribute has the conditions "at most" and "at least" each level, and "missing". Any
# other has one for each code. An attribute of many codes keeps lists of rows, and bitsets only for
# its common symbols, so that memory stays linear in the table.

cdef enum:
    THREADED_CELLS = 500000
    MOST_COMMON_SYMBOLS = 128
    LONGEST_GAP = 32              # of empty words, inside a run


cdef struct Condition:
    int32_t attribute
    int32_t low
    int32_t high
    uint32_t size
    uint64_t* bits                # NULL if it has only its attribute's lists


cdef struct Attribute:
    Column column
    bint ordered
    Py_ssize_t first              # of its conditions
    Py_ssize_t stop
    Py_ssize_t slot               # -1, or where a grower makes bitsets of these lists:
    const Py_ssize_t* rows        # in the order of their codes
    const Py_ssize_t* starts      # of each code among them


cdef struct Table:
    Attribute* attributes
    Condition* conditions
    Py_ssize_t n_attributes
    Py_ssize_t n_conditions
    Py_ssize_t n_slots
    Py_ssize_t most_codes
    Py_ssize_t n_rows
    Py_ssize_t n_words            # whole strips


cdef inline Py_ssize_t count_common(
    const uint64_t* first, const uint64_t* second, Py_ssize_t n_words
) noexcept nogil:
    cdef Py_ssize_t w, count = 0
    for w in range(n_words):
        count += popcount(first[w] & second[w])
    return count


cdef inline bint overlap(
    const uint64_t* first, const uint64_t* second, Py_ssize_t n_words
) noexcept nogil:
    cdef Py_ssize_t part
    for part in range(n_words // LANES):
        if live_lanes(load(first + part * LANES) & load(second + part * LANES)):
            return True
    return False


cdef void fill_conditions(const Table* table, Attribute attribute, Buffer* scratch) noexcept nogil:
    cdef uint64_t* prefixes = <uint64_t*>reserve(
        scratch, 8 * STRIP_WORDS * (attribute.column.n_codes + 1)
    )
    if prefixes == NULL:
        return
    cdef Py_ssize_t strip, n, c, part, w
    cdef Condition* condition
    for strip in range(table.n_words // STRIP_WORDS):
        n = min(table.n_rows - strip * STRIP, STRIP)
        fill_prefixes(attribute.column, strip * STRIP, NULL, n, prefixes)
        for c in range(attribute.first, attribute.stop):
            condition = &table.conditions[c]
            for part in range(STRIP_WORDS // LANES):
                w = part * LANES
                store(
                    condition.bits + strip * STRIP_WORDS + w,
                    load(prefixes + (condition.high + 1) * STRIP_WORDS + w)
                    ^ load(prefixes + condition.low * STRIP_WORDS + w),
                )
    for c in range(attribute.first, attribute.stop):
        condition = &table.conditions[c]
        condition.size = count_common(condition.bits, condition.bits, table.n_words)


cdef inline bint has_bitset(const Table* table, Py_ssize_t c) noexcept nogil:
    cdef const Attribute* attribute = &table.attributes[table.conditions[c].attribute]
    cdef bint is_common = table.conditions[c].size > table.n_rows // MOST_COMMON_SYMBOLS + 1
    return attribute.slot < 0 or (is_common and not attribute.ordered)


cdef void fill_from_lists(const Table* table, Py_ssize_t c, uint64_t* bits) noexcept nogil:
    cdef const Condition* condition = &table.conditions[c]
    cdef const Attribute* attribute = &table.attributes[condition.attribute]
    cdef Py_ssize_t i
    memset(bits, 0, 8 * table.n_words)
    for i in range(attribute.starts[condition.low], attribute.starts[condition.high + 1]):
        bits[attribute.rows[i] >> 6] |= bit_of(attribute.rows[i])


cdef void fill_common_symbols(const Table* table, Attribute attribute) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(attribute.first, attribute.stop):
        if table.conditions[c].bits != NULL:
            fill_from_lists(table, c, table.conditions[c].bits)


cdef class Conditions:
    cdef Table table
    cdef Buffers memory
    cdef list arrays

    def __cinit__(self, CodeMatrix matrix, list ordered, Py_ssize_t n_rows, int n_threads):
        cdef Table* table = &self.table
        cdef Py_ssize_t a, c, n_bitsets = 0
        self.memory, self.arrays = Buffers(2 + n_threads), [matrix]
        table.n_attributes, table.most_codes = matrix.n_columns, matrix.most_codes
        table.n_rows, table.n_words = n_rows, (n_rows + STRIP - 1) // STRIP * STRIP_WORDS
        table.attributes = <Attribute*>reserve(
            &self.memory.items[0], matrix.n_columns * sizeof(Attribute)
        )
        self.memory.check()
        for a in range(matrix.n_columns):
            self.add_attribute(a, matrix.columns[a], ordered[a], matrix.arrays[a])
        table.conditions = <Condition*>self.memory.items[1].data

        for c in range(table.n_conditions):
            n_bitsets += has_bitset(table, c)
        self.arrays.append(aligned_words(n_bitsets * table.n_words))
        cdef uint64_t[::1] words = self.arrays[len(self.arrays) - 1]
        n_bitsets = 0
        for c in range(table.n_conditions):
            if has_bitset(table, c):
                table.conditions[c].bits = &words[n_bitsets * table.n_words]
                n_bitsets += 1
        if n_rows * matrix.n_columns < THREADED_CELLS:
            n_threads = 1
        for a in prange(table.n_attributes, nogil=True, num_threads=n_threads, schedule="guided"):
            if table.attributes[a].slot < 0:
                fill_conditions(table, table.attributes[a], &self.memory.items[2 + threadid()])
            else:
                fill_common_symbols(table, table.attributes[a])
        self.memory.check()

    cdef int add_attribute(self, Py_ssize_t a, Column column, bint ordered, codes) except -1:
        cdef Attribute attribute = Attribute(
            column, ordered, self.table.n_conditions, 0, -1, NULL, NULL
        )
        cdef Py_ssize_t code, last = column.missing - 1
        cdef const Py_ssize_t[::1] rows, starts
        if column.n_codes > FEW_CODES:
            rows = np.argsort(codes, kind="stable")
            starts = np.append(0, np.bincount(codes, minlength=column.n_codes).cumsum())
            self.arrays += [rows, starts]
            attribute.rows, attribute.starts = &rows[0], &starts[0]
            attribute.slot = self.table.n_slots
            self.table.n_slots += 1 + ordered
        if ordered:  # each side from its tightest bound, which wins a tie
            for code in range(last):
                self.add(a, attribute, 0, code)
            for code in range(last, 0, -1):
                self.add(a, attribute, code, last)
        for code in range(column.missing if ordered else 0, column.n_codes):
            self.add(a, attribute, code, code)
        attribute.stop = self.table.n_conditions
        self.table.attributes[a] = attribute
        return 0

    cdef int add(self, int32_t a, Attribute attribute, int32_t low, int32_t high) except -1:
        cdef Condition* added = <Condition*>append(&self.memory.items[1], sizeof(Condition))
        if added == NULL:
            self.memory.check()
        added[0] = Condition(a, low, high, 0, NULL)
        if attribute.slot >= 0:
            added.size = attribute.starts[high + 1] - attribute.starts[low]
        self.table.n_conditions += 1
        return 0


cdef struct Rows:
    # A bitset that only shrinks. Loops visit the runs of strips that it began with, and once it is
    # thin, its single words.
    uint64_t* bits
    int32_t* live                 # the first word and the length of each run; later, the words
    Py_ssize_t n_runs
    Py_ssize_t n_live             # -1 while there are runs
    Py_ssize_t cost               # of one visit
    Py_ssize_t size


cdef inline Py_ssize_t list_live(const uint64_t* bits, Py_ssize_t n, int32_t* live) noexcept nogil:
    cdef Py_ssize_t part, n_live = 0
    cdef unsigned found
    for part in range(n // LANES):
        found = live_lanes(load(bits + part * LANES))
        while found:
            live[n_live] = part * LANES + lowest_bit(found)
            n_live += 1
            found &= found - 1
    return n_live


cdef inline Py_ssize_t count_in(const Rows* rows, const uint64_t* bits) noexcept nogil:
    cdef Py_ssize_t i, first, count = 0
    for i in range(rows.n_runs):
        first = rows.live[2 * i]
        count += count_common(rows.bits + first, bits + first, rows.live[2 * i + 1])
    for i in range(rows.n_live):
        count += popcount(rows.bits[rows.live[i]] & bits[rows.live[i]])
    return count


cdef void narrow(Rows* rows, const uint64_t* bits, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t i, w, first, size = 0, n_live = 0
    cdef uint64_t* own = rows.bits
    if rows.n_live < 0:
        for i in range(rows.n_runs):
            first = rows.live[2 * i]
            for w in range(first, first + rows.live[2 * i + 1]):
                own[w] &= bits[w]
                size += popcount(own[w])
        if size * LANES < rows.cost:
            rows.n_runs, rows.n_live = 0, list_live(own, n_words, rows.live)
    else:
        for i in range(rows.n_live):
            w = rows.live[i]
            own[w] &= bits[w]
            size += popcount(own[w])
            rows.live[n_live] = w
            n_live += own[w] != 0
        rows.n_live, rows.cost = n_live, LANES * n_live
    rows.size = size


cdef void start_from(Rows* rows, const uint64_t* bits, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t strip, first, stop = -STRIP
    memcpy(rows.bits, bits, 8 * n_words)
    rows.n_runs, rows.n_live, rows.cost = 0, -1, 0
    for strip in range(n_words // STRIP_WORDS):
        first = strip * STRIP_WORDS
        if overlap(bits + first, bits + first, STRIP_WORDS):
            if first - stop > LONGEST_GAP:
                rows.live[2 * rows.n_runs], rows.live[2 * rows.n_runs + 1] = first, 0
                rows.n_runs, stop = rows.n_runs + 1, first
            rows.live[2 * rows.n_runs - 1] += first + STRIP_WORDS - stop
            rows.cost += first + STRIP_WORDS - stop
            stop = first + STRIP_WORDS
    narrow(rows, bits, n_words)
