# Prediction: every rule is tried on 512 rows at once, at two loads for each of its conditions.
#
# Rows that no rule matches are gathered into new strips and tried again, with one condition allowed
# to fail, then two, and so on.

cdef enum:
    MOST_FAILED = 3
    CHUNK = 8192
    THREADED_VOTES = 2048


cdef struct Election:
    const Column* columns
    Py_ssize_t n_columns
    const int64_t* bounds         # for each condition, where its two prefixes are
    const Py_ssize_t* starts      # of each rule's conditions
    const int32_t* labels
    const double* weights
    Py_ssize_t n_rules
    const double* prior
    Py_ssize_t n_classes
    Py_ssize_t n_prefix_words
    int32_t* winners
    signed char* n_failed
    double* shares                # or NULL


cdef struct Voter:
    uint64_t* prefixes
    double* votes                 # zero between strips
    Buffer* voters                # pairs of row and rule, or NULL


cdef inline lanes_t meeting(
    const Election* election, const uint64_t* prefixes, Py_ssize_t rule, int n_failed
) noexcept nogil:
    """The rows that fail at most so many of the rule's conditions."""
    cdef lanes_t met, none = splat(UINT64_MAX), one = none, two = none, three = none
    cdef Py_ssize_t c
    for c in range(election.starts[rule], election.starts[rule + 1]):
        met = load(prefixes + election.bounds[2 * c]) ^ load(prefixes + election.bounds[2 * c + 1])
        if n_failed:
            three = three & met | two
            two = two & met | one
            one = one & met | none
        none = none & met
    return none if n_failed == 0 else one if n_failed == 1 else two if n_failed == 2 else three


cdef inline void declare(const Election* election, double* votes, Py_ssize_t row) noexcept nogil:
    """The winner is read from the very shares that are reported, so that they always agree."""
    cdef Py_ssize_t k, winner = 0, n_classes = election.n_classes
    cdef double total = votes[n_classes]
    cdef double extra = total if 0 < total < 1 else 1  # so that it never outvotes a weak rule
    cdef double share, best = 0, scale = 1 / (total + extra)
    for k in range(n_classes):
        votes[k] = (votes[k] + extra * election.prior[k]) * scale
    for k in range(n_classes):
        share = votes[k]
        winner = k if share > best else winner
        best = share if share > best else best
    election.winners[row] = winner
    if election.shares != NULL:
        memcpy(election.shares + row * n_classes, votes, 8 * n_classes)
    memset(votes, 0, 8 * (n_classes + 1))


cdef void poll_strip(
    const Election* election, Voter voter, const int32_t* rows, Py_ssize_t n, int n_failed
) noexcept nogil:
    """Adds up the votes of each row, with their total after the last class."""
    cdef uint64_t matched[STRIP_WORDS]
    cdef uint64_t* prefixes = voter.prefixes
    cdef Py_ssize_t a, rule, part, w, i, n_classes = election.n_classes
    cdef lanes_t met
    cdef unsigned live
    cdef uint64_t word
    cdef int32_t* pair
    for a in range(election.n_columns):
        fill_prefixes(election.columns[a], rows[0], rows if n_failed else NULL, n, prefixes)
        prefixes += (election.columns[a].n_codes + 1) * STRIP_WORDS
    for rule in range(election.n_rules):
        if n_failed and election.starts[rule + 1] - election.starts[rule] <= n_failed:
            continue
        live = 0
        for part in range((n + 64 * LANES - 1) // (64 * LANES)):
            met = meeting(election, voter.prefixes + part * LANES, rule, n_failed)
            store(matched + part * LANES, met)
            live |= live_lanes(met) << (part * LANES)
        while live:
            w = lowest_bit(live)
            live &= live - 1
            word = matched[w] & first_bits(n - 64 * w)
            while word:
                i = 64 * w + lowest_bit(word)
                word &= word - 1
                voter.votes[i * (n_classes + 1) + election.labels[rule]] += election.weights[rule]
                voter.votes[i * (n_classes + 1) + n_classes] += election.weights[rule]
                if voter.voters != NULL:
                    pair = <int32_t*>append(voter.voters, 8)
                    if pair != NULL:
                        pair[0], pair[1] = rows[i], rule


cdef void poll_chunk(
    const Election* election, Py_ssize_t start, Py_ssize_t n, uint64_t* prefixes, double* ballots,
    Buffer* voters, bint list_voters,
) noexcept nogil:
    cdef Voter voter = Voter(prefixes, ballots, NULL)
    if list_voters:
        voter.voters = voters
    cdef int32_t rows[CHUNK]
    cdef Py_ssize_t i, strip, first, n_left, n_classes = election.n_classes
    cdef int n_failed
    cdef double* votes
    for i in range(n):
        rows[i] = start + i
    for n_failed in range(MOST_FAILED + 1):
        n_left = 0
        for strip in range((n + STRIP - 1) // STRIP):
            first = strip * STRIP
            poll_strip(election, voter, rows + first, min(n - first, STRIP), n_failed)
            for i in range(first, min(n, first + STRIP)):
                votes = voter.votes + (i - first) * (n_classes + 1)
                if votes[n_classes] > 0 or n_failed == MOST_FAILED:
                    election.n_failed[rows[i]] = n_failed if votes[n_classes] > 0 else -1
                    declare(election, votes, rows[i])
                else:
                    rows[n_left] = rows[i]
                    n_left += 1
        n = n_left


def vote(
    CodeMatrix matrix, const int32_t[:, ::1] conditions, const Py_ssize_t[::1] starts,
    const int32_t[::1] labels, const double[::1] weights, const double[::1] prior,
    Py_ssize_t start, Py_ssize_t stop, int32_t[::1] winners, signed char[::1] n_failed,
    double[:, ::1] shares, bint list_voters, int n_threads,
):
    """Fills in the results of rows start to stop. Returns the pairs of row and rule, if asked.

    `n_failed` is how many conditions of the voting rules the row fails, or -1 if none voted.
    """
    cdef Py_ssize_t a, c, chunk, n_classes = prior.shape[0]
    cdef int64_t[::1] firsts = np.zeros(matrix.n_columns + 1, np.int64)
    cdef int64_t[::1] bounds = np.empty(2 * conditions.shape[0] + 1, np.int64)
    for a in range(matrix.n_columns):
        firsts[a + 1] = firsts[a] + matrix.columns[a].n_codes + 1
    for c in range(conditions.shape[0]):
        bounds[2 * c] = (firsts[conditions[c, 0]] + conditions[c, 1]) * STRIP_WORDS
        bounds[2 * c + 1] = (firsts[conditions[c, 0]] + conditions[c, 2] + 1) * STRIP_WORDS
    cdef Election election = Election(
        matrix.columns, matrix.n_columns, &bounds[0], &starts[0], &labels[0], &weights[0],
        labels.shape[0], &prior[0], n_classes, firsts[matrix.n_columns] * STRIP_WORDS,
        &winners[0], &n_failed[0], NULL,
    )
    if shares is not None:
        election.shares = &shares[0, 0]
    if stop - start < THREADED_VOTES:
        n_threads = 1
    cdef Py_ssize_t step = min(((stop - start) // (n_threads * STRIP) + 1) * STRIP, CHUNK)
    cdef Py_ssize_t n_chunks = (stop - start + step - 1) // step
    n_threads = min(n_threads, n_chunks)
    cdef uint64_t[::1] prefixes = aligned_words(n_threads * election.n_prefix_words)
    cdef double[:, ::1] votes = np.zeros((n_threads, min(stop - start, STRIP) * (n_classes + 1)))
    cdef Buffers voters = Buffers(n_threads)
    for chunk in prange(n_chunks, nogil=True, num_threads=n_threads, schedule="dynamic"):
        poll_chunk(
            &election, start + chunk * step, min(stop - start - chunk * step, step),
            &prefixes[threadid() * election.n_prefix_words], &votes[threadid(), 0],
            &voters.items[threadid()], list_voters,
        )
    voters.check()
    return voters.drain(np.int32).reshape(-1, 2)
