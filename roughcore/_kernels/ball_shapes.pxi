# A ball's objects in memory, and its classes, center and radius.
#
# A ball owns one stretch of memory, with a column for each axis, then the labels, then the rows.
# Its objects stay sorted by label. Coordinates are integers, so their sums are exact in any order.

cdef struct Ball:
    int32_t start
    int32_t size
    int32_t side  # of the two copies of memory, between which splits move the objects
    bint is_crowded  # and to be split even if it is pure


cdef struct Objects:
    int32_t* sides[2]
    Py_ssize_t width
    double* squares  # scratch, by position


cdef inline int32_t* column_of(const Objects* objects, Ball ball, Py_ssize_t axis) noexcept nogil:
    return objects.sides[ball.side] + ball.start * (objects.width + 2) + axis * ball.size


cdef inline Py_ssize_t end_of_run(
    const int32_t* labels, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t half, n = stop - start
    cdef int32_t label = labels[start]
    while n > 1:
        half = n // 2
        start += half * (labels[start + half] == label)
        n -= half
    return start + 1


cdef struct Run:
    Py_ssize_t start
    Py_ssize_t size


cdef Run largest_class(const Objects* objects, Ball ball, Py_ssize_t other_than) noexcept nogil:
    """Leaves out the run that starts at `other_than`. Ties go to the lower label."""
    cdef const int32_t* labels = column_of(objects, ball, objects.width)
    cdef Py_ssize_t stop, start = 0
    cdef Run largest = Run(0, 0)
    while start < ball.size:
        stop = end_of_run(labels, start, ball.size)
        if stop - start > largest.size and start != other_than:
            largest = Run(start, stop - start)
        start = stop
    return largest


cdef inline int32_t label_of(const Objects* objects, Ball ball, Run run) noexcept nogil:
    return column_of(objects, ball, objects.width)[run.start]


cdef inline int64_t sum_of(const int32_t* cells, Py_ssize_t n) noexcept nogil:
    cdef int64_t total = 0
    cdef Py_ssize_t i
    for i in range(n):
        total += cells[i]
    return total


cdef void find_center(const Objects* objects, Ball ball, double* center) noexcept nogil:
    cdef Py_ssize_t a
    for a in range(objects.width):
        center[a] = <double>sum_of(column_of(objects, ball, a), ball.size) / ball.size


cdef double find_squares(const Objects* objects, Ball ball, const double* center) noexcept nogil:
    """Store each object's squared distance to the center, and return the greatest."""
    cdef double totals[BLOCK]
    cdef double gap
    cdef const int32_t* cells
    cdef Py_ssize_t a, lane, n_lanes, start = 0
    # Doubles of one sign order as their bits do, and compilers vectorize only the latter.
    cdef int64_t bits[BLOCK]
    cdef int64_t most = 0
    while start < ball.size:
        for lane in range(BLOCK):
            totals[lane] = 0
        for a in range(objects.width):
            cells = column_of(objects, ball, a) + start
            for lane in range(BLOCK):
                gap = cells[lane] - center[a]
                totals[lane] += gap * gap
        n_lanes = min(ball.size - start, <Py_ssize_t>BLOCK)
        memcpy(bits, totals, sizeof(bits))
        for lane in range(n_lanes):
            objects.squares[ball.start + start + lane] = totals[lane]
            most = max(most, bits[lane])
        start += BLOCK
    memcpy(&gap, &most, 8)
    return gap


cdef double find_radius(
    const Objects* objects, Ball ball, bint is_greatest, double* center
) noexcept nogil:
    find_center(objects, ball, center)
    cdef double greatest = find_squares(objects, ball, center)
    if is_greatest or greatest == 0:
        return sqrt(greatest)
    # In fixed point, since a sum of doubles would depend on the order of the rows.
    cdef double unit = 2.0 ** 62 / ball.size / greatest
    cdef const double* squares = objects.squares + ball.start
    cdef int64_t total = 0
    cdef Py_ssize_t i
    for i in range(ball.size):
        total += <int64_t>(squares[i] * unit)
    return sqrt(total / unit / ball.size)
