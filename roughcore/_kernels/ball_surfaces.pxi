# The balls whose surfaces are near a point. Neighbors in the order of splitting are close in space,
# so a box around each block of them rules out most blocks.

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


def in_blocks(items):
    """From (n, width) to (block, width, lane), with the last item repeated to fill its block."""
    n_blocks = (len(items) + BLOCK - 1) // BLOCK
    filled = items[np.minimum(np.arange(n_blocks * BLOCK), len(items) - 1)]
    blocks = filled.reshape(n_blocks, BLOCK, items.shape[1])
    return np.ascontiguousarray(blocks.transpose(0, 2, 1))


cdef class Surfaces:
    cdef const double[:, :, ::1] centers, radii, lows, highs, box_radii
    cdef Py_ssize_t n_balls

    def __init__(self, centers, radii):
        self.n_balls = len(radii)
        self.centers = centers = in_blocks(centers)
        self.radii = radii = in_blocks(radii[:, None])
        self.lows, self.highs = in_blocks(centers.min(axis=2)), in_blocks(centers.max(axis=2))
        self.box_radii = in_blocks(radii.max(axis=2))

    cdef void bound_blocks(self, const double* point, double* bounds) noexcept nogil:
        cdef Py_ssize_t block
        for block in range(self.lows.shape[0]):
            surface_gaps(
                &self.lows[block, 0, 0],
                &self.highs[block, 0, 0],
                &self.box_radii[block, 0, 0],
                point,
                self.lows.shape[1],
                bounds + block * BLOCK,
            )

    cdef Py_ssize_t nearest_to(self, const double* point, double* bounds) noexcept nogil:
        cdef double gaps[BLOCK]
        cdef double least = INFINITY
        cdef Py_ssize_t step, block, lane, likeliest = 0, nearest = 0, width = self.lows.shape[1]
        self.bound_blocks(point, bounds)
        for block in range(self.centers.shape[0]):
            if bounds[block] < least:
                likeliest, least = block, bounds[block]
        least = INFINITY
        for step in range(-1, self.centers.shape[0]):
            block = likeliest if step < 0 else step
            if bounds[block] > least or step == likeliest:
                continue
            surface_gaps(
                &self.centers[block, 0, 0], NULL, &self.radii[block, 0, 0], point, width, gaps
            )
            for lane in range(BLOCK):
                if gaps[lane] <= least and (gaps[lane] < least or block * BLOCK + lane < nearest):
                    nearest, least = block * BLOCK + lane, gaps[lane]
        return nearest

    def nearest(self, const double[:, ::1] points, Py_ssize_t[::1] balls, int n_threads):
        """Ties go to the first ball."""
        cdef double[:, ::1] bounds = np.empty((n_threads, (self.lows.shape[0] + 1) * BLOCK))
        cdef Py_ssize_t i
        if points.shape[0] * self.centers.shape[0] < 256:
            n_threads = 1
        for i in prange(points.shape[0], nogil=True, num_threads=n_threads, schedule="guided"):
            balls[i] = self.nearest_to(&points[i, 0], &bounds[threadid(), 0])

    cdef bint meets_other_label(
        self, const double* center, double reach, Py_ssize_t ball, const Py_ssize_t* labels,
        double* bounds,
    ) noexcept nogil:
        cdef double gaps[BLOCK]
        cdef Py_ssize_t block, lane, width = self.lows.shape[1]
        self.bound_blocks(center, bounds)
        for block in range(self.centers.shape[0]):
            if bounds[block] >= reach:
                continue
            surface_gaps(
                &self.centers[block, 0, 0], NULL, &self.radii[block, 0, 0], center, width, gaps
            )
            for lane in range(min(self.n_balls - block * BLOCK, <Py_ssize_t>BLOCK)):
                if gaps[lane] < reach and labels[block * BLOCK + lane] != labels[ball]:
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
        cdef double[:, ::1] bounds = np.empty((n_threads, (self.lows.shape[0] + 1) * BLOCK))
        cdef Py_ssize_t i
        for i in prange(start, stop, nogil=True, num_threads=n_threads, schedule="guided"):
            found[i] = self.meets_other_label(
                &centers[i, 0], reaches[i], i, &labels[0], &bounds[threadid(), 0]
            )
