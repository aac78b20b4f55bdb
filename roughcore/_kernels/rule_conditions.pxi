# The conditions that rules are made of, each with its rows, and the sets of rows that they narrow.
#
# An ordered attribute has the conditions "at most" and "at least" each level, and "missing". Any
# other has one for each code. An attribute of many symbols keeps lists of rows instead of bitsets,
# so that memory stays linear in the table.

cdef enum:
    THREADED_CELLS = 500000

MOST_SYMBOLS_AS_BITS = FEW_CODES


cdef struct Condition:
    int32_t attribute
    int32_t low
    int32_t high
    uint32_t size
    uint64_t* bits                # or NULL, and then:
    const Py_ssize_t* rows


cdef struct Attribute:
    Column column
    bint ordered
    Py_ssize_t first              # of its conditions
    Py_ssize_t stop
    Py_ssize_t slot               # its number among the attributes that keep lists, or -1


cdef struct Table:
    Attribute* attributes
    Condition* conditions
    Py_ssize_t n_attributes
    Py_ssize_t n_conditions
    Py_ssize_t n_listed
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
            n_bitsets += self.add_attribute(a, matrix.columns[a], ordered[a], matrix.arrays[a])
        table.conditions = <Condition*>self.memory.items[1].data

        self.arrays.append(aligned_words(n_bitsets * table.n_words))
        cdef uint64_t[::1] words = self.arrays[len(self.arrays) - 1]
        n_bitsets = 0
        for c in range(table.n_conditions):
            if table.conditions[c].rows == NULL:
                table.conditions[c].bits = &words[n_bitsets * table.n_words]
                n_bitsets += 1
        if n_rows * matrix.n_columns < THREADED_CELLS:
            n_threads = 1
        for a in prange(table.n_attributes, nogil=True, num_threads=n_threads, schedule="guided"):
            if table.attributes[a].slot < 0:
                fill_conditions(table, table.attributes[a], &self.memory.items[2 + threadid()])
        self.memory.check()

    cdef Py_ssize_t add_attribute(self, Py_ssize_t a, Column column, bint ordered, codes) except -1:
        """Returns how many bitsets it needs."""
        cdef Py_ssize_t code, start = 0, first = self.table.n_conditions, slot = -1
        cdef const Py_ssize_t[::1] rows, sizes
        ordered = ordered and column.missing > 2
        if ordered:
            for code in range(column.missing - 1):
                self.add(Condition(a, 0, code, 0, NULL, NULL))
            for code in range(1, column.missing):
                self.add(Condition(a, code, column.missing - 1, 0, NULL, NULL))
            if column.n_codes > column.missing:
                self.add(Condition(a, column.missing, column.missing, 0, NULL, NULL))
        elif column.n_codes <= FEW_CODES:
            for code in range(column.n_codes):
                self.add(Condition(a, code, code, 0, NULL, NULL))
        else:
            rows, sizes = np.argsort(codes), np.bincount(codes, minlength=column.n_codes)
            self.arrays.append(rows)
            for code in range(column.n_codes):
                self.add(Condition(a, code, code, sizes[code], NULL, &rows[0] + start))
                start += sizes[code]
            slot = self.table.n_listed
            self.table.n_listed += 1
        self.table.attributes[a] = Attribute(column, ordered, first, self.table.n_conditions, slot)
        return self.table.n_conditions - first if slot < 0 else 0

    cdef int add(self, Condition condition) except -1:
        cdef Condition* added = <Condition*>append(&self.memory.items[1], sizeof(Condition))
        if added == NULL:
            self.memory.check()
        added[0] = condition
        self.table.n_conditions += 1
        return 0


cdef struct Rows:
    # A bitset that only shrinks. Once it is thin, loops visit only the words in `live`.
    uint64_t* bits
    int32_t* live
    Py_ssize_t n_live             # or -1 before that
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


cdef inline Py_ssize_t count_in(
    const Rows* rows, const uint64_t* bits, Py_ssize_t n_words
) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    if rows.n_live < 0:
        return count_common(rows.bits, bits, n_words)
    for i in range(rows.n_live):
        count += popcount(rows.bits[rows.live[i]] & bits[rows.live[i]])
    return count


cdef void narrow(Rows* rows, const uint64_t* bits, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t i, w, size = 0, n_live = 0
    cdef uint64_t* own = rows.bits
    if rows.n_live < 0:
        for w in range(n_words):
            own[w] &= bits[w]
            size += popcount(own[w])
        if size * LANES < n_words:
            rows.n_live = list_live(own, n_words, rows.live)
    else:
        for i in range(rows.n_live):
            w = rows.live[i]
            own[w] &= bits[w]
            size += popcount(own[w])
            rows.live[n_live] = w
            n_live += own[w] != 0
        rows.n_live = n_live
    rows.size = size


cdef inline void start_from(Rows* rows, const uint64_t* bits, Py_ssize_t n_words) noexcept nogil:
    memcpy(rows.bits, bits, 8 * n_words)
    rows.n_live = -1
    narrow(rows, bits, n_words)
