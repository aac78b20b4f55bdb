# The union of the kept balls that hold only members of a concept.

cdef struct Census:  # of the rows within reach of a center
    Probe probe
    const double* center  # with its axes in the order of `axes`
    const Py_ssize_t* axes
    Py_ssize_t width
    const int32_t* cells  # the grid's
    const int32_t* labels
    Py_ssize_t n_rows
    double reach
    float sure            # a rough distance up to this is in reach
    bint is_strict        # a second label ends the search
    int32_t* held
    int32_t* counts       # by label; 0 between searches
    Py_ssize_t n_held
    char apart[128]


cdef bint is_held(const Census* census, Py_ssize_t row) noexcept nogil:
    cdef double gap, total = 0
    cdef Py_ssize_t a
    for a in range(census.width):
        gap = census.cells[census.axes[a] * census.n_rows + row] - census.center[a]
        total += gap * gap
    return sqrt(total) <= census.reach


cdef bint hold(void* asker, const int32_t* rows, uint32_t lanes, const float* gaps) noexcept nogil:
    cdef Census* census = <Census*>asker
    cdef uint32_t doubtful = lanes & floats_above(gaps, census.sure)
    cdef Py_ssize_t i, lane, first = census.n_held
    cdef bint is_mixed = False
    while doubtful:
        lane, doubtful = lowest_bit(doubtful), doubtful & (doubtful - 1)
        lanes ^= <uint32_t>(not is_held(census, rows[lane])) << lane
    copy_chosen(census.held + first, rows, lanes)
    census.n_held += popcount(lanes)
    for i in range(first, census.n_held if census.is_strict else 0):
        is_mixed |= census.labels[census.held[i]] != census.labels[census.held[0]]
    return is_mixed


@cython.final
cdef class Region:
    """`members` and `found` are masks of rows. Without `by_radius`, balls hold their own rows."""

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

    cdef int index_rows(self, Order order, double purity, int n_threads) except -1:
        cdef Py_ssize_t t, n = self.grid.n_rows, width = order.width
        cdef Census* census
        self.censuses = <Census*>allocate(self.kept_alive, n_threads * sizeof(Census))
        for t in range(n_threads):
            census = self.censuses + t
            census.cells, census.labels, census.n_rows = self.grid.cells, self.grid.labels, n
            census.axes, census.width, census.is_strict = order.axes, width, purity * n > n - 1
            census.held = <int32_t*>allocate(self.kept_alive, 4 * (n + self.grid.n_classes + width))
            census.counts = census.held + n
            census.probe.point = <float*>(census.counts + self.grid.n_classes)
            memset(census.counts, 0, 4 * self.grid.n_classes)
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

    cdef Py_ssize_t take_census(
        self, Census* census, const double* center, double reach
    ) noexcept nogil:
        """Returns the size of the largest class in reach, or 0 if a second label ended it."""
        cdef Py_ssize_t i, largest = 0
        cdef int32_t label
        cdef double square = 0, shrink = self.boxes.shrink
        for i in range(census.width):
            census.probe.point[census.axes[i]] = center[i]
            square += center[i] * center[i]
        census.probe.slack = slack_at(square, census.width)
        census.center, census.reach, census.n_held = center, reach, 0
        census.sure = reach * shrink * shrink * shrink - census.probe.slack
        if self.boxes.search(self.boxes.top, 0, &census.probe, reach, hold, census):
            return 0
        if census.is_strict:
            return census.n_held
        for i in range(census.n_held):
            label = census.labels[census.held[i]]
            census.counts[label] += 1
            largest = max(largest, census.counts[label])
        if census.n_held > self.grid.n_classes:
            memset(census.counts, 0, 4 * self.grid.n_classes)
        else:
            for i in range(census.n_held):
                census.counts[census.labels[census.held[i]]] = 0
        return largest

    cdef bint is_last(
        self, const Objects* objects, Ball ball, const double* center, double radius,
        double purity, bint is_pure, int thread,
    ) noexcept nogil:
        """A step of Algorithm 1 of Jiang, Lin, Lin and Kou: keep the ball if it holds pure rows.

        Returns whether it needs no split. `objects.squares` must be those of this center.
        """
        cdef Census* census = self.censuses + thread
        cdef const int32_t* labels = column_of(objects, ball, objects.width)
        cdef const double* squares = objects.squares + ball.start
        cdef Py_ssize_t first = 0, last = ball.size - 1
        if census.is_strict:  # its own rows are sorted by label, and mostly save the search
            while first < last and squares[first] > radius * radius:
                first += 1
            while first < last and squares[last] > radius * radius:
                last -= 1
            if labels[first] != labels[last]:
                return False
        if self.take_census(census, center, radius + SLACK) < purity * census.n_held:
            return False
        if census.n_held >= 2:
            self.add_if_inside(census.held, census.n_held)
            if self.stop_at_pure:
                return True
        return is_pure
