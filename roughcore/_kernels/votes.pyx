# Built for each instruction set.
"""How often a row's nearest rows have its class, on many sets of attributes at once.

A row's distances to all others are summed an axis at a time, so that a longer set, or one more
candidate, costs a single pass. The k-th least distance takes a few more passes, and every row that
near votes. All is in integers. The cost is rows times queries times axes, over the vector's width.
"""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int16_t, int32_t, uint8_t, uint32_t

from roughcore._kernels.memory cimport Buffers, allocate

import numpy as np

cdef enum:
    ONE = 2047  # the greatest gap on one axis
    FAR = 2147483647
    BARRED = 1073741824  # added to the distance of a row that may not vote
    BLOCK = 64
    FEW_CLASSES = 32  # more are tallied from a list of the voters, and not class by class
    THREADED_STEPS = 1000000

UNIT = ONE
MOST_AXES = BARRED // ONE


cdef struct Voters:
    const int16_t* cells
    const uint8_t* nominal
    const int32_t* labels  # by row and labeling
    const int32_t* class_starts
    const double* weights  # by labeling and class
    Py_ssize_t n_rows, n_labelings, n_classes, n_neighbors


cdef struct Tally:
    int32_t* counts  # by labeling and class; zero between votes
    int32_t* listed


cdef inline void add_axis(
    const Voters* voters, Py_ssize_t axis, Py_ssize_t row, const int32_t* before, int32_t* after
) noexcept nogil:
    """~axis takes that axis away."""
    cdef int16_t sign = -1 if axis < 0 else 1
    axis = max(axis, ~axis)
    cdef const int16_t* cells = voters.cells + axis * voters.n_rows
    cdef int16_t gap, own = cells[row], one = ONE, apart = sign * ONE
    cdef Py_ssize_t other, n_rows = voters.n_rows
    if voters.nominal[axis]:
        for other in range(n_rows):
            after[other] = before[other] + (apart if cells[other] != own else 0)
    else:
        for other in range(n_rows):
            gap = cells[other] - own
            gap = max(gap, <int16_t>-gap)
            after[other] = before[other] + <int16_t>(sign * min(gap, one))


cdef inline int32_t count_within(
    const int32_t* distances, Py_ssize_t start, Py_ssize_t stop, int32_t reach
) noexcept nogil:
    cdef int32_t count = 0
    cdef Py_ssize_t other
    for other in range(start, stop):
        count += distances[other] <= reach
    return count


cdef inline int32_t least_above(const int32_t* distances, int32_t low) noexcept nogil:
    """Among one block. Without a sign, those at or below `low` wrap around to large numbers."""
    cdef uint32_t least = FAR, floor = low + 1
    cdef Py_ssize_t lane
    for lane in range(BLOCK):
        least = min(least, <uint32_t>distances[lane] - floor)
    return min(least + floor, <uint32_t>FAR)


cdef inline int32_t reach_of(const Voters* voters, const int32_t* distances) noexcept nogil:
    """The least distance within which there are enough rows of other units."""
    cdef int32_t least[BLOCK]
    cdef int32_t reach = -1
    cdef uint32_t step, ceiling
    cdef Py_ssize_t block, lane, other, n_rows = voters.n_rows
    # The nearest rows are mostly in different lanes, so the lanes' minima mostly give the answer.
    for lane in range(BLOCK):
        least[lane] = distances[lane]
    for block in range(1, (n_rows + BLOCK - 1) // BLOCK):
        for lane in range(BLOCK):
            least[lane] = min(least[lane], distances[block * BLOCK + lane])
    while reach < BARRED and count_within(least, 0, BLOCK, reach) < voters.n_neighbors:
        reach = least_above(least, reach)
    reach = min(reach, BARRED - 1)
    while count_within(distances, 0, n_rows, reach - 1) >= voters.n_neighbors:
        step, ceiling = FAR, reach - 1
        for other in range(n_rows):
            step = min(step, ceiling - <uint32_t>distances[other])
        reach = ceiling - step
    return reach


cdef inline Py_ssize_t tally_voters(
    const Voters* voters, const int32_t* distances, int32_t reach, Tally tally
) noexcept nogil:
    """List the rows within reach, and count them under each labeling."""
    cdef Py_ssize_t block, other, labeling, n_listed = 0, n_classes = voters.n_classes
    cdef const int32_t* labels
    for block in range((voters.n_rows + BLOCK - 1) // BLOCK):
        if count_within(distances + block * BLOCK, 0, BLOCK, reach):
            for other in range(block * BLOCK, (block + 1) * BLOCK):
                tally.listed[n_listed] = other
                n_listed += distances[other] <= reach
    for other in tally.listed[:n_listed]:
        labels = voters.labels + other * voters.n_labelings
        for labeling in range(voters.n_labelings):
            tally.counts[labeling * n_classes + labels[labeling]] += 1
    return n_listed


cdef void hold_vote(
    const Voters* voters, Py_ssize_t row, const int32_t* distances, Tally tally, double* outcomes
) noexcept nogil:
    cdef int32_t reach = reach_of(voters, distances)
    cdef const int32_t* starts = voters.class_starts
    cdef Py_ssize_t i, label, labeling, n_winners, n_classes = voters.n_classes, n_met = n_classes
    cdef const int32_t* labels
    cdef const double* weights
    cdef int32_t* counts
    cdef double vote, own, most, total
    if voters.n_labelings == 1 and n_classes <= FEW_CLASSES:
        for label in range(n_classes):
            tally.counts[label] = count_within(distances, starts[label], starts[label + 1], reach)
    else:
        n_met = min(tally_voters(voters, distances, reach, tally), n_classes)
    for labeling in range(voters.n_labelings):
        labels, weights = voters.labels + labeling, voters.weights + labeling * n_classes
        counts, label = tally.counts + labeling * n_classes, labels[row * voters.n_labelings]
        own, most, total, n_winners = weights[label] * counts[label], 0, 0, 0
        # Visit the classes that have votes by way of the voters or of all, whichever are fewer.
        for i in range(n_met):
            label = i if n_met == n_classes else labels[tally.listed[i] * voters.n_labelings]
            vote, counts[label] = weights[label] * counts[label], 0
            n_winners = 1 if vote > most else n_winners + (vote == most)
            most, total = max(most, vote), total + vote
        outcomes[2 * labeling] = (own == most) / <double>(n_winners if total else n_classes)
        outcomes[2 * labeling + 1] = own / total if total else 0


def hold_votes(
    const int16_t[:, ::1] cells,
    const uint8_t[::1] nominal,
    const int32_t[:, ::1] labels,
    const int32_t[::1] class_starts,
    const int32_t[::1] units,
    const double[:, ::1] weights,
    Py_ssize_t n_neighbors,
    const Py_ssize_t[::1] shared_axes,
    const Py_ssize_t[::1] axes,
    const Py_ssize_t[::1] stops,
    bint cumulative,
    const Py_ssize_t[::1] queries,
    int n_threads,
):
    """For each query, trial and labeling: its share of the win, and its class's share of the vote.

    Rows are sorted by their first label, and those of the query's unit do not vote. A trial adds
    `axes` up to its stop, to the shared axes or, if cumulative, to the trial before. ~axis takes
    one away.
    """
    cdef Py_ssize_t query, row, other, a, trial, n_rows = labels.shape[0]
    cdef Voters voters = Voters(
        &cells[0, 0], &nominal[0], &labels[0, 0], &class_starts[0], &weights[0, 0],
        n_rows, weights.shape[0], weights.shape[1], n_neighbors,
    )
    if queries.shape[0] * n_rows * (axes.shape[0] + 8 * stops.shape[0]) < THREADED_STEPS:
        n_threads = 1
    found = np.empty((queries.shape[0], stops.shape[0], 2 * voters.n_labelings))
    cdef double[:, :, ::1] outcomes = found
    cdef Py_ssize_t room = (n_rows // BLOCK + 1) * BLOCK
    cdef Buffers memory = Buffers(1)
    cdef int32_t* scratch = <int32_t*>allocate(memory, 0, 8 * room * n_threads)
    for other in range(2 * room * n_threads):
        scratch[other] = FAR
    cdef int32_t[:, ::1] tallies = np.zeros((n_threads, room + weights.size + 32), np.int32)
    cdef Tally tally
    cdef int32_t* shared
    cdef int32_t* tried
    cdef const int32_t* latest
    for query in prange(queries.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
        row = queries[query]
        shared = scratch + 2 * room * threadid()
        tried = shared + room
        tally = Tally(&tallies[threadid(), room], &tallies[threadid(), 0])
        for other in range(n_rows):
            shared[other] = BARRED if units[other] == units[row] else 0
        for a in range(shared_axes.shape[0]):
            add_axis(&voters, shared_axes[a], row, shared, shared)
        latest = shared
        for trial in range(stops.shape[0]):
            for a in range(stops[trial - 1] if trial else 0, stops[trial]):
                add_axis(&voters, axes[a], row, latest, tried)
                latest = tried
            hold_vote(&voters, row, latest, tally, &outcomes[query, trial, 0])
            if not cumulative:
                latest = shared
    return found.reshape(queries.shape[0], -1, 2)
