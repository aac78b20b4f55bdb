"""The Rand index from a sample of pairs."""

import math
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.arguments import check_count, check_number, random_generator
from roughcore.partitions.labels import encode_pair

PAIRS_AT_ONCE = 1_000_000


class RandEstimate(NamedTuple):
    estimate: float
    error: float
    """The true index is within this of the estimate, at the confidence asked for."""
    n_pairs: int


def sampled_rand_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    n_pairs: int = 20_000,
    confidence: float = 0.95,
    random_state: int | None = 0,
) -> RandEstimate:
    """Estimate the Rand index from random pairs, with Hoeffding's bound on the error.

    The bound, sqrt(log(2 / (1 - confidence)) / (2 n_pairs)), holds for any number of objects.
    """
    n_pairs = check_count("n_pairs", n_pairs, least=1)
    if check_number("confidence", confidence, most=1) == 1:
        raise ValueError("confidence must be below 1; rand_score gives the exact index")
    first, second = encode_pair(labels_true, labels_pred)
    if (n := len(first)) < 2:
        return RandEstimate(1.0, 0.0, 0)
    rng, n_agreeing = random_generator(random_state), 0
    for done in range(0, n_pairs, PAIRS_AT_ONCE):
        x = rng.integers(0, n, min(PAIRS_AT_ONCE, n_pairs - done))
        y = (x + rng.integers(1, n, len(x))) % n
        n_agreeing += int(np.count_nonzero((first[x] == first[y]) == (second[x] == second[y])))
    error = math.sqrt(math.log(2 / (1 - confidence)) / (2 * n_pairs))
    return RandEstimate(n_agreeing / n_pairs, error, n_pairs)
