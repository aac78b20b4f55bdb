# The best split of a node. "Bits" are entropy times weight, so that they add up over branches.

# Sweeps count bits in fixed point, with a cut's position in the lowest places: so the least
# number is the first best cut.
cdef double BIT = 1099511627776.0
cdef int64_t CUT = (1 << 13) - 1
cdef int64_t BARRED = <int64_t>1 << 60


cdef struct Totals:
    Py_ssize_t n_rows
    Py_ssize_t n_classes      # listed in the tree's `classes`
    double weight
    double largest            # of the classes' weights
    bint whole                # every row weighs 1
    uint64_t packed_offsets   # see prepare_sweeps
    uint64_t cursor_mask


cdef inline double x_log_x(double x) noexcept nogil:
    """To 1e-14. Unlike the C library's logarithm, this vectorizes and is alike on every system."""
    cdef uint64_t bits = 0, exponent_bits
    cdef double mantissa = 0, exponent = 0, s, square
    memcpy(&bits, &x, 8)
    exponent_bits = (bits + <uint64_t>0x00095F619980C433) >> 52  # rounds up from sqrt(2)
    bits += (<uint64_t>1023 - exponent_bits) << 52
    exponent_bits |= <uint64_t>0x4330000000000000
    memcpy(&mantissa, &bits, 8)
    memcpy(&exponent, &exponent_bits, 8)
    s = (mantissa - 1) / (mantissa + 1)
    square = s * s
    s *= 1 + square * (1 / 3.0 + square * (1 / 5.0 + square * (1 / 7.0 + square * (
        1 / 9.0 + square * (1 / 11.0 + square * (1 / 13.0 + square * (1 / 15.0 + square / 17.0)))
    ))))
    return x * (exponent - 4503599627371519.0 + 2.8853900817779268 * s)  # 2^52 + 1023; 2 / ln 2


cdef inline double bits_of(const Tree* tree, const Totals* totals, double weight) noexcept nogil:
    return tree.k_log_k[<Py_ssize_t>weight] if totals.whole else x_log_x(max(weight, 0.0))


cdef Totals weigh_classes(Tree* tree, const Item* items, Py_ssize_t n) noexcept nogil:
    """Fills in the tree's class weights, which `clear_classes` must undo."""
    cdef Totals totals = Totals(n, 0, 0, 0, True, 0, 0)
    cdef Py_ssize_t i, label
    for i in range(n):
        label = tree.labels[items[i].row]
        tree.classes[totals.n_classes] = label
        totals.n_classes += tree.class_weights[label] == 0
        tree.class_weights[label] += items[i].weight
        totals.whole &= items[i].weight == 1
    for i in range(totals.n_classes):
        totals.weight += tree.class_weights[tree.classes[i]]
        totals.largest = max(totals.largest, tree.class_weights[tree.classes[i]])
    return totals


cdef inline void clear_classes(Tree* tree, const Totals* totals) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(totals.n_classes):
        tree.class_weights[tree.classes[i]] = 0


cdef inline double least_side(const Tree* tree, double known_weight) noexcept nogil:
    return min(max(0.1 * known_weight / tree.n_classes, 2.0), 25.0) - TOLERANCE


cdef void prepare_sweeps(Tree* tree, Totals* totals, Py_ssize_t side) noexcept nogil:
    """With whole rows, a move changes the bits by a step that depends only on how many of its
    class went before. Tabulate the steps, and the sides' own terms, once for all attributes."""
    cdef int64_t* steps = <int64_t*>tree.work + tree.n_train
    cdef int64_t* sides = steps + tree.n_train
    cdef const int64_t* f = tree.fixed_k_log_k
    cdef Py_ssize_t c, i, size, offset = 0, n = totals.n_rows, width = 1
    while n >> width:
        width += 1
    # Where they fit, the classes' places in the table share one register, and not memory.
    totals.cursor_mask = (<uint64_t>1 << width) - 1 if width * totals.n_classes <= 64 else 0
    for c in range(totals.n_classes):
        size = <Py_ssize_t>tree.class_weights[tree.classes[c]]
        tree.offsets[tree.classes[c]], tree.shifts[tree.classes[c]] = offset, c * width
        totals.packed_offsets |= <uint64_t>offset << (c * width & 63)
        for i in range(size):
            steps[offset + i] = (f[size - i] - f[size - i - 1]) - (f[i + 1] - f[i])
        offset += size
    for i in range(n):
        sides[i] = f[i + 1] + f[n - i - 1] - f[n] + BARRED * (i < side - 1) + i


cdef inline void sweep_whole(
    Tree* tree, const Totals* totals, const uint32_t* entries, const double* values, double gap,
    Py_ssize_t side, Candidate* candidate,
) noexcept nogil:
    """`values` is NULL if none are tied."""
    cdef const int64_t* steps = <int64_t*>tree.work + tree.n_train
    cdef const int64_t* sides = steps + tree.n_train
    cdef const int32_t* shifts = tree.shifts
    cdef int32_t* cursors = tree.cursors
    cdef uint64_t packed = totals.packed_offsets, mask = totals.cursor_mask
    cdef Py_ssize_t i, label, stop = totals.n_rows - side, n_cuts = max(stop - side + 1, 0)
    cdef int64_t is_tied = 0, total = 0, least = BARRED
    cdef int64_t changes[4]
    cdef Py_ssize_t shift, start = 0
    for i in range(0 if mask else totals.n_classes):
        cursors[tree.classes[i]] = tree.offsets[tree.classes[i]]
    if mask and values == NULL:  # most of a tree's time: four at once save on counting and minima
        while start + 4 <= stop:
            for i in range(4):
                shift = shifts[entries[start + i] >> 16]
                total += steps[(packed >> shift) & mask]
                packed += <uint64_t>1 << shift
                changes[i] = total + sides[start + i]
            least = min(least, min(min(changes[0], changes[1]), min(changes[2], changes[3])))
            start += 4
    for i in range(start, stop):
        label = entries[i] >> 16
        if mask:
            total += steps[(packed >> shifts[label]) & mask]
            packed += <uint64_t>1 << shifts[label]
        else:
            total += steps[cursors[label]]
            cursors[label] += 1
        if values != NULL:
            is_tied = values[row_of(entries[i])] + gap >= values[row_of(entries[i + 1])]
            n_cuts -= is_tied & (i >= side - 1)
        least = min(least, total + sides[i] + (is_tied << 60))
    candidate.least, candidate.n_cuts, candidate.known = least, n_cuts, totals.weight
    candidate.left = (least & CUT) + 1


cdef void sweep_weighted(
    Tree* tree, const Totals* totals, const uint32_t* entries, const double* values, double gap,
    Candidate* candidate,
) noexcept nogil:
    cdef Py_ssize_t i, label, n = totals.n_rows, size = tree.n_train
    cdef double* sides = tree.work
    cdef double* lefts = tree.work + 3 * size
    cdef double* class_lefts = tree.work + 4 * size
    cdef double* class_rights = tree.work + 5 * size
    cdef double* terms = tree.work + 6 * size
    cdef double* last_terms = tree.moved
    cdef double total = 0, known = 0
    while values != NULL and n and values[row_of(entries[n - 1])] != values[row_of(entries[n - 1])]:
        n -= 1
    for i in range(n):
        known += tree.weights[row_of(entries[i])]
        tree.moved[entries[i] >> 16] += tree.weights[row_of(entries[i])]
        lefts[i], class_lefts[i] = known, tree.moved[entries[i] >> 16]
    for i in range(n):
        class_rights[i] = tree.moved[entries[i] >> 16] - class_lefts[i]
    for i in range(n):
        terms[i] = x_log_x(class_lefts[i]) + x_log_x(class_rights[i])
        sides[i] = x_log_x(lefts[i]) + x_log_x(known - lefts[i])

    for i in range(totals.n_classes):
        last_terms[tree.classes[i]] = x_log_x(tree.moved[tree.classes[i]])
    cdef double side = least_side(tree, known), before = x_log_x(known)
    cdef double change, least = 0
    cdef Py_ssize_t cut = 0, n_cuts = 0
    for i in range(n - 1):
        label = entries[i] >> 16
        total += last_terms[label] - terms[i]
        last_terms[label] = terms[i]
        if lefts[i] < side or known - lefts[i] < side:
            continue
        if values == NULL or values[row_of(entries[i])] + gap < values[row_of(entries[i + 1])]:
            n_cuts += 1
            change = sides[i] + total - before
            if change < least - TOLERANCE * totals.weight:
                cut, least = i, change
    for i in range(totals.n_classes):
        tree.moved[tree.classes[i]] = 0
    candidate.least, candidate.n_cuts = <int64_t>(least * BIT) & ~CUT | cut, n_cuts
    candidate.left, candidate.known = lefts[cut], known


cdef inline void set_ratio(
    const Tree* tree, const Totals* totals, Candidate* candidate, double branch_bits, double known
) noexcept nogil:
    """Missing rows count as one more branch."""
    cdef double bits = (
        bits_of(tree, totals, totals.weight) - branch_bits
        - bits_of(tree, totals, totals.weight - known)
    )
    candidate.ratio = candidate.gain * totals.weight / max(bits, TOLERANCE)


cdef inline void sweep(
    Tree* tree, const Totals* totals, Py_ssize_t j, const uint32_t* entries, Py_ssize_t side
) noexcept nogil:
    cdef Candidate* candidate = &tree.candidates[j]
    if candidate.plain and totals.whole:
        sweep_whole(tree, totals, entries, NULL, 0, side, candidate)
        return
    cdef const double* values = NULL if candidate.plain else tree.values + j * tree.n_train
    cdef double gap = tree.table[tree.attributes[j]].gap
    cdef Py_ssize_t last = row_of(entries[totals.n_rows - 1])
    if totals.whole and values[last] == values[last]:
        sweep_whole(tree, totals, entries, values, gap, side, candidate)
    else:
        sweep_weighted(tree, totals, entries, values, gap, candidate)


cdef void rate_nominal(
    Tree* tree, const Totals* totals, Py_ssize_t j, const uint32_t* entries
) noexcept nogil:
    cdef const double* values = tree.values + j * tree.n_train
    cdef double* known_classes = tree.work + 3 * tree.n_train
    cdef Py_ssize_t i, c, label, start = 0, n_heavy = 0, n = totals.n_rows
    cdef double level, weight, known = 0, branch_bits = 0, cell_bits = 0, class_bits = 0
    for c in range(totals.n_classes):
        known_classes[c], tree.cursors[tree.classes[c]] = 0, c
    while start < n and values[row_of(entries[start])] == values[row_of(entries[start])]:
        level, weight, i = values[row_of(entries[start])], 0, start
        while i < n and values[row_of(entries[i])] == level:
            tree.moved[entries[i] >> 16] += tree.weights[row_of(entries[i])]
            i += 1
        # Visit the level's classes by way of its rows or of all classes, whichever are fewer.
        for c in range(min(totals.n_classes, i - start)):
            label = tree.classes[c] if totals.n_classes <= i - start else entries[start + c] >> 16
            weight += tree.moved[label]
            known_classes[tree.cursors[label]] += tree.moved[label]
            cell_bits += bits_of(tree, totals, tree.moved[label])
            tree.moved[label] = 0
        known, branch_bits, start = known + weight, branch_bits + bits_of(tree, totals, weight), i
        n_heavy += weight >= 2 - TOLERANCE
    for c in range(totals.n_classes):
        class_bits += bits_of(tree, totals, known_classes[c])
    cdef Candidate* candidate = &tree.candidates[j]
    cdef double saved = bits_of(tree, totals, known) - class_bits - (branch_bits - cell_bits)
    candidate.gain = -1 if n_heavy < 2 else saved / totals.weight if saved > TOLERANCE else 0
    set_ratio(tree, totals, candidate, branch_bits, known)


cdef Py_ssize_t best_split(Tree* tree, Totals* totals, const uint32_t* lists) noexcept nogil:
    """The highest ratio among the attributes of at least average gain, or -1."""
    cdef Py_ssize_t j, n_averaged = 0, best = -1
    cdef Py_ssize_t side = <Py_ssize_t>least_side(tree, totals.weight) + 1
    cdef double gain, gains = 0, best_ratio = 0
    cdef Candidate* candidate
    cdef bint counts
    if totals.whole:
        prepare_sweeps(tree, totals, side)
    for j in range(tree.n_attributes):
        if tree.candidates[j].nominal:
            rate_nominal(tree, totals, j, lists + j * totals.n_rows)
        else:
            sweep(tree, totals, j, lists + j * totals.n_rows, side)

    # These loops are apart, and free of branches on the data, so that attributes overlap in time.
    for j in range(tree.n_attributes):
        candidate = &tree.candidates[j]
        if candidate.nominal:
            counts = candidate.gain >= 0 and (tree.only_many_levels or not has_many_levels(tree, j))
        else:
            gain = (-(candidate.least & ~CUT) / BIT - tree.log2[candidate.n_cuts]) / totals.weight
            counts = gain > TOLERANCE
            candidate.gain = gain * counts + (counts - 1)
            set_ratio(
                tree, totals, candidate,
                bits_of(tree, totals, candidate.left * counts)
                + bits_of(tree, totals, candidate.known - candidate.left * counts),
                candidate.known,
            )
        gains += candidate.gain * counts
        n_averaged += counts
    if n_averaged == 0:
        return -1
    gains = max(gains / n_averaged - 1e-3, 0.0)
    for j in range(tree.n_attributes):
        candidate = &tree.candidates[j]
        if candidate.ratio * (candidate.gain >= gains) > best_ratio + TOLERANCE:
            best, best_ratio = j, candidate.ratio
    return best
