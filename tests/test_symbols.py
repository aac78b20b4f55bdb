"""Columns of Python objects, and numbers that are taken as symbols."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import contents, generators

import roughcore as rc


def column_of(X, **options):
    return rc.DecisionTable(X, np.arange(len(X)) % 2, **options)._columns[0]


@pytest.mark.kernel
@given(
    rng=generators(),
    letters=st.sampled_from(["ab", "a\0b", "?zé\uffff\U0001f600", "a\ud800"]),
    stem=st.text("xé", max_size=20),
)
def test_many_texts_are_sorted_as_python_does(rng, letters, stem):
    picks = rng.integers(len(letters), size=(200, 16)).tolist()
    endings = ["".join(letters[k] for k in row[: n % 17]) for n, row in enumerate(picks)]
    cells = [stem * (n % 3) + ending for n, ending in enumerate(endings)] + [0.5][: len(stem) % 2]
    words = pd.Index(list(dict.fromkeys(cells)), dtype=object)
    frame = pd.DataFrame({0: pd.Categorical.from_codes(range(len(words)), words)})
    column = column_of(frame, nominal="all")
    assert column.levels.tolist() == [word for word in words if word not in ("", "?")]
    if {"\0", "\ud800"}.isdisjoint(letters):  # pandas cannot tell these texts apart
        column = column_of([[cell] for cell in cells], nominal="all")
        assert column.levels.tolist() == sorted(set(cells) - {"", "?"}, key=str)
        assert column.values().tolist() == [None if c in ("", "?") else c for c in cells]


def test_many_texts_that_differ_only_in_blanks_are_one():
    lines = [f'"{" " * (n % 3)}a long word, {n % 100}",{n % 2}\n' for n in range(600)]
    column = rc.read_table(io.StringIO("".join(["word,y\n", *lines])))._columns[0]
    assert column.levels.tolist() == sorted(f"a long word, {n}" for n in range(100))
    assert column.values().tolist() == [f"a long word, {n % 100}" for n in range(600)]


@pytest.mark.kernel
@given(rng=generators(), n_rows=st.sampled_from([5, 600]))
def test_numbers_among_objects_equal_those_of_a_frame(rng, n_rows):
    frame = pd.DataFrame(
        {
            "x0": rng.integers(-3, 3, n_rows),
            "x1": rng.normal(size=n_rows),
            "x2": np.append(rng.integers(0, 2, n_rows - 1), np.nan),
            "x3": rng.choice(["a", "b"], n_rows),
        }
    )
    y, rows = np.arange(n_rows) % 2, frame.astype(object).replace(np.nan, None)
    expected = rc.DecisionTable(frame, y)
    for X in (rows, rows.to_numpy().tolist()):
        table = rc.DecisionTable(X, y)
        assert contents(table) == contents(expected)
        assert table._columns[0].levels.dtype == np.int64


@pytest.mark.parametrize("cells", [[True, False], [2**53 + 1, 2**53], [2**70, 1]])
def test_flags_and_huge_integers_are_symbols(cells):
    column = column_of([[cell] for cell in cells])
    assert (column.kind, column.values().tolist()) == ("nominal", cells)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        ("1.5|2.50|1.5", [1.5, 2.5]),
        ('1.5|"1.5"|1.5 |NA|?|null', [1.5]),
        ("250.1|250.10|3|?", ["250.1", "250.10", "3"]),
        ("2|2.0|NA", ["2", "2.0", "NA"]),
        ("-9007199254740993|1", ["-9007199254740993", "1"]),
    ],
)
def test_nominal_numbers_keep_their_text_only_where_it_tells_them_apart(cells, levels):
    lines = [f"{cell},0.5,{n % 2}\n" for n, cell in enumerate(cells.split("|"))]
    table = rc.read_table(io.StringIO("".join(["u,v,y\n", *lines])), nominal="all", header=True)
    assert [column.levels.tolist() for column in table._columns] == [levels, [0.5]]


@pytest.mark.parametrize("make", [np.array, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("base", [0, 2**60])
def test_rules_find_their_few_columns_among_many(make, base):
    X = np.random.default_rng(0).integers(0, 5, (300, 40)) + base
    y = (X[:, 31] - base > 2) + (X[:, 7] == base) * 2
    table = rc.DecisionTable(make(X), y)
    rules = rc.rules.induce(table)
    assert len(rules.attributes) == 2
    assert np.array_equal(rules.predict(make(X)), y)
    assert np.array_equal(rules.predict(table), y)
