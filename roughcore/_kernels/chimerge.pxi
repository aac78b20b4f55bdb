# Kerber (1992): merge the two neighboring intervals whose classes differ least, by chi-square.
# A tournament tree finds the least score, so the cost is n log n. A merged interval often has the
# next least score too, so it stays in hand, and out of the tree, for as long as it grows.

cdef struct ClassCount:
    int32_t label
    int32_t count


cdef struct Interval:
    int32_t start         # its class counts are kept here too, in the space of its own rows
    int32_t n_classes
    int32_t previous
    int32_t next


cdef struct Merging:
    Interval* intervals   # and one more, which starts at the end
    ClassCount* counts
    int64_t* scores       # a tree: leaf n_leaves + i scores the cut before interval i
    Py_ssize_t n_leaves
    int32_t* held         # by class, the rows in hand
    int32_t* held_labels
    Py_ssize_t n_held_labels
    Py_ssize_t n_held


cdef double SCORE_UNITS = 1e9  # scores are rounded, so that equal ones tie


cdef inline void hold(Merging* state, int32_t label, int32_t count) noexcept nogil:
    state.held_labels[state.n_held_labels] = label
    state.n_held_labels += state.held[label] == 0
    state.held[label] += count
    state.n_held += count


cdef inline void take_up(Merging* state, Py_ssize_t i) noexcept nogil:
    cdef const ClassCount* counts = state.counts + state.intervals[i].start
    cdef Py_ssize_t k
    for k in range(state.intervals[i].n_classes):
        hold(state, counts[k].label, counts[k].count)


cdef inline void put_down(Merging* state, Py_ssize_t i) noexcept nogil:
    cdef ClassCount* counts = state.counts + state.intervals[i].start
    cdef Py_ssize_t k
    for k in range(state.n_held_labels):
        counts[k] = ClassCount(state.held_labels[k], state.held[state.held_labels[k]])
        state.held[counts[k].label] = 0
    state.intervals[i].n_classes = state.n_held_labels
    state.n_held_labels = state.n_held = 0


cdef inline int64_t chi_square(const Merging* state, Py_ssize_t i) noexcept nogil:
    """Of the rows in hand and an interval. Classes that it lacks add up without being listed."""
    cdef Interval other = state.intervals[i]
    cdef const ClassCount* counts = state.counts + other.start
    cdef double a_size = state.n_held, b_size = state.intervals[other.next].start - other.start
    cdef double in_a, in_b, only_in_a = a_size, total = 0
    cdef Py_ssize_t k
    for k in range(other.n_classes):
        in_a, in_b = state.held[counts[k].label], counts[k].count
        total += (in_a * b_size - in_b * a_size) ** 2 / (in_a + in_b)
        only_in_a -= in_a
    total += only_in_a * b_size * b_size
    return <int64_t>(total / (a_size * b_size) * SCORE_UNITS + 0.5)


cdef inline void set_score(Merging* state, Py_ssize_t i, int64_t score) noexcept nogil:
    cdef int64_t* scores = state.scores
    cdef Py_ssize_t node = state.n_leaves + i
    while node and scores[node] != score:
        scores[node] = score
        score = min(score, scores[node ^ 1])
        node >>= 1


cdef inline Py_ssize_t least_cut(const Merging* state, Py_ssize_t node) noexcept nogil:
    """The first with the least score, given a node before which there is none."""
    while state.scores[node] != state.scores[1]:
        node >>= 1
    while node < state.n_leaves:
        node = 2 * node + (state.scores[2 * node] != state.scores[1])
    return node - state.n_leaves


cdef Py_ssize_t first_intervals(
    Merging* state, const double* values, const int32_t* labels, Py_ssize_t n, bint joins_pure
) noexcept nogil:
    """One for each value, with their scores. Neighbors of a single class would merge first."""
    cdef Py_ssize_t i, start = 0, n_intervals = 0
    cdef Interval* intervals = state.intervals
    for i in range(n):
        hold(state, labels[i], 1)
        if i + 1 < n and (values[i + 1] == values[i] or (
            joins_pure & (state.n_held_labels == 1) & (labels[i + 1] == labels[i])
            and (i + 2 == n or values[i + 2] != values[i + 1])
        )):
            continue
        intervals[n_intervals] = Interval(start, 0, n_intervals - 1, n_intervals + 1)
        put_down(state, n_intervals)
        start, n_intervals = i + 1, n_intervals + 1
    intervals[n_intervals].start = n

    state.n_leaves = 1
    while state.n_leaves <= n_intervals:
        state.n_leaves *= 2
    for i in range(2 * state.n_leaves):
        state.scores[i] = INT64_MAX
    for i in range(1, n_intervals):
        take_up(state, i)
        state.scores[state.n_leaves + i] = chi_square(state, i - 1)
        put_down(state, i)
    for i in range(state.n_leaves - 1, 0, -1):
        state.scores[i] = min(state.scores[2 * i], state.scores[2 * i + 1])
    return n_intervals


cdef int merge_column(
    Merging state, const double* values, const int32_t* labels, Py_ssize_t n, double threshold,
    Py_ssize_t max_intervals, uint8_t* is_cut, bint* stopped,
) except -1 nogil:
    cdef Py_ssize_t end = first_intervals(&state, values, labels, n, threshold > 0)
    cdef Py_ssize_t low = 0, after, n_intervals = end
    cdef Interval* intervals = state.intervals
    cdef int64_t left, right, least = -1
    while n_intervals > 1 and (state.scores[1] < threshold or n_intervals > max_intervals):
        after = least_cut(&state, state.n_leaves + low if state.scores[1] == least else 1)
        least, low = state.scores[1], intervals[after].previous
        take_up(&state, low)
        set_score(&state, low, INT64_MAX)
        set_score(&state, after, INT64_MAX)
        left, right = INT64_MAX, least
        while True:
            if right < left:
                take_up(&state, after)
                after = intervals[after].next
                set_score(&state, after, INT64_MAX)
            else:
                low = intervals[low].previous
                take_up(&state, low)
                set_score(&state, low, INT64_MAX)
            n_intervals -= 1
            left = chi_square(&state, intervals[low].previous) if low else INT64_MAX
            right = chi_square(&state, after) if after < end else INT64_MAX
            if n_intervals % 65536 == 65535 and check_interrupt(stopped) + stopped[0]:
                return 0
            if min(left, right) >= state.scores[1] or (
                min(left, right) >= threshold and n_intervals <= max_intervals
            ):
                break
        put_down(&state, low)
        intervals[low].next, intervals[after].previous = after, low
        set_score(&state, low, left)
        set_score(&state, after, right)
    after = intervals[0].next if end else 0
    while after < end:
        is_cut[intervals[after].start] = True
        after = intervals[after].next
    return 0


def chimerge(
    const double[:, ::1] numbers, const int32_t[:, ::1] classes, Py_ssize_t n_classes,
    double threshold, Py_ssize_t max_intervals, int n_threads,
):
    cdef Py_ssize_t c, n_rows = numbers.shape[1], n_leaves = 2 ** int(n_rows).bit_length()
    marks = np.zeros((numbers.shape[0], n_rows), np.uint8)
    cdef uint8_t[:, ::1] is_cut = marks
    cdef int32_t[:, ::1] space = np.empty((n_threads, 6 * n_rows + 32), np.int32)
    cdef int32_t[:, ::1] hands = np.zeros((n_threads, 2 * n_classes + 32), np.int32)
    cdef int64_t[:, ::1] scores = np.empty((n_threads, 2 * n_leaves + 16), np.int64)
    cdef int thread
    cdef bint stopped = False
    for c in prange(numbers.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
        thread = threadid()
        if not stopped:
            merge_column(
                Merging(
                    <Interval*>&space[thread, 2 * n_rows], <ClassCount*>&space[thread, 0],
                    &scores[thread, 0], 0, &hands[thread, 0], &hands[thread, n_classes], 0, 0,
                ),
                &numbers[c, 0], &classes[c, 0], count_known(&numbers[c, 0], n_rows),
                threshold * SCORE_UNITS, max_intervals, &is_cut[c, 0], &stopped,
            )
    return points_at(numbers, marks)
