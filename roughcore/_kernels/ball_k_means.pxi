# Dividing one ball by k-means. A "team" of several threads shares the rows of a large ball.

cdef enum:
    CHUNK = 512
    SLAB_STEPS = 1 << 28  # between two looks at Ctrl-C

cdef double COINCIDENT = 16  # cells between starting centers that are taken as one
cdef double TIE = 1e-3       # cells from the plane between two centers: far above rounding


cdef struct Clusters:
    Py_ssize_t k
    Py_ssize_t stride  # of the tallies
    int64_t* tallies   # [cluster]: the sum on each axis, then the size
    double* centers    # [cluster][axis]
    double* planes     # [cluster]: the way from center 0, then the midpoint's place along it
    double tie
    int32_t* of_object


cdef struct Worker:
    Clusters clusters
    int64_t* changes   # to the tallies, and after them the number of objects that moved
    int64_t work
    Buffer* waiting
    Buffer* final
    char apart[128]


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


cdef void move_centers(Clusters* clusters, Py_ssize_t width) noexcept nogil:
    cdef const int64_t* tally
    cdef Py_ssize_t a, c
    for c in range(clusters.k):
        tally = clusters.tallies + c * clusters.stride
        if tally[width]:
            for a in range(width):
                clusters.centers[c * width + a] = <double>tally[a] / tally[width]


cdef void start_from_classes(
    const Objects* objects, Ball ball, Clusters* clusters, bint every_class
) noexcept nogil:
    """Objects begin in the cluster of their class, or in the first."""
    cdef Py_ssize_t width = objects.width
    cdef const int32_t* labels = column_of(objects, ball, width)
    cdef Run first = largest_class(objects, ball, -1)
    cdef Run second = largest_class(objects, ball, first.start)
    cdef Py_ssize_t a, i, c, stop, start = 0
    cdef int64_t total
    cdef bint is_start
    clusters.k = 0
    memset(clusters.tallies, 0, 8 * clusters.stride)
    while start < ball.size:
        stop = end_of_run(labels, start, ball.size)
        is_start = every_class or start == first.start or start == second.start
        c = clusters.k if is_start else 0
        clusters.k += is_start
        if c:
            memset(clusters.tallies + c * clusters.stride, 0, 8 * clusters.stride)
        for a in range(width):
            total = sum_of(column_of(objects, ball, a) + start, stop - start)
            clusters.tallies[c * clusters.stride + a] += total
            if is_start:
                clusters.centers[c * width + a] = <double>total / (stop - start)
        clusters.tallies[c * clusters.stride + width] += stop - start
        for i in range(start, stop):
            clusters.of_object[i] = c
        start = stop


cdef bint comes_after(const Objects* objects, Ball ball, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    cdef const int32_t* cells
    cdef Py_ssize_t a
    for a in range(objects.width):
        cells = column_of(objects, ball, a)
        if cells[i] != cells[j]:
            return cells[i] > cells[j]
    return False


cdef void start_from_farthest(const Objects* objects, Ball ball, Clusters* clusters) noexcept nogil:
    """The center and the object farthest from it, for when the classes show no direction."""
    cdef Py_ssize_t a, i, farthest = -1, width = objects.width
    memset(clusters.tallies, 0, 16 * clusters.stride)
    memset(clusters.of_object, 0, 4 * <size_t>ball.size)
    for a in range(width):
        clusters.tallies[a] = sum_of(column_of(objects, ball, a), ball.size)
    clusters.k, clusters.tallies[width] = 2, ball.size
    move_centers(clusters, width)
    cdef double far = (1 - 1e-6) * find_squares(objects, ball, clusters.centers)
    for i in range(ball.size):
        if objects.squares[ball.start + i] >= far:
            if farthest < 0 or comes_after(objects, ball, i, farthest):
                farthest = i
    for a in range(width):
        clusters.centers[width + a] = column_of(objects, ball, a)[farthest]


cdef inline void find_gains(
    const int32_t* cells, Py_ssize_t step, Py_ssize_t width, const double* plane, double* gains
) noexcept nogil:
    """For a block: half of what the squared distance falls by, against the first center."""
    cdef Py_ssize_t a, lane
    for lane in range(BLOCK):
        gains[lane] = -plane[width]
    for a in range(width):
        for lane in range(BLOCK):
            gains[lane] += plane[a] * cells[a * step + lane]


cdef inline void choose_clusters(
    const int32_t* cells, Py_ssize_t step, Py_ssize_t width, const Clusters* clusters, int32_t* out
) noexcept nogil:
    cdef double gains[BLOCK]
    cdef double to_beat[BLOCK]
    cdef double tie = clusters.tie
    cdef Py_ssize_t lane
    cdef int32_t c
    find_gains(cells, step, width, clusters.planes + clusters.stride, gains)
    for lane in range(BLOCK):
        out[lane] = gains[lane] > tie
    if clusters.k == 2:
        return
    for lane in range(BLOCK):
        to_beat[lane] = tie + (gains[lane] if gains[lane] > tie else 0)
    for c in range(2, clusters.k):
        find_gains(cells, step, width, clusters.planes + c * clusters.stride, gains)
        for lane in range(BLOCK):
            out[lane] = c if gains[lane] > to_beat[lane] else out[lane]
            to_beat[lane] = gains[lane] + tie if gains[lane] > to_beat[lane] else to_beat[lane]


cdef void reassign(
    const Objects* objects, Ball ball, const Clusters* clusters, Py_ssize_t start, int64_t* changes
) noexcept nogil:
    """One chunk. Only the objects that move touch the tallies."""
    cdef int32_t new[CHUNK]
    cdef int32_t* old = clusters.of_object + start
    cdef const int32_t* cells = column_of(objects, ball, 0) + start
    cdef Py_ssize_t width = objects.width, stride = clusters.stride, step = ball.size
    cdef Py_ssize_t a, i, block, n = min(ball.size - start, <Py_ssize_t>CHUNK)
    cdef int32_t n_moved = 0
    cdef uint32_t moved
    cdef int64_t total
    for block in range((n + BLOCK - 1) // BLOCK):
        choose_clusters(cells + block * BLOCK, step, width, clusters, new + block * BLOCK)
    for i in range(n):
        n_moved += new[i] != old[i]
    if not n_moved:
        return
    changes[clusters.k * stride] += n_moved
    if clusters.k == 2 and n_moved > 8 + n // 8:
        for a in range(width + 1):
            total = 0
            if a < width:
                for i in range(n):
                    total += <int32_t>((new[i] - old[i]) * cells[a * step + i])
            else:
                total = sum_of(new, n) - sum_of(old, n)
            changes[a] -= total
            changes[stride + a] += total
    else:
        for block in range((n + BLOCK - 1) // BLOCK):
            moved = 0
            for i in range(BLOCK):
                moved |= <uint32_t>(new[block * BLOCK + i] != old[block * BLOCK + i]) << <int>i
            while moved and block * BLOCK + lowest_bit(moved) < n:
                i = block * BLOCK + lowest_bit(moved)
                moved &= moved - 1
                for a in range(width):
                    changes[old[i] * stride + a] -= cells[a * step + i]
                    changes[new[i] * stride + a] += cells[a * step + i]
                changes[old[i] * stride + width] -= 1
                changes[new[i] * stride + width] += 1
    memcpy(old, new, 4 * n)


cdef int check_signals() except -1 with gil:
    return PyErr_CheckSignals()


cdef int64_t reassign_all(
    const Objects* objects, Ball ball, Worker* workers, int team
) except -1 nogil:
    """Returns how many objects moved. A team of 0 is one thread inside a parallel loop."""
    cdef Clusters* clusters = &workers.clusters
    cdef Py_ssize_t t, i, last, first = 0, n_tallies = clusters.k * clusters.stride
    cdef Py_ssize_t n_chunks = (<Py_ssize_t>ball.size + CHUNK - 1) // CHUNK
    cdef int64_t n_moved = 0
    for t in range(max(team, 1)):
        memset(workers[t].changes, 0, 8 * (n_tallies + 1))
    if not team:
        for i in range(n_chunks):
            reassign(objects, ball, clusters, i * CHUNK, workers.changes)
    while team and first < n_chunks:
        last = min(first + team + SLAB_STEPS // (CHUNK * n_tallies), n_chunks)
        for i in prange(first, last, num_threads=team, schedule="static"):
            reassign(objects, ball, clusters, i * CHUNK, workers[threadid()].changes)
        first = last
        check_signals()
    for t in range(max(team, 1)):
        for i in range(n_tallies):
            clusters.tallies[i] += workers[t].changes[i]
        n_moved += workers[t].changes[n_tallies]
    workers.work += ball.size * n_tallies
    return n_moved


cdef void order_by_cluster(
    const Clusters* clusters, Py_ssize_t n, int64_t* ends, int32_t* order
) noexcept nogil:
    """Stable, which keeps each child sorted by label."""
    cdef Py_ssize_t i, c, first = 0, second = clusters.tallies[clusters.stride - 1]
    if clusters.k == 2:  # counters in registers do not wait for each other
        for i in range(n):
            c = clusters.of_object[i]
            order[first + c * (second - first)] = i
            first, second = first + 1 - c, second + c
        return
    for c in range(clusters.k):
        ends[c] = first
        first += clusters.tallies[(c + 1) * clusters.stride - 1]
    for i in range(n):
        order[ends[clusters.of_object[i]]] = i
        ends[clusters.of_object[i]] += 1


cdef inline void gather(
    int32_t* target, const int32_t* source, const int32_t* order, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        target[i] = source[order[i]]


cdef void move_column(
    const Objects* objects, Ball ball, const Clusters* clusters, const int32_t* order, Py_ssize_t a
) noexcept nogil:
    cdef Ball child = Ball(ball.start, 0, 1 - ball.side)
    cdef Py_ssize_t c
    for c in range(clusters.k):
        child.start += child.size
        child.size = clusters.tallies[(c + 1) * clusters.stride - 1]
        gather(
            column_of(objects, child, a),
            column_of(objects, ball, a),
            order + (child.start - ball.start),
            child.size,
        )
