# A search of a tree as Python sees it: the threads' scratch memory, and a method for each goal.

cdef class Queries:
    """Points of a tree that ask for their neighbors.

    Each method answers the queries from `start` to `stop`, so that callers can work in rounds.
    If they spare a gap, the first of two equal stages holds the pairs that are near with some axis
    left out, and a few more.
    """

    cdef Search search
    cdef Walker* walkers
    cdef Buffers memory
    cdef Buffers stored  # the hits that each thread has found
    cdef object kept_alive
    cdef int n_threads

    def __init__(
        self,
        PointTree points,
        widths,
        radii,
        const int32_t[::1] positions,
        Py_ssize_t n_extras,
        bint spares_a_gap,
    ):
        cdef Tree* tree = &points.tree
        cdef Py_ssize_t t, i, stage, n_stages = len(widths), n_hits = tree.n_items[1] + 1
        cdef Py_ssize_t n_reaches = n_stages * PROBES
        cdef Walker* walker
        cdef Hit* hits
        cdef Reach* reach
        self.kept_alive = points, positions
        self.search.tree, self.search.metric, self.search.n_stages = tree, points.metric, n_stages
        self.search.spares_a_gap = spares_a_gap
        self.search.adjusts = spares_a_gap or not tree.is_plain
        with cython.boundscheck(False):  # there may be no queries
            self.search.positions = &positions[0]
        cdef Py_ssize_t steps_per_pair = tree.width + n_stages + 4 * n_extras
        is_small = positions.shape[0] * tree.n_items[0] < THREADED_PAIRS // steps_per_pair
        self.n_threads = 1 if is_small else points.n_threads
        self.memory, self.stored = Buffers(4 * self.n_threads + 4), Buffers(self.n_threads)
        cdef Py_ssize_t* stage_widths = <Py_ssize_t*>allocate(self.memory, 2, 8 * n_stages)
        cdef double* stage_radii = <double*>allocate(self.memory, 3, 8 * n_stages)
        for stage in range(n_stages):
            stage_widths[stage], stage_radii[stage] = widths[stage], radii[stage]
        self.search.widths, self.search.radii = stage_widths, stage_radii
        self.walkers = <Walker*>allocate(self.memory, 0, self.n_threads * sizeof(Walker))
        for t in range(self.n_threads):
            walker = &self.walkers[t]
            walker.promising = walker.n_met = walker.n_visits = 0
            walker.cells = <uint32_t*>allocate(self.memory, 4 * t + 4, 8 * PROBES * tree.width)
            walker.tied_from = walker.cells + PROBES * tree.width
            walker.by_class = <int32_t*>allocate(self.memory, 4 * t + 5, 8 * tree.n_classes + 4)
            walker.met = walker.by_class + tree.n_classes
            memset(walker.by_class, 0, 4 * tree.n_classes)
            walker.reaches = <Reach*>allocate(self.memory, 4 * t + 6, n_reaches * sizeof(Reach))
            hits = <Hit*>allocate(self.memory, 4 * t + 7, (n_reaches + 1) * n_hits * sizeof(Hit))
            walker.runs = <Run*>(hits + n_reaches * n_hits)
            for i in range(n_reaches):
                walker.reaches[i].hits, stage = hits + i * n_hits, i // PROBES
                set_reach(&self.search, walker, stage, i % PROBES, stage_radii[stage], stage == 0)
                reach = walker.reaches + i
                reach.sure_by_fold[1] = 0
                if spares_a_gap and stage == 0:  # what is in doubt stays
                    reach.radius = INFINITY
                    reach.sure_below = reach.sure_by_fold[1] = twin(65535)
                reach.sure_by_fold[0] = reach.sure_below

    cdef int find_lattices(self) except -1:
        """Under Chebyshev's metric one gap is the distance, and equal gaps make countless ties."""
        cdef const Tree* tree = self.search.tree
        cdef Py_ssize_t a
        if self.search.metric != CHEBYSHEV or self.memory.items[1].data:
            return 0
        cdef int* lattices = <int*>allocate(self.memory, 1, tree.width * sizeof(int))
        for a in range(tree.width):
            lattices[a] = lattice_steps(&tree.axes[a], tree.n_items[0])
            if lattices[a]:
                self.search.lattices, self.search.adjusts = lattices, True
        return 0

    cdef int run(
        self, Goal goal, bint enemies_only, Py_ssize_t start, Py_ssize_t stop, Use use, Output* out
    ) except -1:
        cdef Py_ssize_t batch, first, probe, n_batches = (stop - start + PROBES - 1) // PROBES
        cdef Py_ssize_t chunk = min(1 + n_batches // (16 * self.n_threads), 64)
        self.search.goal, self.search.enemies_only = goal, enemies_only
        self.search.takes_runs = goal == ALL_HITS and not enemies_only and self.search.n_stages == 1
        if goal >= NEAREST_HIT:
            self.find_lattices()
        for batch in prange(
            n_batches, nogil=True, num_threads=self.n_threads, schedule="dynamic", chunksize=chunk
        ):
            first = start + batch * PROBES
            walk(&self.search, &self.walkers[threadid()], first, stop)
            for probe in range(min(stop - first, <Py_ssize_t>PROBES)):
                use(&self.search, &self.walkers[threadid()], probe, threadid(), out)
        return self.stored.check()

    @property
    def n_visits(self):
        """To tiles, so far."""
        return sum([self.walkers[t].n_visits for t in range(self.n_threads)])

    def tally(
        self,
        Py_ssize_t start,
        Py_ssize_t stop,
        int64_t[:, :, ::1] tallies,
        bint enemies_only,
        int32_t[:, ::1] by_class,
    ):
        """Fill `tallies`, by stage, query and field; and, unless None, rows of `by_class`."""
        cdef Output out = output_to(&tallies[0, 0, 0])
        out.n_queries, out.n_fields = tallies.shape[1], tallies.shape[2]
        if by_class is not None:
            out.by_class = &by_class[0, 0]
        self.run(ALL_HITS, enemies_only, start, stop, use_tallies, &out)

    def find_enemy(self, Py_ssize_t start, Py_ssize_t stop, int64_t[::1] counts):
        """Count hits on enemies only until there are some."""
        cdef Output out = output_to(&counts[0])
        self.run(ANY_HIT, True, start, stop, use_n_hits, &out)

    def nearest(self, Py_ssize_t start, Py_ssize_t stop, double[::1] distances, bint enemies_only):
        """The least distance to an enemy, or else the least above 0; at most the radius."""
        cdef Output out = output_to(&distances[0])
        self.run(NEAREST_HIT, enemies_only, start, stop, use_distance, &out)

    def nearest_with_each(
        self,
        Py_ssize_t start,
        Py_ssize_t stop,
        const double[:, ::1] values,
        const uint8_t[::1] kinds,
        const double[::1] ceilings,
        double[:, ::1] bounds,
        int64_t[::1] n_tried,
    ):
        """Each query's least distance to an enemy with each column of `values` added.

        It is at most the query's ceiling, and squared if Euclidean.
        """
        cdef Py_ssize_t a
        cdef double[::1] aparts = np.empty(kinds.shape[0])
        for a in range(kinds.shape[0]):
            aparts[a] = apart_from(<Kind>kinds[a])
        self.search.extras = Extras(
            kinds.shape[0], &values[0, 0], &aparts[0], &ceilings[0], &bounds[0, 0]
        )
        cdef Output out = output_to(&n_tried[0])
        self.run(NEAREST_WITH_EACH, True, start, stop, use_n_hits, &out)

    def store(self, Py_ssize_t start, Py_ssize_t stop, int64_t[:, ::1] receipts):
        """Keep the hits for `write`. A receipt is the number of neighbors and where they are."""
        cdef Output out = output_to(NULL)
        out.receipts, out.stored = <Receipt*>&receipts[0, 0], self.stored.items
        self.run(ALL_HITS, False, start, stop, use_storage, &out)

    def starts(self, const int64_t[:, ::1] receipts):
        """Where the list of each row will start, and where the last ends. All rows must ask."""
        cdef Py_ssize_t i, n = receipts.shape[0]
        found = np.zeros(n + 1, np.int64)
        cdef int64_t[::1] starts = found
        for i in range(n):
            starts[self.search.tree.rows[i] + 1] = receipts[i, 0]
        for i in range(n):
            starts[i + 1] += starts[i]
        return found

    def write(
        self,
        Py_ssize_t start,
        Py_ssize_t stop,
        const int64_t[:, ::1] receipts,
        const int64_t[::1] starts,
        int32_t[::1] target,
    ):
        """Put each query's stored neighbors, sorted, at the start of its row's list."""
        cdef const Tree* tree = self.search.tree
        cdef Py_ssize_t query, n_words = tree.n_items[0] // 512 * 8 + 16, room = 0
        for query in range(start, stop):
            room = max(room, receipts[query, 0])
        room += 2 * RANK_BLOCK + 16
        cdef Buffers scratch = Buffers(2)
        cdef int32_t* rows = <int32_t*>allocate(scratch, 0, 4 * room * self.n_threads)
        cdef uint64_t* marks = <uint64_t*>allocate(scratch, 1, 8 * n_words * self.n_threads)
        memset(marks, 0, 8 * n_words * self.n_threads)
        for query in prange(start, stop, nogil=True, num_threads=self.n_threads, schedule="static"):
            with cython.boundscheck(False):  # there may be no neighbors left
                write_rows(
                    tree,
                    <Hit*>stored_at(self.stored.items, (<Receipt*>&receipts[query, 0])[0]),
                    receipts[query, 0],
                    &target[starts[tree.rows[query]]],
                    rows + room * threadid(),
                    marks + n_words * threadid(),
                )
