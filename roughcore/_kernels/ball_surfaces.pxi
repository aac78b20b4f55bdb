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


cdef struct Nearest:
    const Shapes* shapes
    const double* point  # with a step of BLOCK
    Py_ssize_t ball
    double gap


cdef bint take_nearer(
    void* asker, const int32_t* balls, uint32_t lanes, const float* gaps
) noexcept nogil:
    """Ties go to the first ball."""
    cdef Nearest* best = <Nearest*>asker
    cdef Py_ssize_t ball
    cdef double gap
    while lanes:
        ball, lanes = balls[lowest_bit(lanes)], lanes & (lanes - 1)
        gap = exact_gap(best.shapes, ball, best.point, BLOCK)
        if gap < best.gap or gap == best.gap and ball < best.ball:
            best.ball, best.gap = ball, gap
    return False


@cython.final
cdef class Surfaces:
    cdef Shapes shapes
    cdef Boxes boxes
    cdef Buffers memory
    cdef double* origin
    cdef double per_unit, largest_radius
    cdef float* points  # one for each thread

    def __init__(self):
        self.boxes, self.memory = Boxes(), Buffers(3)

    cdef int build(self, Shapes shapes, int n_threads, bint is_heard) except -1 nogil:
        cdef Py_ssize_t i, a, n = shapes.n, width = shapes.width
        cdef double* origin = <double*>room_in(self.memory.items, 8 * width)
        cdef int32_t* cells = <int32_t*>room_in(self.memory.items + 1, 4 * n * (width + 1))
        cdef double largest = 0, widest = 1e-200
        self.points = <float*>room_in(self.memory.items + 2, 4 * (width + BLOCK) * n_threads)
        memcpy(origin, shapes.centers, 8 * width)
        for i in range(n):
            for a in range(width):
                origin[a] = min(origin[a], shapes.centers[i * width + a])
        for i in range(n):
            largest = max(largest, shapes.radii[i])
            for a in range(width):
                widest = max(widest, shapes.centers[i * width + a] - origin[a])
        self.shapes, self.origin, self.per_unit = shapes, origin, 2.0 ** 30 / max(widest, largest)
        self.largest_radius = largest * self.per_unit
        for i in range(n):
            for a in range(width):
                cells[a * n + i] = <int32_t>(
                    (shapes.centers[i * width + a] - origin[a]) * self.per_unit
                )
            # Rounded up by more than single precision could take away.
            cells[width * n + i] = <int32_t>(shapes.radii[i] * self.per_unit * (1 + 2.0 ** -20))
        return self.boxes.build(cells, n, width, True, n_threads, is_heard)

    cdef inline double in_cells(self, double coordinate, Py_ssize_t axis) noexcept nogil:
        return min(max((coordinate - self.origin[axis]) * self.per_unit, -FAR), FAR)

    cdef inline Probe probe_at(
        self, const double* point, Py_ssize_t step, int thread
    ) noexcept nogil:
        cdef Probe probe = Probe(self.points + thread * (self.shapes.width + BLOCK), 0)
        cdef double cell, square = 0
        cdef Py_ssize_t a
        for a in range(self.shapes.width):
            cell = self.in_cells(point[a * step], a)
            probe.point[a] = cell
            square += cell * cell
        probe.slack = slack_at(square, self.shapes.width)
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

    cdef Py_ssize_t nearest(self, const double* point, Py_ssize_t guess, int thread) noexcept nogil:
        cdef Probe probe = self.probe_at(point, BLOCK, thread)
        cdef Nearest best = Nearest(
            &self.shapes, point, guess, exact_gap(&self.shapes, guess, point, BLOCK)
        )
        self.boxes.search(self.boxes.top, 0, &probe, best.gap * self.per_unit, take_nearer, &best)
        return best.ball
