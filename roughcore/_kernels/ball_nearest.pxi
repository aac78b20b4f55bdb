# The ball with the least gap to each new row.
#
# Rows are sorted into packets of close ones, a row to a lane. A packet goes down the index of the
# balls as one, in single precision. Only a row whose two best balls are near a tie asks again.

cdef enum:
    SLAB_CELLS = 1 << 19  # that a thread sorts at a time
    LEAST_IN_PACKET = 26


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
    cdef Py_ssize_t at = block * boxes.n_fields * BLOCK, first = tier.starts[block]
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
        if is_of_use(packet, tier.lows + at + lane, tier.highs + at + lane, boxes.width, boxes.shrink):
            descend(boxes, level - 1, first + lane, packet)
            near &= ~floats_above(gaps, packet.reach)


@cython.final
cdef class Predictor:
    """Finds the nearest ball of each row, after scaling it as (value - low) / divisor."""

    cdef Columns rows
    cdef Shapes shapes
    cdef Surfaces surfaces
    cdef const double* lows
    cdef const double* divisors
    cdef char* scratch  # for each thread: a slab's points, a packet's, and the slab's order
    cdef Py_ssize_t slab, n_bytes
    cdef list kept_alive
    cdef int n_threads

    def __init__(self, Columns rows, lows, divisors, centers, radii, int n_threads):
        cdef Py_ssize_t n_balls = len(radii), width = rows.n_axes
        if not n_balls or centers.shape != (n_balls, width):
            raise ValueError("the centers do not match the radii and the axes")
        self.rows, self.kept_alive, self.slab = rows, [], BLOCK
        self.lows, self.divisors = rows.as_doubles(lows), rows.as_doubles(divisors)
        self.shapes = Shapes(rows.as_doubles(centers), rows.as_doubles(radii), n_balls, width)
        self.n_threads = threads_for(rows.n_rows * n_balls * width // 8, n_threads)
        if min(n_balls, rows.n_rows) > 2 * BLOCK:
            self.surfaces = Surfaces()
            with nogil:
                self.surfaces.build(self.shapes, self.n_threads, True)
            self.slab = min(SLAB_CELLS // (width + 1), rows.n_rows // self.n_threads)
            self.slab = (self.slab // BLOCK + 1) * BLOCK
        self.n_bytes = 12 * self.slab * (width + 1) + 8 * BLOCK * width
        self.scratch = <char*>allocate(self.kept_alive, self.n_bytes * self.n_threads)

    def nearest(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t[::1] balls):
        cdef Py_ssize_t i, n = stop - start, team = self.n_threads
        cdef Py_ssize_t n_slabs = min(((n - 1) // (self.slab * team) + 1) * team, n)
        for i in prange(n_slabs, nogil=True, num_threads=team, schedule="static"):
            self.answer(start + n * i // n_slabs, start + n * (i + 1) // n_slabs, &balls[0], threadid())

    cdef void answer(
        self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t* balls, int thread
    ) noexcept nogil:
        cdef Py_ssize_t found[BLOCK]
        cdef Py_ssize_t a, lane, first = 0, end, n = stop - start, width = self.shapes.width
        cdef double* points = <double*>(self.scratch + thread * self.n_bytes)  # [block][axis][lane]
        if self.surfaces is None:
            self.rows.place_block(start, n, self.lows, self.divisors, points)
            try_all(&self.shapes, points, found)
            memcpy(balls + start, found, n * sizeof(Py_ssize_t))
            return
        cdef float* floats = <float*>(points + self.slab * width)
        cdef int32_t* cells = <int32_t*>(floats + 2 * BLOCK * width)
        cdef double cell
        while first < n:
            end = min(n - first, <Py_ssize_t>BLOCK)
            self.rows.place_block(start + first, end, self.lows, self.divisors, points + first * width)
            for a in range(width):
                for lane in range(end):
                    cell = self.surfaces.in_cells(points[first * width + a * BLOCK + lane], a)
                    cells[a * n + first + lane] = <int32_t>min(max(cell, 0.0), 2.0 ** 30)
            first += end
        cdef Leaves leaves = unsorted(cells, n, width, cells + n * width)
        divide(&leaves, 0, n)
        first = 0
        while first < n:
            end = end_of_block(leaves.cuts, first, n, LEAST_IN_PACKET)
            self.answer_packet(points, leaves.items + first, end - first, floats, balls + start, thread)
            first = end

    cdef void answer_packet(
        self, const double* points, const int32_t* rows, Py_ssize_t n, float* floats,
        Py_ssize_t* balls, int thread,
    ) noexcept nogil:
        cdef Packet packet
        cdef const double* starts[BLOCK]
        cdef double squares[BLOCK]
        cdef Py_ssize_t a, lane, row, width = self.shapes.width
        cdef double slack, shrink = self.surfaces.boxes.shrink, stretch = 3 * (1 - shrink) / shrink
        cdef float* cells
        cdef float total, gap
        cdef bint is_near = True
        packet.points, packet.middle = floats, floats + BLOCK * width
        packet.stretch, packet.reach = stretch, INFINITY
        for lane in range(BLOCK):  # spare lanes repeat the last row
            row = rows[min(lane, n - 1)]
            starts[lane] = points + row // BLOCK * BLOCK * width + row % BLOCK
            squares[lane], packet.offsets[lane], packet.places[lane] = 0, 0, 0
            packet.least[lane] = packet.second[lane] = packet.bounds[lane] = INFINITY
        for a in range(width):
            cells = packet.points + a * BLOCK
            for lane in range(BLOCK):
                cells[lane] = self.surfaces.in_cells(starts[lane][a * BLOCK], a)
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
            packet.margins[lane] = 2 * slack + stretch * (slack + 2.01 * self.surfaces.largest_radius)
        if is_near:
            descend(self.surfaces.boxes, self.surfaces.boxes.top, 0, &packet)
        for lane in range(n):
            row = rows[lane]
            balls[row] = self.surfaces.boxes.items[packet.places[lane]]
            if not packet.second[lane] > packet.bounds[lane]:
                balls[row] = self.surfaces.nearest(starts[lane], balls[row], thread)
