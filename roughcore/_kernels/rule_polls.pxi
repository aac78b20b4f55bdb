# Handing a ballot and a range of rows to the threads that vote.

def vote(
    ballot, CodeMatrix matrix, int most_failed, Py_ssize_t start, Py_ssize_t stop,
    Py_ssize_t[::1] winners, signed char[::1] n_failed, double[:, ::1] shares, bint list_voters,
    int n_threads,
):
    """Fills in the results of rows start to stop. Returns the pairs of row and rule, if asked.

    `n_failed` is how many conditions of the voting rules the row fails, or -1 if none voted.
    """
    if stop - start < THREADED_VOTES:
        n_threads = 1
    cdef Py_ssize_t step = min(((stop - start) // (n_threads * STRIP) + 1) * STRIP, CHUNK)
    cdef Py_ssize_t a, t, chunk, n_chunks = (stop - start + step - 1) // step
    n_threads = min(n_threads, n_chunks)
    cdef Buffers memory = Buffers(3), voters = Buffers(n_threads)
    cdef Input* inputs = <Input*>allocate(memory, 0, (matrix.n_columns + 1) * sizeof(Input))
    cdef Voter* own = <Voter*>allocate(memory, 1, n_threads * sizeof(Voter))
    cdef const Py_ssize_t[:, ::1] places = ballot.places
    for a in range(matrix.n_columns + 1):
        inputs[a].n_common, inputs[a].first_rare = places[a, 0], places[a, 2]
        inputs[a].first_prefix, inputs[a].slots = places[a, 1] * STRIP_WORDS, NULL
    for a in range(matrix.n_columns):
        inputs[a].column = matrix.columns[a]
        if ballot.orders[a] is not None:
            inputs[a].slots = <const int32_t*>address_of(ballot.orders[a])
    cdef Election election = Election(
        inputs, matrix.n_columns, <const Test*>address_of(ballot.tests),
        <const Py_ssize_t*>address_of(ballot.starts), <const int32_t*>address_of(ballot.labels),
        <const double*>address_of(ballot.weights), <const int32_t*>address_of(ballot.scanned),
        <const Scan*>address_of(ballot.scans), len(ballot.scans),
        <const int32_t*>address_of(ballot.terms_of), <const int32_t*>address_of(ballot.bounds),
        len(ballot.bounds),
        Lists(
            <const int32_t*>address_of(ballot.rules_of_rare),
            <const int32_t*>address_of(ballot.rare_starts),
        ),
        <const double*>address_of(ballot.prior), len(ballot.prior), ballot.prior.argmax(),
        most_failed, &winners[0], &n_failed[0], NULL,
    )
    if shares is not None:
        election.shares = &shares[0, 0]
    cdef Py_ssize_t n_class_words = election.n_classes * STRIP_WORDS
    cdef Py_ssize_t n_prefix_words = inputs[matrix.n_columns].first_prefix
    cdef Py_ssize_t n_words = n_prefix_words + (election.n_terms + RULES_TOGETHER) * STRIP_WORDS
    n_words += n_class_words
    cdef uint64_t* words = <uint64_t*>allocate(memory, 2, 8 * n_threads * n_words)
    cdef double[:, ::1] votes = np.zeros((n_threads, election.n_classes * STRIP + 8))
    cdef int64_t[:, ::1] touched = np.empty((n_threads, election.n_classes * STRIP), np.int64)
    for t in range(n_threads):
        own[t].prefixes = words + t * n_words
        own[t].terms = own[t].prefixes + n_prefix_words
        own[t].matched = own[t].terms + election.n_terms * STRIP_WORDS
        own[t].voted = own[t].matched + RULES_TOGETHER * STRIP_WORDS
        own[t].touched = &touched[t, 0]
        own[t].votes, own[t].voters = <double*>((<size_t>&votes[t, 0] + 63) // 64 * 64), NULL
        memset(own[t].voted, 0, 8 * n_class_words)
        if list_voters:
            own[t].voters = &voters.items[t]
    for chunk in prange(n_chunks, nogil=True, num_threads=n_threads, schedule="dynamic"):
        poll_chunk(
            &election, own[threadid()], start + chunk * step, min(stop - start - chunk * step, step)
        )
    voters.check()
    return voters.drain(np.int32).reshape(-1, 2)
