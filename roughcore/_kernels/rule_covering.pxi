# Covering one class's approximation with rules.

cdef enum:
    ROUND_WORK = 20000000
    COPY_WORK = 16                # of a cell of the table

    STATE = 0                     # these four are freed once the concept is covered
    CELLS = 1
    QUEUED = 2
    PIECES = 3
    RULES = 4
    TRIPLES = 5
    N_CONCEPT_BUFFERS = 6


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
    Buffer* buffers
    Py_ssize_t label
    uint64_t* members             # the rows of the class
    Rows inside
    Rows outside
    uint64_t* uncovered
    uint64_t* unvisited           # for rules from a reduct, in the table's own order
    Py_ssize_t first_word         # none before it is unvisited
    Goal left                     # the uncovered rows
    Cells cells
    uint64_t* merits              # of each candidate as a rule's first condition, at most
    Py_ssize_t n_covered
    int64_t work                  # since the cells were made
    bint done
    char apart[128]


cdef struct Task:
    Lists classes
    Lists mixed                   # the blocks that hold several classes
    const int32_t* mixed_block    # of each row, or -1
    bint is_upper
    bint lem2
    const int32_t* order          # for each row here, where it is in the table's own order
    const int32_t* places         # and the reverse
    bint round_is_over


cdef void approximate(const Table* table, const Task* task, Concept* concept) noexcept nogil:
    cdef Py_ssize_t i, j, w, row, block
    cdef uint64_t* inside = concept.inside.bits
    for i in range(task.classes.starts[concept.label], task.classes.starts[concept.label + 1]):
        row = task.classes.rows[i]
        block = task.mixed_block[row]
        concept.members[row >> 6] |= bit_of(row)
        if block < 0:
            inside[row >> 6] |= bit_of(row)
        elif task.is_upper and not has_bit(inside, row):
            for j in range(task.mixed.starts[block], task.mixed.starts[block + 1]):
                inside[task.mixed.rows[j] >> 6] |= bit_of(task.mixed.rows[j])
    for w in range(table.n_words):
        concept.uncovered[w] = inside[w]
        concept.outside.bits[w] = first_bits(table.n_rows - 64 * w) & ~inside[w]
    concept.left.size = summarize(table, inside, concept.inside.summary)
    summarize(table, concept.outside.bits, concept.outside.summary)


cdef inline void swap(Buffer* first, Buffer* second) noexcept nogil:
    first[0], second[0] = second[0], first[0]


cdef bint take_up(Grower* grower, const Task* task, Concept* concept) noexcept nogil:
    cdef const Table* table = grower.table
    cdef Py_ssize_t i, at, n_words = table.n_words, n_summary_words = table.n_summary_words
    swap(&concept.buffers[<int>STATE], grower.spare)
    concept.members = reserve_aligned(
        &concept.buffers[<int>STATE],
        8 * (5 * n_words + 2 * n_summary_words + merit_words(table)) + n_words * sizeof(Part)
        + 4 * table.n_rows,
    )
    if concept.members == NULL:
        return False
    memset(concept.members, 0, 24 * n_words)
    concept.unvisited = concept.members + n_words
    concept.inside.bits = concept.unvisited + n_words
    concept.outside.bits = concept.inside.bits + n_words
    concept.uncovered = concept.outside.bits + n_words
    concept.merits = concept.uncovered + n_words
    concept.inside.summary = concept.merits + merit_words(table)
    concept.outside.summary = concept.inside.summary + n_summary_words
    concept.left = Goal(
        concept.uncovered, <Part*>(concept.outside.summary + n_summary_words), 0, 0, table.bitsets
    )
    concept.cells.of_row = <int32_t*>(concept.left.parts + n_words)
    concept.cells.queued = &concept.buffers[<int>QUEUED]
    approximate(table, task, concept)
    grower.work += 16 * (n_words + concept.left.size)
    if task.lem2:
        memset(concept.merits, 255, 8 * merit_words(table))
        for i in range(n_words // LANES):
            at = i * LANES
            concept.left.parts[concept.left.n_parts] = Part(at, at, 0)
            concept.left.n_parts += not is_empty(concept.uncovered + at, LANES)
    else:
        for i in range(list_bits(concept.uncovered, n_words, 0, grower.listed)):
            at = task.order[grower.listed[i]]
            concept.unvisited[at >> 6] |= bit_of(at)
    return True


cdef Py_ssize_t first_uncovered(const Task* task, Concept* concept) noexcept nogil:
    cdef uint64_t* word
    cdef Py_ssize_t row
    while True:
        while concept.unvisited[concept.first_word] == 0:
            concept.first_word += 1
        word = concept.unvisited + concept.first_word
        row = task.places[64 * concept.first_word + lowest_bit(word[0])]
        word[0] &= word[0] - 1
        if has_bit(concept.uncovered, row):
            return row


cdef inline bint needs_new_cells(const Table* table, const Concept* concept) noexcept nogil:
    return (
        concept.work > COPY_WORK * concept.left.size * table.n_attributes
        and (concept.cells.n_rows == 0 or 4 * concept.left.size < 3 * concept.cells.n_rows)
        and concept.left.n_parts * LANES > STRIP_WORDS
        and not table.has_listed_bounds  # which are counted and imposed by the table's rows
    )


cdef bint record_rows(Search* search, Concept* concept, Found* rule) noexcept nogil:
    """Counts the rows that the rule matches, and takes them from the uncovered."""
    cdef Py_ssize_t i, w
    cdef uint64_t matched, covered
    cdef Piece* piece
    begin(search, concept.inside, search.n_conditions)
    while next_matches(search):
        for i in range(STRIP_WORDS):
            matched, w = search.matches[i], search.strip * STRIP_WORDS + i
            if not matched:
                continue
            piece = <Piece*>append(&concept.buffers[<int>PIECES], sizeof(Piece))
            if piece == NULL:
                return False
            piece[0], covered = Piece(matched, 0, w), matched & concept.uncovered[w]
            rule.n_pieces += 1
            rule.n_matched += popcount(matched)
            rule.support += popcount(matched & concept.members[w])
            concept.n_covered += popcount(covered & concept.members[w])
            concept.left.size -= popcount(covered)
            concept.uncovered[w] ^= covered
            while covered and concept.cells.n_rows:
                remove_row(&concept.left, &concept.cells, 64 * w + lowest_bit(covered))
                covered &= covered - 1
    return True


cdef bint record_rule(Grower* grower, Concept* concept) noexcept nogil:
    cdef const Table* table = grower.table
    cdef Search* search = &grower.search
    cdef Found* rule = <Found*>append(&concept.buffers[<int>RULES], sizeof(Found))
    cdef int32_t* triple
    cdef Py_ssize_t i, a
    if rule == NULL:
        return False
    rule[0] = Found(concept.label, 0, 0, 0, 0, False)
    for i in range(search.n_conditions):
        restrict_to(grower, &table.conditions[search.conditions[i]])
    for i in range(search.n_conditions):
        a = table.conditions[search.conditions[i]].attribute
        if grower.highs[a] - grower.lows[a] + 1 < table.attributes[a].column.n_codes:
            triple = <int32_t*>append(&concept.buffers[<int>TRIPLES], 12)
            if triple == NULL:
                return False
            triple[0], triple[1], triple[2] = a, grower.lows[a], grower.highs[a]
            rule.n_conditions += 1
            allow_all(grower, a)
    return record_rows(search, concept, rule)


cdef bint add_rule(Grower* grower, const Task* task, Concept* concept) noexcept nogil:
    cdef int64_t work_before = grower.work
    if task.lem2:
        if needs_new_cells(grower.table, concept):
            concept.work = 0
            if not move_to_cells(
                grower.table, concept.uncovered, &concept.left, &concept.cells,
                &concept.buffers[<int>CELLS], grower.scratch,
            ):
                return False
        copy_goal(&grower.goal, &concept.left)
        grower.cells = &concept.cells if concept.cells.n_rows else NULL
        grower.uncovered = concept.uncovered
        grower.work += 2 * STRIP_WORDS * concept.left.n_parts
        grow_by_lem2(grower, concept.outside, concept.merits)
    else:
        describe_row(grower, concept.outside, first_uncovered(task, concept))
    concept.work += grower.work - work_before
    grower.work += 1024
    shorten(grower, concept.outside)
    return record_rule(grower, concept)


cdef void mark_needed(Concept* concept, uint64_t* covered, Py_ssize_t n_words) noexcept nogil:
    """In the order found, a rule goes if the kept and the later ones match all its rows."""
    cdef Found* rules = <Found*>concept.buffers[<int>RULES].data
    cdef Piece* pieces = <Piece*>concept.buffers[<int>PIECES].data
    cdef Py_ssize_t i, r
    memset(covered, 0, 8 * n_words)
    for i in range(<Py_ssize_t>(concept.buffers[<int>PIECES].size // sizeof(Piece)) - 1, -1, -1):
        pieces[i].last_chance = pieces[i].bits & ~covered[pieces[i].word]
        covered[pieces[i].word] |= pieces[i].bits
    memset(covered, 0, 8 * n_words)
    for r in range(<Py_ssize_t>(concept.buffers[<int>RULES].size // sizeof(Found))):
        for i in range(rules[r].n_pieces):
            rules[r].needed |= pieces[i].last_chance & ~covered[pieces[i].word] != 0
        if rules[r].needed:
            for i in range(rules[r].n_pieces):
                covered[pieces[i].word] |= pieces[i].bits
        pieces += rules[r].n_pieces


cdef inline void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    buffer.data, buffer.size, buffer.capacity = NULL, 0, 0


cdef inline bint may_go_on(const Grower* grower, Task* task) noexcept nogil:
    """The first thread to have done a round's work ends the round for all."""
    if grower.work + grower.search.work > ROUND_WORK:
        task.round_is_over = True
    return not task.round_is_over


cdef void cover(Grower* grower, Task* task, Concept* concept) noexcept nogil:
    """Finds rules until the concept is covered or the round is over."""
    cdef Py_ssize_t i
    if concept.members == NULL and not take_up(grower, task, concept):
        return
    while concept.left.size:
        if not (add_rule(grower, task, concept) and may_go_on(grower, task)):
            return
    mark_needed(concept, concept.uncovered, grower.table.n_words)
    swap(&concept.buffers[<int>STATE], grower.spare)
    for i in range(RULES):
        release(&concept.buffers[i])
    concept.done = True
