# A tree's training rows, numbered from 0, and each attribute's list of them in order of value.

cdef double TOLERANCE = 1e-6

cdef extern from "entries.h" nogil:
    bint keep_by_vector(const uint32_t* entries, Py_ssize_t n, const uint32_t* bitmap, uint32_t* to)

cdef enum:
    SLACK = 16
    RANKED_ROWS = 512

cdef enum:  # a tree's buffers
    WORKSPACE
    NODES
    SHARES
    PER_DEPTH


cdef struct Attribute:
    Column column             # codes, with `missing` as the number of levels; or floats
    bint coded
    bint nominal
    const double* levels      # of a coded numeric attribute
    double gap
    const uint16_t* order
    bint plain                # as in Candidate, over the whole table


cdef struct Item:             # a row that a missing value sent down several branches weighs under 1
    Py_ssize_t row
    double weight


cdef struct Candidate:
    double gain               # negative if the attribute offers no split
    double ratio
    int64_t least             # of the best cut: the change in bits, and its position in CUT
    Py_ssize_t n_cuts
    double left               # weights, where they are not whole
    double known
    Py_ssize_t n_levels       # among the training rows
    bint plain                # no two training values are tied, and none is missing
    bint nominal
    bint loaded


cdef struct Tree:
    const Attribute* table
    const int32_t* table_labels
    Py_ssize_t table_rows
    Py_ssize_t n_classes
    const double* k_log_k
    const double* log2
    const int64_t* fixed_k_log_k
    Buffer* buffers

    const int32_t* attributes
    Py_ssize_t n_attributes
    const int32_t* train
    Py_ssize_t n_train
    const uint32_t* lists     # the root's
    bint only_many_levels
    Candidate* candidates     # by attribute
    double* values            # by attribute and row; a nominal value is its rank among the levels
    double* levels            # by attribute and rank
    int32_t* labels           # by row
    double* weights           # by row, in the node at hand
    double* work              # eight arrays over the rows
    double* class_weights     # by class; zero between uses
    double* moved             # likewise
    int32_t* classes          # those that are present
    int32_t* offsets          # by class
    int32_t* cursors
    int32_t* shifts
    uint32_t* entries         # by row of the table, where attributes have an order
    uint8_t* marks            # by row
    uint32_t bitmap[16]       # the same, for up to 512 rows


# An entry of a sorted list is label << 16 | row.
cdef inline Py_ssize_t row_of(uint32_t entry) noexcept nogil:
    return entry & 0xFFFF


cdef inline double value_at(const Attribute* attribute, Py_ssize_t row) noexcept nogil:
    cdef uint32_t code
    if attribute.coded:
        code = code_at(attribute.column, row)
        if code == attribute.column.missing:
            return NAN
        return code if attribute.nominal else attribute.levels[code]
    if attribute.column.width == 4:
        return (<const float*>attribute.column.codes)[row]
    return (<const double*>attribute.column.codes)[row]


cdef void sort_keys(uint32_t* keys, uint32_t* ordered, Py_ssize_t n) noexcept nogil:
    """A stable sort of signed keys by their three highest bytes. It uses up `keys`."""
    cdef uint32_t places[3][256]
    cdef uint32_t place, digit
    cdef Py_ssize_t i, byte
    memset(places, 0, sizeof(places))
    for i in range(n):
        keys[i] ^= <uint32_t>INT32_MAX + 1
        for byte in range(3):
            places[byte][keys[i] >> (8 * byte + 8) & 255] += 1
    for byte in range(3):
        place = 0
        for digit in range(256):
            places[byte][digit], place = place, place + places[byte][digit]
        for i in range(n):
            digit = keys[i] >> (8 * byte + 8) & 255
            ordered[places[byte][digit]] = keys[i]
            places[byte][digit] += 1
        keys, ordered = ordered, keys


cdef void sort_entries(const Tree* tree, const double* values, uint32_t* entries) noexcept nogil:
    """Order the rows by short keys, and mend the order of close values by insertion.

    Counting ranks is quadratic, but for a few hundred rows it vectorizes and beats any sort.
    """
    cdef Py_ssize_t i, j, n = tree.n_train, padded = (n + 15) // 16 * 16
    cdef int32_t* keys = <int32_t*>tree.work
    cdef int32_t rank, bits = 0, row_mask = 1
    cdef float offset
    cdef double value, origin = 0
    cdef uint32_t entry
    while row_mask < n:
        row_mask = 2 * row_mask + 1
    for i in range(min(n, 4)):
        origin = values[i] if values[i] == values[i] else origin
    for i in range(padded):
        offset = values[i] - origin if i < n else NAN
        memcpy(&bits, &offset, 4)
        bits = bits ^ ((bits >> 31) & INT32_MAX) if offset == offset else INT32_MAX
        keys[i] = bits & ~row_mask | min(i, row_mask)
    if n > RANKED_ROWS:
        sort_keys(<uint32_t*>keys, entries, n)
        for i in range(n):
            entries[i] = tree.labels[entries[i] & row_mask] << 16 | entries[i] & row_mask
    else:
        for i in range(n):
            rank = 0
            for j in range(padded):
                rank += keys[j] < keys[i]
            entries[rank] = tree.labels[i] << 16 | i
    for i in range(1, n):
        entry, j = entries[i], i
        value = values[row_of(entry)]
        while j and value < values[row_of(entries[j - 1])]:
            entries[j] = entries[j - 1]
            j -= 1
        if j < i:
            entries[j] = entry


cdef void mark_rows(Tree* tree, const Item* items, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    memset(tree.marks, 0, tree.n_train + 1)
    memset(tree.bitmap, 0, sizeof(tree.bitmap))
    for i in range(n):
        tree.marks[items[i].row] = True
        tree.bitmap[(items[i].row >> 5) & 15] |= 1u << (items[i].row & 31)


cdef void keep_marked(
    const Tree* tree, const uint32_t* entries, Py_ssize_t n, uint32_t* target
) noexcept nogil:
    """Copy the entries of the marked rows. Writes up to SLACK entries past them."""
    cdef const uint8_t* marks = tree.marks
    cdef Py_ssize_t i
    cdef uint32_t entry
    if tree.n_train < 512 and keep_by_vector(entries, n, tree.bitmap, target):
        return
    for i in range(n):
        target[0] = entry = entries[i]
        target += marks[row_of(entry)]


cdef const double* load_values(Tree* tree, Py_ssize_t j) noexcept nogil:
    cdef Attribute attribute = tree.table[tree.attributes[j]]
    cdef double* values = tree.values + j * tree.n_train
    cdef const int32_t* train = tree.train
    cdef Py_ssize_t i
    for i in range(0 if tree.candidates[j].loaded else tree.n_train):
        values[i] = value_at(&attribute, train[i])
    tree.candidates[j].loaded = True
    return values


cdef void list_attribute(Tree* tree, Py_ssize_t j, uint32_t* entries) noexcept nogil:
    """Fill in the attribute's sorted list. All training rows must be marked."""
    cdef const Attribute* attribute = &tree.table[tree.attributes[j]]
    cdef Py_ssize_t i, n = tree.n_train, n_levels = 0
    cdef double* values = tree.values + j * n
    cdef double* levels = tree.levels + j * n
    cdef const uint32_t* by_row = tree.entries
    cdef const uint16_t* order = attribute.order
    cdef uint32_t* ordered = tree.entries + tree.table_rows
    cdef double value
    tree.candidates[j].loaded, tree.candidates[j].plain = False, attribute.plain
    tree.candidates[j].nominal = attribute.nominal
    if order == NULL:
        sort_entries(tree, load_values(tree, j), entries)
    else:
        for i in range(tree.table_rows):
            ordered[i] = by_row[order[i]]
        keep_marked(tree, ordered, tree.table_rows, entries)
    if attribute.plain:  # its values are needed only if it is chosen
        return

    load_values(tree, j)
    if attribute.nominal:
        for i in range(n):
            value = values[row_of(entries[i])]
            if value == value:
                n_levels += n_levels == 0 or levels[n_levels - 1] != value
                levels[n_levels - 1], values[row_of(entries[i])] = value, n_levels - 1
        tree.candidates[j].n_levels = n_levels
    else:
        for i in range(1, n):
            n_levels += values[row_of(entries[i - 1])] + attribute.gap < values[row_of(entries[i])]
        tree.candidates[j].plain = n_levels == n - 1


cdef bint has_many_levels(const Tree* tree, Py_ssize_t j) noexcept nogil:
    cdef const Attribute* attribute = &tree.table[tree.attributes[j]]
    return attribute.nominal and attribute.column.missing >= 0.3 * tree.n_train - TOLERANCE


cdef bint allocate(Tree* tree) noexcept nogil:
    cdef Py_ssize_t n = tree.n_train, m = tree.n_attributes, k = tree.n_classes
    cdef Py_ssize_t n_entries = tree.table_rows if tree.table[0].order != NULL else 0
    tree.candidates = <Candidate*>reserve(
        &tree.buffers[WORKSPACE],
        m * sizeof(Candidate) + 8 * (2 * m * n + 9 * n + 32 + 2 * k)
        + 4 * (2 * n + 4 * k + 2 + 2 * n_entries),
    )
    if tree.candidates == NULL:
        return False
    tree.values = <double*>(tree.candidates + m)
    tree.levels = tree.values + m * n
    tree.weights = tree.levels + m * n
    tree.work = tree.weights + n
    tree.class_weights = tree.work + 8 * n + 32
    tree.moved = tree.class_weights + k
    tree.labels = <int32_t*>(tree.moved + k)
    tree.classes = tree.labels + n
    tree.offsets = tree.classes + k + 1
    tree.cursors = tree.offsets + k
    tree.shifts = tree.cursors + k
    tree.entries = <uint32_t*>(tree.shifts + k)
    memset(tree.class_weights, 0, 16 * k)
    tree.marks = <uint8_t*>(tree.entries + 2 * n_entries)
    for k in range(n_entries):
        tree.entries[k] = n  # a row that is never marked
    return True
