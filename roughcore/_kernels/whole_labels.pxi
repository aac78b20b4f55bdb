# Labels that are floats or lie apart in memory, as the integers that the counting takes.

ctypedef fused Number:
    float
    double
    int64_t


cdef inline bint copy_strip(
    const Number* values, Py_ssize_t step, Py_ssize_t n, int32_t* whole
) noexcept nogil:
    """Whether some value changed."""
    cdef Py_ssize_t i
    cdef int64_t bits, changed = 0
    cdef double shifted
    for i in range(n):
        if Number is int64_t:
            bits = values[i * step]
            changed |= <int32_t>bits ^ bits
        else:
            # The sum has the integer in its low bits. A cast would need a branch for NaN.
            shifted = values[i * step] + <double>(<int64_t>3 << 51)
            memcpy(&bits, &shifted, 8)
            changed |= <double><int32_t>bits != values[i * step]
        whole[i] = <int32_t>bits
    return changed != 0


cdef copy_whole(const Number[:] labels):
    result = np.empty(labels.shape[0], np.int32)
    cdef int32_t[::1] whole = result
    cdef Py_ssize_t at = 0, n = labels.shape[0]
    cdef Py_ssize_t step = labels.strides[0] // <Py_ssize_t>sizeof(Number)
    cdef bint changed = False
    with nogil:
        while at < n and not changed:
            if step == 1:  # a constant, so that the loop is vectorized
                changed = copy_strip(&labels[at], 1, min(n - at, STRIP), &whole[at])
            else:
                changed = copy_strip(&labels[at], step, min(n - at, STRIP), &whole[at])
            at += STRIP
    return None if changed else result


def small_integers(labels):
    """Aligned float32, float64 or int64 as int32; None unless all are whole numbers that fit."""
    if labels.dtype.kind == "i":
        return copy_whole[int64_t](labels)
    return copy_whole[float](labels) if labels.itemsize == 4 else copy_whole[double](labels)
