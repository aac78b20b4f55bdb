# Covering each class's approximation with rules, one class to a thread at a time.

cdef enum:
    ROUND_WORK = 400000000
    THREADED_WORDS = 100000
    N_CONCEPT_BUFFERS = 4


cdef struct Found:
    int32_t label
    int32_t n_conditions          # each a triple of attribute, low and high
    int32_t support
    int32_t n_matched
    int32_t n_pieces
    int32_t needed


cdef struct Piece:
    # One word of the rows that a rule matches.
    uint64_t bits
    uint64_t last_chance          # those that no later rule matches
    Py_ssize_t word


cdef struct Concept:
    Buffer* state                 # three bitsets and a heap, while the concept is in hand
    Buffer* rules
    Buffer* triples
    Buffer* pieces
    Py_ssize_t n_waiting
    Py_ssize_t n_covered
    bint done


cdef struct Task:
    Column labels
    const uint8_t* pure           # for lower approximations, or NULL
    const Py_ssize_t* blocks      # for upper approximations, or NULL
    const uint64_t* everyone
    bint lem2


cdef void approximate(
    Grower* grower, const Task* task, Py_ssize_t label, uint64_t* members, uint64_t* concept
) noexcept nogil:
    cdef Py_ssize_t w, row, n_rows = grower.table.n_rows, n_words = grower.table.n_words
    cdef Py_ssize_t n_whole = n_rows // 64 if task.labels.width == 1 else 0
    cdef const uint8_t* labels = <const uint8_t*>task.labels.codes
    cdef uint64_t word
    cdef uint64_t* marked = grower.spare
    memset(members, 0, 8 * n_words)
    for w in range(n_whole):
        members[w] = bytes_at_most(labels + 64 * w, label)
        if label:
            members[w] ^= bytes_at_most(labels + 64 * w, label - 1)
    for row in range(64 * n_whole, n_rows):
        if code_at(task.labels, row) == label:
            members[row >> 6] |= bit_of(row)
    memcpy(concept, members, 8 * n_words)
    grower.work += 4 * n_rows
    memset(marked, 0, 8 * n_words)
    for w in range(n_words):
        word = members[w]
        while word:
            row = 64 * w + lowest_bit(word)
            word &= word - 1
            if task.blocks != NULL:
                marked[task.blocks[row] >> 6] |= bit_of(task.blocks[row])
            elif not task.pure[row]:
                concept[w] ^= bit_of(row)
    if task.blocks != NULL:
        for row in range(n_rows):
            concept[row >> 6] |= <uint64_t>has_bit(marked, task.blocks[row]) << (row & 63)


cdef bint record_rule(
    Grower* grower, Concept* concept, Py_ssize_t label, const uint64_t* members,
    uint64_t* uncovered,
) noexcept nogil:
    """Also takes the rule's rows from `uncovered`, and makes the grower ready for the next."""
    cdef Py_ssize_t i, a, w
    cdef uint64_t* matched = grower.spare
    cdef Py_ssize_t n_pieces = list_live(matched, grower.table.n_words, grower.wrong.live)
    cdef Found* rule = <Found*>append(concept.rules, sizeof(Found))
    cdef Piece* pieces = <Piece*>append(concept.pieces, n_pieces * sizeof(Piece))
    cdef int32_t* triple
    if rule == NULL or pieces == NULL:
        return False
    rule[0] = Found(label, 0, 0, 0, n_pieces, False)
    for i in range(n_pieces):
        w = grower.wrong.live[i]
        pieces[i] = Piece(matched[w], 0, w)
        rule.n_matched += popcount(matched[w])
        rule.support += popcount(matched[w] & members[w])
        concept.n_covered += popcount(matched[w] & members[w] & uncovered[w])
        uncovered[w] &= ~matched[w]
    for i in range(grower.n_chosen):
        a = grower.table.conditions[grower.chosen[i]].attribute
        if grower.highs[a] - grower.lows[a] + 1 < grower.table.attributes[a].column.n_codes:
            triple = <int32_t*>append(concept.triples, 12)
            if triple == NULL:
                return False
            triple[0], triple[1], triple[2] = a, grower.lows[a], grower.highs[a]
            rule.n_conditions += 1
            allow_all(grower, a)
    grower.n_chosen = 0
    memset(grower.passed, 0, 4 * grower.table.n_slots)
    return True


cdef void mark_needed(Concept* concept, uint64_t* covered, Py_ssize_t n_words) noexcept nogil:
    """In the order found, a rule goes if the kept and the later ones match all its rows."""
    cdef Found* rules = <Found*>concept.rules.data
    cdef Piece* pieces = <Piece*>concept.pieces.data
    cdef Py_ssize_t i, r
    memset(covered, 0, 8 * n_words)
    for i in range(<Py_ssize_t>(concept.pieces.size // sizeof(Piece)) - 1, -1, -1):
        pieces[i].last_chance = pieces[i].bits & ~covered[pieces[i].word]
        covered[pieces[i].word] |= pieces[i].bits
    memset(covered, 0, 8 * n_words)
    for r in range(<Py_ssize_t>(concept.rules.size // sizeof(Found))):
        for i in range(rules[r].n_pieces):
            rules[r].needed |= pieces[i].last_chance & ~covered[pieces[i].word] != 0
        if rules[r].needed:
            for i in range(rules[r].n_pieces):
                covered[pieces[i].word] |= pieces[i].bits
        pieces += rules[r].n_pieces


cdef inline void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    buffer.data, buffer.size, buffer.capacity = NULL, 0, 0


cdef void cover(
    Grower* grower, const Task* task, Concept* concept, Py_ssize_t label
) noexcept nogil:
    """Finds rules until the concept is covered or the round is over."""
    cdef Py_ssize_t w, n_words = grower.table.n_words
    cdef bint is_new = concept.state.data == NULL
    cdef uint64_t* members = <uint64_t*>reserve(
        concept.state, 24 * n_words + grower.table.n_conditions * sizeof(Candidate)
    )
    if members == NULL:
        return
    cdef uint64_t* uncovered = members + n_words
    cdef uint64_t* outside = uncovered + n_words
    cdef Candidate* waiting = <Candidate*>(outside + n_words)
    if is_new:
        approximate(grower, task, label, members, uncovered)
        for w in range(n_words):
            outside[w] = task.everyone[w] & ~uncovered[w]
    start_from(&grower.goal, uncovered, n_words)
    if is_new and task.lem2:
        concept.n_waiting = list_candidates(grower, waiting)

    while grower.goal.size:
        if grower.work > ROUND_WORK:
            return
        if task.lem2:
            grow_by_lem2(grower, outside, waiting, &concept.n_waiting)
        else:
            w = 0
            while uncovered[w] == 0:
                w += 1
            describe_row(grower, 64 * w + lowest_bit(uncovered[w]))
        if not (
            shorten(grower, outside, task.everyone)
            and record_rule(grower, concept, label, members, uncovered)
        ):
            grower.work = ROUND_WORK + 1
            return
        start_from(&grower.goal, uncovered, n_words)
    mark_needed(concept, grower.spare, n_words)
    release(concept.state)
    release(concept.pieces)
    concept.done = True


cdef int prepare(Grower* grower, const Table* table, Buffer* buffers, uint64_t* words) except -1:
    cdef Py_ssize_t a, n_words = table.n_words
    cdef size_t n_bytes = table.n_conditions * sizeof(Candidate) + 4 * (
        2 * (n_words + table.n_attributes + table.most_codes) + table.n_conditions + table.n_slots
    ) + 4
    grower.heap = <Candidate*>reserve(buffers, n_bytes)
    if grower.heap == NULL:
        raise MemoryError
    memset(grower.heap, 0, n_bytes)
    grower.table, grower.suffixes, grower.n_chosen = table, buffers + 1, 0
    grower.goal.bits, grower.wrong.bits = words, words + n_words
    grower.spare, grower.listed_bits = words + 2 * n_words, words + 3 * n_words
    grower.goal.live = <int32_t*>(grower.heap + table.n_conditions)
    grower.wrong.live = grower.goal.live + n_words
    grower.chosen = grower.wrong.live + n_words
    grower.lows = grower.chosen + table.n_conditions
    grower.highs = grower.lows + table.n_attributes
    grower.passed = grower.highs + table.n_attributes
    grower.tallies = <uint32_t*>(grower.passed + table.n_slots)
    for a in range(table.n_attributes):
        allow_all(grower, a)
    return 0


def cover_classes(
    Conditions conditions, CodeMatrix labels, const uint8_t[::1] pure, const Py_ssize_t[::1] blocks,
    bint lem2, report, int n_threads,
):
    """Rules for the `pure` rows of each class, or for the `blocks` that meet it.

    Returns a row of class, length, support and rows matched for each rule, and a row of attribute,
    low and high for each of their conditions.
    """
    cdef const Table* table = &conditions.table
    cdef Py_ssize_t i, label, n_classes = labels.most_codes, n_words = table.n_words
    cdef Py_ssize_t n_covered, n_left = n_classes, n_own = (3 + table.n_slots) * n_words
    n_threads = 1 if n_words * table.n_conditions < THREADED_WORDS else min(n_threads, n_classes)
    cdef uint64_t[::1] words = aligned_words(n_words + n_threads * n_own)
    cdef Buffers memory = Buffers(2 + 2 * n_threads), own = Buffers(N_CONCEPT_BUFFERS * n_classes)
    cdef Grower* growers = <Grower*>reserve(&memory.items[0], n_threads * sizeof(Grower))
    cdef Concept* concepts = <Concept*>reserve(&memory.items[1], n_classes * sizeof(Concept))
    cdef Buffer* buffers
    memory.check()
    for i in range(n_words):
        words[i] = first_bits(table.n_rows - 64 * i)
    for i in range(n_threads):
        prepare(&growers[i], table, &memory.items[2 + 2 * i], &words[n_words + i * n_own])
    for label in range(n_classes):
        buffers = &own.items[N_CONCEPT_BUFFERS * label]
        concepts[label] = Concept(buffers, buffers + 1, buffers + 2, buffers + 3, 0, 0, False)
    cdef Task task = Task(labels.columns[0], NULL, NULL, &words[0], lem2)
    if pure is not None:
        task.pure = &pure[0]
    if blocks is not None:
        task.blocks = &blocks[0]

    while n_left:
        for i in range(n_threads):
            growers[i].work = 0
        for label in prange(n_classes, nogil=True, num_threads=n_threads, schedule="dynamic"):
            if not concepts[label].done and growers[threadid()].work <= ROUND_WORK:
                cover(&growers[threadid()], &task, &concepts[label], label)
        memory.check()
        own.check()
        PyErr_CheckSignals()
        n_left = n_covered = 0
        for label in range(n_classes):
            n_left += not concepts[label].done
            n_covered += concepts[label].n_covered
        report(n_covered)

    rules = own.drain(np.int32, 1, N_CONCEPT_BUFFERS).reshape(-1, sizeof(Found) // 4)
    triples = own.drain(np.int32, 2, N_CONCEPT_BUFFERS).reshape(-1, 3)
    needed = rules[:, 5] != 0
    return rules[needed, :4], triples[needed.repeat(rules[:, 1])]
