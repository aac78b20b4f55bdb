# The cut that tells the most conflicting pairs apart (Nguyen 1997), without listing any pair.
# A row that crosses the cut separates from the rivals in its block that are still on the right, and
# rejoins those on the left. So a cut's score is a running sum of these steps, in order of value.
# A cut changes the steps only in the blocks that it divides, which soon are few and small.

cdef enum:
    STRETCH = 64          # distinct values whose running sum is summed up together


cdef struct Place:
    int32_t label
    int32_t n_rivals      # in its block
    int32_t is_right      # of the last cut through its block


cdef struct Entry:
    int32_t row
    int32_t rank          # among the distinct values; missing is last
    int32_t step


cdef struct Block:
    int32_t start
    int32_t middle        # where the last cut divides it
    int32_t stop


cdef struct Stretch:
    int64_t total
    int64_t most          # of the running sums from its start, or -1 if that is out of date


cdef struct Best:
    int64_t n_pairs
    int64_t rank


cdef struct Sweep:
    Entry* entries        # by block, and then by value
    int64_t* steps        # by rank
    Stretch* stretches
    Py_ssize_t n_ranks


cdef void count_rivals(
    const Entry* entries, Py_ssize_t n, Place* places, int32_t* counts, bint is_right
) noexcept nogil:
    """`counts`, by label, come zeroed and are left so; here and below."""
    cdef Py_ssize_t i
    cdef Place* place
    for i in range(n):
        counts[places[entries[i].row].label] += 1
    for i in range(n):
        place = &places[entries[i].row]
        place.n_rivals, place.is_right = n - counts[place.label], is_right
    for i in range(n):
        counts[places[entries[i].row].label] = 0


cdef void divide(
    Sweep sweep, Block block, const Place* places, Entry* spare, int32_t* counts,
    Py_ssize_t n_classes,
) noexcept nogil:
    """Keeps both parts in order of value, and brings their rows' steps up to date."""
    cdef Py_ssize_t i, n = block.stop - block.start, n_left = block.middle - block.start
    cdef Py_ssize_t right = 0, before
    cdef Entry* entries = sweep.entries + block.start
    cdef Entry entry
    cdef Place place
    cdef int32_t* alike
    cdef int64_t step
    for i in range(n):
        entry = entries[i]
        place = places[entry.row]
        before = i - right + place.is_right * (2 * right - i)  # in its own part
        alike = counts + 2 * <Py_ssize_t>place.label + place.is_right
        step = place.n_rivals - 2 * (before - alike[0])
        alike[0] += 1
        sweep.steps[entry.rank] += step - entry.step
        sweep.stretches[entry.rank // STRETCH].most = -1
        entry.step = step
        spare[before + n_left * place.is_right] = entry
        right += place.is_right
    memcpy(entries, spare, n * sizeof(Entry))
    for i in range(min(n, n_classes)):
        alike = counts + 2 * (i if n_classes <= n else places[entries[i].row].label)
        alike[0] = alike[1] = 0


cdef Best best_of(Sweep sweep) noexcept nogil:
    cdef Best best = Best(0, 0)
    cdef Stretch part
    cdef Py_ssize_t s, rank
    cdef int64_t total = 0, before_best = 0
    for s in range((sweep.n_ranks + STRETCH - 1) // STRETCH):
        part = sweep.stretches[s]
        if part.most < 0:
            part = Stretch(0, 0)
            for rank in range(s * STRETCH, min((s + 1) * STRETCH, sweep.n_ranks)):
                part.total += sweep.steps[rank]
                part.most = max(part.most, part.total)
            sweep.stretches[s] = part
        if total + part.most > best.n_pairs:
            best, before_best = Best(total + part.most, s * STRETCH), total
        total += part.total
    total = before_best + sweep.steps[best.rank]
    while total < best.n_pairs:
        best.rank += 1
        total += sweep.steps[best.rank]
    return best


@cython.final
cdef class DiscernibilitySweep:
    """Over columns of shape (n_columns, n_rows), with the order that sorts each.

    The rows of a block of the partition lack the same columns. `values` is overwritten.
    """

    cdef double[:, ::1] values  # by rank
    cdef int32_t[:, :, ::1] entries, spare
    cdef int64_t[:, ::1] steps, bests
    cdef int64_t[:, :, ::1] stretches
    cdef int32_t[:, ::1] places, counts, blocks, divided
    cdef int32_t[::1] n_ranks
    cdef Py_ssize_t n_blocks, n_divided, n_divided_rows, n_classes
    cdef int n_threads

    def __init__(
        self, double[:, ::1] values, const int32_t[:, ::1] order, partition, int n_threads
    ):
        cdef Py_ssize_t c, b, n_columns = values.shape[0], n_rows = values.shape[1]
        rows, starts = partition.rows, partition.starts
        self.values, self.n_threads = values, n_threads
        self.n_classes = int(partition.labels.max()) + 1
        self.entries = np.empty((n_columns, len(rows), 3), np.int32)
        self.spare = np.empty((n_threads, len(rows) + 8, 3), np.int32)
        self.steps = np.zeros((n_columns, n_rows), np.int64)
        self.stretches = np.zeros((n_columns, n_rows // STRETCH + 1, 2), np.int64)
        self.bests = np.empty((n_columns, 2), np.int64)
        self.counts = np.zeros((n_threads, 2 * self.n_classes + 32), np.int32)
        self.n_ranks = np.empty(n_columns, np.int32)
        self.blocks, self.divided = np.empty((2, len(rows), 3), np.int32)
        places, block_numbers = np.zeros((n_rows, 3), np.int32), np.full(n_rows, -1, np.int32)
        places[rows, 0] = partition.labels
        block_numbers[rows] = np.arange(len(starts) - 1).repeat(np.diff(starts))
        self.places = places
        cdef const int32_t[::1] block_of = block_numbers, firsts = starts
        cdef int32_t[:, ::1] ends = np.empty((n_threads, len(starts) + 32), np.int32)
        cdef double[:, ::1] copies = np.empty((n_threads, n_rows))
        for c in prange(n_columns, nogil=True, num_threads=self.threads_for(n_rows)):
            memcpy(&ends[threadid(), 0], &firsts[0], 4 * firsts.shape[0])
            self.deal(c, &order[c, 0], &block_of[0], &ends[threadid(), 0], &copies[threadid(), 0])
        self.n_blocks = self.n_divided = self.n_divided_rows = 0
        for b in range(firsts.shape[0] - 1):
            self.note_division(0, Block(firsts[b], firsts[b + 1], firsts[b + 1]))

    cdef void deal(
        self, Py_ssize_t c, const int32_t* order, const int32_t* block_of, int32_t* ends,
        double* ascending,
    ) noexcept nogil:
        cdef Py_ssize_t i, rank = 0, n_rows = self.values.shape[1]
        cdef double* distinct = &self.values[c, 0]
        cdef Entry* entries = <Entry*>&self.entries[c, 0, 0]
        for i in range(n_rows):
            ascending[i] = distinct[order[i]]
        for i in range(n_rows):
            if i and ascending[i - 1] == ascending[i - 1]:
                rank += ascending[i] != ascending[i - 1]
            distinct[rank] = ascending[i]
            if block_of[order[i]] >= 0:
                entries[ends[block_of[order[i]]]] = Entry(order[i], rank, 0)
                ends[block_of[order[i]]] += 1
        self.n_ranks[c] = rank + 1

    cdef int threads_for(self, Py_ssize_t n_rows) noexcept nogil:
        return self.n_threads if n_rows * self.values.shape[0] > 5000 else 1

    cdef void note_division(self, Py_ssize_t column, Block block) noexcept nogil:
        """Of its two parts, those with rivals become blocks."""
        cdef const Entry* entries = <Entry*>&self.entries[column, 0, 0]
        cdef Place* places = <Place*>&self.places[0, 0]
        cdef int32_t side, start, stop
        (<Block*>&self.divided[0, 0])[self.n_divided] = block
        self.n_divided += 1
        self.n_divided_rows += block.stop - block.start
        for side in range(2):
            start = block.middle if side else block.start
            stop = block.stop if side else block.middle
            count_rivals(entries + start, stop - start, places, &self.counts[0, 0], side)
            if start < stop and places[entries[start].row].n_rivals:
                (<Block*>&self.blocks[0, 0])[self.n_blocks] = Block(start, stop, stop)
                self.n_blocks += 1

    cdef void update(self, Py_ssize_t c, Py_ssize_t thread) noexcept nogil:
        cdef Sweep sweep = Sweep(
            <Entry*>&self.entries[c, 0, 0], &self.steps[c, 0], <Stretch*>&self.stretches[c, 0, 0],
            self.n_ranks[c],
        )
        cdef Py_ssize_t b
        for b in range(self.n_divided):
            divide(
                sweep, (<Block*>&self.divided[b, 0])[0], <Place*>&self.places[0, 0],
                <Entry*>&self.spare[thread, 0, 0], &self.counts[thread, 0], self.n_classes,
            )
        (<Best*>&self.bests[c, 0])[0] = best_of(sweep)

    cdef void cut(self, Py_ssize_t column, int32_t rank) noexcept nogil:
        cdef const Entry* entries = <Entry*>&self.entries[column, 0, 0]
        cdef Block* blocks = <Block*>&self.blocks[0, 0]
        cdef Block block
        cdef Py_ssize_t b
        self.n_divided = self.n_divided_rows = 0
        for b in range(self.n_blocks - 1, -1, -1):
            block = blocks[b]
            if (entries[block.start].rank <= rank) & (rank < entries[block.stop - 1].rank):
                block.middle = block.start
                while entries[block.middle].rank <= rank:
                    block.middle += 1
                self.n_blocks -= 1
                blocks[b] = blocks[self.n_blocks]
                self.note_division(column, block)

    def make_best_cut(self):
        """The column and the cut, the first of equals; or None if no cut tells a pair apart."""
        if not self.n_blocks:
            return None
        cdef Py_ssize_t c, best = 0
        cdef int team = self.threads_for(self.n_divided_rows + self.stretches.shape[1] // 4)
        for c in prange(self.bests.shape[0], nogil=True, num_threads=team):
            self.update(c, threadid())
        for c in range(self.bests.shape[0]):
            best = c if self.bests[c, 0] > self.bests[best, 0] else best
        if self.bests[best, 0] == 0:
            return None
        cdef Py_ssize_t rank = self.bests[best, 1]
        self.cut(best, rank)
        return best, midpoint(self.values[best, rank], self.values[best, rank + 1])
