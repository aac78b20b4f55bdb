"""Tolerance classes: the rows that match a row, where a missing value matches anything.

Rows are visited in the order of their codes. The rows that match on the first k attributes are
kept for each k, so that neighbors in this order share most of the filtering. The cost runs from
linear in the table, with few missing values, to quadratic in the rows, with mostly missing ones.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from roughcore._kernels.codes cimport CodeMatrix, Column, cells_match, code_at
from roughcore._kernels.losses cimport Loss, object_loss
from roughcore._kernels.memory cimport Buffer, Buffers, reserve
from roughcore._kernels.simd cimport bit_of, has_bit

import numpy as np


cdef enum:
    N_SLICES = 16          # fixed, so that sums do not depend on the number of threads
    SLICE_WORK = 20000000  # between two looks at Ctrl-C


cdef struct Walk:
    const Column* columns
    const Py_ssize_t* attributes
    Py_ssize_t n_attributes
    const int32_t* order          # by the attributes, then by kind
    const int32_t* kinds          # rows of one kind have the same conflicts
    const int32_t* labels
    Py_ssize_t n_rows


cdef struct Walker:
    Py_ssize_t position
    Py_ssize_t stop
    int32_t previous              # the row whose classes are on the stack, or -1
    int64_t work
    Buffer* stack                 # the class after each number of attributes, back to back
    int64_t* starts               # of those classes
    Buffer* scratch
    char apart[128]


cdef struct Group:
    const int32_t* rows           # equal on the attributes, and of one kind
    Py_ssize_t n_rows
    const int32_t* matches        # their tolerance class
    Py_ssize_t n_matches


cdef inline Py_ssize_t shared_prefix(const Walk* walk, int32_t row, int32_t other) noexcept nogil:
    cdef Py_ssize_t depth
    cdef Column column
    for depth in range(walk.n_attributes):
        column = walk.columns[walk.attributes[depth]]
        if code_at(column, row) != code_at(column, other):
            return depth
    return walk.n_attributes


cdef bint next_group(const Walk* walk, Walker* walker, Group* group) noexcept nogil:
    if walker.position == walker.stop or walker.work > SLICE_WORK:
        return False
    cdef int32_t row = walk.order[walker.position]
    cdef int64_t* starts = walker.starts
    cdef Py_ssize_t i, depth, kept, shared = 0
    cdef int32_t* stack
    cdef Column column
    cdef uint32_t code
    if walker.previous >= 0:
        shared = shared_prefix(walk, row, walker.previous)
    else:
        stack = <int32_t*>reserve(walker.stack, 4 * walk.n_rows)
        if stack == NULL:
            return False
        for i in range(walk.n_rows):
            stack[i] = i
        starts[0], starts[1] = 0, walk.n_rows
    for depth in range(shared, walk.n_attributes):
        stack = <int32_t*>reserve(walker.stack, 4 * (2 * starts[depth + 1] - starts[depth]))
        if stack == NULL:
            return False
        column = walk.columns[walk.attributes[depth]]
        code, kept = code_at(column, row), starts[depth + 1]
        for i in range(starts[depth], starts[depth + 1]):
            stack[kept] = stack[i]
            kept += cells_match(column, code, code_at(column, stack[i]))
        starts[depth + 2] = kept
        walker.work += starts[depth + 1] - starts[depth]
    walker.previous = row

    group.matches = <int32_t*>walker.stack.data + starts[walk.n_attributes]
    group.n_matches = starts[walk.n_attributes + 1] - starts[walk.n_attributes]
    group.rows = walk.order + walker.position
    group.n_rows = 1
    while (
        walker.position + group.n_rows < walker.stop
        and walk.kinds[group.rows[group.n_rows]] == walk.kinds[row]
        and shared_prefix(walk, row, group.rows[group.n_rows]) == walk.n_attributes
    ):
        group.n_rows += 1
    walker.position += group.n_rows
    walker.work += group.n_matches
    return True


cdef void collect_labels(
    const Walk* walk, Walker* walker, uint64_t* label_sets, Py_ssize_t n_words, int32_t* n_others
) noexcept nogil:
    cdef Group group
    cdef Py_ssize_t i, w
    cdef int32_t label, row
    while next_group(walk, walker, &group):
        row = group.rows[0]
        for i in range(group.n_matches):
            label = walk.labels[group.matches[i]]
            label_sets[row * n_words + (label >> 6)] |= bit_of(label)
            n_others[row] += label != walk.labels[row]
        for i in range(1, group.n_rows):
            n_others[group.rows[i]] = n_others[row]
            for w in range(n_words):
                label_sets[group.rows[i] * n_words + w] = label_sets[row * n_words + w]


cdef struct Scoring:
    const Py_ssize_t* candidates  # -1 stands for no further attribute
    Py_ssize_t n_candidates
    Loss loss
    const uint64_t* allowed
    Py_ssize_t n_words
    const int32_t* unavoidable
    Py_ssize_t most_codes


cdef void score_groups(
    const Walk* walk, Walker* walker, const Scoring* scoring, double* totals
) noexcept nogil:
    cdef Py_ssize_t n_bins = 2 * (scoring.most_codes + 1)
    cdef int32_t* bins = <int32_t*>reserve(walker.scratch, 4 * (n_bins + walk.n_rows))
    if bins == NULL:
        return
    memset(bins, 0, 4 * n_bins)
    cdef int32_t* in_conflict = bins + n_bins
    cdef Group group
    cdef Column column
    cdef Py_ssize_t i, c, code, row, other, n_conflicts, size, conflicts
    cdef bint avoidable
    while next_group(walk, walker, &group):
        row, n_conflicts = group.rows[0], 0
        for i in range(group.n_matches):
            other = group.matches[i]
            in_conflict[i] = not (
                has_bit(scoring.allowed + row * scoring.n_words, walk.labels[other])
                & has_bit(scoring.allowed + other * scoring.n_words, walk.labels[row])
            )
            n_conflicts += in_conflict[i]
        avoidable = False
        for i in range(group.n_rows):
            avoidable |= n_conflicts > scoring.unavoidable[group.rows[i]]
        if not avoidable:
            continue

        walker.work += group.n_matches * scoring.n_candidates
        for c in range(scoring.n_candidates):
            column = walk.columns[max(scoring.candidates[c], 0)]
            for i in range(group.n_matches):
                bins[2 * code_at(column, group.matches[i]) + in_conflict[i]] += 1
            for i in range(group.n_rows):
                code = code_at(column, group.rows[i])
                size, conflicts = group.n_matches, n_conflicts
                if scoring.candidates[c] >= 0 and code != column.missing:
                    conflicts = bins[2 * code + 1] + bins[2 * column.missing + 1]
                    size = conflicts + bins[2 * code] + bins[2 * column.missing]
                conflicts -= scoring.unavoidable[group.rows[i]]
                totals[2 * c] += object_loss(scoring.loss, size, size - conflicts)
                totals[2 * c + 1] += conflicts
            if column.n_codes < group.n_matches:
                memset(bins, 0, 8 * column.n_codes)
            else:
                for i in range(group.n_matches):
                    bins[2 * code_at(column, group.matches[i]) + in_conflict[i]] = 0


cdef class ToleranceWalk:
    """One pass over the tolerance classes. `order` sorts the rows by attributes, then by kind."""

    cdef Walk walk
    cdef Walker walkers[N_SLICES]
    cdef Buffers buffers
    cdef CodeMatrix matrix
    cdef tuple arrays
    cdef int n_threads

    def __init__(
        self, CodeMatrix matrix, const Py_ssize_t[::1] attributes, const int32_t[::1] order,
        const int32_t[::1] kinds, const int32_t[::1] labels, int n_threads,
    ):
        cdef Py_ssize_t s, n_rows = order.shape[0]
        cdef int64_t[:, ::1] starts = np.empty((N_SLICES, attributes.shape[0] + 18), np.int64)
        self.matrix, self.arrays = matrix, (attributes, order, kinds, labels, starts)
        self.n_threads = n_threads if n_rows > 256 else 1
        self.buffers = Buffers(N_SLICES + n_threads)
        with cython.boundscheck(False):  # there may be no attributes
            self.walk = Walk(
                matrix.columns, &attributes[0], attributes.shape[0], &order[0], &kinds[0],
                &labels[0], n_rows,
            )
        for s in range(N_SLICES):
            self.walkers[s].position = n_rows * s // N_SLICES
            self.walkers[s].stop = n_rows * (s + 1) // N_SLICES
            self.walkers[s].previous = -1
            self.walkers[s].stack = &self.buffers.items[s]
            self.walkers[s].starts = &starts[s, 0]

    cdef bint unfinished(self) except -1:
        self.buffers.check()
        PyErr_CheckSignals()
        cdef Py_ssize_t s
        for s in range(N_SLICES):
            if self.walkers[s].position < self.walkers[s].stop:
                return True
        return False

    cdef Walker* resume(self, Py_ssize_t s, Py_ssize_t thread) noexcept nogil:
        self.walkers[s].work = 0
        self.walkers[s].scratch = &self.buffers.items[N_SLICES + thread]
        return &self.walkers[s]

    def labels_met(self, Py_ssize_t n_labels):
        """For each row, the labels in its class as a bit mask, and how many rows have another."""
        sets = np.zeros((self.walk.n_rows, (n_labels + 63) // 64), np.uint64)
        counts = np.zeros(self.walk.n_rows, np.int32)
        cdef uint64_t[:, ::1] label_sets = sets
        cdef int32_t[::1] n_others = counts
        cdef Py_ssize_t s
        while self.unfinished():
            for s in prange(N_SLICES, nogil=True, num_threads=self.n_threads, schedule="dynamic"):
                collect_labels(
                    &self.walk, self.resume(s, threadid()), &label_sets[0, 0],
                    label_sets.shape[1], &n_others[0],
                )
        return sets, counts

    def score(
        self, const Py_ssize_t[::1] candidates, Loss loss, const uint64_t[:, ::1] allowed,
        const int32_t[::1] unavoidable,
    ):
        """As `splits.score_splits`. Two rows conflict unless each allows the other's label."""
        cdef Scoring scoring = Scoring(
            &candidates[0], candidates.shape[0], loss, &allowed[0, 0], allowed.shape[1],
            &unavoidable[0], self.matrix.most_codes,
        )
        parts = np.zeros((N_SLICES, candidates.shape[0] + 8, 2))  # padded to a cache line
        cdef double[:, :, ::1] totals = parts
        cdef Py_ssize_t s
        while self.unfinished():
            for s in prange(N_SLICES, nogil=True, num_threads=self.n_threads, schedule="dynamic"):
                score_groups(&self.walk, self.resume(s, threadid()), &scoring, &totals[s, 0, 0])
        return parts[:, :candidates.shape[0]].sum(axis=0).T
