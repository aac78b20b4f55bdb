"""`roughcore.dendrograms`, from the sets of leaves of every cluster."""

from itertools import combinations
from math import nan
from statistics import correlation, fmean
from typing import Any

import numpy as np

from roughcore._common.progress import Progress
from roughcore.dendrograms import Dendrogram, LayerScores
from roughcore.reference import partitions

Cluster = frozenset[str]

_PAIR_INDICES = {
    "rand": partitions.rand_score,
    "rand_distance": partitions.rand_distance,
    "symmetric_difference": partitions.symmetric_difference_distance,
    "adjusted_rand": partitions.adjusted_rand_score,
    "fowlkes_mallows": partitions.fowlkes_mallows_score,
    "jaccard": partitions.jaccard_index,
    "wallace": partitions.wallace_index,
    "reverse_wallace": lambda first, second: partitions.wallace_index(second, first),
}


def _nodes(tree: Any) -> tuple[list[list[str]], list[float]]:
    """The leaves of each node from left to right, and the height of each merge."""
    tree = Dendrogram(tree)
    nodes = [[str(name)] for name in tree.names or range(tree.n_leaves)]
    for left, right, _, _ in tree.linkage:
        nodes.append(nodes[int(left)] + nodes[int(right)])
    return nodes, tree.linkage[:, 2].tolist()


def _layering(A: Any, B: Any, cut: Any) -> Any:
    if not isinstance(cut, str) or cut != "auto":
        return cut
    trees = [Dendrogram(A), Dendrogram(B)]
    return "height" if any(t.has_ties and not t._orders_ties for t in trees) else "merges"


def _layers(tree: Any, cut: Any) -> list[list[Cluster]]:
    """For each layer, the cluster of each leaf in order of name."""
    nodes, heights = _nodes(tree)
    n, reached = len(heights) + 1, [max(heights[: k + 1]) for k in range(len(heights))]
    if cut == "merges":
        n_merges = list(range(n))
    else:
        levels = [-1.0, *reached] if cut == "height" else sorted(cut)
        n_merges = [sum(height <= level for height in reached) for level in levels]
    return [
        [Cluster([c for c in nodes[: n + k] if leaf in c][-1]) for leaf in sorted(nodes[-1])]
        for k in n_merges
    ]


def _alike(first: Cluster, second: Cluster, measure: str) -> float:
    if measure == "hamming":
        return 2 * len(first & second) / (len(first) + len(second))
    return len(first & second) / len(first | second)


def _score(first: list[Cluster], second: list[Cluster], index: str, best_matching: bool) -> float:
    if index in _PAIR_INDICES:
        return float(_PAIR_INDICES[index](first, second))
    if not best_matching:
        return fmean(_alike(a, b, index) for a, b in zip(first, second, strict=True))
    from scipy.optimize import linear_sum_assignment

    alike = np.array([[_alike(a, b, index) for b in set(second)] for a in set(first)])
    return float(alike[linear_sum_assignment(alike, maximize=True)].sum() / max(alike.shape))


def layer_scores(
    A: Any,
    B: Any,
    *,
    index: str = "fowlkes_mallows",
    best_matching: bool = False,
    cut: Any = "auto",
    progress: Progress = False,
) -> LayerScores:
    """Without the moments under chance."""
    cut = _layering(A, B, cut)
    first, second = _layers(A, cut)[::-1], _layers(B, cut)[::-1]
    scores = [_score(a, b, index, best_matching) for a, b in zip(first, second, strict=True)]
    counts = [np.array([len(set(layer)) for layer in layers]) for layers in (first, second)]
    return LayerScores(index, counts[0], counts[1], np.array(scores))


def layer_similarity(
    A: Any,
    B: Any,
    *,
    measure: str = "hamming",
    aggregate: str = "mean",
    best_matching: bool = False,
    cut: Any = "auto",
    progress: Progress = False,
) -> float:
    scores = layer_scores(A, B, index=measure, best_matching=best_matching, cut=cut).scores
    scores = scores[:-1] if isinstance(cut, str) else scores
    return float(scores.mean() if aggregate == "mean" else scores.min())


def _correlation(first: list[float], second: list[float]) -> float:
    return correlation(first, second) if min(len(set(first)), len(set(second))) > 1 else nan


def _joining_layers(tree: Any, cut: str) -> list[int]:
    layers = _layers(tree, cut)
    pairs = combinations(range(len(layers)), 2)
    return [next(k for k, layer in enumerate(layers) if layer[x] == layer[y]) for x, y in pairs]


def bakers_gamma(A: Any, B: Any, *, cut: str = "auto", n_threads: int | None = None) -> float:
    from scipy.stats import rankdata

    cut = _layering(A, B, cut)
    return _correlation(*(rankdata(_joining_layers(tree, cut)).tolist() for tree in (A, B)))


def cophenetic_correlation(A: Any, B: Any, *, n_threads: int | None = None) -> float:
    def distances(tree: Any) -> list[float]:
        _, heights = _nodes(tree)
        return [heights[layer - 1] for layer in _joining_layers(tree, "merges")]

    return _correlation(distances(A), distances(B))


def robinson_foulds(A: Any, B: Any, *, cut: str = "auto") -> int:
    cut = _layering(A, B, cut)
    first, second = ({c for layer in _layers(tree, cut) for c in layer} for tree in (A, B))
    return len(first ^ second)


def entanglement(A: Any, B: Any, *, power: float = 1.5) -> float:
    first, second = _nodes(A)[0][-1], _nodes(B)[0][-1]

    def crossing(other: list[str]) -> float:
        return float(sum(abs(at - other.index(leaf)) ** power for at, leaf in enumerate(first)))

    return crossing(second) / crossing(first[::-1])
