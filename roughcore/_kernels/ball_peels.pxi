# Many splits of a ball in one step, where each parts one rare level from the rest.
#
# If the classes show no direction, k-means starts from the farthest object, and often ends with
# just that object's level. A peel follows such splits as long as it can prove this end. It updates
# the center from the level's objects, and finds the next farthest in a heap of bounds on the
# distances. So a ball of m objects costs about m log m steps and not m**2, for the same children.

cdef enum:
    LEAST_PEELED = 32   # objects
    LEAST_ONE = 1024    # cells, at which `SURE` still exceeds a tie
    PEEL_PASSES = 64    # over the ball, between two looks at Ctrl-C
    PEEL_PATIENCE = 16  # plain splits after a peel that gained nothing

cdef double SURE = 0.99  # of a squared distance


cdef struct Twins:  # equal coordinates, and levels of equal size: always as far as each other
    int32_t start   # in `by_distance`
    int32_t stop
    double bound    # on their squared distance, less `growth`


cdef struct Peel:
    const Objects* objects
    Ball ball
    Center* center        # of the rest, and counted
    Py_ssize_t size       # of the rest
    int32_t* by_count     # its objects, by how many have their rare level; at 0, those with none
    Py_ssize_t fewest     # the first of those counts that has any
    int64_t* sums         # of its dense columns
    int32_t* class_sizes  # by label
    double* origin        # the first center. `objects.squares` are from it, on the dense columns.
    double spread         # their sum
    double longest        # the root of their greatest
    double growth         # the most that a squared distance can have gained since
    double greatest       # squared distance in the rest
    Keyed* by_distance    # from the first center, falling
    Twins* heap
    int32_t* far          # the objects that may be the farthest
    Py_ssize_t n_twins, n_far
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


cdef double squared_drift(const Peel* peel, const double* start) noexcept nogil:
    cdef double gap, total = 0
    cdef Py_ssize_t a
    for a in range(peel.objects.n_dense):
        gap = peel.center.dense[a] - start[a]
        total += gap * gap
    return total


cdef double least_radius(const Peel* peel, bint is_greatest) noexcept nogil:
    """Of the rest. Rounding differs from that of `find_radius`, by far less than is taken off."""
    cdef double one = peel.objects.one
    cdef double mean = (peel.spread + one * one * (peel.size - peel.by_count[0])) / peel.size
    mean -= squared_drift(peel, peel.origin) + shared_square(peel)
    return sqrt(peel.greatest if is_greatest else max(mean, 0.0)) - SLACK / 4


cdef bint begin_peel(Peel* peel, const Objects* objects, Ball ball, Worker* worker) noexcept nogil:
    """Returns False if there is no memory for it. Otherwise the caller must `end_peel`."""
    cdef const int32_t* axes = column_of(objects, ball, objects.n_dense)
    cdef const int32_t* labels = column_of(objects, ball, objects.width)
    cdef Py_ssize_t a, i, head, n = ball.size, width = objects.n_dense, n_labels = labels[n - 1] + 1
    cdef int32_t* heads = worker.center.counts
    memset(peel, 0, sizeof(Peel))
    peel.by_distance = <Keyed*>reserve(worker.scratch, 44 * n + 24 * width + 4 * n_labels + 4)
    if not peel.by_distance:
        return False
    peel.heap = <Twins*>(peel.by_distance + n)
    peel.origin = <double*>(peel.heap + n)
    peel.middle, peel.sums = peel.origin + width, <int64_t*>(peel.origin + 2 * width)
    peel.mates = <int32_t*>(peel.sums + width)
    peel.far = peel.mates + n
    peel.class_sizes = <int32_t*>memset(peel.far + n, 0, 4 * (n_labels + n + 1))
    peel.by_count = peel.class_sizes + n_labels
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
    forget_rare(objects, ball, heads)
    count_rare(objects, ball, peel.center)
    for i in range(n):
        peel.by_count[peel.center.counts[axes[i]] if axes[i] >= 0 else 0] += 1
    peel.longest = sqrt(peel.longest)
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
            peel.heap[peel.n_twins] = Twins(start, i + 1, square)
            peel.n_twins, start = peel.n_twins + 1, i + 1


cdef double measure_twins(Peel* peel, Twins* twins) noexcept nogil:
    """Their squared distance, or minus infinity if the rest has none of them."""
    cdef double square = -INFINITY
    while twins.start < twins.stop and peel.piece_of[peel.by_distance[twins.start].item]:
        twins.start += 1
    if twins.start < twins.stop:
        square = whole_square(peel, peel.by_distance[twins.start].item)
    twins.bound = square - peel.growth
    peel.work += CODED_STEPS * peel.objects.width
    return square


cdef bint sink(Peel* peel, Py_ssize_t at) noexcept nogil:
    """Returns whether these twins moved down the heap."""
    cdef Twins* heap = peel.heap
    cdef Twins twins = heap[at]
    cdef Py_ssize_t first = at, child = 2 * at + 1
    while child < peel.n_twins:
        child += child + 1 < peel.n_twins and heap[child + 1].bound > heap[child].bound
        if heap[child].bound <= twins.bound:
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = twins
    return at != first


cdef void list_far(Peel* peel, Py_ssize_t at, double least) noexcept nogil:
    """Of the heap from `at` down, those at this squared distance or more."""
    if at >= peel.n_twins or peel.heap[at].bound + peel.growth < least:
        return
    cdef double square = measure_twins(peel, peel.heap + at)
    if square >= least:
        peel.far[peel.n_far] = peel.by_distance[peel.heap[at].start].item
        peel.n_far, peel.greatest = peel.n_far + 1, max(peel.greatest, square)
    list_far(peel, 2 * at + 1, least)
    list_far(peel, 2 * at + 2, least)
    sink(peel, at)


cdef Py_ssize_t find_farthest(Peel* peel, Order order) noexcept nogil:
    """The object of the rest that `start_from_farthest` would take."""
    cdef Py_ssize_t at, i, farthest = -1
    peel.n_far, peel.greatest = 0, measure_twins(peel, peel.heap)
    while sink(peel, 0):
        peel.greatest = measure_twins(peel, peel.heap)
    # The margin covers the rounding of the bounds.
    list_far(peel, 0, FARTHEST * peel.greatest - 1e-9 * peel.objects.one * peel.objects.one)
    for at in range(peel.n_far):
        i = peel.far[at]
        if whole_square(peel, i) >= FARTHEST * peel.greatest and (
            farthest < 0 or order.comes_after(peel.objects, peel.ball, i, farthest)
        ):
            farthest = i
    return farthest


cdef bint is_parted_alone(Peel* peel, Py_ssize_t farthest, bint is_mixed) noexcept nogil:
    """Whether k-means surely ends with this object's level on one side, and the rest on the other.

    Objects of two levels are the root of 2 apart or more, and 1 from a center that lacks theirs.
    The centroids of several classes still coincide afterwards if the level is a single point.
    """
    cdef const int32_t* cells = column_of(peel.objects, peel.ball, 0)
    cdef Py_ssize_t a, _, i = farthest, step = peel.ball.size, width = peel.objects.n_dense
    if farthest < 0 or cells[width * step + farthest] < 0:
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
    cdef double shared = shared_square(peel)
    cdef double longest = peel.longest + sqrt(squared_drift(peel, peel.origin))
    memcpy(peel.middle, peel.center.dense, 8 * width)
    peel.n_pieces += 1
    for _ in range(n):
        for a in range(width):
            peel.sums[a] -= cells[a * step + i]
        peel.class_sizes[cells[(width + 1) * step + i]] -= 1
        peel.spread -= peel.objects.squares[peel.ball.start + i]
        peel.piece_of[i], i = peel.n_pieces, peel.mates[i]
    peel.size, count[0] = peel.size - n, 0
    peel.by_count[n] -= n
    peel.center.rare -= n * n
    for a in range(width):
        peel.center.dense[a] = <double>peel.sums[a] / peel.size
    while not peel.by_count[peel.fewest]:
        peel.fewest += 1
    cdef double drift = sqrt(squared_drift(peel, peel.middle))
    peel.growth += drift * (2 * longest + drift) + shared_square(peel) - shared
    # An object's own level brings it nearer, as its share grows.
    cdef double one = peel.objects.one
    peel.growth -= 2 * one * one * peel.fewest * n / peel.size / (peel.size + n)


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
