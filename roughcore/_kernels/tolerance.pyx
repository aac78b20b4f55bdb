# Built for each instruction set.
"""Tolerance classes: the rows that match a row, where a missing value matches anything.

Rows are visited in the order of their codes, and equal ones together. The class on the first k
attributes is kept for each k, so that neighbors in this order share most of the filtering. A class
is a bitset in the same order, of which only the vectors that hold a row are kept. The cost runs
from linear in the table, with few missing values, to the distinct rows times the vectors of all
rows, with mostly missing ones.
"""

from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport prange, threadid
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from roughcore._kernels.bitsets cimport (
    bytes_at_most, count_bits, first_bits, list_bits, live_lanes, sum_across,
)
from roughcore._kernels.codes cimport CodeMatrix, Column, cells_match, code_at
from roughcore._kernels.losses cimport Loss, object_loss
from roughcore._kernels.memory cimport Buffers, allocate
from roughcore._kernels.simd cimport LANES, bit_of, has_bit, lanes_t, load, splat, store

import numpy as np


cdef enum:
    N_SLICES = 16          # fixed, so that sums do not depend on the number of threads
    SLICE_WORK = 20000000  # between two looks at Ctrl-C
    THREADED_ROWS = 2048


include "tolerance_classes.pxi"
include "tolerance_visits.pxi"


cdef class ToleranceWalk:
    """One pass over the tolerance classes. `order` sorts the rows by attributes, then by kind.

    `facts` has the columns label, kind and breadth. Rows of one kind have the same conflicts.
    """

    cdef Walk walk
    cdef CodeMatrix matrix
    cdef Buffers memory
    cdef tuple kept_alive
    cdef int n_threads

    def __init__(
        self, CodeMatrix matrix, const Py_ssize_t[::1] attributes, const int32_t[::1] order,
        CodeMatrix facts, int n_threads,
    ):
        cdef Walk* walk = &self.walk
        self.matrix, self.kept_alive, self.memory = matrix, (order, facts), Buffers(6)
        walk.order, walk.n_rows = &order[0], order.shape[0]
        walk.n_attributes, walk.n_parts = attributes.shape[0], (walk.n_rows - 1) // (64 * LANES) + 1
        self.n_threads = n_threads if walk.n_rows >= THREADED_ROWS else 1
        walk.attributes = self.sliced(matrix, attributes, 0)
        cdef const Planes* planes = self.sliced(facts, np.array([0, 2], np.intp), 1)
        walk.labels, walk.kinds, walk.breadths = planes[0], facts.columns[1], planes[1]

    cdef Planes* sliced(
        self, CodeMatrix matrix, const Py_ssize_t[::1] columns, Py_ssize_t slot
    ) except NULL:
        cdef Py_ssize_t j, n = columns.shape[0], n_words = 0
        cdef Planes* planes = <Planes*>allocate(self.memory, 2 * slot, n * sizeof(Planes))
        for j in range(n):
            planes[j] = planes_for(matrix.columns[columns[j]])
            n_words += self.walk.n_parts * planes[j].stride
        cdef uint64_t* words = <uint64_t*>allocate(self.memory, 2 * slot + 1, 8 * n_words)
        for j in range(n):
            planes[j].words = words
            words += self.walk.n_parts * planes[j].stride
        for j in prange(n, nogil=True, num_threads=self.n_threads, schedule="dynamic"):
            fill_planes(&self.walk, planes[j])
        return planes

    cdef int run(self, Visit visit, Job* job) except -1:
        cdef Walk* walk = &self.walk
        cdef Py_ssize_t s, t, n_left = N_SLICES
        cdef Py_ssize_t positions[N_SLICES]
        cdef Buffers memory = Buffers(self.n_threads + 1)
        cdef Walker* walkers = <Walker*>allocate(memory, 0, self.n_threads * sizeof(Walker))
        cdef Py_ssize_t n_bytes = walker_bytes(walk, self.matrix.most_codes)
        for t in range(self.n_threads):
            walkers[t] = walker_in(walk, self.matrix.most_codes, allocate(memory, t + 1, n_bytes))
        for s in range(N_SLICES):
            positions[s] = walk.n_rows * s // N_SLICES
        while n_left and not job.is_settled:
            for s in prange(N_SLICES, nogil=True, num_threads=self.n_threads, schedule="dynamic"):
                positions[s] = visit_slice(walk, &walkers[threadid()], s, positions[s], visit, job)
            PyErr_CheckSignals()
            n_left = 0
            for s in range(N_SLICES):
                n_left += positions[s] < walk.n_rows * (s + 1) // N_SLICES
        return 0

    def count_others(self):
        """For each row, how many rows of its class have another label."""
        counts = np.empty(self.walk.n_rows, np.int32)
        cdef int32_t[::1] view = counts
        cdef Job job = blank_job()
        job.counts = &view[0]
        self.run(count_others, &job)
        return counts

    def labels_met(self):
        """For each row, the labels in its class as a bit mask."""
        sets = np.zeros((self.walk.n_rows, (self.walk.labels.column.n_codes + 63) // 64), np.uint64)
        cdef uint64_t[:, ::1] view = sets
        cdef Job job = blank_job()
        job.label_sets, job.n_words = &view[0, 0], view.shape[1]
        self.run(collect_labels, &job)
        return sets

    def has_conflict(self, const uint64_t[:, ::1] allowed, const int32_t[::1] unavoidable):
        """Two rows conflict unless each allows the other's label. So many may, for each row."""
        cdef Job job = conflicts_job(allowed, unavoidable)
        self.run(look_for_conflict, &job)
        return job.is_settled

    def some_conflicts(self, const uint64_t[:, ::1] allowed, const int32_t[::1] unavoidable):
        """A few pairs of rows if `has_conflict`, the same on any number of threads."""
        pairs = np.full((N_SLICES, 2), -1, np.int32)
        cdef int32_t[:, ::1] view = pairs
        cdef Job job = conflicts_job(allowed, unavoidable)
        job.pairs = &view[0, 0]
        job.columns, job.n_columns = self.matrix.columns, self.matrix.n_columns
        self.run(look_for_pair, &job)
        return pairs[pairs[:, 0] >= 0]

    def score(
        self, const Py_ssize_t[::1] candidates, Loss loss, const uint64_t[:, ::1] allowed,
        const int32_t[::1] unavoidable,
    ):
        """As `splits.score_splits`, and last for no further attribute."""
        cdef Job job = conflicts_job(allowed, unavoidable)
        cdef Py_ssize_t n = candidates.shape[0]
        parts = np.zeros((N_SLICES, n + 9, 2))  # padded by a cache line
        cdef double[:, :, ::1] totals = parts
        job.candidates, job.n_candidates = self.sliced(self.matrix, candidates, 2), n
        job.loss, job.totals, job.totals_stride = loss, &totals[0, 0, 0], 2 * totals.shape[1]
        self.run(score_group, &job)
        return parts[:, :n + 1].sum(axis=0).T


cdef Job blank_job() noexcept:
    cdef Job job
    memset(&job, 0, sizeof(Job))
    return job


cdef Job conflicts_job(const uint64_t[:, ::1] allowed, const int32_t[::1] unavoidable) noexcept:
    cdef Job job = blank_job()
    job.label_sets, job.n_words = <uint64_t*>&allowed[0, 0], allowed.shape[1]
    job.counts = <int32_t*>&unavoidable[0]
    return job
