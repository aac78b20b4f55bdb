# What becomes of a query's hits and runs: a tally of two counts, or of a whole census.

cdef enum Field:
    SIZE
    OWN          # neighbors with the query's label
    N_COUNTS
    SQUARES = N_COUNTS  # the sum over classes of (neighbors in it) squared
    WEIGHTED     # the sum over classes of (neighbors in it) times its size
    FINGERPRINT  # of the set of neighbors, in two fields
    N_FIELDS = FINGERPRINT + 2


cdef struct Receipt:
    int64_t count
    int64_t place  # in a buffer, above the number of its thread


cdef struct Output:
    void* values
    Py_ssize_t n_queries
    Py_ssize_t n_fields
    int32_t* by_class
    Buffer* stored  # by thread
    Receipt* receipts
    int n_threads
    size_t most_bytes
    double greatest_gap


ctypedef void (*Use)(const Search*, Walker*, int, int, const Output*) noexcept nogil


cdef inline Output output_to(void* values) noexcept:
    cdef Output out
    memset(&out, 0, sizeof(out))
    out.values = values
    return out


cdef inline void* stored_at(const Buffer* stored, Receipt receipt) noexcept nogil:
    return <void*>(<size_t>stored[receipt.place & 255].data + (receipt.place >> 8))


cdef inline Py_ssize_t count_points(const Hit* hits, Py_ssize_t n_hits) noexcept nogil:
    cdef Py_ssize_t i, total = 0
    for i in range(n_hits):
        total += popcount(hits[i].choice)
    return total


cdef inline void take_counts(
    const Tree* tree, const Walker* walker, const Reach* reach, uint32_t label, int64_t* tally
) noexcept nogil:
    cdef Py_ssize_t i, start, stop, size = 0, own = 0
    for i in range(reach.n_hits):
        size += popcount(reach.hits[i].choice)
        own += popcount(reach.hits[i].choice & with_label(tree, 0, reach.hits[i].tile, label))
    for i in range(walker.n_runs):
        start, stop = walker.runs[i].start * SHORTS, walker.runs[i].stop * SHORTS
        size += stop - start
        own += members_before(tree, &tree.classes[label], stop)
        own -= members_before(tree, &tree.classes[label], start)
    tally[<int>SIZE], tally[<int>OWN] = size, own


cdef inline Key key_of(
    const Tree* tree, Py_ssize_t tile, Py_ssize_t n_tiles, uint64_t choice
) noexcept nogil:
    """A fingerprint is the sum of the points' keys, so a run costs no more than a point."""
    cdef Key before = tree.keys[tile], after = tree.keys[tile + n_tiles]
    return Key((after.first - before.first) * choice, (after.second - before.second) * choice)


cdef inline void meet(
    Walker* walker, Py_ssize_t* n_met, int32_t label, int32_t count
) noexcept nogil:
    walker.met[n_met[0]] = label
    n_met[0] += walker.by_class[label] == 0
    walker.by_class[label] += count


cdef void take_census(
    const Tree* tree, Walker* walker, const Reach* reach, uint32_t own_label, int64_t* tally
) noexcept nogil:
    """Leaves the neighbors in each class with the walker."""
    cdef Py_ssize_t i, position, stop, count, pure_before, n_met = 0
    cdef int64_t size = 0, squares = 0, weighted = 0
    cdef uint64_t first = 0, second = 0
    cdef uint32_t part
    cdef int32_t label
    cdef Key key
    cdef Hit hit
    for i in range(walker.n_met):
        walker.by_class[walker.met[i]] = 0
    i = 0
    while i < reach.n_hits:
        hit = reach.hits[i]
        key = key_of(tree, hit.tile, 1, hit.choice)
        first, second, i = first + key.first, second + key.second, i + 1
        while hit.choice and hit.tile * SHORTS >= tree.pool_start:
            meet(walker, &n_met, tree.labels[hit.tile * SHORTS + lowest_bit(hit.choice)], 1)
            hit.choice &= hit.choice - 1
        while hit.choice:
            position = hit.tile * SHORTS + lowest_bit(hit.choice)
            label = tree.labels[position]
            stop = max(tree.classes[label].stop, position + 1)
            part = hit.choice & lanes_before(stop - hit.tile * SHORTS)
            hit.choice ^= part
            count, pure_before = popcount(part), stop // SHORTS
            while i < reach.n_hits and reach.hits[i].tile < pure_before:  # hits ascend
                key = key_of(tree, reach.hits[i].tile, 1, reach.hits[i].choice)
                count += popcount(reach.hits[i].choice)
                first, second, i = first + key.first, second + key.second, i + 1
            meet(walker, &n_met, label, count)
    for i in range(walker.n_runs):
        position, stop = walker.runs[i].start, walker.runs[i].stop
        key = key_of(tree, position, stop - position, lanes_before(SHORTS))
        first, second = first + key.first, second + key.second
        position, stop = position * SHORTS, stop * SHORTS
        while position < min(stop, tree.pool_start):
            label = tree.labels[position]
            count = min(tree.classes[label].stop, stop) - position
            meet(walker, &n_met, label, count)
            position += count
        for position in range(position, stop):
            meet(walker, &n_met, tree.labels[position], 1)
    for i in range(n_met):
        count = walker.by_class[walker.met[i]]
        size, squares = size + count, squares + count * count
        weighted += count * tree.classes[walker.met[i]].size
    walker.n_met = n_met
    tally[<int>SIZE], tally[<int>OWN] = size, walker.by_class[own_label]
    tally[<int>SQUARES], tally[<int>WEIGHTED] = squares, weighted
    tally[<int>FINGERPRINT], tally[FINGERPRINT + 1] = first, second


cdef inline void take_tally(
    const Search* search, Walker* walker, int probe, const Reach* reach, int64_t* tally,
    Py_ssize_t n_fields,
) noexcept nogil:
    if n_fields == N_COUNTS:
        take_counts(search.tree, walker, reach, walker.labels[probe], tally)
    else:
        take_census(search.tree, walker, reach, walker.labels[probe], tally)


cdef void use_tallies(
    const Search* search, Walker* walker, int probe, int thread, const Output* out
) noexcept nogil:
    cdef Py_ssize_t stage, i, first, query = walker.queries[probe]
    for stage in range(search.n_stages):
        take_tally(
            search, walker, probe, walker.reaches + stage * PROBES + probe,
            <int64_t*>out.values + (stage * out.n_queries + query) * out.n_fields, out.n_fields,
        )
    if out.by_class:
        first = search.tree.rows[search.positions[query]] * search.tree.n_classes
        for i in range(walker.n_met):
            out.by_class[first + walker.met[i]] = walker.by_class[walker.met[i]]


cdef void use_distance(
    const Search* search, Walker* walker, int probe, int thread, const Output* out
) noexcept nogil:
    (<double*>out.values)[walker.queries[probe]] = walker.reaches[probe].radius


cdef void use_n_hits(
    const Search* search, Walker* walker, int probe, int thread, const Output* out
) noexcept nogil:
    (<int64_t*>out.values)[walker.queries[probe]] = walker.reaches[probe].n_hits
