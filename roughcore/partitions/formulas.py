"""Each index of pair counts, once. They take numbers, or arrays for many comparisons at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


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
