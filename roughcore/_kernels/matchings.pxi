# The best one-to-one matching of the clusters of every layer, kept up from merge to merge.
#
# This is the Hungarian method. Each cluster has a price; two prices add up to at least their
# clusters' likeness, and to exactly that for partners; an unmatched cluster has none. A merge
# breaks the last rule for three clusters at most, and a search from each, mostly short, mends it.
# Likeness is in fixed point, so that no error builds up.

cdef int64_t ALIKE = <int64_t>1 << 47


cdef struct Cluster:      # the first tree's are named by positions, and the second's by n more
    int32_t start         # of its leaves, which are numbered in the same way
    int32_t size
    int32_t partner       # or -1
    int32_t shared        # with the cluster in hand; zero between uses
    int32_t source        # in a search: where it was reached from, or -1
    int64_t price
    int64_t distance


@cython.final
cdef class BestMatching:
    cdef Shape first, second
    cdef int64_t[::1] memory
    cdef Cluster* clusters
    cdef int32_t[::1] twins, cluster_of, met, reached
    cdef Py_ssize_t n_merged[2]
    cdef int overlap
    cdef int64_t total    # of the prices, which is that of the best matching

    def __init__(self, Shape first, Shape second, matching, int overlap):
        cdef Py_ssize_t leaf, n = first.tree.n
        self.first, self.second, self.overlap, self.total = first, second, overlap, n * ALIKE
        self.twins = np.concatenate([matching + n, np.argsort(matching)]).astype(np.int32)
        self.cluster_of = np.arange(2 * n, dtype=np.int32)
        self.met, self.reached = np.empty((2, n + 1), np.int32)
        self.memory = np.empty(2 * n * sizeof(Cluster) // 8, np.int64)
        self.clusters = <Cluster*>&self.memory[0]
        self.n_merged[0] = self.n_merged[1] = 0
        for leaf in range(2 * n):
            self.clusters[leaf] = Cluster(leaf, 1, self.twins[leaf], 0, -1, ALIKE // 2, 0)

    cdef Py_ssize_t meet(self, const Cluster* own) noexcept nogil:
        """List the clusters that share leaves with this one."""
        cdef Py_ssize_t leaf, other, n_met = 0
        for leaf in range(own.start, own.start + own.size):
            self.met[n_met] = other = self.cluster_of[self.twins[leaf]]
            n_met += self.clusters[other].shared == 0
            self.clusters[other].shared += 1
        return n_met

    cdef int64_t surplus(self, const Cluster* own, Cluster* other) noexcept nogil:
        """Their likeness less the other's price. Call it once for each cluster met."""
        cdef double shared = other.shared, joint = own.size + other.size - self.overlap * shared
        other.shared = 0
        return <int64_t>((2 - self.overlap) * shared / joint * ALIKE + 0.5) - other.price

    cdef void mend(self, int32_t root) noexcept nogil:
        """Lower prices along Dijkstra's paths until one is zero, or a path finds a free partner."""
        cdef Cluster* clusters = self.clusters
        cdef int32_t* reached = &self.reached[0]
        cdef Py_ssize_t i, nearest, n_reached = 0, n_settled = 0
        cdef int64_t through, distance = 0, limit = clusters[root].price
        cdef int32_t other, own = root, end = -1  # the last cluster of the other side on the path
        while True:
            for i in range(self.meet(clusters + own)):
                other = self.met[i]
                through = distance + clusters[own].price
                through -= self.surplus(clusters + own, clusters + other)
                if through < (limit if clusters[other].source < 0 else clusters[other].distance):
                    reached[n_reached] = other
                    n_reached += clusters[other].source < 0
                    clusters[other].source, clusters[other].distance = own, through
                    if clusters[other].partner < 0 and through < limit:
                        limit, end = through, other
            nearest = n_settled
            for i in range(n_settled, n_reached):
                if clusters[reached[i]].distance < clusters[reached[nearest]].distance:
                    nearest = i
            if nearest == n_reached or clusters[reached[nearest]].distance >= limit:
                break
            other = reached[nearest]
            reached[nearest], reached[n_settled] = reached[n_settled], other
            n_settled += 1
            own, distance = clusters[other].partner, clusters[other].distance
            if distance + clusters[own].price < limit:
                limit, end = distance + clusters[own].price, other

        clusters[root].price -= limit
        self.total -= limit
        for i in range(n_settled):
            other = reached[i]
            clusters[other].price += limit - clusters[other].distance
            clusters[clusters[other].partner].price -= limit - clusters[other].distance
        if end >= 0 and clusters[end].partner >= 0:
            clusters[clusters[end].partner].partner = -1
        while end >= 0:
            clusters[end].partner = own = clusters[end].source
            other, clusters[own].partner = clusters[own].partner, end
            end = other
        for i in range(n_reached):
            clusters[reached[i]].source = -1

    cdef void merge_next(self, Tree tree, Py_ssize_t side) noexcept nogil:
        cdef const int32_t* children = tree.children + 2 * self.n_merged[side]
        cdef Cluster* clusters = self.clusters
        cdef int32_t kept = self.cluster_of[side * tree.n + tree.starts[children[0]]]
        cdef int32_t gone = self.cluster_of[side * tree.n + tree.starts[children[1]]]
        cdef int32_t start = clusters[kept].start
        cdef Py_ssize_t i
        if clusters[kept].size < clusters[gone].size:
            kept, gone = gone, kept
        cdef int32_t[3] loose = [kept, clusters[kept].partner, clusters[gone].partner]
        for i in range(clusters[gone].start, clusters[gone].start + clusters[gone].size):
            self.cluster_of[i] = kept
        cdef Cluster* merged = clusters + kept
        self.total -= merged.price + clusters[gone].price
        merged.start, merged.size, merged.price = start, merged.size + clusters[gone].size, 0
        for i in range(self.meet(merged)):
            merged.price = max(merged.price, self.surplus(merged, clusters + self.met[i]))
        self.total += merged.price
        for i in range(3):
            if loose[i] >= 0:
                clusters[loose[i]].partner = -1
        for i in range(3):
            if loose[i] >= 0 and clusters[loose[i]].partner < 0 and clusters[loose[i]].price:
                self.mend(loose[i])
        self.n_merged[side] += 1

    def total_after(self, Py_ssize_t n_first, Py_ssize_t n_second):
        """The likeness of all partners after so many merges, which never fall between calls."""
        while self.n_merged[0] < n_first or self.n_merged[1] < n_second:
            if self.n_merged[0] < n_first:
                self.merge_next(self.first.tree, 0)
            if self.n_merged[1] < n_second:
                self.merge_next(self.second.tree, 1)
            PyErr_CheckSignals()
        return <double>self.total / ALIKE
