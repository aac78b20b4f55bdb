# Many splits of a ball in one step, where each parts one rare level from the rest.
#
# If the classes show no direction, k-means starts from the farthest object, and often ends with
# just that object's level. A peel follows such splits as long as it can prove this end. It updates
# the center from the level's objects, and finds the next farthest among those that were far at
# first. So a ball of m objects costs about m**1.5 steps and not m**2, and gives the same children.

cdef enum:
    LEAST_PEELED = 32   # objects
    LEAST_ONE = 1024    # cells, at which `SURE` still exceeds a tie
    PEEL_PASSES = 32    # over the ball, after which a fresh order is cheaper
    PEEL_PATIENCE = 16  # plain splits after a peel that gained nothing

cdef double SURE = 0.99  # of a squared distance


cdef struct Twins:  # equal coordinates, and levels of equal size: always as far as each other
    int32_t start   # in `by_distance`
    int32_t stop
    double square


cdef struct Peel:
    const Objects* objects
    Ball ball
    Center* center        # of the rest, and counted
    Py_ssize_t size       # of the rest
    Py_ssize_t n_rare     # of its objects that have a rare level
    int64_t* sums         # of its dense columns
    int32_t* class_sizes  # by label
    double* origin        # the first center. `objects.squares` are from it, on the dense columns.
    double spread         # their sum
    double longest        # the root of their greatest
    double first_shared
    double greatest       # squared distance in the rest
    Keyed* by_distance    # from the first center, falling
    Twins* twins
    Py_ssize_t first, n_twins
    int32_t* mates        # [object]: the next one in a ring of those of its level
    int32_t* piece_of     # [object]: from 1, or 0 in the rest
    int32_t n_pieces
    double* middle        # scratch
    int64_t work


cdef inline double dense_square(const Peel* peel, Py_ssize_t i, const double* point) noexcept nogil:
    cdef const int32_t* cells = column_of(peel.objects, peel.ball, 0) + i
    cdef double gap, total = 0
    cdef Py_ssize_t a
    for a in range(peel.objects.n_dense):
        gap = cells[a * peel.ball.size] - point[a]
        total += gap * gap
    return total


cdef inline double whole_square(const Peel* peel, Py_ssize_t i) noexcept nogil:
    """To the last bit that of `find_squares` on the rest."""
    cdef const int32_t* axis = column_of(peel.objects, peel.ball, peel.objects.n_dense) + i
    return dense_square(peel, i, peel.center.dense) + rare_square(
        peel.objects, peel.center, peel.size, axis, 0
    )


cdef inline double shared_square(const Peel* peel) noexcept nogil:
    """The center's squared length on the rare levels."""
    cdef double weight = <double>peel.objects.one / peel.size
    return peel.center.rare * weight * weight


cdef double squared_drift(const Peel* peel) noexcept nogil:
    cdef double gap, total = 0
    cdef Py_ssize_t a
    for a in range(peel.objects.n_dense):
        gap = peel.center.dense[a] - peel.origin[a]
        total += gap * gap
    return total


cdef double least_radius(const Peel* peel, bint is_greatest) noexcept nogil:
    """Of the rest. Rounding differs from that of `find_radius`, by far less than is taken off."""
    cdef double one = peel.objects.one
    cdef double mean = (peel.spread + one * one * peel.n_rare) / peel.size
    mean -= squared_drift(peel) + shared_square(peel)
    return sqrt(peel.greatest if is_greatest else max(mean, 0.0)) - SLACK / 4


cdef bint begin_peel(Peel* peel, const Objects* objects, Ball ball, Worker* worker) noexcept nogil:
    """Returns False if there is no memory for it. Otherwise the caller must `end_peel`."""
    cdef const int32_t* axes = column_of(objects, ball, objects.n_dense)
    cdef const int32_t* labels = column_of(objects, ball, objects.width)
    cdef Py_ssize_t a, i, head, n = ball.size, width = objects.n_dense, n_labels = labels[n - 1] + 1
    cdef int32_t* heads = worker.center.counts
    memset(peel, 0, sizeof(Peel))
    peel.by_distance = <Keyed*>reserve(worker.scratch, 36 * n + 24 * width + 4 * n_labels)
    if not peel.by_distance:
        return False
    peel.twins = <Twins*>(peel.by_distance + n)
    peel.origin = <double*>(peel.twins + n)
    peel.middle, peel.sums = peel.origin + width, <int64_t*>(peel.origin + 2 * width)
    peel.mates = <int32_t*>(peel.sums + width)
    peel.class_sizes = <int32_t*>memset(peel.mates + n, 0, 4 * n_labels)
    peel.piece_of = <int32_t*>memset(worker.clusters.of_object, 0, 4 * n)
    peel.objects, peel.ball, peel.center, peel.size = objects, ball, &worker.center, n
    for a in range(width):
        peel.sums[a] = sum_of(column_of(objects, ball, a), n)
        peel.origin[a] = peel.center.dense[a] = <double>peel.sums[a] / n
    for i in range(n):
        peel.class_sizes[labels[i]] += 1
        objects.squares[ball.start + i] = dense_square(peel, i, peel.origin)
        peel.spread += objects.squares[ball.start + i]
        peel.longest = max(peel.longest, objects.squares[ball.start + i])
        if axes[i] >= 0:
            head = heads[axes[i]] - 1 if heads[axes[i]] else i
            heads[axes[i]], peel.mates[i] = head + 1, i
            peel.mates[i], peel.mates[head] = peel.mates[head], i
            peel.n_rare += 1
    forget_rare(objects, ball, heads)
    count_rare(objects, ball, peel.center)
    peel.longest, peel.first_shared = sqrt(peel.longest), shared_square(peel)
    return True


cdef void list_twins(Peel* peel, Order order) noexcept nogil:
    """Among twins, those that `start_from_farthest` prefers come first."""
    cdef const int32_t* axes = column_of(peel.objects, peel.ball, peel.objects.n_dense)
    cdef Keyed* rows = peel.by_distance
    cdef Py_ssize_t i, axis, start = 0, key = 0, n = peel.ball.size, width = peel.objects.n_dense
    cdef double square
    for i in range(n):
        square = -whole_square(peel, i)
        rows[i].item, rows[i].is_tied = i, True
        memcpy(&rows[i].key, &square, 8)
        rows[i].key = in_order(rows[i].key)
    while break_ties(rows, n) and key <= width:
        for i in range(n):
            axis = column_of(peel.objects, peel.ball, key)[rows[i].item]
            rows[i].key = peel.center.counts[axis] if key == width and axis >= 0 else axis
        key += 1
    for i in range(n):
        axis = axes[rows[i].item]
        rows[i].key = order.ranks[axis] if axis >= 0 else 0
        if i + 1 == n or not rows[i + 1].is_tied:
            sort_keyed(rows + start, i + 1 - start)
            square = whole_square(peel, rows[start].item)
            peel.twins[peel.n_twins] = Twins(start, i + 1, square)
            peel.n_twins, start = peel.n_twins + 1, i + 1


cdef Py_ssize_t find_farthest(Peel* peel, Order order) noexcept nogil:
    """The object of the rest that `start_from_farthest` would take."""
    cdef double drift = sqrt(squared_drift(peel))
    # No square has grown by more. That of a rare level only falls, as its share grows.
    cdef double growth = shared_square(peel) - peel.first_shared
    growth += drift * (2 * peel.longest + drift)
    cdef Py_ssize_t at, i, farthest = -1, stop = peel.first
    cdef Twins* twins
    peel.greatest = 0
    while stop < peel.n_twins and peel.twins[stop].square + growth >= (
        (FARTHEST - 1e-9) * peel.greatest
    ):
        twins, stop = peel.twins + stop, stop + 1
        while twins.start < twins.stop and peel.piece_of[peel.by_distance[twins.start].item]:
            twins.start += 1
        if twins.start < twins.stop:
            peel.greatest = max(
                peel.greatest, whole_square(peel, peel.by_distance[twins.start].item)
            )
    peel.work += (stop - peel.first) * CODED_STEPS * peel.objects.width
    for at in reversed(range(peel.first, stop)):  # those that have no object left drop out
        twins = peel.twins + at
        if twins.start < twins.stop:
            i, stop = peel.by_distance[twins.start].item, stop - 1
            peel.twins[stop] = twins[0]
            if whole_square(peel, i) >= FARTHEST * peel.greatest and (
                farthest < 0 or order.comes_after(peel.objects, peel.ball, i, farthest)
            ):
                farthest = i
    peel.first = stop
    return farthest


cdef bint is_parted_alone(Peel* peel, Py_ssize_t farthest, bint is_mixed) noexcept nogil:
    """Whether k-means surely ends with this object's level on one side, and the rest on the other.

    Objects of two levels are the root of 2 apart or more, and 1 from a center that lacks theirs.
    The centroids of several classes still coincide afterwards if the level is a single point.
    """
    cdef const int32_t* cells = column_of(peel.objects, peel.ball, 0)
    cdef Py_ssize_t a, _, i = farthest, step = peel.ball.size, width = peel.objects.n_dense
    if cells[width * step + farthest] < 0:
        return False
    cdef Py_ssize_t n = peel.center.counts[cells[width * step + farthest]]
    cdef double unit = <double>peel.objects.one * peel.objects.one, left = 1 - <double>n / peel.size
    # The rest's center moves away, which stretches its distances by 1 / left at most.
    if not unit / 2 < peel.greatest < SURE * 2 * unit * left * left:
        return False
    for a in range(width):
        peel.middle[a] = cells[a * step + farthest]
    for _ in range(n):
        if dense_square(peel, i, peel.middle) > (0 if is_mixed else SURE * whole_square(peel, i)):
            return False
        i = peel.mates[i]
    for a in range(width):
        peel.middle[a] = 0
        for _ in range(n):
            peel.middle[a] += <double>cells[a * step + i] / n
            i = peel.mates[i]
    for _ in range(n):
        if dense_square(peel, i, peel.middle) > SURE * unit:
            return False
        i = peel.mates[i]
    return True


cdef void take_level(Peel* peel, Py_ssize_t i) noexcept nogil:
    cdef const int32_t* cells = column_of(peel.objects, peel.ball, 0)
    cdef Py_ssize_t a, _, step = peel.ball.size, width = peel.objects.n_dense
    cdef int32_t* count = peel.center.counts + cells[width * step + i]
    cdef Py_ssize_t n = count[0]
    peel.n_pieces += 1
    for _ in range(n):
        for a in range(width):
            peel.sums[a] -= cells[a * step + i]
        peel.class_sizes[cells[(width + 1) * step + i]] -= 1
        peel.spread -= peel.objects.squares[peel.ball.start + i]
        peel.piece_of[i], i = peel.n_pieces, peel.mates[i]
    peel.size, peel.n_rare, count[0] = peel.size - n, peel.n_rare - n, 0
    peel.center.rare -= n * n
    for a in range(width):
        peel.center.dense[a] = <double>peel.sums[a] / peel.size


cdef (Py_ssize_t, Py_ssize_t) two_largest(Peel* peel) noexcept nogil:
    """The labels of the rest's two largest classes. The second is -1 if there is only one."""
    cdef const int32_t* labels = column_of(peel.objects, peel.ball, peel.objects.width)
    cdef const int32_t* sizes = peel.class_sizes
    cdef Py_ssize_t label, first = labels[0], second = -1
    for label in range(first + 1, labels[peel.ball.size - 1] + 1):
        if sizes[label] > sizes[first]:
            first, second = label, first
        elif sizes[label] > (sizes[second] if second >= 0 else 0):
            second = label
    peel.work += labels[peel.ball.size - 1] - labels[0]
    return first, second


cdef bint end_peel(Peel* peel, Clusters* clusters) noexcept nogil:
    """Returns whether there are pieces. They become the clusters, in the order of single splits."""
    cdef Py_ssize_t i
    forget_rare(peel.objects, peel.ball, peel.center.counts)
    if not peel.n_pieces:
        return False
    clusters.k, clusters.stride, clusters.is_pair = peel.n_pieces + 1, 1, False
    memset(clusters.tallies, 0, 8 * clusters.k)
    for i in range(peel.ball.size):
        peel.piece_of[i] = peel.piece_of[i] and clusters.k - peel.piece_of[i]
        clusters.tallies[peel.piece_of[i]] += 1
    return True
