"""The short cuts of the distance kernel, on tables large enough to take them."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import THREADS, generators

import roughcore as rc
from roughcore import neighborhood
from roughcore.neighborhood import fuzzy_reducts, granules, profiles, reducts, sums, trials
from roughcore.neighborhood.geometry import Geometry

pytestmark = pytest.mark.kernel

ORDERS = {"manhattan": 1, "euclidean": 2, "chebyshev": np.inf}
METRICS = st.sampled_from(list(ORDERS))


def mixed_cells(rng, n_rows, width):
    """Lattices of several steps, plain numbers, codes and gaps; each from 0 to 1."""
    steps = rng.choice([[1, 3, 7], [3, 3, 3], [2, 6, 10**6]][rng.integers(3)], width)
    X = rng.integers(0, steps + 1, (n_rows, width)) / steps
    X[rng.random(X.shape) < rng.choice([0, 0, 0.4])] = np.nan
    X[:2] = [[0], [1]]
    return X, rng.random(width) < rng.choice([0, 0.3])


def all_distances(X, is_nominal, metric):
    gaps = np.abs(X.T[:, :, None] - X.T[:, None])
    missing = np.isnan(X.T)
    gaps = np.nan_to_num(gaps) + (missing[:, :, None] != missing[:, None])
    gaps[is_nominal] = gaps[is_nominal] > 0
    return np.linalg.norm(gaps, ORDERS[metric], axis=0)


def table_of(X, y, is_nominal):
    return rc.DecisionTable(X, y.astype(str), nominal=is_nominal, numeric=~is_nominal)


def by_lists_and_by_trees(function):
    for most_pairs in (10**9, -1):
        with mock.patch.object(trials.Trials, "_most_pairs", return_value=most_pairs):
            yield function()


@settings(max_examples=18)
@given(generators(), METRICS, THREADS, st.sampled_from([(40, 150), (300, 12)]))
def test_flips_give_what_a_tree_for_each_does(rng, metric, n_threads, shape):
    """Several blocks of axes, or several tiles; with few classes or pooled ones."""
    X, is_nominal = mixed_cells(rng, *shape)
    table = table_of(X, rng.integers(0, rng.choice([2, 40]), len(X)), is_nominal)
    options = {"metric": metric, "n_threads": n_threads}

    def radius(width):  # at which pairs tie
        distances = all_distances(X[:30, :width], is_nominal[:width], metric)
        return float(np.quantile(distances, 0.15, method="lower"))

    goal = [{}, {"precision": 0.7}, {"measure": "entropy"}][rng.integers(3)]
    by_lists, by_trees = by_lists_and_by_trees(
        lambda: (
            neighborhood.inner_significance(table, radius=radius(None), **options),
            neighborhood.outer_significance(table, range(4), radius=radius(5), **options),
            neighborhood.reduct(table, radius=0.4, **goal, **options).order,
        )
    )
    assert by_lists == by_trees


@pytest.mark.parametrize("n_threads", [2, 5])
def test_threads_share_the_flips_of_a_long_table(n_threads):
    """Several blocks of attributes when adding, and fewer attributes than threads when dropping."""
    rng = np.random.default_rng(n_threads)
    X = rng.random((4200, 40))
    table = rc.DecisionTable(X, rng.integers(0, 3, len(X)))
    options = {"radius": 0.1, "n_threads": n_threads}
    by_lists, by_trees = by_lists_and_by_trees(
        lambda: (
            neighborhood.inner_significance(table, range(4), **options),
            neighborhood.outer_significance(table, range(3), **options),
        )
    )
    assert by_lists == by_trees


def test_a_long_complementary_reduct_is_pruned_many_attributes_at_once():
    """Three of the attributes go only after another was refused."""
    rng = np.random.default_rng(0)
    X = rng.random((40, 60)) * rng.choice([0.03, 1], 60, p=[0.2, 0.8])
    table = rc.DecisionTable(X, rng.integers(0, 2, 40))
    options = {"radius": 13.6, "scale": False, "measure": "complementary"}
    by_lists, by_trees = by_lists_and_by_trees(lambda: neighborhood.reduct(table, **options).order)
    assert len(by_lists) > reducts.FEW_ATTRIBUTES
    assert by_lists == by_trees


@settings(max_examples=9)
@given(generators(), THREADS, st.sampled_from([2, 300, 40_000]), st.sampled_from([3, 400, 6000]))
def test_runs_of_boxes_and_pooled_classes_on_a_line(rng, n_threads, n_classes, radius):
    n = 40_000 if n_classes > 300 else 20_011
    x = np.sort(rng.integers(0, 30_000, n))
    y = rng.permutation(n) % n_classes
    y[: rng.choice([0, n // 8])] = 0  # one large class
    y = np.unique(y, return_inverse=True)[1]
    firsts, stops = x.searchsorted(x - radius), x.searchsorted(x + radius, "right")
    keys = np.sort(y * n + np.arange(n))
    sizes, own = (
        stops - firsts,
        keys.searchsorted(y * n + stops) - keys.searchsorted(y * n + firsts),
    )
    table = table_of(x[:, None], y, np.zeros(1, bool))
    options = {"radius": radius, "scale": False, "n_threads": n_threads}

    found = neighborhood.shannon_measures(table, **options)
    assert found.entropy == pytest.approx(-np.log2(sizes / n).mean(), rel=1e-12)
    assert found.conditional_entropy == pytest.approx(np.log2(sizes / own).mean(), rel=1e-12)
    assert np.array_equal(neighborhood.positive_region(table, **options), sizes == own)
    if n_classes * radius < 10**7:
        windows = np.unique(np.c_[firsts, stops], axis=0)
        found = neighborhood.complementary_measures(table, **options)
        weights = np.r_[0, np.bincount(y)[y].cumsum()]
        assert found.n_granules == len(windows)
        assert found.numerators["decision_entropy"] == (
            n * np.diff(windows).sum() - np.diff(weights[windows]).sum()
        )


@settings(max_examples=30)
@given(generators(), METRICS, THREADS, st.sampled_from([1, 1, 3]))
def test_nearest_rows_among_ties(rng, metric, n_threads, stretch):
    X, is_nominal = mixed_cells(rng, *[(500, 2), (400, 6), (100, 70)][rng.integers(3)])
    X, y = X * stretch, rng.integers(0, rng.choice([2, 50]), len(X))
    table, distances = table_of(X, y, is_nominal), all_distances(X, is_nominal, metric)
    options = {"metric": metric, "scale": False, "n_threads": n_threads}
    for radius in (1, 50):
        expected = np.where(y != y[:, None], distances, np.inf).min(axis=1).clip(0, radius)
        found = neighborhood.fuzzy_positive_region(table, radius=radius, **options)
        assert np.allclose(found * radius, expected, rtol=1e-12, atol=0)
    nearest = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
    with mock.patch.object(granules, "LEAST_FOR_SAMPLE", rng.choice([0, 10**6])):
        assert neighborhood.auto_radius(table, **options) == pytest.approx(nearest / 4, rel=1e-12)


SKEWS = {
    "outliers": lambda X: np.where(X > 2.7, 1e7 * X, X),
    "heavy tails": lambda X: np.exp(4 * X),
    "both tails": lambda X: np.sinh(6 * X),
    "ties": lambda X: np.round(np.exp(4 * X)),
    "a lattice": lambda X: np.where(X > 2.7, 250, np.round(X).clip(-1, 1) + 1),
}


@settings(max_examples=20)
@given(generators(), METRICS, THREADS, st.sampled_from(list(SKEWS)))
def test_skewed_columns_on_a_folded_grid(rng, metric, n_threads, skew):
    n, width = 1100, rng.integers(1, 4)
    X = SKEWS[skew](rng.normal(size=(n, width)))
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0).clip(1)
    X[rng.random(n) < rng.choice([0, 0.2]), 0] = np.nan
    X = np.c_[X, rng.integers(0, 2, (n, rng.integers(2)))]
    is_nominal, y = np.arange(X.shape[1]) >= width, rng.integers(0, rng.choice([2, 50]), n)
    table, distances = table_of(X, y, is_nominal), all_distances(X, is_nominal, metric)
    options = {"metric": metric, "scale": False, "n_threads": n_threads}

    nearest = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
    assert neighborhood.auto_radius(table, **options) == pytest.approx(nearest / 4, rel=1e-12)
    margins = np.where(y != y[:, None], distances, np.inf).min(axis=1).clip(0, 2)
    found = neighborhood.fuzzy_positive_region(table, radius=2, **options)
    assert np.allclose(2 * found, margins, rtol=1e-12, atol=0)
    options["radius"] = radius = nearest * 10 ** rng.uniform(0, 3)
    is_clear = np.abs(distances - radius) > 2e-9 * max(radius, 1e-3)
    found = neighborhood.neighborhoods(table, **options).toarray()
    assert np.array_equal(found[is_clear], distances[is_clear] <= radius)
    by_lists, by_trees = by_lists_and_by_trees(
        lambda: neighborhood.inner_significance(table, **options)
    )
    assert by_lists == by_trees


@pytest.mark.parametrize("metric", ORDERS)
def test_an_outlier_leaves_most_tiles_unvisited(metric):
    X = np.random.default_rng(0).random((10_000, 2))
    X[0] = 999_999
    space = Geometry.unlabelled(X, None, metric, False, 1)
    assert space.around_rows(space.all, 0.01).estimate().n_visits < 10 * len(X)


@pytest.mark.parametrize("metric", ORDERS)
@pytest.mark.parametrize("n_pairs", [230, 270])
def test_a_median_on_either_side_of_other_codes(metric, n_pairs):
    """Just under or over half of the rows share their code with another."""
    codes = np.r_[np.arange(n_pairs), np.arange(1000 - n_pairs)]
    X = np.c_[codes, np.random.default_rng(0).random(1000)]
    is_nominal = np.array([True, False])
    distances = all_distances(X, is_nominal, metric)
    nearest = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
    with mock.patch.object(granules, "LEAST_FOR_SAMPLE", 0):
        table = table_of(X, codes % 2, is_nominal)
        found = neighborhood.auto_radius(table, metric=metric, scale=False)
    assert found == pytest.approx(nearest / 4, rel=1e-12)


@pytest.mark.parametrize(
    ("cells", "metric", "radius"),
    [("lattice", "chebyshev", 20), ("numbers", "manhattan", 20), ("codes", "manhattan", 1)],
)
def test_gaps_and_codes_leave_most_tiles_unvisited(cells, metric, radius):
    rng, n = np.random.default_rng(0), 8000
    X = {
        "lattice": 2.0 * rng.integers(0, 100, (n, 2)),
        "numbers": 1000 * rng.random((n, 2)),
        "codes": np.c_[np.arange(n), rng.random(n)],
    }[cells]
    if cells != "codes":
        X[[0, 1], [0, 1]] = np.nan
    table = table_of(X, rng.integers(0, 2, n), np.array([cells == "codes", False]))
    space = Geometry.of(table, None, metric, False, 1)
    search = space.around_rows(space.all, radius)
    search.nearest(enemies_only=True)
    assert search._queries.n_visits < 8 * n


@settings(max_examples=10)
@given(generators(), METRICS, THREADS)
def test_fuzzy_candidates_in_wide_batches(rng, metric, n_threads):
    X, is_nominal = mixed_cells(rng, 50, 150)
    table = table_of(X, rng.integers(0, 3, len(X)), is_nominal)
    options = {"radius": 0.9, "metric": metric, "n_threads": n_threads}
    with mock.patch.multiple(fuzzy_reducts, BATCH=80, CELLS_PER_BATCH=0):
        shared = neighborhood.fuzzy_reduct(table, **options)
    with mock.patch.multiple(fuzzy_reducts, FEW_ROWS=0, TREE_STEPS=0):
        assert shared.order == neighborhood.fuzzy_reduct(table, **options).order


def test_a_long_table_takes_new_trees_along_its_chain():
    rng = np.random.default_rng(0)
    X, is_nominal = mixed_cells(rng, profiles.LEAST_ROWS_FOR_TREES, 8)
    table = table_of(X, rng.integers(0, 30, len(X)), is_nominal)
    chain = neighborhood.attribute_chain(table, radius=0.7)
    for k in range(8):
        apart = [
            measure(table, range(k + 1), radius=0.7)
            for measure in (neighborhood.complementary_measures, neighborhood.shannon_measures)
        ]
        assert [chain.complementary[k], chain.shannon[k]] == apart


def test_sums_beyond_64_bits():
    n = 2_200_000
    assert n > sums.MOST_ROWS_CUBED
    fields = np.zeros((1, sums.N_SUM_FIELDS), np.int64)
    fields[0, sums.SIZES], fields[0, sums.SIZES_SQUARED] = n * n, 1
    assert sums.Sums(fields, n).numerators["entropy"].tolist() == [n**3 - 2**31]
