# The balls whose surfaces are near a point. A gap is the distance to a center minus the radius.
#
# Rare levels leave two last axes: the length of a center on them, and that of a point. This takes
# the two to share no level, which is never nearer; the balls that do share one are tried apart.

cdef struct Shapes:
    const double* centers  # [ball][axis]
    const double* radii
    Py_ssize_t n
    Py_ssize_t width


cdef double exact_gap(
    const Shapes* shapes, Py_ssize_t ball, const double* point, Py_ssize_t step, double shared
) noexcept nogil:
    """`shared` is their dot product on rare levels."""
    cdef double gap, total = 0
    cdef Py_ssize_t a
    for a in range(shapes.width):
        gap = shapes.centers[ball * shapes.width + a] - point[a * step]
        total += gap * gap
    return sqrt(max(total - 2 * shared, 0.0)) - shapes.radii[ball]


cdef struct Sharers:  # the balls that share a rare level with a point
    double* products  # [ball]; 0 between uses
    int32_t* balls
    Py_ssize_t n


cdef inline void add_product(Sharers* sharers, Py_ssize_t ball, double product) noexcept nogil:
    sharers.balls[sharers.n] = ball
    sharers.n += sharers.products[ball] == 0 and product != 0
    sharers.products[ball] += product


cdef inline double take_gap(
    Sharers* sharers, const Shapes* shapes, const double* point, Py_ssize_t step
) noexcept nogil:
    """Of the last one, which leaves the list but stays in its place."""
    sharers.n -= 1
    cdef Py_ssize_t ball = sharers.balls[sharers.n]
    cdef double shared = sharers.products[ball]
    sharers.products[ball] = 0
    return exact_gap(shapes, ball, point, step, shared)


cdef struct Rival:
    const Shapes* shapes
    const int32_t* labels
    const double* point
    int32_t label
    double reach


cdef bint is_overlap(
    void* asker, const int32_t* balls, uint32_t lanes, const float* gaps
) noexcept nogil:
    cdef const Rival* rival = <const Rival*>asker
    cdef Py_ssize_t other
    while lanes:
        other, lanes = balls[lowest_bit(lanes)], lanes & (lanes - 1)
        if rival.labels[other] != rival.label:
            if exact_gap(rival.shapes, other, rival.point, 1, 0) < rival.reach:
                return True
    return False


cdef struct Nearest:
    const Shapes* shapes
    const double* point  # with a step of BLOCK
    Py_ssize_t ball
    double gap


cdef inline void take_if_nearer(Nearest* best, Py_ssize_t ball, double gap) noexcept nogil:
    """Ties go to the first ball."""
    if gap < best.gap or gap == best.gap and ball < best.ball:
        best.ball, best.gap = ball, gap


cdef bint take_nearer(
    void* asker, const int32_t* balls, uint32_t lanes, const float* gaps
) noexcept nogil:
    cdef Nearest* best = <Nearest*>asker
    cdef Py_ssize_t ball
    while lanes:
        ball, lanes = balls[lowest_bit(lanes)], lanes & (lanes - 1)
        take_if_nearer(best, ball, exact_gap(best.shapes, ball, best.point, BLOCK, 0))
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
        cdef Probe probe = Probe(self.points + thread * (self.shapes.width + BLOCK), 0, 0)
        cdef double cell, square = 0
        cdef Py_ssize_t a
        for a in range(self.shapes.width):
            cell = self.in_cells(point[a * step], a)
            probe.point[a] = cell
            square += cell * cell
        probe.slack = slack_at(square, self.shapes.width)
        return probe

    cdef bint overlaps(self, Rival* rival, int thread) noexcept nogil:
        """Whether a ball of another label comes within reach of the point."""
        cdef Probe probe = self.probe_at(rival.point, 1, thread)
        return self.boxes.search(
            self.boxes.top, 0, &probe, rival.reach * self.per_unit, is_overlap, rival
        )

    cdef Py_ssize_t nearest(self, const double* point, Py_ssize_t guess, int thread) noexcept nogil:
        cdef Probe probe = self.probe_at(point, BLOCK, thread)
        cdef Nearest best = Nearest(
            &self.shapes, point, guess, exact_gap(&self.shapes, guess, point, BLOCK, 0)
        )
        self.boxes.search(self.boxes.top, 0, &probe, best.gap * self.per_unit, take_nearer, &best)
        return best.ball
