"""Statistics of two whole trees, none of which needs the n^2 distances between leaves."""

from collections.abc import Callable
from typing import Any

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array
from roughcore._kernels.trees import join_products, shared_clusters
from roughcore.dendrograms import layers
from roughcore.dendrograms.dendrogram import Dendrogram, Matched, match

STATISTICS = ("layer_similarity", "bakers_gamma", "cophenetic_correlation", "robinson_foulds")


def bakers_gamma(A: Any, B: Any, *, cut: str = "auto", n_threads: int | None = None) -> float:
    """Spearman's correlation of the layers at which pairs of leaves join (Baker 1974).

    With ``cut="height"``, merges at one height count as one layer. NaN if a tree has only one.
    """
    return _observed("bakers_gamma", match(A, B), cut, n_threads)


def cophenetic_correlation(A: Any, B: Any, *, n_threads: int | None = None) -> float:
    """Pearson's correlation of the heights at which pairs of leaves join (Sokal and Rohlf 1962).

    NaN if all merges of a tree are at one height.
    """
    return _observed("cophenetic_correlation", match(A, B), "merges", n_threads)


def robinson_foulds(A: Any, B: Any, *, cut: str = "auto") -> int:
    """How many clusters are in one tree only (Robinson and Foulds 1981).

    With ``cut="height"``, a cluster that is merged again at its own height does not count: so a
    node with many children is one cluster.

    Examples
    --------
    >>> robinson_foulds("((a,b),c);", "(a,(b,c));")
    2
    """
    return int(_observed("robinson_foulds", match(A, B), cut, 1))


def _observed(statistic: str, trees: Matched, cut: str, n_threads: int | None) -> float:
    evaluate = evaluator(statistic, trees, "hamming", cut, resolve_threads(n_threads))
    return float(evaluate(trees.matching())[0])


def evaluator(
    statistic: str, trees: Matched, measure: str, cut: str, n_threads: int
) -> Callable[[Array], Array]:
    """A function from a batch of matchings of the leaves to the statistic under each."""
    check_choice("statistic", statistic, STATISTICS)
    check_choice("measure", measure, layers.MEASURES)
    cut = trees.layering(cut)
    first, second, _ = trees
    if statistic == "layer_similarity":
        by_layer = layers.mean_similarities(
            trees, layers.schedule(trees, cut, 1), measure, n_threads
        )
        return lambda batch: by_layer(batch).mean(axis=1)
    if statistic == "robinson_foulds":
        return _unshared_clusters(trees, cut, n_threads)
    a, b = (
        _standardized(tree, _ranks(tree, cut) if statistic == "bakers_gamma" else tree._heights())
        for tree in (first, second)
    )
    return lambda batch: join_products(first._shape, a, second._shape, b, batch, n_threads).clip(
        -1, 1
    )


def _ranks(tree: Dendrogram, cut: str) -> Array:
    """For each merge, the mean rank of the pairs that join in its layer."""
    stops = layers.merges_by_layer(tree, cut)[1:]
    joined = np.append(0, np.cumsum(tree._joined_pairs))
    return np.asarray((joined[stops.searchsorted(stops)] + joined[stops]) / 2)


def _standardized(tree: Dendrogram, weights: Array) -> Array:
    """So that the sum of products over pairs is a correlation."""
    if weights.min() == weights.max():
        return np.full(len(weights), np.nan)
    pairs, scaled = tree._joined_pairs, weights / weights.max()
    centered = scaled - (pairs * scaled).sum() / pairs.sum()
    return np.asarray(centered / np.sqrt((pairs * centered**2).sum()))


def _unshared_clusters(trees: Matched, cut: str, n_threads: int) -> Callable[[Array], Array]:
    first, second = trees.first._shape, trees.second._shape
    a, b = (_is_cluster(tree, cut) for tree in trees[:2])
    n_clusters = np.count_nonzero(a) + np.count_nonzero(b)
    return lambda batch: n_clusters - 2 * shared_clusters(first, a, second, b, batch, n_threads)


def _is_cluster(tree: Dendrogram, cut: str) -> Array:
    """For each merge, whether its cluster lasts to a later layer."""
    n, layer = tree.n_leaves, layers.merges_by_layer(tree, cut)[1:]
    parent_layer = np.zeros(2 * n - 1, dtype=np.intp)
    parent_layer[tree._shape.children] = layer[:, None]
    return (parent_layer[n:] > layer).view(np.uint8)
