# Built for each instruction set.
"""Minimal hitting sets, after MMCS (Murakami and Uno 2014), on lists of bit masks.

A node has chosen some attributes and may still add its candidates. It carries the clauses that
are not hit yet and, for each chosen attribute, the critical clauses that only this one hits.
A child filters its parent's lists, so they shrink with depth, and three rules come cheaply:

- a candidate in every critical clause of a chosen attribute would make it redundant, and goes;
- a critical clause without candidates keeps its attribute needed for good, so its list goes;
- a candidate in every unhit clause completes a hitting set, without a visit to that child.

A task is a pair (chosen, candidates). It runs for a budget of work and hands back what is left
as new tasks, which balances the threads and lets Python stop the search between rounds.
"""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int64_t, uint8_t, uint64_t, UINT64_MAX
from libc.string cimport memcpy, memset

from roughcore._kernels.memory cimport Buffer, Buffers, append, reserve
from roughcore._kernels.simd cimport (
    LANES, PADDING, and_across, bit_of, blend, compress, count_lanes, first_lanes, has_bit,
    lanes_t, load, lowest_bit, popcount, splat, store, zero_lanes,
)

import numpy as np


cdef enum:
    MAX_DEPTH = 128       # deeper nodes become tasks, so the C stack stays small
    MAX_TASKS = 64        # in one round
    LIST_WORK = 24        # the cost of starting on a list, in words read
    EXHAUSTED = -1        # a selected clause has no candidate left

    # A node is these sets, then lists of clauses: the unhit ones, the critical ones, an empty one.
    # A list is its length and then its clauses.
    CHOSEN = 0
    CANDIDATES = 1
    FINISHERS = 2
    BRANCHES = 3
    SCRATCH = 4
    LISTS = 5


cdef struct Search:
    Py_ssize_t n_words
    Py_ssize_t max_size
    bint check_minimal
    const uint64_t* root
    const Py_ssize_t* positions   # of the attributes in the table
    Py_ssize_t mask_bytes
    Py_ssize_t position_bytes
    Buffer* nodes                 # by depth
    Buffer* found                 # by size; NULL to count only
    Buffer* unfinished
    int64_t work_left
    int64_t n_found


cdef inline Py_ssize_t select(
    const uint64_t* clauses, Py_ssize_t n_words, Py_ssize_t attribute, bint containing,
    const uint64_t* candidates, uint64_t* target, uint64_t* common, uint64_t* anywhere,
) noexcept nogil:
    """Copy a list's clauses with or without the attribute, cut down to the candidates.

    Returns how many, or EXHAUSTED. `common` gets their intersection and `anywhere`, unless NULL,
    their union. Attribute -1 is in no clause.
    """
    cdef Py_ssize_t i = 0, w, n = clauses[0], kept = 0
    cdef uint64_t bit = bit_of(attribute) if attribute >= 0 else 0, rest
    cdef lanes_t lanes, upcoming, in_all, in_none
    cdef unsigned choice, flip = first_lanes(LANES) if containing else 0
    clauses += 1
    if n_words == 1:
        rest = candidates[0]
        in_all = in_none = splat(UINT64_MAX)
        upcoming = load(clauses)
        while i < n:
            lanes, upcoming = upcoming, load(clauses + i + LANES)  # ahead of the store below
            choice = (zero_lanes(lanes & splat(bit)) ^ flip) & first_lanes(n - i)
            lanes = lanes & splat(rest)
            if zero_lanes(lanes) & choice:
                return EXHAUSTED
            in_all = blend(choice, in_all & lanes, in_all)
            if anywhere != NULL:
                in_none = blend(choice, in_none & ~lanes, in_none)
            store(target + 1 + kept, compress(lanes, choice))
            kept += count_lanes(choice)
            i += LANES
        common[0] = and_across(in_all)
        if anywhere != NULL:
            anywhere[0] = ~and_across(in_none)
    else:
        memset(common, 0xFF, 8 * n_words)
        if anywhere != NULL:
            memset(anywhere, 0, 8 * n_words)
        for i in range(n):
            if ((clauses[i * n_words + (max(attribute, 0) >> 6)] & bit) != 0) != containing:
                continue
            rest = 0
            for w in range(n_words):
                target[1 + kept * n_words + w] = clauses[i * n_words + w] & candidates[w]
                rest |= clauses[i * n_words + w] & candidates[w]
                common[w] &= clauses[i * n_words + w] & candidates[w]
            if rest == 0:
                return EXHAUSTED
            if anywhere != NULL:
                for w in range(n_words):
                    anywhere[w] |= target[1 + kept * n_words + w]
            kept += 1
    target[0] = kept
    return kept


cdef inline bint one_more_suffices(
    const uint64_t* node, Py_ssize_t n_words, Py_ssize_t attribute, uint64_t* common
) noexcept nogil:
    """Whether some candidate is in every unhit clause that lacks the attribute.

    The last level of a bounded search has most of its nodes, and a few clauses refute each.
    """
    cdef const uint64_t* clauses = node + LISTS * n_words + 1
    cdef Py_ssize_t i = 0, w, n = node[LISTS * n_words]
    cdef uint64_t rest
    cdef lanes_t lanes, in_all
    if n_words == 1:
        in_all = splat(node[CANDIDATES])
        while i < n:
            lanes = load(clauses + i)
            in_all = blend(
                zero_lanes(lanes & splat(bit_of(attribute))) & first_lanes(n - i),
                in_all & lanes, in_all,
            )
            i += LANES
            if i % 32 == 0 and and_across(in_all) == 0:
                return False
        return and_across(in_all) != 0
    memcpy(common, node + CANDIDATES * n_words, 8 * n_words)
    for i in range(n):
        if not has_bit(clauses + i * n_words, attribute):
            rest = 0
            for w in range(n_words):
                common[w] &= clauses[i * n_words + w]
                rest |= common[w]
            if rest == 0:
                return False
    return True


cdef inline Py_ssize_t descend(
    Search* search, Py_ssize_t n_words, const uint64_t* sets, const uint64_t* lists,
    Py_ssize_t attribute, uint64_t* child,
) noexcept nogil:
    """Build the child that adds the attribute. Returns its length in words, or 0 at a dead end."""
    cdef uint64_t* candidates = child + CANDIDATES * n_words
    cdef uint64_t* common = child + SCRATCH * n_words
    cdef uint64_t* target = child + LISTS * n_words
    cdef Py_ssize_t w, kept
    cdef bint containing = True
    for w in range(n_words):
        child[w] = sets[w]
    if attribute >= 0:
        child[attribute >> 6] |= bit_of(attribute)
    search.work_left -= lists[0] * n_words + LIST_WORK
    kept = select(
        lists, n_words, attribute, False, sets + CANDIDATES * n_words,
        target, child + FINISHERS * n_words, candidates,
    )
    if kept == EXHAUSTED:
        return 0
    target += 1 + kept * n_words

    # The clauses that the attribute is first to hit are its critical ones.
    while search.check_minimal and attribute >= 0 and lists[0]:
        search.work_left -= lists[0] * n_words + LIST_WORK
        kept = select(lists, n_words, attribute, containing, candidates, target, common, NULL)
        if kept != EXHAUSTED:
            target += 1 + kept * n_words
            for w in range(n_words):
                candidates[w] &= ~common[w]
        lists += 1 + lists[0] * n_words
        containing = False
    target[0] = 0
    return target + 1 - child


cdef void record(Search* search, const uint64_t* chosen, Py_ssize_t size) noexcept nogil:
    """Store a set in the shorter of the two encodings of `classical.attribute_sets`."""
    cdef bint as_mask = search.mask_bytes <= size * search.position_bytes
    cdef Py_ssize_t w, byte, position
    cdef Py_ssize_t n_bytes = search.mask_bytes if as_mask else size * search.position_bytes
    cdef uint8_t* row = <uint8_t*>append(&search.found[size], max(n_bytes, 1))
    cdef uint64_t word
    if row == NULL:
        return
    memset(row, 0xFF, max(n_bytes, 1))
    for w in range(search.n_words):
        word = chosen[w]
        while word:
            position = search.positions[64 * w + lowest_bit(word)]
            word &= word - 1
            if as_mask:
                row[position >> 3] ^= 0x80 >> (position & 7)
            else:
                for byte in range(search.position_bytes):
                    row[byte] = position >> 8 * (search.position_bytes - 1 - byte)
                row += search.position_bytes


cdef inline void finish(
    Search* search, Py_ssize_t n_words, uint64_t* node, Py_ssize_t size
) noexcept nogil:
    """Report the sets that one more candidate completes, and take those candidates away."""
    cdef Py_ssize_t w
    cdef uint64_t word, bit
    for w in range(n_words):
        word = node[FINISHERS * n_words + w] & node[CANDIDATES * n_words + w]
        node[CANDIDATES * n_words + w] ^= word
        search.n_found += popcount(word)
        while word and search.found != NULL:
            bit = bit_of(lowest_bit(word))
            word ^= bit
            node[w] ^= bit
            record(search, node, size + 1)
            node[w] ^= bit
            search.work_left -= 2 * LIST_WORK + n_words


cdef inline bint choose_branches(
    Py_ssize_t n_words, uint64_t* node, Py_ssize_t room
) noexcept nogil:
    """Pick the unhit clause with the fewest candidates. False if `room` attributes cannot do."""
    cdef const uint64_t* candidates = node + CANDIDATES * n_words
    cdef const uint64_t* clauses = node + LISTS * n_words + 1
    cdef uint64_t* used = node + SCRATCH * n_words
    cdef Py_ssize_t i, w, n = node[LISTS * n_words], n_candidates = 0, n_disjoint = 1
    cdef uint64_t size, overlap, best = UINT64_MAX
    for i in range(n):
        size = 0
        for w in range(n_words):
            size += popcount(clauses[i * n_words + w] & candidates[w])
        best = min(best, size << 32 | <uint64_t>i)
    for w in range(n_words):
        used[w] = clauses[(best & 0xFFFFFFFFu) * n_words + w] & candidates[w]
        node[BRANCHES * n_words + w] = used[w]
        n_candidates += popcount(candidates[w])

    # Clauses without a common candidate need one attribute each.
    if room < n and <Py_ssize_t>(best >> 32) * (room + 1) <= n_candidates:
        for i in range(n):
            overlap = 0
            for w in range(n_words):
                overlap |= clauses[i * n_words + w] & used[w]
            if overlap == 0:
                n_disjoint += 1
                for w in range(n_words):
                    used[w] |= clauses[i * n_words + w] & candidates[w]
    return n_disjoint <= room


cdef inline void expand(
    Search* search, Py_ssize_t n_words, Py_ssize_t depth, Py_ssize_t length, Py_ssize_t size
) noexcept nogil:
    """Report every minimal hitting set below the node at this depth, which has `size` chosen."""
    cdef uint64_t* node = <uint64_t*>search.nodes[depth].data
    cdef uint64_t* child
    cdef void* task
    cdef uint64_t branches
    cdef Py_ssize_t w, attribute, child_length, room = search.max_size - size
    cdef bint started = False
    finish(search, n_words, node, size)
    if room < 2 or node[LISTS * n_words] < 2 or not choose_branches(n_words, node, room):
        return
    child = <uint64_t*>reserve(&search.nodes[depth + 1], 8 * (length + 1 + PADDING))
    if child == NULL:
        return
    for w in range(n_words):
        branches = node[BRANCHES * n_words + w]
        while branches:
            # Every task takes at least one branch, so that the search advances on any budget.
            if (search.work_left < 0 and started) or depth + 2 == MAX_DEPTH:
                task = append(search.unfinished, 16 * n_words)
                if task != NULL:
                    memcpy(task, node, 16 * n_words)
                return
            started = True
            attribute = 64 * w + lowest_bit(branches)
            branches &= branches - 1
            node[CANDIDATES * n_words + w] ^= bit_of(attribute)
            search.work_left -= LIST_WORK * n_words
            if room == 2 and not one_more_suffices(node, n_words, attribute, child):
                continue
            child_length = descend(search, n_words, node, node + LISTS * n_words, attribute, child)
            if child_length:
                visit(search, depth + 1, child_length, size + 1)


cdef void visit(
    Search* search, Py_ssize_t depth, Py_ssize_t length, Py_ssize_t size
) noexcept nogil:
    if search.n_words == 1:  # a constant, so that the compiler drops the loops over words
        expand(search, 1, depth, length, size)
    else:
        expand(search, search.n_words, depth, length, size)


cdef void run_task(Search* search, const uint64_t* task) noexcept nogil:
    """Rebuild the task's node from the root, and expand it."""
    cdef Py_ssize_t n_words = search.n_words, w, attribute, size = 0
    cdef Py_ssize_t length = LISTS * n_words + search.root[0] * n_words + 2
    cdef const uint64_t* lists = search.root
    cdef int64_t budget = search.work_left
    cdef uint64_t* child
    cdef uint64_t* node = <uint64_t*>reserve(&search.nodes[0], 16 * n_words)
    if node == NULL:
        return
    for w in range(n_words):
        node[w] = 0
        node[CANDIDATES * n_words + w] = task[w] | task[CANDIDATES * n_words + w]
    for attribute in range(-1, 64 * n_words):
        if attribute >= 0:
            if not has_bit(task, attribute):
                continue
            if not has_bit(node + CANDIDATES * n_words, attribute):
                return
            node[CANDIDATES * n_words + (attribute >> 6)] ^= bit_of(attribute)
            size += 1
        child = <uint64_t*>reserve(&search.nodes[1], 8 * (length + 1 + PADDING))
        if child == NULL:
            return
        length = descend(search, n_words, node, lists, attribute, child)
        if length == 0:
            return
        search.nodes[0], search.nodes[1] = search.nodes[1], search.nodes[0]
        node, lists = child, child + LISTS * n_words

    search.work_left = budget
    if lists[0] == 0 and size <= search.max_size:
        if search.found != NULL:
            record(search, node, size)
        search.n_found = 1
    elif size < search.max_size:
        visit(search, 0, length, size)


cdef class HittingSets:
    """A search in rounds. `tasks` has shape (n, 2, n_words): chosen attributes, then candidates.

    Bit i stands for `positions[i]` of a table's `n_attributes`. Without `check_minimal`, sets are
    minimal only if no hitting set is smaller than `max_size`.
    """

    cdef Search search
    cdef const uint64_t[::1] root
    cdef const Py_ssize_t[::1] positions
    cdef Buffers nodes, found, unfinished
    cdef object tasks
    cdef int n_threads
    cdef Py_ssize_t n_sizes
    cdef int64_t budget
    cdef readonly int64_t work    # roughly in nanoseconds

    def __init__(
        self, clauses, tasks, const Py_ssize_t[::1] positions, *, Py_ssize_t max_size,
        bint check_minimal, encoding, int n_threads,
    ):
        self.root = np.concatenate([
            np.array([len(clauses)], np.uint64), clauses.ravel(), np.zeros(PADDING, np.uint64)
        ])
        self.tasks, self.positions, self.n_threads = tasks, positions, n_threads
        self.search.n_words = clauses.shape[1]
        self.search.max_size = max_size
        self.search.check_minimal = check_minimal
        self.search.root = &self.root[0]
        self.search.positions = &self.positions[0] if positions.shape[0] else NULL
        if encoding is not None:
            self.search.mask_bytes = encoding.mask_bytes
            self.search.position_bytes = encoding.position_type.itemsize
            self.n_sizes = min(max_size, positions.shape[0], len(clauses)) + 1
        self.nodes = Buffers(n_threads * MAX_DEPTH)
        self.found = Buffers(n_threads * self.n_sizes)
        self.unfinished = Buffers(MAX_TASKS)
        self.budget = 20_000

    @property
    def done(self):
        return len(self.tasks) == 0

    def advance(self):
        """Run one round. Returns the number of sets found and, by size, their encoded bytes."""
        # Budgets start small, so that there are soon tasks for all threads, and end large beside
        # the cost of starting a task. No figure here depends on the number of threads.
        cdef int64_t start_cost = self.root.shape[0] + 500
        self.budget = min(max(2 * self.budget, 4 * start_cost), max(4_000_000, 100 * start_cost))
        cdef Py_ssize_t n_tasks = min(len(self.tasks), MAX_TASKS, 1_000_000_000 // self.budget + 2)
        self.budget = min(self.budget, 300_000_000)
        cdef Py_ssize_t t, n_waiting = len(self.tasks) - n_tasks
        cdef const uint64_t[:, :, ::1] tasks = self.tasks[n_waiting:]
        cdef int64_t n_found = 0, work = 0
        cdef Search search
        cdef int n_threads = min(self.n_threads, n_tasks)
        for t in prange(n_tasks, nogil=True, num_threads=n_threads, schedule="dynamic"):
            search = self.search_for(t, threadid())
            run_task(&search, &tasks[n_tasks - 1 - t, 0, 0])
            n_found += search.n_found
            work += start_cost + self.budget - search.work_left
        self.work += work // 2
        self.nodes.check()
        self.found.check()
        self.unfinished.check()

        unfinished = self.unfinished.drain(np.uint64).reshape(-1, 2, self.search.n_words)
        self.tasks = np.concatenate([self.tasks[:n_waiting], unfinished])
        sizes = {t % self.n_sizes for t in range(self.found.count) if self.found.items[t].size}
        return n_found, {size: self.found.drain(np.uint8, size, self.n_sizes) for size in sizes}

    cdef Search search_for(self, Py_ssize_t task, Py_ssize_t thread) noexcept nogil:
        cdef Search search = self.search
        search.nodes = self.nodes.items + thread * MAX_DEPTH
        search.found = self.found.items + thread * self.n_sizes if self.n_sizes else NULL
        search.unfinished = self.unfinished.items + task
        search.work_left = self.budget
        return search
