# Prediction: a rule is tried on 512 rows at once, at one load for each of its conditions, or if it
# has a rare symbol only on the rows that have that. `rules/ballot.py` tells which are which.
#
# Rows that no rule matches are gathered into new strips and tried again, with one condition allowed
# to fail, then two, and so on.

cdef enum:
    CHUNK = 8192
    RULES_TOGETHER = 256          # as in ballot.py
    THREADED_VOTES = 2048
    DENSE_VOTES = 24              # in a word, times the lanes: from here on vectors are quicker
    CROWDED = 128                 # the same, for weighing the votes


cdef struct Test:
    int32_t attribute
    int32_t low
    int32_t high


cdef struct Scan:
    int32_t place                 # among the scanned rules, in the order in which they vote
    int32_t first                 # of its tests in `terms_of`
    int32_t n_tests
    int32_t n_given_up            # further tests, which are taken to fail


cdef struct Input:
    Column column
    const int32_t* slots          # new numbers for the column's codes, or NULL
    Py_ssize_t n_common           # slots from here on are rare symbols
    Py_ssize_t first_prefix
    Py_ssize_t first_rare


cdef struct Election:
    const Input* inputs
    Py_ssize_t n_inputs
    const Test* tests
    const Py_ssize_t* starts      # of each rule's tests
    const int32_t* labels
    const double* weights
    const int32_t* scanned        # the rules that are tried on all rows
    const Scan* scans
    Py_ssize_t n_scanned
    const int32_t* terms_of       # for each of their tests, where its rows are in `terms`
    const int32_t* bounds         # for each term, or distinct test, where its two prefixes are
    Py_ssize_t n_terms
    Lists rules_of_rare
    const double* prior
    Py_ssize_t n_classes
    Py_ssize_t largest_class
    int most_failed
    Py_ssize_t* winners
    signed char* n_failed
    double* shares                # or NULL


cdef struct Voter:
    uint64_t* prefixes
    uint64_t* terms
    uint64_t* matched             # a strip for each of RULES_TOGETHER
    double* votes                 # for each class and row of the strip; zero between strips
    uint64_t* voted               # a bit for each of those that is not zero
    int64_t* touched              # their places
    const int32_t* rows
    Py_ssize_t n_rows
    Buffer* voters                # pairs of row and rule, or NULL


cdef struct Count:
    # For each row of the strip.
    double totals[STRIP]
    double extras[STRIP]          # the vote that is split as the classes were in training
    double scales[STRIP]
    double best[STRIP]
    int64_t winners[STRIP]


cdef inline uint32_t slot_at(const Input* source, Py_ssize_t row) noexcept nogil:
    cdef uint32_t code = code_at(source.column, row)
    return code if source.slots == NULL else source.slots[code]


cdef void read_strip(Input source, const Voter* voter, bint is_gathered) noexcept nogil:
    cdef uint64_t* prefixes = voter.prefixes + source.first_prefix
    cdef const int32_t* rows = voter.rows
    cdef uint32_t slots[STRIP]
    cdef Py_ssize_t i, n = voter.n_rows, n_common = source.n_common
    if source.slots == NULL:
        fill_prefixes(source.column, rows[0], rows if is_gathered else NULL, n, prefixes)
        return
    for i in range(n):
        slots[i] = min(slot_at(&source, rows[i]), <uint32_t>n_common)
    fill_prefixes(Column(&slots[0], 4, n_common + 1, n_common + 1), 0, NULL, n, prefixes)


cdef void fill_terms(const Election* election, const Voter* voter) noexcept nogil:
    cdef const int32_t* bounds = election.bounds
    cdef const uint64_t* prefixes = voter.prefixes
    cdef uint64_t* terms = voter.terms
    cdef Py_ssize_t t, part, w
    for t in range(election.n_terms):
        for part in range(STRIP_WORDS // LANES):
            w = part * LANES
            store(
                terms + t * STRIP_WORDS + w,
                load(prefixes + bounds[2 * t] + w) ^ load(prefixes + bounds[2 * t + 1] + w),
            )


cdef inline lanes_t meeting(
    const uint64_t* terms, const int32_t* tests, Py_ssize_t n_tests, int n_failed
) noexcept nogil:
    """The rows that fail at most so many, up to 3, of these tests."""
    cdef lanes_t met, none = splat(UINT64_MAX), one = none, two = none, three = none
    cdef Py_ssize_t c
    for c in range(n_tests):
        met = load(terms + tests[c])
        if n_failed:
            three = three & met | two
            two = two & met | one
            one = one & met | none
        none = none & met
    return none if n_failed == 0 else one if n_failed == 1 else two if n_failed == 2 else three


cdef void list_voter(const Voter* voter, int32_t rule, Py_ssize_t w, uint64_t word) noexcept nogil:
    cdef int32_t* pair = <int32_t*>append(voter.voters, 8 * popcount(word))
    while word and pair != NULL:
        pair[0], pair[1] = voter.rows[64 * w + lowest_bit(word)], rule
        pair += 2
        word &= word - 1


cdef inline void cast_votes(
    const Election* election, const Voter* voter, Py_ssize_t rule, Py_ssize_t w, uint64_t word
) noexcept nogil:
    """For the rows that word w of the strip has."""
    cdef Py_ssize_t place = election.labels[rule] * <Py_ssize_t>STRIP_WORDS + w
    cdef double* votes = voter.votes + 64 * place
    cdef double weight = election.weights[rule]
    cdef uint64_t i
    voter.voted[place] |= word
    if voter.voters != NULL:
        list_voter(voter, rule, w, word)
    if <int>LANES > 1 and popcount(word) * LANES >= DENSE_VOTES:
        for i in range(64):
            votes[i] += weight if word >> i & 1 else 0.0
        return
    while word:
        votes[lowest_bit(word)] += weight
        word &= word - 1


cdef inline void scan_rules(
    const Election* election, const Voter* voter, Py_ssize_t start, Py_ssize_t stop, int n_failed
) noexcept nogil:
    """Tries the rules by length, so that every branch is foreseen, and then lets them vote."""
    cdef uint8_t live[RULES_TOGETHER]  # a bit for each word that has a match
    cdef uint64_t present[STRIP_WORDS]
    cdef uint64_t* words = voter.matched
    cdef Py_ssize_t s, part, w, place, n_parts = (voter.n_rows + 64 * LANES - 1) // (64 * LANES)
    cdef const int32_t* terms_of = election.terms_of
    cdef int n_allowed
    cdef lanes_t met
    cdef uint64_t found = 0
    cdef Scan scan
    memset(live, 0, RULES_TOGETHER)
    for w in range(STRIP_WORDS):
        present[w] = first_bits(voter.n_rows - 64 * w)
    for s in range(start, stop):
        scan = election.scans[s]
        place, n_allowed = scan.place - start, n_failed - scan.n_given_up
        if n_allowed < 0 or (n_failed and scan.n_tests <= n_allowed):
            continue
        for part in range(1 if <int>LANES == STRIP_WORDS else n_parts):
            w = part * LANES
            met = load(present + w) & meeting(
                voter.terms + w, terms_of + scan.first, scan.n_tests,
                n_allowed if n_failed else 0,
            )
            store(words + place * STRIP_WORDS + w, met)
            live[place] |= live_lanes(met) << w
    for s in range((stop - start + 7) // 8):
        memcpy(&found, live + 8 * s, 8)
        while found:
            w = 64 * s + lowest_bit(found)
            found &= found - 1
            cast_votes(election, voter, election.scanned[start + (w >> 3)], w & 7, words[w])


cdef inline bint votes_by_symbol(
    const Election* election, Py_ssize_t rule, Py_ssize_t row, Py_ssize_t a, int n_failed
) noexcept nogil:
    """Whether the rule is near enough, and attribute `a` has the first of its rare symbols met."""
    cdef Py_ssize_t c, slot
    cdef Test test
    for c in range(election.starts[rule], election.starts[rule + 1]):
        test = election.tests[c]
        slot = slot_at(&election.inputs[test.attribute], row)
        n_failed -= (slot < test.low) | (test.high < slot)
        if slot == test.low >= election.inputs[test.attribute].n_common and test.attribute < a:
            return False
    return n_failed >= 0


cdef void poll_rare(
    const Election* election, const Voter* voter, Py_ssize_t a, int n_failed
) noexcept nogil:
    cdef const Input* source = &election.inputs[a]
    cdef Lists lists = election.rules_of_rare
    cdef Py_ssize_t i, j, symbol
    for i in range(voter.n_rows):
        symbol = <Py_ssize_t>slot_at(source, voter.rows[i]) - source.n_common
        if symbol >= 0:
            symbol += source.first_rare
            for j in range(lists.starts[symbol], lists.starts[symbol + 1]):
                if votes_by_symbol(election, lists.rows[j], voter.rows[i], a, n_failed):
                    cast_votes(election, voter, lists.rows[j], i >> 6, bit_of(i))


cdef Py_ssize_t sum_votes(
    const Election* election, const Voter* voter, double* totals
) noexcept nogil:
    """Moves all but the crowded words of `voted` to `touched`, and says how many that has.

    Sums go by class, so that they do not depend on the strip's other rows.
    """
    cdef int64_t* touched = voter.touched
    cdef uint64_t* voted = voter.voted
    cdef const double* votes
    cdef double* own
    cdef Py_ssize_t i, k, w, n = 0
    cdef uint64_t word
    memset(totals, 0, 8 * STRIP)
    for k in range(election.n_classes):
        if is_empty(voted + k * STRIP_WORDS, STRIP_WORDS):
            continue
        for w in range(k * STRIP_WORDS, (k + 1) * STRIP_WORDS):
            word, votes, own = voted[w], voter.votes + 64 * w, totals + 64 * (w & 7)
            if popcount(word) * LANES >= CROWDED:
                for i in range(64):
                    own[i] += votes[i]
                continue
            voted[w] = 0
            while word:
                i = lowest_bit(word)
                own[i] += votes[i]
                touched[n] = 64 * w + i
                n += 1
                word &= word - 1
    return n


cdef inline double weigh(
    Count* count, Py_ssize_t i, Py_ssize_t k, double votes, double prior
) noexcept nogil:
    """The share of class k in row i."""
    cdef double share = (votes + count.extras[i] * prior) * count.scales[i], best = count.best[i]
    cdef int64_t wins = (share > best) | ((share == best) & (k < count.winners[i]))
    count.winners[i] += (k - count.winners[i]) & -wins
    count.best[i] = share if share > best else best
    return share


cdef void weigh_crowded(
    const Election* election, const Voter* voter, Count* count, Py_ssize_t k
) noexcept nogil:
    cdef double* votes = voter.votes + k * STRIP
    cdef double prior = election.prior[k]
    cdef Py_ssize_t i, w
    for w in range(STRIP_WORDS):
        if voter.voted[k * STRIP_WORDS + w]:
            voter.voted[k * STRIP_WORDS + w] = 0
            for i in range(64 * w, 64 * w + 64):
                votes[i] = weigh(count, i, k, votes[i], prior)
            for i in range(64 * w, min(64 * w + 64, voter.n_rows) if election.shares else 0):
                election.shares[voter.rows[i] * election.n_classes + k] = votes[i]
            memset(votes + 64 * w, 0, 8 * 64)


cdef void declare(const Election* election, const Voter* voter, Count* count) noexcept nogil:
    """The winner is read from the very shares that are reported, so that they always agree.

    Of the classes without a vote, only the largest can win.
    """
    cdef Py_ssize_t i, j, k, n_classes = election.n_classes
    cdef Py_ssize_t n_touched = sum_votes(election, voter, count.totals)
    cdef const int64_t* touched = voter.touched
    cdef const double* prior = election.prior
    cdef double share, total, extra, largest = prior[election.largest_class]
    cdef double* votes = voter.votes
    cdef double* shares
    for i in range((voter.n_rows + 63) // 64 * 64):
        total = count.totals[i]
        extra = total if (0 < total) & (total < 1) else 1  # it never outvotes a weak rule
        count.extras[i], count.scales[i] = extra, 1 / (total + extra)
        count.best[i], count.winners[i] = extra * largest * count.scales[i], election.largest_class
    for i in range(voter.n_rows if election.shares != NULL else 0):
        shares = election.shares + voter.rows[i] * n_classes
        for k in range(n_classes):
            shares[k] = count.extras[i] * prior[k] * count.scales[i]
    for j in range(n_touched):
        k, i = <size_t>touched[j] // STRIP, <size_t>touched[j] % STRIP
        share, votes[touched[j]] = weigh(count, i, k, votes[touched[j]], prior[k]), 0
        if election.shares != NULL:
            election.shares[voter.rows[i] * n_classes + k] = share
    for k in range(n_classes):
        if not is_empty(voter.voted + k * STRIP_WORDS, STRIP_WORDS):
            weigh_crowded(election, voter, count, k)


cdef void poll_strip(const Election* election, const Voter* shared, int n_failed) noexcept nogil:
    cdef Voter voter = shared[0]  # a copy can stay in registers
    cdef Py_ssize_t a, start = 0, stop, n_scanned = election.n_scanned
    for a in range(election.n_inputs):
        read_strip(election.inputs[a], shared, n_failed > 0)
    fill_terms(election, shared)
    while start < n_scanned:
        stop = min(start + RULES_TOGETHER, n_scanned)
        if n_failed:
            scan_rules(election, &voter, start, stop, n_failed)
        else:
            scan_rules(election, &voter, start, stop, 0)
        start = stop
    for a in range(election.n_inputs):
        if election.inputs[a].first_rare < election.inputs[a + 1].first_rare:
            poll_rare(election, shared, a, n_failed)


cdef void poll_chunk(
    const Election* election, Voter voter, Py_ssize_t start, Py_ssize_t n
) noexcept nogil:
    cdef int32_t rows[CHUNK]
    cdef Count count
    cdef Py_ssize_t i, strip, n_left
    cdef int n_failed
    cdef bint has_votes
    for i in range(n):
        rows[i] = start + i
    for n_failed in range(election.most_failed + 1):
        n_left = 0
        for strip in range((n + STRIP - 1) // STRIP):
            voter.rows, voter.n_rows = rows + strip * STRIP, min(n - strip * STRIP, STRIP)
            poll_strip(election, &voter, n_failed)
            declare(election, &voter, &count)
            for i in range(voter.n_rows):
                has_votes = count.totals[i] > 0
                election.winners[voter.rows[i]] = count.winners[i]
                election.n_failed[voter.rows[i]] = (n_failed + 1) * has_votes - 1
                rows[n_left] = voter.rows[i]
                n_left += not has_votes
        n = n_left
