"""Are two trees more alike than chance?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcore._common.arguments import check_count, random_generator
from roughcore._common.progress import Progress, reporting
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array
from roughcore.dendrograms.dendrogram import match
from roughcore.dendrograms.statistics import evaluator

LEAVES_PER_CALL = 300_000


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest:
    statistic: float
    pvalue: float
    null_distribution: Array

    def __repr__(self) -> str:
        return (
            f"PermutationTest(statistic={self.statistic:.4f}, pvalue={self.pvalue:.3g}; "
            f"mean {self.null_distribution.mean():.4f} "
            f"in {len(self.null_distribution):,} permutations)"
        )


def against(null: Array, observed: float, statistic: str) -> PermutationTest:
    """The p-value is the share of all values, the observed among them, that are as alike."""
    sign = -1 if statistic == "robinson_foulds" else 1
    n_as_alike = 1 + int(np.count_nonzero(sign * (null - observed) >= -1e-12))
    pvalue = np.nan if np.isnan(observed) else n_as_alike / (1 + len(null))
    return PermutationTest(observed, pvalue, null)


def permutation_test(
    A: Any,
    B: Any,
    *,
    statistic: str = "layer_similarity",
    measure: str = "hamming",
    cut: str = "auto",
    n_resamples: int = 999,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: Progress = False,
) -> PermutationTest:
    """Shuffle the leaves of one tree, and see how often the two are then at least as alike.

    Parameters
    ----------
    statistic : {"layer_similarity", "bakers_gamma", "cophenetic_correlation", "robinson_foulds"}
    measure, cut
        As in these functions.
    """
    n_resamples = check_count("n_resamples", n_resamples, least=1)
    trees, rng, n_threads = match(A, B), random_generator(random_state), resolve_threads(n_threads)
    evaluate = evaluator(statistic, trees, measure, cut, n_threads)
    observed, null = float(evaluate(trees.matching())[0]), np.empty(n_resamples)
    step = max(LEAVES_PER_CALL // trees.n // n_threads, 1) * n_threads
    positions = np.arange(trees.n, dtype=np.int32)
    with reporting(progress) as report:
        for start in range(0, n_resamples, step):
            batch = np.tile(positions, (min(step, n_resamples - start), 1))
            null[start : start + step] = evaluate(rng.permuted(batch, axis=1, out=batch))
            report("permutations", start + len(batch), n_resamples)
    return against(null, observed, statistic)
