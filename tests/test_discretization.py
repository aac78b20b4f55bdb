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
