# Trying many more axes on a short list of pairs, which spares a tree for each.

def pairs_left(
    const double[:, ::1] values,
    const uint8_t[::1] kinds,
    const Py_ssize_t[::1] axes,
    const int32_t[::1] rows,
    const int64_t[::1] starts,
    const int32_t[::1] partners,
    const double[::1] rooms,
    int64_t[:, ::1] counts,
    int n_threads,
):
    """For each axis: the rows that keep a partner, and the pairs, whose gap fits their room."""
    cdef Py_ssize_t a, i, pair
    cdef int64_t n_left, n_rows, n_pairs
    cdef const double* cells
    cdef double apart, own
    if axes.shape[0] * partners.shape[0] < THREADED_ROWS * 16:
        n_threads = 1
    for a in prange(axes.shape[0], nogil=True, num_threads=n_threads, schedule="static"):
        cells, apart = &values[axes[a], 0], apart_from(<Kind>kinds[axes[a]])
        n_rows = n_pairs = 0
        for i in range(rows.shape[0]):
            own, n_left = cells[rows[i]], 0
            for pair in range(starts[i], starts[i + 1]):
                n_left = n_left + (gap_between(own, cells[partners[pair]], apart) <= rooms[pair])
            n_rows, n_pairs = n_rows + (n_left > 0), n_pairs + n_left
        counts[a, 0], counts[a, 1] = n_rows, n_pairs


def gaps(
    const double[::1] cells, uint8_t kind, const int32_t[::1] rows, const int32_t[::1] partners
):
    found = np.empty(rows.shape[0])
    cdef double[::1] out = found
    cdef Py_ssize_t pair
    for pair in range(rows.shape[0]):
        out[pair] = gap_between(cells[rows[pair]], cells[partners[pair]], apart_from(<Kind>kind))
    return found
