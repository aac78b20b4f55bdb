"""Random subsets of attributes and rows. Subset i has a stream of its own, from the seed and i.

A draw costs only the size of what is drawn, however large the table.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t

import numpy as np

ctypedef fused Card:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


def shuffle_down(Card[::1] cards, uint32_t last, const uint32_t[::1] words):
    """Fisher and Yates's steps from `last` down, for at most `last` words. Returns the new last.

    A word is masked, and rejected if it is still too large. That would be a branch which no
    processor predicts, so a rejected word swaps a card with itself.
    """
    cdef uint32_t drawn, other, mask = 0xFFFFFFFFu
    cdef Py_ssize_t i
    with nogil:
        for i in range(words.shape[0]):
            while mask >> 1 >= last:
                mask >>= 1
            drawn = words[i] & mask
            other = min(drawn, last)
            cards[last], cards[other] = cards[other], cards[last]
            last -= drawn == other
    return last


cdef class Sampler:
    """`rows` lists the rows unit by unit, and `strata` is ascending. For one caller at a time."""

    def __init__(
        self, *, uint64_t seed, Py_ssize_t n_attributes, Py_ssize_t subset_size, rows,
        const int32_t[::1] unit_starts, const int32_t[::1] strata, Py_ssize_t n_drawn,
        bint balanced, Py_ssize_t rows_per_unit, int train_percent, int n_threads,
    ):
        cdef Py_ssize_t n_units = strata.shape[0], n_strata = strata[n_units - 1] + 1
        cdef const int32_t[::1] stratum_starts = np.searchsorted(
            strata, np.arange(n_strata + 1, dtype=np.int32)
        ).astype(np.int32)
        self.arrays = unit_starts, strata, stratum_starts
        self.design = Design(
            seed, n_attributes, subset_size, n_units, n_strata, &unit_starts[0], &strata[0],
            &stratum_starts[0], n_drawn, balanced, rows_per_unit, train_percent,
        )
        self.n_rows, self.n_threads = len(rows), n_threads
        self.most_rows = min(self.n_rows, n_drawn * rows_per_unit * (n_strata if balanced else 1))
        spare = np.zeros(n_strata + 2 * subset_size + 4 * self.most_rows + 32, np.int32)
        decks = [np.arange(n_attributes), np.arange(n_units, dtype=np.int32), rows, spare]
        self.scratch = np.tile(np.concatenate(decks, dtype=np.int32), (n_threads, 1))

    cdef Draw start(self, int64_t index, Py_ssize_t thread) noexcept nogil:
        """Begin a subset's stream, and draw its attributes in random order."""
        cdef const Design* design = &self.design
        cdef Draw draw
        draw.design, draw.state = design, scramble(scramble(design.seed) + scramble(~index))
        draw.attribute_deck = &self.scratch[thread, 0]
        draw.unit_deck = draw.attribute_deck + design.n_attributes
        draw.row_deck = draw.unit_deck + design.n_units
        draw.quotas = draw.row_deck + self.n_rows
        draw.attributes = draw.quotas + design.n_strata
        draw.units = draw.attributes + design.subset_size
        draw.train = draw.units + self.most_rows
        draw.test = draw.train + self.most_rows
        draw.swaps = draw.test + self.most_rows
        draw.n_train = draw.n_test = 0
        take(&draw, draw.attribute_deck, design.n_attributes, design.subset_size, draw.attributes)
        return draw

    def subtables(self, int64_t index, Py_ssize_t count):
        """The attributes, training rows and test rows that the kernels get for this subset."""
        cdef Draw draw = self.start(index, 0)
        cdef Py_ssize_t i, size = self.design.subset_size
        drawn = []
        for _ in range(count):
            shuffle(&draw, draw.attributes, size, size)
            draw_rows(&draw)
            drawn.append((
                [draw.attributes[i] for i in range(size)],
                [draw.train[i] for i in range(draw.n_train)],
                [draw.test[i] for i in range(draw.n_test)],
            ))
        return drawn
