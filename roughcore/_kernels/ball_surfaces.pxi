# The balls whose surfaces are near a point. Neighbors in the order of splitting are close in space,
# so a box around each block of them, and around each block of boxes, rules out most.

cdef inline void surface_gaps(
    const double* lows,
    const double* highs,
    const double* radii,
    const double* point,
    Py_ssize_t width,
    double* gaps,
) noexcept nogil:
    """For a block of boxes, or of centers if `highs` is NULL."""
    cdef double totals[BLOCK]
    cdef double gap, above
    cdef Py_ssize_t a, lane
    for lane in range(BLOCK):
        totals[lane] = 0
    for a in range(width):
        for lane in range(BLOCK):
            gap = lows[a * BLOCK + lane] - point[a]
            if highs:
                above = point[a] - highs[a * BLOCK + lane]
                gap = gap if gap > above else above
                gap = (gap + fabs(gap)) * 0.5
            totals[lane] += gap * gap
    for lane in range(BLOCK):
        gaps[lane] = sqrt(totals[lane]) - radii[lane]


cdef inline uint64_t lanes_within(const double* gaps, double most) noexcept nogil:
    cdef uint64_t lanes = 0
    cdef Py_ssize_t lane
    for lane in range(BLOCK):
        lanes |= <uint64_t>(gaps[lane] <= most) << <uint64_t>lane
    return lanes


def in_blocks(items):
    """From (n, width) to (block, width, lane), with zeros after the last item."""
    n_full, n_left = divmod(len(items), BLOCK)
    blocks = np.zeros((n_full + (n_left > 0), items.shape[1], BLOCK))
    by_item = blocks.transpose(0, 2, 1)
    by_item[:n_full] = items[:n_full * BLOCK].reshape(n_full, BLOCK, items.shape[1])
    by_item[n_full:, :n_left] = items[n_full * BLOCK:]
    return blocks


cdef struct Tier:  # the balls, or the boxes around the blocks of the tier below
    const double* lows
    const double* highs
    const double* radii
    Py_ssize_t n


cdef struct Nearest:
    double gap
    Py_ssize_t ball


@cython.final
cdef class Surfaces:
    cdef Tier tiers[8]
    cdef Py_ssize_t top, width
    cdef list kept_alive

    def __init__(self, centers, radii):
        lows, highs, radii = centers, centers, radii[:, None]
        self.kept_alive, self.top, self.width = [], 0, centers.shape[1]
        self.tiers[0] = Tier(self.keep(centers), NULL, self.keep(radii), len(radii))
        while len(radii) > BLOCK:
            firsts = np.arange(0, len(radii), BLOCK)
            lows, highs = np.minimum.reduceat(lows, firsts), np.maximum.reduceat(highs, firsts)
            radii = np.maximum.reduceat(radii, firsts)
            self.top += 1
            self.tiers[self.top] = Tier(
                self.keep(lows), self.keep(highs), self.keep(radii), len(radii)
            )

    cdef const double* keep(self, items) except? NULL:
        cdef const double[:, :, ::1] blocks = in_blocks(items)
        self.kept_alive.append(blocks)
        return &blocks[0, 0, 0]

    cdef Py_ssize_t find_gaps(
        self, Py_ssize_t level, Py_ssize_t first, const double* point, double* gaps
    ) noexcept nogil:
        """For the block that begins at `first`. Returns how many items it has."""
        cdef Tier tier = self.tiers[level]
        cdef Py_ssize_t width = self.width, at = first * width
        if level:
            surface_gaps(tier.lows + at, tier.highs + at, tier.radii + first, point, width, gaps)
        else:
            surface_gaps(tier.lows + at, NULL, tier.radii + first, point, width, gaps)
        return min(tier.n - first, <Py_ssize_t>BLOCK)

    cdef void descend(
        self, Py_ssize_t level, Py_ssize_t first, const double* point, Nearest* best
    ) noexcept nogil:
        cdef double gaps[BLOCK]
        cdef uint64_t near = objects_in(self.find_gaps(level, first, point, gaps))
        near &= lanes_within(gaps, best.gap)
        if not near:
            return
        cdef Py_ssize_t lane, likeliest = lowest_bit(near)
        cdef uint64_t left = near & (near - 1)
        cdef double least = gaps[likeliest]
        while left:
            lane, left = lowest_bit(left), left & (left - 1)
            likeliest += (lane - likeliest) * (gaps[lane] < least)
            least = min(least, gaps[lane])
        if level == 0:
            if least < best.gap or first + likeliest < best.ball:
                best[0] = Nearest(least, first + likeliest)
            return
        self.descend(level - 1, (first + likeliest) * BLOCK, point, best)
        left = near & lanes_within(gaps, best.gap) & ~(<uint64_t>1 << likeliest)
        while left:
            lane, left = lowest_bit(left), left & (left - 1)
            if gaps[lane] <= best.gap:
                self.descend(level - 1, (first + lane) * BLOCK, point, best)

    cdef Py_ssize_t nearest_to(self, const double* point) noexcept nogil:
        cdef Nearest best = Nearest(INFINITY, 0)
        self.descend(self.top, 0, point, &best)
        return best.ball

    def nearest(self, const double[:, ::1] points, Py_ssize_t[::1] balls, int n_threads):
        """Ties go to the first ball."""
        cdef Py_ssize_t i
        if points.shape[0] * self.tiers[0].n * self.width < 32768:
            n_threads = 1
        for i in prange(points.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
            balls[i] = self.nearest_to(&points[i, 0])

    cdef bint meets_other_label(
        self, Py_ssize_t level, Py_ssize_t first, const double* center, double reach,
        Py_ssize_t label, const Py_ssize_t* labels,
    ) noexcept nogil:
        cdef double gaps[BLOCK]
        cdef Py_ssize_t item
        for item in range(first, first + self.find_gaps(level, first, center, gaps)):
            if gaps[item - first] < reach and (
                self.meets_other_label(level - 1, item * BLOCK, center, reach, label, labels)
                if level else labels[item] != label
            ):
                return True
        return False

    def overlaps(
        self,
        Py_ssize_t start,
        Py_ssize_t stop,
        const double[:, ::1] centers,
        const double[::1] reaches,
        const Py_ssize_t[::1] labels,
        unsigned char[::1] found,
        int n_threads,
    ):
        """Whether a ball of another label comes within each ball's reach of its center."""
        cdef Py_ssize_t i
        for i in prange(start, stop, nogil=True, num_threads=n_threads, schedule="guided"):
            found[i] = reaches[i] > -INFINITY and self.meets_other_label(
                self.top, 0, &centers[i, 0], reaches[i], labels[i], &labels[0]
            )
