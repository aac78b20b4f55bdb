# The ball with the least gap to each new row.
#
# Rows are sorted into packets of close ones, a row to a lane. A packet goes down the index of the
# balls as one, in single precision. Only a row whose two best balls are near a tie asks again.

cdef enum:
    LEAST_IN_PACKET = 26


cdef inline const double* point_at(
    const double* points, Py_ssize_t row, Py_ssize_t width
) noexcept nogil:
    """In [block][axis][lane]."""
    return points + row // BLOCK * BLOCK * width + row % BLOCK


cdef void try_all(const Shapes* shapes, const double* points, Py_ssize_t* found) noexcept nogil:
    """For a block of points, one in each lane: where an index would not pay."""
    cdef double totals[BLOCK]
    cdef double least[BLOCK]
    cdef double gap
    cdef Py_ssize_t ball, a, lane
    for lane in range(BLOCK):
        least[lane], found[lane] = INFINITY, 0
    for ball in range(shapes.n):
        for lane in range(BLOCK):
            totals[lane] = 0
        for a in range(shapes.width):
            for lane in range(BLOCK):
                gap = shapes.centers[ball * shapes.width + a] - points[a * BLOCK + lane]
                totals[lane] += gap * gap
        for lane in range(BLOCK):
            gap = sqrt(totals[lane]) - shapes.radii[ball]
            found[lane] = ball if gap < least[lane] else found[lane]
            least[lane] = min(gap, least[lane])


cdef struct Packet:
    float* points          # [axis][lane]
    float* middle          # [axis]
    float offsets[BLOCK]   # from the middle
    float margins[BLOCK]   # with `stretch`, by how much a rough gap must lead to be the least
    float least[BLOCK]
    float second[BLOCK]
    float bounds[BLOCK]    # a rough gap above this is of no use
    int32_t places[BLOCK]  # of the best balls, in the index
    float stretch
    float reach            # the same for a gap from the middle


cdef inline bint is_of_use(
    const Packet* packet, const float* lows, const float* highs, Py_ssize_t width, float shrink
) noexcept nogil:
    """For one box, whose fields are a block apart."""
    cdef float totals[BLOCK]
    cdef float gap, low, high
    cdef Py_ssize_t a, lane
    for lane in range(BLOCK):
        totals[lane] = 0
    for a in range(width):
        low, high = lows[a * BLOCK], highs[a * BLOCK]
        for lane in range(BLOCK):
            gap = packet.points[a * BLOCK + lane]
            gap = gap - min(max(gap, low), high)
            totals[lane] += gap * gap
    for lane in range(BLOCK):
        totals[lane] = sqrtf(totals[lane]) * shrink - highs[width * BLOCK] - packet.bounds[lane]
    return ~floats_above(totals, 0) != 0


cdef inline void try_block(
    Packet* packet, const float* balls, int32_t first, uint32_t near, Py_ssize_t width, float shrink
) noexcept nogil:
    """Most balls are of use to no lane, which shows without a root."""
    cdef float squares[BLOCK][BLOCK]
    cdef float totals[BLOCK]
    cdef int32_t useful[BLOCK]
    cdef float gap, least, radius
    cdef Py_ssize_t i, a, lane, ball, n_useful = 0
    cdef int32_t place
    while near:
        ball, near = lowest_bit(near), near & (near - 1)
        for lane in range(BLOCK):
            totals[lane] = 0
        for a in range(width):
            for lane in range(BLOCK):
                gap = balls[a * BLOCK + ball] - packet.points[a * BLOCK + lane]
                totals[lane] += gap * gap
        for lane in range(BLOCK):
            squares[n_useful][lane] = totals[lane] * (shrink * shrink)
            gap = packet.bounds[lane] + balls[width * BLOCK + ball]
            totals[lane] = squares[n_useful][lane] - gap * gap
        useful[n_useful] = ball
        n_useful += ~floats_above(totals, 0) != 0
    if not n_useful:
        return
    for i in range(n_useful):
        place, radius = first + useful[i], balls[width * BLOCK + useful[i]]
        for lane in range(BLOCK):
            gap, least = sqrtf(squares[i][lane]) - radius, packet.least[lane]
            packet.places[lane] += (place - packet.places[lane]) & -(gap < least)
            totals[lane] = max(gap, least)
            packet.least[lane] = min(gap, least)
        for lane in range(BLOCK):
            packet.second[lane] = min(packet.second[lane], totals[lane])
    for lane in range(BLOCK):
        least = packet.least[lane]
        packet.bounds[lane] = least + packet.stretch * least + packet.margins[lane]
        totals[lane] = max(packet.bounds[lane] + packet.offsets[lane], <float>0)
    packet.reach = extreme_of(totals, True)


cdef void descend(Boxes boxes, Py_ssize_t level, Py_ssize_t block, Packet* packet) noexcept nogil:
    """The boxes that are nearest the packet's middle come first."""
    cdef float gaps[BLOCK]
    cdef int32_t keys[BLOCK]
    cdef const Tier* tier = boxes.tiers + level
    cdef Py_ssize_t box, at = block * boxes.n_fields * BLOCK, first = tier.starts[block]
    cdef int32_t lane, key, bits, n = tier.starts[block + 1] - first
    boxes.find_gaps(level, block, packet.middle, gaps)
    cdef uint32_t near = objects_in(n) & ~floats_above(gaps, packet.reach)
    if not level:
        try_block(packet, tier.lows + at, first, near, boxes.width, boxes.shrink)
        return
    for lane in range(BLOCK):  # integers that sort as the gaps do, and end in their lane
        memcpy(&bits, gaps + lane, 4)
        keys[lane] = (bits ^ <int32_t>(<uint32_t>(bits >> 31) >> 1)) & -BLOCK | lane
    for lane in range(n, BLOCK):
        keys[lane] = INT32_MAX
    while near:
        key = INT32_MAX
        for lane in range(BLOCK):
            key = min(key, keys[lane])
        lane = key & (BLOCK - 1)
        keys[lane] = INT32_MAX
        near &= ~(<uint32_t>1 << lane)
        box = at + lane
        if is_of_use(packet, tier.lows + box, tier.highs + box, boxes.width, boxes.shrink):
            descend(boxes, level - 1, first + lane, packet)
            near &= ~floats_above(gaps, packet.reach)


cdef void answer_packet(
    Surfaces surfaces, const double* points, const int32_t* rows, Py_ssize_t n, float* floats,
    Py_ssize_t* balls, int thread,
) noexcept nogil:
    cdef Packet packet
    cdef const double* starts[BLOCK]
    cdef double squares[BLOCK]
    cdef Py_ssize_t a, lane, row, width = surfaces.shapes.width
    cdef double slack, shrink = surfaces.boxes.shrink, stretch = 3 * (1 - shrink) / shrink
    cdef float* cells
    cdef float total, gap
    cdef bint is_near = True
    packet.points, packet.middle = floats, floats + BLOCK * width
    packet.stretch, packet.reach = stretch, INFINITY
    for lane in range(BLOCK):  # spare lanes repeat the last row
        row = rows[min(lane, n - 1)]
        starts[lane] = point_at(points, row, width)
        squares[lane], packet.offsets[lane], packet.places[lane] = 0, 0, 0
        packet.least[lane] = packet.second[lane] = packet.bounds[lane] = INFINITY
    for a in range(width):
        cells = packet.points + a * BLOCK
        for lane in range(BLOCK):
            cells[lane] = surfaces.in_cells(starts[lane][a * BLOCK], a)
        total = 0
        for lane in range(0, BLOCK, 4):
            total += cells[lane * n // BLOCK]
        packet.middle[a] = total = total * 4 / BLOCK
        for lane in range(BLOCK):
            gap = cells[lane] - total
            packet.offsets[lane] += gap * gap
            squares[lane] += <double>cells[lane] * cells[lane]
    for lane in range(BLOCK):
        slack = slack_at(squares[lane], width)
        is_near &= slack < INFINITY
        packet.offsets[lane] = sqrtf(packet.offsets[lane]) * (1 + stretch)
        packet.margins[lane] = 2 * slack + stretch * (slack + 2.01 * surfaces.largest_radius)
    if is_near:
        descend(surfaces.boxes, surfaces.boxes.top, 0, &packet)
    for lane in range(n):
        row = rows[lane]
        balls[row] = surfaces.boxes.items[packet.places[lane]]
        if not packet.second[lane] > packet.bounds[lane]:
            balls[row] = surfaces.nearest(starts[lane], balls[row], thread)
