"""Each index, once. The formulas take numbers, or arrays for many comparisons at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.types import Array
from roughcore._kernels.chance import expected_cells

SMALL_CLUSTER = 2048
"""Sizes below this are quicker to tally than to sort."""


class PairCounts(NamedTuple):
    """How the unordered pairs of objects fall, as exact integers."""

    together: int
    """In one cluster in both partitions."""
    first_only: int
    second_only: int
    apart: int

    @classmethod
    def from_totals(cls, n: int, in_both: Any, in_first: Any, in_second: Any) -> "PairCounts":
        first_only = in_first - in_both
        apart = n * (n - 1) // 2 - in_second - first_only
        return cls(in_both, first_only, in_second - in_both, apart)


def ratio(top: Any, bottom: Any, undefined: float) -> Any:
    if isinstance(bottom, np.ndarray):
        return np.divide(top, bottom, out=np.full(bottom.shape, undefined), where=bottom != 0)
    return top / bottom if bottom else undefined


PAIR_INDICES: dict[str, Callable[[Any, Any, Any, Any], Any]] = {
    "rand": lambda a, b, c, d: ratio(a + d, a + b + c + d, 1.0),
    "rand_distance": lambda a, b, c, d: ratio(b + c, a + b + c + d, 0.0),
    "symmetric_difference": lambda a, b, c, d: b + c,
    "adjusted_rand": lambda a, b, c, d: ratio(
        2 * (a * d - b * c), (a + b) * (b + d) + (a + c) * (c + d), 1.0
    ),
    "fowlkes_mallows": lambda a, b, c, d: ratio(a * a, (a + b) * (a + c), 0.0) ** 0.5,
    "jaccard": lambda a, b, c, d: ratio(a, a + b + c, 1.0),
    "wallace": lambda a, b, c, d: ratio(a, a + b, 1.0),
    "reverse_wallace": lambda a, b, c, d: ratio(a, a + c, 1.0),
}

AVERAGES: dict[str, Callable[[Any, Any], Any]] = {
    "arithmetic": lambda first, second: (first + second) / 2,
    "geometric": lambda first, second: np.sqrt(first * second),
    "min": np.minimum,
    "max": np.maximum,
}
INFORMATION_INDICES = (
    "mutual_info",
    "normalized_mutual_info",
    "adjusted_mutual_info",
    "variation_of_information",
)


class Margin(NamedTuple):
    """The distinct sizes of one partition's clusters, and how many have each."""

    sizes: Array
    repeats: Array

    @classmethod
    def of(cls, sizes: Array) -> "Margin":
        if sizes.dtype == np.uint32 and sizes.max(initial=0) < SMALL_CLUSTER:
            tally = np.bincount(sizes)[1:]
            (present,) = tally.nonzero()
            return cls(present + 1.0, tally[present])
        distinct, repeats = np.unique(sizes[sizes > 0], return_counts=True)
        return cls(distinct.astype(float), repeats)

    def entropy(self, n: int) -> float:
        return float((self.repeats * self.sizes * np.log(n / self.sizes)).sum() / max(n, 1))


def expected_k_log_k(n: int, first: Margin, second: Margin, n_threads: int) -> float:
    terms = expected_cells(first.sizes, second.sizes, n, n_threads)
    return float((terms * first.repeats[:, None] * second.repeats).sum())


def information_index(
    index: str,
    pairs: PairCounts,
    n: int,
    k_log_k: Any,
    entropies: tuple[Any, Any],
    average_method: str = "arithmetic",
    expected: Any = None,
) -> Any:
    """In nats. `k_log_k` is summed over cells, and `expected` is its mean under chance.

    The exact pair counts settle the cases in which rounding would decide a ratio of zeros.
    """
    first, second = entropies
    n = max(n, 1)
    same = (pairs.first_only == 0) & (pairs.second_only == 0)
    nested = (pairs.first_only == 0) | (pairs.second_only == 0)
    most = np.minimum(first, second)
    mutual = np.where(
        nested, most, np.minimum(np.maximum(first + second + k_log_k / n - np.log(n), 0), most)
    )
    if index == "mutual_info":
        return mutual
    if index == "variation_of_information":
        return np.where(same, 0.0, first + second - 2 * mutual)
    average = np.asarray(AVERAGES[average_method](first, second))
    if index == "normalized_mutual_info":
        return np.where(same, 1.0, ratio(mutual, average, 0.0))
    chance = first + second + expected / n - np.log(n)
    # Against single objects every partition has all the information that it can, by chance too.
    singles = (pairs.together == 0) & nested
    adjusted = ratio(mutual - chance, np.asarray(average - chance), 1.0)
    adjusted = np.where(singles, float(average_method == "min"), adjusted)
    return np.where(same, 1.0, np.where(most == 0, 0.0, adjusted))
