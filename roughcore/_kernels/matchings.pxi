# The best one-to-one matching of the clusters of every layer, kept up from merge to merge.
#
# This is the Hungarian method. Each cluster has a price; two prices add up to at least their
# clusters' likeness, and to exactly that for partners; an unmatched cluster has none. A merge
# breaks the last rule for three clusters at most, and a search from each, mostly short, mends it.
# The search takes a cluster's cells from the fullest down, only as far as they can matter.
# Likeness is in fixed point, so that no error builds up.

cdef struct Cluster:
    int32_t size
    int32_t partner       # or -1
    int32_t source        # in a search: where it was reached from, or -1
    int64_t price
    int64_t distance


cdef struct Search:
    Py_ssize_t n_reached
    int64_t limit         # the cost of the best way out so far
    int32_t end           # the last cluster of the other side on that way, or -1


@cython.final
cdef class BestMatching:
    cdef Shape first, second
    cdef const int32_t[::1] first_starts, second_starts
    cdef int64_t[::1] memory
    cdef int32_t[:, ::1] cell_memory
    cdef int32_t[::1] reached
    cdef Cells table
    cdef Cluster* clusters
    cdef Py_ssize_t n_merged[2]
    cdef int overlap
    cdef int64_t alike    # the likeness of equal clusters
    cdef int64_t total    # of the prices, which is that of the best matching

    def __init__(self, Shape first, Shape second, matching, int overlap):
        cdef Py_ssize_t leaf, n = first.tree.n
        self.first, self.second, self.overlap = first, second, overlap
        self.first_starts, self.second_starts = first.larger_first(), second.larger_first()
        cdef int32_t[::1] twins = np.empty(n, np.int32)
        np.asarray(twins)[first.places_in(self.first_starts)] = (
            second.places_in(self.second_starts)[matching]
        )
        self.cell_memory = np.empty((6, 2 * n), np.int32)
        self.table = Cells(
            n, <Cell*>&self.cell_memory[3, 0], &self.cell_memory[0, 0], &self.cell_memory[1, 0],
            &self.cell_memory[2, 0],
        )
        start_cells(&self.table, &twins[0])
        self.alike = <int64_t>1 << min(62 - int(n).bit_length(), 50)
        self.total = n * self.alike
        self.reached = np.empty(n, np.int32)
        self.memory = np.empty(2 * n * sizeof(Cluster) // 8, np.int64)
        self.clusters = <Cluster*>&self.memory[0]
        self.n_merged[0] = self.n_merged[1] = 0
        for leaf in range(n):
            self.clusters[leaf] = Cluster(1, n + twins[leaf], -1, self.alike // 2, 0)
            self.clusters[n + twins[leaf]] = Cluster(1, leaf, -1, self.alike // 2, 0)

    cdef int64_t likeness(self, double shared, double size, double other_size) noexcept nogil:
        cdef double joint = size + other_size - self.overlap * shared
        return <int64_t>((2 - self.overlap) * shared / joint * self.alike + 0.5)

    cdef void reach(self, Search* search, int32_t own, int64_t cost, Py_ssize_t at) noexcept nogil:
        """Follow a cluster's cells from this place of its heap down."""
        cdef const Cell* cell
        cdef Cluster* other
        cdef int32_t name, size = self.clusters[own].size
        cdef int64_t through
        while at < self.table.n_cells[own]:
            cell = self.table.cells + self.table.heaps[own + at]
            if cost - self.likeness(cell.shared, size, cell.shared) >= search.limit:
                return
            name = cell.clusters[own < self.table.n]
            other = self.clusters + name
            through = cost + other.price - self.likeness(cell.shared, size, other.size)
            if through < (search.limit if other.source < 0 else other.distance):
                if other.source < 0:
                    self.reached[search.n_reached] = name
                    search.n_reached += 1
                other.source, other.distance = own, through
                if other.partner < 0 and through < search.limit:
                    search.limit, search.end = through, name
            self.reach(search, own, cost, 2 * at + 1)
            at = 2 * at + 2

    cdef void mend(self, int32_t root) noexcept nogil:
        """Lower prices along Dijkstra's paths until one is zero, or a path finds a free partner."""
        cdef Cluster* clusters = self.clusters
        cdef int32_t* reached = &self.reached[0]
        cdef Search search = Search(0, clusters[root].price, -1)
        cdef Py_ssize_t i, nearest, n_settled = 0
        cdef int64_t distance = 0, cost = search.limit
        cdef int32_t other, own = root
        while True:
            self.reach(&search, own, cost, 0)
            nearest = n_settled
            for i in range(n_settled, search.n_reached):
                if clusters[reached[i]].distance < clusters[reached[nearest]].distance:
                    nearest = i
                if clusters[reached[i]].distance == distance:  # none is nearer than the last
                    break
            if nearest == search.n_reached or clusters[reached[nearest]].distance >= search.limit:
                break
            other = reached[nearest]
            reached[nearest], reached[n_settled] = reached[n_settled], other
            n_settled += 1
            own, distance = clusters[other].partner, clusters[other].distance
            cost = distance + clusters[own].price
            if cost < search.limit:
                search.limit, search.end = cost, other

        clusters[root].price -= search.limit
        self.total -= search.limit
        for other in reached[:n_settled]:
            clusters[other].price += search.limit - clusters[other].distance
            clusters[clusters[other].partner].price -= search.limit - clusters[other].distance
        cdef int32_t end = search.end
        if end >= 0 and clusters[end].partner >= 0:
            clusters[clusters[end].partner].partner = -1
        while end >= 0:
            clusters[end].partner = own = clusters[end].source
            other, clusters[own].partner = clusters[own].partner, end
            end = other
        for other in reached[:search.n_reached]:
            clusters[other].source = -1

    cdef void merge_next(self, Tree tree, const int32_t* starts, int side) noexcept nogil:
        cdef const int32_t* children = tree.children + 2 * self.n_merged[side]
        cdef Cluster* clusters = self.clusters
        cdef int32_t kept = side * tree.n + min(starts[children[0]], starts[children[1]])
        cdef int32_t gone = side * tree.n + max(starts[children[0]], starts[children[1]])
        cdef int32_t[3] loose = [kept, clusters[kept].partner, clusters[gone].partner]
        cdef int32_t name
        merge_cells(&self.table, side, kept, gone)
        self.total += self.alike - clusters[kept].price - clusters[gone].price
        clusters[kept].size += clusters[gone].size
        clusters[kept].price = self.alike
        for name in loose:
            if name >= 0:
                clusters[name].partner = -1
        for name in loose:
            if name >= 0 and clusters[name].partner < 0 and clusters[name].price:
                self.mend(name)
        self.n_merged[side] += 1

    def totals_after(self, const Py_ssize_t[:, :] merges):
        """The likeness of all partners after these numbers of merges, which never fall."""
        result = np.empty(merges.shape[1])
        cdef double[::1] totals = result
        cdef Py_ssize_t step
        cdef bint stopped = False
        with nogil:
            for step in range(merges.shape[1]):
                while self.n_merged[0] < merges[0, step] or self.n_merged[1] < merges[1, step]:
                    if self.n_merged[0] < merges[0, step]:
                        self.merge_next(self.first.tree, &self.first_starts[0], 0)
                    if self.n_merged[1] < merges[1, step]:
                        self.merge_next(self.second.tree, &self.second_starts[0], 1)
                    if (self.n_merged[0] + self.n_merged[1]) % 2048 < 2:
                        check_interrupt(&stopped)
                totals[step] = <double>self.total / self.alike
        return result
