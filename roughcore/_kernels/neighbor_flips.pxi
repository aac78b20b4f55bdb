# Adding or dropping each of many axes in turn, without a tree for each.
#
# One walk lists the pairs that a single axis could part, or whose parting a single axis could end.
# Such a pair flips if its gap on that axis is above its limit. The cost is pairs times axes, in
# vectors across the axes.

cdef enum:
    MOST_AT_ONCE = 64      # axes that a thread tries together
    CACHED_CELLS = 131072
    SHARED_ROWS = 4096     # from here up, threads share a trial instead of taking one each


cdef struct Flip:
    double limit
    int32_t position
    int32_t label
    int32_t n_of_label  # among the query's neighbors before any flip
    int32_t class_size


cdef inline double limit_of_flip(
    MetricNumber metric, double radius, double total, double greatest, bint is_dropping
) noexcept nogil:
    """When dropping, `total` lacks the greatest gap. Infinite if no axis flips the pair."""
    cdef double room = max((radius * radius if metric == EUCLIDEAN else radius) - total, 0.0)
    if is_dropping and distance_of(metric, total) > radius:
        return INFINITY
    if metric == CHEBYSHEV:
        return radius
    if not is_dropping:
        return distance_of(metric, room)
    cdef double least_gap = distance_of(metric, max(joined(metric, 0, greatest) - room, 0.0))
    return nextafter(min(least_gap, greatest), 0)


cdef int by_label(const void* first, const void* second) noexcept nogil:
    return (<const Flip*>first).label - (<const Flip*>second).label


cdef bint is_over_budget(const Output* out, int thread) noexcept nogil:
    cdef size_t total = 0
    cdef int t
    if out.stored[thread].size * out.n_threads > out.most_bytes:  # else spare the others' caches
        for t in range(out.n_threads):
            total += out.stored[t].size
    return total > out.most_bytes


cdef void use_flips(
    const Search* search, Walker* walker, int probe, int thread, const Output* out
) noexcept nogil:
    """When dropping, the first stage has spared each pair's greatest gap, and the second not."""
    cdef const Tree* tree = search.tree
    cdef const Reach* outer = walker.reaches + probe
    cdef const Reach* inner = outer + (search.n_stages - 1) * PROBES
    cdef Py_ssize_t i, position, n_flips = 0, j = 0, query = walker.queries[probe]
    cdef Buffer* stored = out.stored + thread
    cdef int64_t* tally = <int64_t*>out.values + query * out.n_fields
    cdef size_t start = stored.size
    cdef double totals[SHORTS]
    cdef double greatest[SHORTS]
    cdef double limit
    cdef int lane, label
    cdef Flip* flip
    cdef Hit hit
    if is_over_budget(out, thread):
        return
    take_tally(search, walker, probe, inner, tally, out.n_fields)
    for i in range(outer.n_hits):
        hit = outer.hits[i]
        if search.spares_a_gap and j < inner.n_hits and inner.hits[j].tile == hit.tile:
            hit.choice &= ~inner.hits[j].choice
            j += 1
        add_up(search, query, hit, 0, tree.width, totals, greatest if search.spares_a_gap else NULL)
        while hit.choice:
            lane = lowest_bit(hit.choice)
            hit.choice &= hit.choice - 1
            limit = limit_of_flip(
                search.metric, inner.radius, totals[lane],
                greatest[lane] if search.spares_a_gap else 0, search.spares_a_gap,
            )
            position = hit.tile * SHORTS + lane
            if limit < out.greatest_gap and position != search.positions[query]:
                flip, label = <Flip*>append(stored, sizeof(Flip)), tree.labels[position]
                if flip == NULL:
                    return
                if out.n_fields == N_COUNTS and label != <int>walker.labels[probe]:
                    flip[0] = Flip(limit, position, -1, 0, 0)  # enemies need not be told apart
                else:
                    flip[0] = Flip(
                        limit, position, label, walker.by_class[label], tree.classes[label].size
                    )
                n_flips += 1
    if out.n_fields == N_FIELDS and tree.pool_start < tree.n_items[0] and n_flips:
        qsort(stored.data + start, n_flips, sizeof(Flip), by_label)
    out.receipts[query] = Receipt(n_flips, start << 8 | thread)


cdef struct Room:     # for one trial at a time
    double* values    # [position][axis]
    int64_t* tallies  # [axis][query][field]


cdef struct Trial:  # of some axes
    Py_ssize_t n_axes
    const double* columns[MOST_AT_ONCE]
    double aparts[MOST_AT_ONCE]
    Py_ssize_t n_queries
    Py_ssize_t n_fields
    int64_t* sums  # [axis][field]
    Room room


cdef void apply_flips(
    const Search* search, const Trial* trial, Py_ssize_t query, const int64_t* before,
    const Flip* flips, Py_ssize_t n_flips,
) noexcept nogil:
    """The query's tally under each axis. The flips of one label come together."""
    cdef int64_t changes[<int>N_FIELDS][MOST_AT_ONCE]
    cdef int64_t flipped[MOST_AT_ONCE]
    cdef Py_ssize_t i, a, field, n_axes = trial.n_axes
    cdef const double* own = trial.room.values + search.positions[query] * n_axes
    cdef const double* other
    cdef int64_t* tally
    cdef int64_t mask, is_own, n_of_label, sign = 1 if search.spares_a_gap else -1
    cdef Key key
    cdef Flip flip
    for field in range(trial.n_fields):
        memset(changes[field], 0, sizeof(flipped))
    memset(flipped, 0, sizeof(flipped))
    for i in range(n_flips):
        flip = flips[i]
        other = trial.room.values + flip.position * n_axes
        if trial.n_fields == N_COUNTS:
            for a in range(n_axes):
                flipped[a] += gap_between(own[a], other[a], trial.aparts[a]) > flip.limit
        else:
            key = key_of(search.tree, flip.position // SHORTS, 1, bit_of(flip.position % SHORTS))
            for a in range(n_axes):
                mask = -<int64_t>(gap_between(own[a], other[a], trial.aparts[a]) > flip.limit)
                flipped[a] -= mask
                changes[<int>FINGERPRINT][a] += key.first & mask
                changes[FINGERPRINT + 1][a] += key.second & mask
        if i + 1 < n_flips and flips[i + 1].label == flip.label:
            continue
        is_own = -<int64_t>(flip.label == search.tree.labels[search.positions[query]])
        n_of_label = flip.n_of_label
        for a in range(n_axes if trial.n_fields == N_FIELDS else 0):
            changes[<int>SQUARES][a] += flipped[a] * (2 * n_of_label + sign * flipped[a])
            changes[<int>WEIGHTED][a] += flipped[a] * flip.class_size
        for a in range(n_axes):
            changes[<int>SIZE][a] += flipped[a]
            changes[<int>OWN][a] += flipped[a] & is_own
            flipped[a] = 0
    for field in range(trial.n_fields):
        tally = trial.room.tallies + query * trial.n_fields + field
        for a in range(n_axes):
            tally[a * trial.n_queries * trial.n_fields] = (
                <uint64_t>before[field] + <uint64_t>sign * changes[field][a]
            )


cdef void run_trial(
    const Search* search, const Output* found, Trial* trial, const Adder* adder, const Room* rooms,
    int team, int n_threads,
) noexcept nogil:
    """Either the team is the only one, or it has one thread."""
    cdef Py_ssize_t a, position, query, n_fields = trial.n_fields
    cdef Room room = rooms[team]
    trial.room = room
    for position in prange(search.tree.n_items[0], num_threads=n_threads, schedule="static"):
        for a in range(trial.n_axes):
            room.values[position * trial.n_axes + a] = trial.columns[a][search.tree.rows[position]]
    for query in prange(trial.n_queries, num_threads=n_threads, schedule="dynamic", chunksize=256):
        apply_flips(
            search, trial, query, <int64_t*>found.values + query * n_fields,
            <Flip*>stored_at(found.stored, found.receipts[query]), found.receipts[query].count,
        )
    # A smaller team would end threads, which the next loop would have to start again.
    for a in prange(trial.n_axes, num_threads=n_threads, schedule="static", chunksize=1):
        add_tallies(
            adder, room.tallies + a * trial.n_queries * n_fields, team + threadid(),
            trial.sums + a * <int>N_SUM_FIELDS,
        )


cdef class Flips:
    """The pairs of some queries that one axis can flip: one of the tree's if they spare a gap."""

    cdef Queries queries
    cdef int64_t[:, ::1] tallies
    cdef int64_t[:, ::1] receipts
    cdef Output out

    def __init__(
        self, Queries queries, int64_t[:, ::1] tallies, double greatest_gap, size_t most_pairs
    ):
        self.queries, self.tallies = queries, tallies
        self.receipts = np.empty((tallies.shape[0], 2), np.int64)
        self.out.values, self.out.n_fields = &tallies[0, 0], tallies.shape[1]
        self.out.receipts, self.out.stored = <Receipt*>&self.receipts[0, 0], queries.stored.items
        self.out.greatest_gap, self.out.most_bytes = greatest_gap, most_pairs * sizeof(Flip)
        self.out.n_threads = queries.n_threads

    def find(self, Py_ssize_t start, Py_ssize_t stop, bint enemies_only):
        """Whether the pairs are still few enough; if not, the list is of no use."""
        self.queries.run(EACH_HIT, enemies_only, start, stop, use_flips, &self.out)
        return self.n_pairs * sizeof(Flip) <= self.out.most_bytes

    @property
    def n_pairs(self):
        return sum([self.out.stored[t].size for t in range(self.out.n_threads)]) // sizeof(Flip)

    def try_axes(
        self,
        const double[:, ::1] values,
        const uint8_t[::1] kinds,
        const Py_ssize_t[::1] axes,
        Summation summation,
        int64_t[:, ::1] sums,
        int n_threads,
    ):
        """Fill a row of `sums` for each of the axes."""
        cdef const Search* search = &self.queries.search
        cdef Py_ssize_t n_rows = values.shape[1], n_axes = axes.shape[0]
        cdef Py_ssize_t t, a, first, n_queries = self.tallies.shape[0], n_fields = self.out.n_fields
        if n_axes * (self.n_pairs + 16 * n_rows) < THREADED_PAIRS:
            n_threads = 1
        cdef int n_teams = 1 if n_rows >= SHARED_ROWS else n_threads
        cdef Py_ssize_t at_once = max(CACHED_CELLS // n_rows, 8 if n_fields == N_COUNTS else 4)
        at_once = min(at_once, <Py_ssize_t>MOST_AT_ONCE, (n_axes + n_teams - 1) // n_teams)
        cdef Py_ssize_t block, n_blocks = (n_axes + at_once - 1) // at_once
        n_teams = min(n_teams, n_blocks)
        n_threads = n_teams if n_teams > 1 else n_threads
        cdef Buffers memory = Buffers(2 * n_teams + 3)
        cdef Trial* trials = <Trial*>allocate(memory, 0, n_blocks * sizeof(Trial))
        cdef Adder adder = summation.adder(memory, 1, n_fields, min(n_threads, n_axes))
        cdef Room* rooms = <Room*>allocate(memory, 2, n_teams * sizeof(Room))
        for t in range(n_teams):
            rooms[t].values = <double*>allocate(memory, 2 * t + 3, 8 * n_rows * at_once)
            rooms[t].tallies = <int64_t*>allocate(
                memory, 2 * t + 4, 8 * at_once * n_queries * n_fields
            )
        for block in range(n_blocks):
            first = block * at_once
            trials[block].n_axes, trials[block].sums = min(at_once, n_axes - first), &sums[first, 0]
            trials[block].n_queries, trials[block].n_fields = n_queries, n_fields
            for a in range(trials[block].n_axes):
                trials[block].columns[a] = &values[axes[first + a], 0]
                trials[block].aparts[a] = apart_from(<Kind>kinds[axes[first + a]])
        if n_teams > 1:
            for block in prange(n_blocks, nogil=True, num_threads=n_teams, schedule="dynamic"):
                run_trial(search, &self.out, &trials[block], &adder, rooms, threadid(), 1)
            return
        with nogil:  # outside a parallel loop, in which each inner one would start new threads
            for block in range(n_blocks):
                run_trial(search, &self.out, &trials[block], &adder, rooms, 0, n_threads)
