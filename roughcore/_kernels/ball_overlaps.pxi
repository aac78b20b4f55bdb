# The balls that overlap one of another label.

@cython.final
cdef class Overlaps:
    cdef Cells grid
    cdef Shapes shapes
    cdef Surfaces surfaces
    cdef Buffers memory
    cdef const Objects* objects
    cdef const Ball* balls
    cdef Py_ssize_t n, width
    cdef double* centers
    cdef double* radii
    cdef int32_t* labels
    cdef Run* stretches
    cdef int32_t* ball_of  # [row], if there are rare levels
    cdef char* scratch     # for each thread: a point, and its sharers
    cdef Py_ssize_t n_bytes
    cdef Py_ssize_t n_rounds  # of this granulation; each keeps the shapes of the balls not split
    cdef bint is_indexed

    def __init__(self, Cells grid):
        self.grid, self.surfaces, self.memory = grid, Surfaces(), Buffers(3)

    cdef int measure_all(
        self, const Objects* objects, const Ball* balls, Py_ssize_t n, bint greatest_radius,
        Worker* workers, int team,
    ) except -1 nogil:
        cdef Py_ssize_t i, old = 0, n_old = self.n if self.n_rounds else 0
        cdef Py_ssize_t width = objects.n_dense + 2 * (objects.width > objects.n_dense)
        cdef double* radii = <double*>room_in(
            self.memory.items + self.n_rounds % 2, 8 * n * (width + 4) + 4 * self.grid.n_rows
        )
        cdef Run* stretches = <Run*>(radii + n * (width + 1))
        for i in range(n):
            stretches[i], radii[i] = Run(balls[i].start, balls[i].size), -1
            if old < n_old and self.stretches[old].start == balls[i].start:
                if self.stretches[old].size == balls[i].size:
                    radii[i] = self.radii[old]
                    memcpy(radii + n + i * width, self.centers + old * width, 8 * width)
                old += 1
        self.objects, self.balls, self.n, self.width = objects, balls, n, width
        self.radii, self.centers, self.stretches = radii, radii + n, stretches
        self.labels, self.n_rounds = <int32_t*>(stretches + n), self.n_rounds + 1
        self.ball_of, self.n_bytes = self.labels + n, 8 * width + 16 * n + 128
        self.scratch = <char*>room_in(self.memory.items + 2, self.n_bytes * team)
        memset(self.scratch, 0, self.n_bytes * team)
        cdef Py_ssize_t chunk = 1 + n // (64 * team)
        if team == 1:
            for i in range(n):
                self.measure(i, greatest_radius, &workers.center)
        else:
            for i in prange(n, num_threads=team, schedule="dynamic", chunksize=chunk):
                self.measure(i, greatest_radius, &workers[threadid()].center)
        return 0

    cdef int prepare(self, Py_ssize_t n_asking, int team, bint is_heard) except -1 nogil:
        """An index does not pay for a few questions."""
        self.shapes = Shapes(self.centers, self.radii, self.n, self.width)
        self.is_indexed = n_asking > BLOCK // 2
        return self.surfaces.build(self.shapes, team, is_heard) if self.is_indexed else 0

    cdef void measure(self, Py_ssize_t i, bint greatest_radius, Center* center) noexcept nogil:
        cdef const Objects* objects = self.objects
        cdef Ball ball = self.balls[i]
        cdef const int32_t* rows = column_of(objects, ball, objects.width + 1)
        cdef double* target = self.centers + i * self.width
        cdef bint is_coded = self.width > objects.n_dense
        cdef Py_ssize_t j
        self.labels[i] = label_of(objects, ball, largest_class(objects, ball, -1))
        for j in range(ball.size if is_coded else 0):
            self.ball_of[rows[j]] = i
        if self.radii[i] >= 0:
            return
        self.radii[i] = find_radius(objects, ball, greatest_radius, center)
        memcpy(target, center.dense, 8 * objects.n_dense)
        if is_coded:
            target[self.width - 2] = sqrt(center.rare) * objects.one / ball.size
            target[self.width - 1] = 0

    cdef bint is_crowded(self, Py_ssize_t i, Center* center, int thread) noexcept nogil:
        cdef const Objects* objects = self.objects
        cdef Ball ball = self.balls[i]
        cdef double* point = <double*>(self.scratch + thread * self.n_bytes)
        cdef double* products = point + self.width
        cdef Sharers sharers = Sharers(products, <int32_t*>(products + self.n), 0)
        cdef const int32_t* axes = column_of(objects, ball, objects.n_dense)
        cdef Py_ssize_t j, at, axis, other, last = self.width - 1
        cdef double weight
        memcpy(point, self.centers + i * self.width, 8 * self.width)
        if self.width > objects.n_dense:
            point[last - 1], point[last] = 0, self.centers[i * self.width + last - 1]
        count_rare(objects, ball, center)
        for j in range((objects.width - objects.n_dense) * ball.size):
            axis = axes[j]
            if axis < 0 or not center.counts[axis]:
                continue
            weight = <double>objects.one * objects.one * center.counts[axis] / ball.size
            center.counts[axis] = 0
            for at in range(self.grid.starts[axis], self.grid.starts[axis] + self.grid.sizes[axis]):
                other = self.ball_of[self.grid.rows[at]]
                add_product(&sharers, other, weight / self.balls[other].size)
        cdef double reach = self.radii[i] - SLACK
        cdef Rival rival = Rival(&self.shapes, self.labels, point, self.labels[i], reach)
        cdef bint is_met = False
        while sharers.n:
            if take_gap(&sharers, &self.shapes, point, 1) < reach:
                is_met |= self.labels[sharers.balls[sharers.n]] != rival.label
        if is_met or self.is_indexed:
            return is_met or self.surfaces.overlaps(&rival, thread)
        cdef int32_t number
        for number in range(self.n):
            if is_overlap(&rival, &number, 1, NULL):
                return True
        return False
