# The sum, over pairs of leaves, of the product of the weights of the merges that join them.
#
# Both trees are cut into heavy paths. Going up a path of the first, the leaves of each light child
# meet those already gathered. The gathered leaves are counted along the second tree's paths, in
# Fenwick trees: two leaves that leave a path at different nodes join at the upper one.
# A leaf is on at most log n paths of each tree.

cdef struct Stop:         # a node of the second tree; those of one path are consecutive, top first
    int32_t top
    int32_t length        # of the path
    int32_t exit          # where the path hangs, or -1
    double weight


cdef struct Gathered:
    double weights        # Fenwick sums along the path
    int32_t count
    int32_t here          # the leaves that leave the path at this node
    int32_t on_path       # at the top: all of them


cdef inline double joined_weight(
    const Stop* stops, const Gathered* gathered, Py_ssize_t at
) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i, top, n_below
    while at >= 0:
        top = stops[at].top
        i, n_below = at - top, gathered[top].on_path - gathered[at].here
        while i:
            total += gathered[top + i - 1].weights
            n_below -= gathered[top + i - 1].count
            i &= i - 1
        total += n_below * stops[at].weight
        at = stops[at].exit
    return total


cdef inline void gather(const Stop* stops, Gathered* gathered, Py_ssize_t at) noexcept nogil:
    cdef Py_ssize_t i, top
    while at >= 0:
        top = stops[at].top
        gathered[top].on_path += 1
        gathered[at].here += 1
        i = at - top + 1
        while i < stops[at].length:
            gathered[top + i - 1].weights += stops[at].weight
            gathered[top + i - 1].count += 1
            i += i & -i
        at = stops[at].exit


cdef inline void forget(const Stop* stops, Gathered* gathered, Py_ssize_t at) noexcept nogil:
    cdef Py_ssize_t i, top
    while at >= 0 and gathered[at].here:
        top = stops[at].top
        gathered[top].on_path = gathered[at].here = 0
        i = at - top + 1
        while i < stops[at].length and gathered[top + i - 1].count:
            gathered[top + i - 1].weights = gathered[top + i - 1].count = 0
            i += i & -i
        at = stops[at].exit


cdef inline Py_ssize_t child_of(Tree tree, Py_ssize_t node, bint heavy) noexcept nogil:
    cdef const int32_t* children = tree.children + 2 * (node - tree.n)
    return children[(tree.sizes[children[1]] > tree.sizes[children[0]]) == heavy]


cdef double join_path(
    Tree tree, const double* weights, Py_ssize_t top, const int32_t* matching,
    const int32_t* entries, const Stop* stops, Gathered* gathered, int32_t* path,
) noexcept nogil:
    cdef Py_ssize_t position, light, depth = 0, node = top
    cdef double total = 0, met
    while node >= tree.n:
        path[depth] = node
        depth, node = depth + 1, child_of(tree, node, True)
    gather(stops, gathered, entries[matching[tree.starts[node]]])
    while depth:
        depth -= 1
        light, met = child_of(tree, path[depth], False), 0
        for position in range(tree.starts[light], tree.starts[light] + tree.sizes[light]):
            met += joined_weight(stops, gathered, entries[matching[position]])
        total += met * weights[path[depth] - tree.n]
        for position in range(tree.starts[light], tree.starts[light] + tree.sizes[light]):
            if depth:
                gather(stops, gathered, entries[matching[position]])
    for position in range(tree.starts[top], tree.starts[top] + tree.sizes[top]):
        forget(stops, gathered, entries[matching[position]])
    return total


cdef path_tops(Tree tree):
    """The root and the light children that are no leaves, parents first."""
    tops = np.empty(tree.n, np.int32)
    cdef int32_t[::1] found = tops
    cdef Py_ssize_t node, n_tops = 1
    found[0] = 2 * tree.n - 2
    for node in range(2 * tree.n - 2, tree.n - 1, -1):
        found[n_tops] = child_of(tree, node, False)
        n_tops += found[n_tops] >= tree.n
    return tops[:n_tops]


def join_products(
    Shape first, const double[::1] first_weights, Shape second, const double[::1] second_weights,
    const int32_t[:, ::1] matchings, int n_threads,
):
    cdef Tree tree = second.tree
    cdef Py_ssize_t n = tree.n, i, node, top, n_stops = 0
    cdef double[::1] stop_memory = np.empty(2 * n * sizeof(Stop) // 8)
    cdef Stop* stops = <Stop*>&stop_memory[0]
    cdef int32_t[::1] exits = np.full(2 * n - 1, -1, np.int32), entries = np.empty(n, np.int32)
    cdef const int32_t[::1] tops = path_tops(tree)
    for i in range(tops.shape[0]):
        node, top = tops[i], n_stops
        while node >= n:
            stops[n_stops] = Stop(top, 0, exits[tops[i]], second_weights[node - n])
            exits[child_of(tree, node, False)] = n_stops
            n_stops, node = n_stops + 1, child_of(tree, node, True)
        stops[n_stops] = Stop(top, 0, exits[tops[i]], 0)
        exits[node] = n_stops
        n_stops += 1
        for node in range(top, n_stops):
            stops[node].length = n_stops - top
    for node in range(n):
        entries[tree.starts[node]] = exits[node]

    tops = path_tops(first.tree)
    products = np.empty((matchings.shape[0], tops.shape[0]))
    cdef double[:, ::1] totals = products
    if n * matchings.shape[0] < 1000:
        n_threads = 1
    cdef double[:, ::1] gathered = np.zeros((n_threads, n_stops * sizeof(Gathered) // 8 + 16))
    cdef int32_t[:, ::1] paths = np.empty((n_threads, n + 32), np.int32)
    cdef bint stopped = False
    cdef Py_ssize_t task, n_tops = tops.shape[0], n_lanes = min(n // 256 + 1, 64)
    for task in prange(matchings.shape[0] * n_lanes, nogil=True, num_threads=n_threads,
                       schedule="dynamic"):
        i = task % n_lanes
        while i < n_tops:
            totals[task // n_lanes, i] = join_path(
                first.tree, &first_weights[0], tops[i], &matchings[task // n_lanes, 0],
                &entries[0], stops, <Gathered*>&gathered[threadid(), 0], &paths[threadid(), 0],
            )
            i = i + n_lanes
        if n > 100_000:
            check_interrupt(&stopped)
    return products.sum(axis=1)
