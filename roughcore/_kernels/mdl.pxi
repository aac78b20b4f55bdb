# Fayyad and Irani (1993): split where class entropy is least, while that pays for the cut.
# Moving one row across a cut changes two terms, read from a table of k log k.

cdef struct Side:
    double bits       # rows times entropy
    int n_classes


cdef struct Counting:
    const double* k_log_k
    int32_t* left         # by class; both come zeroed, and are left so
    int32_t* right
    Py_ssize_t n_classes


cdef Side measure_side(
    Counting counting, const int32_t* labels, Py_ssize_t n, int32_t* counts, int32_t* copy
) noexcept nogil:
    """From these rows' class counts, which move to `copy` unless that is NULL."""
    cdef Side side = Side(counting.k_log_k[n], 0)
    cdef Py_ssize_t i, label
    for i in range(min(n, counting.n_classes)):
        label = i if counting.n_classes <= n else labels[i]
        if counts[label]:
            side.bits -= counting.k_log_k[counts[label]]
            side.n_classes += 1
            if copy != NULL:
                copy[label] = counts[label]
            counts[label] = 0
    return side


cdef Py_ssize_t mdl_split(
    Counting counting, const double* values, const int32_t* labels, Py_ssize_t n
) noexcept nogil:
    """The position of the accepted cut, or 0."""
    cdef const double* k_log_k = counting.k_log_k
    cdef int32_t* left = counting.left
    cdef int32_t* right = counting.right
    cdef Py_ssize_t i, best = 0
    for i in range(n):
        left[labels[i]] += 1
    cdef Side whole = measure_side(counting, labels, n, left, right)
    cdef int32_t label
    cdef double bits, least = whole.bits, class_terms = k_log_k[n] - whole.bits
    for i in range(1, n):
        label = labels[i - 1]
        class_terms += (k_log_k[left[label] + 1] - k_log_k[left[label]]) - (
            k_log_k[right[label]] - k_log_k[right[label] - 1]
        )
        left[label] += 1
        right[label] -= 1
        bits = k_log_k[i] + k_log_k[n - i] - class_terms
        if bits < least - 1e-9 * whole.bits and values[i - 1] < values[i]:
            least, best = bits, i
    for i in range(best, n - 1):
        left[labels[i]] -= 1
        right[labels[i]] += 1
    cdef Side low = measure_side(counting, labels, best, left, NULL)
    cdef Side high = measure_side(counting, labels + best, n - best, right, NULL)
    if best == 0 or whole.n_classes < 2:
        return 0

    cdef double k = whole.n_classes
    cdef double delta = k * log2(3) + log2(1 - 2 * pow(3, -k)) - (  # 3^k may overflow
        k * whole.bits / n
        - low.n_classes * low.bits / best
        - high.n_classes * high.bits / (n - best)
    )
    return best if whole.bits - low.bits - high.bits > log2(n - 1) + delta else 0


cdef void mdl_column(
    Counting counting, const double* values, const int32_t* labels, Py_ssize_t n, int32_t* stops,
    uint8_t* is_cut,
) noexcept nogil:
    cdef Py_ssize_t split, start = 0, depth = 0
    stops[0] = count_known(values, n)
    while depth >= 0:
        split = mdl_split(counting, values + start, labels + start, stops[depth] - start)
        if split:
            depth += 1
            stops[depth] = start + split
            is_cut[start + split] = True
        else:
            start = stops[depth]
            depth -= 1


def minimum_description_length(
    const double[:, ::1] values, const int32_t[:, ::1] labels, Py_ssize_t n_classes, int n_threads
):
    cdef Py_ssize_t c, n_rows = values.shape[1]
    marks = np.zeros((values.shape[0], n_rows), np.uint8)
    cdef uint8_t[:, ::1] is_cut = marks
    sizes = np.arange(n_rows + 1)
    cdef const double[::1] k_log_k = sizes * np.log2(np.maximum(sizes, 1))
    cdef int32_t[:, ::1] scratch = np.zeros((n_threads, 2 * n_classes + n_rows + 32), np.int32)
    cdef int32_t* counts
    for c in prange(values.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
        counts = &scratch[threadid(), 0]
        mdl_column(
            Counting(&k_log_k[0], counts, counts + n_classes, n_classes),
            &values[c, 0], &labels[c, 0], n_rows, counts + 2 * n_classes, &is_cut[c, 0],
        )
    return points_at(values, marks)
