# Where the classes lie in a tree.
#
# A large class has a range of positions to itself, so that its points are counted a tile at a time.
# Small classes may share one range: apart, each would add tiles that reach across all of space.

cdef enum:
    MIXED = (1 << 30) - 1  # the label of a box that holds several


cdef list sort_into_ranges(
    Tree* tree, const int32_t* labels, Py_ssize_t least_apart, uint64_t* keys
):
    """List the rows by class, those of classes below `least_apart` rows last."""
    cdef Py_ssize_t label, row, start = 0
    cdef list ranges = []
    cdef Class* group
    cdef bint is_pooled
    for is_pooled in range(2):
        tree.pool_start = start
        for label in range(tree.n_classes):
            group = &tree.classes[label]
            if (group.size < least_apart) == is_pooled:
                group.start, group.n_placed = start, 0
                start += group.size
                group.stop = 0 if is_pooled else start
                if group.stop:
                    ranges.append((group.start, group.stop))
    for row in range(tree.n_items[0]):
        group = &tree.classes[labels[row]]
        keys[group.start + group.n_placed] = row
        group.n_placed += 1
    return [*ranges, (tree.pool_start, start)]


cdef inline uint32_t with_label(
    const Tree* tree, int level, Py_ssize_t group, uint32_t label
) noexcept nogil:
    """The items of a group whose points all have the label."""
    cdef const uint16_t* halves = tree.marks[level] + group * 2 * SHORTS
    cdef shorts_t low = difference(load_shorts(halves), spread(twin(label & TOP_CELL)))
    cdef shorts_t high = difference(load_shorts(halves + SHORTS), spread(twin(label >> 15)))
    return at_most(larger(low, high), spread(0))


cdef void label_tile(const Tree* tree, Py_ssize_t tile, const int32_t* labels) noexcept nogil:
    cdef uint16_t* halves = tree.marks[0] + tile * 2 * SHORTS
    cdef Py_ssize_t lane
    cdef uint32_t label
    for lane in range(SHORTS):
        label = tree.labels[tile * SHORTS + lane] = labels[tree.rows[tile * SHORTS + lane]]
        halves[lane], halves[SHORTS + lane] = label & TOP_CELL, label >> 15


cdef void label_boxes(const Tree* tree) noexcept nogil:
    """Also lists the positions of each pooled class."""
    cdef Py_ssize_t level, item, first
    cdef uint32_t label
    cdef uint16_t* halves
    cdef Class* group
    for level in range(1, tree.top + 1):
        for item in range(tree.n_items[level + 1] * SHORTS):
            first = min(item, tree.n_items[level] - 1)
            halves = tree.marks[level - 1] + first * 2 * SHORTS
            label = halves[0] | halves[SHORTS] << 15
            if with_label(tree, level - 1, first, label) != lanes_before(SHORTS):
                label = MIXED
            halves = tree.marks[level] + item // SHORTS * 2 * SHORTS + item % SHORTS
            halves[0], halves[SHORTS] = label & TOP_CELL, label >> 15
    for item in range(tree.n_items[0] - 1, tree.pool_start - 1, -1):
        group = &tree.classes[tree.labels[item]]
        group.n_placed -= 1
        tree.pooled[group.start + group.n_placed] = item


cdef inline Py_ssize_t members_before(
    const Tree* tree, const Class* group, Py_ssize_t position
) noexcept nogil:
    if group.stop:
        return min(max(position - group.start, 0), <Py_ssize_t>group.size)
    cdef const int32_t* members = tree.pooled + group.start
    cdef Py_ssize_t half, low = 0, n = group.size
    while n > 1:
        half = n // 2
        low += half * (members[low + half - 1] < position)
        n -= half
    return low + (members[low] < position)
