import gzip
import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from tables import THREADS, generators

import roughcore as rc
from roughcore import ranking
from roughcore.ranking import sampling, trees
from roughcore.reference import c45
from roughcore.reference import ranking as reference
from roughcore.table.columns import Column

METHODS = [ranking.mcfs, ranking.random_reducts]


@st.composite
def mixed_tables(draw):
    rng = draw(generators())
    n = rng.integers(6, 70)
    labels = np.append([0, 1], rng.integers(0, rng.choice([2, 3, 14]), n - 2))
    signal = rng.normal(size=(6, n)) + labels % 4 * rng.choice([0, 1, 2], (6, 1))
    signal[rng.random(signal.shape) < draw(st.sampled_from([0, 0, 0.15]))] = np.nan
    columns = {
        "real": signal[0],
        "tiny": signal[1].astype(np.float32) * 1e-9,
        "rounded": signal[2].round(1),
        "whole": signal[3].round(),
        "word": pd.Categorical(signal[4].round() % 3),
        "code": pd.Categorical((signal[5] * 5).round()),
    }
    groups = rng.integers(0, n // 2, n) if rng.random() < 0.25 else None
    return rc.DecisionTable(
        columns, pd.Categorical(labels), nominal=["word", "code"], groups=groups
    )


def noise(n, d, seed=0, n_classes=2, **options):
    return rc.DecisionTable(
        np.random.default_rng(seed).normal(size=(n, d)), np.arange(n) % n_classes, **options
    )


@pytest.mark.kernel
@given(
    mixed_tables(),
    st.integers(1, 6),
    st.sampled_from(
        [
            {},
            {"n_rows": 12},
            {"balance": True},
            {"node_score": "gain", "normalize": False, "u": 2, "v": 0.5},
        ]
    ),
    THREADS,
)
def test_mcfs_equals_the_reference(table, subset_size, options, n_threads):
    options = options | {"n_subsets": 3, "subset_size": subset_size, "n_trees": 2}
    found, expected = (
        ranking.mcfs(table, cutoff=None, n_threads=n_threads, **options),
        reference.mcfs(table, **options),
    )
    assert_allclose(found.scores, expected.scores, atol=1e-6)
    assert_array_equal(found.confusion, expected.confusion)
    edges = {(a, b): weight for a, b, weight in found.interdependencies.to_frame().to_numpy()}
    assert edges == pytest.approx(expected.edges, abs=1e-6)


@pytest.mark.kernel
@pytest.mark.parametrize(("n_rows", "dtype"), [(60, "u1"), (60, "i8"), (800, "f8")])
def test_mcfs_of_long_tables_equals_the_reference(n_rows, dtype):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 30, (900, 2)).astype(dtype) + (dtype == "i8") * 10**12
    table = rc.DecisionTable(
        cells, (cells.astype(int).sum(axis=1) % 60 > 30) ^ (rng.random(900) < 0.05)
    )
    options = {"n_subsets": 1, "subset_size": 2, "n_trees": 2, "n_rows": n_rows}
    expected = reference.mcfs(table, **options).scores
    assert_allclose(ranking.mcfs(table, cutoff=None, **options).scores, expected, atol=1e-6)
    assert expected.any()


@pytest.mark.parametrize(("n", "dtype"), [(5, "u1"), (4097, "u2"), (8192, "f4"), (150_000, "f8")])
def test_shuffles_are_numpys(n, dtype):
    values, ours, theirs = np.arange(n).astype(dtype), *map(np.random.default_rng, (n, n))
    for _ in range(3):
        assert_array_equal(sampling.permuted(values, ours), theirs.permutation(values))


@pytest.mark.kernel
@settings(max_examples=30)
@given(
    mixed_tables(),
    st.integers(1, 6),
    st.sampled_from([9, 100]),
    st.sampled_from(["johnson", "all"]),
    st.sampled_from([2, 3, 4, 9]),
    THREADS,
)
def test_random_reducts_equal_the_reference(table, subset_size, n_rows, reducts, n_bins, n_threads):
    options = {
        "n_subsets": 4,
        "subset_size": subset_size,
        "n_rows": n_rows,
        "reducts": reducts,
        "n_bins": n_bins,
    }
    found = ranking.random_reducts(table, cutoff=None, n_threads=n_threads, **options)
    assert_array_equal(found.scores, reference.random_reducts(table, **options))


@pytest.mark.kernel
@pytest.mark.parametrize(("shape", "n_rows"), [((40, 150), 40), ((400, 5), 300)])
def test_random_reducts_across_tiles_equal_the_reference(shape, n_rows):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, rng.choice([2, 3, 4, 2000], shape[1], p=[0.4, 0.3, 0.29, 0.01]), shape)
    cells[:, 0] = rng.integers(0, 2000, shape[0]) * (shape[0] > 100)
    table = rc.DecisionTable(cells, rng.integers(0, 3, shape[0]), nominal="all")
    options = {"n_subsets": 3, "subset_size": shape[1] - 1, "n_rows": n_rows}
    assert_array_equal(
        ranking.random_reducts(table, cutoff=None, **options).scores,
        reference.random_reducts(table, **options),
    )


@pytest.mark.kernel
def test_the_trees_of_weka(shared):
    cases = json.loads(
        gzip.decompress((shared / "expected" / "mcfs" / "trees.json.gz").read_bytes())
    )
    for number, case in enumerate(cases):
        cells, n = np.array(case["X"] + case["X_test"], dtype=float), len(case["y"])
        columns = [
            Column(j, "nominal", np.nan_to_num(x, nan=k).astype("u1"), np.arange(k), True)
            if k
            else Column(j, "numeric", x.copy(), None, True)
            for j, (x, k) in enumerate(zip(cells.T, case["n_levels"], strict=True))
        ]
        labels, at = np.resize(case["y"], len(cells)).astype("i4"), np.arange(500, dtype="i4")
        forest = trees.Forest(trees.describe(columns, 500 if number % 2 else 1), 500, 1)
        splits, predicted = forest.one_tree(
            labels, case["n_classes"], at[: len(columns)], at[:n], at[n : len(cells)]
        )
        assert_allclose(np.ravel(splits), np.ravel(case["splits"]), atol=1e-5)
        assert predicted == case["predicted"]
        if number % 40 == 39:
            attributes = [
                c45.Attribute(j, list(range(k)) or None, 1e-5)
                for j, k in enumerate(case["n_levels"])
            ]
            tree = c45.build_tree(
                list(map(c45.Row, case["X"], case["y"])), attributes, case["n_classes"]
            )
            assert [c45.predict(tree, row) for row in case["X_test"]] == predicted


@pytest.mark.parametrize("name", ["golub", "colon"])
def test_agreement_with_rmcfs(shared, name):
    scores = ranking.mcfs(
        rc.read_table(shared / "data" / "wide" / f"{name}.csv.gz"), cutoff=None
    ).scores
    theirs = (
        pd.read_csv(shared / "expected" / "mcfs" / f"{name}.csv")[["run_1", "run_2"]]
        .mean(axis=1)
        .to_numpy()
    )
    top = np.argsort(-theirs)[:200]
    assert np.corrcoef(scores, theirs)[0, 1] >= 0.99
    assert stats.spearmanr(scores[top], theirs[top]).statistic >= 0.93
    assert scores.sum() == pytest.approx(theirs.sum(), rel=0.03)


def test_mcfs_keeps_exactly_the_planted_flags(shared):
    found = ranking.mcfs(rc.read_table(shared / "data" / "wide" / "planted.csv.gz"))
    assert sorted(found.selected) == ["A1", "A2", "B1", "B2", "C1", "C2"]


@pytest.mark.parametrize("method", METHODS)
def test_the_default_cutoff_is_a_five_percent_test(method):
    runs = [method(noise(30, 40, seed), n_subsets=40, random_state=seed) for seed in range(200)]
    assert 2 <= sum(bool(run.selected) for run in runs) <= 20
    assert all("shuffled classes" in run.reason for run in runs if not run.selected)


@pytest.mark.parametrize("method", METHODS)
def test_replicates_do_not_pass_for_evidence(method):
    def replicated(seed, **options):
        rng = np.random.default_rng(seed)
        cells = np.repeat(rng.normal(size=(12, 30)), 5, axis=0) + rng.normal(0, 0.01, (60, 30))
        return rc.DecisionTable(cells, np.repeat(np.arange(12) % 2, 5), **options)

    def n_selecting(**options):
        return sum(
            bool(method(replicated(seed, **options), n_subsets=30).selected) for seed in range(30)
        )

    assert n_selecting(groups=np.repeat(np.arange(12), 5)) <= 5
    assert n_selecting() >= 20


@pytest.fixture(scope="module")
def planted():
    rng = np.random.default_rng(0)
    cells, labels = rng.normal(size=(90, 200)), np.arange(90) % 3
    cells[:, 100:103] += 4 * np.eye(3)[labels]
    return rc.DecisionTable(cells, labels)


@pytest.mark.parametrize("cutoff", ranking.cutoffs.CUTOFFS)
@pytest.mark.parametrize("method", METHODS)
def test_cutoffs_keep_the_signal_and_threads_change_no_bit(planted, method, cutoff):
    one, three = (method(planted, n_subsets=200, cutoff=cutoff, n_threads=n) for n in (1, 3))
    assert set(one.selected[:3]) == {"x100", "x101", "x102"}
    assert len(one.selected) <= (3 if cutoff == "permutation" else 100)
    pd.testing.assert_frame_equal(one.to_frame(), three.to_frame(), check_exact=True)
    pd.testing.assert_frame_equal(one.convergence, three.convergence, check_exact=True)


@pytest.mark.parametrize(
    ("discretization", "n_rows"),
    [("mdl", None), ("chimerge", 60), ("max_discernibility", None), ("equal_width", None)],
)
def test_other_discretizations(planted, discretization, n_rows):
    found = ranking.random_reducts(
        planted, n_subsets=60, subset_size=30, n_rows=n_rows, discretization=discretization
    )
    assert set(found.selected) == {"x100", "x101", "x102"}


@pytest.mark.parametrize("method", METHODS)
def test_column_order_gives_no_advantage(method):
    column = np.random.default_rng(0).normal(size=40)
    table = rc.DecisionTable(np.tile(column[:, None], 6), column > 0)
    scores = method(table, n_subsets=3000, subset_size=4, cutoff=None).scores
    assert_allclose(scores, scores.mean(), rtol=0.12)


@given(mixed_tables(), st.sampled_from([8, 20, 500]), st.booleans())
def test_subtables_are_stratified_and_keep_groups_together(table, max_rows, balanced):
    labels, groups = table._labels, table.groups
    sampler = sampling.Design(3, max_rows, 66, balanced).sampler(6, labels, groups, 0, 1)
    for attributes, train, test in sampler.subtables(7, 3):
        assert len(set(attributes)) == 3
        assert (
            len({*train, *test})
            == len(train + test)
            <= max(max_rows, balanced * sampling.LEAST_BALANCED * len(table.classes))
        )
        if groups is not None:
            assert not set(groups[train]) & set(groups[test])
            continue
        drawn, trained = (
            np.bincount(labels[rows], minlength=len(table.classes))
            for rows in (train + test, train)
        )
        assert_array_equal(trained, drawn * 66 // 100)
        assert (
            drawn.max() <= max(drawn.min(), sampling.ENOUGH_BALANCED)
            if balanced
            else drawn.sum() == min(len(table), max_rows)
        )


def test_shuffled_classes_follow_the_groups():
    labels, groups = np.array([0, 0, 1, 1, 2, 2, 0, 1]), np.array([0, 0, 1, 1, 2, 2, 3, 3])
    rng = np.random.default_rng(0)
    seen = {tuple(sampling.shuffled_labels(labels, groups, rng)) for _ in range(300)}
    assert len(seen) == 12
    assert all(s[0:6:2] == s[1:6:2] and sorted(s[6:]) == [0, 1] for s in seen)


@given(st.lists(st.integers(0, 30), max_size=25), st.integers(1, 3))
def test_cutoffs_on_scores_equal_the_reference(scores, repeats):
    assert ranking.fast_cutoff(scores, repeats=repeats) == reference.fast_cutoff(
        scores, repeats=repeats
    )
    assert ranking.two_means_cutoff(scores) == reference.two_means_cutoff(scores)


@pytest.mark.parametrize("method", METHODS)
def test_odd_tables(method):
    labels = [0, 1] * 10 + [2]
    columns = {"same": [1.5] * 21, "none": [np.nan] * 21, "no word": [None] * 21, "good": labels}
    found = method(rc.DecisionTable(columns, labels), subset_size=99)
    assert (found.selected, found.scores[:3].tolist()) == (["good"], [0, 0, 0])
    assert "every score is 0" in method(rc.DecisionTable({"same": [1, 1]}, [0, 1])).reason
    with pytest.raises(ValueError, match="two classes are needed"):
        method(rc.DecisionTable(columns, [0] * 21))
    with pytest.raises(ValueError, match="cut by mdl"):
        method(rc.discretize(noise(30, 3), method="mdl"))
    with pytest.raises(ValueError, match="no p-value can reach"):
        method(noise(30, 3), n_permutations=10)


def test_the_result(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)), columns=["=SUM(A1)", "<b>\x01", "noise"])
    table = rc.DecisionTable(frame, (frame.iloc[:, :2] > 0).all(axis=1))
    calls = []
    found = pickle.loads(
        pickle.dumps(ranking.mcfs(table, progress=lambda *call: calls.append(call)))
    )
    assert calls[-1] == ("subsets", 21 * 150, 21 * 150)
    assert sorted(found) == sorted(frame.columns[found.support]) == ["<b>\x01", "=SUM(A1)"]
    assert found.confusion.to_numpy().sum() == 750 * (
        200 - (np.bincount(table.y.astype(int)) * 66 // 100).sum()
    )
    assert found.convergence["n_subsets"].iloc[-1] == 150

    found.to_csv(tmp_path / "ranking.csv")
    written = pd.read_csv(tmp_path / "ranking.csv", index_col=0)
    assert written.loc["'=SUM(A1)", "pvalue"] == pytest.approx(1 / 21)
    found.interdependencies.to_graphml(tmp_path / "graph.graphml", found.selected)
    graph = ElementTree.parse(tmp_path / "graph.graphml")
    assert {data.text for data in graph.iterfind(".//{*}data[@key='label']")} == {
        "=SUM(A1)",
        "<b>\ufffd",
    }
    assert len(graph.findall(".//{*}edge")) == 2
    assert {path.name for path in tmp_path.iterdir()} == {"ranking.csv", "graph.graphml"}
    with pytest.raises(ValueError, match="cutoff=None"):
        _ = ranking.mcfs(table, cutoff=None).selected


def three_shifted(seed):
    labels, cells = np.arange(200) % 2, np.random.default_rng(seed).normal(size=(200, 31))
    cells[:, :3] += 3 * labels[:, None]
    return cells, labels


def test_balancing_survives_a_class_of_one_row():
    cells, labels = three_shifted(0)
    labels[0] = 2
    found = rc.ranking.mcfs(rc.DecisionTable(cells, labels), balance=True, cutoff=None)
    assert sorted(found.order[:3]) == ["x0", "x1", "x2"]


@pytest.mark.parametrize("seed", range(6))
def test_subtables_differ_when_they_hold_most_attributes(seed):
    found = rc.ranking.random_reducts(rc.DecisionTable(*three_shifted(seed)), cutoff=None)
    assert found.to_frame()["score"].drop(["x0", "x1", "x2"]).max() < 0.7
