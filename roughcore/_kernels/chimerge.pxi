# Kerber (1992): merge the two neighboring intervals whose classes differ least, by chi-square.
# An interval is known by its first position, and keeps its class counts, sorted by class, in the
# space of its own rows. A tournament tree finds the least score, so the cost is n log n.

cdef struct ClassCount:
    int32_t label
    int32_t count


cdef struct Interval:
    int32_t previous
    int32_t stop
    int32_t n_classes


cdef struct Merging:
    Interval* intervals
    ClassCount* counts
    ClassCount* spare
    double* scores        # a tree: leaf n_leaves + p scores the cut at position p
    Py_ssize_t n_leaves


cdef double NO_CUT = 1e300


cdef double join(Merging state, Py_ssize_t low, Py_ssize_t high, int32_t* n_joined) noexcept nogil:
    """The chi-square of two neighbors, whose joint counts are left in `spare`."""
    cdef ClassCount* a = state.counts + low
    cdef ClassCount* b = state.counts + high
    cdef ClassCount* a_stop = a + state.intervals[low].n_classes
    cdef ClassCount* b_stop = b + state.intervals[high].n_classes
    cdef double a_size = high - low, b_size = state.intervals[high].stop - high, total = 0
    cdef int32_t label, in_a, in_b
    n_joined[0] = 0
    while a < a_stop or b < b_stop:
        label = a.label if b == b_stop or (a < a_stop and a.label < b.label) else b.label
        in_a = in_b = 0
        if a < a_stop and a.label == label:
            in_a, a = a.count, a + 1
        if b < b_stop and b.label == label:
            in_b, b = b.count, b + 1
        total += (in_a * b_size - in_b * a_size) ** 2 / (in_a + in_b)
        state.spare[n_joined[0]] = ClassCount(label, in_a + in_b)
        n_joined[0] += 1
    return floor(total / (a_size * b_size) * 1e9 + 0.5) / 1e9  # so that equal scores tie


cdef void set_score(Merging state, Py_ssize_t position, double score) noexcept nogil:
    cdef Py_ssize_t node = state.n_leaves + position
    while node and state.scores[node] != score:
        state.scores[node] = score
        score = min(score, state.scores[node ^ 1])
        node >>= 1


cdef int merge_column(
    Merging state, const double* values, const int32_t* labels, Py_ssize_t n, double threshold,
    Py_ssize_t max_intervals, uint8_t* is_cut, bint* stopped,
) except -1 nogil:
    """Rows of equal value must come sorted by label."""
    cdef Py_ssize_t i, node, high, low = 0, n_intervals = 0
    cdef int32_t n_joined
    cdef Interval* intervals = state.intervals
    for i in range(2 * state.n_leaves):
        state.scores[i] = NO_CUT
    for i in range(n):
        if i == 0 or values[i] != values[i - 1]:
            intervals[i], low = Interval(low, i, 0), i
            n_intervals += 1
            is_cut[i] = i > 0
        if i == low or labels[i] != labels[i - 1]:
            state.counts[low + intervals[low].n_classes] = ClassCount(labels[i], 0)
            intervals[low].n_classes += 1
        state.counts[low + intervals[low].n_classes - 1].count += 1
        intervals[low].stop += 1
    for i in range(n):
        if is_cut[i]:
            set_score(state, i, join(state, intervals[i].previous, i, &n_joined))

    while n_intervals > 1 and (state.scores[1] < threshold or n_intervals > max_intervals):
        node = 1
        while node < state.n_leaves:
            node = 2 * node + (state.scores[2 * node] != state.scores[node])
        high = node - state.n_leaves
        low = intervals[high].previous
        join(state, low, high, &n_joined)
        memcpy(state.counts + low, state.spare, n_joined * sizeof(ClassCount))
        intervals[low].stop, intervals[low].n_classes = intervals[high].stop, n_joined
        is_cut[high] = False
        n_intervals -= 1
        if low > 0:
            set_score(state, low, join(state, intervals[low].previous, low, &n_joined))
        if intervals[low].stop < n:
            intervals[intervals[low].stop].previous = low
            set_score(state, intervals[low].stop, join(state, low, intervals[low].stop, &n_joined))
        set_score(state, high, NO_CUT)
        if n_intervals % 100_000 == 0 and (check_interrupt(stopped) or stopped[0]):
            break
    return 0


def chimerge(
    const double[:, ::1] numbers, const int32_t[:, ::1] classes, Py_ssize_t n_classes,
    double threshold, Py_ssize_t max_intervals, int n_threads,
):
    cdef Py_ssize_t c, n_rows = numbers.shape[1], n_leaves = 2 ** int(n_rows).bit_length()
    marks = np.zeros((numbers.shape[0], n_rows), np.uint8)
    cdef uint8_t[:, ::1] is_cut = marks
    cdef int32_t[:, ::1] space = np.empty((n_threads, 5 * n_rows + 2 * n_classes + 32), np.int32)
    cdef double[:, ::1] scores = np.empty((n_threads, 2 * n_leaves + 16))
    cdef int32_t* own
    cdef bint stopped = False
    for c in prange(numbers.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
        own = &space[threadid(), 0]
        merge_column(
            Merging(
                <Interval*>own, <ClassCount*>(own + 3 * n_rows), <ClassCount*>(own + 5 * n_rows),
                &scores[threadid(), 0], n_leaves,
            ),
            &numbers[c, 0], &classes[c, 0], count_known(&numbers[c, 0], n_rows),
            threshold, max_intervals, &is_cut[c, 0], &stopped,
        )
    return points_at(numbers, marks)
