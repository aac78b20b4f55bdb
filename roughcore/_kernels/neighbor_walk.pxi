# Walking the tree with four probes at once, which share each load and each branch.
#
# A distance on the grid is off by less than a cell per axis. Pairs that this leaves in doubt are
# decided on the exact values, so the grid never changes an answer.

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


cdef inline void adjust(
    const Metric* metric, const Search* search, const Walker* walker, Py_ssize_t a, shorts_t* gaps,
    const shorts_t* highs, shorts_t* greatest,
) noexcept nogil:
    """Each probe's gaps to points, or to boxes with these `highs`, where differences won't do."""
    cdef uint32_t apart = search.tree.axes[a].apart_on_grid
    cdef shorts_t far, gap
    cdef int p
    if Metric is Chebyshev:
        if search.lattices:  # a tie gets the greatest gap that does not stand for a missing value
            far = spread(twin((apart - 1) & TOP_CELL))
            for p in range(PROBES):
                gap = replace_from(gaps[p], spread(walker.tied_from[a * PROBES + p]), far)
                gaps[p] = larger(gaps[p], gap)
    if apart:
        for p in range(PROBES):
            gaps[p] = replace_from(gaps[p], spread(apart), spread(walker.one[p]))
    if apart and highs:  # a box with a missing value is at most 1 away
        far = excess(spread(twin(TOP_CELL)), highs[0])
        for p in range(PROBES):
            gaps[p] = smaller(gaps[p], larger(far, spread(walker.one[p])))
    if search.spares_a_gap:
        for p in range(PROBES):
            gaps[p], greatest[p] = smaller(gaps[p], greatest[p]), larger(gaps[p], greatest[p])


cdef inline uint32_t with_enemies(
    const Tree* tree, const Walker* walker, int probe, int level, Py_ssize_t group
) noexcept nogil:
    return walker.is_open[probe] & ~with_label(tree, level, group, walker.labels[probe])


cdef void settle(
    const Search* search, Walker* walker, Py_ssize_t stage, Py_ssize_t tile,
    const uint32_t* doubtful, const uint32_t* summed, uint32_t* possible,
) noexcept nogil:
    """Drop the points that are too far. Those `summed` at the stage before go on from there."""
    cdef Py_ssize_t start = search.widths[stage - 1] if stage else 0
    cdef uint32_t behind[PROBES]
    cdef uint32_t choice, too_far
    cdef const double* totals
    cdef double radius
    cdef int p, lane
    if start:
        for p in range(PROBES):
            behind[p] = doubtful[p] & ~summed[p]
        add_up_for_probes(search, walker, tile, behind, 0, start)
    add_up_for_probes(search, walker, tile, doubtful, start, search.widths[stage])
    for p in range(PROBES):
        choice, too_far, radius = doubtful[p], 0, walker.reaches[stage * PROBES + p].radius
        totals = walker.totals[p]
        while choice:
            lane = lowest_bit(choice)
            choice &= choice - 1
            too_far |= <uint32_t>(distance_of(search.metric, totals[lane]) > radius) << lane
        possible[p] ^= too_far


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
    cdef shorts_t greatest[PROBES]
    cdef shorts_t gaps[PROBES]
    cdef shorts_t points
    cdef Reach* reaches = walker.reaches
    cdef Py_ssize_t stage, a, first_axis = 0
    cdef int p
    for p in range(PROBES):
        totals[p], greatest[p], summed[p] = spread(0), spread(0), 0
    for stage in range(search.n_stages):
        for a in range(first_axis, search.widths[stage]):
            points = load_shorts(cells + a * SHORTS)
            for p in range(PROBES):
                gaps[p] = difference(points, spread(walker.cells[a * PROBES + p]))
            if search.adjusts:
                adjust(metric, search, walker, a, gaps, NULL, greatest)
            for p in range(PROBES):
                totals[p] = add_gap(metric, walker, p, totals[p], gaps[p])
        first_axis, any_left = search.widths[stage], 0
        for p in range(PROBES):
            possible[p] = present & at_most(totals[p], spread(reaches[p].possible_to))
            any_left |= possible[p]
        if not any_left:
            return
        for p in range(PROBES):
            if search.enemies_only:
                possible[p] &= with_enemies(tree, walker, p, 0, tile)
            doubtful[p] = possible[p] & at_most(spread(reaches[p].sure_below), totals[p])
        if search.goal == NEAREST_HIT:
            for p in range(PROBES):
                if possible[p] and tree.width <= CACHED_AXES:
                    possible[p] = try_closest(search, walker, p, Hit(possible[p], tile), totals[p])
            if possible[0] | possible[1] | possible[2] | possible[3]:
                try_all(search, walker, tile, possible)
            return
        if search.goal == NEAREST_WITH_EACH:
            for p in range(PROBES):
                if possible[p]:
                    lower_bounds(metric, search, walker, p, Hit(possible[p], tile))
            return
        if doubtful[0] | doubtful[1] | doubtful[2] | doubtful[3]:
            settle(search, walker, stage, tile, doubtful, summed, possible)
        for p in range(PROBES):
            summed[p] = doubtful[p]
            reaches[p].hits[reaches[p].n_hits] = Hit(possible[p], tile)
            reaches[p].n_hits += possible[p] != 0
        reaches += PROBES
        if search.spares_a_gap:
            for p in range(PROBES):
                totals[p] = add_gap(metric, walker, p, totals[p], greatest[p])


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


cdef inline void take_runs(
    const Tree* tree, Walker* walker, int level, Py_ssize_t group, uint64_t within
) noexcept nogil:
    cdef int lane, n_items, shift = (level - 1) * tree.bits
    cdef Run run
    while within:
        lane = lowest_bit(within)
        n_items = lowest_bit(~(within >> lane))
        within &= within + bit_of(lane)
        run = Run((group * SHORTS + lane) << shift, (group * SHORTS + lane + n_items) << shift)
        if walker.n_runs and walker.runs[walker.n_runs - 1].stop == run.start:
            walker.runs[walker.n_runs - 1].stop = run.stop
        else:
            walker.runs[walker.n_runs] = run
            walker.n_runs += 1


cdef void visit_boxes(
    const Metric* metric, const Search* search, Walker* walker, int level, Py_ssize_t group
) noexcept nogil:
    cdef const Tree* tree = search.tree
    cdef const uint16_t* boxes = tree.levels[level] + group * tree.width * 2 * SHORTS
    cdef uint32_t reached[PROBES]
    cdef uint32_t waiting = 0, within, wanted
    cdef shorts_t totals[PROBES]
    cdef shorts_t greatest[PROBES]
    cdef shorts_t gaps[PROBES]
    cdef shorts_t lows, highs, cell
    cdef Py_ssize_t a, item
    cdef int p
    for p in range(PROBES):
        totals[p], greatest[p] = spread(0), spread(0)
    for a in range(search.widths[0]):
        lows = load_shorts(boxes + 2 * a * SHORTS)
        highs = load_shorts(boxes + (2 * a + 1) * SHORTS)
        for p in range(PROBES):
            cell = spread(walker.cells[a * PROBES + p])
            gaps[p] = larger(excess(lows, cell), excess(cell, highs))
        if search.adjusts:
            adjust(metric, search, walker, a, gaps, &highs, greatest)
        for p in range(PROBES):
            totals[p] = add_gap(metric, walker, p, totals[p], gaps[p])
    for p in range(PROBES):
        reached[p] = at_most(totals[p], spread(walker.reaches[p].possible_to))
        if search.enemies_only:
            reached[p] &= with_enemies(tree, walker, p, level, group)
        waiting |= reached[p]
    waiting &= lanes_before(tree.n_items[level] - group * SHORTS)
    # Only where many boxes are reached does the second look at them pay. The last may not be full.
    if search.takes_runs and 4 * popcount(waiting) >= SHORTS:
        within = wholly_within(metric, search, walker, boxes)
        within &= lanes_before(tree.n_items[level] - 1 - group * SHORTS)
        take_runs(tree, walker, level, group, within)
        waiting &= ~within
    while waiting:
        item = group * SHORTS + lowest_bit(waiting)
        waiting &= waiting - 1
        if level > 1:
            visit_boxes(metric, search, walker, level - 1, item)
        elif item != walker.seen:
            visit_tile(metric, search, walker, item)
            walker.n_visits += 1
        if search.goal == ANY_HIT:
            wanted = 0
            for p in range(PROBES):
                if walker.reaches[p].n_hits:
                    walker.is_open[p] = 0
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
    cdef Py_ssize_t a, stage, position = search.positions[query]
    walker.queries[probe], walker.is_open[probe], walker.one[probe] = query, 0xffffffffu, tree.one
    cdef bint is_near_fold = tree.is_folded and reaches_a_fold(tree, position, search.radii[0])
    cdef Reach* reach
    for stage in range(search.n_stages):
        reach = walker.reaches + stage * PROBES + probe
        reach.n_hits, reach.sure_below = 0, reach.sure_by_fold[is_near_fold]
    for a in range(tree.width):
        walker.cells[a * PROBES + probe] = twin(cell_at(tree, position, a))
    walker.labels[probe] = tree.labels[position]
    if search.goal == NEAREST_HIT:
        shrink_reach(search, walker, probe, search.radii[0], True)
    elif search.goal == NEAREST_WITH_EACH:
        start_bounds(search, walker, probe)


cdef inline void walk_with(
    const Metric* metric, const Search* search, Walker* walker
) noexcept nogil:
    walker.seen, walker.closest, walker.n_runs = -1, INFINITY, 0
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
