# An order of the classes, and of each nominal attribute's levels, that comes from the data.
#
# Ties between classes and between axes go to the earlier one, so this order keeps names and codes
# from changing any ball. More rows come first; then the lesser sums of numbers; then the lesser
# rows. Only what the table cannot tell apart at all is left in the order of its codes.

cdef enum:
    FEW_TO_SORT = 8


cdef struct Keyed:
    int64_t key
    int32_t item
    bint is_tied  # with the one before, on all keys so far


cdef inline Py_ssize_t move_ahead(Keyed* items, Py_ssize_t n, int64_t bound) noexcept nogil:
    """Those below the bound, without a branch. Returns their number."""
    cdef Py_ssize_t i, n_below = 0
    cdef Keyed item
    for i in range(n):
        item = items[i]
        items[i] = items[n_below]
        items[n_below] = item
        n_below += item.key < bound
    return n_below


cdef Run place_pivot(Keyed* items, Py_ssize_t n) noexcept nogil:
    """Bring the items of one key, taken as if at random, to where sorting would."""
    cdef int64_t pivot = items[(scramble(n + items.item) >> 32) * n >> 32].key
    cdef Py_ssize_t start = move_ahead(items, n, pivot)
    return Run(start, move_ahead(items + start, n - start, pivot + 1))


cdef void sort_keyed(Keyed* items, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef Keyed item
    cdef Run equal
    while n > FEW_TO_SORT:
        equal = place_pivot(items, n)
        sort_keyed(items + equal.start + equal.size, n - equal.start - equal.size)
        n = equal.start
    for i in range(1, n):
        item, j = items[i], i
        while j and items[j - 1].key > item.key:
            items[j] = items[j - 1]
            j -= 1
        items[j] = item


cdef Py_ssize_t break_ties(Keyed* items, Py_ssize_t n) noexcept nogil:
    """Sort each run of tied items by their new keys. Returns how many ties are left."""
    cdef Py_ssize_t i, stop, start = 0, n_ties = 0
    while start < n:
        stop = start + 1
        while stop < n and items[stop].is_tied:
            stop += 1
        if stop - start > 1:
            sort_keyed(items + start, stop - start)
        items[start].is_tied = False
        for i in range(start + 1, stop):
            items[i].is_tied = items[i].key == items[i - 1].key
            n_ties += items[i].is_tied
        start = stop
    return n_ties


@cython.final
cdef class Order:
    """A factor is the decision or a nominal attribute. `is_heard` means to listen for Ctrl-C."""

    cdef Cells grid
    cdef Keyed* levels  # each factor's, from its first axis on
    cdef Keyed* rows
    cdef int64_t* by_code
    cdef int32_t* codes
    cdef int32_t* grouped
    cdef const Source** factors
    cdef Py_ssize_t* numeric
    cdef Py_ssize_t* columns  # of the grid: the dense ones, and then the coded ones
    cdef Py_ssize_t* keys     # their positions, in the order of the attributes
    cdef Py_ssize_t* ranks    # [axis], of rare levels
    cdef Py_ssize_t n_factors, n_numeric, n_dense, width
    cdef bint is_heard
    cdef list kept_alive

    def __init__(self, Cells grid, bint is_heard):
        cdef Py_ssize_t n = grid.n_rows, n_levels = grid.n_axes + grid.n_classes
        self.grid, self.kept_alive, self.is_heard = grid, [], is_heard and n >= THREADED_CELLS
        self.levels = <Keyed*>allocate(self.kept_alive, 64 * n_levels + 24 * n)
        self.rows = self.levels + n_levels
        self.by_code = <int64_t*>(self.rows + n)
        self.factors = <const Source**>(self.by_code + n_levels)
        self.numeric = <Py_ssize_t*>(self.by_code + 2 * n_levels)
        self.columns, self.keys = self.numeric + n_levels, self.numeric + 2 * n_levels
        self.ranks = self.numeric + 3 * n_levels
        self.codes = <int32_t*>(self.ranks + n_levels)
        self.grouped = self.codes + n

    cdef inline int32_t class_at(self, Py_ssize_t rank) noexcept nogil:
        return self.levels[self.grid.n_axes + rank].item

    cdef int arrange(self, const Py_ssize_t* attributes, Py_ssize_t n_attributes) except -1 nogil:
        """The classes, and the axes of these attributes."""
        cdef const Source* source
        cdef Keyed* levels
        cdef Py_ssize_t j, i, n_before = -1, n_ties = 0
        self.factors[0], self.n_factors, self.n_numeric = &self.grid.decision, 1, 0
        for j in range(n_attributes):
            source = self.grid.columns.sources + attributes[j]
            self.factors[self.n_factors], self.numeric[self.n_numeric] = source, source.first_dense
            self.n_factors += source.n_levels > 0
            self.n_numeric += source.n_levels == 0
        for j in range(self.n_factors):
            n_ties += self.by_size_and_sums(self.factors[j])
        while n_ties and n_ties != n_before:
            self.sort_rows()
            n_before, n_ties = n_ties, 0
            for j in range(self.n_factors):
                n_ties += self.by_rows(self.factors[j])
        for j in range(self.n_factors if n_ties else 0):
            levels = self.levels + self.factors[j].first_axis
            for i in range(self.factors[j].n_levels):
                levels[i].key = levels[i].item
            break_ties(levels, self.factors[j].n_levels)
        self.list_columns(attributes, n_attributes)
        return 0

    cdef void list_columns(self, const Py_ssize_t* attributes, Py_ssize_t n) noexcept nogil:
        cdef const Source* source
        cdef Py_ssize_t j, rank, axis, n_keys = 0
        self.n_dense = 0
        for j in range(n):
            source = self.grid.columns.sources + attributes[j]
            for rank in range(max(source.n_levels, 1)):  # rare levels are the last
                axis = source.first_axis
                axis += self.levels[axis + rank].item if source.n_levels else 0
                self.ranks[axis] = rank
                if rank < source.n_dense:
                    self.columns[self.n_dense] = self.grid.places[axis]
                    self.keys[n_keys] = self.n_dense
                    n_keys, self.n_dense = n_keys + 1, self.n_dense + 1
            if source.coded >= 0:
                self.keys[n_keys], n_keys = -self.grid.coded_column(source), n_keys + 1
        self.width = self.n_dense
        for j in range(n_keys):
            if self.keys[j] < 0:
                self.columns[self.width], self.keys[j] = -self.keys[j], self.width
                self.width += 1

    cdef inline int64_t key_of(self, int32_t cell, Py_ssize_t key) noexcept nogil:
        """Rows compare by these as they would by their coordinates."""
        if self.keys[key] < self.n_dense:
            return cell
        return -self.ranks[cell] if cell >= 0 and self.grid.one else 0

    cdef bint comes_after(
        self, const Objects* objects, Ball ball, Py_ssize_t i, Py_ssize_t j
    ) noexcept nogil:
        cdef const int32_t* cells
        cdef Py_ssize_t key
        for key in range(self.width):
            cells = column_of(objects, ball, self.keys[key])
            if self.key_of(cells[i], key) != self.key_of(cells[j], key):
                return self.key_of(cells[i], key) > self.key_of(cells[j], key)
        return False

    cdef Py_ssize_t by_size_and_sums(self, const Source* factor) except -1 nogil:
        cdef Keyed* levels = self.levels + factor.first_axis
        cdef const int32_t* cells
        cdef Py_ssize_t i, used = 0, n = self.grid.n_rows
        for i in range(factor.n_levels):
            levels[i] = Keyed(-self.grid.sizes[factor.first_axis + i], i, True)
        cdef Py_ssize_t n_ties = break_ties(levels, factor.n_levels)
        if n_ties and self.n_numeric:
            read_codes(factor, n, self.codes)
        while n_ties and used < self.n_numeric:
            cells = self.grid.column(self.numeric[used])
            memset(self.by_code, 0, 8 * factor.n_levels)
            for i in range(n):
                self.by_code[self.codes[i]] += cells[i]
            for i in range(factor.n_levels):
                levels[i].key = self.by_code[levels[i].item]
            n_ties, used = break_ties(levels, factor.n_levels), used + 1
            if self.is_heard:
                check_signals()
        return n_ties

    cdef int sort_rows(self) except -1 nogil:
        """By their numbers, and then by the ranks of their class and levels."""
        cdef const Source* factor
        cdef const Keyed* levels
        cdef const int32_t* cells
        cdef Py_ssize_t key, i, rank, n = self.grid.n_rows
        for i in range(n):
            self.rows[i] = Keyed(0, i, True)
        for key in range(self.n_numeric + self.n_factors):
            if key < self.n_numeric:
                cells = self.grid.column(self.numeric[key])
            else:
                factor, cells, rank = self.factors[key - self.n_numeric], self.codes, 0
                levels = self.levels + factor.first_axis
                for i in range(factor.n_levels):
                    rank += not levels[i].is_tied
                    self.by_code[levels[i].item] = rank
                read_codes(factor, n, self.codes)
                for i in range(n):
                    self.codes[i] = self.by_code[self.codes[i]]
            for i in range(n):
                self.rows[i].key = cells[self.rows[i].item]
            if not break_ties(self.rows, n):
                break
            if self.is_heard:
                check_signals()
        return 0

    cdef Py_ssize_t by_rows(self, const Source* factor) noexcept nogil:
        """Tied levels have lists of rows of one length, and the first difference decides."""
        cdef Keyed* levels = self.levels + factor.first_axis
        cdef const Py_ssize_t* sizes = self.grid.sizes + factor.first_axis
        cdef int64_t* ends = self.by_code
        cdef Py_ssize_t i, code, start = 0, rank = 0, n_ties = 0, n_levels = factor.n_levels
        for i in range(n_levels):
            ends[i], start = start, start + sizes[i]
            n_ties += levels[i].is_tied
        if not n_ties:
            return 0
        read_codes(factor, self.grid.n_rows, self.codes)
        for i in range(self.grid.n_rows):
            rank += not self.rows[i].is_tied
            code = self.codes[self.rows[i].item]
            self.grouped[ends[code]] = rank
            ends[code] += 1
        cdef Py_ssize_t place = 0
        while n_ties:
            # The largest come first, so those that have no row left are the last.
            while n_levels and sizes[levels[n_levels - 1].item] <= place:
                n_levels -= 1
            for i in range(n_levels):
                code = levels[i].item
                levels[i].key = self.grouped[ends[code] - sizes[code] + place]
            n_ties, place = break_ties(levels, n_levels), place + 1
        for i in range(n_levels, factor.n_levels):
            n_ties += levels[i].is_tied
        return n_ties

    cdef void choose_first(
        self, Keyed* rows, Py_ssize_t n, Py_ssize_t most, uint8_t* chosen
    ) noexcept nogil:
        """Mark the first rows by their keys, then by their coordinates, then by their numbers."""
        cdef Py_ssize_t i, row, n_taken, key = -1
        cdef const int32_t* cells
        cdef Run equal
        while n > most > 0:
            equal = place_pivot(rows, n)
            if equal.start >= most:
                n = equal.start
                continue
            n_taken = equal.start + equal.size
            if n_taken > most:
                n, n_taken, key = n_taken, equal.start, key + 1
                cells = self.grid.column(self.columns[self.keys[key]]) if key < self.width else NULL
                for i in range(n_taken, n):
                    row = rows[i].item
                    rows[i].key = self.key_of(cells[row], key) if cells else row
            for i in range(n_taken):
                chosen[rows[i].item] = True
            rows, n, most = rows + n_taken, n - n_taken, most - n_taken
        for i in range(min(n, most)):
            chosen[rows[i].item] = True
