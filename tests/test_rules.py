"""Rule induction and voting, against the reference and the definitions."""

import inspect
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier
from tables import THREADS, generators, random_table, symbolic_tables

import roughcore as rc
from roughcore.reference import rules as reference
from roughcore.rules import ballot, induce, induction

OPTIONS = st.fixed_dictionaries(
    {
        "method": st.sampled_from(["lem2", "reduct"]),
        "kind": st.sampled_from(["certain", "possible"]),
        "ranges": st.sampled_from([True, True, False]),
    }
)
# Tables this small have no rare symbols. These shares make none, some or all of them so.
RARITY = st.sampled_from([0, 0.2, 100])


def mixed_rows(rng, n_rows, spread=0):
    """Symbols and numbers, few and many of each. `spread` adds values that were never seen."""
    numbers = {
        "flag": rng.integers(0, 2 + spread, n_rows),
        "grade": rng.integers(-spread, 5 + spread, n_rows) * (2 - spread),
        "coarse": rng.normal(size=n_rows),
        "fine": rng.normal(size=n_rows).round(2),
    }
    frame = pd.DataFrame(numbers, dtype=float)
    frame["color"] = np.array(["red", "green", "blue", "pink"])[rng.integers(0, 3 + spread, n_rows)]
    frame["town"] = [f"town {n}" for n in rng.integers(0, 150 + 9 * spread, n_rows)]
    return frame.mask(rng.random(frame.shape) < rng.choice([0, 0.05, 0.4]))


@st.composite
def mixed_tables(draw, sizes=(2, 9, 40, 65, 130)):
    rng = draw(generators())
    n_rows = int(rng.choice(sizes))
    frame = mixed_rows(rng, n_rows)
    if rng.random() < 0.3:
        frame = frame.iloc[rng.integers(0, n_rows, n_rows)]
    labels = (frame["fine"] > 0).to_numpy() + (frame["grade"] > 4).to_numpy() * 1
    labels = np.where(rng.random(n_rows) < min(1, 25 / n_rows), rng.integers(0, 3, n_rows), labels)
    table = rc.DecisionTable(frame, labels, nominal=["color", "town"])
    fine = np.linspace(-2, 2, rng.choice([11, 81]))
    table = rc.Cuts({"coarse": [-1, 0, 1][: rng.integers(4)], "fine": fine}).apply(table)
    names = rng.permutation(table.attributes)[: rng.integers(1, 7)].tolist()
    return table.select(names)


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.mark.kernel
@given(symbolic_tables() | mixed_tables(), OPTIONS, THREADS, st.sampled_from([1, 10**6]))
def test_rules_equal_the_reference(table, options, n_threads, sorted_rows):
    with mock.patch.object(induction, "SORTED_ROWS", sorted_rows):
        rules = induce(table, **options, n_threads=n_threads)
    assert list(rules) == reference.induce(table, **options)


@pytest.mark.kernel
@settings(max_examples=4)
@given(generators(), st.sampled_from(["certain", "possible"]), THREADS)
def test_rare_symbols_in_large_cells_equal_the_reference(rng, kind, n_threads):
    """Few other attributes, so that many rows differ only in their rare symbols."""
    n_rows = 700
    columns = {
        "town": np.where(rng.random(n_rows) < 0.1, 0, rng.integers(0, 200, n_rows)),
        "grade": rng.choice(3, n_rows, p=[0.7, 0.2, 0.1]),
        "street": rng.integers(0, 200, n_rows),
    }
    labels = (columns["town"] + (rng.random(n_rows) < 0.2)) % 2
    table = rc.DecisionTable(columns, labels, nominal=["town", "street"])
    assert list(induce(table, kind=kind, n_threads=n_threads)) == reference.induce(table, kind=kind)


@pytest.mark.kernel
@settings(max_examples=8)
@given(mixed_tables(sizes=(513, 600)), st.sampled_from(["certain", "possible"]))
def test_lem2_equals_the_reference_past_one_strip(table, kind):
    assert list(induce(table, kind=kind)) == reference.induce(table, kind=kind)


@pytest.mark.kernel
@pytest.mark.parametrize("kind", ["certain", "possible"])
def test_more_classes_and_levels_than_a_byte_holds(kind):
    rng = np.random.default_rng(0)
    cells = np.column_stack([np.arange(290) % 270, rng.integers(0, 2, 290)])
    table = rc.DecisionTable(cells, pd.Categorical(np.arange(290) % 260), nominal="all")
    rules = induce(table, kind=kind)
    assert list(rules) == reference.induce(table, kind=kind)
    rows = [{"x0": a, "x1": b} for a, b in cells[::9].tolist()]
    assert np.allclose(rules.predict_proba(rows), reference.predict_proba(list(rules), table, rows))


@pytest.mark.kernel
@settings(max_examples=45)
@given(mixed_tables(), OPTIONS, generators(), st.sampled_from([1, 70, 600]), RARITY)
def test_votes_equal_the_reference(table, options, rng, n_rows, rare_share):
    rules, frame = induce(table, **options), mixed_rows(rng, n_rows, spread=1)
    plain, rows = list(rules), records(frame)
    with mock.patch.multiple(ballot, RARE_SHARE=rare_share, FEW_SLOTS=64 * (not rare_share)):
        shares = rules.predict_proba(frame)
    assert np.allclose(shares, reference.predict_proba(plain, table, rows), rtol=1e-12, atol=0)
    assert rules.predict(frame).tolist() == rules.classes[shares.argmax(axis=1)].tolist()
    voters, told = [reference.voters(plain, row) for row in rows], rules.explain(frame)
    assert list(zip(told["rules"], told["match"], strict=True)) == voters
    assert told["prediction"].tolist() == rules.predict(frame).tolist()
    fired = [np.flatnonzero(row).tolist() for row in rules.fired(frame).toarray()]
    assert fired == [numbers if match == "exact" else [] for numbers, match in voters]


@pytest.mark.kernel
def test_rules_that_are_looked_up_vote_as_if_they_were_scanned():
    rng = np.random.default_rng(0)
    sizes = np.array([3000, 3, 1500, 2])
    cells = rng.integers(0, sizes, (9000, 4))
    table = rc.DecisionTable(cells, rng.integers(0, 3, len(cells)), nominal="all")
    rules, new = induce(table), rng.integers(0, 1.3 * sizes, (600, 4))
    shares, told = rules.predict_proba(new), rules.explain(new)
    assert len(rules._model._arranged.scans) < len(rules) / 10
    assert set(told["match"]) >= {"exact", "nearest"}
    with mock.patch.object(ballot, "RARE_SHARE", 0):
        assert np.allclose(rules[:].predict_proba(new), shares, rtol=1e-12, atol=0)
        assert rules[:].explain(new).equals(told)


def test_common_symbols_are_scanned_though_their_rules_are_weak():
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 100, (2000, 30))
    rules = induce(rc.DecisionTable(cells, rng.integers(0, 2, len(cells)), nominal="all"))
    assert not len(rules._model._arranged.rules_of_rare)


@pytest.mark.kernel
def test_shares_do_not_depend_on_the_other_rows_or_on_threads():
    """Each row gets votes for many classes, in words that are full and in words that are not."""
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 3, (5000, 4))
    rules = induce(rc.DecisionTable(cells, rng.integers(0, 70, len(cells))))
    new = np.vstack([cells[:1].repeat(200, axis=0), cells])
    shares = rules.predict_proba(new, n_threads=1)
    assert np.array_equal(rules.predict_proba(new[::-1], n_threads=5)[::-1], shares)
    assert np.array_equal(rules.predict_proba(new[:1])[0], shares[0])


@pytest.mark.kernel
def test_rows_that_fail_up_to_four_conditions():
    cells = np.vstack([np.zeros(6), np.eye(6)])
    table = rc.DecisionTable(cells, [0, 1, 1, 1, 1, 1, 1], nominal="all")
    told = induce(table).explain(7 * np.tri(6, k=-1))
    assert told["match"].tolist() == ["exact", "nearest", "nearest", "nearest", "none", "none"]
    assert told["prediction"].tolist() == [0, 0, 0, 0, 1, 1]


@pytest.mark.kernel
@pytest.mark.parametrize("method", ["lem2", "reduct"])
def test_threads_and_rounds_change_nothing(method):
    rng = np.random.default_rng(0)
    frame = mixed_rows(rng, 30_000)
    table = rc.DecisionTable(frame, rng.integers(0, 3, len(frame)), nominal=["color", "town"])
    table, seen = rc.discretize(table, n_bins=20), []
    rules = induce(table, method=method, n_threads=1, progress=lambda *told: seen.append(told))
    assert induce(table, method=method, n_threads=3) == rules
    assert seen[-1] == ("rows covered", 30_000, 30_000)
    assert method == "reduct" or len(seen) > 1
    pure = rc.classical.positive_region(table)
    assert np.array_equal(rules.predict(frame, n_threads=3)[pure], table.y[pure])
    new = mixed_rows(rng, 21_000, spread=1)
    parts = [rules.predict_proba(new[i : i + 7000], n_threads=1) for i in range(0, 21_000, 7000)]
    assert np.array_equal(rules.predict_proba(new, n_threads=3), np.vstack(parts))


@pytest.mark.kernel
@pytest.mark.parametrize("kind", ["certain", "possible"])
@pytest.mark.parametrize(
    ("method", "third"), [("lem2", "color"), ("lem2", "town"), ("reduct", "town")]
)
def test_a_long_table_of_copies_has_the_rules_of_one_copy(kind, method, third):
    rng, options = np.random.default_rng(1), {"kind": kind, "method": method}
    frame = mixed_rows(rng, 170)[["flag", "grade", third]].assign(y=rng.integers(0, 5, 170))
    short, long = (rc.DecisionTable(pd.concat([frame] * n), "y", nominal=[third]) for n in (1, 200))
    expected = [r._replace(support=200 * r.support) for r in reference.induce(short, **options)]
    assert list(induce(long, **options)) == expected


@given(symbolic_tables(), st.sampled_from(["lem2", "reduct"]))
def test_certain_rules_cover_exactly_the_positive_region_and_are_minimal(table, method):
    rules = induce(table, method=method, kind="certain")
    fired = rules.fired(table).toarray()
    assert np.array_equal(fired.any(axis=1), rc.classical.positive_region(table))
    assert (rules.confidence == 1).all()
    assert (fired & (fired.sum(axis=1) == 1)[:, None]).any(axis=0).all()
    rows = records(table.to_frame())
    for rule in rules:
        for dropped in rule.conditions:
            rest = [condition for condition in rule.conditions if condition != dropped]
            met = [r for r in rows if all(reference.holds(c, r[c.attribute]) for c in rest)]
            assert {row["class"] for row in met} != {rule.label}


@given(symbolic_tables() | mixed_tables(), st.sampled_from(["lem2", "reduct"]))
def test_possible_rules_cover_exactly_the_upper_approximations(table, method):
    rules = induce(table, method=method, kind="possible")
    fired, labels = rules.fired(table).toarray(), np.array([rule.label for rule in rules])
    for label in table.classes:
        covered = fired[:, labels == label].any(axis=1)
        assert np.array_equal(covered, rc.classical.upper_approximation(table, label))
    right = fired & (table.y[:, None] == labels)
    assert np.array_equal(rules.support, right.sum(axis=0))
    assert np.array_equal(rules.confidence, rules.support / fired.sum(axis=0))
    assert np.array_equal(rules.coverage, rules.support / (table.y[:, None] == labels).sum(axis=0))


def test_the_largest_class_does_not_outvote_a_weak_rule():
    cells = [["a"]] + [["b"]] * 9 + [["c"]] * 10
    table = rc.DecisionTable(cells, ["rare", "rare"] + ["common"] * 18)
    rules = induce(table)
    weak = rules[rules.confidence < 0.2]
    assert list(map(str, weak)) == ["IF x0 = b THEN class = rare"]
    assert weak.predict([["b"], ["c"]]).tolist() == ["rare", "common"]


@pytest.mark.parametrize("method", ["lem2", "reduct"])
@pytest.mark.parametrize("attributes", [[], ["x4", "x0", "x2"], "x1"])
def test_attributes_and_min_support(method, attributes):
    table, options = random_table(60, 5, 3), {"method": method, "attributes": attributes}
    rules = induce(table, **options)
    assert set(rules.attributes) <= set(np.atleast_1d(attributes))
    assert list(rules) == reference.induce(table, **options)
    assert induce(table, **options, min_support=4) == rules[rules.support >= 4]


def test_the_reference_has_the_same_arguments():
    assert inspect.signature(induce).parameters == inspect.signature(reference.induce).parameters


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "cn2"}, ValueError, "method must be one of 'lem2', 'reduct'"),
        ({"kind": "sure"}, ValueError, "kind must be one of"),
        ({"ranges": "yes"}, TypeError, "ranges must be True or False"),
        ({"min_support": 0}, ValueError, "min_support must be at least 1"),
        ({"attributes": ["x9"]}, ValueError, "no column is named 'x9'"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        induce(random_table(9, 2, 2), **options)


@pytest.mark.parametrize("method", ["lem2", "reduct"])
def test_continuous_columns_are_refused(examples, method):
    with pytest.raises(ValueError, match=r"continuous: 'c1'.*discretize"):
        induce(rc.read_table(examples / "wine.csv"), method=method)


def test_rules_are_as_accurate_as_a_tree(shared):
    names = "zoo lymphography vote breast-cancer primary-tumor car chess dermatology audiology"
    gains = []
    for name in [*names.split(), "splice"]:
        path = shared / "data" / "symbolic" / f"{name}.csv"
        X = pd.read_csv(path, keep_default_na=False, na_values=[""])
        y, one_hot = X.pop("class").to_numpy(), pd.get_dummies(X.map(str)).to_numpy()
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            rules = induce(rc.discretize(rc.DecisionTable(X.iloc[train], y[train])))
            tree = DecisionTreeClassifier(random_state=0).fit(one_hot[train], y[train])
            ours = np.mean(rules.predict(X.iloc[test]) == y[test])
            gains.append(ours - tree.score(one_hot[test], y[test]))
    assert np.mean(gains) > -0.02
