# A pass of k-means. A "team" of several threads shares the rows of a large ball.

cdef enum:
    BLOCKS_PER_CHUNK = 16
    CHUNK = BLOCKS_PER_CHUNK * BLOCK
    CACHED_CELLS = 1 << 21
    BLOCKS_AHEAD = 8
    MOST_MOVED_SINGLY = 4
    CODED_STEPS = 16      # that a coded cell costs, against a dense one in a vector
    SLAB_STEPS = 1 << 28  # between two looks at Ctrl-C


cdef inline void find_gains(
    const Objects* objects, Ball ball, Py_ssize_t start, const Clusters* clusters, Py_ssize_t c,
    double* gains,
) noexcept nogil:
    """For a block: half of what the squared distance falls by, against the first center."""
    cdef const int32_t* cells = column_of(objects, ball, 0) + start
    cdef const double* plane = clusters.planes + c * clusters.stride
    cdef double totals[BLOCK]
    cdef Py_ssize_t a, lane, slot, step = ball.size
    for lane in range(BLOCK):
        totals[lane] = -plane[clusters.stride - 1]
    for a in range(objects.n_dense):
        for lane in range(BLOCK):
            totals[lane] += plane[a] * cells[a * step + lane]
    for lane in range(BLOCK):
        gains[lane] = totals[lane]
    for a in range(objects.n_dense, objects.width):
        for lane in range(min(step - start, <Py_ssize_t>BLOCK)):
            slot = clusters.slots[a * step + start + lane]
            if slot >= 0:
                gains[lane] += plane[slot] * objects.one


cdef void choose_clusters(
    const Objects* objects, Ball ball, Py_ssize_t start, const Clusters* clusters, int32_t* out
) noexcept nogil:
    cdef double gains[BLOCK]
    cdef double to_beat[BLOCK]
    cdef int32_t best[BLOCK]
    cdef double tie = clusters.tie
    cdef Py_ssize_t lane
    cdef int32_t c
    for lane in range(BLOCK):
        best[lane], to_beat[lane] = 0, tie
    for c in range(1, clusters.k):
        find_gains(objects, ball, start, clusters, c, gains)
        for lane in range(BLOCK):
            best[lane] = c if gains[lane] > to_beat[lane] else best[lane]
            to_beat[lane] = gains[lane] + tie if gains[lane] > to_beat[lane] else to_beat[lane]
    memcpy(out, best, sizeof(best))


cdef inline void move_object(
    const int32_t* cells, Py_ssize_t step, Py_ssize_t n_dense, Py_ssize_t width, int64_t* left,
    int64_t* joined,
) noexcept nogil:
    cdef Py_ssize_t a
    for a in range(n_dense):
        left[a] -= cells[a * step]
        joined[a] += cells[a * step]
    left[width] -= 1
    joined[width] += 1


cdef void choose_second(
    const Objects* objects,
    Ball ball,
    Py_ssize_t start,
    const Clusters* clusters,
    Py_ssize_t n,
    uint32_t* in_second,
) noexcept nogil:
    """Single precision decides each block of a chunk, unless an object is too near the plane."""
    cdef float gains[CHUNK]
    cdef float totals[BLOCK]
    cdef int32_t exact[BLOCK]
    cdef const float* plane = clusters.rough_plane
    cdef Py_ssize_t a, block, lane, width = objects.width, n_blocks = (n + BLOCK - 1) // BLOCK
    cdef const int32_t* cells = column_of(objects, ball, 0) + start
    cdef Py_ssize_t step = ball.size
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
            choose_clusters(objects, ball, start + block * BLOCK, clusters, exact)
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
    choose_second(objects, ball, start, clusters, n, new)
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
                width,
                changes + (1 - side) * stride,
                changes + side * stride,
            )
        old[block] = new[block]


cdef void reassign(
    const Objects* objects, Ball ball, const Clusters* clusters, Py_ssize_t start, int64_t* changes
) noexcept nogil:
    """One chunk. Only the objects that move touch the tallies."""
    if clusters.is_pair:
        reassign_two(objects, ball, clusters, start, changes)
        return
    cdef int32_t new[CHUNK]
    cdef int32_t* old = clusters.of_object + start
    cdef const int32_t* cells = column_of(objects, ball, 0) + start
    cdef Py_ssize_t stride = clusters.stride, step = ball.size
    cdef Py_ssize_t i, n = min(ball.size - start, <Py_ssize_t>CHUNK)
    cdef int64_t* left
    cdef int64_t* joined
    for i in range((n + BLOCK - 1) // BLOCK):
        choose_clusters(objects, ball, start + i * BLOCK, clusters, new + i * BLOCK)
    for i in range(n):
        if new[i] != old[i]:
            left, joined = changes + old[i] * stride, changes + new[i] * stride
            move_object(cells + i, step, objects.n_dense, stride - 1, left, joined)
            add_rare(objects, clusters.slots + start + i, step, 1, left, -objects.one)
            add_rare(objects, clusters.slots + start + i, step, 1, joined, objects.one)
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
    cdef int64_t n_moved = 0, steps_each = objects.width + 1
    steps_each = clusters.k * (steps_each + CODED_STEPS * (objects.width - objects.n_dense))
    for t in range(max(team, 1)):
        memset(workers[t].changes, 0, 8 * (n_tallies + 1))
    if not team:
        for i in range(n_chunks):
            reassign(objects, ball, clusters, i * CHUNK, workers.changes)
    while team and first < n_chunks:
        last = min(first + team + SLAB_STEPS // (CHUNK * steps_each), n_chunks)
        for i in prange(first, last, num_threads=team, schedule="static"):
            reassign(objects, ball, clusters, i * CHUNK, workers[threadid()].changes)
        first = last
        check_signals()
    for t in range(max(team, 1)):
        for i in range(n_tallies):
            clusters.tallies[i] += workers[t].changes[i]
        n_moved += workers[t].changes[n_tallies]
    workers.work += ball.size * steps_each
    return n_moved
