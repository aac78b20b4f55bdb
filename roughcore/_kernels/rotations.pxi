# Untangling: flip the children of nodes so that leaves stand near their twins.
#
# Under squared distances the best flips of one tree, given the other, are independent: the child
# whose twins are further left on average goes first. That takes O(n), and the two trees take
# turns. Single flips then polish the result under the real power. This is a local search, so it
# runs from several starts.

cdef enum:
    MAX_TURNS = 30
    MAX_POLISHED = 512    # larger nodes are left to the turns, so that chains stay near-linear


cdef struct Turning:
    Tree tree
    const int32_t* twins  # by leaf, in the other tree
    uint8_t* flips
    int32_t* starts
    int64_t* sums         # by node, or the twins' positions in leaf order


cdef bint take_turn(Turning own, const int32_t* other_starts) noexcept nogil:
    """Whether anything was flipped."""
    cdef Py_ssize_t merge, left, right, n = own.tree.n
    cdef double lead
    cdef bint flip, changed = False
    for left in range(n):
        own.sums[left] = other_starts[own.twins[left]]
    for merge in range(n - 1):
        left, right = own.tree.children[2 * merge], own.tree.children[2 * merge + 1]
        own.sums[n + merge] = own.sums[left] + own.sums[right]
        lead = (
            <double>own.sums[left] * own.tree.sizes[right]
            - <double>own.sums[right] * own.tree.sizes[left]
        )
        flip = (lead > 0) | ((lead == 0) & own.flips[merge])
        changed |= flip != own.flips[merge]
        own.flips[merge] = flip
    place_nodes(own.tree, own.flips, own.starts)
    return changed


cdef bint polish(Turning own, const int32_t* other_starts, const double* powers) noexcept nogil:
    """`powers` is indexed by a signed distance."""
    cdef int64_t spare[MAX_POLISHED]
    cdef int64_t* twins = own.sums
    cdef Py_ssize_t merge, i, start, size, n_first, n = own.tree.n
    cdef double gain
    cdef bint changed = False
    for i in range(n):
        twins[own.starts[i]] = other_starts[own.twins[i]]
    for merge in range(n - 1):  # children first, so that a node has not moved before its turn
        start, size = own.starts[n + merge], own.tree.sizes[n + merge]
        if size > MAX_POLISHED:
            continue
        n_first, gain = own.tree.sizes[own.tree.children[2 * merge + own.flips[merge]]], 0
        for i in range(start, start + n_first):
            gain += powers[twins[i] - i] - powers[twins[i] - i - (size - n_first)]
        for i in range(start + n_first, start + size):
            gain += powers[twins[i] - i] - powers[twins[i] - i + n_first]
        if gain > 1e-9 * powers[size]:
            memcpy(spare, twins + start + n_first, 8 * (size - n_first))
            memcpy(spare + size - n_first, twins + start, 8 * n_first)
            memcpy(twins + start, spare, 8 * size)
            own.flips[merge] ^= 1
            changed = True
    place_nodes(own.tree, own.flips, own.starts)
    return changed


cdef double settle(Turning a, Turning b, const double* powers, int n_turns) noexcept nogil:
    cdef Py_ssize_t _, leaf
    cdef double cost = 0
    cdef bint changed
    place_nodes(a.tree, a.flips, a.starts)
    place_nodes(b.tree, b.flips, b.starts)
    for _ in range(n_turns):
        changed = take_turn(b, a.starts)
        if not (take_turn(a, b.starts) or changed):
            break
    for _ in range(MAX_TURNS):
        changed = polish(b, a.starts, powers)
        if not (polish(a, b.starts, powers) or changed):
            break
    for leaf in range(a.tree.n):
        cost += powers[a.starts[leaf] - b.starts[a.twins[leaf]]]
    return cost


def settle_flips(
    Shape first, Shape second, const int32_t[:, ::1] twins, uint8_t[:, :, ::1] flips, double power,
    bint polish_only, int n_threads,
):
    """Improve each start's flips, of shape (n_starts, 2, n - 1), in place; return their costs."""
    cdef Py_ssize_t start, t, n = first.tree.n
    cdef const double[::1] powers = np.abs(np.arange(-n, n + 1.0)) ** power
    result = np.empty(flips.shape[0])
    cdef double[::1] costs = result
    n_threads = min(n_threads, flips.shape[0])
    cdef int32_t[:, :, ::1] starts = np.empty((n_threads, 2, 2 * n + 32), np.int32)
    cdef int64_t[:, ::1] sums = np.empty((n_threads, 2 * n + 16), np.int64)
    for start in prange(flips.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
        t = threadid()
        costs[start] = settle(
            Turning(first.tree, &twins[0, 0], &flips[start, 0, 0], &starts[t, 0, 0], &sums[t, 0]),
            Turning(second.tree, &twins[1, 0], &flips[start, 1, 0], &starts[t, 1, 0], &sums[t, 0]),
            &powers[n], 0 if polish_only else MAX_TURNS,
        )
    return result
