# The balls that overlap one of another label.

@cython.final
cdef class Overlaps:
    cdef Cells grid
    cdef Surfaces surfaces
    cdef Buffers memory
    cdef const Objects* objects
    cdef const Ball* balls
    cdef Py_ssize_t n, width
    cdef double* centers
    cdef double* radii
    cdef int32_t* labels
    cdef int32_t* ball_of  # [row], if there are rare levels
    cdef char* scratch     # for each thread: a point, and its sharers
    cdef Py_ssize_t n_bytes

    def __init__(self, Cells grid):
        self.grid, self.surfaces, self.memory = grid, Surfaces(), Buffers(2)

    cdef int index(
        self, const Objects* objects, const Ball* balls, Py_ssize_t n, bint greatest_radius,
        Worker* workers, int team, bint is_heard,
    ) except -1 nogil:
        cdef Py_ssize_t i, chunk = 1 + n // (64 * team)
        self.objects, self.balls, self.n = objects, balls, n
        self.width = objects.n_dense + 2 * (objects.width > objects.n_dense)
        self.radii = <double*>room_in(
            self.memory.items, 8 * n * (self.width + 2) + 4 * self.grid.n_rows
        )
        self.centers = self.radii + n
        self.labels = <int32_t*>(self.centers + n * self.width)
        self.ball_of, self.n_bytes = self.labels + n, 8 * self.width + 16 * n + 128
        self.scratch = <char*>room_in(self.memory.items + 1, self.n_bytes * team)
        memset(self.scratch, 0, self.n_bytes * team)
        for i in prange(n, num_threads=team, schedule="dynamic", chunksize=chunk):
            self.measure(i, greatest_radius, &workers[threadid()].center)
        return self.surfaces.build(Shapes(self.centers, self.radii, n, self.width), team, is_heard)

    cdef void measure(self, Py_ssize_t i, bint greatest_radius, Center* center) noexcept nogil:
        cdef const Objects* objects = self.objects
        cdef Ball ball = self.balls[i]
        cdef const int32_t* rows = column_of(objects, ball, objects.width + 1)
        cdef double* target = self.centers + i * self.width
        cdef Py_ssize_t j
        self.radii[i] = find_radius(objects, ball, greatest_radius, center)
        self.labels[i] = label_of(objects, ball, largest_class(objects, ball, -1))
        memcpy(target, center.dense, 8 * objects.n_dense)
        if self.width > objects.n_dense:
            target[self.width - 2] = sqrt(center.rare) * objects.one / ball.size
            target[self.width - 1] = 0
            for j in range(ball.size):
                self.ball_of[rows[j]] = i

    cdef bint is_crowded(self, Py_ssize_t i, Center* center, int thread) noexcept nogil:
        cdef const Objects* objects = self.objects
        cdef Ball ball = self.balls[i]
        cdef double* point = <double*>(self.scratch + thread * self.n_bytes)
        cdef Sharers sharers = Sharers(point + self.width, <int32_t*>(point + self.width + self.n), 0)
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
        cdef Rival rival = Rival(
            &self.surfaces.shapes, self.labels, point, self.labels[i], self.radii[i] - SLACK
        )
        return self.surfaces.overlaps(&rival, &sharers, thread)
