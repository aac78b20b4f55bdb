"""Neighborhoods by SciPy and scikit-learn. Each peer takes scaled points, labels and a radius."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist, squareform
from sklearn.neighbors import NearestNeighbors

MOST_FOR_ALL_PAIRS, MOST_TREES = 3000, 10
ORDERS = {"manhattan": 1, "euclidean": 2, "chebyshev": np.inf}


def scaled(data):
    X = np.asarray(data.X, float)
    if np.isnan(lows := X.min(axis=0)).any():
        raise ValueError("no peer takes missing values")
    return (X - lows) / (X.max(axis=0) - lows)


def few(X):
    if len(X) > MOST_FOR_ALL_PAIRS:
        raise ValueError("too many rows to try all pairs")
    return X


def distances(X, metric="manhattan"):
    return squareform(pdist(few(X), metric.replace("manhattan", "cityblock")))


def by_tree(X, radius):
    first, second = cKDTree(X).query_pairs(radius, p=1, output_type="ndarray").T
    own = np.arange(len(X))
    cells = np.r_[first, second, own], np.r_[second, first, own]
    return csr_array((np.ones(len(cells[0]), bool), cells))


def by_brute_force(X, radius):
    return NearestNeighbors(algorithm="brute", p=1).fit(few(X)).radius_neighbors_graph(X, radius)


MATRICES = {
    "cKDTree": lambda X, y, radius: by_tree(X, radius),
    "pdist": lambda X, y, radius: csr_array(distances(X) <= radius),
    "scikit-learn": lambda X, y, radius: by_brute_force(X, radius),
}


def counts_by_tree(X, y, radius):
    """Of neighbors, and of those in the row's class."""
    pairs = cKDTree(X).query_pairs(radius, p=1, output_type="ndarray")
    own = pairs[y[pairs[:, 0]] == y[pairs[:, 1]]]
    return [np.bincount(some.ravel(), minlength=len(X)) + 1 for some in (pairs, own)]


def counts_by_pdist(X, y, radius):
    near = distances(X) <= radius
    return near.sum(axis=1), (near & (y == y[:, None])).sum(axis=1)


COUNTS = {"cKDTree": counts_by_tree, "pdist": counts_by_pdist}


def nearest_rows(metric):
    def by_pdist(X, y, radius):
        found = distances(X, metric)
        return np.median(np.where(found > 0, found, np.inf).min(axis=1))

    def by_tree(X, y, radius):
        """Copies of a row are taken for its nearest, which only makes this quicker."""
        return np.median(cKDTree(X).query(X, [2], p=ORDERS[metric], workers=2)[0])

    return {"cKDTree": by_tree, "pdist": by_pdist}


def margins_by_trees(X, y, radius):
    if y.max() > MOST_TREES:
        raise ValueError("too many classes for a tree each")
    found = np.empty(len(X))
    for label in range(y.max() + 1):
        others, _ = cKDTree(X[y != label]).query(X[y == label], p=1, distance_upper_bound=radius)
        found[y == label] = others
    return np.minimum(found / radius, 1).mean()


def margins_by_pdist(X, y, radius):
    return np.where(y != y[:, None], distances(X), radius).min(axis=1).clip(0, radius).mean()


MARGINS = {"cKDTree": margins_by_trees, "pdist": margins_by_pdist}
