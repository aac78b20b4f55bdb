# Dividing one ball: k-means from its start to its end, and moving the objects to the children.

cdef void order_by_cluster(
    const Clusters* clusters, Py_ssize_t n, int64_t* ends, int32_t* order
) noexcept nogil:
    """Stable, which keeps each child sorted by label."""
    cdef Py_ssize_t i, c, first = 0, second = clusters.tallies[clusters.stride - 1]
    if clusters.is_pair:  # counters in registers do not wait for each other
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
        if not (HAS_COMPRESS and clusters.is_pair):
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


cdef int run_k_means(
    const Objects* objects, Ball ball, Worker* worker, int team, Py_ssize_t max_iter
) except -1 nogil:
    """From the clusters' planes. Returns whether it divided the ball."""
    cdef Clusters* clusters = &worker.clusters
    cdef Py_ssize_t c, iteration, width = clusters.stride - 1
    clusters.is_pair = clusters.k == 2 and objects.width == objects.n_dense
    if clusters.is_pair:
        pack_clusters(clusters, ball.size)
    for iteration in range(max_iter):
        if iteration:
            move_centers(clusters, width)
            set_planes(clusters, width)
        if clusters.is_pair:
            round_plane(clusters, width)
        # The first pass starts from centers that need not be the means of the clusters.
        if not reassign_all(objects, ball, worker, team) and iteration:
            break
    for c in range(clusters.k):
        if clusters.tallies[c * clusters.stride + width] == ball.size:
            return False
    return True


cdef void make_children(
    const Objects* objects, Ball ball, Worker* worker, int team, int32_t* order
) noexcept nogil:
    """One of each cluster, among the waiting balls."""
    cdef Clusters* clusters = &worker.clusters
    cdef Py_ssize_t c, member, width = clusters.stride - 1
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
