# A table's columns, read where they lie, as coordinates: one axis for a number, one for each level.

cdef enum:
    STRETCH = 512  # cells that are read at a time

cdef enum Form:
    FLOAT64, FLOAT32, UINT8, UINT16, INT32, INT64

ctypedef fused stored_t:
    float
    uint8_t
    uint16_t
    int32_t
    int64_t

cdef dict FORMS = {np.dtype(name): form for form, name in enumerate("f8 f4 u1 u2 i4 i8".split())}


cdef struct Source:
    const void* data
    Form form
    const double* numbers  # that the codes stand for, or NULL
    Py_ssize_t n_numbers   # which is the code of a gap
    bint has_gaps
    double filling
    Py_ssize_t first_axis
    Py_ssize_t n_levels    # 0 if numeric
    # Set by `Cells`: its columns there.
    Py_ssize_t first_dense
    Py_ssize_t n_dense
    Py_ssize_t coded       # the number of its column of rare levels, or -1


cdef inline void widen(const stored_t* cells, Py_ssize_t n, double* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = cells[i]


cdef const double* read(
    const Source* source, Py_ssize_t start, Py_ssize_t n, double* scratch
) noexcept nogil:
    """Numbers with the gaps filled, or a nominal column's codes."""
    cdef const double* values = scratch
    cdef double filling = source.filling
    cdef Py_ssize_t i, code
    if source.numbers:
        for i in range(n):
            code = (<const uint8_t*>source.data)[start + i]
            scratch[i] = source.numbers[code] if code < source.n_numbers else filling
        return scratch
    if source.form == FLOAT64:
        values = <const double*>source.data + start
    elif source.form == FLOAT32:
        widen(<const float*>source.data + start, n, scratch)
    elif source.form == UINT8:
        widen(<const uint8_t*>source.data + start, n, scratch)
    elif source.form == UINT16:
        widen(<const uint16_t*>source.data + start, n, scratch)
    elif source.form == INT32:
        widen(<const int32_t*>source.data + start, n, scratch)
    else:
        widen(<const int64_t*>source.data + start, n, scratch)
    if not source.has_gaps:
        return values
    for i in range(n):
        scratch[i] = values[i] if values[i] == values[i] else filling
    return scratch


cdef Py_ssize_t read_stretch(
    const Source* source, Py_ssize_t start, Py_ssize_t stop, int32_t* codes
) noexcept nogil:
    """Returns how many codes it read."""
    cdef double scratch[STRETCH]
    cdef Py_ssize_t i, n = min(stop - start, <Py_ssize_t>STRETCH)
    cdef const double* values = read(source, start, n, scratch)
    for i in range(n):
        codes[i] = <int32_t>values[i]
    return n


cdef void read_codes(const Source* source, Py_ssize_t n_rows, int32_t* codes) noexcept nogil:
    cdef Py_ssize_t start = 0
    while start < n_rows:
        start += read_stretch(source, start, n_rows, codes + start)


cdef inline int64_t in_order(int64_t bits) noexcept nogil:
    """Between a double's bits and an integer that sorts as it does, whose extremes vectorize."""
    return bits ^ <int64_t>(<uint64_t>(bits >> 63) >> 1)


cdef void find_extremes(
    const Source* source, Py_ssize_t n_rows, double* low, double* high
) noexcept nogil:
    cdef double scratch[STRETCH]
    cdef const double* values
    cdef int64_t bits, least = INT64_MAX, most = INT64_MIN
    cdef Py_ssize_t i, n, start = 0
    while start < n_rows:
        n = min(n_rows - start, <Py_ssize_t>STRETCH)
        values = read(source, start, n, scratch)
        for i in range(n):
            memcpy(&bits, values + i, 8)
            least, most = min(least, in_order(bits)), max(most, in_order(bits))
        start += n
    least, most = in_order(least), in_order(most)
    memcpy(low, &least, 8)
    memcpy(high, &most, 8)


@cython.final
cdef class Columns:
    """`nominal` lists the nominal ones, and `gapped` the numeric ones that wait for `fill`."""

    cdef Source* sources
    cdef list kept_alive
    cdef readonly list nominal, gapped
    cdef readonly Py_ssize_t n_columns, n_numeric, n_rows, n_axes

    def __init__(self, list columns, Py_ssize_t n_rows):
        cdef Source* source
        cdef Py_ssize_t j
        self.kept_alive, self.nominal, self.gapped = [columns], [], []
        self.n_columns, self.n_rows = len(columns), n_rows
        self.sources = <Source*>allocate(self.kept_alive, len(columns) * sizeof(Source))
        for j in range(self.n_columns):
            _, kind, data, levels, has_missing = <tuple>columns[j]
            source = self.sources + j
            source[0] = Source(NULL, FLOAT64, NULL, 0, False, 0, self.n_axes, 0, 0, 0, -1)
            form = FORMS.get(data.dtype)
            if kind == "nominal":
                source.n_levels = len(levels) + has_missing
                self.nominal.append(j)
            else:
                if levels is not None and form == UINT8:
                    source.numbers, source.n_numbers = self.as_doubles(levels), len(levels)
                elif levels is not None:
                    data, form = columns[j].values(), None
                if has_missing:
                    source.has_gaps = True
                    self.gapped.append(j)
            if form is None:
                source.data = self.as_doubles(data)
            else:
                source.data, source.form = address_of(data), form
            self.n_axes += max(source.n_levels, 1)
        self.n_numeric = self.n_columns - len(self.nominal)

    cdef const double* as_doubles(self, cells) except? NULL:
        cells = np.ascontiguousarray(cells, float)
        self.kept_alive.append(cells)
        return <const double*>address_of(cells)

    def fill(self, list fillings):
        cdef Py_ssize_t i
        for i in range(len(self.gapped)):
            self.sources[<Py_ssize_t>self.gapped[i]].filling = fillings[i]

    def values(self, Py_ssize_t j):
        """Numbers with the gaps filled, or codes."""
        found = np.empty(self.n_rows)
        cdef double* out = <double*>address_of(found)
        memmove(out, read(self.sources + j, 0, self.n_rows, out), 8 * self.n_rows)
        return found

    def find_ranges(self, double[:, ::1] ranges, double largest, int n_threads):
        """Each axis's least value and its span. Returns the first column beyond `largest`."""
        cdef Py_ssize_t j, axis
        cdef const Source* source
        n_threads = threads_for_pass(self.n_rows, self.n_columns, n_threads)
        for j in prange(self.n_columns, nogil=True, num_threads=n_threads, schedule="static"):
            source = self.sources + j
            for axis in range(source.first_axis, source.first_axis + source.n_levels):
                ranges[0, axis], ranges[1, axis] = 0, 1
            if not source.n_levels:
                axis = source.first_axis
                find_extremes(source, self.n_rows, &ranges[0, axis], &ranges[1, axis])
        for j in range(self.n_columns):
            axis = self.sources[j].first_axis
            if not -largest <= ranges[0, axis] <= ranges[1, axis] <= largest:
                return j
            ranges[1, axis] -= ranges[0, axis]
