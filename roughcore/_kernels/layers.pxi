# Sums over the contingency table of every layer, in O(n sqrt n) whatever the trees' shapes.
#
# A cell with N objects, of clusters with a and b, adds N^2 to one sum and N^2 / (a + b - r N) to
# the other, where r is 0 or 1. A merge changes all cells of a cluster. Those of a small cluster,
# up to sqrt n objects, are recounted from its leaves. A large one has a slot, where the squares
# of its cells with small clusters are pooled by b - r N, and a row of cells with large clusters.

cdef struct Group:        # a cluster, named by one of its positions
    int32_t size
    int32_t slot          # -1 for a small one
    int32_t counts[2]     # shared with the ranges in hand; zero between uses


cdef struct Side:
    Tree tree
    Group* groups
    int32_t* partners     # by position: the same leaf's position on the other side
    int32_t* clusters     # by position
    int32_t* starts       # by cluster
    int32_t* slot_sizes   # 0 for a free slot
    int32_t* n_pooled     # the slot's pool is zero from here on
    double* pools         # (n_slots, small + 1)
    double* crossings     # (n_slots, n_slots): cells with the other side's large clusters
    Py_ssize_t n_used     # slots
    Py_ssize_t n_merged


cdef struct Layer:
    Py_ssize_t small
    Py_ssize_t n_slots
    int overlap           # r
    int32_t* met
    double squares
    double ratios


cdef inline Py_ssize_t count_cells(
    Layer* layer, const Side* side, Side* other, Py_ssize_t start, Py_ssize_t size, Py_ssize_t split
) noexcept nogil:
    """List the clusters that a range meets. Leaves from `split` on go to their second count."""
    cdef Py_ssize_t position, cluster, n_met = 0
    cdef int32_t* counts
    for position in range(start, start + size):
        layer.met[n_met] = cluster = other.clusters[side.partners[position]]
        counts = other.groups[cluster].counts
        n_met += (counts[0] | counts[1]) == 0
        counts[position >= split] += 1
    return n_met


cdef inline void pool(
    const Layer* layer, Side* side, Py_ssize_t slot, Py_ssize_t size, Py_ssize_t count, int sign
) noexcept nogil:
    cdef Py_ssize_t key = size - layer.overlap * count
    side.pools[slot * (layer.small + 1) + key] += sign * count * count
    side.n_pooled[slot] = max(side.n_pooled[slot], key + 1)


cdef inline double ratio(const Layer* layer, double count, double both_sizes) noexcept nogil:
    return count * count / (both_sizes - layer.overlap * count)


cdef void account(
    Layer* layer, Side* side, Side* other, Py_ssize_t cluster, int sign
) noexcept nogil:
    """Add a cluster's cells to the sums, or with sign -1 take them out."""
    cdef Py_ssize_t i, size = side.groups[cluster].size, slot = side.groups[cluster].slot
    cdef const double* pooled
    cdef Group* met
    cdef double count, squares = 0, ratios = 0
    if slot < 0:
        for i in range(count_cells(layer, side, other, side.starts[cluster], size, INT32_MAX)):
            met = other.groups + layer.met[i]
            count = met.counts[0]
            squares += count * count
            ratios += ratio(layer, count, size + met.size)
            if met.slot >= 0:
                pool(layer, other, met.slot, size, met.counts[0], sign)
            met.counts[0] = 0
    else:
        pooled = side.pools + slot * (layer.small + 1)
        while side.n_pooled[slot] and pooled[side.n_pooled[slot] - 1] == 0:
            side.n_pooled[slot] -= 1
        for i in range(side.n_pooled[slot]):
            squares += pooled[i]
            ratios += pooled[i] / (size + i)
        for i in range(other.n_used):
            count = side.crossings[slot * layer.n_slots + i]
            squares += count * count
            ratios += ratio(layer, count, size + other.slot_sizes[i])
    layer.squares += sign * squares
    layer.ratios += sign * ratios


cdef void merge_small(
    Layer* layer, Side* side, Side* other, Py_ssize_t start, Py_ssize_t n_left, Py_ssize_t size
) noexcept nogil:
    """Most merges stay small, and one count serves for the cells that go and those that come."""
    cdef Py_ssize_t i, left, right, products = 0
    cdef Group* met
    cdef double ratios = 0
    for i in range(count_cells(layer, side, other, start, size, start + n_left)):
        met = other.groups + layer.met[i]
        left, right = met.counts[0], met.counts[1]
        met.counts[0] = met.counts[1] = 0
        products += left * right
        ratios += (
            ratio(layer, left + right, size + met.size) - ratio(layer, left, n_left + met.size)
            - ratio(layer, right, size - n_left + met.size)
        )
        if met.slot >= 0:
            pool(layer, other, met.slot, n_left, left, -1)
            pool(layer, other, met.slot, size - n_left, right, -1)
            pool(layer, other, met.slot, size, left + right, 1)
    layer.squares += 2 * products
    layer.ratios += ratios


cdef void take_in(
    Layer* layer, Side* side, Side* other, Py_ssize_t slot, Py_ssize_t held_start,
    Py_ssize_t n_held, Py_ssize_t start, Py_ssize_t size,
) noexcept nogil:
    """Add a range of leaves to a slot that holds another range."""
    cdef Py_ssize_t i, position, first
    cdef Group* met
    cdef int32_t before
    for i in range(count_cells(layer, side, other, start, size, INT32_MAX)):
        met = other.groups + layer.met[i]
        if met.slot >= 0:
            side.crossings[slot * layer.n_slots + met.slot] += met.counts[0]
            other.crossings[met.slot * layer.n_slots + slot] += met.counts[0]
        else:
            before, first = 0, other.starts[layer.met[i]]
            for position in range(first, first + met.size):
                before += <unsigned>(other.partners[position] - <int>held_start) < <unsigned>n_held
            pool(layer, side, slot, met.size, before, -1)
            pool(layer, side, slot, met.size, before + met.counts[0], 1)
        met.counts[0] = 0


cdef void merge_slots(
    Layer* layer, Side* side, Side* other, Py_ssize_t kept, Py_ssize_t gone
) noexcept nogil:
    """Take both clusters out of the sums, and gather their leaves in the kept one's slot."""
    account(layer, side, other, kept, -1)
    account(layer, side, other, gone, -1)
    cdef Py_ssize_t i, slot = side.groups[gone].slot
    cdef Py_ssize_t n_kept = side.groups[kept].size, n_gone = side.groups[gone].size
    if slot >= 0:
        side.slot_sizes[slot] = side.n_pooled[slot] = 0
        memset(side.pools + slot * (layer.small + 1), 0, 8 * (layer.small + 1))
        for i in range(layer.n_slots):
            side.crossings[slot * layer.n_slots + i] = other.crossings[i * layer.n_slots + slot] = 0
    slot = side.groups[kept].slot
    if slot < 0:
        slot = 0
        while side.slot_sizes[slot]:
            slot += 1
        side.groups[kept].slot, side.n_used = slot, max(side.n_used, slot + 1)
        take_in(layer, side, other, slot, 0, 0, side.starts[kept], n_kept)
    take_in(layer, side, other, slot, side.starts[kept], n_kept, side.starts[gone], n_gone)
    side.slot_sizes[slot] = n_kept + n_gone


cdef void merge_next(Layer* layer, Side* side, Side* other) noexcept nogil:
    cdef const int32_t* children = side.tree.children + 2 * side.n_merged
    cdef Py_ssize_t node = side.tree.n + side.n_merged
    cdef Py_ssize_t i, start = side.tree.starts[node], size = side.tree.sizes[node]
    cdef Py_ssize_t n_left = side.tree.sizes[children[0]]
    cdef Py_ssize_t kept = side.clusters[start], gone = side.clusters[start + n_left]
    if 2 * n_left < size:
        kept, gone = gone, kept
    if size <= layer.small:
        merge_small(layer, side, other, start, n_left, size)
    else:
        merge_slots(layer, side, other, kept, gone)
    for i in range(side.starts[gone], side.starts[gone] + side.groups[gone].size):
        side.clusters[i] = kept
    side.starts[kept], side.groups[kept].size = start, size
    if size > layer.small:
        account(layer, side, other, kept, 1)
    side.n_merged += 1


cdef Side start_side(
    Tree tree, const Layer* layer, int32_t* integers, double* reals
) noexcept nogil:
    cdef Py_ssize_t position, n = tree.n
    cdef Side side = Side(
        tree, <Group*>integers, integers + 4 * n, integers + 5 * n, integers + 6 * n,
        integers + 7 * n, integers + 7 * n + layer.n_slots,
        reals, reals + layer.n_slots * (layer.small + 1), 0, 0,
    )
    for position in range(n):
        side.clusters[position] = side.starts[position] = position
        side.groups[position] = Group(1, -1, [0, 0])
    memset(side.slot_sizes, 0, 8 * layer.n_slots)
    memset(reals, 0, 8 * layer.n_slots * (layer.small + 1 + layer.n_slots))
    return side


def layer_sums(
    Shape first, Shape second, const int32_t[:, ::1] matchings, const Py_ssize_t[:, ::1] merges,
    int overlap, int n_threads,
):
    """Both sums, of shape (2, n_matchings, n_layers), after these numbers of merges.

    `merges` has shape (2, n_layers), and never falls along a row.
    """
    cdef Py_ssize_t n = first.tree.n, small = <Py_ssize_t>sqrt(n), n_slots = n // (small + 1) + 1
    result = np.empty((2, matchings.shape[0], merges.shape[1]))
    cdef double[:, :, ::1] sums = result
    n_threads = min(n_threads, matchings.shape[0])
    cdef int32_t[:, :, ::1] integers = np.empty((n_threads, 2, 7 * n + 2 * n_slots + 32), np.int32)
    cdef int32_t[:, ::1] met = np.empty((n_threads, n + 32), np.int32)
    cdef double[:, :, ::1] reals = np.empty((n_threads, 2, n_slots * (small + 1 + n_slots) + 16))
    cdef Py_ssize_t m, t, position, step
    cdef Layer layer
    cdef Side a, b
    cdef bint stopped = False
    for m in prange(matchings.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
        t = threadid()
        layer = Layer(small, n_slots, overlap, &met[t, 0], n, n / (2.0 - overlap))
        a = start_side(first.tree, &layer, &integers[t, 0, 0], &reals[t, 0, 0])
        b = start_side(second.tree, &layer, &integers[t, 1, 0], &reals[t, 1, 0])
        for position in range(n):
            a.partners[position] = matchings[m, position]
            b.partners[matchings[m, position]] = position
        for step in range(merges.shape[1]):
            while a.n_merged < merges[0, step]:
                merge_next(&layer, &a, &b)
            while b.n_merged < merges[1, step]:
                merge_next(&layer, &b, &a)
            sums[0, m, step], sums[1, m, step] = layer.squares, layer.ratios
            if step % 16384 == 16383 and (check_interrupt(&stopped) or stopped):
                break
    return result
