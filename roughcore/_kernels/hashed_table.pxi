cdef struct Key:
    uint64_t mixed          # a bijection of the first label, given the second
    uint64_t second


cdef inline Key key_at(Labels first, Labels second, Py_ssize_t i) noexcept nogil:
    cdef uint64_t other = label_at(second, i) if second.width else 0
    cdef uint64_t mixed = <uint64_t>label_at(first, i) + (other ^ (other >> 29)) * (GOLDEN * GOLDEN)
    mixed = (mixed ^ (mixed >> 32)) * GOLDEN
    return Key((mixed ^ (mixed >> 32)) * GOLDEN, other)


cdef void deal(
    Labels first, Labels second, Py_ssize_t start, Py_ssize_t stop, int64_t* places,
    uint64_t* keys, uint64_t last_bucket,
) noexcept nogil:
    """Write each key at its bucket's next place or, without `keys`, only advance the places."""
    cdef uint64_t mixed[STRIP]
    cdef Py_ssize_t i, n, place
    while start < stop:
        n = min(stop - start, STRIP)
        for i in range(n):
            mixed[i] = key_at(first, second, start + i).mixed
        for i in range(n):
            place = places[(mixed[i] >> 56) & last_bucket]
            places[(mixed[i] >> 56) & last_bucket] = place + 1
            if keys != NULL and second.width:
                keys[2 * place], keys[2 * place + 1] = mixed[i], label_at(second, start + i)
            elif keys != NULL:
                keys[place] = mixed[i]
        start += n


cdef Py_ssize_t count_bucket(
    uint64_t* keys, Py_ssize_t n, Py_ssize_t n_words, Buffer* scratch
) noexcept nogil:
    """Overwrite the keys by 32-bit counts of the distinct ones, and return how many there are."""
    cdef int bits = 1
    while (<int64_t>1 << bits) < 4 * n:
        bits += 1
    cdef uint64_t slot, mixed, last, last_slot = (<uint64_t>1 << bits) - 1
    cdef uint32_t* slots = <uint32_t*>reserve(scratch, 4 * (last_slot + n + 2))
    if slots == NULL:
        return 0
    cdef uint32_t* counts = slots + last_slot + 1  # by the first position of a key, plus 1
    cdef uint32_t owner
    cdef Py_ssize_t i, n_distinct = 0
    memset(slots, 0, 4 * (last_slot + n + 2))
    for i in range(n):
        mixed, last = keys[i * n_words], keys[(i + 1) * n_words - 1]
        slot = (mixed << 8) >> (64 - bits)
        while True:
            owner = slots[slot] if slots[slot] else i + 1
            if (keys[(owner - 1) * n_words] == mixed) & (keys[owner * n_words - 1] == last):
                break
            slot = (slot + 1) & last_slot
        slots[slot] = owner
        counts[owner] += 1
    for i in range(1, n + 1):
        counts[n_distinct] = counts[i]
        n_distinct += counts[i] > 0
    memcpy(keys, counts, 4 * n_distinct)
    return n_distinct


cdef Sums count_hashed(const Job* job, Labels first, Labels second, Buffer* sizes) noexcept nogil:
    """Over the distinct pairs of labels, or the distinct first ones if `second` has no width."""
    cdef Py_ssize_t n_words = 2 if second.width else 1, n = job.n, t, bucket, place = 0
    cdef Py_ssize_t n_buckets = N_BUCKETS if n > 16 * N_BUCKETS else 1
    cdef Py_ssize_t n_slices = min(job.n_threads, N_SLICES)
    cdef int64_t places[N_SLICES * N_BUCKETS]
    cdef int64_t starts[N_BUCKETS + 1]
    cdef Py_ssize_t n_distinct[N_BUCKETS]
    cdef Sums parts[N_BUCKETS]
    cdef Sums sums = Sums(0, 0)
    cdef void* target
    cdef uint64_t* keys = <uint64_t*>reserve(&job.buffers[WORK], 16 * n)
    if keys == NULL:
        return sums
    memset(places, 0, 8 * n_slices * N_BUCKETS)
    for t in prange(n_slices, num_threads=n_slices, use_threads_if=n_slices > 1):
        deal(
            first, second, n * t // n_slices, n * (t + 1) // n_slices, places + t * N_BUCKETS,
            NULL, n_buckets - 1,
        )
    for bucket in range(n_buckets):
        starts[bucket] = place
        for t in range(n_slices):
            places[t * N_BUCKETS + bucket], place = place, place + places[t * N_BUCKETS + bucket]
    starts[n_buckets] = n
    for t in prange(n_slices, num_threads=n_slices, use_threads_if=n_slices > 1):
        deal(
            first, second, n * t // n_slices, n * (t + 1) // n_slices, places + t * N_BUCKETS,
            keys, n_buckets - 1,
        )
    for bucket in prange(
        n_buckets, num_threads=job.n_threads, schedule="dynamic", use_threads_if=n_slices > 1
    ):
        n_distinct[bucket] = count_bucket(
            keys + starts[bucket] * n_words, starts[bucket + 1] - starts[bucket], n_words,
            &job.buffers[PER_THREAD + threadid()],
        )
        parts[bucket] = sum_counts(
            <uint32_t*>(keys + starts[bucket] * n_words), n_distinct[bucket],
            job.with_logs and sizes == NULL,
        )
    for bucket in range(n_buckets):
        sums = Sums(sums.pairs + parts[bucket].pairs, sums.k_log_k + parts[bucket].k_log_k)
        target = append(sizes, 4 * n_distinct[bucket]) if sizes != NULL else NULL
        if target != NULL:
            memcpy(target, keys + starts[bucket] * n_words, 4 * n_distinct[bucket])
    return sums
