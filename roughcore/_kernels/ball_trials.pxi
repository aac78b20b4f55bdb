# The search for a reduct: one granulation after another, in the same memory.

@cython.final
cdef class Trials:
    """The balls of some `attributes`, in rising order, with each of several candidates added.

    A trial counts the rows in pure balls of two or more, and those that have their ball's label.
    It gives up, with counts of -1, once the first cannot reach `least` or that of an earlier trial.
    Counts of -2 mean that it took too long to share the threads with others, and needs `as_given`.
    """

    cdef list kept_alive
    cdef PyObject** splitters  # one for each thread, or one for all
    cdef Py_ssize_t* attributes  # as given, and then each splitter's
    cdef Py_ssize_t n_attributes
    cdef int n_splitters
    cdef readonly Py_ssize_t n_cells  # of the largest trial

    def __init__(
        self, Cells grid, settings, int n_threads, report, list attributes,
        const Py_ssize_t[::1] candidates, Py_ssize_t least,
    ):
        cdef const Source* sources = grid.columns.sources
        cdef Py_ssize_t i, width = 1, n_axes = 1, n = len(attributes)
        cdef const Source* source
        cdef Splitter splitter
        self.kept_alive, self.n_attributes = [], n
        self.attributes = <Py_ssize_t*>allocate(self.kept_alive, 8 * (n + BLOCK) * (n_threads + 1))
        for i in range(candidates.shape[0]):
            width = max(width, sources[candidates[i]].n_dense + 1)
            n_axes = max(n_axes, sources[candidates[i]].n_levels)
        for i in range(n):
            self.attributes[i] = attributes[i]
            source = sources + self.attributes[i]
            width += source.n_dense + (source.coded >= 0)
            n_axes += max(source.n_levels, 1)
        self.n_cells = grid.n_rows * (width + 2)
        if settings.k == "classes":
            self.n_cells = self.n_cells * max(grid.n_classes, 2) // 2
        # Threads take trials whole, unless that would delay Ctrl-C or leave some of them idle.
        cdef bint apart = self.n_cells < LONE_CELLS and (
            candidates.shape[0] >= 4 * n_threads or self.n_cells < 4 * TEAM_CELLS
        ) and candidates.shape[0] > 1
        self.n_splitters = threads_for(self.n_cells * len(candidates), n_threads) if apart else 1
        self.splitters = <PyObject**>allocate(self.kept_alive, 8 * self.n_splitters)
        for i in range(self.n_splitters):
            splitter = Splitter(
                grid, width, n_axes, settings, 1 if apart else n_threads, None if apart else report,
                False,
            )
            splitter.most_lost, self.splitters[i] = grid.n_rows - least, <PyObject*>splitter
            self.kept_alive.append(splitter)

    cdef int count(
        self, Splitter splitter, int thread, Py_ssize_t candidate, Py_ssize_t* counts
    ) except -1 nogil:
        cdef Py_ssize_t i, n = self.n_attributes, n_agreeing = 0
        cdef Py_ssize_t* trial = self.attributes + (thread + 1) * (n + BLOCK)
        memcpy(trial, self.attributes, 8 * n)
        if candidate >= 0:
            i, n = n, n + 1
            while i and trial[i - 1] > candidate:
                trial[i] = trial[i - 1]
                i -= 1
            trial[i] = candidate
        splitter.load(trial, n)
        if not splitter.generate():
            counts[0] = counts[1] = -1 - splitter.is_too_long()
        else:
            for i in range(splitter.n_balls):
                n_agreeing += largest_class(&splitter.objects, splitter.balls[i], -1).size
            splitter.most_lost = splitter.n_lost()
            counts[0], counts[1] = splitter.n_rows - splitter.most_lost, n_agreeing
        return check_signals() if splitter.n_steps > ROUND_STEPS // 16 else 0

    def as_given(self):
        cdef Py_ssize_t counts[2]
        with nogil:
            self.count(<Splitter>self.splitters[0], 0, -1, counts)
        return counts[0], counts[1]

    def with_each(self, const Py_ssize_t[::1] candidates, Py_ssize_t[:, ::1] counts):
        cdef Py_ssize_t i, n = candidates.shape[0]
        cdef Py_ssize_t team = self.n_splitters, chunk = 1 + n // (64 * team)
        with nogil:
            if team == 1:  # a team inside a parallel loop would start threads anew
                for i in range(n):
                    self.count(<Splitter>self.splitters[0], 0, candidates[i], &counts[i, 0])
            else:
                for i in prange(n, num_threads=team, schedule="dynamic", chunksize=chunk):
                    self.count(
                        <Splitter>self.splitters[threadid()], threadid(), candidates[i],
                        &counts[i, 0],
                    )
