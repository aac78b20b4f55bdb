# The clusters that two trees share, in O(n) (Day 1985): those of the first whose leaves fill the
# range of a cluster of the second.

cdef struct Range:
    int32_t first
    int32_t last


cdef Py_ssize_t count_shared(
    Tree tree, const uint8_t* counted, const int32_t* matching, const Range* ends, Range* ranges
) noexcept nogil:
    cdef Py_ssize_t node, n_shared = 0
    cdef Range left, right, both
    for node in range(tree.n):
        ranges[node].first = ranges[node].last = matching[tree.starts[node]]
    for node in range(tree.n, 2 * tree.n - 1):
        left = ranges[tree.children[2 * (node - tree.n)]]
        right = ranges[tree.children[2 * (node - tree.n) + 1]]
        ranges[node] = both = Range(min(left.first, right.first), max(left.last, right.last))
        if counted[node - tree.n] and both.last - both.first + 1 == tree.sizes[node]:
            n_shared += ends[both.first].last == both.last or ends[both.last].first == both.first
    return n_shared


def shared_clusters(
    Shape first, const uint8_t[::1] first_counted, Shape second, const uint8_t[::1] second_counted,
    const int32_t[:, ::1] matchings, int n_threads,
):
    """Among the merges that are counted, which the root is not."""
    cdef Tree tree = second.tree
    cdef Py_ssize_t i, node, start, last, m, n = tree.n
    cdef int32_t[:, ::1] ends = np.full((n, 2), -1, np.int32)
    # No two first children end at one position, and no two second children start at one.
    for i in range(2 * n - 2):
        node = tree.children[i]
        if node >= n and second_counted[node - n]:
            start, last = tree.starts[node], tree.starts[node] + tree.sizes[node] - 1
            if i % 2:
                ends[start, 1] = last
            else:
                ends[last, 0] = start
    n_threads = min(n_threads, matchings.shape[0])
    cdef int32_t[:, ::1] ranges = np.empty((n_threads, 4 * n + 32), np.int32)
    result = np.empty(matchings.shape[0], np.intp)
    cdef Py_ssize_t[::1] counts = result
    for m in prange(matchings.shape[0], nogil=True, num_threads=n_threads):
        counts[m] = count_shared(
            first.tree, &first_counted[0], &matchings[m, 0], <Range*>&ends[0, 0],
            <Range*>&ranges[threadid(), 0],
        )
    return result
