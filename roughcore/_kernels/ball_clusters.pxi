# The clusters of k-means in one ball, and where they start.
#
# Their axes are the dense columns, and then the rare levels that the ball has.

cdef double COINCIDENT = 16  # cells between starting centers that are taken as one
cdef double TIE = 1e-3       # cells from the plane between two centers: far above rounding
cdef double FARTHEST = 1 - 1e-6  # of the greatest squared distance, from which objects tie


cdef struct Clusters:
    Py_ssize_t k
    Py_ssize_t stride  # of the tallies
    int64_t* tallies   # [cluster]: the sum on each axis, then the size
    double* centers    # [cluster][axis]
    double* planes     # [cluster]: the way from center 0, then the midpoint's place along it
    double tie
    int32_t* of_object
    int32_t* slots     # in the shape of the ball: each coded cell's axis here, or -1
    # Two clusters on dense columns take a bit for each object instead, and try single precision.
    bint is_pair
    uint32_t* in_second
    float* rough_plane
    float doubt


cdef struct Worker:
    Clusters clusters
    Center center
    int64_t* changes   # to the tallies, and after them a count that is 0 if nothing moved
    int64_t work
    Buffer* waiting
    Buffer* scratch
    Py_ssize_t n_lost
    Py_ssize_t n_unpeeled  # splits to go before it tries to peel again
    char apart[128]


cdef inline void push(Buffer* balls, Ball ball) noexcept nogil:
    cdef Ball* slot = <Ball*>append(balls, sizeof(Ball))
    if slot:
        slot[0] = ball


cdef double set_planes(Clusters* clusters, Py_ssize_t width) noexcept nogil:
    """Returns how far the farthest center is from the first."""
    cdef const double* first = clusters.centers
    cdef double* plane
    cdef double middle, length, longest = 0
    cdef Py_ssize_t a, c
    for c in range(1, clusters.k):
        plane, middle, length = clusters.planes + c * clusters.stride, 0, 0
        for a in range(width):
            plane[a] = first[c * width + a] - first[a]
            middle += plane[a] * (first[c * width + a] + first[a])
            length += plane[a] * plane[a]
        plane[width], longest = middle / 2, max(longest, length)
    clusters.tie = TIE * sqrt(longest)
    return sqrt(longest)


cdef void round_plane(Clusters* clusters, Py_ssize_t width) noexcept nogil:
    cdef const double* plane = clusters.planes + clusters.stride
    cdef double length = 0
    cdef Py_ssize_t a
    for a in range(width + 1):
        clusters.rough_plane[a] = plane[a]
        length += fabs(plane[a]) * (2.0 ** 30 if a < width else 1)
    # Each operation rounds by at most 2**-24 of that length.
    clusters.doubt = 2 * clusters.tie + 1.01 * (width + 4) * 2.0 ** -24 * length


cdef void move_centers(Clusters* clusters, Py_ssize_t width) noexcept nogil:
    cdef const int64_t* tally
    cdef Py_ssize_t a, c
    for c in range(clusters.k):
        tally = clusters.tallies + c * clusters.stride
        if tally[width]:
            for a in range(width):
                clusters.centers[c * width + a] = <double>tally[a] / tally[width]


cdef void number_slots(
    const Objects* objects, Ball ball, Clusters* clusters, int32_t* slot_of
) noexcept nogil:
    """They go where the ball's children will be."""
    cdef const int32_t* axes = column_of(objects, ball, objects.n_dense)
    cdef Py_ssize_t i, n_axes = objects.n_dense
    clusters.slots = column_of(objects, Ball(ball.start, ball.size, 1 - ball.side, False), 0)
    cdef int32_t* slots = clusters.slots + objects.n_dense * ball.size
    for i in range((objects.width - objects.n_dense) * ball.size):
        if axes[i] >= 0 and not slot_of[axes[i]]:
            n_axes += 1
            slot_of[axes[i]] = n_axes
        slots[i] = slot_of[axes[i]] - 1 if axes[i] >= 0 else -1
    forget_rare(objects, ball, slot_of)
    clusters.stride = n_axes + 1


cdef void add_rare(
    const Objects* objects, const int32_t* slots, Py_ssize_t step, Py_ssize_t n, int64_t* tally,
    int64_t amount,
) noexcept nogil:
    """For n objects. `slots` is where the first one's would be on the first dense column."""
    cdef Py_ssize_t a, i
    for a in range(objects.n_dense, objects.width):
        for i in range(a * step, a * step + n):
            if slots[i] >= 0:
                tally[slots[i]] += amount


cdef void start_from_classes(
    const Objects* objects, Ball ball, Run first, Clusters* clusters, bint every_class
) noexcept nogil:
    """Objects begin in their class's cluster, or in cluster 0. `first` is the largest class."""
    cdef Py_ssize_t width = clusters.stride - 1
    cdef const int32_t* labels = column_of(objects, ball, objects.width)
    cdef Run second = largest_class(objects, ball, first.start)
    cdef Py_ssize_t a, i, c, stop, start = 0
    cdef int64_t* tally
    cdef double* center
    cdef int64_t total
    cdef bint is_start
    clusters.k = 0
    memset(clusters.tallies, 0, 8 * clusters.stride)
    while start < ball.size:
        stop = end_of_run(labels, start, ball.size)
        is_start = every_class or start == first.start or start == second.start
        c = clusters.k if is_start else 0
        clusters.k += is_start
        tally, center = clusters.tallies + c * clusters.stride, clusters.centers + c * width
        if c:
            memset(tally, 0, 8 * clusters.stride)
        for a in range(objects.n_dense):
            total = sum_of(column_of(objects, ball, a) + start, stop - start)
            tally[a] += total
            if is_start:
                center[a] = <double>total / (stop - start)
        for a in range(objects.n_dense, width if is_start else 0):
            center[a] = tally[a]  # of the classes before
        add_rare(objects, clusters.slots + start, ball.size, stop - start, tally, objects.one)
        for a in range(objects.n_dense, width if is_start else 0):
            center[a] = (tally[a] - center[a]) / (stop - start)
        tally[width] += stop - start
        for i in range(start, stop):
            clusters.of_object[i] = c
        start = stop


cdef void start_from_farthest(
    const Objects* objects, Ball ball, Worker* worker, Order order
) noexcept nogil:
    """The center and the object farthest from it, for when the classes show no direction."""
    cdef Clusters* clusters = &worker.clusters
    cdef Py_ssize_t a, i, farthest = -1, width = clusters.stride - 1
    cdef const int32_t* cells = column_of(objects, ball, 0)
    cdef double far = FARTHEST * find_squares(objects, ball, &worker.center)
    for i in range(ball.size):
        if objects.squares[ball.start + i] >= far:
            if farthest < 0 or order.comes_after(objects, ball, i, farthest):
                farthest = i
    cdef int64_t* second = clusters.tallies + clusters.stride
    memset(clusters.tallies, 0, 16 * clusters.stride)
    memset(clusters.of_object, 0, 4 * <size_t>ball.size)
    for a in range(objects.n_dense):
        clusters.tallies[a] = sum_of(cells + a * ball.size, ball.size)
        second[a] = cells[a * ball.size + farthest]
    add_rare(objects, clusters.slots, ball.size, ball.size, clusters.tallies, objects.one)
    add_rare(objects, clusters.slots + farthest, ball.size, 1, second, objects.one)
    clusters.k, clusters.tallies[width], second[width] = 2, ball.size, 1
    move_centers(clusters, width)
    memset(second, 0, 8 * clusters.stride)
