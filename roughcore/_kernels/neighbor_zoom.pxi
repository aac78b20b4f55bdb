# A finer grid for skewed columns, whose outliers would squeeze most rows into a few cells.
#
# The middle half of the grid is laid around the median. Values beyond it are folded back and forth
# within the outer quarters. Folding brings no two points farther apart, so the grid still rules
# pairs out; but it proves one close only within its middle.

cdef enum:
    N_GAPS = 15           # sampled on each axis
    LEAST_CROWD = 256     # rows that agree in their codes and gaps
    LEAST_ZOOM = 4
    MOST_ZOOM = 1 << 25   # beyond it, rounding would move a value by a good part of a cell


cdef inline void insert(double* ordered, Py_ssize_t at, double value) noexcept nogil:
    while at and ordered[at - 1] > value:
        ordered[at], at = ordered[at - 1], at - 1
    ordered[at] = value


cdef double sample_axis(Axis* axis, Py_ssize_t n_rows) noexcept nogil:
    """Set the middle, and return the median gap between known values that differ, or else 0."""
    cdef double values[N_GAPS]
    cdef double gaps[N_GAPS]
    cdef double value, gap
    cdef uint64_t draw
    cdef Py_ssize_t i, n_values = 0, n_gaps = 0
    for i in range(N_GAPS):
        draw = scramble((i + 1) * GOLDEN)
        value = axis.values[(draw >> 32) * n_rows >> 32]
        gap = fabs(value - axis.values[<uint32_t>draw % n_rows])
        if value != MISSING_VALUE:
            insert(values, n_values, value)
            n_values += 1
        if 0 < gap < axis.apart:
            insert(gaps, n_gaps, gap)
            n_gaps += 1
    axis.middle = values[n_values // 2] if n_values else axis.low
    return gaps[n_gaps // 2] if n_gaps else 0


cdef double zoom_for(Tree* tree, double radius) noexcept nogil:
    """How much finer the cells should be. The radius is 0 for searches that shrink theirs."""
    cdef double gap, usual = 0, total = 0, crowd = tree.n_items[0]
    cdef Axis* axis
    cdef Py_ssize_t a
    if radius * tree.cells_per_unit > 8 * tree.width:
        return 1
    for a in range(tree.width):
        axis = tree.axes + a
        crowd /= 1 if axis.kind == PLAIN else 2 if axis.kind == GAPPED else axis.span + 1
        if crowd < LEAST_CROWD:
            return 1
        if axis.kind != NOMINAL:
            gap = sample_axis(axis, tree.n_items[0]) * tree.cells_per_unit
            usual, total = max(usual, gap), total + gap
    if not usual or (radius and usual > 1024):
        return 1
    # About a cell from each row to the next, if `total / usual` axes are as wide as the widest.
    # No finer, since a search that reaches beyond the grid's length can rule nothing out.
    cdef double zoom = min(64 + pow(crowd, usual / total), TOP_CELL / 16.0) / usual
    if radius:
        zoom = min(8 * zoom, min(128.0 * tree.width, 2048.0) / (radius * tree.cells_per_unit))
    return min(zoom, <double>MOST_ZOOM) if zoom >= LEAST_ZOOM else 1


cdef inline int64_t quarter_of(const Axis* axis) noexcept nogil:
    """Of the cells that known values take."""
    return (TOP_CELL + 1) // (4 if axis.kind == PLAIN else 8)


cdef inline uint16_t folded_cell(const Axis* axis, double value, double scale) noexcept nogil:
    if value == MISSING_VALUE:
        return TOP_CELL
    cdef int64_t quarter = quarter_of(axis), away = <int64_t>(fabs(value - axis.middle) * scale)
    if away >= quarter:
        away = quarter + ((away if away & quarter else ~away) & (quarter - 1))
    return 2 * quarter + (away if value >= axis.middle else ~away)


cdef inline bint reaches_a_fold(const Tree* tree, size_t position, double radius) noexcept nogil:
    cdef double cell, quarter, reach = radius * tree.cells_per_unit + 2
    cdef Py_ssize_t a
    for a in range(tree.width):
        cell, quarter = cell_at(tree, position, a), quarter_of(tree.axes + a)
        if tree.axes[a].kind != NOMINAL and cell < 4 * quarter:
            if fabs(cell - 2 * quarter) + reach > quarter:
                return True
    return False
