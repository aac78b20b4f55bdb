# Points on a grid of 15 bits, in tiles of one vector each, under levels of bounding boxes.
#
# Points are ordered by range of labels and then as the leaves of a k-d tree, so that a tile is
# compact in space. An item of level 0 is a point; one of the next level bounds SHORTS items below.

cdef enum:
    MOST_LEVELS = 12
    TOP_CELL = 32767
    N_SAMPLES = 24  # that choose the axis of a split

cdef enum Kind:
    PLAIN
    GAPPED   # numbers, with a huge one for missing
    NOMINAL  # codes


cdef double MISSING_VALUE = 1e300


cdef inline double apart_from(Kind kind) noexcept nogil:
    return INFINITY if kind == PLAIN else 0.5 if kind == NOMINAL else MISSING_VALUE / 2


cdef inline double gap_between(double first, double second, double apart) noexcept nogil:
    cdef double gap = fabs(first - second)
    return 1 if gap >= apart else gap


cdef struct Axis:
    const double* values
    double low
    double span
    double apart       # a difference from here up counts as 1
    uint32_t apart_on_grid  # the same as a twin, or 0 on a plain axis
    Kind kind
    double middle      # of a folded grid


cdef struct Class:
    int32_t size
    int32_t start     # of its positions; or if it is pooled, of their list
    int32_t stop      # of its positions; 0 if it is pooled
    int32_t n_placed


cdef struct Key:
    uint64_t first
    uint64_t second


cdef struct Tree:
    Axis* axes
    Py_ssize_t width
    double cells_per_unit
    uint32_t one              # a distance of 1 on the grid, as a twin
    bint is_folded
    bint is_lossy             # some codes share a cell, so the grid proves no pair close
    bint is_nominal           # on all axes
    bint is_plain             # on all axes
    bint reaches_other_codes
    int32_t* rows             # by position
    double* values            # [tile][axis][lane]
    int32_t* labels           # by position
    Class* classes
    Py_ssize_t n_classes
    Py_ssize_t pool_start     # from here on, positions are shared by the small classes
    int32_t* pooled           # their positions, class by class
    Key* keys                 # a random one before each tile, and one after the last
    int bits                  # log2(SHORTS)
    int top                   # the level that fits one vector
    Py_ssize_t n_items[MOST_LEVELS]
    uint16_t* levels[MOST_LEVELS]  # points: [tile][axis][lane]; boxes: [group][axis][end][lane]
    uint16_t* marks[MOST_LEVELS]   # labels, in halves of 15 bits: [group][half][lane]


cdef inline uint32_t lanes_before(Py_ssize_t n) noexcept nogil:
    return <uint32_t>((<uint64_t>1 << min(max(n, 0), <Py_ssize_t>SHORTS)) - 1)


cdef inline void put_on_grid(
    const Tree* tree, Py_ssize_t a, const double* values, Py_ssize_t n, uint16_t* cells
) noexcept nogil:
    cdef double cell, low = tree.axes[a].low, cells_per_unit = tree.cells_per_unit
    cdef Py_ssize_t i
    if tree.axes[a].kind == NOMINAL:  # codes beyond the grid share its cells evenly
        for i in range(n):
            cells[i] = <uint32_t><int32_t>values[i] & TOP_CELL
        return
    if tree.is_folded:
        for i in range(n):
            cells[i] = folded_cell(tree.axes + a, values[i], cells_per_unit)
        return
    for i in range(n):
        cell = (values[i] - low) * cells_per_unit
        cells[i] = <uint16_t><int32_t>min(max(cell, 0.0), <double>TOP_CELL)


cdef struct Builder:
    const Tree* tree
    const uint16_t* cells  # [axis][row]
    Py_ssize_t n_split_axes
    uint64_t* keys         # a cell above a row, so that no two are equal


cdef inline bint has_rare_codes(const Tree* tree, const Axis* axis) noexcept nogil:
    """Only a search that goes beyond its own code gains from splits on the other axes."""
    return tree.reaches_other_codes and axis.kind == NOMINAL and axis.span * 32 > tree.n_items[0]


cdef Py_ssize_t widest_axis(const Builder* builder, Py_ssize_t start, Py_ssize_t n) noexcept nogil:
    cdef const Tree* tree = builder.tree
    cdef const uint16_t* cells
    cdef uint32_t samples[N_SAMPLES]
    cdef Py_ssize_t a, i, widest = 0
    cdef int low, high, extent, most = -1
    if builder.n_split_axes == 1:
        return 0
    for i in range(N_SAMPLES):
        samples[i] = <uint32_t>builder.keys[start + i * n // N_SAMPLES]
    for a in range(builder.n_split_axes):
        cells, low, high = builder.cells + a * tree.n_items[0], TOP_CELL, 0
        for i in range(N_SAMPLES):
            low, high = min(low, cells[samples[i]]), max(high, cells[samples[i]])
        extent = high - low
        if has_rare_codes(tree, &tree.axes[a]):  # always the widest, it would take every split
            extent = <int>(extent / min(tree.axes[a].span, TOP_CELL) * <uint16_t>tree.one)
        elif tree.axes[a].kind != PLAIN and extent >= <uint16_t>tree.axes[a].apart_on_grid:
            extent = <uint16_t>tree.one
        if extent > most:
            widest, most = a, extent
    return widest


cdef void select(uint64_t* keys, Py_ssize_t n, Py_ssize_t rank) noexcept nogil:
    """Bring the `rank` least keys to the front."""
    cdef Py_ssize_t i, n_below
    cdef uint64_t key, pivot, a, b, c, draw = n
    while 0 < rank < n:
        # Scattered samples, since rows that come sorted or periodic would defeat fixed ones.
        draw = draw * 6364136223846793005ULL + 1442695040888963407ULL
        a = keys[((draw >> 48) * n) >> 16]
        b = keys[((draw >> 32 & 0xffff) * n) >> 16]
        c = keys[((draw >> 16 & 0xffff) * n) >> 16]
        pivot = max(min(a, b), min(max(a, b), c))
        n_below = 0
        for i in range(n):
            key = keys[i]
            keys[i] = keys[n_below]
            keys[n_below] = key
            n_below += key <= pivot
        if n_below < rank:
            keys, n, rank = keys + n_below, n - n_below, rank - n_below
        else:
            n = n_below


cdef Py_ssize_t around_ties(
    uint64_t* keys, Py_ssize_t start, Py_ssize_t middle, Py_ssize_t stop
) noexcept nogil:
    """A split among many equal cells would rule nothing out, so move it to one side of them."""
    cdef uint64_t cell = 0
    cdef Py_ssize_t i, before = start, after = middle, least = (stop - start) // 16 + 1
    for i in range(start, middle):
        cell = max(cell, keys[i] >> 32)
    for i in range(start, middle):
        before += keys[i] >> 32 < cell
    for i in range(middle, stop):
        after += keys[i] >> 32 == cell
    if after - before < 2 * least:
        return middle
    before, after = (before + SHORTS - 1) // SHORTS * SHORTS, after // SHORTS * SHORTS
    if before - start >= least and (stop - after < least or middle - before < after - middle):
        select(keys + start, middle - start, before - start)
        return before
    if stop - after >= least:
        select(keys + middle, stop - middle, after - middle)
        return after
    return middle


cdef Py_ssize_t split(const Builder* builder, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Halve a range at the edge of a tile or a box, and return that edge; 0 within one tile."""
    if stop <= start + 1 or start // SHORTS == (stop - 1) // SHORTS or not builder.n_split_axes:
        return 0
    cdef Py_ssize_t i, middle, span = SHORTS, n = stop - start
    while 2 * span * SHORTS <= n:
        span *= SHORTS
    middle = (start + stop + span) // (2 * span) * span
    middle = min(max(middle, (start // SHORTS + 1) * SHORTS), (stop - 1) // SHORTS * SHORTS)
    cdef const uint16_t* cells = builder.cells
    cells += widest_axis(builder, start, n) * builder.tree.n_items[0]
    cdef uint64_t* keys = builder.keys + start
    for i in range(n):
        keys[i] = <uint64_t>cells[<uint32_t>keys[i]] << 32 | <uint32_t>keys[i]
    select(keys, n, middle - start)
    if builder.n_split_axes > 1 and n > 2 * SHORTS:
        return around_ties(builder.keys, start, middle, stop)
    return middle


cdef void split_to_tiles(const Builder* builder, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t middle = split(builder, start, stop)
    if middle:
        split_to_tiles(builder, start, middle)
        split_to_tiles(builder, middle, stop)


cdef int order_points(const Builder* builder, list ranges, int n_threads) except -1:
    cdef Py_ssize_t starts[64]
    cdef Py_ssize_t stops[64]
    cdef Py_ssize_t middles[64]
    cdef Py_ssize_t i, n_ranges
    cdef Py_ssize_t grain = min(builder.tree.n_items[0] // (4 * n_threads - 3), 65536)
    while ranges:
        n_ranges = min(len(ranges), 64)
        for i in range(n_ranges):
            starts[i], stops[i] = ranges.pop()
        for i in prange(n_ranges, nogil=True, num_threads=n_threads, schedule="dynamic"):
            middles[i] = 0
            if stops[i] - starts[i] > grain:
                middles[i] = split(builder, starts[i], stops[i])
            else:
                split_to_tiles(builder, starts[i], stops[i])
        for i in range(n_ranges):
            if middles[i]:
                ranges += [(starts[i], middles[i]), (middles[i], stops[i])]
        PyErr_CheckSignals()
    return 0


cdef inline void bound_group(
    const Tree* tree, int level, Py_ssize_t item, Py_ssize_t a
) noexcept nogil:
    """Make an item of the next level the box around its group, on one axis."""
    cdef Py_ssize_t lane, n_ends = 2 if level else 1
    cdef const uint16_t* lanes = tree.levels[level] + (item * tree.width + a) * n_ends * SHORTS
    cdef uint16_t* box = tree.levels[level + 1] + (item // SHORTS * tree.width + a) * 2 * SHORTS
    cdef uint16_t low = TOP_CELL, high = 0
    for lane in range(SHORTS):
        low = min(low, lanes[lane])
        high = max(high, lanes[(n_ends - 1) * SHORTS + lane])
    box[item % SHORTS], box[SHORTS + item % SHORTS] = low, high


cdef void fill_tile(const Tree* tree, Py_ssize_t tile) noexcept nogil:
    cdef const int32_t* rows = tree.rows + tile * SHORTS
    cdef Py_ssize_t a, lane, at
    for a in range(tree.width):
        at = (tile * tree.width + a) * SHORTS
        for lane in range(SHORTS):
            tree.values[at + lane] = tree.axes[a].values[rows[lane]]
        put_on_grid(tree, a, tree.values + at, SHORTS, tree.levels[0] + at)
        bound_group(tree, 0, tile, a)


cdef void fill_boxes(const Tree* tree) noexcept nogil:
    """Those above the tiles' own. Spare lanes repeat the last item, which keeps boxes tight."""
    cdef Py_ssize_t a, item, lane, last
    cdef uint16_t* box
    cdef int level
    for level in range(1, tree.top + 1):
        last = tree.n_items[level] - 1
        for item in range(tree.n_items[level] if level > 1 else 0):
            for a in range(tree.width):
                bound_group(tree, level - 1, item, a)
        box = tree.levels[level] + last // SHORTS * tree.width * 2 * SHORTS
        for a in range(2 * tree.width):
            for lane in range(last % SHORTS + 1, SHORTS):
                box[a * SHORTS + lane] = box[a * SHORTS + last % SHORTS]


cdef inline uint16_t cell_at(const Tree* tree, size_t position, Py_ssize_t a) noexcept nogil:
    return tree.levels[0][(position // SHORTS * tree.width + a) * SHORTS + position % SHORTS]


cdef inline const double* values_at(const Tree* tree, size_t position) noexcept nogil:
    """Those of later axes follow at steps of SHORTS."""
    return tree.values + position // SHORTS * tree.width * SHORTS + position % SHORTS
