import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from genieclust import compare_partitions as genieclust
from scipy.cluster import hierarchy
from sklearn import metrics

from roughcore import dendrograms, partitions, reference


def labelings(n, n_clusters):
    """Half the objects keep their label."""
    rng = np.random.default_rng(0)
    first, other = rng.integers(0, n_clusters, (2, n))
    return first, np.where(rng.random(n) < 0.5, first, other)


@pytest.mark.parametrize("n_clusters", [10, 1000])
@pytest.mark.parametrize("n", [10**5, 10**6, 10**7])
def test_adjusted_rand(compare, n, n_clusters):
    labels = labelings(n, n_clusters)
    work = f"adjusted Rand, {n:,} labels in {n_clusters:,} clusters"
    score = compare.ours(
        work, lambda: partitions.adjusted_rand_score(*labels), 3 if n > 10**5 else 2
    )
    assert score == pytest.approx(
        compare.peer("genieclust", lambda: genieclust.adjusted_rand_score(*labels))
    )


@pytest.mark.parametrize(
    ("n", "kind", "target"), [(100, "labels", 50), (10**6, "sparse ids", 10), (10**6, "strings", 3)]
)
def test_adjusted_rand_of_other_labels(compare, n, kind, target):
    names = {
        "labels": np.arange(5),
        "sparse ids": np.random.default_rng(0).integers(0, 10**18, 1000),
        "strings": np.array([f"cluster {i}" for i in range(1000)], dtype=object),
    }[kind]
    labels = [names[codes] for codes in labelings(n, len(names))]
    score = compare.ours(
        f"adjusted Rand, {n:,} {kind}", lambda: partitions.adjusted_rand_score(*labels), target
    )
    assert score == pytest.approx(
        compare.peer("scikit-learn", lambda: metrics.adjusted_rand_score(*labels))
    )
    if n == 100:
        assert score == pytest.approx(
            compare.reference(lambda: reference.partitions.adjusted_rand_score(*labels))
        )


def test_adjusted_mutual_information(compare):
    labels = labelings(10**5, 100)
    work = "adjusted mutual information, 100,000 labels in 100 clusters"
    score = compare.ours(work, lambda: partitions.adjusted_mutual_info_score(*labels), 20)
    for name, peer in [
        ("scikit-learn", metrics.adjusted_mutual_info_score),
        ("genieclust", genieclust.adjusted_mi_score),
    ]:
        assert score == pytest.approx(compare.peer(name, lambda peer=peer: peer(*labels), most=2))


def related_trees(n):
    points = np.random.default_rng(0).normal(size=(n, 5))
    return hierarchy.linkage(points, "complete"), hierarchy.linkage(points[:, :4], "ward")


def dendextend(compare, task, trees, folder):
    if not shutil.which("Rscript"):
        pytest.skip("dendextend is not installed")
    paths = [folder / "a.csv", folder / "b.csv"]
    for path, tree in zip(paths, trees, strict=True):
        np.savetxt(path, tree, delimiter=",")
    script = Path(__file__).parent / "peers" / "dendextend.R"
    seconds, *values = map(
        float, subprocess.check_output(["Rscript", script, task, *paths]).split()
    )
    compare.timed("dendextend", seconds)
    return values


def test_fowlkes_mallows_for_every_layer(compare, tmp_path):
    trees = related_trees(1000)
    found = compare.ours(
        "B_k for every k, 1,000 leaves", lambda: dendrograms.layer_scores(*trees), 1000
    )
    assert np.allclose(found.scores[1:-1], dendextend(compare, "Bk", trees, tmp_path))


def test_bakers_gamma(compare, tmp_path):
    trees = related_trees(300)
    found = compare.ours(
        "Baker's gamma, 300 leaves", lambda: dendrograms.bakers_gamma(*trees), 1000
    )
    assert found == pytest.approx(
        compare.reference(lambda: reference.dendrograms.bakers_gamma(*trees))
    )
    assert np.allclose(found, dendextend(compare, "gamma", trees, tmp_path))


def test_untangle(compare, tmp_path):
    trees = related_trees(100)
    found = compare.ours("untangling, 100 leaves", lambda: dendrograms.untangle(*trees), 1000)
    assert dendrograms.entanglement(*found) <= dendextend(compare, "untangle", trees, tmp_path)[0]


def test_cophenetic_correlation(compare):
    trees = related_trees(5000)
    work = "cophenetic correlation, 5,000 leaves"
    found = compare.ours(work, lambda: dendrograms.cophenetic_correlation(*trees), 20)
    assert found == pytest.approx(
        compare.peer("SciPy", lambda: np.corrcoef(*map(hierarchy.cophenet, trees))[0, 1])
    )


def shaped_tree(n, shape, seed):
    waiting, sizes, rows = np.random.default_rng(seed).permutation(n).tolist(), [1] * n, []
    for merge in range(n - 1):
        left, right = (
            waiting[2 * merge : 2 * merge + 2]
            if shape == "balanced"
            else (waiting[-1], waiting[merge])
        )
        sizes.append(sizes[left] + sizes[right])
        rows.append((left, right, merge + 1, sizes[-1]))
        waiting.append(n + merge)
    return np.array(rows, dtype=float)


@pytest.mark.parametrize("n", [10_000, 100_000])
@pytest.mark.parametrize("shape", ["balanced", "chained"])
@pytest.mark.parametrize(
    "statistic",
    [
        "layer_similarity",
        "layer_scores",
        "bakers_gamma",
        "cophenetic_correlation",
        "robinson_foulds",
        "entanglement",
    ],
)
def test_growth_with_leaves(compare, statistic, shape, n):
    trees = shaped_tree(n, shape, 0), shaped_tree(n, shape, 1)
    compare.ours(
        f"{statistic}, {n:,} leaves, {shape}", lambda: getattr(dendrograms, statistic)(*trees)
    )
