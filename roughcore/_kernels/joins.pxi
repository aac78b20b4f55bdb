# The sum, over pairs of leaves, of the product of the weights of the merges that join them, in
# O(n log n).
#
# In a tree's leaf order, two leaves join at the latest merge among the gaps between them. Split a
# range of the first tree at a gap that is later than all on its left: a pair across it then joins
# at a merge that its right leaf alone decides. So one pass over the range's leaves, in the second
# tree's order, sums all such pairs. With larger children first, such splits soon halve the range.

cdef enum:
    SHARED_LEAVES = 4096  # a longer range is split, and its parts are shared out again


cdef struct Leaf:         # those of a range are kept in the second tree's order
    int32_t position      # in the first tree
    int32_t gap           # the second tree's merge that joins it to the leaf before it


cdef struct Branch:       # a subtree of the second tree that waits for its sibling
    int32_t gap
    int32_t n_left        # its leaves on the left of the split
    double right          # the weights of the others


cdef struct Joining:
    const int32_t* gaps   # of the first tree, by position
    const double* first_weights
    const double* second_weights
    Leaf* leaves
    double* totals        # by the position of each split
    double* joined        # the rest is one thread's scratch
    Branch* branches


cdef Py_ssize_t choose_split(const Joining* job, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    """The one nearest the middle. `joined` gets the weight at which each leaf meets the left."""
    cdef Py_ssize_t at, split = low + 1, middle = (low + high) // 2
    cdef int32_t latest = -1
    for at in range(low + 1, high):
        split = at if (job.gaps[at] > latest) & (at - middle < middle - split) else split
        latest = max(latest, job.gaps[at])
        job.joined[at - low] = job.first_weights[latest]
    memset(job.joined, 0, 8 * (split - low))
    return split


cdef double sum_across(
    const Joining* job, Py_ssize_t low, Py_ssize_t split, Py_ssize_t high
) noexcept nogil:
    cdef Branch* waiting = job.branches
    cdef Py_ssize_t at
    cdef int32_t n_left, gap
    cdef double right, total = 0
    waiting.gap = INT32_MAX
    for at in range(low, high):
        n_left, right = job.leaves[at].position < split, job.joined[job.leaves[at].position - low]
        gap = job.leaves[at + 1].gap if at + 1 < high else INT32_MAX
        while waiting.gap < gap:
            total += job.second_weights[waiting.gap] * (
                waiting.n_left * right + n_left * waiting.right
            )
            n_left += waiting.n_left
            right += waiting.right
            waiting -= 1
        waiting += 1
        waiting[0] = Branch(gap, n_left, right)
    return total


cdef Py_ssize_t split_range(const Joining* job, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    """Sum the pairs across a split, and deal the leaves to its two sides."""
    cdef Py_ssize_t at, split = choose_split(job, low, high)
    job.totals[split] = sum_across(job, low, split, high)
    cdef Leaf* left = job.leaves + low
    cdef Leaf* right = <Leaf*>job.branches
    cdef Leaf leaf
    cdef int32_t is_left, left_gap = 0, right_gap = 0
    for at in range(low, high):
        leaf = job.leaves[at]
        left_gap, right_gap = max(left_gap, leaf.gap), max(right_gap, leaf.gap)
        left[0], right[0] = Leaf(leaf.position, left_gap), Leaf(leaf.position, right_gap)
        is_left = leaf.position < split
        left, right = left + is_left, right + 1 - is_left
        left_gap, right_gap = left_gap & (is_left - 1), right_gap & -is_left
    memcpy(job.leaves + split, job.branches, (high - split) * sizeof(Leaf))
    return split


cdef void split_to_leaves(const Joining* job, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    """Nests O(log n) deep, whatever the tree's depth."""
    cdef Py_ssize_t split
    while high - low > 2:
        split = split_range(job, low, high)
        split_to_leaves(job, low, split)
        low = split
    if high - low == 2:
        job.totals[low + 1] = (
            job.first_weights[job.gaps[low + 1]] * job.second_weights[job.leaves[low + 1].gap]
        )


def join_products(
    Shape first, const double[::1] first_weights, Shape second, const double[::1] second_weights,
    const int32_t[:, ::1] matchings, int n_threads,
):
    cdef Py_ssize_t m, at, task, t, low, high, n = first.tree.n, n_matchings = matchings.shape[0]
    cdef const int32_t[::1] starts = first.larger_first(), places = first.places_in(starts)
    cdef const int32_t[::1] gaps = first.gaps(starts), other_gaps = second.gaps(second.starts)
    cdef int32_t[:, :, ::1] leaves = np.empty((n_matchings, n, 2), np.int32)
    products = np.zeros((n_matchings, n))
    cdef double[:, ::1] totals = products
    if n * n_matchings < 1000:
        n_threads = 1
    for m in prange(n_matchings, nogil=True, num_threads=min(n_threads, n_matchings)):
        for at in range(n):
            leaves[m, matchings[m, at], 0], leaves[m, at, 1] = places[at], other_gaps[at]

    cdef double[:, ::1] scratch = np.empty((n_threads, 3 * n + 32))
    cdef const Py_ssize_t[:, ::1] ranges = np.array([[0], [n]], np.intp)
    cdef Py_ssize_t[::1] splits
    cdef Joining job
    # The splits depend on the first tree alone, so all matchings share their ranges.
    while ranges.shape[1]:
        splits = np.zeros(ranges.shape[1], np.intp)
        for task in prange(n_matchings * ranges.shape[1], nogil=True, num_threads=n_threads,
                           schedule="dynamic"):
            m, at, t = task // ranges.shape[1], task % ranges.shape[1], threadid()
            low, high = ranges[0, at], ranges[1, at]
            job = Joining(
                &gaps[0], &first_weights[0], &second_weights[0], <Leaf*>&leaves[m, 0, 0],
                &totals[m, 0], &scratch[t, 0], <Branch*>&scratch[t, high - low],
            )
            if high - low <= SHARED_LEAVES:
                split_to_leaves(&job, low, high)
            elif m:
                split_range(&job, low, high)
            else:
                splits[at] = split_range(&job, low, high)
        lows, middles, highs = np.array([ranges[0], splits, ranges[1]])[:, np.array(splits) > 0]
        ranges = np.array([np.append(lows, middles), np.append(middles, highs)])
        PyErr_CheckSignals()
    return products.sum(axis=1)
