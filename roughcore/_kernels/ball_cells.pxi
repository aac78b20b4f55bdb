# A table's coordinates as integers, whose sums do not depend on the order of the rows.

cdef double SLACK = 16  # cells by which a length may be off: a pair lies exactly on its mean radius


cdef inline double rounded(double number) noexcept nogil:
    cdef double rounder = 1.5 * 2.0 ** 52  # has no room for a fraction; unlike rint, it vectorizes
    return number + rounder - rounder


@cython.final
cdef class Cells:
    """Numbers become (value - low) / divisor * per_unit, and a level is per_unit on its axis."""

    cdef Columns columns
    cdef Source decision  # its classes are numbered after the axes
    cdef int32_t* cells   # [axis][row]
    cdef int32_t* sizes   # of each level and class
    cdef int32_t* labels
    cdef int32_t* rows    # by label
    cdef int32_t* class_starts
    cdef list kept_alive
    cdef double per_unit
    cdef Py_ssize_t n_rows, n_axes, n_classes

    def __init__(
        self,
        Columns columns,
        decision,
        const double[::1] lows,
        const double[::1] divisors,
        double per_unit,
        int n_threads,
    ):
        cdef Columns labels = Columns([decision], columns.n_rows)
        cdef Py_ssize_t j, axis, n = columns.n_rows
        self.columns, self.decision, self.kept_alive = columns, labels.sources[0], [labels]
        self.n_rows, self.n_axes, self.n_classes = n, columns.n_axes, labels.n_axes
        self.per_unit, self.decision.first_axis = per_unit, self.n_axes
        self.cells = <int32_t*>allocate(
            self.kept_alive, 4 * ((self.n_axes + 2) * n + self.n_axes + 2 * self.n_classes)
        )
        self.labels = self.cells + self.n_axes * n
        self.rows, self.sizes = self.labels + n, self.labels + 2 * n
        self.class_starts = self.sizes + self.n_axes + self.n_classes
        n_threads = threads_for(self.n_axes * n // 8, n_threads)
        cdef Py_ssize_t chunk = 1 + columns.n_columns // (8 * n_threads)
        for j in prange(
            -1, columns.n_columns, nogil=True, num_threads=n_threads, schedule="dynamic",
            chunksize=chunk,
        ):
            if j < 0:
                self.group_rows()
            elif columns.sources[j].n_levels:
                self.place_levels(columns.sources + j)
            else:
                axis = columns.sources[j].first_axis
                self.place_numbers(columns.sources + j, lows[axis], divisors[axis])

    cdef inline int32_t* on_axis(self, Py_ssize_t axis) noexcept nogil:
        return self.cells + axis * self.n_rows

    cdef void group_rows(self) noexcept nogil:
        cdef int32_t* sizes = self.sizes + self.n_axes
        cdef int32_t* starts = self.class_starts
        cdef int32_t* labels = self.labels
        cdef Py_ssize_t i, end = 0
        read_codes(&self.decision, self.n_rows, labels)
        memset(sizes, 0, 4 * self.n_classes)
        for i in range(self.n_rows):
            sizes[labels[i]] += 1
        for i in range(self.n_classes):
            end += sizes[i]
            starts[i] = end
        for i in reversed(range(self.n_rows)):
            starts[labels[i]] -= 1
            self.rows[starts[labels[i]]] = i

    cdef void place_levels(self, const Source* source) noexcept nogil:
        cdef int32_t* codes = self.on_axis(source.first_axis)  # until its own turn, the last
        cdef int32_t* target
        cdef int32_t level, size, one = <int32_t>rounded(self.per_unit)
        cdef Py_ssize_t i, n = self.n_rows
        read_codes(source, n, codes)
        for level in reversed(range(source.n_levels)):
            target, size = self.on_axis(source.first_axis + level), 0
            for i in range(n):
                size += codes[i] == level
                target[i] = one if codes[i] == level else 0
            self.sizes[source.first_axis + level] = size

    cdef void place_numbers(self, const Source* source, double low, double divisor) noexcept nogil:
        cdef double scratch[STRETCH]
        cdef const double* values
        cdef int32_t* target = self.on_axis(source.first_axis)
        cdef double per_unit = self.per_unit
        cdef Py_ssize_t i, n, start = 0
        while start < self.n_rows:
            n = min(self.n_rows - start, <Py_ssize_t>STRETCH)
            values = read(source, start, n, scratch)
            for i in range(n):
                target[start + i] = <int32_t>rounded((values[i] - low) / divisor * per_unit)
            start += n
