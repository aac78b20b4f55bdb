# Searches whose radius shrinks: to the nearest point, or to the nearest with each extra axis.

cdef inline void shrink_reach(
    const Search* search, Walker* walker, int probe, double radius, bint may_stretch
) noexcept nogil:
    """Only a nearer point is of interest. On codes alone that rules out the many ties."""
    cdef double nearer = radius
    if search.tree.is_nominal and search.metric == EUCLIDEAN:
        nearer = sqrt(max(ceil(radius * radius * (1 - 1e-15)) - 1, 0.0))
    elif search.tree.is_nominal:
        nearer = max(ceil(radius) - 1, 0.0)
    set_reach(search, walker, 0, probe, nearer, may_stretch)
    walker.reaches[probe].radius = radius
    if radius == 0:
        walker.skip_from[probe], walker.skip_to[probe] = 0, <Py_ssize_t>1 << 40


cdef inline bint try_point(
    const Search* search, Walker* walker, int probe, Py_ssize_t position
) noexcept nogil:
    cdef Py_ssize_t query = walker.queries[probe]
    cdef double distance = exact_distance(search, query, position, search.tree.width)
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
    shrink_reach(
        search, walker, probe, sqrt(farthest) if search.metric == EUCLIDEAN else farthest, True
    )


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
    cdef double total, gap
    walker.reaches[probe].n_hits += popcount(possible.choice)
    while possible.choice:
        position = possible.tile * SHORTS + lowest_bit(possible.choice)
        possible.choice &= possible.choice - 1
        total = exact_total(search, query, position, tree.width, Sum(0, 0))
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
