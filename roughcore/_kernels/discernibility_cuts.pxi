# The cut that tells the most conflicting pairs apart (Nguyen 1997), without listing any pair.
# A sweep moves the rows across the cut in order of value. A row then separates from the rivals
# in its block that are still on the right, and rejoins those on the left. Rows whose blocks have
# turned pure leave the sweeps, so each cut costs less than the one before.

cdef struct Place:
    int32_t block         # or -1 once the row has no conflict left
    int32_t cell          # its block and class
    int32_t n_rivals


cdef struct Entry:
    int32_t row
    int32_t run_stop      # the position, in the whole column, of the next larger value


cdef struct Best:
    int64_t n_pairs
    int64_t position


cdef Best sweep_column(
    Entry* entries, int32_t* n_entries, const Place* places, int32_t* in_block, int32_t* in_cell
) noexcept nogil:
    cdef Best best = Best(0, 0)
    cdef int64_t n_pairs = 0
    cdef Py_ssize_t i, kept = 0
    cdef int32_t run_stop = 0
    cdef Place place
    for i in range(n_entries[0]):
        place = places[entries[i].row]
        if place.block < 0:
            continue
        if (n_pairs > best.n_pairs) & (entries[i].run_stop != run_stop):
            best = Best(n_pairs, run_stop)
        run_stop = entries[i].run_stop
        n_pairs += place.n_rivals - 2 * <int64_t>(in_block[place.block] - in_cell[place.cell])
        in_block[place.block] += 1
        in_cell[place.cell] += 1
        entries[kept] = entries[i]
        kept += 1
    n_entries[0] = kept
    return best


cdef class DiscernibilitySweep:
    """Over columns of shape (n_columns, n_rows), with the order that sorts each.

    In the partitions that it is given, rows of one block lack the same columns.
    """

    cdef const double[:, ::1] values
    cdef const int32_t[:, ::1] order
    cdef int32_t[:, :, ::1] entries
    cdef int32_t[::1] n_entries
    cdef int32_t[:, ::1] places, counts
    cdef const int32_t[::1] placed
    cdef int n_threads

    def __init__(self, const double[:, ::1] values, const int32_t[:, ::1] order, int n_threads):
        cdef Py_ssize_t c, i, n, n_columns = values.shape[0], n_rows = values.shape[1]
        cdef int32_t run_stop
        self.values, self.order, self.n_threads = values, order, n_threads
        self.entries = np.empty((n_columns, n_rows, 2), np.int32)
        self.n_entries = np.empty(n_columns, np.int32)
        self.places = np.full((n_rows, 3), -1, np.int32)
        self.counts = np.empty((n_threads, 2 * n_rows + 32), np.int32)
        self.placed = np.empty(0, np.int32)
        for c in prange(n_columns, nogil=True, num_threads=self.threads_for(n_rows)):
            n = n_rows
            while n and values[c, order[c, n - 1]] != values[c, order[c, n - 1]]:
                n = n - 1
            self.n_entries[c] = run_stop = n
            for i in range(n - 1, -1, -1):
                if i + 1 < n and values[c, order[c, i]] < values[c, order[c, i + 1]]:
                    run_stop = i + 1
                self.entries[c, i, 0] = order[c, i]
                self.entries[c, i, 1] = run_stop

    cdef int threads_for(self, Py_ssize_t n_rows) noexcept nogil:
        return self.n_threads if n_rows * self.values.shape[0] > 20000 else 1

    def best_cut(self, partition, const Py_ssize_t[::1] cell_starts):
        """The column and the cut, the first of equals; or None if no cut tells a pair apart."""
        cdef const int32_t[::1] rows = partition.rows, starts = partition.starts
        cdef Place* places = <Place*>&self.places[0, 0]
        cdef Py_ssize_t c, i, cell, stop, block = 0, n_cells = cell_starts.shape[0]
        for i in range(self.placed.shape[0]):
            places[self.placed[i]].block = -1
        for cell in range(n_cells):
            stop = cell_starts[cell + 1] if cell + 1 < n_cells else rows.shape[0]
            block += cell_starts[cell] == starts[block + 1]
            for i in range(cell_starts[cell], stop):
                places[rows[i]] = Place(
                    block, cell, starts[block + 1] - starts[block] - (stop - cell_starts[cell])
                )
        self.placed = rows

        found = np.empty((self.values.shape[0], 2), np.int64)
        cdef int64_t[:, ::1] bests = found
        cdef int32_t* counts
        for c in prange(bests.shape[0], nogil=True, num_threads=self.threads_for(rows.shape[0])):
            counts = &self.counts[threadid(), 0]
            memset(counts, 0, 4 * (n_cells + block + 1))
            (<Best*>&bests[c, 0])[0] = sweep_column(
                <Entry*>&self.entries[c, 0, 0], &self.n_entries[c], places, counts + n_cells, counts
            )
        c = found[:, 0].argmax()
        if bests[c, 0] == 0:
            return None
        i = bests[c, 1]
        return c, midpoint(self.values[c, self.order[c, i - 1]], self.values[c, self.order[c, i]])
