# One member of an ensemble: grow a list of attributes, choose rows, prune, and measure the gains.

cdef bint make_room(Buffer* buffer, Py_ssize_t n_rows, Blocks* blocks) noexcept nogil:
    cdef int32_t* words = <int32_t*>reserve(buffer, 4 * (2 * n_rows + n_rows // 2 + 2))
    if words:
        blocks[0] = Blocks(words, words + n_rows, words + 2 * n_rows)
    return words != NULL


cdef State refined(
    Member* member, State state, const int32_t* attributes, Py_ssize_t n, int level
) noexcept nogil:
    """The result takes the place of the last one of this level. Out of memory, it is empty."""
    cdef const int32_t* end = attributes + n
    cdef Buffer* buffers = member.buffers
    cdef Blocks target
    while attributes < end and state.n_blocks:
        if not make_room(&buffers[SPARE], n_rows_of(state), &target):
            return State(state.blocks, 0)
        state = split_state(
            state, target, member.plan.columns, &attributes, end, &buffers[REFINING]
        )
        buffers[SPARE], buffers[LEVELS + level] = buffers[LEVELS + level], buffers[SPARE]
    return state


cdef Py_ssize_t grow(Member* member, State* state) except -1 nogil:
    """How many attributes were added."""
    cdef Plan* plan = member.plan
    cdef Py_ssize_t n_drawn, best, size = 0, n_cells = 0
    cdef int32_t* rest = member.deck
    cdef bint is_done = is_enough(member, state[0], plan.goal)
    while size < plan.max_size and not is_done and not plan.stopped:
        n_drawn = min(plan.n_candidates, plan.n_attributes - size)
        shuffle(&member.draw, rest, plan.n_attributes - size, n_drawn)
        best = best_candidate(member, state[0], rest, n_drawn)
        is_done = member.scores[best].loss <= plan.goal
        rest[0], rest[best] = rest[best], rest[0]
        n_cells += n_drawn * n_rows_of(state[0])
        state[0] = refined(member, state[0], rest, 1, 0)
        size, rest = size + 1, rest + 1
        if n_cells > CELLS_BETWEEN_SIGNALS:
            n_cells = check_interrupt(&plan.stopped)
    return size


cdef void keep_majorities(const Member* member, State state, uint8_t* kept) noexcept nogil:
    """Clear the bits of the rows outside their block's largest class, or a random one of those."""
    cdef const int32_t* rows = state.blocks.rows
    cdef const int32_t* labels = state.blocks.labels
    cdef Py_ssize_t block, i, start, stop
    cdef uint64_t vote, most
    cdef int32_t winner = 0
    for block in range(state.n_blocks):
        start, stop, most = state.blocks.starts[block], state.blocks.starts[block + 1], 0
        for i in range(start + 1, stop + 1):
            if i == stop or labels[i] != labels[start]:
                vote = <uint64_t>(i - start) << 32 | scramble(member.draw.state + rows[start]) >> 32
                if vote > most:
                    most, winner = vote, labels[start]
                start = i
        for i in range(state.blocks.starts[block], stop):
            kept[rows[i] >> 3] &= ~((labels[i] != winner) << (rows[i] & 7))


cdef State among_kept(Member* member, State whole, const uint8_t* kept) noexcept nogil:
    cdef Py_ssize_t i, row, n = 0
    cdef Blocks blocks
    if not whole.n_blocks or not make_room(&member.buffers[LEVELS], n_rows_of(whole), &blocks):
        return State(whole.blocks, 0)
    for i in range(n_rows_of(whole)):
        row = whole.blocks.rows[i]
        blocks.rows[n], blocks.labels[n] = row, whole.blocks.labels[i]
        n += kept[row >> 3] >> (row & 7) & 1
    blocks.starts[0], blocks.starts[1] = 0, n
    return State(blocks, blocks.labels[0] != blocks.labels[n - 1])


cdef Py_ssize_t prune(
    Member* member, State state, int32_t* attributes, Py_ssize_t n, double goal, int level
) noexcept nogil:
    """Drop what the goal allows, last first, and say how many stay. `state` has all the others."""
    if n == 0 or is_enough(member, state, goal):
        return 0
    if n == 1:
        return 1
    cdef Py_ssize_t half = n // 2, n_early, n_late
    n_late = prune_beside(member, state, attributes, half, attributes + half, n - half, goal, level)
    n_early = prune_beside(member, state, attributes + half, n_late, attributes, half, goal, level)
    memmove(attributes + n_early, attributes + half, n_late * sizeof(int32_t))
    return n_early + n_late


cdef Py_ssize_t prune_beside(
    Member* member, State state, const int32_t* others, Py_ssize_t n_others, int32_t* attributes,
    Py_ssize_t n, double goal, int level,
) noexcept nogil:
    """As `prune`, but `state` lacks the others. A few blocks mostly show that one is needed."""
    cdef State few = State(state.blocks, state.n_blocks // FEW_BLOCKS)
    if n == 1 and goal == 0 and refined(member, few, others, n_others, level).n_blocks:
        return 1
    state = refined(member, state, others, n_others, level)
    return prune(member, state, attributes, n, goal, level + 1)


cdef void record_gains(Member* member, Py_ssize_t size) noexcept nogil:
    """What each attribute adds to those before it."""
    cdef State state = member.plan.classes
    cdef Entry* entries = <Entry*>append(&member.buffers[ENTRIES], size * sizeof(Entry))
    cdef Py_ssize_t i
    cdef double impurity
    cdef Score left
    for i in range(size if entries else 0):
        entries[i] = Entry(member.index, member.deck[i], 0, 0)
        if not member.plan.with_gains:
            continue
        if i:
            state = refined(member, state, member.deck + i - 1, 1, 0)
        impurity = weigh_blocks(member, state)
        left = score(member, state, member.plan.columns[member.deck[i]], GINI, impurity >= 0, 0)
        entries[i].gain, entries[i].chance = max(impurity - left.loss, 0.0), left.chance


cdef bint prepare(Member* member, Plan* plan, Py_ssize_t index, Buffer* buffers) noexcept nogil:
    cdef Py_ssize_t i, m = plan.n_attributes
    cdef size_t n_bytes = plan.scoring_threads * histogram_bytes(plan)
    member.plan, member.index, member.buffers = plan, index, buffers
    member.histograms = <char*>reserve(&buffers[WORKSPACE], n_bytes + m * (sizeof(Score) + 8))
    if member.histograms == NULL:
        return False
    memset(member.histograms, 0, n_bytes)
    member.scores = <Score*>(member.histograms + n_bytes)
    member.deck = <int32_t*>(member.scores + m)
    member.draw.swaps = member.deck + m
    member.draw.state = scramble(scramble(plan.seed) + scramble(~index))
    for i in range(m):
        member.deck[i] = i
    return True


cdef int find_member(Plan* plan, Py_ssize_t index, Buffer* buffers, uint8_t* kept) except -1 nogil:
    cdef Member member
    if plan.stopped or not prepare(&member, plan, index, buffers):
        return 0
    cdef State state = plan.conflicts
    cdef Py_ssize_t size = grow(&member, &state)
    if plan.stopped:
        return 0
    if kept:
        keep_majorities(&member, state, kept)
        size = prune(&member, among_kept(&member, plan.classes, kept), member.deck, size, 0, 1)
    else:
        size = prune(&member, plan.conflicts, member.deck, size, plan.goal, 1)
    record_gains(&member, size)
    return 0
