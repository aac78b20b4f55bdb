# Sharing out the classes among the threads, in rounds.
#
# The largest go first. When few are left they take turns by the rows that they lack, so that they
# end together.

cdef enum:
    THREADED_WORDS = 2000


cdef int prepare(Grower* grower, const Table* table, Buffer* buffers) except -1:
    cdef Py_ssize_t a, n_words = most_goal_words(table.n_rows)
    cdef Py_ssize_t n_chosen = 2 * table.n_attributes + 1
    cdef size_t n_zeroed = 8 * (n_words + merit_words(table) + n_chosen)
    n_zeroed += 4 * (table.most_codes + table.n_slots)
    memset(grower, 0, sizeof(Grower))
    grower.goal.bits = reserve_aligned(
        buffers, n_zeroed + n_words * sizeof(Part) + 4 * (4 * n_chosen + table.n_rows + 1)
    )
    if grower.goal.bits == NULL:
        raise MemoryError
    memset(grower.goal.bits, 0, n_zeroed)
    grower.table = grower.search.table = table
    grower.scratch, grower.spare = buffers + 1, buffers + 2
    grower.merits = grower.goal.bits + n_words
    grower.search.bitsets = <const uint64_t**>(grower.merits + merit_words(table))
    grower.tallies = <uint32_t*>(grower.search.bitsets + n_chosen)
    grower.passed = <int32_t*>(grower.tallies + table.most_codes)
    grower.goal.parts = <Part*>(grower.passed + table.n_slots)
    grower.search.conditions = <int32_t*>(grower.goal.parts + n_words)
    grower.chosen = grower.search.conditions + n_chosen
    grower.lows = grower.chosen + n_chosen
    grower.highs = grower.lows + n_chosen
    grower.listed = grower.highs + n_chosen
    for a in range(table.n_attributes):
        allow_all(grower, a)
    return 0


cdef Task make_task(
    Conditions conditions, Column labels, mixed, bint is_upper, const int32_t[::1] order
) except *:
    cdef const Table* table = &conditions.table
    cdef const int32_t[::1] rows = mixed.rows, starts = mixed.starts
    cdef int32_t* mixed_block = <int32_t*>conditions.take(4 * table.n_rows)
    cdef int32_t* places = NULL
    cdef const int32_t* ranks = NULL
    cdef Py_ssize_t block, i
    memset(mixed_block, 255, 4 * table.n_rows)
    for block in range(starts.shape[0] - 1):
        for i in range(starts[block], starts[block + 1]):
            mixed_block[rows[i]] = block
    if order is not None:
        ranks, places = &order[0], <int32_t*>conditions.take(4 * table.n_rows)
        for i in range(table.n_rows):
            places[order[i]] = i
    with cython.boundscheck(False):  # there may be no mixed blocks
        return Task(
            conditions.list_rows(labels), Lists(&rows[0], &starts[0]), mixed_block, is_upper,
            order is None, ranks, places, False,
        )


def cover_classes(
    Conditions conditions, CodeMatrix labels, mixed, bint is_upper, order, report, int n_threads
):
    """Rules for each class's upper or lower approximation, given the partition's `mixed` blocks.

    They are LEM2's, or with an `order`, which has a rank for each row, what the first row not yet
    covered holds.

    Returns a row of class, length, support and rows matched for each rule, and a row of attribute,
    low and high for each of their conditions.
    """
    cdef const Table* table = &conditions.table
    cdef Task task = make_task(conditions, labels.columns[0], mixed, is_upper, order)
    cdef Py_ssize_t i, n_left, n_classes = labels.most_codes, n_covered = 0
    n_threads = 1 if table.n_words * table.n_bitsets < THREADED_WORDS else min(n_threads, n_classes)
    cdef Buffers memory = Buffers(2 + 3 * n_threads), own = Buffers(N_CONCEPT_BUFFERS * n_classes)
    cdef Grower* growers = <Grower*>reserve(&memory.items[0], n_threads * sizeof(Grower))
    cdef Concept* concepts = <Concept*>reserve(&memory.items[1], n_classes * sizeof(Concept))
    memory.check()
    memset(concepts, 0, n_classes * sizeof(Concept))
    for i in range(n_threads):
        prepare(&growers[i], table, &memory.items[2 + 3 * i])
    for i in range(n_classes):
        concepts[i].buffers, concepts[i].label = &own.items[N_CONCEPT_BUFFERS * i], i
        concepts[i].left.size = task.classes.starts[i + 1] - task.classes.starts[i]

    cdef Py_ssize_t[::1] turns = by_rows_left(concepts, range(n_classes))
    while turns.shape[0]:
        task.round_is_over = False
        for i in range(n_threads):
            growers[i].work = growers[i].search.work = 0
        for i in prange(turns.shape[0], nogil=True, num_threads=n_threads, schedule="dynamic"):
            if may_go_on(&growers[threadid()], &task):
                cover(&growers[threadid()], &task, &concepts[turns[i]])
        memory.check()
        own.check()
        PyErr_CheckSignals()
        n_left = 0
        for i in range(turns.shape[0]):
            n_covered += concepts[turns[i]].n_covered
            concepts[turns[i]].n_covered, turns[n_left] = 0, turns[i]
            n_left += not concepts[turns[i]].done
        turns = turns[:n_left] if n_left > 2 * n_threads else by_rows_left(concepts, turns[:n_left])
        report(n_covered)

    rules = own.drain(np.int32, RULES, N_CONCEPT_BUFFERS).reshape(-1, sizeof(Found) // 4)
    triples = own.drain(np.int32, TRIPLES, N_CONCEPT_BUFFERS).reshape(-1, 3)
    needed = rules[:, 5] != 0
    return rules[needed, :4], triples[needed.repeat(rules[:, 1])]


cdef by_rows_left(const Concept* concepts, labels):
    cdef Py_ssize_t label
    pairs = sorted([(-concepts[label].left.size, label) for label in labels])
    return np.array([label for _, label in pairs], np.intp)
