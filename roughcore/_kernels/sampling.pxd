from libc.stdint cimport int32_t, int64_t, uint64_t

from roughcore._kernels.hashing cimport GOLDEN, scramble


cdef struct Design:
    uint64_t seed
    Py_ssize_t n_attributes
    Py_ssize_t subset_size
    Py_ssize_t n_units            # groups of replicates, or single rows
    Py_ssize_t n_strata
    const int32_t* unit_starts    # in the deck of rows
    const int32_t* strata         # by unit; units are numbered stratum by stratum
    const int32_t* stratum_starts
    Py_ssize_t n_drawn            # units in all, or from each stratum if balanced
    bint balanced
    Py_ssize_t rows_per_unit
    int train_percent


cdef struct Draw:
    const Design* design
    uint64_t state
    int32_t* attribute_deck
    int32_t* unit_deck
    int32_t* row_deck
    int32_t* swaps
    int32_t* quotas               # by stratum; zero between draws
    int32_t* units
    int32_t* attributes
    int32_t* train
    int32_t* test
    Py_ssize_t n_train
    Py_ssize_t n_test


cdef class Sampler:
    cdef Design design
    cdef int32_t[:, ::1] scratch
    cdef tuple arrays
    cdef Py_ssize_t n_rows
    cdef readonly Py_ssize_t most_rows
    cdef readonly int n_threads
    cdef Draw start(self, int64_t index, Py_ssize_t thread) noexcept nogil


cdef inline void shuffle(Draw* draw, int32_t* deck, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """Bring a random k of n cards to the front, in random order."""
    cdef Py_ssize_t i, j
    cdef uint64_t word
    for i in range(k):
        draw.state += GOLDEN
        word = scramble(draw.state)
        j = i + (((word >> 32) * (n - i) + (((word & 0xFFFFFFFFu) * (n - i)) >> 32)) >> 32)
        deck[i], deck[j], draw.swaps[i] = deck[j], deck[i], j


cdef inline void take(
    Draw* draw, int32_t* deck, Py_ssize_t n, Py_ssize_t k, int32_t* hand
) noexcept nogil:
    """Copy out k random cards and put the deck back, so that no draw depends on an earlier one."""
    cdef Py_ssize_t i
    shuffle(draw, deck, n, k)
    for i in range(k - 1, -1, -1):
        hand[i] = deck[i]
        deck[i], deck[draw.swaps[i]] = deck[draw.swaps[i]], deck[i]


cdef inline void draw_rows(Draw* draw) noexcept nogil:
    """Training and test rows. A share of each stratum's drawn units is for training."""
    cdef const Design* design = draw.design
    cdef Py_ssize_t i, stratum, start, size, k, n_units = 0
    cdef int32_t* hand
    if design.balanced:
        for stratum in range(design.n_strata):
            start = design.stratum_starts[stratum]
            size = design.stratum_starts[stratum + 1] - start
            k = min(size, design.n_drawn)
            take(draw, draw.unit_deck + start, size, k, draw.units + n_units)
            n_units += k
    else:
        n_units = design.n_drawn
        take(draw, draw.unit_deck, design.n_units, n_units, draw.units)

    for i in range(n_units):
        draw.quotas[design.strata[draw.units[i]]] += design.train_percent
    draw.n_train = draw.n_test = 0
    for i in range(n_units):
        stratum, start = design.strata[draw.units[i]], design.unit_starts[draw.units[i]]
        size = design.unit_starts[draw.units[i] + 1] - start
        k = min(size, design.rows_per_unit)
        if draw.quotas[stratum] >= 100:
            draw.quotas[stratum] -= 100
            hand = draw.train + draw.n_train
            draw.n_train += k
        else:
            hand = draw.test + draw.n_test
            draw.n_test += k
        if size == 1:
            hand[0] = draw.row_deck[start]
        else:
            take(draw, draw.row_deck + start, size, k, hand)
    for i in range(n_units):
        draw.quotas[design.strata[draw.units[i]]] = 0
