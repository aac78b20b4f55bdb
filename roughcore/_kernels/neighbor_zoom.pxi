# A finer grid for skewed columns, whose outliers would squeeze most rows into a few cells.
#
# The values then run past the grid's end, and are folded back onto it. Folding brings no two
# points farther apart, so the grid still rules pairs out; but it no longer proves one close.

cdef enum:
    N_GAPS = 15           # sampled on each axis
    LEAST_CROWD = 256     # rows that agree in their codes and gaps
    LEAST_ZOOM = 4
    MOST_ZOOM = 1 << 25   # beyond it, rounding would move a value by a good part of a cell


cdef double usual_gap(const Axis* axis, Py_ssize_t n_rows) noexcept nogil:
    """The median between random rows, where their values are known and differ; else 0."""
    cdef double gaps[N_GAPS]
    cdef double gap
    cdef uint64_t draw
    cdef Py_ssize_t i, at, n = 0
    for i in range(N_GAPS):
        draw = scramble((i + 1) * GOLDEN)
        gap = fabs(
            axis.values[(draw >> 32) * n_rows >> 32] - axis.values[<uint32_t>draw % n_rows]
        )
        if 0 < gap < axis.apart:
            at, n = n, n + 1
            while at and gaps[at - 1] > gap:
                gaps[at], at = gaps[at - 1], at - 1
            gaps[at] = gap
    return gaps[n // 2] if n else 0


cdef double zoom_for(const Tree* tree, double radius) noexcept nogil:
    """How much finer the cells should be. The radius is 0 for searches that shrink theirs."""
    cdef double gap, usual = 0, total = 0, crowd = tree.n_items[0]
    cdef const Axis* axis
    cdef Py_ssize_t a
    if radius * tree.cells_per_unit > 8 * tree.width:
        return 1
    for a in range(tree.width):
        axis = tree.axes + a
        crowd /= 1 if axis.kind == PLAIN else 2 if axis.kind == GAPPED else axis.span + 1
        if crowd < LEAST_CROWD:
            return 1
        if axis.kind != NOMINAL:
            gap = usual_gap(axis, tree.n_items[0]) * tree.cells_per_unit
            usual, total = max(usual, gap), total + gap
    if not usual or (radius and usual > 1024):
        return 1
    # About a cell from each row to the next, if `total / usual` axes are as wide as the widest.
    # No finer, since a search that reaches beyond the grid's length can rule nothing out.
    cdef double zoom = min(64 + pow(crowd, usual / total), TOP_CELL / 16.0) / usual
    if radius:
        zoom = min(8 * zoom, TOP_CELL / 16.0 / (radius * tree.cells_per_unit))
    return min(zoom, <double>MOST_ZOOM) if zoom >= LEAST_ZOOM else 1
