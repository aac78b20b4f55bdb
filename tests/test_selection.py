import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numeric_tables import mixed_tables
from tables import THREADS, contents, generators

import roughcore as rc
from roughcore.reference.selection import votes
from roughcore.selection import choice, rows
from roughcore.selection.voting import Voters


def noise(seed, n_rows=80, n_attributes=8, n_classes=2):
    rng = np.random.default_rng(seed)
    return rng.random((n_rows, n_attributes)), rng.integers(0, n_classes, n_rows)


@pytest.fixture(scope="module")
def wine(examples):
    return rc.read_table(examples / "wine.csv")


@pytest.mark.kernel
@given(mixed_tables(max_rows=90), generators(), THREADS)
def test_votes_equal_the_reference(table, rng, n_threads):
    units = rng.integers(0, rng.choice([1, 2, 5, 1000]), table.n_rows)
    voters, order = Voters(table, units, n_threads), rng.permutation(table.n_attributes).tolist()
    for found, subsets in [
        (voters.along(order[:2]), [order[:1], order[:2]][: len(order)]),
        (voters.on_each([[], order]), [[], order]),
        (voters.with_each(order[1:], order[:1]), [order]),
        (voters.without_each(order, order[-1:]), [order[:-1]]),
    ]:
        expected = [votes(table, subset, units) for subset in subsets]
        np.testing.assert_allclose(np.stack(found, axis=-1), expected, atol=1e-12)


@pytest.mark.kernel
def test_votes_on_many_rows_and_threads():
    X, y = noise(0, 330, 3, 3)
    table = rc.DecisionTable(X.round(2), y)
    found = Voters(table, np.arange(330), 3).on_each([[0], [0, 1, 2]] * 3)
    expected = [votes(table, subset, range(330)) for subset in ([0], [0, 1, 2])] * 3
    np.testing.assert_allclose(np.stack(found, axis=-1), expected, atol=1e-12)


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("n_classes", "n_labelings", "digits"), [(3, 4, 0), (40, 1, 2), (40, 3, 0)]
)
def test_votes_among_many_classes_and_under_many_labelings(n_classes, n_labelings, digits):
    rng = np.random.default_rng(0)
    X, units = rng.normal(size=(150, 2)).round(digits), rng.integers(0, 5, 150)
    labelings = np.array([rng.permutation(150) % n_classes for _ in range(n_labelings)])
    voters = Voters(rc.DecisionTable(X, labelings[0]), units, 3, labelings)
    expected = [votes(rc.DecisionTable(X, labels), [0, 1], units) for labels in labelings]
    np.testing.assert_allclose(np.stack(voters.on_each([[0, 1]]), axis=-1), expected, atol=1e-12)


@given(mixed_tables(), generators())
def test_taking_rows_equals_building_from_them(table, rng):
    some = rng.integers(0, table.n_rows, rng.integers(1, 20))
    kinds, names, cells = contents(table)
    taken = table.take(some)
    assert contents(taken) == (kinds, names, [cells[row] for row in some])
    assert taken.classes.tolist() == sorted(set(table.y[some].tolist()))


@given(mixed_tables(max_rows=25))
def test_any_table_gets_an_answer(table):
    if len(table.classes) == 1:
        with pytest.raises(ValueError, match="two classes"):
            rc.select(table)
        return
    selection = rc.select(table, n_folds=2)
    assert set(selection) <= set(selection.proposed) <= set(table.attributes)
    has_none = selection.checks is not None and not selection.checks.has_signal
    assert repr(selection).startswith("No signal" if has_none else "Selected")


@pytest.mark.parametrize("method", choice.METHODS)
def test_each_method_keeps_the_accuracy(wine, method):
    selection = rc.select(wine, method=method, n_folds=3)
    assert method in ("auto", selection.method)
    checks = selection.checks
    assert 1 < len(selection) < 13
    assert checks.accuracy > checks.accuracy_of_all - 0.05
    assert checks.accuracy > 0.9 > checks.signal_threshold
    assert selection.structure.attributes == selection.selected


def test_without_tuning_the_answer_is_the_methods_own(wine, examples):
    zoo, plain = rc.read_table(examples / "zoo.csv"), {"tune": False, "check": False}
    assert rc.select(wine, **plain).order == rc.neighborhood.reduct(wine).order
    assert rc.select(zoo, **plain).order == rc.classical.greedy_reduct(zoo).order


def test_threads_checks_and_pickling_leave_the_answer(wine):
    one, three = rc.select(wine, n_threads=1), rc.select(wine, n_threads=3)
    assert repr(one) == repr(three) == repr(pickle.loads(pickle.dumps(one)))
    assert rc.select(wine, check=False).order == one.order
    frame = one.to_frame()
    assert sorted(frame.index[frame["selected"]]) == sorted(one.selected)
    assert frame["n_folds"].sum() == sum(map(len, one.checks.fold_selections))


def test_planted_attributes_are_found_in_each_kind_of_table():
    rng = np.random.default_rng(0)
    bits, numbers, wide = (
        rng.integers(0, 2, (600, 12)),
        rng.normal(size=(500, 30)),
        noise(1, 60, 900),
    )
    wide[0][:, :3] += wide[1][:, None]
    flipped = rng.random(600) < 0.1
    for X, y, n_true in [
        (bits, bits[:, 0] ^ bits[:, 1], 2),
        (bits, (bits[:, :3].sum(axis=1) > 1) ^ flipped, 3),
        (numbers, (numbers[:, :3] ** 2).sum(axis=1) > 2.4, 3),
        (*wide, 3),
    ]:
        selected = rc.select(rc.DecisionTable(X, y)).selected
        assert selected[:n_true] == [f"x{j}" for j in range(n_true)]
        assert len(selected) <= n_true + 1


def test_a_table_of_every_combination_keeps_what_its_class_depends_on():
    X = np.indices([4, 4, 3, 3, 3, 3]).reshape(6, -1).T
    y = X[:, 0] + X[:, 1] + 3 * X[:, 2] + X[:, 3] + X[:, 4] > 8
    assert rc.select(rc.DecisionTable(X, y)).selected == ["x0", "x1", "x2", "x3", "x4"]


@pytest.mark.parametrize("shape", [(80, 8), (40, 300)])
def test_noise_is_reported_as_no_signal(shape):
    found = [rc.select(rc.DecisionTable(*noise(seed, *shape))) for seed in range(8)]
    assert sum(bool(selection.selected) for selection in found) <= 1
    # Selecting outside the folds would lift this far above a half.
    assert abs(np.mean([selection.checks.accuracy for selection in found]) - 0.5) < 0.07
    assert "No signal" in repr(min(found, key=len))


def test_replicates_do_not_pass_for_signal():
    X, y = noise(3, 30)
    subject = np.arange(30).repeat(8)
    X = X[subject] + np.random.default_rng(0).normal(0, 0.01, (240, 8))
    assert rc.select(rc.DecisionTable(X, y[subject])).checks.accuracy > 0.9
    assert not rc.select(rc.DecisionTable(X, y[subject], groups=subject)).checks.has_signal


def test_folds_are_stratified_and_keep_groups_whole():
    groups = np.arange(50).repeat(3)
    table = rc.DecisionTable(noise(0, 150)[0], groups < 10, groups=groups)
    fold = rows.folds(table, 5, np.random.default_rng(0))
    assert (fold.reshape(50, 3) == fold[::3, None]).all()
    assert pd.crosstab(fold, table.y).to_numpy().tolist() == [[24, 6]] * 5


def test_a_large_table_is_sampled_with_its_rare_class_and_says_so():
    X, _ = noise(0, 40_000, 3)
    selection = rc.select(rc.DecisionTable(X, X[:, 1] > 0.998), n_folds=2)
    assert selection.selected == ["x1"]
    assert "on a sample of 5,000 rows" in repr(selection)


def test_thousands_of_classes_are_sampled():
    X, _ = noise(0, 20_000, 3)
    selection = rc.select(rc.DecisionTable(X, (X[:, 2] * 2000).astype(int)), n_folds=2)
    assert selection.selected == ["x2"]
    assert "from the 500 largest classes" in repr(selection)


def test_signal_is_found_despite_an_outlier_a_stray_label_or_few_groups():
    X, _ = noise(0, 300, 6)
    y = (X[:, 3] > 0.5).astype(int)
    coded, stray = X.copy(), y.copy()
    coded[:9, 3], stray[:4] = 99999, [2, 3, 3, 3]
    for table in [
        rc.DecisionTable(coded, y),
        rc.DecisionTable(X, stray),
        rc.DecisionTable(X, y, groups=np.arange(300) % 2),
    ]:
        selection = rc.select(table)
        assert selection.checks.has_signal
        assert "x3" in selection.selected


def test_what_cannot_be_checked_stands_with_a_warning():
    X, _ = noise(0, 200, 6)
    y = X[:, 3] > 0.5
    for table in [
        rc.DecisionTable(X, y, groups=y),
        rc.DecisionTable(X, y, groups=[0] * 200),
        rc.DecisionTable(np.c_[X[:8, :3] * 0, np.arange(8) % 2], np.arange(8) % 2),
    ]:
        selection = rc.select(table)
        assert (selection.selected, selection.checks) == (["x3"], None)
        assert "too few to check" in repr(selection)


def test_folds_use_the_method_of_the_answer():
    X, y = noise(0, 110, 105)
    X[:, :30] += y[:, None]
    selection = rc.select(rc.DecisionTable(X, y), n_folds=2)
    assert max(map(len, [selection, *selection.checks.fold_selections])) < 10


def test_refusals(wine):
    for table, options, message in [
        (rc.discretize(wine, method="mdl"), {}, "looks at the decision"),
        (wine, {"method": "boruta"}, "method must be one of"),
        (wine, {"n_folds": 1}, "at least 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            rc.select(table, **options)
