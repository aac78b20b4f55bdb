# From one group of equal rows to the next, with its tolerance class.
#
# A part is as many rows as one vector has bits. Columns are held as bit planes, so that a few
# instructions compare a whole part with a code, however many codes there are.

cdef struct Planes:
    Column column
    uint64_t* words               # for each part: its missing rows, then each bit of the codes
    Py_ssize_t n_bits
    Py_ssize_t stride


cdef struct Probe:
    const uint64_t* words
    Py_ssize_t n_bits
    Py_ssize_t stride
    uint64_t bits[32]             # each bit of one code, spread over a word


cdef struct Walk:
    const Planes* attributes
    Py_ssize_t n_attributes
    Planes labels
    Planes breadths
    Column kinds
    const int32_t* order
    Py_ssize_t n_rows
    Py_ssize_t n_parts


cdef struct RowSet:
    uint64_t* bits
    int32_t* parts
    Py_ssize_t n_parts


cdef struct Walker:
    RowSet* stack                 # the class after each number of attributes, back to back
    uint64_t* conflicts           # among the last of those
    int32_t* members              # its rows
    int32_t* bins                 # zero between uses
    int64_t work
    char apart[128]


cdef struct Group:
    const int32_t* rows           # equal on the attributes, and of one kind
    Py_ssize_t n_rows
    RowSet matches                # their tolerance class


cdef Planes planes_for(Column column) noexcept:
    cdef Py_ssize_t n_bits = 0
    while max(column.missing - 1, 0) >> n_bits:
        n_bits += 1
    return Planes(column, NULL, n_bits, (n_bits + 1) * LANES)


cdef void fill_planes(const Walk* walk, Planes planes) noexcept nogil:
    cdef uint32_t codes[64]
    cdef uint8_t flags[64]
    cdef uint32_t missing = planes.column.missing
    cdef Py_ssize_t w, i, bit
    cdef uint64_t* words
    memset(codes, 0, sizeof(codes))
    for w in range(walk.n_parts * LANES):
        words = planes.words + w // LANES * planes.stride + w % LANES
        for i in range(min(walk.n_rows - 64 * w, 64)):
            codes[i] = code_at(planes.column, walk.order[64 * w + i])
        for i in range(64):
            flags[i] = codes[i] != missing
        words[0] = bytes_at_most(flags, 0)
        for bit in range(planes.n_bits):
            for i in range(64):
                flags[i] = codes[i] >> <uint32_t>bit & 1
            words[(bit + 1) * LANES] = ~bytes_at_most(flags, 0)


cdef inline void aim(Probe* probe, const Planes* planes, uint32_t code) noexcept nogil:
    cdef Py_ssize_t bit
    probe.words, probe.n_bits, probe.stride = planes.words, planes.n_bits, planes.stride
    for bit in range(planes.n_bits):
        probe.bits[bit] = -<int64_t>(code >> bit & 1)


cdef inline lanes_t matching(const Probe* probe, Py_ssize_t part) noexcept nogil:
    """The rows that have the probe's code, or a missing value."""
    cdef const uint64_t* words = probe.words + part * probe.stride
    cdef lanes_t differ = splat(0)
    cdef Py_ssize_t bit
    for bit in range(probe.n_bits):
        differ = differ | (load(words + (bit + 1) * LANES) ^ splat(probe.bits[bit]))
    return load(words) | ~differ


cdef inline RowSet narrowed(RowSet rows, const Planes* planes, uint32_t code) noexcept nogil:
    """Written right after the given rows."""
    cdef RowSet kept = RowSet(rows.bits + rows.n_parts * LANES, rows.parts + rows.n_parts, 0)
    cdef Probe probe
    cdef Py_ssize_t i
    cdef lanes_t bits
    aim(&probe, planes, code)
    for i in range(rows.n_parts):
        bits = load(rows.bits + i * LANES) & matching(&probe, rows.parts[i])
        store(kept.bits + kept.n_parts * LANES, bits)
        kept.parts[kept.n_parts] = rows.parts[i]
        kept.n_parts += live_lanes(bits) != 0
    return kept


cdef Py_ssize_t first_with(const Walk* walk, int64_t code) noexcept nogil:
    """The first place in the order whose first attribute has at least this code."""
    cdef Py_ssize_t middle, low = 0, high = walk.n_rows
    while low < high:
        middle = (low + high) // 2
        if code_at(walk.attributes[0].column, walk.order[middle]) < code:
            low = middle + 1
        else:
            high = middle
    return low


cdef void add_parts(
    const Walk* walk, RowSet* rows, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """All the parts that hold one of these places."""
    cdef Py_ssize_t part, w, first = start // (64 * LANES)
    if rows.n_parts:
        first = max(first, rows.parts[rows.n_parts - 1] + 1)
    for part in range(first, (stop - 1) // (64 * LANES) + 1 if start < stop else 0):
        for w in range(LANES):
            rows.bits[rows.n_parts * LANES + w] = first_bits(walk.n_rows - 64 * (part * LANES + w))
        rows.parts[rows.n_parts] = part
        rows.n_parts += 1


cdef void start_stack(const Walk* walk, RowSet* rows, Py_ssize_t row) noexcept nogil:
    """The rows that match on the first attribute lie in two runs, so only those are taken."""
    cdef int64_t code = 0, missing = 0
    rows.n_parts = 0
    if walk.n_attributes:
        code, missing = code_at(walk.attributes[0].column, row), walk.attributes[0].column.missing
    if code == missing:
        add_parts(walk, rows, 0, walk.n_rows)
    else:
        add_parts(walk, rows, first_with(walk, code), first_with(walk, code + 1))
        add_parts(walk, rows, first_with(walk, missing), walk.n_rows)


cdef inline Py_ssize_t shared_prefix(const Walk* walk, int32_t row, int32_t other) noexcept nogil:
    cdef Py_ssize_t depth
    cdef Column column
    for depth in range(walk.n_attributes):
        column = walk.attributes[depth].column
        if code_at(column, row) != code_at(column, other):
            return depth
    return walk.n_attributes


cdef Group group_at(
    const Walk* walk, Walker* walker, Py_ssize_t position, Py_ssize_t stop, bint is_first
) noexcept nogil:
    """Unless it `is_first`, the stack has the classes of the row before."""
    cdef const int32_t* rows = walk.order + position
    cdef RowSet* stack = walker.stack
    cdef Py_ssize_t depth, n = 1, shared = 0
    cdef uint32_t code
    if not is_first:
        shared = shared_prefix(walk, rows[0], walk.order[position - 1])
    if shared == 0:
        start_stack(walk, stack, rows[0])
    for depth in range(shared, walk.n_attributes):
        code = code_at(walk.attributes[depth].column, rows[0])
        if code == walk.attributes[depth].column.missing:
            stack[depth + 1] = stack[depth]
        else:
            stack[depth + 1] = narrowed(stack[depth], &walk.attributes[depth], code)
            walker.work += 4 * stack[depth].n_parts
    while (
        position + n < stop
        and code_at(walk.kinds, rows[n]) == code_at(walk.kinds, rows[0])
        and shared_prefix(walk, rows[0], rows[n]) == walk.n_attributes
    ):
        n += 1
    walker.work += n * (walk.n_attributes + 1) + 4 * stack[walk.n_attributes].n_parts
    return Group(rows, n, stack[walk.n_attributes])


cdef inline Py_ssize_t stacked_parts(const Walk* walk) noexcept:
    return (walk.n_attributes + 1) * walk.n_parts


cdef Py_ssize_t walker_bytes(const Walk* walk, Py_ssize_t most_codes) noexcept:
    return (
        8 * LANES * (stacked_parts(walk) + walk.n_parts) + (walk.n_attributes + 1) * sizeof(RowSet)
        + 4 * (stacked_parts(walk) + walk.n_rows + 2 * most_codes + 2)
    )


cdef Walker walker_in(const Walk* walk, Py_ssize_t most_codes, void* memory) noexcept:
    cdef Walker walker
    cdef uint64_t* bits = <uint64_t*>memory + LANES * walk.n_parts
    walker.conflicts = <uint64_t*>memory
    walker.stack = <RowSet*>(bits + LANES * stacked_parts(walk))
    walker.stack[0] = RowSet(bits, <int32_t*>(walker.stack + walk.n_attributes + 1), 0)
    walker.members = walker.stack[0].parts + stacked_parts(walk)
    walker.bins = walker.members + walk.n_rows
    memset(walker.bins, 0, 8 * (most_codes + 1))
    return walker
