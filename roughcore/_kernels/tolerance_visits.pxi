# What is done with each group and its tolerance class.

cdef enum:
    FEW_LABELS = 32

    OWN_LABEL = 0                 # a row's breadth: the labels that it allows
    SOME_LABELS = 1
    ALL_LABELS = 2


cdef struct Job:
    int32_t* counts               # for each row: to be found, or its unavoidable conflicts
    uint64_t* label_sets          # for each row: to be found, or what it allows
    Py_ssize_t n_words
    const Planes* candidates
    Py_ssize_t n_candidates
    Loss loss
    double* totals                # for each slice and candidate, the loss and the conflicts
    Py_ssize_t totals_stride
    int32_t* pairs                # for each slice, two rows in conflict, or -1
    const Column* columns         # all of the table
    Py_ssize_t n_columns
    bint is_settled


ctypedef void (*Visit)(const Walk*, Walker*, Group, Py_ssize_t, Job*) noexcept nogil


cdef Py_ssize_t visit_slice(
    const Walk* walk, Walker* walker, Py_ssize_t number, Py_ssize_t start, Visit visit, Job* job
) noexcept nogil:
    """Returns the place at which to go on."""
    cdef Py_ssize_t position = start, stop = walk.n_rows * (number + 1) // N_SLICES
    cdef Group group
    walker.work = 0
    while position < stop and walker.work < SLICE_WORK and not job.is_settled:
        group = group_at(walk, walker, position, stop, position == start)
        visit(walk, walker, group, number, job)
        position += group.n_rows
        if job.pairs != NULL and job.pairs[2 * number] >= 0:
            return stop
    return position


cdef inline int32_t label_of(const Walk* walk, Py_ssize_t row) noexcept nogil:
    return code_at(walk.labels.column, row)


cdef Py_ssize_t mark_others(const Walk* walk, Group group, uint64_t* others) noexcept nogil:
    """The rows of the class that have another label, and their number."""
    cdef Probe own
    cdef Py_ssize_t i
    cdef lanes_t bits, counts = splat(0)
    aim(&own, &walk.labels, label_of(walk, group.rows[0]))
    for i in range(group.matches.n_parts):
        bits = load(group.matches.bits + i * LANES) & ~matching(&own, group.matches.parts[i])
        store(others + i * LANES, bits)
        counts = counts + count_bits(bits)
    return sum_across(counts)


cdef void count_others(
    const Walk* walk, Walker* walker, Group group, Py_ssize_t _, Job* job
) noexcept nogil:
    cdef Py_ssize_t i, count = mark_others(walk, group, walker.conflicts)
    for i in range(group.n_rows):
        job.counts[group.rows[i]] = count


cdef void collect_labels(
    const Walk* walk, Walker* walker, Group group, Py_ssize_t _, Job* job
) noexcept nogil:
    """With few labels, the rows of those already met are passed over a part at a time."""
    cdef uint64_t* met = job.label_sets + group.rows[0] * job.n_words
    cdef Probe probes[FEW_LABELS]
    cdef uint64_t words[8]
    cdef Py_ssize_t i, j, label, n_met = 0, n_labels = walk.labels.column.n_codes
    cdef lanes_t bits
    for i in range(group.matches.n_parts):
        bits = load(group.matches.bits + i * LANES)
        for j in range(n_met if n_labels <= FEW_LABELS else 0):
            bits = bits & ~matching(&probes[j], group.matches.parts[i])
        store(words, bits)
        for j in range(list_bits(words, LANES, group.matches.parts[i] * LANES, walker.members)):
            label = label_of(walk, walk.order[walker.members[j]])
            walker.work += 2
            if not has_bit(met, label):
                met[label >> 6] |= bit_of(label)
                if n_labels <= FEW_LABELS:
                    aim(&probes[n_met], &walk.labels, label)
                n_met += 1
        if n_met == n_labels:
            break
    for i in range(1, group.n_rows):
        memcpy(job.label_sets + group.rows[i] * job.n_words, met, 8 * job.n_words)


cdef Py_ssize_t mark_conflicts(
    const Walk* walk, Walker* walker, Group group, const Job* job
) noexcept nogil:
    """Only where a row allows some labels, and not all, are pairs looked at one by one."""
    cdef Py_ssize_t i, j, part, other, place, row = group.rows[0]
    cdef Py_ssize_t count = mark_others(walk, group, walker.conflicts)
    cdef uint32_t breadth = code_at(walk.breadths.column, row)
    if breadth == OWN_LABEL or count == 0:
        return count
    cdef Probe strict, lenient
    cdef uint64_t doubtful[8]
    cdef uint64_t* conflicts
    cdef lanes_t bits, counts = splat(0)
    aim(&strict, &walk.breadths, OWN_LABEL)
    aim(&lenient, &walk.breadths, ALL_LABELS)
    for i in range(group.matches.n_parts):
        conflicts, part = walker.conflicts + i * LANES, group.matches.parts[i]
        bits = load(conflicts)
        if breadth == ALL_LABELS:
            bits = bits & ~matching(&lenient, part)
        store(conflicts, bits)
        bits = bits & ~matching(&strict, part)
        if live_lanes(bits):
            store(doubtful, bits)
            for j in range(list_bits(doubtful, LANES, 0, walker.members)):
                place = walker.members[j]
                other = walk.order[64 * LANES * part + place]
                conflicts[place >> 6] ^= <uint64_t>(
                    has_bit(job.label_sets + row * job.n_words, label_of(walk, other))
                    & has_bit(job.label_sets + other * job.n_words, label_of(walk, row))
                ) << (place & 63)
                walker.work += 4
        counts = counts + count_bits(load(conflicts))
    return sum_across(counts)


cdef inline bint is_avoidable(Group group, Py_ssize_t n_conflicts, const Job* job) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(group.n_rows if n_conflicts else 0):
        if n_conflicts > job.counts[group.rows[i]]:
            return True
    return False


cdef void look_for_conflict(
    const Walk* walk, Walker* walker, Group group, Py_ssize_t _, Job* job
) noexcept nogil:
    if is_avoidable(group, mark_conflicts(walk, walker, group, job), job):
        job.is_settled = True


cdef void list_members(const Walk* walk, Walker* walker, RowSet matches) noexcept nogil:
    """Those in conflict come first."""
    cdef uint64_t peers[8]
    cdef Py_ssize_t i, n = 0
    for i in range(matches.n_parts):
        n += list_bits(
            walker.conflicts + i * LANES, LANES, matches.parts[i] * LANES, walker.members + n
        )
    for i in range(matches.n_parts):
        store(peers, load(matches.bits + i * LANES) ^ load(walker.conflicts + i * LANES))
        n += list_bits(peers, LANES, matches.parts[i] * LANES, walker.members + n)
    for i in range(n):
        walker.members[i] = walk.order[walker.members[i]]


cdef void look_for_pair(
    const Walk* walk, Walker* walker, Group group, Py_ssize_t number, Job* job
) noexcept nogil:
    """One in conflict that some attribute of the table tells apart."""
    cdef Py_ssize_t i, j, a, row, other, n_conflicts = mark_conflicts(walk, walker, group, job)
    cdef Column column
    for i in range(group.n_rows if n_conflicts else 0):
        row = group.rows[i]
        if n_conflicts <= job.counts[row]:
            continue
        list_members(walk, walker, group.matches)
        for j in range(n_conflicts):
            other = walker.members[j]
            for a in range(job.n_columns):
                column = job.columns[a]
                if not cells_match(column, code_at(column, row), code_at(column, other)):
                    job.pairs[2 * number], job.pairs[2 * number + 1] = row, other
                    return


cdef void count_code(
    Walker* walker, RowSet matches, const Planes* planes, uint32_t code
) noexcept nogil:
    """Fills the code's two bins, with the rows and the conflicts that match it."""
    cdef Probe probe
    cdef Py_ssize_t i
    cdef lanes_t bits, sizes = splat(0), conflicts = splat(0)
    aim(&probe, planes, code)
    for i in range(matches.n_parts):
        bits = matching(&probe, matches.parts[i])
        sizes = sizes + count_bits(bits & load(matches.bits + i * LANES))
        conflicts = conflicts + count_bits(bits & load(walker.conflicts + i * LANES))
    walker.bins[2 * code], walker.bins[2 * code + 1] = sum_across(sizes), sum_across(conflicts)
    walker.work += 6 * matches.n_parts


cdef inline void add_loss(
    const Job* job, Py_ssize_t row, Py_ssize_t size, Py_ssize_t conflicts, double* totals
) noexcept nogil:
    conflicts -= job.counts[row]
    totals[0] += object_loss(job.loss, size, size - conflicts)
    totals[1] += conflicts


cdef void score_group(
    const Walk* walk, Walker* walker, Group group, Py_ssize_t number, Job* job
) noexcept nogil:
    """A candidate's codes are counted in bits one by one, or all at once in a histogram."""
    cdef Py_ssize_t n_conflicts = mark_conflicts(walk, walker, group, job)
    if not is_avoidable(group, n_conflicts, job):
        return
    cdef double* totals = job.totals + number * job.totals_stride
    cdef int32_t* bins = walker.bins
    cdef const int32_t* members = walker.members
    cdef const int32_t* gaps
    cdef Py_ssize_t i, j, c, code, n_codes, size
    cdef bint is_listed = False, has_histogram
    cdef Column column
    cdef lanes_t counts = splat(0)
    for i in range(group.matches.n_parts):
        counts = counts + count_bits(load(group.matches.bits + i * LANES))
    size = sum_across(counts)
    for c in range(job.n_candidates):
        column, has_histogram = job.candidates[c].column, False
        gaps, n_codes = bins + 2 * column.missing, min(group.n_rows, column.n_codes)
        for i in range(group.n_rows):
            code = code_at(column, group.rows[i])
            if code == column.missing:
                add_loss(job, group.rows[i], size, n_conflicts, totals + 2 * c)
                continue
            if bins[2 * code] == 0:
                if n_codes * (job.candidates[c].n_bits + 4) * group.matches.n_parts < 2 * size:
                    count_code(walker, group.matches, &job.candidates[c], code)
                else:
                    if not is_listed:
                        list_members(walk, walker, group.matches)
                    is_listed = has_histogram = True
                    for j in range(size):
                        bins[2 * code_at(column, members[j])] += 1
                    for j in range(n_conflicts):
                        bins[2 * code_at(column, members[j]) + 1] += 1
                    walker.work += 2 * size
            add_loss(
                job, group.rows[i], bins[2 * code] + gaps[0], bins[2 * code + 1] + gaps[1],
                totals + 2 * c,
            )
        if column.n_codes <= (size if has_histogram else group.n_rows):
            memset(bins, 0, 8 * column.n_codes)
        else:
            for i in range(size if has_histogram else group.n_rows):
                code = code_at(column, members[i] if has_histogram else group.rows[i])
                bins[2 * code] = bins[2 * code + 1] = 0
    for i in range(group.n_rows):
        add_loss(job, group.rows[i], size, n_conflicts, totals + 2 * job.n_candidates)
    walker.work += 4 * group.n_rows * job.n_candidates
