# The cut that tells the most conflicting pairs apart (Nguyen 1997), without listing any pair.
# A row that crosses the cut separates from the rivals in its block that are still on the right, and
# rejoins those on the left. So a cut's score is a running sum of these steps, in order of value.
# A cut changes the steps only in the blocks that it divides, which soon are few and small. Scores
# never rise, so a stretch of them is summed again only if its old best could still win.

cdef enum:
    STRETCH = 256


cdef struct Entry:
    int32_t row
    int32_t label
    int32_t rank          # the last position of its value in the sorted column
    int32_t step


cdef struct Block:
    int32_t start
    int32_t middle        # where the last cut divides it
    int32_t stop


cdef struct Stretch:
    int64_t total
    int64_t most          # of the running sums from its start, or -1 if that is out of date
    int64_t bound         # on its scores


cdef struct Best:
    int64_t n_pairs
    int64_t rank


cdef struct Sweep:
    Entry* entries        # by block, and then by value
    int64_t* steps        # by rank
    Stretch* stretches
    Py_ssize_t n_rows


cdef void divide(
    Sweep sweep, Block block, const uint8_t* is_right, Entry* spare, int32_t* counts,
    Py_ssize_t n_classes,
) noexcept nogil:
    """Keeps both parts in order of value, and brings their rows' steps up to date.

    `counts`, by side and label, come zeroed and are left so.
    """
    cdef Py_ssize_t i, side, n = block.stop - block.start, n_left = block.middle - block.start
    cdef Py_ssize_t right = 0, start, stop
    cdef Entry* entries = sweep.entries + block.start
    cdef Entry entry
    cdef int32_t* alike
    cdef int64_t change
    if entries[0].rank == entries[n - 1].rank:  # its steps cancel, and those of its parts will
        return
    for i in range(n):
        entry = entries[i]
        side = is_right[entry.row]
        prefetch(sweep.steps + entry.rank)
        spare[i - right + side * (n_left + 2 * right - i)] = entry
        counts[side * n_classes + entry.label] += 1
        right += side
    for side in range(2):
        start, stop, alike = side * n_left, n if side else n_left, counts + side * n_classes
        for i in range(start, stop):
            # The rows from here on less those before, and the same for those of its class.
            entry = spare[i]
            change = (stop - i) - (i - start) - alike[entry.label] - entry.step
            alike[entry.label] -= 2
            entry.step += change
            entries[i] = entry
            sweep.steps[entry.rank] += change
            sweep.stretches[<uint32_t>entry.rank // STRETCH].total += change
            sweep.stretches[<uint32_t>entry.rank // STRETCH].most = -1
        for i in range(min(stop - start, n_classes)):
            alike[i if n_classes <= stop - start else entries[start + i].label] = 0


cdef inline int64_t best_in(Sweep sweep, Py_ssize_t s, int64_t before) noexcept nogil:
    """The highest score of a stretch, given the sum of the steps before it."""
    cdef Stretch* part = sweep.stretches + s
    cdef Py_ssize_t rank
    cdef int64_t total = 0, most = 0
    if part.most < 0:
        for rank in range(s * STRETCH, min((s + 1) * STRETCH, sweep.n_rows)):
            total += sweep.steps[rank]
            most = max(most, total)
        part.most = most
    part.bound = before + part.most
    return part.bound


cdef Best best_of(Sweep sweep) noexcept nogil:
    cdef Best best = Best(0, 0)
    cdef Stretch* parts = sweep.stretches
    cdef Py_ssize_t s, likeliest = 0, n_stretches = (sweep.n_rows + STRETCH - 1) // STRETCH
    cdef int64_t total = 0, before_best = 0, least = 0
    for s in range(n_stretches):
        if parts[s].bound > least:
            likeliest, least, before_best = s, parts[s].bound, total
        total += parts[s].total
    least, total, before_best = max(best_in(sweep, likeliest, before_best), 1), 0, 0
    for s in range(n_stretches):
        if parts[s].bound >= least and best_in(sweep, s, total) >= least:
            best, before_best, least = Best(parts[s].bound, s * STRETCH), total, parts[s].bound + 1
        total += parts[s].total
    total = before_best + sweep.steps[best.rank]
    while total < best.n_pairs:
        best.rank += 1
        total += sweep.steps[best.rank]
    return best


@cython.final
cdef class DiscernibilitySweep:
    """Over sorted columns of shape (n_columns, n_rows), with the row of each value.

    The rows of a block of the partition lack the same columns.
    """

    cdef const double[:, ::1] values
    cdef const int32_t[:, ::1] order
    cdef int32_t[:, :, ::1] entries, spare
    cdef int64_t[:, ::1] steps, bests
    cdef int64_t[:, :, ::1] stretches
    cdef int32_t[:, ::1] counts, blocks, divided
    cdef int32_t[::1] block_of  # by row; any block, or -1, once the row has no rivals
    cdef uint8_t[::1] is_right  # by row, of the last cut through its block
    cdef uint8_t[:, ::1] is_cut
    cdef Py_ssize_t n_blocks, n_divided, n_divided_rows, n_classes
    cdef int n_threads

    def __init__(
        self, const double[:, ::1] values, const int32_t[:, ::1] order, partition, int n_threads
    ):
        cdef Py_ssize_t c, n_columns = values.shape[0], n_rows = values.shape[1]
        rows, starts = partition.rows, partition.starts
        self.values, self.order, self.n_threads = values, order, n_threads
        self.n_classes = int(partition.labels.max()) + 1
        self.entries = np.empty((n_columns, len(rows), 4), np.int32)
        self.spare = np.empty((n_threads, len(rows) + 8, 4), np.int32)
        self.steps = np.zeros((n_columns, n_rows), np.int64)
        self.stretches = np.tile(np.int64([0, 0, INT64_MAX]), (n_columns, n_rows // STRETCH + 1, 1))
        self.bests = np.empty((n_columns, 2), np.int64)
        self.counts = np.zeros((n_threads, 2 * self.n_classes + 32), np.int32)
        self.is_right = np.zeros(n_rows, np.uint8)
        self.is_cut = np.zeros((n_columns, n_rows), np.uint8)
        self.n_blocks = self.n_divided = len(starts) - 1
        self.n_divided_rows = len(rows)
        blocks = np.empty((2, len(rows), 3), np.int32)
        blocks[:, :self.n_blocks] = np.transpose([starts[:self.n_blocks], starts[1:], starts[1:]])
        self.blocks, self.divided = blocks
        labels, block_of = np.full((2, n_rows), -1, np.int32)
        labels[rows] = partition.labels
        block_of[rows] = np.arange(self.n_blocks, dtype=np.int32).repeat(np.diff(starts))
        self.block_of = block_of
        cdef const int32_t[::1] label_of = labels, stops = starts[1:]
        cdef int32_t[:, ::1] ends = np.empty((n_threads, len(starts) + 32), np.int32)
        for c in prange(n_columns, nogil=True, num_threads=self.threads_for(n_rows)):
            memcpy(&ends[threadid(), 0], &stops[0], 4 * stops.shape[0])
            self.deal(c, &label_of[0], &ends[threadid(), 0])

    cdef void deal(self, Py_ssize_t c, const int32_t* label_of, int32_t* ends) noexcept nogil:
        cdef Py_ssize_t i, row, rank = self.values.shape[1] - 1
        cdef const double* values = &self.values[c, 0]
        cdef Entry* entries = <Entry*>&self.entries[c, 0, 0]
        for i in range(rank, -1, -1):
            row = self.order[c, i]
            if values[i] == values[i] and values[i] != values[rank]:
                rank = i
            if self.block_of[row] >= 0:
                ends[self.block_of[row]] -= 1
                entries[ends[self.block_of[row]]] = Entry(row, label_of[row], rank, 0)

    cdef int threads_for(self, Py_ssize_t n_rows) noexcept nogil:
        return self.n_threads if n_rows * self.values.shape[0] > 5000 else 1

    cdef void update(self, Py_ssize_t c, Py_ssize_t thread) noexcept nogil:
        cdef Sweep sweep = Sweep(
            <Entry*>&self.entries[c, 0, 0], &self.steps[c, 0], <Stretch*>&self.stretches[c, 0, 0],
            self.values.shape[1],
        )
        cdef Py_ssize_t b
        for b in range(self.n_divided):
            prefetch(sweep.entries + self.divided[min(b + 2, self.n_divided - 1), 0])
            divide(
                sweep, (<Block*>&self.divided[b, 0])[0], &self.is_right[0],
                <Entry*>&self.spare[thread, 0, 0], &self.counts[thread, 0], self.n_classes,
            )
        (<Best*>&self.bests[c, 0])[0] = best_of(sweep)

    cdef void cut_block(self, const Entry* entries, Py_ssize_t b, int32_t rank) noexcept nogil:
        """Parts without rivals are dropped. The left one keeps the block's number."""
        cdef Block* blocks = <Block*>&self.blocks[0, 0]
        cdef Block block = blocks[b]
        cdef uint8_t* is_right = &self.is_right[0]
        cdef int32_t* block_of = &self.block_of[0]
        cdef int32_t i = block.start, left_rivals = 0, right_rivals = 0
        if i == block.stop or not entries[i].rank <= rank < entries[block.stop - 1].rank:
            return
        while entries[i].rank <= rank:
            is_right[entries[i].row] = False
            left_rivals |= entries[i].label ^ entries[block.start].label
            i += 1
        block.middle = i
        for i in range(block.middle, block.stop):
            is_right[entries[i].row] = True
            right_rivals |= entries[i].label ^ entries[block.middle].label
        blocks[b].stop = block.middle if left_rivals else block.start
        if right_rivals:
            for i in range(block.middle, block.stop):
                block_of[entries[i].row] = self.n_blocks
            blocks[self.n_blocks] = Block(block.middle, block.stop, block.stop)
            self.n_blocks += 1
        (<Block*>&self.divided[0, 0])[self.n_divided] = block
        self.n_divided += 1
        self.n_divided_rows += block.stop - block.start

    cdef void cut(self, Py_ssize_t c, Py_ssize_t position) noexcept nogil:
        """A block that it divides has rows on both sides, up to the next cuts: try the nearer."""
        cdef const Entry* entries = <Entry*>&self.entries[c, 0, 0]
        cdef Py_ssize_t i, start = 0, reach = 1, n_rows = self.values.shape[1]
        self.n_divided = self.n_divided_rows = 0
        self.is_cut[c, position] = True
        while reach < self.n_blocks:
            start = position - reach
            if start == 0 or self.is_cut[c, start]:
                break
            start = position
            if start + reach == n_rows or self.is_cut[c, start + reach]:
                break
            reach += 1
        if reach >= self.n_blocks:
            for i in range(self.n_blocks):
                self.cut_block(entries, i, position - 1)
            return
        for i in range(start, start + reach):
            if self.block_of[self.order[c, i]] >= 0:
                self.cut_block(entries, self.block_of[self.order[c, i]], position - 1)

    def make_best_cut(self):
        """The first of equals. Returns whether any cut still told a pair apart."""
        cdef Py_ssize_t c, best = 0
        cdef int team = self.threads_for(self.n_divided_rows + self.stretches.shape[1] // 4)
        for c in prange(self.bests.shape[0], nogil=True, num_threads=team):
            self.update(c, threadid())
        for c in range(self.bests.shape[0]):
            best = c if self.bests[c, 0] > self.bests[best, 0] else best
        if self.bests[best, 0]:
            self.cut(best, self.bests[best, 1] + 1)
        return self.bests[best, 0] > 0

    def points(self):
        return points_at(self.values, np.asarray(self.is_cut))
