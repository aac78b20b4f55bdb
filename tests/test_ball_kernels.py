"""The paths of the ball kernels that small, narrow tables with few levels never reach."""

import dataclasses
import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numeric_tables import mixed_tables
from scipy.spatial.distance import cdist
from tables import THREADS, generators
from test_balls import MEMBERSHIPS, OPTIONS, assert_same_balls, both, noisy_points

import roughcore as rc
from roughcore import balls
from roughcore._common import capacity
from roughcore.balls import rare_levels

pytestmark = pytest.mark.kernel


def with_rare_size(size):
    return mock.patch.multiple(rare_levels, FEW_LEVELS=0, rare_size=lambda _: size)


@st.composite
def nominal_tables(draw):
    table = draw(mixed_tables(max_rows=40, max_attributes=4))
    frame = table.to_frame().iloc[:, :-1].astype(float)
    is_nominal = draw(generators()).random(table.n_attributes) < 0.7
    return rc.DecisionTable(frame, table.y, nominal=is_nominal, numeric=~is_nominal)


@settings(max_examples=60)
@given(nominal_tables(), OPTIONS, MEMBERSHIPS, st.booleans(), st.sampled_from([1, 3, 40]))
def test_rare_levels(table, options, membership, remove_overlaps, size):
    with with_rare_size(size):
        assert np.array_equal(*both("positive_region", table, **options, **membership))
        options |= {"remove_overlaps": remove_overlaps}
        fast, slow = both("granular_balls", table, **options)
        assert_same_balls(fast, slow)
        reached = slow.surface_distances[np.arange(len(table)), fast.nearest(table)]
        assert np.allclose(reached, slow.surface_distances.min(axis=1), atol=1e-5)
        assert np.array_equal(*both("sample", table, per_ball=2, **options))
        fast, slow = both("reduct", table.take(slice(20)), **options)
        assert fast.order == slow.order


@settings(max_examples=8)
@given(generators(), OPTIONS, st.booleans())
def test_rare_levels_of_many_rows_act_as_axes(rng, options, remove_overlaps):
    X, y = noisy_points(rng, 5_000, 4)
    X[:, 1], X[:, 2] = rng.zipf(1.3, len(y)) % 70, rng.integers(0, 40, len(y))
    table, new = rc.DecisionTable(X, y, nominal=[1, 2]), X[:300] + np.array([0.01, 1, 1, 0])

    def answers():
        found = balls.granular_balls(table, **options, remove_overlaps=remove_overlaps)
        return found, found.nearest(new), balls.positive_region(table, **options)

    found, nearest, region = answers()
    with mock.patch.object(rare_levels, "FEW_LEVELS", 100):
        dense, _, dense_region = answers()
    assert_same_balls(found, dense)
    assert np.array_equal(region, dense_region)
    points = found._embedding.project(new, np.eye(len(found.axes)))
    gaps = cdist(points, dense.centers) - dense.radii
    assert np.allclose(gaps[np.arange(len(new)), nearest], gaps.min(axis=1), rtol=0, atol=1e-7)


@settings(max_examples=15)
@given(generators(), OPTIONS)
def test_the_order_and_coding_of_rare_levels_change_nothing(rng, options):
    n = 400
    X, y = np.c_[rng.permutation(n) % 80, rng.integers(0, 60, n)], rng.permutation(n) % 2
    order, codes = rng.permutation(n), rng.permutation(80)
    first = balls.granular_balls(rc.DecisionTable(X, y, nominal=[0]), **options)
    X[:, 0] = codes[X[:, 0]]
    second = balls.granular_balls(rc.DecisionTable(X[order], y[order], nominal=[0]), **options)
    assert np.array_equal(first.assignment[order], second.assignment)
    assert np.array_equal(first.radii, second.radii)


def names_to_peel(rng):
    """Beside a few numbers; the classes follow those, or are in proportion in each name."""
    n, width = 360, rng.integers(0, 4)
    names = rng.integers(0, rng.choice([60, 150, 2_000]), n)
    names[rng.random(n) < rng.choice([0, 0.4])] = -1
    X = np.c_[names, rng.random((n, width)).round(rng.choice([0, 1, 9]))]
    if width and rng.random() < 0.6:
        return X, np.where(rng.random(n) < 0.1, rng.integers(0, 3, n), X[:, 1] > 0.5)
    rows = np.r_[np.tile(np.arange(100), 3), rng.integers(0, 100, 60)]
    return X[rows], np.repeat([0, rng.integers(0, 3), 1, 3], [100, 100, 100, 60])


@pytest.mark.parametrize("seed", range(4))
def test_peeling_many_names_at_once_gives_the_balls_of_single_splits(seed):
    rng = np.random.default_rng(seed)
    choices = {"k": [2, "classes"], "radius": ["mean", "max"], "scale": [True, False]}
    choices |= {"min_size": [1, 2, 50], "min_radius": [0, 0, 0.995], "purity": [1, 1, 0.6]}
    for _ in range(20):
        table = rc.DecisionTable(*names_to_peel(rng), nominal=[0])
        options = {name: values[rng.integers(len(values))] for name, values in choices.items()}
        found = balls.granular_balls(table, **options)
        region = balls.positive_region(table, **options)
        with mock.patch.object(rare_levels, "FEW_LEVELS", len(table)):
            assert_same_balls(found, balls.granular_balls(table, **options))
            assert np.array_equal(region, balls.positive_region(table, **options))


def test_a_column_of_names_needs_no_axes(monkeypatch):
    monkeypatch.setattr(capacity, "available_bytes", lambda: 10**8)
    rng, n = np.random.default_rng(0), 30_000
    X = np.c_[rng.integers(0, n // 3, n), rng.random(n)]
    table = rc.DecisionTable(X, X[:, 1] > 0.5, nominal=[0])
    assert balls.reduct(table).selected == ["x1"]
    noisy = rc.DecisionTable(X, rng.integers(0, 2, n), nominal=[0])
    found = balls.granular_balls(noisy, min_size=2)
    assert np.mean(found.predict(X) == noisy.y) > 0.6
    with pytest.raises(ValueError, match=r"centers of [\d,]+ balls on 9,\d+ axes.*most levels"):
        found.to_frame()


@settings(max_examples=25)
@given(generators(), st.sampled_from([1, 2, 5]), st.sampled_from([70, 1_500]), THREADS)
def test_nearest_among_tiers_of_balls(rng, width, n_balls, n_threads):
    """Ties, copies of one ball, gaps that single precision cannot tell apart, and far rows."""
    table = rc.DecisionTable(np.eye(2, width), [0, 1])
    step, offset = rng.choice([1, 1e-3]), rng.choice([0, 1e9])
    centers = rng.integers(0, 30, (n_balls, width)) * step + offset
    centers[rng.random(n_balls) < rng.choice([0, 0.9])] = centers[0]
    radii = (rng.integers(0, 3, n_balls) + rng.integers(0, 3, n_balls) * 1e-9) * step
    rows = rng.integers(-5, 65, (400, width)) * step / 2 + offset
    rows[:3] *= [[1e6], [-1e30], [1e100]]
    found = balls.granular_balls(table, scale=False)
    found = dataclasses.replace(found, _centers=centers, radii=radii)
    gaps = np.sqrt(((rows[:, None] - centers) ** 2).sum(axis=2)) - radii
    assert np.array_equal(found.nearest(rows, n_threads=n_threads), gaps.argmin(axis=1))


@pytest.mark.parametrize("purity", [1, 0.9])
def test_rows_held_among_tiers_of_boxes(purity):
    """With no split but the first, the one ball holds the rows within the mean radius."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 3)).round(1)
    X[rng.random(len(X)) < 0.3] = 0
    distances = cdist(X, X.mean(axis=0, keepdims=True))[:, 0]
    held = distances <= np.sqrt(np.mean(distances**2))
    y = ~held | (rng.random(len(X)) < (1 - purity) / 2)
    options = {"purity": purity, "min_size": len(X) + 1, "scale": False, "n_threads": 3}
    assert np.array_equal(balls.positive_region(rc.DecisionTable(X, y), **options), held)


@settings(max_examples=6)
@given(generators(), OPTIONS)
def test_regions_of_several_blocks(rng, options):
    table = rc.DecisionTable(*noisy_points(rng, 250, 2))
    assert np.array_equal(*both("positive_region", table, **options))


@settings(max_examples=6)
@given(generators(), st.booleans(), st.booleans(), THREADS)
def test_reducts_of_wide_tables(rng, is_nominal, remove_overlaps, n_threads):
    """Most trials give up early. Equal classes and levels take their order from each trial."""
    X, y = rng.integers(0, 3 if is_nominal else 50, (24, 14)), np.arange(24) % 2
    table = rc.DecisionTable(X, y, nominal="all" if is_nominal else None)
    fast, slow = both("reduct", table, remove_overlaps=remove_overlaps, n_threads=n_threads)
    assert fast.order == slow.order


def test_a_trial_too_long_for_one_thread_is_made_again():
    """k-means parts these symbols one at a time. The second column does as well, and quickly."""
    symbols, y = np.arange(1_600) // 2, np.arange(1_600) % 2
    symbols[:6], y[:6] = [-1, -1, -1, -2, -2, -2], [0, 0, 0, 1, 1, 1]
    X = np.c_[symbols, symbols.clip(max=0), np.zeros((len(y), 2))]
    table = rc.DecisionTable(X, y, nominal=[0, 1])
    with with_rare_size(0):
        assert balls.reduct(table, min_size=2, n_threads=1).order == ["x0"]


def test_threads_share_the_trials_of_a_wide_table():
    table = rc.DecisionTable(*noisy_points(np.random.default_rng(0), 80, 300))
    for options in ({}, {"remove_overlaps": True}):
        assert balls.reduct(table, n_threads=3, **options) == balls.reduct(
            table, n_threads=1, **options
        )


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8"])
def test_columns_of_every_type(dtype):
    X, y = noisy_points(np.random.default_rng(0), 700, 3)
    X = (X * [100, 7, 100]).round()
    expected = balls.granular_balls(rc.DecisionTable(X, y))
    found = pickle.loads(pickle.dumps(balls.granular_balls(rc.DecisionTable(X.astype(dtype), y))))
    assert_same_balls(found, expected)
    assert np.array_equal(found.nearest(X.astype(dtype)), expected.nearest(X))


@pytest.mark.parametrize("n_bins", [6, 50])
def test_intervals_that_no_row_has(n_bins):
    X, y = noisy_points(np.random.default_rng(0), 600, 2)
    table = rc.discretize(rc.DecisionTable(X, y), method="equal_width", n_bins=n_bins)
    part = table.take(np.flatnonzero(X[:, 0] > 0.5)[:60])
    fast, slow = both("granular_balls", part)
    assert len(fast.axes) == fast.centers.shape[1] == 2 * n_bins
    used = fast.centers[:, fast.centers.any(axis=0)]
    assert_same_balls(dataclasses.replace(fast, _centers=used, _rare=None), slow)
    gaps = cdist(fast._embedding.project(table, np.eye(2 * n_bins)), fast.centers) - fast.radii
    assert np.allclose(gaps[np.arange(len(y)), fast.nearest(table)], gaps.min(axis=1))
    assert np.array_equal(*both("positive_region", part))


@pytest.mark.parametrize("n_rows", [101, 2_000])
def test_gaps_take_the_median(n_rows):
    rng = np.random.default_rng(0)
    X, y = rng.random((n_rows, 6)), rng.integers(0, 2, n_rows)
    X[rng.random(X.shape) < np.linspace(0, 0.9, 6)] = np.nan
    filled = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    assert_same_balls(*(balls.granular_balls(rc.DecisionTable(Z, y)) for Z in (X, filled)))


def test_balls_whose_pickle_holds_whole_centers():
    X, y = noisy_points(np.random.default_rng(0), 300, 2)
    table = rc.DecisionTable(np.c_[X, np.arange(300) % 50], y, nominal=[2])
    found, loaded = balls.granular_balls(table), object.__new__(balls.GranularBalls)
    state = {
        name: value for name, value in vars(found).items() if name not in ("_centers", "_rare")
    }
    vars(loaded).update(state, centers=found.centers)
    assert loaded.to_frame().equals(found.to_frame())
    assert np.array_equal(loaded.predict(table), found.predict(table))
