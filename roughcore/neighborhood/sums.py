"""Sums over all neighborhoods, as the kernel gives them: exact, and for many searches at once."""

from typing import NamedTuple

import numpy as np

from roughcore._common.types import Array

N_CERTAIN, N_CONFLICTS, SIZE_LOGS, OWN_LOGS = 0, 1, 2, 4
N_GRANULES, SIZES, SIZES_SQUARED, SQUARES, WEIGHTED, N_SUM_FIELDS = 6, 7, 8, 10, 12, 14

LOW_BITS = 31
"""A sum that can pass 64 bits takes two fields: the bits above these, and these."""

BIT = 2.0**57
"""Entropies are summed as integers, so that the order of the rows cannot change the rounding."""

MOST_ROWS_CUBED = 2**20
"""Up to here, the number of rows cubed fits 64 bits."""


def surprisals(n_rows: int) -> Array:
    """-log2(count / n_rows) for each count, in units of 1 / BIT."""
    found = np.zeros(n_rows + 1, np.int64)
    found[1:] = -BIT * np.log2(np.arange(1, n_rows + 1) / n_rows)
    return found


class Sums(NamedTuple):
    """Each measure comes as an array, with a value for each search."""

    fields: Array
    n_rows: int

    @property
    def n_certain(self) -> Array:
        return self.fields[:, N_CERTAIN]

    @property
    def n_conflicts(self) -> Array:
        """A conflict is a neighbor of another class."""
        return self.fields[:, N_CONFLICTS]

    @property
    def n_granules(self) -> Array:
        return self.fields[:, N_GRANULES]

    def _halves(self, field: int) -> Array:
        return self.fields[:, field : field + 2].T

    def _bits(self, halves: Array) -> Array:
        return np.asarray((halves[0] * 2.0**LOW_BITS + halves[1]) / BIT / self.n_rows)

    @property
    def entropy(self) -> Array:
        return self._bits(self._halves(SIZE_LOGS))

    @property
    def conditional_entropy(self) -> Array:
        return self._bits(self._halves(OWN_LOGS) - self._halves(SIZE_LOGS))

    def entropy_of(self, block_sizes: Array) -> float:
        """Of a partition, with the rounding of the other two."""
        halves = np.array(np.divmod(surprisals(self.n_rows)[block_sizes], 1 << LOW_BITS))
        return float(self._bits(halves @ block_sizes))

    @property
    def numerators(self) -> dict[str, Array]:
        """The complementary measures times the number of rows squared."""
        fields = self.fields if self.n_rows <= MOST_ROWS_CUBED else self.fields.astype(object)
        all_pairs = self.n_rows * fields[:, SIZES]
        inner_pairs, squares, weighted = (
            (fields[:, field] << LOW_BITS) + fields[:, field + 1]
            for field in (SIZES_SQUARED, SQUARES, WEIGHTED)
        )
        return {
            "entropy": all_pairs - inner_pairs,
            "conditional_entropy": inner_pairs - squares,
            "mutual_information": all_pairs - inner_pairs - weighted + squares,
            "decision_entropy": all_pairs - weighted,
            "reverse_conditional_entropy": weighted - squares,
        }

    @property
    def information(self) -> Array:
        return self.numerators["mutual_information"]
