# Dividing one ball by k-means. A "team" of several threads shares the rows of a large ball.

cdef enum:
    BLOCKS_PER_CHUNK = 16
    CHUNK = BLOCKS_PER_CHUNK * BLOCK
    CACHED_CELLS = 1 << 21
    BLOCKS_AHEAD = 8
    MOST_MOVED_SINGLY = 4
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
    # Two clusters take a bit for each object instead, and try single precision first.
    uint32_t* in_second
    float* rough_plane
    float doubt


cdef struct Worker:
    Clusters clusters
    int64_t* changes   # to the tallies, and after them a count that is 0 if nothing moved
    int64_t work
    Buffer* waiting
    Py_ssize_t n_lost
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
    plane, length = clusters.planes + clusters.stride, 0
    for a in range(width + 1 if clusters.k == 2 else 0):
        clusters.rough_plane[a] = plane[a]
        length += fabs(plane[a]) * (2.0 ** 30 if a < width else 1)
    # Each operation rounds by at most 2**-24 of that length.
    clusters.doubt = 2 * clusters.tie + 1.01 * (width + 4) * 2.0 ** -24 * length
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
    const Objects* objects, Ball ball, Run first, Clusters* clusters, bint every_class
) noexcept nogil:
    """Objects begin in the cluster of their class, or in the first. `first` is the largest class."""
    cdef Py_ssize_t width = objects.width
    cdef const int32_t* labels = column_of(objects, ball, width)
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


cdef inline void move_object(
    const int32_t* cells, Py_ssize_t step, Py_ssize_t width, int64_t* left, int64_t* joined
) noexcept nogil:
    cdef Py_ssize_t a
    for a in range(width):
        left[a] -= cells[a * step]
        joined[a] += cells[a * step]
    left[width] -= 1
    joined[width] += 1


cdef void choose_second(
    const int32_t* cells,
    Py_ssize_t step,
    Py_ssize_t width,
    const Clusters* clusters,
    Py_ssize_t n,
    uint32_t* in_second,
) noexcept nogil:
    """Single precision decides each block of a chunk, unless an object is too near the plane."""
    cdef float gains[CHUNK]
    cdef float totals[BLOCK]
    cdef int32_t exact[BLOCK]
    cdef const float* plane = clusters.rough_plane
    cdef Py_ssize_t a, block, lane, n_blocks = (n + BLOCK - 1) // BLOCK
    cdef uint32_t second, real
    for block in range(n_blocks):
        # A large ball comes from main memory, in more streams than the processor follows itself.
        for a in range(width if step * width > CACHED_CELLS else 0):
            prefetch(cells + a * step + (block + BLOCKS_AHEAD) * BLOCK)
            prefetch(cells + a * step + (block + BLOCKS_AHEAD) * BLOCK + BLOCK // 2)
        for lane in range(BLOCK):
            totals[lane] = -plane[width]
        for a in range(width):
            for lane in range(BLOCK):
                totals[lane] += plane[a] * <float>cells[a * step + block * BLOCK + lane]
        for lane in range(BLOCK):
            gains[block * BLOCK + lane] = totals[lane]
    for block in range(n_blocks):
        real = objects_in(n - block * BLOCK)
        second = real & floats_above(gains + block * BLOCK, clusters.doubt)
        if second != real & floats_above(gains + block * BLOCK, -clusters.doubt):
            choose_clusters(cells + block * BLOCK, step, width, clusters, exact)
            second = 0
            for lane in range(BLOCK):
                second |= <uint32_t>exact[lane] << <int>lane
        in_second[block] = second & real


cdef void reassign_two(
    const Objects* objects, Ball ball, const Clusters* clusters, Py_ssize_t start, int64_t* changes
) noexcept nogil:
    cdef uint32_t new[BLOCKS_PER_CHUNK]
    cdef int32_t signs[BLOCK]
    cdef uint32_t* old = clusters.in_second + start // BLOCK
    cdef const int32_t* cells = column_of(objects, ball, 0) + start
    cdef Py_ssize_t width = objects.width, stride = clusters.stride, step = ball.size
    cdef Py_ssize_t a, block, lane, n = min(ball.size - start, <Py_ssize_t>CHUNK)
    cdef Py_ssize_t n_blocks = (n + BLOCK - 1) // BLOCK
    cdef uint32_t moved, side
    cdef int64_t total
    choose_second(cells, step, width, clusters, n, new)
    for block in range(n_blocks):
        moved = new[block] ^ old[block]
        if not moved:
            continue
        changes[2 * stride] += 1
        if popcount(moved) > MOST_MOVED_SINGLY:
            for lane in range(BLOCK):
                signs[lane] = (new[block] >> <int>lane & 1) - (old[block] >> <int>lane & 1)
            for a in range(width + 1):
                total = popcount(new[block]) - popcount(old[block])
                if a < width:
                    total = 0
                    for lane in range(BLOCK):
                        total += <int32_t>(signs[lane] * cells[a * step + block * BLOCK + lane])
                changes[a] -= total
                changes[stride + a] += total
            moved = 0
        while moved:
            lane, moved = lowest_bit(moved), moved & (moved - 1)
            side = new[block] >> lane & 1
            move_object(
                cells + block * BLOCK + lane,
                step,
                width,
                changes + (1 - side) * stride,
                changes + side * stride,
            )
        old[block] = new[block]


cdef void reassign(
    const Objects* objects, Ball ball, const Clusters* clusters, Py_ssize_t start, int64_t* changes
) noexcept nogil:
    """One chunk. Only the objects that move touch the tallies."""
    if clusters.k == 2:
        reassign_two(objects, ball, clusters, start, changes)
        return
    cdef int32_t new[CHUNK]
    cdef int32_t* old = clusters.of_object + start
    cdef const int32_t* cells = column_of(objects, ball, 0) + start
    cdef Py_ssize_t width = objects.width, stride = clusters.stride, step = ball.size
    cdef Py_ssize_t i, n = min(ball.size - start, <Py_ssize_t>CHUNK)
    for i in range((n + BLOCK - 1) // BLOCK):
        choose_clusters(cells + i * BLOCK, step, width, clusters, new + i * BLOCK)
    for i in range(n):
        if new[i] != old[i]:
            move_object(
                cells + i, step, width, changes + old[i] * stride, changes + new[i] * stride
            )
            old[i] = new[i]
            changes[clusters.k * stride] += 1


cdef void pack_clusters(Clusters* clusters, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t block, lane
    cdef uint32_t bits
    for block in range((n + BLOCK - 1) // BLOCK):
        bits = 0
        for lane in range(BLOCK):
            bits |= <uint32_t>(clusters.of_object[block * BLOCK + lane] != 0) << <int>lane
        clusters.in_second[block] = bits & objects_in(n - block * BLOCK)


cdef int64_t reassign_all(
    const Objects* objects, Ball ball, Worker* workers, int team
) except -1 nogil:
    """Returns 0 if no object moved. A team of 0 is one thread inside a parallel loop."""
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
        for i in range(0 if HAS_COMPRESS else n):
            c = clusters.in_second[i // BLOCK] >> (i % BLOCK) & 1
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


cdef void move_share(
    const Objects* objects,
    Ball ball,
    const Clusters* clusters,
    const int32_t* order,
    Py_ssize_t member,
    Py_ssize_t team,
) noexcept nogil:
    """Copy a member's share of the objects to the children: the rows that are in its cache."""
    cdef Ball child = Ball(ball.start, 0, 1 - ball.side, False)
    cdef const int32_t* source
    cdef int32_t* target
    cdef Py_ssize_t a, c, block, before, n, n_blocks = (<Py_ssize_t>ball.size + BLOCK - 1) // BLOCK
    cdef Py_ssize_t first = n_blocks * member // team, stop = n_blocks * (member + 1) // team
    cdef uint32_t choice, flip
    for c in range(clusters.k):
        child.start += child.size
        child.size = clusters.tallies[(c + 1) * clusters.stride - 1]
        if not HAS_COMPRESS or clusters.k > 2:
            before = child.size * member // team
            n = child.size * (member + 1) // team - before
            for a in range(objects.width + 2):
                source, target = column_of(objects, ball, a), column_of(objects, child, a)
                gather(target + before, source, order + (child.start - ball.start) + before, n)
            continue
        before, flip = 0, <uint32_t>(c - 1)
        for block in range(first):
            before += popcount(clusters.in_second[block] ^ flip)
        for a in range(objects.width + 2):
            source, target = column_of(objects, ball, a), column_of(objects, child, a) + before
            for block in range(first, stop):
                choice = (clusters.in_second[block] ^ flip) & objects_in(ball.size - block * BLOCK)
                copy_chosen(target, source + block * BLOCK, choice)
                target += popcount(choice)


cdef int divide_ball(
    const Objects* objects, Ball ball, Run largest, Worker* worker, int team, bint every_class,
    Py_ssize_t max_iter, int32_t* order,
) except -1 nogil:
    """Put the children among the waiting balls, and return whether there are any."""
    cdef Clusters* clusters = &worker.clusters
    cdef Py_ssize_t c, member, iteration, width = objects.width
    start_from_classes(objects, ball, largest, clusters, every_class)
    if set_planes(clusters, width) <= COINCIDENT:
        start_from_farthest(objects, ball, clusters)
        set_planes(clusters, width)
    if clusters.k == 2:
        pack_clusters(clusters, ball.size)
    for iteration in range(max_iter):
        # The first pass starts from centers that need not be the means of the clusters.
        if not reassign_all(objects, ball, worker, team) and iteration:
            break
        move_centers(clusters, width)
        set_planes(clusters, width)
    for c in range(clusters.k):
        if clusters.tallies[c * clusters.stride + width] == ball.size:
            return False

    order_by_cluster(clusters, ball.size, worker.changes, order)
    if team:
        for member in prange(team, num_threads=team, schedule="static"):
            move_share(objects, ball, clusters, order, member, team)
    else:
        move_share(objects, ball, clusters, order, 0, 1)
    cdef Ball child = Ball(ball.start, 0, 1 - ball.side, False)
    cdef Ball last = child
    for c in range(clusters.k):
        child.start += child.size
        child.size = clusters.tallies[c * clusters.stride + width]
        if child.size > last.size > 0:  # the smallest has the next turn, and ends soonest
            push(worker.waiting, child)
        elif child.size:
            if last.size:
                push(worker.waiting, last)
            last = child
    push(worker.waiting, last)
    return True
