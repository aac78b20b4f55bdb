"""Randomized greedy reducts and bireducts, a member of the ensemble to a thread.

Each step draws some attributes and adds the best. A step is linear in the rows that are still in
mixed blocks, times the attributes drawn. Pruning needs the blocks without each attribute:
halving the list shares those refinements. A member has a random stream of its own.
"""

cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, log2
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memmove, memset

from roughcore._kernels.codes cimport CodeMatrix, Column, code_at
from roughcore._kernels.hashing cimport GOLDEN, scramble
from roughcore._kernels.interrupts cimport check_interrupt
from roughcore._kernels.losses cimport BOUNDARY, ENTROPY, GINI, Loss
from roughcore._kernels.memory cimport Buffer, Buffers, append, reserve
from roughcore._kernels.sampling cimport Draw, shuffle

import numpy as np

include "refinement.pxi"
include "histograms.pxi"
include "states.pxi"
include "ensemble_scores.pxi"
include "ensemble_members.pxi"

ENTRY = np.dtype([("member", "i4"), ("attribute", "i4"), ("gain", "f8"), ("chance", "f8")])


cdef State state_of(partition):
    cdef int32_t[::1] rows = partition.rows, labels = partition.labels, starts = partition.starts
    with cython.boundscheck(False):  # there may be no rows
        return State(Blocks(&rows[0], &labels[0], &starts[0]), partition.n_blocks)


cdef class MemberSearch:
    """Searches lower the loss of `conflicts` to `goal`; gains are measured on `classes`.

    Both are partitions of one block. Losses within the share `tie` of each other are equal.
    """

    cdef Plan plan
    cdef Buffers memory
    cdef object kept_alive
    cdef int n_threads

    def __init__(
        self, CodeMatrix matrix, conflicts, classes, *, Loss loss, bint is_adjusted, double goal,
        double tie, bint with_gains, Py_ssize_t n_candidates, Py_ssize_t max_size, uint64_t seed,
        int n_threads,
    ):
        cdef const uint8_t[::1] zeros = np.zeros(len(classes.rows) + 1, np.uint8)
        cdef double[:, ::1] first_scores = np.empty((matrix.n_columns + 1, 3))
        cdef Score* scores = <Score*>&first_scores[0, 0]
        cdef Member member
        self.kept_alive = matrix, conflicts, classes, first_scores, zeros
        self.plan = Plan(
            matrix.columns, matrix.n_columns, matrix.most_codes + 1, Column(&zeros[0], 1, 1, 1),
            state_of(conflicts), state_of(classes), scores, loss, is_adjusted, goal, tie,
            with_gains, n_candidates, max_size, seed, n_threads, False,
        )
        self.memory, self.n_threads = Buffers(N_BUFFERS * n_threads), n_threads
        with nogil:
            if prepare(&member, &self.plan, 0, self.memory.items):
                score_each(&member, self.plan.conflicts, member.deck, matrix.n_columns, scores)
        self.memory.check()

    def run(self, Py_ssize_t start, Py_ssize_t stop, uint8_t[:, ::1] kept_rows):
        """An ENTRY for each attribute of these members, which for each are in order of addition.

        With `kept_rows`, a bit for each member and row that comes set, they are bireducts.
        """
        cdef Py_ssize_t index
        cdef int n_threads = min(self.n_threads, stop - start)
        cdef bint has_rows = kept_rows is not None
        self.plan.scoring_threads = self.n_threads if n_threads == 1 else 1
        if n_threads == 1:  # threads within a team, even of one, are started anew for each loop
            with nogil:
                for index in range(start, stop):
                    find_member(
                        &self.plan, index, self.memory.items,
                        &kept_rows[index, 0] if has_rows else NULL,
                    )
        else:
            for index in prange(start, stop, nogil=True, num_threads=n_threads, schedule="dynamic"):
                find_member(
                    &self.plan, index, self.memory.items + N_BUFFERS * threadid(),
                    &kept_rows[index, 0] if has_rows else NULL,
                )
        self.memory.check()
        return self.memory.drain(ENTRY, ENTRIES, N_BUFFERS)
