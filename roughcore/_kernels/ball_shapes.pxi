# A ball's objects in memory, and its classes, center and radius.
#
# A ball owns one stretch of memory, with dense columns, coded ones, the labels and the rows.
# Its objects stay sorted by label. Coordinates are integers, so their sums are exact in any order.

cdef struct Ball:
    int32_t start
    int32_t size
    int32_t side  # of the two copies of memory, between which splits move the objects
    bint is_crowded  # and to be split even if it is pure


cdef struct Objects:
    int32_t* sides[2]
    Py_ssize_t n_dense
    Py_ssize_t width  # with the coded columns
    int64_t one       # a level's coordinate
    double* squares   # scratch, by position


cdef struct Center:
    double* dense
    int32_t* counts  # [axis]: the objects with each rare level; 0 unless a ball is counted
    double rare      # the sum of their squares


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


cdef void count_rare(const Objects* objects, Ball ball, Center* center) noexcept nogil:
    """The caller must `forget_rare`."""
    cdef const int32_t* axes = column_of(objects, ball, objects.n_dense)
    cdef Py_ssize_t i
    cdef int64_t total = 0
    for i in range((objects.width - objects.n_dense) * ball.size):
        if axes[i] >= 0:
            total += 2 * <int64_t>center.counts[axes[i]] + 1
            center.counts[axes[i]] += 1
    center.rare = total


cdef void forget_rare(const Objects* objects, Ball ball, int32_t* counts) noexcept nogil:
    cdef const int32_t* axes = column_of(objects, ball, objects.n_dense)
    cdef Py_ssize_t i
    for i in range((objects.width - objects.n_dense) * ball.size):
        if axes[i] >= 0:
            counts[axes[i]] = 0


cdef double rare_square(
    const Objects* objects, const Center* center, double size, const int32_t* axes, Py_ssize_t step
) noexcept nogil:
    """What rare levels add to a row's squared distance from a center that has been counted."""
    cdef Py_ssize_t j
    cdef double total = center.rare
    for j in range(objects.width - objects.n_dense):
        if axes[j * step] >= 0:
            total += size * (size - 2.0 * center.counts[axes[j * step]])
    return max(total, 0.0) * (objects.one / size) * (objects.one / size)


cdef double find_squares(const Objects* objects, Ball ball, Center* center) noexcept nogil:
    """Find the center, store each object's squared distance to it, and return the greatest."""
    cdef double totals[BLOCK]
    cdef double squares[BLOCK]
    cdef double gap
    cdef const int32_t* cells
    cdef double* dense = center.dense
    cdef Py_ssize_t a, lane, n_lanes, start = 0
    cdef bint is_coded = objects.width > objects.n_dense
    # Doubles of one sign order as their bits do, and compilers vectorize only the latter.
    cdef int64_t bits, most = 0
    for a in range(objects.n_dense):
        dense[a] = <double>sum_of(column_of(objects, ball, a), ball.size) / ball.size
    count_rare(objects, ball, center)
    while start < ball.size:
        for lane in range(BLOCK):
            totals[lane] = 0
        for a in range(objects.n_dense):
            cells = column_of(objects, ball, a) + start
            for lane in range(BLOCK):
                gap = cells[lane] - dense[a]
                totals[lane] += gap * gap
        n_lanes = min(ball.size - start, <Py_ssize_t>BLOCK)
        memcpy(squares, totals, sizeof(squares))
        cells = column_of(objects, ball, objects.n_dense) + start
        for lane in range(n_lanes if is_coded else 0):
            squares[lane] += rare_square(objects, center, ball.size, cells + lane, ball.size)
        for lane in range(n_lanes):
            objects.squares[ball.start + start + lane] = squares[lane]
            memcpy(&bits, squares + lane, 8)
            most = max(most, bits)
        start += BLOCK
    forget_rare(objects, ball, center.counts)
    memcpy(&gap, &most, 8)
    return gap


cdef double find_radius(
    const Objects* objects, Ball ball, bint is_greatest, Center* center
) noexcept nogil:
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
