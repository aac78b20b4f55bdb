# The balls whose surfaces are near a point. A gap is the distance to a center minus the radius.

cdef struct Shapes:
    const double* centers  # [ball][axis]
    const double* radii
    Py_ssize_t n
    Py_ssize_t width


cdef double exact_gap(
    const Shapes* shapes, Py_ssize_t ball, const double* point, Py_ssize_t step
) noexcept nogil:
    cdef double gap, total = 0
    cdef Py_ssize_t a
    for a in range(shapes.width):
        gap = shapes.centers[ball * shapes.width + a] - point[a * step]
        total += gap * gap
    return sqrt(total) - shapes.radii[ball]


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


cdef struct Nearest:
    Probe probe
    const double* point  # with a step of BLOCK
    Py_ssize_t ball
    double low           # its gap is at least this, in cells
    float reach          # a rough gap above this is of no use


cdef struct Rival:
    const Shapes* shapes
    const int32_t* labels
    Py_ssize_t ball
    double reach


cdef bint is_overlap(
    void* asker, const int32_t* balls, uint32_t lanes, const float* gaps
) noexcept nogil:
    cdef const Rival* rival = <const Rival*>asker
    cdef const double* center = rival.shapes.centers + rival.ball * rival.shapes.width
    cdef Py_ssize_t other
    while lanes:
        other, lanes = balls[lowest_bit(lanes)], lanes & (lanes - 1)
        if rival.labels[other] != rival.labels[rival.ball]:
            if exact_gap(rival.shapes, other, center, 1) < rival.reach:
                return True
    return False


cdef inline Py_ssize_t least_lane(const float* gaps, uint32_t lanes) noexcept nogil:
    """Or one whose gap is about the same, since the last bits make room for the lane."""
    cdef int32_t bits, lane, least = INT32_MAX
    for lane in range(BLOCK):
        memcpy(&bits, gaps + lane, 4)
        bits = (bits ^ <int32_t>(<uint32_t>(bits >> 31) >> 1)) & -BLOCK | lane
        least = min(least, bits if lanes >> lane & 1 else INT32_MAX)
    return least & (BLOCK - 1)


@cython.final
cdef class Surfaces:
    cdef Shapes shapes
    cdef Boxes boxes
    cdef Buffers memory
    cdef double* origin
    cdef double per_unit
    cdef float* points  # one for each thread

    def __init__(self):
        self.boxes, self.memory = Boxes(), Buffers(3)

    cdef int build(self, Shapes shapes, int n_threads, bint is_heard) except -1 nogil:
        cdef Py_ssize_t i, a, n = shapes.n, width = shapes.width
        cdef double* origin = <double*>room_in(self.memory.items, 8 * width)
        cdef int32_t* cells = <int32_t*>room_in(self.memory.items + 1, 4 * n * (width + 1))
        cdef double widest = 1e-200
        self.points = <float*>room_in(self.memory.items + 2, 4 * (width + BLOCK) * n_threads)
        memcpy(origin, shapes.centers, 8 * width)
        for i in range(n):
            for a in range(width):
                origin[a] = min(origin[a], shapes.centers[i * width + a])
        for i in range(n):
            widest = max(widest, shapes.radii[i])
            for a in range(width):
                widest = max(widest, shapes.centers[i * width + a] - origin[a])
        self.shapes, self.origin, self.per_unit = shapes, origin, 2.0 ** 30 / widest
        for i in range(n):
            for a in range(width):
                cells[a * n + i] = <int32_t>(
                    (shapes.centers[i * width + a] - origin[a]) * self.per_unit
                )
            # Rounded up by more than single precision could take away.
            cells[width * n + i] = <int32_t>(shapes.radii[i] * self.per_unit * (1 + 2.0 ** -20))
        return self.boxes.build(cells, n, width, True, n_threads, is_heard)

    cdef inline Probe probe_at(
        self, const double* point, Py_ssize_t step, int thread
    ) noexcept nogil:
        cdef Probe probe = Probe(self.points + thread * (self.shapes.width + BLOCK), 0)
        cdef double cell, square = 0
        cdef Py_ssize_t a
        for a in range(self.shapes.width):
            cell = min(max((point[a * step] - self.origin[a]) * self.per_unit, -1e30), 1e30)
            probe.point[a] = cell
            square += cell * cell
        self.boxes.aim(&probe, square)
        return probe

    cdef bint overlaps(
        self, Py_ssize_t ball, double reach, const int32_t* labels, int thread
    ) noexcept nogil:
        """Whether a ball of another label comes within this reach of the ball's center."""
        cdef Probe probe = self.probe_at(self.shapes.centers + ball * self.shapes.width, 1, thread)
        cdef Rival rival = Rival(&self.shapes, labels, ball, reach)
        return self.boxes.search(
            self.boxes.top, 0, &probe, reach * self.per_unit, is_overlap, &rival
        )

    cdef inline void consider(self, Py_ssize_t ball, double rough, Nearest* best) noexcept nogil:
        """Exact gaps are needed only if the bounds of two meet. Ties go to the first ball."""
        cdef double shrink = self.boxes.shrink, slack = best.probe.slack, gap, other
        cdef double lengths = rough + 2.01 * self.shapes.radii[ball] * self.per_unit + slack
        cdef double high = rough + slack + 3 * (1 - shrink) * lengths / shrink
        if best.ball >= 0 and not high < best.low:
            gap = exact_gap(&self.shapes, ball, best.point, BLOCK)
            other = exact_gap(&self.shapes, best.ball, best.point, BLOCK)
            if gap > other or gap == other and ball > best.ball:
                return
        best.ball, best.low, best.reach = ball, rough - slack, high + slack

    cdef void descend(self, Py_ssize_t level, Py_ssize_t block, Nearest* best) noexcept nogil:
        cdef float gaps[BLOCK]
        cdef Py_ssize_t lane, first = self.boxes.tiers[level].starts[block]
        self.boxes.find_gaps(level, block, best.probe.point, gaps)
        cdef uint32_t near = self.boxes.lanes_of(level, block) & ~floats_above(gaps, best.reach)
        if not near:
            return
        lane = least_lane(gaps, near)
        while True:
            if level:
                self.descend(level - 1, first + lane, best)
            else:
                self.consider(self.boxes.items[first + lane], gaps[lane], best)
            near &= ~(floats_above(gaps, best.reach) | <uint32_t>1 << lane)
            if not near:
                return
            lane = lowest_bit(near)

    cdef Py_ssize_t nearest(self, const double* point, int thread) noexcept nogil:
        cdef Nearest best = Nearest(self.probe_at(point, BLOCK, thread), point, -1, 0, INFINITY)
        self.descend(self.boxes.top, 0, &best)
        return best.ball


@cython.final
cdef class Predictor:
    """Finds the nearest ball of each row, after scaling it as (value - low) / divisor."""

    cdef Columns rows
    cdef Shapes shapes
    cdef Surfaces surfaces
    cdef const double* lows
    cdef const double* divisors
    cdef double* points
    cdef list kept_alive
    cdef int n_threads

    def __init__(self, Columns rows, lows, divisors, centers, radii, int n_threads):
        cdef Py_ssize_t n_balls = len(radii), width = rows.n_axes
        if not n_balls or centers.shape != (n_balls, width):
            raise ValueError("the centers do not match the radii and the axes")
        self.rows, self.kept_alive = rows, []
        self.lows, self.divisors = rows.as_doubles(lows), rows.as_doubles(divisors)
        self.shapes = Shapes(rows.as_doubles(centers), rows.as_doubles(radii), n_balls, width)
        self.n_threads = threads_for(rows.n_rows * n_balls * width // 8, n_threads)
        self.points = <double*>allocate(self.kept_alive, 8 * BLOCK * width * self.n_threads)
        if rows.n_rows < BLOCK * self.n_threads or rows.n_rows % BLOCK:
            memset(self.points, 0, 8 * BLOCK * width * self.n_threads)  # for the unused lanes
        if min(n_balls, rows.n_rows) > BLOCK:
            self.surfaces = Surfaces()
            with nogil:
                self.surfaces.build(self.shapes, self.n_threads, True)

    cdef void answer(
        self, Py_ssize_t start, Py_ssize_t n, Py_ssize_t* balls, int thread
    ) noexcept nogil:
        cdef Py_ssize_t found[BLOCK]
        cdef double* points = self.points + thread * BLOCK * self.shapes.width
        cdef Py_ssize_t lane
        self.rows.place_block(start, n, self.lows, self.divisors, points)
        if self.surfaces is None:
            try_all(&self.shapes, points, found)
        else:
            for lane in range(n):
                found[lane] = self.surfaces.nearest(points + lane, thread)
        memcpy(balls + start, found, n * sizeof(Py_ssize_t))

    def nearest(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t[::1] balls):
        # Blocks need not be full, so that a few slow rows still go to all threads.
        cdef Py_ssize_t i, n = min((stop - start - 1) // self.n_threads + 1, <Py_ssize_t>BLOCK)
        for i in prange(
            (stop - start + n - 1) // n, nogil=True, num_threads=self.n_threads, schedule="guided"
        ):
            self.answer(start + i * n, min(n, stop - start - i * n), &balls[0], threadid())
