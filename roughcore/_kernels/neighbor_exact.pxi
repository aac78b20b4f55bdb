# Distances on the exact values, for the pairs that the grid cannot decide.

cdef enum:
    MOST_STEPS = 255  # of a lattice; on finer ones, ties are rare
    LEAST_FOR_VECTORS = 4  # points of a tile
    CACHED_AXES = 64       # of a tile

# Tags that compile a sum for one point, and for a whole tile.
ctypedef char OnePoint
ctypedef short WholeTile
ctypedef fused Lanes:
    OnePoint
    WholeTile


cdef inline double joined(MetricNumber metric, double total, double gap) noexcept nogil:
    """A total is a distance, squared if Euclidean."""
    if metric == CHEBYSHEV:
        return max(total, gap)
    return total + (gap if metric == MANHATTAN else gap * gap)


cdef inline double distance_of(MetricNumber metric, double total) noexcept nogil:
    return sqrt(total) if metric == EUCLIDEAN else total


cdef inline double rounded(double number) noexcept nogil:
    return <int32_t>(number + 0.5)


cdef inline double on_lattice(const Axis* axis, int n_steps, double gap) noexcept nogil:
    """Equal numbers of steps give equal gaps, whatever the rounding of the values."""
    cdef double steps = rounded(min(gap, axis.span) * (n_steps / axis.span))
    return steps * axis.span / n_steps if steps and gap < axis.apart else gap


cdef inline void add_plain_gaps(
    MetricNumber metric, Py_ssize_t n, const double* own, const double* others, Py_ssize_t start,
    Py_ssize_t stop, double* totals,
) noexcept nogil:
    """With no branch in the loop, the sums stay in registers."""
    cdef double sums[SHORTS]
    cdef Py_ssize_t a, i
    for i in range(n):
        sums[i] = totals[i] if start else 0
    for a in range(start, stop):
        for i in range(n):
            sums[i] = joined(metric, sums[i], fabs(others[a * SHORTS + i] - own[a * SHORTS]))
    for i in range(n):
        totals[i] = sums[i]


cdef inline void add_lanes(
    const Lanes* lanes, const Search* search, Py_ssize_t query, Py_ssize_t position,
    Py_ssize_t start, Py_ssize_t stop, double* totals, double* greatest,
) noexcept nogil:
    cdef const Tree* tree = search.tree
    cdef const double* others = values_at(tree, position)
    cdef const double* own = values_at(tree, search.positions[query])
    cdef double sums[SHORTS]
    cdef double spared[SHORTS]
    cdef double gaps[SHORTS]
    cdef Py_ssize_t a, i, n = 1
    if Lanes is WholeTile:
        n = SHORTS
    if tree.is_plain and not search.lattices and not greatest:
        if search.metric == MANHATTAN:
            add_plain_gaps(MANHATTAN, n, own, others, start, stop, totals)
        elif search.metric == EUCLIDEAN:
            add_plain_gaps(EUCLIDEAN, n, own, others, start, stop, totals)
        else:
            add_plain_gaps(CHEBYSHEV, n, own, others, start, stop, totals)
        return
    for i in range(n):
        sums[i], spared[i] = totals[i] if start else 0, 0
    for a in range(start, stop):
        for i in range(n):
            gaps[i] = fabs(others[a * SHORTS + i] - own[a * SHORTS])
        if search.lattices and search.lattices[a]:
            for i in range(n):
                gaps[i] = on_lattice(&tree.axes[a], search.lattices[a], gaps[i])
        if tree.axes[a].kind != PLAIN:
            for i in range(n):
                gaps[i] = gap_between(gaps[i], 0, tree.axes[a].apart)
        if greatest:
            for i in range(n):
                gaps[i], spared[i] = min(gaps[i], spared[i]), max(gaps[i], spared[i])
        if search.metric == MANHATTAN:
            for i in range(n):
                sums[i] = joined(MANHATTAN, sums[i], gaps[i])
        elif search.metric == EUCLIDEAN:
            for i in range(n):
                sums[i] = joined(EUCLIDEAN, sums[i], gaps[i])
        else:
            for i in range(n):
                sums[i] = joined(CHEBYSHEV, sums[i], gaps[i])
    memcpy(totals, sums, 8 * n)
    if greatest:
        memcpy(greatest, spared, 8 * n)


cdef void add_up(
    const Search* search, Py_ssize_t query, Hit hit, Py_ssize_t start, Py_ssize_t stop,
    double* totals, double* greatest,
) noexcept nogil:
    """The total to each chosen point, at its lane. From an axis after the first, totals go on.

    Unless `greatest` is NULL, each point's greatest gap goes there and not into its total.
    """
    cdef int lane
    if popcount(hit.choice) >= LEAST_FOR_VECTORS:
        add_lanes(<WholeTile*>NULL, search, query, hit.tile * SHORTS, start, stop, totals, greatest)
        return
    while hit.choice:
        lane = lowest_bit(hit.choice)
        hit.choice &= hit.choice - 1
        add_lanes(
            <OnePoint*>NULL, search, query, hit.tile * SHORTS + lane, start, stop, totals + lane,
            greatest + lane if greatest else NULL,
        )


cdef inline void add_up_for_probes(
    const Search* search, Walker* walker, Py_ssize_t tile, const uint32_t* choices,
    Py_ssize_t start, Py_ssize_t stop,
) noexcept nogil:
    """Into the walker's totals. The probes take turns, so that a wide tile is fetched only once."""
    cdef Py_ssize_t end
    cdef int p
    while True:
        end = min(start + CACHED_AXES, stop)
        for p in range(PROBES):
            if choices[p]:
                add_up(
                    search, walker.queries[p], Hit(choices[p], tile), start, end, walker.totals[p],
                    NULL,
                )
        if end == stop:
            return
        start = end


cdef int lattice_steps(const Axis* axis, Py_ssize_t n_rows) noexcept nogil:
    """The fewest equal steps across an axis that meet all its values; 0 if they are many."""
    cdef int n_steps = 1, known = 1
    cdef Py_ssize_t row
    cdef double share
    if axis.kind == NOMINAL or axis.span < 1e-100:
        return 0
    for row in range(n_rows):
        if axis.values[row] != MISSING_VALUE:
            share = (axis.values[row] - axis.low) / axis.span
            while fabs(share * n_steps - rounded(share * n_steps)) > 2e-15 * n_steps:
                n_steps += known
                if n_steps > MOST_STEPS:
                    return 0
            known = n_steps
    return n_steps
