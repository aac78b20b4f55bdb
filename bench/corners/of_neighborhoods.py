"""Neighborhoods, crisp and fuzzy."""

import functools

import numpy as np

from corners import neighborhood_peers as peers
from corners.case import Case, on_parts, on_table
from corners.inputs import ARRAYS, TABLES, Data, inputs, only, tables
from roughcore import neighborhood, reference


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


@functools.cache
def usual_pairs(data):
    return n_pairs(data, radius=usual_radius(data))


def pairs_without_each(data):
    """The first attribute stands for each."""
    everything = np.arange(data.X.shape[1])
    return n_pairs(data, everything[1:]) * len(everything)


def pairs_along_chain(data):
    return sum(n_pairs(data, range(k)) for k in range(1, min(data.X.shape[1], 8) + 1))


def on_points(rivals, radius=usual_radius):
    return {
        name: lambda data, rival=rival: rival(peers.scaled(data), data.y, radius(data))
        for name, rival in rivals.items()
    }


def at_usual_radius(
    function, rivals=peers.COUNTS, parts=lambda data: [data.table], kinds=SHORTER, **options
):
    def call(target):
        return lambda data: target(*parts(data), radius=usual_radius(data), **options)

    twin = getattr(reference.neighborhood, function.__name__)
    return Case(kinds, call(function), on_points(rivals), call(twin), usual_pairs)


def with_concept(data):
    return [data.table, data.y[0]]


def at_small_radius(function, job=n_pairs):
    return on_table(SHORTER, function, job=job, **SMALL_RADIUS)


CASES = {
    "neighborhoods": at_usual_radius(
        neighborhood.neighborhoods,
        peers.MATRICES,
        lambda data: [data.X],
        inputs(shorter_tables, *ARRAYS),
    ),
    "class_counts": at_usual_radius(neighborhood.class_counts),
    # The peers of the row above stand for those of all that count neighbors.
    "shannon_measures": at_usual_radius(neighborhood.shannon_measures, {}),
    # The boundary region, the dependency and the lower approximations share the code of these.
    "positive_region": at_small_radius(neighborhood.positive_region, None),
    "positive_region precision": at_usual_radius(neighborhood.positive_region, {}, precision=0.8),
    "upper_approximation": at_usual_radius(neighborhood.upper_approximation, {}, with_concept),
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
    "inner_significance usual radius": at_usual_radius(neighborhood.inner_significance, rivals={}),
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
            SHORTER, neighborhood.auto_radius, on_points(peers.nearest_rows(metric)), metric=metric
        )
        for metric in peers.ORDERS
    },
    "reduct": on_table(SHORTER, neighborhood.reduct),
    "reduct precision": on_table(SHORTER, neighborhood.reduct, precision=0.8),
    **{
        f"reduct {measure}": on_table(SHORTER, neighborhood.reduct, measure=measure)
        for measure in ("entropy", "complementary")
    },
    # The fuzzy positive region and lower approximation share the code of these.
    "fuzzy_dependency": at_small_radius(neighborhood.fuzzy_dependency, None),
    "fuzzy_dependency usual radius": at_usual_radius(neighborhood.fuzzy_dependency, peers.MARGINS),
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
