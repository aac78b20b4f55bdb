# From a table's numbers to the values of axes: their ranges, their scale and their missing values.

cdef enum:
    RANGE_LANES = 16


cdef bint find_range(const double* values, Py_ssize_t n, double* low, double* high) noexcept nogil:
    """Of the known values; from 0 to 0 if there are none. Returns whether any is missing."""
    cdef double lows[RANGE_LANES]
    cdef double highs[RANGE_LANES]
    cdef double value
    cdef int64_t n_missing = 0
    cdef Py_ssize_t block, i
    for i in range(RANGE_LANES):
        lows[i], highs[i] = INFINITY, -INFINITY
    for block in range((n + RANGE_LANES - 1) // RANGE_LANES):
        for i in range(min(n - block * RANGE_LANES, <Py_ssize_t>RANGE_LANES)):
            value = values[block * RANGE_LANES + i]
            lows[i] = value if value < lows[i] else lows[i]
            highs[i] = value if value > highs[i] else highs[i]
            n_missing += value != value
    for i in range(RANGE_LANES):
        lows[0], highs[0] = min(lows[0], lows[i]), max(highs[0], highs[i])
    low[0], high[0] = lows[0] if n_missing < n else 0, highs[0] if n_missing < n else 0
    return n_missing > 0


cdef void settle_axis(
    double* values, Py_ssize_t n, uint8_t* kind, double* low, double* span, bint scales,
    double largest,
) noexcept nogil:
    """A value beyond the largest makes the span infinite."""
    cdef double least, most, divisor
    cdef Py_ssize_t row
    if find_range(values, n, &least, &most):
        kind[0] = GAPPED
    low[0], span[0] = least, most - least
    if max(-least, most) > largest:
        span[0] = INFINITY
        return
    if scales and kind[0] != NOMINAL:
        divisor = most - least if most > least else 1
        low[0], span[0] = 0, most > least
        for row in range(n):
            values[row] = (values[row] - least) / divisor
    for row in range(n if kind[0] == GAPPED else 0):
        values[row] = values[row] if values[row] < MISSING_VALUE else MISSING_VALUE


def settle_axes(
    double[:, ::1] values,
    uint8_t[::1] kinds,
    double[::1] lows,
    double[::1] spans,
    bint scales,
    double largest,
    int n_threads,
):
    """Find the ranges, scale numbers to run from 0 to 1, and mark and fill gaps; all in place.

    Returns the first axis with a value beyond the largest, if there is one.
    """
    cdef Py_ssize_t a, n_rows = values.shape[1]
    if values.shape[0] * n_rows < 4 * THREADED_CELLS:
        n_threads = 1
    for a in prange(values.shape[0], nogil=True, num_threads=n_threads, schedule="static"):
        settle_axis(&values[a, 0], n_rows, &kinds[a], &lows[a], &spans[a], scales, largest)
    for a in range(values.shape[0]):
        if spans[a] == INFINITY:
            return a
    return None
