# What a member of an ensemble works with, and how it scores attributes.

cdef enum:
    THREADED_CELLS = 30000
    CELLS_BETWEEN_SIGNALS = 20000000
    FEW_BLOCKS = 16       # one in so many

    WORKSPACE = 0
    ENTRIES = 1
    REFINING = 2
    SPARE = 3
    WEIGHTS = 4
    LEVELS = 5            # a state for each depth of halving
    N_BUFFERS = LEVELS + 34


cdef struct Score:
    double loss
    double conflicts
    double chance         # the mean gain in Gini impurity, if values were shuffled within blocks


cdef struct Plan:
    const Column* columns
    Py_ssize_t n_attributes
    Py_ssize_t most_codes
    Column constant
    State conflicts
    State classes
    const Score* first_scores  # of each attribute by itself
    Loss loss
    bint is_adjusted      # for chance
    double goal
    double tie
    bint with_gains
    Py_ssize_t n_candidates
    Py_ssize_t max_size
    uint64_t seed
    int scoring_threads   # above 1 where there is only one member to work on
    bint stopped


cdef struct Member:
    Plan* plan
    int32_t index
    Draw draw
    int32_t* deck         # the chosen attributes, and then the others
    Score* scores
    char* histograms      # for each scoring thread, tallies and then counts; zero between uses
    Buffer* buffers


cdef struct Entry:
    int32_t member
    int32_t attribute
    double gain           # in Gini impurity summed over rows
    double chance


cdef inline size_t histogram_bytes(const Plan* plan) noexcept nogil:
    return (plan.most_codes * (sizeof(Tally) + sizeof(int32_t)) + 191) // 64 * 64


cdef inline Py_ssize_t n_rows_of(State state) noexcept nogil:
    return state.blocks.starts[state.n_blocks]


cdef inline uint64_t differing_bytes(uint64_t word, Py_ssize_t i) noexcept nogil:
    """In the lowest bit of each byte, whether it differs from byte i."""
    cdef uint64_t low = 0x7f7f7f7f7f7f7f7fULL
    word ^= (word >> (8 * i) & 255) * 0x0101010101010101ULL
    return (((word & low) + low) | word) >> 7


cdef inline BlockList as_list(State state) noexcept nogil:
    return BlockList(state.blocks.rows, state.blocks.labels, state.blocks.starts, state.n_blocks)


cdef inline Py_ssize_t compare_rows(
    State state, Py_ssize_t block, Column column, Totals* totals
) noexcept nogil:
    """As `count_block` for Gini, on one of at most 8 rows: its codes and labels fit in words."""
    cdef Py_ssize_t i, start = state.blocks.starts[block]
    cdef Py_ssize_t n = state.blocks.starts[block + 1] - start
    cdef const uint8_t* codes = <const uint8_t*>column.codes
    cdef const int32_t* labels = state.blocks.labels + start
    cdef uint64_t ones = 0x0101010101010101ULL, present = ones >> (64 - 8 * n)
    cdef uint64_t cells = 0, runs = 0, run = 0, equal, others
    cdef Py_ssize_t n_parts = 0, n_conflicts, total = 0
    cdef double loss = 0
    for i in range(n):
        cells |= <uint64_t>codes[state.blocks.rows[start + i]] << (8 * i)
        run += labels[i] != labels[i - (i > 0)]
        runs |= run << (8 * i)
    for i in range(n):
        equal = present & ~differing_bytes(cells, i)
        others = equal & differing_bytes(runs, i)
        n_conflicts = others * ones >> 56
        n_parts += (equal & ((1ULL << (8 * i)) - 1)) == 0
        total += n_conflicts
        loss += n_conflicts / <double><int>(equal * ones >> 56)
    totals.loss += loss
    totals.conflicts += total
    return n_parts


cdef Score score(
    const Member* member, State state, Column column, Loss loss, bint with_chance, int thread
) noexcept nogil:
    """What is left once the column splits the blocks. Chance needs `weigh_blocks` first."""
    cdef Tally* tallies = <Tally*>(member.histograms + thread * histogram_bytes(member.plan))
    cdef const double* weights = <const double*>member.buffers[WEIGHTS].data
    cdef Totals totals = Totals(0, 0)
    cdef Py_ssize_t block, n_parts
    cdef double chance = 0
    cdef bint may_compare = loss == GINI and column.width == 1
    for block in range(state.n_blocks):
        if may_compare and state.blocks.starts[block + 1] - state.blocks.starts[block] <= 8:
            n_parts = compare_rows(state, block, column, &totals)
        else:
            n_parts = count_block(
                as_list(state), block, column, loss, <int32_t*>(tallies + column.n_codes), tallies,
                &totals,
            )
        if with_chance:
            chance += (n_parts - 1) * weights[block]
    return Score(totals.loss, totals.conflicts, chance)


cdef double weigh_blocks(const Member* member, State state) noexcept nogil:
    """The Gini impurity of the blocks, or -1 if out of memory.

    On average, a random split of s rows into v parts removes (v - 1) / (s - 1) of their impurity.
    """
    cdef double* weights = <double*>reserve(&member.buffers[WEIGHTS], 8 * state.n_blocks)
    cdef Tally* tallies = <Tally*>member.histograms
    cdef Totals totals
    cdef Py_ssize_t block, size
    cdef double impurity = 0
    if weights == NULL:
        return -1
    for block in range(state.n_blocks):
        totals = Totals(0, 0)
        count_block(
            as_list(state), block, member.plan.constant, GINI, <int32_t*>(tallies + 1), tallies,
            &totals,
        )
        size = state.blocks.starts[block + 1] - state.blocks.starts[block]
        weights[block] = totals.loss / (size - 1)
        impurity += totals.loss
    return impurity


cdef inline bint is_enough(const Member* member, State state, double goal) noexcept nogil:
    if goal == 0 or state.n_blocks == 0:
        return state.n_blocks == 0
    return score(member, state, member.plan.constant, member.plan.loss, False, 0).loss <= goal


cdef void score_each(
    const Member* member, State state, const int32_t* candidates, Py_ssize_t n, Score* scores
) noexcept nogil:
    cdef const Plan* plan = member.plan
    cdef bint with_chance = plan.is_adjusted and weigh_blocks(member, state) >= 0
    cdef Py_ssize_t i
    if plan.scoring_threads > 1 and n * n_rows_of(state) > THREADED_CELLS:
        for i in prange(n, num_threads=plan.scoring_threads, schedule="guided"):
            scores[i] = score(
                member, state, plan.columns[candidates[i]], plan.loss, with_chance, threadid()
            )
    else:
        for i in range(n):
            scores[i] = score(member, state, plan.columns[candidates[i]], plan.loss, with_chance, 0)


cdef inline double cost_of(const Plan* plan, Score found) noexcept nogil:
    """An attribute that splits nothing is as good as chance, but leads nowhere."""
    return INFINITY if plan.is_adjusted and not found.chance else found.loss + found.chance


cdef Py_ssize_t best_candidate(
    Member* member, State state, const int32_t* candidates, Py_ssize_t n
) noexcept nogil:
    """The least cost; then the fewest conflicts; then the first drawn."""
    cdef const Plan* plan = member.plan
    cdef Score* scores = member.scores
    cdef Py_ssize_t i, best = -1
    cdef double least = INFINITY
    if candidates == member.deck:
        for i in range(n):
            scores[i] = plan.first_scores[candidates[i]]
    else:
        score_each(member, state, candidates, n, scores)
    for i in range(n):
        least = min(least, cost_of(plan, scores[i]))
    for i in range(n):
        if cost_of(plan, scores[i]) <= least * (1 + plan.tie):
            if best < 0 or scores[i].conflicts < scores[best].conflicts:
                best = i
    return best
