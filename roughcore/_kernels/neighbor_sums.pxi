# The sums over all neighborhoods that the measures need. They are integers, so that no order of the
# rows changes them; those that can pass 64 bits take two fields, for the bits above and below 31.

cdef enum SumField:
    N_CERTAIN
    N_CONFLICTS
    SIZE_LOGS
    OWN_LOGS = SIZE_LOGS + 2
    N_GRANULES = OWN_LOGS + 2  # from here on, over the distinct neighborhoods
    ALL_SIZES
    SIZES_SQUARED
    ALL_SQUARES = SIZES_SQUARED + 2
    ALL_WEIGHTED = ALL_SQUARES + 2
    N_SUM_FIELDS = ALL_WEIGHTED + 2


cdef struct Adder:
    Py_ssize_t n_queries
    Py_ssize_t n_fields
    const int32_t* weights
    const int64_t* logs
    double share
    int32_t* slots  # [thread][slot]: a table of queries by fingerprint
    int slot_bits


cdef inline void add_wide(int64_t* halves, int64_t number, int64_t times) noexcept nogil:
    halves[0] += (number >> 31) * times
    halves[1] += (number & 0x7fffffff) * times


cdef void add_tallies(
    const Adder* adder, const int64_t* tallies, int thread, int64_t* target
) noexcept nogil:
    cdef int64_t sums[<int>N_SUM_FIELDS]
    cdef const int64_t* tally
    cdef const int64_t* rival
    cdef int64_t weight, size, own
    cdef Py_ssize_t query
    cdef size_t slot, n_slots = <size_t>1 << adder.slot_bits
    cdef int32_t* slots = adder.slots + thread * n_slots
    memset(sums, 0, sizeof(sums))
    for query in range(adder.n_queries):
        tally, weight = tallies + query * adder.n_fields, adder.weights[query]
        size, own = tally[<int>SIZE], tally[<int>OWN]
        sums[<int>N_CERTAIN] += weight * (own >= adder.share * size)
        sums[<int>N_CONFLICTS] += weight * (size - own)
        if adder.logs:
            add_wide(sums + <int>SIZE_LOGS, adder.logs[size], weight)
            add_wide(sums + <int>OWN_LOGS, adder.logs[own], weight)
    if adder.n_fields == N_FIELDS:
        memset(slots, 0xff, 4 * n_slots)
        for query in range(adder.n_queries):
            tally = tallies + query * N_FIELDS
            slot = <uint64_t>tally[<int>FINGERPRINT] * GOLDEN >> (64 - adder.slot_bits)
            while slots[slot] >= 0:
                rival = tallies + <Py_ssize_t>slots[slot] * N_FIELDS
                if memcmp(rival + <int>FINGERPRINT, tally + <int>FINGERPRINT, 16) == 0:
                    break
                slot = (slot + 1) & (n_slots - 1)
            else:
                slots[slot] = query
                sums[<int>N_GRANULES] += 1
                sums[<int>ALL_SIZES] += tally[<int>SIZE]
                add_wide(sums + <int>SIZES_SQUARED, tally[<int>SIZE] * tally[<int>SIZE], 1)
                add_wide(sums + <int>ALL_SQUARES, tally[<int>SQUARES], 1)
                add_wide(sums + <int>ALL_WEIGHTED, tally[<int>WEIGHTED], 1)
    memcpy(target, sums, sizeof(sums))


cdef class Summation:
    """How to sum the tallies of some queries, each of which stands for `weights` rows.

    A row is certain if this share of its neighbors has its label. `logs`, unless None, has a
    number for each count.
    """

    cdef const int32_t[::1] weights
    cdef const int64_t[::1] logs
    cdef double share

    def __init__(self, const int32_t[::1] weights, const int64_t[::1] logs, double share):
        self.weights, self.logs, self.share = weights, logs, share

    cdef Adder adder(
        self, Buffers memory, Py_ssize_t slot, Py_ssize_t n_fields, int n_threads
    ) except *:
        cdef Adder adder = Adder(
            self.weights.shape[0], n_fields, &self.weights[0], NULL, self.share, NULL, 4
        )
        if self.logs is not None:
            adder.logs = &self.logs[0]
        while n_fields == N_FIELDS and <Py_ssize_t>1 << adder.slot_bits < 4 * adder.n_queries:
            adder.slot_bits += 1
        adder.slots = <int32_t*>allocate(memory, slot, <size_t>4 * n_threads << adder.slot_bits)
        return adder

    def add(self, const int64_t[:, :, ::1] tallies, int64_t[:, ::1] sums, int n_threads):
        """Fill a row of `sums` for each stage."""
        cdef Py_ssize_t stage, n_stages = tallies.shape[0]
        n_threads = min(n_threads, n_stages) if n_stages * tallies.shape[1] > 16384 else 1
        cdef Buffers memory = Buffers(1)
        cdef Adder adder = self.adder(memory, 0, tallies.shape[2], n_threads)
        for stage in prange(n_stages, nogil=True, num_threads=n_threads, schedule="static"):
            add_tallies(&adder, &tallies[stage, 0, 0], threadid(), &sums[stage, 0])
