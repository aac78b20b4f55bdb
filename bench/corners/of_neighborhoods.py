"""Neighborhoods, crisp and fuzzy."""

import functools

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist, squareform
from sklearn.neighbors import NearestNeighbors

from corners.case import Case, on_parts, on_table
from corners.inputs import ARRAYS, TABLES, Data, inputs, only, tables
from roughcore import neighborhood, reference

MOST_FOR_ALL_PAIRS = 3000
ORDERS = {"manhattan": 1, "euclidean": 2, "chebyshev": np.inf}


def shorter_tables(kind, times, rng):
    """For neighborhoods, whose pairs can grow with the square of the rows."""
    data = tables(kind, times, rng)
    n = len(data.y) // {"tiny": 1, "wide": 1, "1,000 classes": 2}.get(kind, 4)
    X = np.asfortranarray(data.X[:n]) if kind == "Fortran order" else data.X[:n]
    return Data(X, data.y[:n])


SHORTER = inputs(shorter_tables, *TABLES)
SMALL_RADIUS = {"radius": 0.05}


@functools.cache
def usual_radius(data):
    """Half of the rows have a neighbor. A fixed radius would leave a wide table with none."""
    return neighborhood.auto_radius(data.table) * max(4, data.X.shape[1] / 25)


def n_pairs(data, attributes=None, radius=0.05, **options):
    options |= {"radius": radius}
    return int(neighborhood.class_counts(data.table, attributes, **options).sum())


def pairs_without_each(data):
    everything = np.arange(data.X.shape[1])
    return sum(n_pairs(data, np.delete(everything, a)) for a in everything[:8]) * len(everything)


def pairs_along_chain(data):
    return sum(n_pairs(data, range(k)) for k in range(1, min(data.X.shape[1], 8) + 1))


def plain_points(data, most_rows=np.inf):
    if data.frame.isna().any(axis=None) or len(data.y) > most_rows:
        raise ValueError("no peer takes missing values, and some take few rows")
    return data.points


def with_points(peers, most_rows=MOST_FOR_ALL_PAIRS):
    """Peers get scaled points for nothing. Only the tree is tried on many rows."""

    def on_data(name, peer):
        points = functools.cache(
            functools.partial(plain_points, most_rows=np.inf if name == "cKDTree" else most_rows)
        )
        return lambda data: peer(points(data), usual_radius(data))

    return {name: on_data(name, peer) for name, peer in peers.items()}


# These only find the pairs, which is less than most rows below must do.
PAIRS = with_points(
    {
        "cKDTree": lambda X, radius: cKDTree(X).query_pairs(radius, p=1, output_type="ndarray"),
        "pdist": lambda X, radius: np.flatnonzero(pdist(X, "cityblock") <= radius),
        "scikit-learn": lambda X, radius: (
            NearestNeighbors(algorithm="brute", p=1).fit(X).radius_neighbors_graph(X, radius)
        ),
    }
)


def nearest_rows(metric):
    def all_pairs(X, _):
        distances = squareform(pdist(X, metric.replace("manhattan", "cityblock")))
        return np.where(distances > 0, distances, np.inf).min(axis=1)

    def tree(X, _):
        X = np.unique(X, axis=0) if X[0].tobytes() in map(bytes, X[1:200]) else X
        return cKDTree(X).query(X, [2], p=ORDERS[metric], workers=2)

    return with_points({"cKDTree": tree, "pdist": all_pairs})


def at_usual_radius(function, parts=lambda data: [data.table], peers=PAIRS, kinds=SHORTER, **more):
    def call(target):
        return lambda data: target(*parts(data), radius=usual_radius(data), **more)

    twin = getattr(reference.neighborhood, function.__name__)
    return Case(kinds, call(function), peers, call(twin))


def with_concept(data):
    return [data.table, data.y[0]]


def at_small_radius(function, job=n_pairs):
    return on_table(SHORTER, function, job=job, **SMALL_RADIUS)


CASES = {
    "neighborhoods": at_usual_radius(
        neighborhood.neighborhoods,
        lambda data: [data.X],
        kinds=SHORTER | inputs(shorter_tables, *(ARRAYS.keys() - TABLES.keys())),
    )._replace(job=lambda data: n_pairs(data, radius=usual_radius(data))),
    "class_counts": at_usual_radius(neighborhood.class_counts),
    "shannon_measures": at_usual_radius(neighborhood.shannon_measures),
    # The boundary region, the dependency and the lower approximations share the code of these.
    "positive_region": at_small_radius(neighborhood.positive_region, None),
    "positive_region precision": at_usual_radius(neighborhood.positive_region, precision=0.8),
    "upper_approximation": at_usual_radius(neighborhood.upper_approximation, with_concept),
    "multigranulation_positive_region": on_parts(
        SHORTER,
        lambda data: [data.table, data.halves],
        neighborhood.multigranulation_positive_region,
        None,
        None,
        {"strategy": "pessimistic", **SMALL_RADIUS},
    ),
    "complementary_measures": at_small_radius(neighborhood.complementary_measures),
    "attribute_chain": at_small_radius(neighborhood.attribute_chain, pairs_along_chain),
    "attribute_chain wide radius": on_table(
        only(TABLES, "wide"), neighborhood.attribute_chain, radius=30
    ),
    "inner_significance": at_small_radius(neighborhood.inner_significance, pairs_without_each),
    "inner_significance usual radius": at_usual_radius(neighborhood.inner_significance, peers={}),
    "outer_significance": on_table(
        SHORTER,
        neighborhood.outer_significance,
        job=lambda data: n_pairs(data, [0, 1]) * (data.X.shape[1] - 1),
        attributes=[0],
        **SMALL_RADIUS,
    ),
    "radius_sweep": on_table(
        SHORTER,
        neighborhood.radius_sweep,
        job=functools.partial(n_pairs, metric="euclidean"),
        radii=[0.01, 0.05],
        metric="euclidean",
    ),
    **{
        f"auto_radius {metric}": on_table(
            SHORTER, neighborhood.auto_radius, nearest_rows(metric), metric=metric
        )
        for metric in ORDERS
    },
    "reduct": on_table(SHORTER, neighborhood.reduct),
    "reduct precision": on_table(SHORTER, neighborhood.reduct, precision=0.8),
    **{
        f"reduct {measure}": on_table(SHORTER, neighborhood.reduct, measure=measure)
        for measure in ("entropy", "complementary")
    },
    # The fuzzy positive region and lower approximation share the code of these two.
    "fuzzy_dependency": at_small_radius(neighborhood.fuzzy_dependency, None),
    "fuzzy_upper_approximation chebyshev": on_parts(
        SHORTER,
        with_concept,
        neighborhood.fuzzy_upper_approximation,
        None,
        None,
        {"radius": 1, "metric": "chebyshev"},
    ),
    "fuzzy_reduct": on_table(SHORTER, neighborhood.fuzzy_reduct),
    "fuzzy_reduct euclidean std": on_table(
        SHORTER, neighborhood.fuzzy_reduct, radius=1, epsilon=0, metric="euclidean", scale="std"
    ),
}
CASES = {f"neighborhood {name}": case for name, case in CASES.items()}
