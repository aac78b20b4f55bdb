# Items on the grid, in the order of the leaves of a k-d tree.

cdef enum:
    N_SAMPLES = 16  # that choose a cut
    N_PARTS = 64    # that threads sort apart


cdef struct Leaves:
    const int32_t* cells  # [field][item]
    Py_ssize_t n
    Py_ssize_t n_fields
    int32_t* items
    int32_t* spare
    int32_t* cuts         # by position: how many items the cut before it parted


cdef Leaves unsorted(
    const int32_t* cells, Py_ssize_t n, Py_ssize_t n_fields, int32_t* memory
) noexcept nogil:
    """`memory` has room for three numbers an item."""
    cdef Py_ssize_t i
    for i in range(n):
        memory[i] = i
    memset(memory + 2 * n, 0, 4 * n)
    return Leaves(cells, n, n_fields, memory, memory + n, memory + 2 * n)


cdef bint differ(const Leaves* leaves, Py_ssize_t item, Py_ssize_t other) noexcept nogil:
    cdef Py_ssize_t field
    for field in range(leaves.n_fields):
        if leaves.cells[field * leaves.n + item] != leaves.cells[field * leaves.n + other]:
            return True
    return False


cdef Py_ssize_t halve(const Leaves* leaves, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Cut at the mean of the field on which a sample varies most. Returns `start` if done.

    If the sample is all one point, that point's copies are parted from the rest.
    """
    cdef Py_ssize_t field, i, n = stop - start, n_first = 0
    if n <= BLOCK:
        return start
    cdef int32_t samples[N_SAMPLES]
    cdef int32_t values[N_SAMPLES]
    cdef int32_t* items = leaves.items + start
    cdef int32_t* second = leaves.spare + start
    cdef const int32_t* cells = NULL
    cdef int64_t total, spread, widest = 0
    cdef int32_t item, mean, cut = 0
    for i in range(N_SAMPLES):
        samples[i] = items[(2 * i + 1) * n // (2 * N_SAMPLES)]
    for field in range(leaves.n_fields):
        total, spread = 0, 0
        for i in range(N_SAMPLES):
            values[i] = leaves.cells[field * leaves.n + samples[i]]
            total += values[i]
        mean = total // N_SAMPLES
        for i in range(N_SAMPLES):
            spread += max(values[i] - mean, mean - values[i])
        if spread > widest:
            cells, cut, widest = leaves.cells + field * leaves.n, mean, spread
    for i in range(n):
        item = items[i]
        items[n_first], second[i - n_first] = item, item
        n_first += cells[item] > cut if cells else differ(leaves, item, samples[0])
    memcpy(items + n_first, second, 4 * (n - n_first))
    if n_first:
        leaves.cuts[start + n_first] = n
    return start + n_first


cdef void divide(const Leaves* leaves, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t middle = halve(leaves, start, stop)
    while middle > start:
        if middle - start < stop - middle:
            divide(leaves, start, middle)
            start = middle
        else:
            divide(leaves, middle, stop)
            stop = middle
        middle = halve(leaves, start, stop)


cdef int divide_as_team(const Leaves* leaves, int n_threads, bint is_heard) except -1 nogil:
    cdef Py_ssize_t bounds[N_PARTS + 1]
    cdef Py_ssize_t i, at, step = N_PARTS // 2
    bounds[0], bounds[N_PARTS] = 0, leaves.n
    while step:
        for i in prange(N_PARTS // (2 * step), num_threads=n_threads, schedule="dynamic"):
            at = (2 * i + 1) * step
            bounds[at] = halve(leaves, bounds[at - step], bounds[at + step])
        step //= 2
        if is_heard:
            check_signals()
    for i in prange(N_PARTS, num_threads=n_threads, schedule="dynamic"):
        divide(leaves, bounds[i], bounds[i + 1])
    return 0


cdef Py_ssize_t end_of_block(
    const int32_t* cuts, Py_ssize_t start, Py_ssize_t n, Py_ssize_t least
) noexcept nogil:
    """At the greatest cut that leaves the block from `least` to BLOCK items."""
    cdef Py_ssize_t i, end = n if n - start <= BLOCK else start + least
    for i in range(end + 1, min(start + BLOCK + 1, n)):
        end = i if cuts[i] >= cuts[end] else end
    return end
