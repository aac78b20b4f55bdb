import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numeric_tables import (
    QUALITY_TABLES,
    arrays,
    assert_same_arguments,
    folds,
    mixed_tables,
    nearest_vote,
    read_numeric,
    run_reducts,
    selection_quality,
)
from scipy.spatial.distance import cdist
from tables import THREADS, generators, subsets, symbolic_tables

import roughcore as rc
from roughcore import balls
from roughcore._common import capacity
from roughcore.reference import balls as reference

OPTIONS = st.fixed_dictionaries(
    {"n_threads": THREADS},
    optional={
        "purity": st.sampled_from([1, 0.8, 0.6]),
        "min_size": st.sampled_from([1, 2, 3, 7]),
        "scale": st.booleans(),
        "k": st.just("classes"),
        "radius": st.just("max"),
        "min_radius": st.sampled_from([0.05, 0.5]),
        "max_iter": st.sampled_from([1, 2, 100]),
    },
)
MEMBERSHIPS = st.sampled_from(
    [
        {},
        {},
        {"stop_at_pure": True},
        {"membership": "assigned"},
        {"membership": "assigned", "remove_overlaps": True},
    ]
)
STRATEGIES = st.sampled_from(["optimistic", "pessimistic"])


def both(name, *arguments, **options):
    return [getattr(package, name)(*arguments, **options) for package in (balls, reference)]


def assert_same_balls(fast, slow):
    for name in ("assignment", "sizes", "purities", "labels"):
        assert np.array_equal(getattr(fast, name), getattr(slow, name)), name
    assert np.allclose(fast.centers, slow.centers, atol=1e-5)
    assert np.allclose(fast.radii, slow.radii)


def noisy_points(rng, n_rows, width, n_classes=3):
    X = rng.random((n_rows, width)).round(2)
    y = (X[:, 0] * X[:, -1] * n_classes).astype(int)
    return X, np.where(rng.random(n_rows) < 0.95, y, rng.integers(0, n_classes, n_rows))


def test_the_reference_has_the_same_functions_and_arguments():
    assert_same_arguments(balls, reference)


@pytest.mark.kernel
@given(mixed_tables(max_rows=100), OPTIONS, st.booleans(), st.data())
def test_balls_prediction_and_sampling(table, options, remove_overlaps, data):
    names, options = data.draw(subsets(table)), options | {"remove_overlaps": remove_overlaps}
    fast, slow = both("granular_balls", table, names, **options)
    assert_same_balls(fast, slow)
    reached = slow.surface_distances[np.arange(len(table)), fast.nearest(table)]
    assert np.allclose(reached, slow.surface_distances.min(axis=1), atol=1e-5)
    per_ball = data.draw(st.integers(1, 4))
    assert np.array_equal(*both("sample", table, names, per_ball=per_ball, **options))


@pytest.mark.kernel
@pytest.mark.parametrize("k", [2, "classes"])
def test_balls_that_threads_share(k):
    table = rc.DecisionTable(*noisy_points(np.random.default_rng(0), 3_000, 12))
    options = {"k": k, "min_size": 1_400, "max_iter": 4}
    slow = reference.granular_balls(table, **options)
    for n_threads in (1, 2, 3):
        assert_same_balls(balls.granular_balls(table, **options, n_threads=n_threads), slow)


@pytest.mark.kernel
def test_many_balls():
    """Enough for boxes of blocks. No two of different labels overlap once all can be split."""
    X, y = noisy_points(np.random.default_rng(0), 6_000, 4)
    found = balls.granular_balls(rc.DecisionTable(X, y), min_size=2, remove_overlaps=True)
    assert len(found) > 1024
    gaps = cdist(found.centers, found.centers) - found.radii - found.radii[:, None]
    assert gaps[found.labels != found.labels[:, None]].min() > -1e-7
    new = np.random.default_rng(1).normal(0.5, 0.5, (500, 4))
    expected = (cdist(new, found.centers) - found.radii).argmin(axis=1)
    assert np.array_equal(found.nearest(new), expected)


@pytest.mark.kernel
@given(mixed_tables(max_rows=70), OPTIONS, MEMBERSHIPS)
def test_positive_region(table, options, membership):
    assert np.array_equal(*both("positive_region", table, **options, **membership))


@settings(max_examples=40)
@given(mixed_tables(max_rows=20), OPTIONS, MEMBERSHIPS, STRATEGIES, st.data())
def test_approximations(table, options, membership, strategy, data):
    options |= membership
    parts = data.draw(st.lists(subsets(table), min_size=1, max_size=4))
    mask = data.draw(generators()).random(len(table)) < 0.8
    concept = data.draw(st.sampled_from([table.classes[0], mask]))
    for name in ("boundary_region", "dependency"):
        assert np.array_equal(*both(name, table, parts[0], **options))
    for name in ("lower_approximation", "upper_approximation"):
        assert np.array_equal(*both(name, table, concept, parts[0], **options))
        name = f"multigranulation_{name}"
        assert np.array_equal(*both(name, table, concept, parts, strategy=strategy, **options))
    for name in ("multigranulation_positive_region", "inclusion_degree", "granulation_reduct"):
        fast, slow = both(name, table, parts, strategy=strategy, **options)
        assert np.asarray(fast == slow).all()


@given(mixed_tables(max_rows=30), OPTIONS)
def test_reducts(table, options):
    fast, slow = both("reduct", table, **options)
    assert fast.order == slow.order


@pytest.mark.parametrize("strategy", ["optimistic", "pessimistic"])
def test_no_granulation_of_a_reduct_can_go(examples, strategy):
    wine = rc.read_table(examples / "wine.csv")
    parts = [[a, b] for a in wine.attributes[:5] for b in wine.attributes[9:]]

    def region(some):
        return balls.multigranulation_positive_region(wine, some, strategy=strategy).tolist()

    kept = balls.granulation_reduct(wine, parts, strategy=strategy)
    assert 1 < len(kept) < len(parts)
    assert region(kept) == region(parts)
    assert all(region([p for p in kept if p != part]) != region(parts) for part in kept)


@given(symbolic_tables(widths=(0,)), MEMBERSHIPS, STRATEGIES, st.integers(2, 7), st.data())
def test_inclusion_is_1_on_discrete_tables(table, membership, strategy, min_size, data):
    parts = data.draw(st.lists(subsets(table), min_size=1, max_size=3))
    options = {"strategy": strategy, "min_size": min_size, **membership}
    assert balls.inclusion_degree(table, parts, **options) == 1


@settings(max_examples=25)
@given(generators(), OPTIONS, st.sampled_from([60, 300, 6_000]))
def test_row_order_coding_and_threads_change_nothing(rng, options, n_rows):
    """Classes and levels of equal size, coarse values, and so ties of every kind."""
    y, level = rng.permutation(n_rows) % 3, rng.permutation(n_rows) % 4
    X = np.c_[rng.integers(0, 7, (n_rows, 3)) / 7 + 0.1 * y[:, None], level]
    order, class_codes, level_codes = (rng.permutation(n) for n in (n_rows, 3, 4))
    nominal = "all" if rng.random() < 0.3 else [3]
    table = rc.DecisionTable(X, y, nominal=nominal)
    X[:, 3] = level_codes[level]
    other = rc.DecisionTable(X[order], class_codes[y][order], nominal=nominal)
    alone = options | {"n_threads": 1}

    first, second = balls.granular_balls(table, **options), balls.granular_balls(other, **alone)
    assert np.array_equal(first.assignment[order], second.assignment)
    assert np.array_equal(class_codes[first.labels], second.labels)
    assert np.array_equal(first.centers[:, :3], second.centers[:, :3])
    assert np.array_equal(first.radii, second.radii)
    region = balls.positive_region(table, **options)
    assert np.array_equal(region[order], balls.positive_region(other, **alone))
    assert balls.reduct(table, **options).order == balls.reduct(other, **alone).order


def test_threads_share_very_many_balls():
    rng = np.random.default_rng(0)
    X, y = rng.random((50_000, 2)), rng.integers(0, 2, 50_000)
    found = balls.granular_balls(rc.DecisionTable(X, y), min_size=2, n_threads=3)
    assert len(found) > 20_000
    assert np.array_equal(found.labels[found.assignment], y)
    assert np.array_equal(np.bincount(found.assignment), found.sizes)


def test_threads_that_take_whole_trials_find_the_same_reduct():
    table = rc.DecisionTable(*noisy_points(np.random.default_rng(0), 3_000, 6))
    assert balls.reduct(table, n_threads=3) == balls.reduct(table, n_threads=1)


def test_the_reduct_of_wine_is_the_same_in_any_order_and_coding(examples):
    X, y = arrays(rc.read_table(examples / "wine.csv"))
    rng, codes = np.random.default_rng(0), np.unique(y, return_inverse=True)[1]
    orders = [rng.permutation(len(y)) for _ in range(5)]
    tables = [rc.DecisionTable(X[order], rng.permutation(3)[codes[order]]) for order in orders]
    assert len({tuple(balls.reduct(table).order) for table in tables}) == 1


@pytest.mark.parametrize(
    ("X", "y", "sizes", "positive"),
    [
        ([[0.1, 0.7]] * 3 + [[0.4, 0.2]] * 2, [0, 1, 0, 1, 1], [2, 3], [0, 0, 0, 1, 1]),
        ([[0.1, 0.1]] * 4, [0, 1, 0, 1], [4], [0, 0, 0, 0]),
        ([[0.1], [0.3]], [7, 7], [2], [1, 1]),
        ([[0.1]], [7], [1], [0]),
        ([[0, 0], [1, 1], [0, 1], [1, 0]] * 2, [0, 0, 1, 1] * 2, [2, 2, 4], [1] * 8),
    ],
    ids=["duplicates", "constant", "one class", "one row", "equal centroids"],
)
def test_degenerate_tables(X, y, sizes, positive):
    table = rc.DecisionTable(X, y)
    for options in ({"min_size": 1}, {"remove_overlaps": True, "k": "classes"}):
        assert sorted(balls.granular_balls(table, **options).sizes) == sizes
    assert balls.positive_region(table).tolist() == positive
    assert bool(balls.reduct(table)) == (len(sizes) > 1)


@given(generators())
def test_both_objects_of_a_pair_lie_on_its_radius(rng):
    X = np.r_[rng.random((2, 5)), 9 + rng.random((2, 5))]
    assert balls.positive_region(rc.DecisionTable(X, [0, 0, 1, 1])).all()


def test_a_small_class_survives_unless_the_first_pure_ball_ends_the_search():
    y = np.arange(1000) < 50
    table = rc.DecisionTable(np.random.default_rng(0).normal(20 * y[:, None], 1, (1000, 2)), y)
    assert balls.positive_region(table)[y].sum() > 25
    assert not balls.positive_region(table, stop_at_pure=True)[y].any()


def test_the_default_works_on_a_dozen_rows():
    X = np.arange(12.0)[:, None] ** 1.1
    found = balls.granular_balls(rc.DecisionTable(X, [0] * 4 + [1] * 4 + [0] * 4))
    assert found.sizes[found.purities == 1].sum() >= 10


def test_shuffled_labels_have_a_small_positive_region(shared):
    X, y = arrays(read_numeric(shared, "wdbc"))
    real, rng = balls.positive_region(rc.DecisionTable(X, y)).sum(), np.random.default_rng(0)
    for _ in range(20):
        assert balls.positive_region(rc.DecisionTable(X, rng.permutation(y))).sum() < real / 4


def test_duplicates_of_different_labels_in_a_real_table(shared):
    table = read_numeric(shared, "page-blocks")
    found = balls.granular_balls(table, min_size=2)
    assert found.radii[found.purities < 1].size > 0
    assert not found.radii[found.purities < 1].any()


def test_the_default_keeps_accuracy_with_half_the_attributes(shared):
    kept, lost = selection_quality(shared, balls.reduct)
    assert kept <= 0.5
    assert lost <= 0.02


def test_prediction_and_sampling_withstand_flipped_labels(shared):
    rng, gains, wrong_in_sample = np.random.default_rng(0), [], []
    for name in QUALITY_TABLES:
        X, y = arrays(read_numeric(shared, name))
        classes, y = np.unique(y, return_inverse=True)
        flips = (rng.random(len(y)) < 0.2) * rng.integers(1, len(classes), len(y))
        noisy = (y + flips) % len(classes)
        for train, test in folds(y):
            table = rc.DecisionTable(X[train], noisy[train])
            by_balls = balls.granular_balls(table).predict(X[test])
            by_neighbor = nearest_vote(X[train], noisy[train], X[test], 1)
            gains.append(np.mean(by_balls == y[test]) - np.mean(by_neighbor == y[test]))
            wrong_in_sample += list(flips[train][balls.sample(table, purity=0.7)] > 0)
    assert np.mean(gains) > 0
    assert np.mean(wrong_in_sample) < 0.05


def test_prediction_on_new_rows():
    frame = pd.DataFrame({"size": [1, 2, 3, 10, 11.0], "color": ["red"] * 3 + ["blue", None]})
    fitted = balls.granular_balls(rc.DecisionTable(frame, list("aaabb")))
    new = pd.DataFrame({"color": ["red", "green", "blue"], "id": 0, "size": [None, 12, 9]})
    for found in (fitted, pickle.loads(pickle.dumps(fitted))):
        assert found.axes == ["size", "color=blue", "color=red", "color=None"]
        assert found.predict(new).tolist() == ["a", "b", "b"]
        assert found.predict([[2, "red"]]).tolist() == ["a"]
    assert fitted.predict(new[:0]).size == 0
    assert fitted.to_frame()["size"].tolist() == [3, 2]
    assert repr(fitted).startswith("2 granular balls of 5 rows over 2 attributes")
    with pytest.raises(ValueError, match=r"lack these columns.*'color'"):
        fitted.predict(frame[["size"]])
    with pytest.raises(ValueError, match="3 unnamed columns"):
        fitted.predict(np.eye(3))
    with pytest.raises(ValueError, match="'size'"):
        fitted.predict(frame.assign(size="big"))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"purity": 1.5}, ValueError, "purity must be between 0 and 1"),
        ({"min_size": 0}, ValueError, "min_size must be at least 1"),
        ({"min_size": 2.5}, TypeError, "min_size must be a whole number"),
        ({"k": 3}, ValueError, "k must be 2 or 'classes'"),
        ({"radius": 0.1}, ValueError, "radius must be one of 'mean', 'max'"),
        ({"min_radius": np.nan}, ValueError, "min_radius must be at least 0"),
        ({"membership": "near"}, ValueError, "membership must be one of"),
        ({"remove_overlaps": True}, ValueError, "only with membership='assigned'"),
        ({"attributes": ["x9"]}, ValueError, "no column is named 'x9'"),
        ({"size": 3}, TypeError, "unexpected keyword argument 'size'"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        balls.positive_region(rc.DecisionTable(np.eye(2), [0, 1]), **options)


def test_too_many_levels_are_refused(monkeypatch):
    monkeypatch.setattr(capacity, "available_bytes", lambda: 10**8)
    X = np.arange(9_000 * 30).reshape(30, -1).T % 30
    table = rc.DecisionTable(X, [0, 1] * 4_500, nominal="all")
    with pytest.raises(ValueError, match=r"9,000 rows on 900 axes.*most levels"):
        balls.granular_balls(table)


def test_the_command(examples):
    flags = "--method balls --purity 0.9 --min-size 5 --no-scale --json"
    answer = json.loads(run_reducts(examples, flags).stdout)
    options = {"purity": 0.9, "min_size": 5, "scale": False}
    assert (
        answer["selected"] == balls.reduct(rc.read_table(examples / "wine.csv"), **options).selected
    )
    assert answer.items() >= options.items()
    for flags in ("--purity 0.9", "--method balls --measure entropy", "--method balls --radius 1"):
        result = run_reducts(examples, flags)
        assert result.exit_code == 2
        assert "goes with --method" in result.stderr


def test_levels_are_known_however_a_batch_is_parsed():
    def fitted(*levels):
        return balls.granular_balls(rc.DecisionTable({"g": levels * 10}, list("abc") * 10))

    assert fitted("1", "2", "3+").predict({"g": [2, 1]}).tolist() == ["b", "a"]
    assert fitted("TRUE", "FALSE", "other").predict({"g": [False]}).tolist() == ["b"]
    with pytest.raises(ValueError, match="could be any of the levels"):
        fitted("1", "01", "x").predict({"g": [1]})


def test_columns_named_like_unnamed_ones_are_matched_by_name():
    frame = pd.DataFrame({"x1": [0, 0, 1, 1.0], "x0": [1, 1, 0, 0.0]})
    found = balls.granular_balls(rc.DecisionTable(frame, list("aabb")))
    for rows in (frame[["x0", "x1"]], frame.to_numpy()):
        assert found.predict(rows).tolist() == list("aabb")


def test_a_sample_loses_no_class():
    labels = np.array([0] * 196 + [1] * 4)
    table = rc.DecisionTable(np.random.default_rng(0).random((200, 2)), labels)
    assert balls.lower_approximation(table, concept=1, membership="assigned").sum() == 0
    assert labels[balls.sample(table)].sum() == 3
