# Fayyad and Irani (1993): split where class entropy is least, while that pays for the cut.
# Moving one row across a cut changes two terms, read from a table of k log k.

cdef struct Side:
    double bits       # rows times entropy
    int n_classes


cdef Side measure_side(
    const int32_t* labels, Py_ssize_t n, const double* k_log_k, int32_t* counts
) noexcept nogil:
    """`counts` comes zeroed, and is left so."""
    cdef Side side = Side(k_log_k[n], 0)
    cdef Py_ssize_t i
    for i in range(n):
        counts[labels[i]] += 1
    for i in range(n):
        if counts[labels[i]]:
            side.bits -= k_log_k[counts[labels[i]]]
            side.n_classes += 1
            counts[labels[i]] = 0
    return side


cdef Py_ssize_t mdl_split(
    const double* values, const int32_t* labels, Py_ssize_t n, const double* k_log_k,
    int32_t* left, int32_t* right,
) noexcept nogil:
    """The position of the accepted cut, or 0."""
    cdef Side whole = measure_side(labels, n, k_log_k, left)
    if whole.n_classes < 2:
        return 0
    cdef Py_ssize_t i, best = 0
    cdef int32_t label
    cdef double bits, least = whole.bits, class_terms = k_log_k[n] - whole.bits
    for i in range(n):
        right[labels[i]] += 1
    for i in range(1, n):
        label = labels[i - 1]
        class_terms += (k_log_k[left[label] + 1] - k_log_k[left[label]]) - (
            k_log_k[right[label]] - k_log_k[right[label] - 1]
        )
        left[label] += 1
        right[label] -= 1
        bits = k_log_k[i] + k_log_k[n - i] - class_terms
        if (values[i - 1] < values[i]) & (bits < least - 1e-9 * whole.bits):
            least, best = bits, i
    for i in range(n):
        left[labels[i]] = right[labels[i]] = 0
    if best == 0:
        return 0

    cdef Side low = measure_side(labels, best, k_log_k, left)
    cdef Side high = measure_side(labels + best, n - best, k_log_k, left)
    cdef double k = whole.n_classes
    cdef double delta = k * log2(3) + log2(1 - 2 * pow(3, -k)) - (  # 3^k may overflow
        k * whole.bits / n
        - low.n_classes * low.bits / best
        - high.n_classes * high.bits / (n - best)
    )
    return best if whole.bits - low.bits - high.bits > log2(n - 1) + delta else 0


def minimum_description_length(
    const double[:, ::1] values, const int32_t[:, ::1] labels, Py_ssize_t n_classes
):
    marks = np.zeros((values.shape[0], values.shape[1]), np.uint8)
    cdef uint8_t[:, ::1] is_cut = marks
    sizes = np.arange(values.shape[1] + 1)
    cdef const double[::1] k_log_k = sizes * np.log2(np.maximum(sizes, 1))
    cdef int32_t[:, ::1] counts = np.zeros((2, n_classes), np.int32)
    cdef int32_t[::1] stops = np.empty(values.shape[1] + 1, np.int32)
    cdef Py_ssize_t c, start, split, depth
    with nogil:
        for c in range(values.shape[0]):
            start, depth = 0, 0
            stops[0] = count_known(&values[c, 0], values.shape[1])
            while depth >= 0:
                split = mdl_split(
                    &values[c, start], &labels[c, start], stops[depth] - start, &k_log_k[0],
                    &counts[0, 0], &counts[1, 0],
                )
                if split:
                    depth += 1
                    stops[depth] = start + split
                    is_cut[c, start + split] = True
                else:
                    start = stops[depth]
                    depth -= 1
    return points_at(values, marks)
