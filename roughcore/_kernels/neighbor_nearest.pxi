# Searches whose radius shrinks: to the nearest point, or to the nearest with each extra axis.

cdef uint32_t first_tied_gap(
    const Tree* tree, const Axis* axis, int n_steps, double radius
) noexcept nogil:
    """On the grid, between the last gap of a lattice that is below the radius and the next."""
    if not n_steps or radius > axis.span or axis.span * tree.cells_per_unit < 4 * n_steps:
        return twin(65535)
    cdef double steps = rounded(radius / axis.span * n_steps)
    steps += steps * axis.span / n_steps < radius
    return twin(<uint32_t>(max(steps - 0.5, 0.0) * axis.span / n_steps * tree.cells_per_unit))


cdef void shrink_reach(
    const Search* search, Walker* walker, int probe, double radius, bint may_stretch
) noexcept nogil:
    """Only a nearer point is of interest.

    The grid cannot tell it from a tie, and ties are many. So gaps that are known to be no less
    than the radius count as the greatest there is: those of codes, missing values and lattices.
    """
    cdef Py_ssize_t a
    cdef double nearer = radius
    if search.tree.is_nominal and search.metric == EUCLIDEAN:
        nearer = sqrt(max(ceil(radius * radius * (1 - 1e-15)) - 1, 0.0))
    elif search.tree.is_nominal:
        nearer = max(ceil(radius) - 1, 0.0)
    set_reach(search, walker, 0, probe, nearer, may_stretch)
    walker.reaches[probe].radius = radius
    if radius == 0:
        walker.is_open[probe] = 0
    if radius <= 1:
        walker.one[probe] = twin(TOP_CELL)
    for a in range(search.tree.width if search.lattices else 0):
        walker.tied_from[a * PROBES + probe] = first_tied_gap(
            search.tree, &search.tree.axes[a], search.lattices[a], radius
        )


cdef inline bint try_point(
    const Search* search, Walker* walker, int probe, Py_ssize_t position
) noexcept nogil:
    cdef double distance = distance_to(search, walker.queries[probe], position)
    if distance >= walker.reaches[probe].radius or not (distance or search.enemies_only):
        return False
    walker.reaches[probe].radius, walker.promising = distance, position // SHORTS
    return True


cdef void move_closer(
    const Search* search, Walker* walker, int probe, Hit possible, shorts_t totals
) noexcept nogil:
    """The point that is closest on the grid goes first, and rules out most others."""
    cdef Reach* reach = &walker.reaches[probe]
    cdef uint16_t on_grid[SHORTS]
    cdef uint32_t lane, closest = 0xffffffffu, choice = possible.choice
    cdef bint has_moved = False
    if choice & (choice - 1):
        memcpy(on_grid, &totals, sizeof(on_grid))
        while choice:
            lane = lowest_bit(choice)
            closest = min(closest, <uint32_t>on_grid[lane] << 8 | lane)
            choice &= choice - 1
        choice = possible.choice ^ (1u << (closest & 255))
        has_moved = try_point(search, walker, probe, possible.tile * SHORTS + (closest & 255))
        if has_moved:
            shrink_reach(search, walker, probe, reach.radius, False)
            choice &= at_most(totals, spread(reach.possible_to))
    while choice and reach.radius:
        has_moved |= try_point(search, walker, probe, possible.tile * SHORTS + lowest_bit(choice))
        choice &= choice - 1
    if has_moved:
        shrink_reach(search, walker, probe, reach.radius, True)


cdef inline double* bounds_of(const Search* search, const Walker* walker, int probe) noexcept nogil:
    cdef Py_ssize_t row = search.tree.rows[search.positions[walker.queries[probe]]]
    return search.extras.bounds + row * search.extras.width


cdef inline void shrink_to_bounds(const Search* search, Walker* walker, int probe) noexcept nogil:
    cdef const double* bounds = bounds_of(search, walker, probe)
    cdef int64_t bits, most = 0
    cdef double farthest
    cdef Py_ssize_t a
    for a in range(search.extras.width):  # as integers, which compilers compare in vectors
        memcpy(&bits, bounds + a, 8)
        most = max(most, bits)
    memcpy(&farthest, &most, 8)
    walker.farthest[probe] = farthest
    shrink_reach(search, walker, probe, distance_of(search.metric, farthest), True)


cdef void lower_bounds(
    const Metric* metric, const Search* search, Walker* walker, int probe, Hit possible
) noexcept nogil:
    """Try these points with each extra axis."""
    cdef const Tree* tree = search.tree
    cdef Py_ssize_t a, position, width = search.extras.width, query = walker.queries[probe]
    cdef const double* own = search.extras.values + tree.rows[search.positions[query]] * width
    cdef const double* aparts = search.extras.aparts
    cdef const double* other
    cdef double* bounds = bounds_of(search, walker, probe)
    cdef double totals[SHORTS]
    cdef double total, gap
    add_up(search, query, possible, 0, tree.width, totals, NULL)
    walker.reaches[probe].n_hits += popcount(possible.choice)
    while possible.choice:
        position = possible.tile * SHORTS + lowest_bit(possible.choice)
        possible.choice &= possible.choice - 1
        total = totals[position % SHORTS]
        if total >= walker.farthest[probe]:
            continue
        if total < walker.closest:
            walker.closest, walker.promising = total, possible.tile
        other = search.extras.values + tree.rows[position] * width
        for a in range(width):
            gap = gap_between(own[a], other[a], aparts[a])
            if Metric is Chebyshev:
                gap = max(total, gap)
            else:
                gap = total + (gap if Metric is Manhattan else gap * gap)
            bounds[a] = min(bounds[a], gap)
    shrink_to_bounds(search, walker, probe)
