# A table's coordinates as integers, whose sums do not depend on the order of the rows.
#
# A number or a level has a dense column. But the rare levels of an attribute that has many share
# one coded column, which holds each row's axis, or -1.

cdef double SLACK = 16  # cells by which a length may be off: a pair lies exactly on its mean radius


cdef inline double rounded(double number) noexcept nogil:
    cdef double rounder = 1.5 * 2.0 ** 52  # has no room for a fraction; unlike rint, it vectorizes
    return number + rounder - rounder


@cython.final
cdef class Cells:
    """A level is rare with `rare_size` rows or fewer, among more than `few_levels`."""

    cdef Columns columns
    cdef Source decision     # its classes are numbered after the axes
    # [column][row]: the dense ones; for each coded one, whether the row's level is rare, as a
    # coordinate; the coded ones; and the labels
    cdef int32_t* cells
    cdef int32_t* labels
    cdef int32_t* rows       # of each class and rare level
    cdef Py_ssize_t* starts  # [axis], in those
    cdef Py_ssize_t* sizes   # [axis]
    cdef Py_ssize_t* places  # [axis]: its dense column, or -1
    cdef Py_ssize_t* axes    # [dense column]
    cdef list kept_alive
    cdef readonly double per_unit
    cdef readonly int32_t one  # a level's coordinate
    cdef readonly Py_ssize_t n_rows, n_axes, n_classes, n_dense, n_coded

    def __init__(self, Columns columns, decision, Py_ssize_t few_levels, Py_ssize_t rare_size):
        cdef Columns labels = Columns([decision], columns.n_rows)
        cdef Py_ssize_t j, axis, n_levels = columns.n_axes + labels.n_axes
        cdef Source* source
        self.columns, self.decision, self.kept_alive = columns, labels.sources[0], [labels]
        self.n_rows, self.n_axes, self.n_classes = columns.n_rows, columns.n_axes, labels.n_axes
        self.decision.first_axis = self.n_axes
        self.starts = <Py_ssize_t*>allocate(self.kept_alive, 32 * n_levels)
        self.sizes, self.places = self.starts + n_levels, self.starts + 2 * n_levels
        self.axes = self.starts + 3 * n_levels
        for j in range(columns.n_columns):
            source = columns.sources + j
            if source.n_levels > few_levels:
                self.count_levels(source)
            source.first_dense, source.coded = self.n_dense, -1
            for axis in range(source.first_axis, source.first_axis + max(source.n_levels, 1)):
                if source.n_levels > few_levels and self.sizes[axis] <= rare_size:
                    self.places[axis], source.coded = -1, self.n_coded
                else:
                    self.places[axis], self.axes[self.n_dense] = self.n_dense, axis
                    self.n_dense += 1
            source.n_dense = self.n_dense - source.first_dense
            self.n_coded += source.coded >= 0

    def count_rare_in_balls(self, const Py_ssize_t[::1] ball_of, Py_ssize_t n_balls):
        """The fields of `RareLevels`, with numbers of rows for the coordinates."""
        cdef Py_ssize_t axis, at, ball, n = 0
        found = [np.empty(self.n_axes + last, np.intp) for last in (0, 1)]
        found += [np.empty(self.n_coded * self.n_rows, np.intp) for _ in range(2)]
        cdef Py_ssize_t[::1] places = found[0], starts = found[1], balls = found[2]
        cdef Py_ssize_t[::1] counts = found[3], last_at = np.full(n_balls, -1, np.intp)
        for axis in range(self.n_axes):
            places[axis], starts[axis] = self.places[axis], n
            for at in range(self.sizes[axis] if places[axis] < 0 else 0):
                ball = ball_of[self.rows[self.starts[axis] + at]]
                if last_at[ball] < starts[axis]:
                    balls[n], counts[n], last_at[ball], n = ball, 0, n, n + 1
                counts[last_at[ball]] += 1
        starts[self.n_axes] = n
        return found[0], found[1], found[2][:n].copy(), found[3][:n]

    def place(self, lows, divisors, double per_unit, int n_threads):
        """Numbers become (value - low) / divisor * per_unit, and a level is per_unit."""
        cdef const double* low_of = self.columns.as_doubles(lows)
        cdef const double* divisor_of = self.columns.as_doubles(divisors)
        cdef Py_ssize_t j, n = self.n_rows, width = self.n_dense + 2 * self.n_coded
        cdef const Source* source
        self.per_unit, self.one = per_unit, <int32_t>min(rounded(per_unit), 2.0 ** 30)
        self.cells = <int32_t*>allocate(self.kept_alive, 4 * n * (width + 2 + self.n_coded))
        self.labels, self.rows = self.column(width), self.column(width + 1)
        n_threads = threads_for_pass(n, width, n_threads)
        cdef Py_ssize_t chunk = 1 + self.columns.n_columns // (8 * n_threads)
        for j in prange(
            -1, self.columns.n_columns, nogil=True, num_threads=n_threads, schedule="dynamic",
            chunksize=chunk,
        ):
            source = &self.decision if j < 0 else self.columns.sources + j
            if j < 0:
                self.count_levels(source)
                read_codes(source, n, self.labels)
                self.group_rows(source, self.labels, self.n_axes, 0)
            elif source.n_levels:
                self.place_levels(source)
            else:
                self.place_numbers(source, low_of[source.first_axis], divisor_of[source.first_axis])

    cdef inline int32_t* column(self, Py_ssize_t number) noexcept nogil:
        return self.cells + number * self.n_rows

    cdef inline Py_ssize_t coded_column(self, const Source* source) noexcept nogil:
        return self.n_dense + self.n_coded + source.coded

    cdef void count_levels(self, const Source* source) noexcept nogil:
        cdef int32_t codes[STRETCH]
        cdef Py_ssize_t* sizes = self.sizes + source.first_axis
        cdef Py_ssize_t i, n, start = 0
        memset(sizes, 0, 8 * source.n_levels)
        while start < self.n_rows:
            n = read_stretch(source, start, self.n_rows, codes)
            for i in range(n):
                sizes[codes[i]] += 1
            start += n

    cdef void group_rows(
        self, const Source* source, const int32_t* codes, Py_ssize_t offset, Py_ssize_t end
    ) noexcept nogil:
        """From `end` on. A code plus the offset is an axis, unless it is -1."""
        cdef Py_ssize_t* starts = self.starts + offset
        cdef Py_ssize_t i
        for i in range(source.first_axis, source.first_axis + source.n_levels):
            end += self.sizes[i]
            self.starts[i] = end
        for i in reversed(range(self.n_rows)):
            if codes[i] >= 0:
                starts[codes[i]] -= 1
                self.rows[starts[codes[i]]] = i

    cdef void place_levels(self, const Source* source) noexcept nogil:
        cdef int32_t codes[STRETCH]
        cdef int32_t* target
        cdef int32_t level, size, one = self.one
        cdef Py_ssize_t i, n, axis, column, start = 0
        for column in range(source.first_dense, source.first_dense + source.n_dense):
            self.sizes[self.axes[column]] = 0
        while start < self.n_rows:
            n = read_stretch(source, start, self.n_rows, codes)
            for column in range(source.first_dense, source.first_dense + source.n_dense):
                target, size = self.column(column) + start, 0
                level = self.axes[column] - source.first_axis
                for i in range(n):
                    size += codes[i] == level
                    target[i] = one if codes[i] == level else 0
                self.sizes[self.axes[column]] += size
            for i in range(n if source.coded >= 0 else 0):
                axis = source.first_axis + codes[i]
                axis = axis if self.places[axis] < 0 else -1
                self.column(self.coded_column(source))[start + i] = axis
                self.column(self.n_dense + source.coded)[start + i] = one * (axis >= 0)
            start += n
        if source.coded >= 0:
            target = self.column(self.coded_column(source))
            self.group_rows(source, target, 0, (source.coded + 1) * self.n_rows)

    cdef void place_numbers(self, const Source* source, double low, double divisor) noexcept nogil:
        cdef double scratch[STRETCH]
        cdef const double* values
        cdef int32_t* target = self.column(source.first_dense)
        cdef double per_unit = self.per_unit
        cdef Py_ssize_t i, n, start = 0
        while start < self.n_rows:
            n = min(self.n_rows - start, <Py_ssize_t>STRETCH)
            values = read(source, start, n, scratch)
            for i in range(n):
                target[start + i] = <int32_t>rounded((values[i] - low) / divisor * per_unit)
            start += n
