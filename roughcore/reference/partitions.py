"""`roughcore.partitions`, from all pairs of objects and from plain counts."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import comb, isclose, log, sqrt
from typing import Any

from roughcore.partitions import PairCounts


def pair_counts(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> PairCounts:
    objects = zip(labels_true, labels_pred, strict=True)
    seen = Counter((bool(a == c), bool(b == d)) for (a, b), (c, d) in combinations(objects, 2))
    return PairCounts(seen[True, True], seen[True, False], seen[False, True], seen[False, False])


def rand_score(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> float:
    return 1 - rand_distance(labels_true, labels_pred)


def rand_distance(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> float:
    return symmetric_difference_distance(labels_true, labels_pred) / max(
        comb(len(labels_true), 2), 1
    )


def symmetric_difference_distance(
    labels_true: Any, labels_pred: Any, *, n_threads: int | None = None
) -> int:
    pairs = pair_counts(labels_true, labels_pred)
    return pairs.first_only + pairs.second_only


def adjusted_rand_score(
    labels_true: Any, labels_pred: Any, *, n_threads: int | None = None
) -> float:
    a, b, c, d = pair_counts(labels_true, labels_pred)
    if b == c == 0:
        return 1.0
    expected = Fraction((a + b) * (a + c), a + b + c + d)
    return float((a - expected) / (Fraction(2 * a + b + c, 2) - expected))


def fowlkes_mallows_score(
    labels_true: Any, labels_pred: Any, *, n_threads: int | None = None
) -> float:
    a, b, c, _ = pair_counts(labels_true, labels_pred)
    return a / sqrt((a + b) * (a + c)) if a else 0.0


def jaccard_index(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> float:
    a, b, c, _ = pair_counts(labels_true, labels_pred)
    return a / (a + b + c) if a + b + c else 1.0


def wallace_index(labels_true: Any, labels_pred: Any, *, n_threads: int | None = None) -> float:
    a, b, _, _ = pair_counts(labels_true, labels_pred)
    return a / (a + b) if a + b else 1.0


def _entropy(labels: Any) -> float:
    counts = Counter(labels)
    return sum(k / counts.total() * log(counts.total() / k) for k in counts.values())


def mutual_info_score(
    labels_true: Any, labels_pred: Any, *, contingency: Any = None, n_threads: int | None = None
) -> float:
    if contingency is not None:
        cells = [
            (i, j) for i, row in enumerate(contingency) for j, k in enumerate(row) for _ in range(k)
        ]
        labels_true, labels_pred = zip(*cells, strict=True)
    joint = _entropy(zip(labels_true, labels_pred, strict=True))
    return _entropy(labels_true) + _entropy(labels_pred) - joint


def variation_of_information(
    labels_true: Any, labels_pred: Any, *, n_threads: int | None = None
) -> float:
    return (
        _entropy(labels_true)
        + _entropy(labels_pred)
        - 2 * mutual_info_score(labels_true, labels_pred)
    )


def _average_entropy(labels_true: Any, labels_pred: Any, method: str) -> float:
    a, b = _entropy(labels_true), _entropy(labels_pred)
    return {
        "arithmetic": (a + b) / 2,
        "geometric": sqrt(a * b),
        "min": min(a, b),
        "max": max(a, b),
    }[method]


def normalized_mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    average_method: str = "arithmetic",
    n_threads: int | None = None,
) -> float:
    if min(len(set(labels_true)), len(set(labels_pred))) <= 1:
        return float(len(set(labels_true)) == len(set(labels_pred)))
    return mutual_info_score(labels_true, labels_pred) / _average_entropy(
        labels_true, labels_pred, average_method
    )


def adjusted_mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    average_method: str = "arithmetic",
    n_threads: int | None = None,
) -> float:
    if min(len(set(labels_true)), len(set(labels_pred))) <= 1:
        return float(len(set(labels_true)) == len(set(labels_pred)))
    n = len(labels_true)
    expected = sum(
        k / n * log(n * k / (a * b)) * (comb(a, k) * comb(n - a, b - k) / comb(n, b))
        for a in Counter(labels_true).values()
        for b in Counter(labels_pred).values()
        for k in range(1, min(a, b) + 1)
    )
    most = _average_entropy(labels_true, labels_pred, average_method)
    if isclose(most, expected):
        return 1.0
    return (mutual_info_score(labels_true, labels_pred) - expected) / (most - expected)
