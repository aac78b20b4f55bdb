"""Indices of the agreement of two partitions.

Labels may be integers of any size, text, floats or categoricals, in lists, arrays or series. Where
scikit-learn has the function, its name, arguments and degenerate cases are the same.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array
from roughcore._kernels.contingency import summarize
from roughcore._kernels.information import INDICES as INFORMATION_INDICES
from roughcore.partitions.contingency import from_either
from roughcore.partitions.formulas import PAIR_INDICES, PairCounts
from roughcore.partitions.labels import encode_pair


def pair_counts(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> PairCounts:
    """How many pairs of objects are together in both partitions, in one only, or in neither.

    Examples
    --------
    >>> pair_counts([0, 0, 1, 1], ["a", "a", "a", "b"])
    PairCounts(together=1, first_only=1, second_only=2, apart=2)
    """
    first, second = encode_pair(labels_true, labels_pred)
    totals = summarize(first, second, False, resolve_threads(n_threads))
    return PairCounts.from_totals(len(first), *totals)


def pair_confusion_matrix(
    labels_true: Any, labels_pred: Any, *, n_threads: int | None = None
) -> Array:
    """The pair counts as scikit-learn arranges them: ordered pairs, in a 2 x 2 array."""
    a, b, c, d = pair_counts(labels_true, labels_pred, n_threads=n_threads)
    return np.array([[2 * d, 2 * c], [2 * b, 2 * a]])


def _pair_index(index: str, labels_true: Any, labels_pred: Any, n_threads: int | None) -> Any:
    return PAIR_INDICES[index](*pair_counts(labels_true, labels_pred, n_threads=n_threads))


def rand_score(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> float:
    """The share of pairs on which the partitions agree (Rand 1971)."""
    return float(_pair_index("rand", labels_true, labels_pred, n_threads))


def rand_distance(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> float:
    """The share of pairs on which the partitions disagree: 1 less the Rand index."""
    return float(_pair_index("rand_distance", labels_true, labels_pred, n_threads))


def symmetric_difference_distance(
    labels_true: Any, labels_pred: Any, *, n_threads: int | None = None
) -> int:
    """The number of pairs that are together in exactly one of the partitions."""
    return int(_pair_index("symmetric_difference", labels_true, labels_pred, n_threads))


def adjusted_rand_score(
    labels_true: Any, labels_pred: Any, *, n_threads: int | None = None
) -> float:
    """The Rand index, at 0 for chance and 1 for equal partitions (Hubert and Arabie 1985)."""
    return float(_pair_index("adjusted_rand", labels_true, labels_pred, n_threads))


def fowlkes_mallows_score(
    labels_true: Any, labels_pred: Any, *, n_threads: int | None = None
) -> float:
    """The geometric mean of the two Wallace indices; 0 if no pair is together in both."""
    return float(_pair_index("fowlkes_mallows", labels_true, labels_pred, n_threads))


def jaccard_index(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> float:
    """Of the pairs together in either partition, the share together in both; 1 if there is none."""
    return float(_pair_index("jaccard", labels_true, labels_pred, n_threads))


def wallace_index(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> float:
    """Of the pairs together in the first partition, the share together in both; 1 if none is."""
    return float(_pair_index("wallace", labels_true, labels_pred, n_threads))


def _information(
    index: str, labels_true: Any, labels_pred: Any, table: Any, average: str, n_threads: int | None
) -> float:
    n_threads = resolve_threads(n_threads)
    contingency = from_either(labels_true, labels_pred, table, n_threads)
    return contingency.information(index, average, n_threads)


def mutual_info_score(
    labels_true: Any, labels_pred: Any, *, contingency: Any = None, n_threads: int | None = None
) -> float:
    """Mutual information in nats. With `contingency`, the labels are not looked at."""
    return _information(
        "mutual_info", labels_true, labels_pred, contingency, "arithmetic", n_threads
    )


def normalized_mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    average_method: str = "arithmetic",
    n_threads: int | None = None,
) -> float:
    """Mutual information over the "arithmetic", "geometric", "min" or "max" of the entropies."""
    return _information(
        "normalized_mutual_info", labels_true, labels_pred, None, average_method, n_threads
    )


def adjusted_mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    average_method: str = "arithmetic",
    n_threads: int | None = None,
) -> float:
    """Normalized mutual information, less what chance gives (Vinh et al. 2010)."""
    return _information(
        "adjusted_mutual_info", labels_true, labels_pred, None, average_method, n_threads
    )


def variation_of_information(
    labels_true: Any, labels_pred: Any, *, n_threads: int | None = None
) -> float:
    """The sum of the two conditional entropies in nats, which is a metric (Meila 2007)."""
    return _information(
        "variation_of_information", labels_true, labels_pred, None, "arithmetic", n_threads
    )


@dataclass(frozen=True)
class Scores:
    """Every index of two partitions. Information is in nats."""

    n_objects: int
    n_clusters: tuple[int, int]
    pairs: PairCounts
    rand: float
    rand_distance: float
    symmetric_difference: int
    adjusted_rand: float
    fowlkes_mallows: float
    jaccard: float
    wallace: float
    reverse_wallace: float
    mutual_info: float
    normalized_mutual_info: float
    adjusted_mutual_info: float
    variation_of_information: float

    def to_dict(self) -> dict[str, float]:
        """The indices alone."""
        return {name: getattr(self, name) for name in (*PAIR_INDICES, *INFORMATION_INDICES)}

    def __repr__(self) -> str:
        first, second = self.n_clusters
        lines = [f"{self.n_objects:,} objects in {first:,} and {second:,} clusters"]
        for name, value in self.to_dict().items():
            lines.append(f"  {name:<26}{value:{',' if isinstance(value, int) else '.4f'}}")
        return "\n".join(lines)


def scores(
    labels_true: Any = None,
    labels_pred: Any = None,
    *,
    contingency: Any = None,
    average_method: str = "arithmetic",
    n_threads: int | None = None,
) -> Scores:
    """Every index from one pass over the labels, or from a dense or sparse table of counts.

    Examples
    --------
    >>> scores(contingency=[[2, 0], [1, 1]]).rand
    0.5
    """
    n_threads = resolve_threads(n_threads)
    table = from_either(labels_true, labels_pred, contingency, n_threads)
    values = {name: formula(*table.pairs) for name, formula in PAIR_INDICES.items()}
    for name in INFORMATION_INDICES:
        values[name] = table.information(name, average_method, n_threads)
    n_clusters = table.first.n_clusters, table.second.n_clusters
    return Scores(table.n, n_clusters, table.pairs, **values)
