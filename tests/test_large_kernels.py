"""Kernels at sizes where they take paths that the small cases of the other tests never reach."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import roughcore as rc
from roughcore._kernels.balls import Surfaces

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("method", ["single", "ward"])
def test_best_matching_of_every_layer(method):
    rng, n = np.random.default_rng(0), 150
    trees = [hierarchy.linkage(rng.normal(size=(n, 2)), name) for name in (method, "complete")]
    found = rc.dendrograms.layer_scores(*trees, index="hamming", best_matching=True)
    layers = zip(*(hierarchy.cut_tree(tree).T[::-1] for tree in trees), strict=True)
    for score, (first, second) in zip(found.scores, layers, strict=True):
        shared = np.zeros((first.max() + 1, second.max() + 1))
        np.add.at(shared, (first, second), 1)
        alike = 2 * shared / np.add.outer(shared.sum(axis=1), shared.sum(axis=0))
        best = alike[linear_sum_assignment(alike, maximize=True)].mean()
        assert score == pytest.approx(best, abs=1e-13)


def test_nearest_and_overlapping_among_three_tiers_of_balls():
    rng, n = np.random.default_rng(0), 1500
    centers = np.sort(rng.integers(0, 300, (n, 2)), axis=0) + rng.integers(0, 9, (n, 2)) * 1.0
    radii, labels = rng.integers(0, 3, n) / 2, rng.integers(0, 2, n)
    surfaces, nearest, overlaps = Surfaces(centers, radii), np.empty(n, np.intp), np.empty(n, "u1")
    surfaces.nearest(centers + 1, nearest, 2)
    assert np.array_equal(nearest, (cdist(centers + 1, centers) - radii).argmin(axis=1))
    surfaces.overlaps(0, n, centers, radii, labels, overlaps, 2)
    meets = (cdist(centers, centers) - radii < radii[:, None]) & (labels != labels[:, None])
    assert np.array_equal(overlaps, meets.any(axis=1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.uint64])
def test_many_levels_are_sorted(dtype):
    bits = np.random.default_rng(0).integers(0, 2**64, 80_000, np.uint64)
    cells = (bits >> bits % np.uint64(64)).view(dtype)
    cells = cells[np.isfinite(cells)]
    (column,) = rc.DecisionTable(cells[:, None], np.arange(len(cells)) % 2, nominal="all")._columns
    levels, codes = np.unique(cells, return_inverse=True)
    assert np.array_equal(column.levels, levels)
    assert np.array_equal(column.data, codes)


@pytest.mark.parametrize("n_threads", [1, 2])
def test_maximal_discernibility_over_many_values(n_threads):
    rng, n = np.random.default_rng(0), 700
    X, y = rng.normal(size=(n, 10)).round(2), rng.integers(0, 3, n)
    X[:, 3:] = X[:, 3:] > 2
    values, ranks = zip(*(np.unique(column, return_inverse=True) for column in X.T), strict=True)
    ranks = np.transpose(ranks) + np.arange(10) * n
    first, second = np.nonzero(y[:, None] < y)
    low, high = np.minimum(ranks[first], ranks[second]), np.maximum(ranks[first], ranks[second])
    expected = []
    while (low < high).any():
        starts, stops = (np.bincount(ends.ravel(), minlength=10 * n) for ends in (low, high))
        best = (starts - stops).cumsum().argmax()
        j, rank = divmod(best, n)
        expected.append((j, values[j][rank : rank + 2].mean()))
        are_left = (best < low[:, j]) | (high[:, j] <= best)
        low, high = low[are_left], high[are_left]
    table, options = rc.DecisionTable(X, y), {"attributes": range(10), "n_threads": n_threads}
    found = rc.discretize(table, method="max_discernibility", **options).cuts
    assert [(j, cut) for j, row in enumerate(found.values()) for cut in row] == sorted(expected)
