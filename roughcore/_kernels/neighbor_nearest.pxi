# Searches whose radius shrinks: to the nearest point, or to the nearest with each extra axis.

cdef enum:
    MANY_EXTRAS = 64


cdef uint32_t first_tied_gap(
    const Tree* tree, const Axis* axis, int n_steps, double radius
) noexcept nogil:
    """On the grid, between the last gap of a lattice that is below the radius and the next."""
    if not n_steps or radius > axis.span or axis.span * tree.cells_per_unit < 4 * n_steps:
        return twin(65535)
    cdef double steps = rounded(radius / axis.span * n_steps)
    steps += steps * axis.span / n_steps < radius
    cdef double cells = max(steps - 0.5, 0.0) * axis.span / n_steps * tree.cells_per_unit
    return twin(<uint32_t>min(cells, 65535.0))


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


cdef inline bint is_nearer(
    const Search* search, Walker* walker, int probe, double total, Py_ssize_t tile
) noexcept nogil:
    """If so, it becomes the radius."""
    cdef double distance = distance_of(search.metric, total)
    if distance >= walker.reaches[probe].radius or not (distance or search.enemies_only):
        return False
    walker.reaches[probe].radius, walker.promising = distance, tile
    return True


cdef uint32_t try_closest(
    const Search* search, Walker* walker, int probe, Hit possible, shorts_t totals
) noexcept nogil:
    """The point that is closest on the grid rules out most others. Returns those that are left."""
    cdef Reach* reach = &walker.reaches[probe]
    cdef uint16_t on_grid[SHORTS]
    cdef uint32_t closest = 0xffffffffu, left = possible.choice
    cdef int lane
    memcpy(on_grid, &totals, sizeof(on_grid))
    if popcount(left) > SHORTS // 4:
        for lane in range(SHORTS):
            closest = min(closest, <uint32_t>(on_grid[lane] << 8 | lane | (left >> lane & 1) - 1))
    else:
        while left:
            lane = lowest_bit(left)
            closest = min(closest, <uint32_t>on_grid[lane] << 8 | lane)
            left &= left - 1
    lane = closest & 255
    left = possible.choice ^ 1u << lane
    add_up(
        search, walker.queries[probe], Hit(1u << lane, possible.tile), 0, search.tree.width,
        walker.totals[probe], NULL,
    )
    if not is_nearer(search, walker, probe, walker.totals[probe][lane], possible.tile):
        return left
    if left:
        shrink_reach(search, walker, probe, reach.radius, False)
        left &= at_most(totals, spread(reach.possible_to)) & walker.is_open[probe]
    shrink_reach(search, walker, probe, reach.radius, True)
    return left


cdef void try_all(
    const Search* search, Walker* walker, Py_ssize_t tile, const uint32_t* choices
) noexcept nogil:
    cdef uint64_t bits, least, floor = not search.enemies_only
    cdef double total
    cdef Py_ssize_t lane
    cdef int p
    add_up_for_probes(search, walker, tile, choices, 0, search.tree.width)
    for p in range(PROBES):
        if not choices[p]:
            continue
        least = <uint64_t>-1
        for lane in range(SHORTS):  # as integers, in which 0 can wrap around
            memcpy(&bits, &walker.totals[p][lane], 8)
            least = min(least, bits - floor | (<uint64_t>choices[p] >> lane & 1) - 1)
        if least != <uint64_t>-1:
            bits = least + floor
            memcpy(&total, &bits, 8)
            if is_nearer(search, walker, p, total, tile):
                shrink_reach(search, walker, p, walker.reaches[p].radius, True)


cdef inline double* bounds_of(const Search* search, const Walker* walker, int probe) noexcept nogil:
    return search.extras.bounds + walker.queries[probe] * search.extras.width


cdef inline double greatest_of(const double* bounds, Py_ssize_t n) noexcept nogil:
    cdef int64_t bits, most = 0
    cdef double greatest
    cdef Py_ssize_t a
    for a in range(n):  # as integers, which compilers compare in vectors
        memcpy(&bits, bounds + a, 8)
        most = max(most, bits)
    memcpy(&greatest, &most, 8)
    return greatest


cdef inline void shrink_to_bounds(const Search* search, Walker* walker, int probe) noexcept nogil:
    walker.farthest[probe] = greatest_of(bounds_of(search, walker, probe), search.extras.width)
    shrink_reach(search, walker, probe, distance_of(search.metric, walker.farthest[probe]), True)


cdef inline void start_bounds(const Search* search, Walker* walker, int probe) noexcept nogil:
    cdef double* bounds = bounds_of(search, walker, probe)
    cdef double total = joined(search.metric, 0, search.extras.ceilings[walker.queries[probe]])
    cdef Py_ssize_t a
    for a in range(search.extras.width):
        bounds[a] = total
    shrink_to_bounds(search, walker, probe)


cdef void lower_bounds(
    const Metric* metric, const Search* search, Walker* walker, int probe, Hit possible
) noexcept nogil:
    """Try these points with each extra axis. With many of those, the nearest go first."""
    cdef const Tree* tree = search.tree
    cdef Py_ssize_t a, width = search.extras.width, query = walker.queries[probe]
    cdef const double* own = search.extras.values + tree.rows[search.positions[query]] * width
    cdef const double* aparts = search.extras.aparts
    cdef const double* other
    cdef double* bounds = bounds_of(search, walker, probe)
    cdef double totals[SHORTS]
    cdef double total, gap
    cdef bint is_in_order = width >= MANY_EXTRAS, has_tried = False
    cdef uint32_t others
    cdef int lane
    add_up(search, query, possible, 0, tree.width, totals, NULL)
    walker.reaches[probe].n_hits += popcount(possible.choice)
    while possible.choice:
        lane, others = lowest_bit(possible.choice), possible.choice if is_in_order else 0
        while others:
            lane = lowest_bit(others) if totals[lowest_bit(others)] < totals[lane] else lane
            others &= others - 1
        possible.choice ^= 1u << lane
        total = totals[lane]
        if total >= walker.farthest[probe]:
            if is_in_order:
                break
            continue
        if total < walker.closest:
            walker.closest, walker.promising = total, possible.tile
        other = search.extras.values + tree.rows[possible.tile * SHORTS + lane] * width
        for a in range(width):
            gap = gap_between(own[a], other[a], aparts[a])
            if Metric is Chebyshev:
                gap = max(total, gap)
            else:
                gap = total + (gap if Metric is Manhattan else gap * gap)
            bounds[a] = min(bounds[a], gap)
        has_tried = True
        if is_in_order:
            walker.farthest[probe] = greatest_of(bounds, width)
    if has_tried:
        shrink_to_bounds(search, walker, probe)
