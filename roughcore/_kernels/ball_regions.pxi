# The union of the kept balls that hold only members of a concept.

cdef struct Census:  # of the rows within reach of a center
    Probe probe
    const Objects* objects
    const Center* center
    Py_ssize_t size             # of its ball
    const Py_ssize_t* columns   # of the grid, for the center's axes
    const int32_t* cells        # the grid's
    const int32_t* coded
    const int32_t* labels
    Py_ssize_t n_rows
    uint8_t* is_found           # by a rare level; 0 between searches, and NULL if there are none
    uint32_t* last_search       # [axis]: the last search that went through its rows
    uint32_t n_searches
    double reach
    float sure            # a rough distance up to this is in reach
    bint is_strict        # a second label ends the search
    int32_t rivals[2]     # the rows that last ended one, if there are rare levels
    Py_ssize_t last_cell  # of the ball, where that was; the next search goes on from there
    int32_t* held
    int32_t* counts       # by label; 0 between searches
    Py_ssize_t n_held
    char apart[128]


cdef bint is_held(const Census* census, Py_ssize_t row) noexcept nogil:
    cdef double gap, total = 0
    cdef Py_ssize_t a
    for a in range(census.objects.n_dense):
        gap = census.cells[census.columns[a] * census.n_rows + row] - census.center.dense[a]
        total += gap * gap
    if census.is_found:
        total += rare_square(
            census.objects, census.center, census.size, census.coded + row, census.n_rows
        )
    return sqrt(total) <= census.reach


cdef bint hold(void* asker, const int32_t* rows, uint32_t lanes, const float* gaps) noexcept nogil:
    cdef Census* census = <Census*>asker
    cdef uint32_t doubtful = lanes & floats_above(gaps, census.sure)
    cdef Py_ssize_t i, lane, first = census.n_held
    cdef bint is_mixed = False
    while doubtful:
        lane, doubtful = lowest_bit(doubtful), doubtful & (doubtful - 1)
        lanes ^= <uint32_t>(not is_held(census, rows[lane])) << lane
    for lane in range(BLOCK if census.is_found else 0):
        if lanes >> lane & 1 and census.is_found[rows[lane]]:
            lanes ^= <uint32_t>1 << lane
    copy_chosen(census.held + first, rows, lanes)
    census.n_held += popcount(lanes)
    for i in range(first, census.n_held if census.is_strict else 0):
        is_mixed |= census.labels[census.held[i]] != census.labels[census.held[0]]
    return is_mixed


@cython.final
cdef class Region:
    """`members` and `found` are masks of rows. None stands for all rows."""

    cdef Cells grid
    cdef Boxes boxes
    cdef Census* censuses  # one for each thread
    cdef const uint8_t* members
    cdef uint8_t* found
    cdef bint stop_at_pure
    cdef list kept_alive

    def __init__(self, Cells grid, members, found, bint stop_at_pure):
        self.grid, self.stop_at_pure, self.kept_alive = grid, stop_at_pure, [members, found]
        self.members = <uint8_t*>(NULL if members is None else address_of(members))
        self.found = <uint8_t*>address_of(found)

    cdef int index_rows(
        self, const Objects* objects, Order order, double purity, int n_threads
    ) except -1:
        cdef Py_ssize_t t, n = self.grid.n_rows, n_classes = self.grid.n_classes
        cdef Py_ssize_t width = order.width
        cdef Census* census
        self.censuses = <Census*>allocate(self.kept_alive, n_threads * sizeof(Census))
        for t in range(n_threads):
            census = self.censuses + t
            census.cells, census.labels, census.n_rows = self.grid.cells, self.grid.labels, n
            census.objects, census.columns = objects, order.columns
            census.coded = self.grid.column(self.grid.n_dense + self.grid.n_coded)
            census.is_strict, census.is_found, census.n_searches = purity * n > n - 1, NULL, 0
            census.rivals[0] = census.rivals[1] = census.last_cell = 0
            census.held = <int32_t*>allocate(self.kept_alive, 5 * n + 4 * (n_classes + width))
            census.counts = census.held + n
            census.probe.point = <float*>(census.counts + n_classes)
            memset(census.counts, 0, 4 * (n_classes + width))
            if self.grid.n_coded:
                census.is_found = <uint8_t*>(census.probe.point + width)
                memset(census.is_found, 0, n)
                census.last_search = <uint32_t*>zeros(self.kept_alive, 4 * self.grid.n_axes)
        self.boxes = Boxes()
        with nogil:
            return self.boxes.build(self.grid.cells, n, width, False, n_threads, True)

    cdef void add_if_inside(self, const int32_t* rows, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t i
        cdef uint8_t* found = self.found
        for i in range(n if self.members else 0):
            if not self.members[rows[i]]:
                return
        for i in range(n):
            found[rows[i]] = True

    cdef bint hold_sharers(self, Census* census, Ball ball) noexcept nogil:
        """The rows that have one of the center's rare levels. Returns as `hold` does."""
        cdef const Objects* objects = census.objects
        cdef const int32_t* axes = column_of(objects, ball, objects.n_dense)
        cdef const int32_t* sharers
        cdef Py_ssize_t _, j, row, n = (objects.width - objects.n_dense) * ball.size
        cdef Py_ssize_t i = census.last_cell - 1
        for _ in range(n):
            i = i + 1 if i + 1 < n else 0
            census.probe.work += 1
            if axes[i] < 0 or not census.center.counts[axes[i]]:
                continue
            if census.last_search[axes[i]] == census.n_searches:
                continue
            census.last_search[axes[i]] = census.n_searches
            census.probe.work += CODED_STEPS * objects.width * self.grid.sizes[axes[i]]
            sharers = self.grid.rows + self.grid.starts[axes[i]]
            for j in range(self.grid.sizes[axes[i]]):
                row = sharers[j]
                if not census.is_found[row] and is_held(census, row):
                    census.held[census.n_held], census.is_found[row] = row, True
                    census.n_held += 1
                    if census.is_strict and census.labels[row] != census.labels[census.held[0]]:
                        census.last_cell = i
                        return True
        return False

    cdef bint hold_others(self, Census* census) noexcept nogil:
        """The index takes each row to share no rare level with the ball, which is never nearer."""
        cdef Py_ssize_t a
        cdef double square = 0, shrink = self.boxes.shrink, reach = census.reach
        cdef double weight = <double>census.objects.one / census.size
        if census.center.rare:
            reach = reach * reach - census.center.rare * weight * weight
            if reach < 0:
                return False
            reach = sqrt(reach)
        for a in range(census.objects.n_dense):
            census.probe.point[census.columns[a]] = census.center.dense[a]
            square += census.center.dense[a] * census.center.dense[a]
        census.probe.slack = slack_at(square, census.objects.width)
        census.sure = reach * shrink * shrink * shrink - census.probe.slack
        return self.boxes.search(self.boxes.top, 0, &census.probe, reach, hold, census)

    cdef bint hold_all(
        self, Census* census, Ball ball, const Center* center, Py_ssize_t size, double reach
    ) noexcept nogil:
        """Around the counted center of `size` of the ball's objects. Returns as `hold` does."""
        cdef Py_ssize_t i
        census.center, census.size, census.reach, census.n_held = center, size, reach, 0
        census.n_searches, census.probe.work = census.n_searches + 1, 0
        if census.rivals[0] != census.rivals[1]:
            if is_held(census, census.rivals[0]) and is_held(census, census.rivals[1]):
                return True
        cdef bint is_mixed = self.hold_sharers(census, ball) or self.hold_others(census)
        for i in range(census.n_held if census.is_found else 0):
            census.is_found[census.held[i]] = False
            if is_mixed and census.labels[census.held[i]] != census.labels[census.held[0]]:
                census.rivals[0], census.rivals[1] = census.held[0], census.held[i]
        return is_mixed

    cdef bint is_pure_enough(self, Census* census, int32_t likely, double purity) noexcept nogil:
        """The held rows. Counting only the `likely` label is quicker, and mostly tells."""
        cdef Py_ssize_t i, largest = 0, n = census.n_held
        cdef const int32_t* labels = census.labels
        cdef const int32_t* held = census.held
        for i in range(n):
            largest += labels[held[i]] == likely
        if largest >= purity * n or n - largest < purity * n:
            return largest >= purity * n
        for i in range(n):
            census.counts[labels[held[i]]] += 1
            largest = max(largest, census.counts[labels[held[i]]])
        for i in range(n):
            census.counts[labels[held[i]]] = 0
        return largest >= purity * n

    cdef bint is_last(
        self, const Objects* objects, Ball ball, Worker* worker, double radius, double purity,
        bint is_pure, int thread,
    ) noexcept nogil:
        """A step of Algorithm 1 of Jiang, Lin, Lin and Kou: keep the ball if it holds pure rows.

        Returns whether it needs no split. `objects.squares` must be those of the worker's center.
        """
        cdef Census* census = self.censuses + thread
        cdef const int32_t* labels = column_of(objects, ball, objects.width)
        cdef const int32_t* rows = column_of(objects, ball, objects.width + 1)
        cdef const double* squares = objects.squares + ball.start
        cdef Py_ssize_t first = 0, last = ball.size - 1
        if census.is_strict:  # its own rows are sorted by label, and mostly save the search
            while first < last and squares[first] > radius * radius:
                first += 1
            while first < last and squares[last] > radius * radius:
                last -= 1
            if labels[first] != labels[last]:
                return False
        count_rare(objects, ball, &worker.center)
        cdef bint is_mixed = self.hold_all(census, ball, &worker.center, ball.size, radius + SLACK)
        forget_rare(objects, ball, worker.center.counts)
        worker.work += census.probe.work
        cdef int32_t middle = census.labels[rows[ball.size // 2]]
        if is_mixed or not (census.is_strict or self.is_pure_enough(census, middle, purity)):
            return False
        if census.n_held >= 2:
            self.add_if_inside(census.held, census.n_held)
            if self.stop_at_pure:
                return True
        return is_pure
