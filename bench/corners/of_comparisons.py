"""Partitions and dendrograms."""

import functools

import numpy as np
from bench_comparison import shaped_tree
from genieclust import compare_partitions as genieclust
from scipy.cluster import hierarchy
from sklearn import metrics

from corners.case import Case, on_pair
from corners.inputs import TABLES, WORDS, inputs, only
from roughcore import (
    dendrograms,
    partitions,
)


def labelings(kind, times, rng):
    n = (20 if kind == "tiny" else 300_000 if kind == "tall" else 30_000) * times
    n_clusters = {"1,000 classes": 1000, "100,000 symbols": n // 3}.get(kind, 5)
    first, other = rng.integers(0, n_clusters, (2, n))
    both = np.array([first, np.where(rng.random(n) < 0.5, first, other)])
    forms = {
        "duplicates": lambda: both * (rng.random(n) < 0.01),
        "float32": lambda: both.astype(np.float32),
        "strided": lambda: np.asfortranarray(both),
        "strings": lambda: np.array([*WORDS, "other"], dtype=object)[both],
        "lists": both.tolist,
    }
    return tuple(forms.get(kind, lambda: both)())


def trees(kind, times, rng):
    n = (5 if kind == "tiny" else 300 if kind in ("clustered", "duplicates") else 5000) * times
    if kind in ("balanced", "chained"):
        return shaped_tree(n, kind, 0), shaped_tree(n, kind, 1)
    if kind == "one of each":
        return shaped_tree(n, "balanced", 0), shaped_tree(n, "chained", 1)
    points = rng.normal(size=(n, 5))[rng.integers(0, 20, n) if kind == "duplicates" else ...]
    return hierarchy.linkage(points, "complete"), hierarchy.linkage(points[:, :4], "ward")


def shorter_trees(kind, times, rng):
    """Matching is quadratic on these: most clusters of a layer have one size, and so they tie."""
    return shaped_tree(500 * times, kind, 0), shaped_tree(500 * times, kind, 1)


def newick_texts(kind, times, rng):
    def spelled(linkage):
        n = len(linkage) + 1
        waiting, parts = [2 * n - 2], []
        while waiting:
            if isinstance(node := waiting.pop(), str) or node < n:
                parts.append(node if isinstance(node, str) else f"leaf{node}:1")
            else:
                waiting += ["):1", int(linkage[node - n, 1]), ",", int(linkage[node - n, 0]), "("]
        return "".join(parts) + ";"

    return tuple(map(spelled, trees(kind, times, rng)))


def many_labelings(kind, times, rng):
    return rng.integers(0, 5, (20 * times, {"tiny": 20, "tall": 2000}[kind]))


def counts(kind, times, rng):
    return rng.poisson(3, {"tiny": (3 * times, 3), "1,000 classes": (100 * times, 1000)}[kind])


def sizes(kind, times, rng):
    return {"tiny": 6, "tall": 20_000}[kind] * times


LABELS = inputs(labelings, "tiny", "tall", "1,000 classes", "100,000 symbols", "duplicates")
LABELS |= inputs(labelings, "float32", "strided", "strings", "lists")
SMALL_TREES = inputs(trees, "tiny", "clustered", "duplicates")
TREES = SMALL_TREES | inputs(trees, "balanced", "chained", "one of each")
SHORTER_TREES = TREES | inputs(shorter_trees, "balanced")
TREE_TEXTS = inputs(newick_texts, "tiny", "balanced", "chained")
SIZES = inputs(sizes, "tiny", "tall")


def label_index(name, genieclust_name=None, **options):
    peers = {"scikit-learn": functools.partial(getattr(metrics.cluster, name), **options)}
    if genieclust_name:
        peers["genieclust"] = getattr(genieclust, genieclust_name)
    kinds = LABELS.copy()
    if "adjusted_mutual" in name:  # the peers would take hours
        del kinds["100,000 symbols"], kinds["1,000 classes"]
    return on_pair(kinds, getattr(partitions, name), peers, **options)


CASES = {
    # The other pair indices differ from these by a formula on four numbers.
    "partitions adjusted_rand": label_index("adjusted_rand_score", "adjusted_rand_score"),
    "partitions pair_confusion_matrix": label_index("pair_confusion_matrix"),
    "partitions mutual_info": label_index("mutual_info_score", "mi_score"),
    "partitions normalized_mutual_info": label_index(
        "normalized_mutual_info_score", average_method="max"
    ),
    "partitions adjusted_mutual_info": label_index(
        "adjusted_mutual_info_score", "adjusted_mi_score"
    ),
    "partitions scores": on_pair(LABELS, partitions.scores),
    "partitions sampled_rand": on_pair(LABELS, partitions.sampled_rand_score),
    **{
        f"partitions score_matrix {index}": Case(
            LABELS, lambda pair, index=index: partitions.score_matrix(pair * 3, index=index)
        )
        for index in ("adjusted_rand", "adjusted_mutual_info")
    },
    **{
        f"partitions score_matrix of many {index}": Case(
            inputs(many_labelings, "tiny", "tall"),
            functools.partial(partitions.score_matrix, index=index),
            job=lambda labelings: len(labelings) ** 2,
        )
        for index in ("wallace", "adjusted_mutual_info")
    },
    "partitions mutual_info of a table": Case(
        inputs(counts, "tiny", "1,000 classes"),
        lambda table: partitions.mutual_info_score(None, None, contingency=table),
        {"scikit-learn": lambda table: metrics.mutual_info_score(None, None, contingency=table)},
    ),
    "dendrograms compare": on_pair(TREES, dendrograms.compare, n_resamples=0),
    "dendrograms robinson_foulds of Newick": on_pair(TREE_TEXTS, dendrograms.robinson_foulds),
    "dendrograms Dendrogram": Case(TREES, lambda pair: dendrograms.Dendrogram(pair[0])),
    **{
        f"dendrograms {name}": on_pair(TREES, getattr(dendrograms, name))
        for name in (
            "layer_similarity",
            "layer_scores",
            "bakers_gamma",
            "robinson_foulds",
            "entanglement",
            "untangle",
        )
    },
    "dendrograms layer_similarity height": on_pair(
        TREES, dendrograms.layer_similarity, measure="rogers_tanimoto", cut="height"
    ),
    "dendrograms layer_similarity best_matching": on_pair(
        SHORTER_TREES, dendrograms.layer_similarity, best_matching=True
    ),
    "dendrograms cophenetic_correlation": on_pair(
        SMALL_TREES,
        dendrograms.cophenetic_correlation,
        {"SciPy": lambda *pair: np.corrcoef(*map(hierarchy.cophenet, pair))},
    ),
    **{
        f"dendrograms permutation_test {name}": on_pair(
            TREES, dendrograms.permutation_test, statistic=name, n_resamples=19
        )
        for name in ("layer_similarity", "bakers_gamma", "robinson_foulds")
    },
    "dendrograms compare_subset": Case(
        only(TABLES, "tiny", "tall", "wide", "missing", "strings"),
        lambda d: dendrograms.compare_subset(
            d.table, d.halves[0], n_random_subsets=19, n_resamples=99
        ),
    ),
    "dendrograms distance_distribution": Case(SIZES, dendrograms.distance_distribution),
}
