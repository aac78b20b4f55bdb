import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from tables import THREADS, contents, generators

import roughcore as rc
from roughcore._kernels.intervals import assign_intervals
from roughcore.estimators import Discretizer

METHODS = ["equal_frequency", "equal_width", "mdl", "chimerge", "max_discernibility"]
WEKA = Path("/usr/share/java/weka.jar")


@st.composite
def numeric_tables(draw):
    rng = draw(generators())
    labels = rng.integers(0, rng.integers(1, 5), rng.integers(1, 60))
    cells = rng.normal(size=(len(labels), 4)) + labels[:, None] * rng.choice([0, 1, 4], 4)
    cells = cells.round(draw(st.sampled_from([0, 1, 8])))
    cells[rng.random(cells.shape) < draw(st.sampled_from([0, 0.2, 0.95]))] = np.nan
    cells[:, 3] = rng.integers(0, 2, len(labels))
    return rc.DecisionTable(cells, labels, numeric=[0, 1, 2])


@pytest.mark.kernel
@pytest.mark.parametrize("method", METHODS)
@given(table=numeric_tables(), n_bins=st.sampled_from([None, 2, 7, 40]), n_threads=THREADS)
def test_cuts_equal_the_reference(method, table, n_bins, n_threads):
    options = {"method": method, "attributes": [0, 1, 2]}
    if method not in ("mdl", "max_discernibility"):
        options["n_bins"] = n_bins
    found = rc.discretize(table, n_threads=n_threads, **options)
    assert dict(found.cuts.items()).keys() == {"x0", "x1", "x2"}
    assert found.cuts == rc.reference.discretize(table, **options).cuts
    for (name, cuts), column in zip(found.cuts.items(), found._columns, strict=False):
        values = table.to_frame()[name].to_numpy()
        expected = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))
        assert_array_equal(column.data, expected)


@pytest.mark.parametrize("method", METHODS)
def test_large_tables_agree_across_threads_and_row_orders(method):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3, 30_000)
    cells = (rng.normal(size=(len(labels), 6)) + labels[:, None]).round(2)
    table, order = rc.DecisionTable(cells, labels), rng.permutation(len(labels))
    one = rc.discretize(table, method=method, n_threads=1)
    shuffled = rc.DecisionTable(cells[order], labels[order])
    assert rc.discretize(shuffled, method=method, n_threads=3).cuts == one.cuts
    assert one.cuts.supervised == (method in METHODS[2:])
    if method == "max_discernibility":
        assert rc.classical.positive_region(one).all()


@pytest.mark.kernel
@pytest.mark.parametrize("n_classes", [2, 3, 12])
@pytest.mark.parametrize("options", [{}, {"n_bins": 3}, {"n_bins": 30, "significance": 1}])
def test_chimerge_through_many_ties(n_classes, options):
    rng = np.random.default_rng(n_classes)
    table = rc.DecisionTable(rng.normal(size=(70, 1)).round(2), rng.integers(0, n_classes, 70))
    found = rc.discretize(table, method="chimerge", **options)
    assert found.cuts == rc.reference.discretize(table, method="chimerge", **options).cuts


@pytest.mark.kernel
@given(
    rng=generators(),
    dtype=st.sampled_from([*"bBhHiIqQefd", ">f8", ">i4"]),
    order=st.sampled_from("CF"),
    n_rows=st.sampled_from([1, 300, 2100, 34_000]),
    n_threads=THREADS,
)
def test_numbers_of_any_type_find_their_intervals(rng, dtype, order, n_rows, n_threads):
    cells = (rng.integers(0, 128, (n_rows, 3)) - 20 * (dtype not in "BHIQ")).astype(dtype, order)
    if cells.dtype.kind == "f":
        cells[:, 0] /= 4
        cells[rng.integers(n_rows), 1:] = np.nan, -np.inf
    cuts = [np.unique(rng.integers(-30, 200, n)) / 2 for n in rng.choice([0, 3, 10, 60], 3)]
    codes, has_missing, has_infinite = assign_intervals(list(cells.T), cuts, n_threads)
    for found, values, points in zip(codes, cells.T, cuts, strict=True):
        expected = np.where(np.isnan(values), len(points) + 1, points.searchsorted(values))
        assert_array_equal(found, expected)
    assert_array_equal(has_missing, np.isnan(cells).any(axis=0))
    assert_array_equal(has_infinite, np.isinf(cells).any(axis=0))


def test_some_rows_of_a_cut_table_keep_its_intervals():
    values = np.arange(100) / 4
    table = rc.discretize(rc.DecisionTable(values[:, None], np.arange(100) // 25))
    rules = rc.rules.induce(table.take(slice(30, None)))
    assert_array_equal(rules.predict(values[30:, None]), table.y[30:])


def test_intervals_are_ordered_categories():
    frame = pd.DataFrame({"v": [9.5, 100.5, -3.5, 20.5], "word": list("abab")})
    table = rc.discretize(rc.DecisionTable(frame, [0, 0, 1, 1]))
    model = Discretizer(encode="interval").set_output(transform="pandas")
    again = pickle.loads(pickle.dumps(table)).to_frame()
    for cut in (again, table.cuts.apply(frame), model.fit_transform(frame)):
        assert (cut["v"] > "(3, 15]").tolist() == [False, True, False, True]
    assert not again["word"].cat.ordered


@pytest.mark.parametrize("attributes", [[2, 0, 1], [2, 0]])
def test_a_discretizer_keeps_the_order_of_the_columns(attributes):
    X = np.random.default_rng(0).normal(size=(50, 3)) + np.array([0, 10, 20])
    model = Discretizer(attributes=attributes).fit(X)
    expected = X.copy()
    for j in attributes:
        expected[:, j] = model.cuts_[f"x{j}"].searchsorted(X[:, j])
    assert_array_equal(model.transform(X), expected)
    X[7, 0] = np.inf
    with pytest.raises(ValueError, match="'x0' has an infinite value in row 7"):
        model.transform(X)


def test_many_intervals_widen_their_codes():
    values = np.append(np.arange(999) / 2, np.nan)
    table = rc.discretize(rc.DecisionTable(values[:, None], np.arange(1000) % 2), n_bins=333)
    assert_array_equal(table._columns[0].data, np.append(np.arange(999) // 3, 333))


def test_cuts_apply_to_new_rows():
    train = pd.DataFrame({"age": [10.5, 20.5, 30.5, 40.5], "city": list("xyxy")})
    table = rc.discretize(rc.DecisionTable(train, [0, 0, 1, 1]), n_bins=2)
    assert repr(table.cuts).splitlines()[1] == "  age: (-inf, 25.5], (25.5, inf)"
    new = pd.DataFrame({"city": list("xxz"), "age": [25.5, None, 99]}, index=[7, 8, 9])
    cut = pickle.loads(pickle.dumps(table.cuts)).apply(new)
    assert cut["age"].cat.codes.to_dict() == {7: 0, 8: -1, 9: 1}
    assert cut["city"].tolist() == list("xxz")
    assert contents(table.cuts.apply(rc.DecisionTable(train, [0, 0, 1, 1]))) == contents(table)
    assert list(table.select("city").cuts) == []
    unknown = rc.DecisionTable({"age": [None], "city": ["x"]}, [0])
    assert table.cuts.apply(unknown).to_frame()["age"].isna().all()
    assert table.cuts.apply({"age": 30})["age"].tolist() == ["(25.5, inf)"]
    with pytest.raises(ValueError, match="no rows"):
        table.cuts.apply(new[:0])
    with pytest.raises(ValueError, match="lack these columns, which have cuts: 'age'"):
        table.cuts.apply(new[["city"]])


def test_a_column_that_stands_twice_is_never_in_the_core(examples):
    frame = pd.read_csv(examples / "wine.csv")[["c1", "c7", "c10", "class"]]
    assert "c7" in rc.classical.core(rc.discretize(rc.DecisionTable(frame, "class")))
    twice = rc.discretize(rc.DecisionTable(frame.assign(again=frame["c7"]), "class"))
    assert not {"c7", "again"} & set(rc.classical.core(twice))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kmeans"}, "method must be one of"),
        ({"n_bins": 1}, "n_bins must be at least 2"),
        ({"method": "mdl", "n_bins": 3}, "leave out n_bins"),
        ({"attributes": "word"}, "'word' holds symbols"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        rc.discretize(rc.DecisionTable({"word": ["a", "b"], "v": [0.1, 0.2]}, [0, 1]), **options)


@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="Weka is not installed")
@pytest.mark.parametrize("name", ["wine", "wdbc", "sonar"])
def test_mdl_agrees_with_weka(shared, name):
    path = shared / "data" / "numeric" / f"{name}.csv"
    program = Path(__file__).parent.parent / "bench" / "peers" / "WekaCuts.java"
    output = subprocess.check_output(["java", "-cp", WEKA, program, path, "1"], text=True)
    cuts = rc.discretize(rc.read_table(path), method="mdl").cuts
    for points, line in zip(cuts.values(), output.splitlines()[1:], strict=True):
        assert_allclose(points, np.array(line.split(), dtype=float), rtol=1e-12)
