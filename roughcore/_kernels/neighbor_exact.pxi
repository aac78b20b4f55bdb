# Distances on the exact values, for the pairs that the grid cannot decide.

cdef enum:
    MOST_STEPS = 255  # of a lattice; on finer ones, ties are rare


cdef inline double coordinate(const Search* search, Py_ssize_t query, Py_ssize_t a) noexcept nogil:
    if search.positions:
        return search.tree.axes[a].values[search.tree.rows[search.positions[query]]]
    return search.centers[query * search.tree.width + a]


cdef inline double joined(MetricNumber metric, double total, double gap) noexcept nogil:
    """A total is a distance, squared if Euclidean."""
    if metric == CHEBYSHEV:
        return max(total, gap)
    return total + (gap if metric == MANHATTAN else gap * gap)


cdef inline double distance_of(MetricNumber metric, double total) noexcept nogil:
    return sqrt(total) if metric == EUCLIDEAN else total


cdef void add_up(
    const Search* search, Py_ssize_t query, Hit hit, Py_ssize_t start, Py_ssize_t stop,
    double* totals, double* greatest,
) noexcept nogil:
    """The total to each chosen point, at its lane. From an axis after the first, totals go on.

    Unless `greatest` is NULL, each point's greatest gap goes there and not into its total. The
    points take each axis together, so that their loads and sums overlap.
    """
    cdef MetricNumber metric = search.metric
    cdef Py_ssize_t rows[SHORTS]
    cdef int lanes[SHORTS]
    cdef double sums[SHORTS]
    cdef double spared[SHORTS]
    cdef Py_ssize_t a, i, n = popcount(hit.choice)
    cdef Axis axis
    cdef double own, gap
    for i in range(n):
        lanes[i] = lowest_bit(hit.choice)
        hit.choice &= hit.choice - 1
        rows[i] = search.tree.rows[hit.tile * SHORTS + lanes[i]]
        sums[i], spared[i] = totals[lanes[i]] if start else 0, 0
    for a in range(start, stop if n else 0):
        axis, own = search.tree.axes[a], coordinate(search, query, a)
        for i in range(n):
            gap = gap_between(own, axis.values[rows[i]], axis.apart)
            if greatest:
                gap, spared[i] = min(gap, spared[i]), max(gap, spared[i])
            sums[i] = joined(metric, sums[i], gap)
    for i in range(n):
        totals[lanes[i]] = sums[i]
        if greatest:
            greatest[lanes[i]] = spared[i]


cdef inline double rounded(double number) noexcept nogil:
    return <int64_t>(number + 0.5)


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


cdef double distance_to(const Search* search, Py_ssize_t query, Py_ssize_t position) noexcept nogil:
    """On a lattice, equal numbers of steps give equal gaps, whatever the rounding of the values."""
    cdef Py_ssize_t a, row = search.tree.rows[position]
    cdef const Axis* axis
    cdef double gap, steps, total = 0
    for a in range(search.tree.width):
        axis = &search.tree.axes[a]
        gap = fabs(coordinate(search, query, a) - axis.values[row])
        if search.lattices and gap < axis.apart:
            steps = rounded(gap / axis.span * search.lattices[a]) if search.lattices[a] else 0
            gap = steps * axis.span / search.lattices[a] if steps else gap
        total = joined(search.metric, total, gap_between(gap, 0, axis.apart))
    return distance_of(search.metric, total)
