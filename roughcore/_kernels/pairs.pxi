# The clauses of all pairs of rows that share a block and differ in label.
#
# Rows are stored as bit planes: plane p holds bit p of every attribute's code. A pair's clause is
# then the OR over planes of an XOR, which is a handful of vector instructions for eight pairs.

cdef enum:
    N_SLICES = 64
    ROWS_TOGETHER = 16    # rows with the same partners read each stretch of them from cache


cdef struct Pairs:
    const uint64_t* planes     # (n_words, n_planes + tolerant, stride); the extra one is "known"
    Py_ssize_t n_planes
    Py_ssize_t stride
    bint tolerant
    const int32_t* first_partner
    const int32_t* stop_partner
    const int32_t* rows
    const int32_t* labels
    const uint64_t* allowed    # by row, the labels that it need not be told apart from; or NULL
    Py_ssize_t allowed_words


cdef inline void compare(
    const Pairs* pairs, Py_ssize_t n_words, Py_ssize_t row, Py_ssize_t partner, Py_ssize_t n,
    uint64_t* batch,
) noexcept nogil:
    """Write the clauses of one row with n partners, each tagged with the two positions."""
    cdef Py_ssize_t w, _, j, stride = pairs.stride, n_planes = pairs.n_planes
    cdef const uint64_t* planes
    cdef const uint64_t* plane
    cdef bint tolerant = pairs.tolerant
    cdef lanes_t differ, next_differ  # two vectors at a time halve the overhead of the plane loop
    for w in range(n_words):
        j, planes = 0, pairs.planes + w * (n_planes + tolerant) * stride
        while j < n:
            plane = planes
            differ = next_differ = splat(0)
            for _ in range(n_planes):
                differ = differ | (splat(plane[row]) ^ load(plane + partner + j))
                next_differ = next_differ | (splat(plane[row]) ^ load(plane + partner + j + LANES))
                plane += stride
            if tolerant:
                differ = differ & splat(plane[row]) & load(plane + partner + j)
                next_differ = next_differ & splat(plane[row]) & load(plane + partner + j + LANES)
            store(batch + w * STRIDE + j, differ)
            store(batch + w * STRIDE + j + LANES, next_differ)
            j += 2 * LANES
    for j in range(n):
        batch[n_words * STRIDE + j] = (row << 32) + partner + j


cdef void keep_new(
    const Pairs* pairs, const Index* index, uint64_t* batch, Py_ssize_t n, Buffer* found
) noexcept nogil:
    """Append what is needed and not absorbed: the clause's words, then its two rows in one."""
    cdef Py_ssize_t i, w, first, second, n_words = index.n_words
    cdef uint64_t anything
    cdef uint64_t* entry
    for i in range(sift(index, batch, n)):
        first, second = batch[n_words * STRIDE + i] >> 32, <uint32_t>batch[n_words * STRIDE + i]
        if pairs.tolerant:
            anything = 0
            for w in range(n_words):
                anything |= batch[w * STRIDE + i]
            if anything == 0 or (allows(pairs, first, second) and allows(pairs, second, first)):
                continue
        if has_subset(index, batch + i, STRIDE, index.n_clauses):
            continue
        entry = <uint64_t*>append(found, 8 * (n_words + 1))
        if entry == NULL:
            return
        for w in range(n_words):
            entry[w] = batch[w * STRIDE + i]
        (<int32_t*>(entry + n_words))[0] = pairs.rows[first]
        (<int32_t*>(entry + n_words))[1] = pairs.rows[second]


cdef inline bint allows(const Pairs* pairs, Py_ssize_t first, Py_ssize_t second) noexcept nogil:
    return has_bit(pairs.allowed + pairs.rows[first] * pairs.allowed_words, pairs.labels[second])


cdef void scan_slice(
    const Pairs* pairs, const Index* index, Py_ssize_t start, Py_ssize_t stop,
    Buffer* scratch, Buffer* found,
) noexcept nogil:
    cdef uint64_t* batch = <uint64_t*>reserve(scratch, 8 * STRIDE * (index.n_words + 1))
    cdef Py_ssize_t row, last, partner, n, n_batched = 0
    if batch == NULL:
        return
    while start < stop:
        partner, last = pairs.first_partner[start], start + 1
        while last < min(stop, start + ROWS_TOGETHER) and pairs.first_partner[last] == partner:
            last += 1
        while partner < pairs.stop_partner[start]:
            n = min(pairs.stop_partner[start] - partner, BATCH)
            for row in range(start, last):
                if n_batched + n > BATCH:
                    keep_new(pairs, index, batch, n_batched, found)
                    n_batched = 0
                compare(pairs, index.n_words, row, partner, n, batch + n_batched)
                n_batched += n
            partner += n
        start = last
    keep_new(pairs, index, batch, n_batched, found)


cdef void fill_planes(
    const Pairs* pairs, const Column* columns, const Py_ssize_t* attributes,
    Py_ssize_t n_attributes, Py_ssize_t start, Py_ssize_t n,
) noexcept nogil:
    cdef uint32_t codes[BATCH]
    cdef Py_ssize_t a, p, i
    cdef uint64_t* plane
    cdef Column column
    for a in range(n_attributes):
        column = columns[attributes[a]]
        for i in range(n):
            codes[i] = code_at(column, pairs.rows[start + i])
        plane = <uint64_t*>pairs.planes + start
        plane += (a >> 6) * (pairs.n_planes + pairs.tolerant) * pairs.stride
        for p in range(pairs.n_planes):
            if (column.n_codes - 1) >> p:
                for i in range(n):
                    plane[i] |= <uint64_t>((codes[i] >> p) & 1) << (a & 63)
            plane += pairs.stride
        if pairs.tolerant:
            for i in range(n):
                plane[i] |= <uint64_t>(codes[i] != column.missing) << (a & 63)


cdef class PairScanner:
    """The conflicts of a partition, compared on some attributes.

    With `allowed`, missing values match anything, and a pair is passed over if it has no
    difference or if each row allows the other's label.
    """

    cdef Pairs pairs
    cdef const uint64_t[::1] planes
    cdef const int32_t[::1] rows, labels
    cdef const int32_t[:, ::1] partners
    cdef const uint64_t[:, ::1] allowed
    cdef readonly object pairs_before   # for each position, and then in all

    def __init__(
        self, CodeMatrix matrix, partition, const Py_ssize_t[::1] attributes, allowed,
        int n_threads,
    ):
        partners = partition.partners()
        self.pairs_before = np.zeros(partition.n_rows + 1, np.int64)
        np.cumsum(partners[1] - partners[0], out=self.pairs_before[1:])
        self.rows, self.labels, self.partners = partition.rows, partition.labels, partners
        cdef Py_ssize_t a, start, n_rows = partition.n_rows, n_attributes = attributes.shape[0]
        cdef Pairs* pairs = &self.pairs
        for a in range(n_attributes):
            while (matrix.columns[attributes[a]].n_codes - 1) >> pairs.n_planes:
                pairs.n_planes += 1
        if allowed is not None:
            self.allowed = allowed
            pairs.tolerant, pairs.allowed = True, &self.allowed[0, 0]
            pairs.allowed_words = self.allowed.shape[1]
        pairs.stride = n_rows + PADDING
        self.planes = np.zeros(
            (n_attributes // 64 + 1) * (pairs.n_planes + pairs.tolerant) * pairs.stride + 1,
            np.uint64,
        )
        cdef const Py_ssize_t* chosen
        with cython.boundscheck(False):  # there may be no rows, or no attributes
            pairs.rows, pairs.labels, chosen = &self.rows[0], &self.labels[0], &attributes[0]
            pairs.first_partner, pairs.stop_partner = &self.partners[0, 0], &self.partners[1, 0]
        pairs.planes = &self.planes[0]
        if n_rows < 4 * BATCH:
            n_threads = 1
        for start in prange(0, n_rows, BATCH, nogil=True, num_threads=n_threads):
            fill_planes(
                pairs, matrix.columns, chosen, n_attributes, start, min(n_rows - start, BATCH)
            )

    def scan(self, Py_ssize_t start, Py_ssize_t stop, SubsetIndex known, int n_threads):
        """The clauses of these positions that `known` does not absorb, and the rows of each."""
        cdef const int64_t[::1] before = self.pairs_before
        cdef int64_t n_pairs = before[stop] - before[start]
        cdef Py_ssize_t s, n_slices = min(n_pairs // 4096 + 1, N_SLICES)
        cdef Py_ssize_t bounds[N_SLICES + 1]
        bounds[0] = start
        for s in range(1, n_slices + 1):
            bounds[s] = bounds[s - 1]
            while before[bounds[s]] - before[start] < n_pairs * s // n_slices:
                bounds[s] += 1
        n_threads = min(n_threads, n_slices)
        cdef Buffers scratch = Buffers(n_threads), found = Buffers(n_slices)
        for s in prange(n_slices, nogil=True, num_threads=n_threads, schedule="dynamic"):
            scan_slice(
                &self.pairs, &known.index, bounds[s], bounds[s + 1],
                &scratch.items[threadid()], &found.items[s],
            )
        scratch.check()
        found.check()
        entries = found.drain(np.uint64).reshape(-1, known.index.n_words + 1)
        n_words = known.index.n_words
        return entries[:, :n_words], entries[:, n_words:].view(np.int32)


def clauses_of(
    CodeMatrix matrix, const int32_t[:, ::1] row_pairs, bint tolerant, int n_threads
):
    """The clause of each listed pair of rows, over all attributes."""
    cdef Py_ssize_t start, stop, i, a, n = row_pairs.shape[0]
    result = np.zeros((n, max(1, (matrix.n_columns + 63) // 64)), np.uint64)
    cdef uint64_t[:, ::1] clauses = result
    cdef Column column
    cdef uint32_t first, second
    if n < 4 * BATCH:
        n_threads = 1
    for start in prange(0, n, BATCH, nogil=True, num_threads=n_threads):
        stop = min(start + BATCH, n)
        for a in range(matrix.n_columns):
            column = matrix.columns[a]
            for i in range(start, stop):
                first = code_at(column, row_pairs[i, 0])
                second = code_at(column, row_pairs[i, 1])
                clauses[i, a >> 6] |= <uint64_t>(
                    not cells_match(column, first, second) if tolerant else first != second
                ) << (a & 63)
    return result
