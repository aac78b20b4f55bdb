# Walking the tree with four probes at once, which share each load and each branch.
#
# A distance on the grid is off by less than a cell per axis. Pairs that this leaves in doubt are
# decided on the exact values, so the grid never changes an answer.

cdef enum:
    PROBES = 4

cdef enum Goal:
    ALL_HITS
    ANY_HIT
    NEAREST_HIT
    NEAREST_WITH_EACH

cdef enum MetricNumber:
    MANHATTAN
    EUCLIDEAN
    CHEBYSHEV

# Tags that compile the walk once for each metric.
ctypedef char Manhattan
ctypedef short Euclidean
ctypedef int Chebyshev
ctypedef fused Metric:
    Manhattan
    Euclidean
    Chebyshev


cdef struct Hit:
    uint32_t choice  # of the points in a tile
    uint32_t tile


cdef struct Reach:
    double radius
    uint32_t sure_below    # twins, on the grid
    uint32_t possible_to
    Hit* hits
    Py_ssize_t n_hits


cdef struct Extras:  # axes outside the tree, each to be tried as one more
    Py_ssize_t width
    const double* values  # [row][axis]
    const double* aparts
    double* bounds        # [row][axis]: the least distance so far, squared if Euclidean


cdef struct Search:
    const Tree* tree
    MetricNumber metric
    Goal goal
    bint enemies_only
    # Each stage has more axes or a smaller radius than the last, so its hits are among the last's.
    Py_ssize_t n_stages
    const Py_ssize_t* widths
    const double* radii
    const int32_t* positions      # of the points that ask; or NULL, and then:
    const double* centers         # [query][axis]
    const double* center_radii
    bint takes_tiles              # whole, unvisited, if their boxes are in reach
    Extras extras


cdef struct Sum:
    double total
    Py_ssize_t width


cdef struct Walker:
    uint32_t* cells               # [axis][probe], as twins
    Reach* reaches                # [stage][probe]
    Py_ssize_t queries[PROBES]
    Py_ssize_t skip_from[PROBES]  # positions that are of no interest
    Py_ssize_t skip_to[PROBES]
    uint32_t clamp[PROBES]        # Euclidean differences are clamped, then stretched to 16 bits
    uint32_t stretch[PROBES]
    Py_ssize_t promising          # the tile that was nearest to the last queries
    Py_ssize_t seen               # the tile that was visited ahead of its turn
    double closest
    double farthest[PROBES]       # of the bounds
    Sum sums[PROBES][32]          # exact, over the axes of the last stage that was in doubt
    char apart[128]


cdef void set_reach(
    const Search* search, Walker* walker, Py_ssize_t stage, int probe, double radius,
    bint may_stretch,
) noexcept nogil:
    cdef Reach* reach = &walker.reaches[stage * PROBES + probe]
    cdef double width = search.widths[stage]
    cdef double cells = min(radius * search.tree.cells_per_unit, 1e6)
    cdef double error = 1e-3 + (
        width if search.metric == MANHATTAN else sqrt(width) if search.metric == EUCLIDEAN else 1
    )
    cdef double sure = max(cells - error, 0.0), possible = cells + error, stretch
    cdef uint32_t clamp
    if search.metric == EUCLIDEAN:
        if may_stretch:
            clamp = <uint32_t>min(cells + sqrt(search.tree.width) + 2, <double>TOP_CELL)
            walker.clamp[probe], walker.stretch[probe] = twin(clamp), twin(65535 // clamp)
        stretch = <uint16_t>walker.stretch[probe] / 256.0
        sure = max(sure * stretch * sure * stretch - width, 0.0)  # each square is rounded down
        possible = possible * stretch * possible * stretch
    reach.radius = radius
    reach.sure_below = 0 if search.tree.is_lossy else twin(<uint32_t>min(ceil(sure), 65535.0))
    reach.possible_to = twin(<uint32_t>min(possible, 65535.0))


cdef inline double exact_total(
    const Search* search, Py_ssize_t query, Py_ssize_t position, Py_ssize_t width, Sum start
) noexcept nogil:
    cdef const Tree* tree = search.tree
    cdef Py_ssize_t a, row = tree.rows[position]
    cdef Py_ssize_t origin = tree.rows[search.positions[query]] if search.positions else 0
    cdef double own, gap, total = start.total
    for a in range(start.width, width):
        if search.positions:
            own = tree.axes[a].values[origin]
        else:
            own = search.centers[query * tree.width + a]
        gap = gap_between(own, tree.axes[a].values[row], tree.axes[a].apart)
        if search.metric == CHEBYSHEV:
            total = max(total, gap)
        else:
            total += gap if search.metric == MANHATTAN else gap * gap
    return total


cdef double exact_distance(
    const Search* search, Py_ssize_t query, Py_ssize_t position, Py_ssize_t width
) noexcept nogil:
    cdef double total = exact_total(search, query, position, width, Sum(0, 0))
    return sqrt(total) if search.metric == EUCLIDEAN else total


cdef inline shorts_t add_gap(
    const Metric* metric, const Walker* walker, int probe, shorts_t total, shorts_t gap
) noexcept nogil:
    if Metric is Manhattan:
        return capped_sum(total, gap)
    elif Metric is Chebyshev:
        return larger(total, gap)
    else:
        gap = product_low(smaller(gap, spread(walker.clamp[probe])), spread(walker.stretch[probe]))
        return capped_sum(total, product_high(gap, gap))


cdef inline uint32_t lanes_before(Py_ssize_t n) noexcept nogil:
    return <uint32_t>((<uint64_t>1 << min(max(n, 0), <Py_ssize_t>SHORTS)) - 1)


cdef inline uint32_t not_skipped(
    const Walker* walker, int probe, int shift, Py_ssize_t group
) noexcept nogil:
    """The items of a group, of 2**shift points each, that are not wholly skipped."""
    cdef Py_ssize_t first = ((walker.skip_from[probe] - 1) >> shift) + 1 - group * SHORTS
    return lanes_before(first) | ~lanes_before((walker.skip_to[probe] >> shift) - group * SHORTS)


cdef uint32_t rejected(
    const Search* search, Walker* walker, Py_ssize_t stage, int probe, Hit doubtful,
    uint32_t summed,
) noexcept nogil:
    """The points in `summed` were in doubt at an earlier stage, and go on from there."""
    cdef uint32_t too_far = 0
    cdef Py_ssize_t width = search.widths[stage]
    cdef double total
    cdef int lane
    while doubtful.choice:
        lane = lowest_bit(doubtful.choice)
        doubtful.choice &= doubtful.choice - 1
        total = exact_total(
            search, walker.queries[probe], doubtful.tile * SHORTS + lane, width,
            walker.sums[probe][lane] if summed >> lane & 1 else Sum(0, 0),
        )
        walker.sums[probe][lane] = Sum(total, width)
        too_far |= <uint32_t>(
            (sqrt(total) if search.metric == EUCLIDEAN else total)
            > walker.reaches[stage * PROBES + probe].radius
        ) << lane
    return too_far


cdef inline void visit_tile(
    const Metric* metric, const Search* search, Walker* walker, Py_ssize_t tile
) noexcept nogil:
    cdef const Tree* tree = search.tree
    cdef const uint16_t* cells = tree.levels[0] + tile * tree.width * SHORTS
    cdef uint32_t present = lanes_before(tree.n_items[0] - tile * SHORTS), any_left
    cdef uint32_t possible[PROBES]
    cdef uint32_t doubtful[PROBES]
    cdef uint32_t summed[PROBES]
    cdef shorts_t totals[PROBES]
    cdef shorts_t points, gap
    cdef Reach* reaches = walker.reaches
    cdef Py_ssize_t stage, a, first_axis = 0
    cdef int p
    for p in range(PROBES):
        totals[p], summed[p] = spread(0), 0
    for stage in range(search.n_stages):
        for a in range(first_axis, search.widths[stage]):
            points = load_shorts(cells + a * SHORTS)
            if tree.axes[a].apart_on_grid:
                for p in range(PROBES):
                    gap = difference(points, spread(walker.cells[a * PROBES + p]))
                    gap = replace_from(gap, spread(tree.axes[a].apart_on_grid), spread(tree.one))
                    totals[p] = add_gap(metric, walker, p, totals[p], gap)
            else:
                for p in range(PROBES):
                    gap = difference(points, spread(walker.cells[a * PROBES + p]))
                    totals[p] = add_gap(metric, walker, p, totals[p], gap)
        first_axis, any_left = search.widths[stage], 0
        for p in range(PROBES):
            possible[p] = present & at_most(totals[p], spread(reaches[p].possible_to))
            if search.enemies_only:
                possible[p] &= not_skipped(walker, p, 0, tile)
            doubtful[p] = possible[p] & at_most(spread(reaches[p].sure_below), totals[p])
            any_left |= possible[p]
        if search.goal == NEAREST_HIT:
            for p in range(PROBES):
                if possible[p]:
                    move_closer(search, walker, p, Hit(possible[p], tile), totals[p])
            return
        if search.goal == NEAREST_WITH_EACH:
            for p in range(PROBES):
                if possible[p]:
                    lower_bounds(metric, search, walker, p, Hit(possible[p], tile))
            return
        if doubtful[0] | doubtful[1] | doubtful[2] | doubtful[3]:
            for p in range(PROBES):
                possible[p] ^= rejected(search, walker, stage, p, Hit(doubtful[p], tile), summed[p])
                summed[p] |= doubtful[p]
        for p in range(PROBES):
            reaches[p].hits[reaches[p].n_hits] = Hit(possible[p], tile)
            reaches[p].n_hits += possible[p] != 0
        if stage + 1 == search.n_stages or not any_left:
            return
        reaches += PROBES


cdef uint32_t wholly_within(
    const Metric* metric, const Search* search, const Walker* walker, const uint16_t* boxes
) noexcept nogil:
    """The boxes whose farthest corner is surely in reach of every probe."""
    cdef const Tree* tree = search.tree
    cdef uint32_t within = lanes_before(SHORTS)
    cdef shorts_t total, cell, gap
    cdef Py_ssize_t a
    cdef int p
    for p in range(PROBES):
        total = spread(0)
        for a in range(tree.width if within else 0):
            cell = spread(walker.cells[a * PROBES + p])
            gap = larger(
                excess(cell, load_shorts(boxes + 2 * a * SHORTS)),
                excess(load_shorts(boxes + (2 * a + 1) * SHORTS), cell),
            )
            if tree.axes[a].apart_on_grid:
                gap = larger(
                    gap, replace_from(gap, spread(tree.axes[a].apart_on_grid), spread(tree.one))
                )
            total = add_gap(metric, walker, p, total, gap)
        within &= ~at_most(spread(walker.reaches[p].sure_below), total)
    return within


cdef inline void take_tile(const Tree* tree, Walker* walker, Py_ssize_t tile) noexcept nogil:
    cdef Hit hit = Hit(lanes_before(tree.n_items[0] - tile * SHORTS), tile)
    cdef int p
    for p in range(PROBES):
        walker.reaches[p].hits[walker.reaches[p].n_hits] = hit
        walker.reaches[p].n_hits += 1


cdef void visit_boxes(
    const Metric* metric, const Search* search, Walker* walker, int level, Py_ssize_t group
) noexcept nogil:
    cdef const Tree* tree = search.tree
    cdef const uint16_t* boxes = tree.levels[level] + group * tree.width * 2 * SHORTS
    cdef uint32_t reached[PROBES]
    cdef uint32_t waiting = 0, within = 0, wanted
    cdef shorts_t totals[PROBES]
    cdef shorts_t lows, highs, cell, gap
    cdef Py_ssize_t a, item
    cdef int p
    for p in range(PROBES):
        totals[p] = spread(0)
    for a in range(search.widths[0]):
        lows = load_shorts(boxes + 2 * a * SHORTS)
        highs = load_shorts(boxes + (2 * a + 1) * SHORTS)
        for p in range(PROBES):
            cell = spread(walker.cells[a * PROBES + p])
            gap = larger(excess(lows, cell), excess(cell, highs))
            if tree.axes[a].apart_on_grid:  # a missing value in the box is only 1 away
                gap = replace_from(gap, spread(tree.axes[a].apart_on_grid), spread(tree.one))
                gap = smaller(gap, spread(tree.one))
            totals[p] = add_gap(metric, walker, p, totals[p], gap)
    for p in range(PROBES):
        reached[p] = at_most(totals[p], spread(walker.reaches[p].possible_to))
        if search.enemies_only:
            reached[p] &= not_skipped(walker, p, level * tree.bits, group)
        waiting |= reached[p]
    waiting &= lanes_before(tree.n_items[level] - group * SHORTS)
    # Only where neighborhoods are dense does the second look at the boxes pay.
    if level == 1 and search.takes_tiles and 4 * popcount(waiting) >= 3 * SHORTS:
        within = wholly_within(metric, search, walker, boxes)
    while waiting:
        item = group * SHORTS + lowest_bit(waiting)
        waiting &= waiting - 1
        if within >> (item - group * SHORTS) & 1:
            take_tile(tree, walker, item)
        elif level > 1:
            visit_boxes(metric, search, walker, level - 1, item)
        elif item != walker.seen:
            visit_tile(metric, search, walker, item)
        if search.goal == ANY_HIT:
            wanted = 0
            for p in range(PROBES):
                if walker.reaches[p].n_hits:
                    walker.skip_from[p], walker.skip_to[p] = 0, <Py_ssize_t>1 << 40
                else:
                    wanted |= reached[p]
            waiting &= wanted
        elif search.goal >= NEAREST_HIT and search.enemies_only:
            wanted = 0
            for p in range(PROBES):
                if walker.reaches[p].radius and Metric is Euclidean:  # its totals are out of scale
                    wanted |= reached[p]
                elif walker.reaches[p].radius:
                    wanted |= reached[p] & at_most(totals[p], spread(walker.reaches[p].possible_to))
            waiting &= wanted


cdef void aim(const Search* search, Walker* walker, int probe, Py_ssize_t query) noexcept nogil:
    cdef const Tree* tree = search.tree
    cdef Py_ssize_t a, stage, position
    walker.queries[probe] = query
    for stage in range(search.n_stages):
        walker.reaches[stage * PROBES + probe].n_hits = 0
    if search.positions == NULL:
        set_reach(search, walker, 0, probe, search.center_radii[query], True)
        for a in range(tree.width):
            walker.cells[a * PROBES + probe] = twin(
                cell_of(tree, &tree.axes[a], search.centers[query * tree.width + a])
            )
        return
    position = search.positions[query]
    for a in range(tree.width):
        walker.cells[a * PROBES + probe] = twin(cell_at(tree, position, a))
    if search.enemies_only:
        walker.skip_from[probe] = tree.class_starts[tree.labels[position]]
        walker.skip_to[probe] = tree.class_starts[tree.labels[position] + 1]
    if search.goal == NEAREST_HIT:
        shrink_reach(search, walker, probe, search.radii[0], True)
    elif search.goal == NEAREST_WITH_EACH:
        shrink_to_bounds(search, walker, probe)


cdef inline void walk_with(
    const Metric* metric, const Search* search, Walker* walker
) noexcept nogil:
    walker.seen, walker.closest = -1, INFINITY
    if search.goal >= NEAREST_HIT:  # a close point found early rules out most boxes
        walker.seen = (
            walker.promising if search.enemies_only
            else search.positions[walker.queries[0]] // SHORTS
        )
        visit_tile(metric, search, walker, walker.seen)
    visit_boxes(metric, search, walker, search.tree.top, 0)


cdef void walk(
    const Search* search, Walker* walker, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil:
    """Find the hits of the queries from `first`. Spare probes repeat the last one."""
    cdef int p
    for p in range(PROBES):
        aim(search, walker, p, min(first + p, stop - 1))
    if search.metric == MANHATTAN:
        walk_with(<Manhattan*>NULL, search, walker)
    elif search.metric == EUCLIDEAN:
        walk_with(<Euclidean*>NULL, search, walker)
    else:
        walk_with(<Chebyshev*>NULL, search, walker)
