# An index of points, or of balls, on the grid: blocks of close items under tiers of bounding boxes.
#
# Items are ordered as the leaves of a k-d tree, and blocks end at its major cuts. Distances are in
# single precision, with bounds on their error; whoever asks settles the doubtful ones exactly.

cdef enum:
    MOST_TIERS = 10
    LEAST_IN_BLOCK = 12

cdef double FAR = 1e18  # cells, whose square is still within single precision


cdef struct Tier:  # the items, or the boxes around the blocks of the tier below
    float* lows    # [block][field][lane]
    float* highs
    int32_t* starts
    Py_ssize_t n_blocks


cdef struct Probe:
    float* point
    double slack  # no gap is more than this below its rough figure
    int64_t work


# Gets a block's items, the lanes that may be in reach, and their gaps. True ends the search.
ctypedef bint (*Meeting)(void*, const int32_t*, uint32_t, const float*) noexcept nogil


cdef inline double slack_at(double square, Py_ssize_t width) noexcept nogil:
    """For a point at this squared distance from the origin. If it is far, all is in doubt."""
    return 2.0 ** -22 * sqrt(square) + sqrt(width) + 2 if square < FAR * FAR / 2 else INFINITY


cdef inline float extreme_of(const float* block, bint greatest) noexcept nogil:
    """Floats of one sign order as their bits do, and compilers vectorize only the latter."""
    cdef int32_t bits, least = INT32_MAX, most = 0
    cdef float found
    cdef Py_ssize_t lane
    for lane in range(BLOCK):
        memcpy(&bits, block + lane, 4)
        least, most = min(least, bits), max(most, bits)
    bits = most if greatest else least
    memcpy(&found, &bits, 4)
    return found


@cython.final
cdef class Boxes:
    """An item's fields are its coordinates and then, if it is a ball, its radius."""

    cdef Tier tiers[MOST_TIERS]
    cdef Py_ssize_t top, width, n_fields
    cdef const int32_t* items
    cdef float shrink  # takes a rough distance below the true one, but for the slack
    cdef Buffers memory

    def __init__(self):
        self.memory = Buffers(2 * MOST_TIERS + 1)

    cdef int build(
        self, const int32_t* cells, Py_ssize_t n, Py_ssize_t width, bint are_balls, int n_threads,
        bint is_heard,
    ) except -1 nogil:
        """`cells` is [field][item]."""
        cdef int32_t* memory = <int32_t*>room_in(self.memory.items + 2 * MOST_TIERS, 12 * n)
        cdef Leaves leaves = unsorted(cells, n, width + are_balls, memory)
        self.items, self.width, self.n_fields = leaves.items, width, leaves.n_fields
        self.shrink = max(1 - (width + 32) * 2.0 ** -24, 2.0 ** -24)
        if n < THREADED_CELLS // 4:
            divide(&leaves, 0, n)
        else:
            divide_as_team(&leaves, n_threads, is_heard)
        self.top = -1
        while self.top < 0 or n > 1:
            self.top += 1
            n = self.add_tier(&leaves, n, threads_for(n * self.n_fields // 4, n_threads))
            if is_heard:
                check_signals()
        return 0

    cdef Py_ssize_t add_tier(self, Leaves* leaves, Py_ssize_t n, int n_threads) except -1 nogil:
        cdef Tier* tier = self.tiers + self.top
        cdef Buffer* memory = self.memory.items + 2 * self.top
        cdef Py_ssize_t i, start = 0, n_blocks = 0
        tier.starts = <int32_t*>room_in(memory, 4 * (n // LEAST_IN_BLOCK + 2))
        while start < n:
            tier.starts[n_blocks], leaves.cuts[n_blocks] = start, leaves.cuts[start]
            start, n_blocks = end_of_block(leaves.cuts, start, n, LEAST_IN_BLOCK), n_blocks + 1
        tier.starts[n_blocks], tier.n_blocks = n, n_blocks
        cdef Py_ssize_t size = n_blocks * self.n_fields * BLOCK
        tier.lows = <float*>room_in(memory + 1, (8 if self.top else 4) * size)
        tier.highs = tier.lows + (size if self.top else 0)
        if n_threads == 1:
            self.fill(leaves, 0, n_blocks * self.n_fields)
        else:
            size = n_blocks * self.n_fields
            for i in prange(n_threads, num_threads=n_threads, schedule="static"):
                self.fill(leaves, size * i // n_threads, size * (i + 1) // n_threads)
        return n_blocks

    cdef void fill(self, const Leaves* leaves, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Of the top tier's fields and blocks, a field at a time, which then stays in cache."""
        cdef const Tier* tier = self.tiers + self.top
        cdef Py_ssize_t field = start // tier.n_blocks, block = start % tier.n_blocks
        cdef Py_ssize_t _, lane, first, n, at, below
        cdef const int32_t* cells
        for _ in range(start, stop):
            first, at = tier.starts[block], (block * self.n_fields + field) * BLOCK
            n, cells = tier.starts[block + 1] - first, leaves.cells + field * leaves.n
            if self.top:
                for lane in range(n):
                    below = ((first + lane) * self.n_fields + field) * BLOCK
                    tier.lows[at + lane] = extreme_of((tier - 1).lows + below, False)
                    tier.highs[at + lane] = extreme_of((tier - 1).highs + below, True)
                for lane in range(n, BLOCK):
                    tier.lows[at + lane], tier.highs[at + lane] = tier.lows[at], tier.highs[at]
            else:
                for lane in range(BLOCK):
                    tier.lows[at + lane] = cells[self.items[first + min(lane, n - 1)]]
            block += 1
            if block == tier.n_blocks:
                field, block = field + 1, 0

    cdef inline void find_gaps(
        self, Py_ssize_t level, Py_ssize_t block, const float* point, float* gaps
    ) noexcept nogil:
        """From the point to the surface of each item of a block, or to any within each box."""
        cdef const float* lows = self.tiers[level].lows + block * self.n_fields * BLOCK
        cdef const float* highs = self.tiers[level].highs + block * self.n_fields * BLOCK
        cdef float totals[BLOCK]
        cdef float gap, shrink = self.shrink
        cdef Py_ssize_t a, lane, width = self.width
        for lane in range(BLOCK):
            totals[lane] = 0
        if level:
            for a in range(width):
                for lane in range(BLOCK):
                    gap = min(max(point[a], lows[a * BLOCK + lane]), highs[a * BLOCK + lane])
                    gap -= point[a]
                    totals[lane] += gap * gap
        else:
            for a in range(width):
                for lane in range(BLOCK):
                    gap = lows[a * BLOCK + lane] - point[a]
                    totals[lane] += gap * gap
        for lane in range(BLOCK):
            totals[lane] = sqrtf(totals[lane]) * shrink
        if self.n_fields > width:
            for lane in range(BLOCK):
                totals[lane] -= highs[width * BLOCK + lane]
        for lane in range(BLOCK):
            gaps[lane] = totals[lane]

    cdef bint search(
        self, Py_ssize_t level, Py_ssize_t block, Probe* probe, double reach, Meeting meet,
        void* asker,
    ) noexcept nogil:
        """Meet all items whose gap may be `reach` or less, until that returns True."""
        cdef float gaps[BLOCK]
        cdef Py_ssize_t first = self.tiers[level].starts[block]
        self.find_gaps(level, block, probe.point, gaps)
        probe.work += BLOCK * self.n_fields
        cdef uint32_t near = objects_in(self.tiers[level].starts[block + 1] - first)
        near &= ~floats_above(gaps, reach + probe.slack)
        if not level:
            return near and meet(asker, self.items + first, near, gaps)
        while near:
            if self.search(level - 1, first + lowest_bit(near), probe, reach, meet, asker):
                return True
            near &= near - 1
        return False
