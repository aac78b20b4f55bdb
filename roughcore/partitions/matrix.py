"""One index for every pair of many partitions."""

from typing import Any

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore._common.progress import Progress, reporting
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array
from roughcore._kernels.contingency import summarize, summarize_pairs
from roughcore._kernels.information import AVERAGES, information_of_pairs
from roughcore._kernels.information import INDICES as INFORMATION_INDICES
from roughcore.partitions.formulas import PAIR_INDICES, PairCounts
from roughcore.partitions.labels import encode_all

LABELS_PER_CALL = 30_000_000
MAX_PARTITIONS = 20_000


def score_matrix(
    labelings: Any,
    *,
    index: str = "adjusted_rand",
    average_method: str = "arithmetic",
    n_threads: int | None = None,
    progress: Progress = False,
) -> Array:
    """Entry (i, j) compares partition i, as the first, with partition j.

    Parameters
    ----------
    labelings : list, dict, array with a labeling in each row, or frame with one in each column
    index : the name of a field of `Scores`

    Examples
    --------
    >>> score_matrix([[0, 0, 1, 1], [1, 1, 0, 0], [0, 0, 0, 1]], index="rand")
    array([[1. , 1. , 0.5],
           [1. , 1. , 0.5],
           [0.5, 0.5, 1. ]])
    """
    check_choice("index", index, (*PAIR_INDICES, *INFORMATION_INDICES))
    check_choice("average_method", average_method, AVERAGES)
    n_threads, with_logs = resolve_threads(n_threads), index in INFORMATION_INDICES
    named = labelings.items() if hasattr(labelings, "items") else enumerate(labelings)
    roles = {
        f"labeling {i} ({name!r})" if name != i else f"labeling {i}": labels
        for i, (name, labels) in enumerate(named)
    }
    if not 0 < len(roles) <= MAX_PARTITIONS:
        raise ValueError(f"give from 1 to {MAX_PARTITIONS:,} labelings; got {len(roles):,}")
    codes = encode_all(roles)
    n, m = len(codes[0]), len(codes)
    alone = [summarize(labels, np.zeros(n, np.uint8), True, n_threads) for labels in codes]
    within = np.array([summary[1] for summary in alone], dtype=np.uint64)
    margins = [summary[4] for summary in alone]

    def scores(first: Array, second: Array, together: Array, k_log_k: Array) -> Any:
        pairs = PairCounts.from_totals(n, together, within[first], within[second])
        if not with_logs:
            return PAIR_INDICES[index](*np.array(pairs, dtype=float))
        n_nested = np.add(pairs.first_only == 0, pairs.second_only == 0, dtype=np.uint8)
        return information_of_pairs(
            index, average_method, margins, first, second, k_log_k, n_nested, n_threads
        )

    matrix = np.empty((m, m))
    firsts, seconds = map(np.ascontiguousarray, np.triu_indices(m))
    step = max(LABELS_PER_CALL // (n + 1000), n_threads)
    with reporting(progress) as report:
        for start in range(0, len(firsts), step):
            first, second = firsts[start : start + step], seconds[start : start + step]
            sums = summarize_pairs(codes, first, second, with_logs, n_threads)
            matrix[first, second] = matrix[second, first] = scores(first, second, *sums)
            if "wallace" in index:
                matrix[second, first] = scores(second, first, *sums)
            report("pairs of partitions", start + len(first), len(firsts))
    return matrix
