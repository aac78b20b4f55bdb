# New rows, in slabs that a thread scales, sorts and answers.

cdef enum:
    SLAB_CELLS = 1 << 19


@cython.final
cdef class Predictor:
    """Finds the nearest ball of each row, after scaling it as (value - low) / divisor.

    `rare` is None, or the `RareLevels` that `centers` has as lengths.
    """

    cdef Columns rows
    cdef Shapes shapes
    cdef Surfaces surfaces
    cdef const double* lows
    cdef const double* divisors
    cdef const Py_ssize_t* places
    cdef const Py_ssize_t* starts
    cdef const Py_ssize_t* sharers
    cdef const double* weights
    cdef char* scratch  # for each thread: its sharers, a slab's points, a packet's, and their order
    cdef Py_ssize_t slab, n_bytes
    cdef list kept_alive
    cdef int n_threads

    def __init__(self, Columns rows, lows, divisors, centers, radii, rare, int n_threads):
        cdef Py_ssize_t t, n_balls = len(radii), width = centers.shape[1]
        self.rows, self.kept_alive, self.slab = rows, [rare], BLOCK
        self.lows, self.divisors = rows.as_doubles(lows), rows.as_doubles(divisors)
        self.shapes = Shapes(rows.as_doubles(centers), rows.as_doubles(radii), n_balls, width)
        if rare is None and centers.shape != (n_balls, rows.n_axes):
            raise ValueError("the centers do not match the radii and the axes")
        if rare is not None:
            self.places = <Py_ssize_t*>address_of(rare[0])
            self.starts = <Py_ssize_t*>address_of(rare[1])
            self.sharers, self.weights = <Py_ssize_t*>address_of(rare[2]), rows.as_doubles(rare[3])
        self.n_threads = threads_for(rows.n_rows * n_balls * width // 256, n_threads)
        if min(n_balls, rows.n_rows) > 2 * BLOCK:
            self.surfaces = Surfaces()
            with nogil:
                self.surfaces.build(self.shapes, self.n_threads, True)
            self.slab = min(SLAB_CELLS // (width + 1), rows.n_rows // self.n_threads)
            self.slab = (self.slab // BLOCK + 1) * BLOCK
        self.n_bytes = 64 * (n_balls // 4 + 1) + 12 * self.slab * (width + 1) + 8 * BLOCK * width
        self.scratch = <char*>allocate(self.kept_alive, self.n_bytes * self.n_threads)
        for t in range(self.n_threads if self.places else 0):
            memset(self.scratch + t * self.n_bytes, 0, 8 * n_balls)

    def nearest(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t[::1] balls):
        cdef Py_ssize_t i, first, n = stop - start, team = self.n_threads
        cdef Py_ssize_t n_slabs = min(((n - 1) // (self.slab * team) + 1) * team, n)
        for i in prange(n_slabs, nogil=True, num_threads=team, schedule="static"):
            first = start + n * i // n_slabs
            self.answer(first, start + n * (i + 1) // n_slabs - first, &balls[first], threadid())

    cdef void answer(
        self, Py_ssize_t start, Py_ssize_t n, Py_ssize_t* balls, int thread
    ) noexcept nogil:
        cdef Py_ssize_t found[BLOCK]
        cdef Py_ssize_t block, first, row, n_balls = self.shapes.n, width = self.shapes.width
        cdef double* products = <double*>(self.scratch + thread * self.n_bytes)
        cdef double* points = products + 8 * (n_balls // 4 + 1)  # [block][axis][lane]
        cdef Sharers sharers = Sharers(products, <int32_t*>(products + n_balls), 0)
        for block in range((n + BLOCK - 1) // BLOCK):
            first = block * BLOCK
            self.place(start + first, min(n - first, <Py_ssize_t>BLOCK), points + first * width)
        if self.surfaces is None:
            try_all(&self.shapes, points, found)
            memcpy(balls, found, n * sizeof(Py_ssize_t))
        else:
            self.send_packets(points, n, balls, thread)
        for row in range(n if self.places else 0):
            balls[row] = self.try_sharers(
                start + row, point_at(points, row, width), balls[row], &sharers
            )

    cdef void place(self, Py_ssize_t start, Py_ssize_t n, double* points) noexcept nogil:
        """A block. A code below 0 is 0 on all its axes."""
        cdef double scratch[BLOCK]
        cdef const double* values
        cdef const Source* source
        cdef double* target
        cdef double* n_rare = points + (self.shapes.width - 1) * BLOCK
        cdef double low, divisor
        cdef Py_ssize_t j, lane, axis
        if n < BLOCK or self.rows.n_axes > self.rows.n_numeric:
            memset(points, 0, 8 * BLOCK * self.shapes.width)
        for j in range(self.rows.n_columns):
            source = self.rows.sources + j
            values, axis = read(source, start, n, scratch), source.first_axis
            if not source.n_levels:
                low, divisor, target = self.lows[axis], self.divisors[axis], points
                target += (self.places[axis] if self.places else axis) * BLOCK
                for lane in range(n):
                    target[lane] = (values[lane] - low) / divisor
                continue
            for lane in range(n):
                if values[lane] >= 0:
                    axis = source.first_axis + <Py_ssize_t>values[lane]
                    axis = self.places[axis] if self.places else axis
                    (n_rare if axis < 0 else points + axis * BLOCK)[lane] += 1
        for lane in range(n if self.places else 0):
            n_rare[lane] = sqrt(n_rare[lane])

    cdef void send_packets(
        self, double* points, Py_ssize_t n, Py_ssize_t* balls, int thread
    ) noexcept nogil:
        cdef Py_ssize_t a, row, end, first = 0, width = self.shapes.width
        cdef float* floats = <float*>(points + self.slab * width)
        cdef int32_t* cells = <int32_t*>(floats + 2 * BLOCK * width)
        cdef double cell
        for row in range(n):
            for a in range(width):
                cell = self.surfaces.in_cells(point_at(points, row, width)[a * BLOCK], a)
                cells[a * n + row] = <int32_t>min(max(cell, 0.0), 2.0 ** 30)
        cdef Leaves leaves = unsorted(cells, n, width, cells + n * width)
        divide(&leaves, 0, n)
        while first < n:
            end = end_of_block(leaves.cuts, first, n, LEAST_IN_PACKET)
            answer_packet(
                self.surfaces, points, leaves.items + first, end - first, floats, balls, thread
            )
            first = end

    cdef Py_ssize_t try_sharers(
        self, Py_ssize_t row, const double* point, Py_ssize_t ball, Sharers* sharers
    ) noexcept nogil:
        cdef Nearest best = Nearest(
            &self.shapes, point, ball, exact_gap(&self.shapes, ball, point, BLOCK, 0)
        )
        cdef const Source* source
        cdef Py_ssize_t j, at, axis
        cdef int32_t code
        cdef double gap
        for j in range(self.rows.n_columns):
            source = self.rows.sources + j
            if source.n_levels and read_stretch(source, row, row + 1, &code) and code >= 0:
                axis = source.first_axis + code
                for at in range(self.starts[axis], self.starts[axis + 1]):
                    add_product(sharers, self.sharers[at], self.weights[at])
        while sharers.n:
            gap = take_gap(sharers, &self.shapes, point, BLOCK)
            take_if_nearer(&best, sharers.balls[sharers.n], gap)
        return best.ball
