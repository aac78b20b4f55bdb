"""What the executors and the driver compute, called directly, so that it needs no Spark."""

import functools
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import generators
from threadpoolctl import threadpool_limits
from typer.testing import CliRunner

import roughcore as rc
from roughcore.cli import app, spark_input
from roughcore.ranking.sampling import Design
from roughcore.ranking.spark import blocks, chunks, dealing, files, shares
from roughcore.ranking.spark.coding import Rules
from roughcore.ranking.spark.dealing import Deal, Layout
from roughcore.ranking.trees import Trees


def read(parts, from_file=False):
    """The chunks of each Arrow table, and the layout that all agree on. The last column decides."""
    names = parts[0].column_names
    forms = ["text" if "string" in str(field.type) else "numbers" for field in parts[0].schema]
    forms[-1], last = "symbols", len(names) - 1
    stored = [
        [(batch[0][0].as_py(),) for batch in chunks.pack(None, [], forms, ".", part.to_batches())]
        for part in parts
    ]
    surveys = (next(chunks.survey(list(range(len(names))), False, rows)) for rows in stored)
    n_rows, tallies = functools.reduce(chunks.merged, surveys)
    rules = Rules(n_rows, from_file, ".", [])
    codings = {j: rules.attribute(names[j], forms[j], None, tallies[j]) for j in range(last)}
    return stored, Layout(codings, rules.decision(names[last], tallies[last], False)[0])


def dealt(stored, layout, deal):
    def shuffled(pieces):
        pieces = list(pieces)
        return [[p for p in pieces if p[0] == key] for key in sorted({p[0] for p in pieces})]

    buckets = shuffled(piece for rows in stored for piece in deal.to_buckets(rows, layout))
    piles = shuffled(piece for bucket in buckets for piece in deal.to_blocks(bucket))
    return [table for pile in piles for _, table in deal.to_tables(pile, layout)]


def cells_of(table):
    columns = [column.values().tolist() for column in (*table._columns, table._parts.decision)]
    return [tuple(None if pd.isna(c) else c for c in row) for row in zip(*columns, strict=True)]


@given(generators(), st.integers(1, 4))
def test_blocks_hold_the_rows_of_the_local_table_however_they_were_stored(rng, n_piles):
    n = rng.integers(2, 150)
    signal = rng.normal(size=(6, n))
    signal[rng.random(signal.shape) < rng.choice([0, 0.2, 0.97])] = np.nan
    columns = {
        "real": signal[0],
        "single": signal[1].astype("f4"),
        "halves": (signal[2] * 2).round() / 2,
        "whole": (signal[3] * 300).round(),
        "byte": rng.integers(0, 256, n),
        "word": pa.array([None if x != x else "ab?"[int(x) % 3] for x in signal[4]], pa.string()),
        "class": rng.integers(0, 3, n),
    }
    rows = pa.table(columns).take(rng.integers(0, rng.choice([min(3, n), n]), n))
    local = rc.DecisionTable(rows, "class")

    def blocks_from(n_parts, n_buckets):
        parts = [rows.take(at) for at in np.array_split(rng.permutation(n), n_parts)]
        return dealt(*read(parts), Deal(5, n_buckets, np.full(3, n_piles), n_piles))

    one, other = blocks_from(1, 1), blocks_from(7, 3)
    assert list(map(cells_of, one)) == list(map(cells_of, other))
    assert Counter(row for block in one for row in cells_of(block)) == Counter(cells_of(local))
    assert (other[0].kinds, other[0].continuous) == (local.kinds, local.continuous)


def test_equal_rows_are_spread_over_the_blocks():
    rows = pa.table({"a": np.arange(4000) % 2, "class": np.arange(4000) % 2})
    found = dealt(*read([rows]), Deal(0, 2, np.array([10, 10]), 4))
    assert [np.bincount(block._labels).tolist() for block in found] == [[200, 200]] * 4


def test_rows_whose_hashes_collide_stay_apart(monkeypatch):
    monkeypatch.setattr(dealing, "_scrambled", lambda words: words & np.uint64(1))
    rows = pa.table({"a": np.arange(60) % 7, "class": np.arange(60) % 2})
    deal = Deal(0, 1, np.ones(2, int), 1)
    (one,), (other,) = (dealt(*read([part]), deal) for part in (rows, rows[::-1]))
    assert cells_of(one) == cells_of(other)
    assert Counter(cells_of(one)) == Counter(cells_of(rc.DecisionTable(rows, "class")))


@pytest.mark.parametrize(
    ("first", "second"), [([1, 2], [1, 3]), ([0.5, 2], [1, None]), (["a", "b"], ["a", "c"])]
)
def test_rows_that_change_between_readings_are_refused(first, second):
    (_, layout), (stored, _) = (read([pa.table({"a": a, "y": [0, 1]})]) for a in (first, second))
    with pytest.raises(ValueError, match="'a' has changed"):
        dealt(stored, layout, Deal(0, 1, np.ones(2, int), 1))


@pytest.mark.parametrize("balanced", [False, True])
def test_shuffling_within_blocks_is_a_five_percent_test(balanced):
    def selects(seed):
        cells = np.random.default_rng(seed).normal(size=(6, 240))
        rows = pa.table({f"a{j}": cells[j] for j in range(6)} | {"y": np.arange(240) % 5 == 0})
        tables = dealt(*read([rows]), Deal(seed, 1, np.array([6, 3] if balanced else [3, 3]), 3))
        trees = Trees(Design(3, 40, 66, balanced), seed, 2, 2, (1, 1, True))
        real = blocks.Job(trees, (), 3, [(0, 12)])

        def best(job):
            counts = np.zeros((len(job.runs), 12))
            shared = [(block, (share, 2)) for block in enumerate(tables) for share in range(2)]
            for (run, _), sums in job.add_up(shared):
                counts[run] += sums.counts
            assert (counts[:, 6:].sum(axis=1) == 12 * 3).all()
            return (counts[:, :6] / np.maximum(counts[:, 6:], 1)).max(axis=1)

        return best(real)[0] > best(real._replace(runs=range(19), seed=seed)).max()

    with threadpool_limits(1):
        assert 1 <= sum(map(selects, range(100))) <= 11


def test_the_plan():
    def plan(sizes, n_subsets, balanced=False):
        return blocks.plan(np.array(sizes), 512, Design(5, 500, 66, balanced), n_subsets, 5, 0)

    assert plan([600, 400], 1000).n_blocks == 1
    assert plan([10**9, 10**9], 1000).n_blocks == 39  # 2.5 million rows are drawn
    assert plan([10**9, 900], 1000, balanced=True).n_piles[1] == 1
    with pytest.raises(ValueError, match="lower n_rows="):
        blocks.plan(np.array([10**6] * 2), 10**5, Design(5, 60_000), 10, 1, 0)


NUMBERS = [str(number / 4) for number in range(300)]


@pytest.mark.parametrize(
    ("cells", "outcome"),
    [
        ([*NUMBERS, "NA", "", "?", "1,234.5", "+3"], "numeric"),
        (["1", "2", "3.0", "3", "n/a"] * 9, "numeric"),
        (["01", "02", "10"] * 9, "nominal"),
        (["1", "2", "many", "few"] * 900, "nominal"),
        (["1", "2"] * 9000 + ["two"], "holds numbers, but .* has 'two'"),
        ([*NUMBERS, "inf"], "infinite value"),
        (["2020-01-02", "2021-03-04"], "holds dates"),
        (["Yes", "yes", "no"], "differ only in letter case"),
    ],
)
def test_text_is_understood_as_in_a_local_file(cells, outcome, tmp_path):
    rows = pa.table({"a": cells, "class": ["xy"[i % 2] for i in range(len(cells))]})
    rows.to_pandas().to_csv(tmp_path / "t.csv", index=False, sep="\t")

    def there():
        parts = [rows[: len(rows) // 2], rows[len(rows) // 2 :]]
        return dealt(*read(parts, from_file=True), Deal(0, 1, np.ones(2, int), 1))[0]

    def here():
        return rc.read_table(tmp_path / "t.csv", header=True, decimal=".")

    if outcome in ("numeric", "nominal"):
        assert there().kinds == here().kinds == [outcome]
        assert Counter(cells_of(there())) == Counter(cells_of(here()))
        return
    for reading in (there, here):
        with pytest.raises(ValueError, match=outcome):
            reading()


@pytest.mark.parametrize(
    ("values", "labels", "message"),
    [
        ([1.0, np.inf, 2], [0, 1, 0], "'a' has an infinite value"),
        ([1, 2, 3], [0, np.nan, None], "'class' is missing in 2 rows"),
        ([1] * 50, np.arange(50) / 3, "looks continuous"),
        ([1] * 250_001, np.arange(250_001), "over 250,000 different values"),
    ],
)
def test_bad_columns(values, labels, message):
    with pytest.raises(ValueError, match=message):
        read([pa.table({"a": values, "class": labels})])


@pytest.mark.parametrize(
    ("lines", "separator"),
    [
        ([b"a,b", b'1, "x, y"', b"", b" , ", b"a,b", b" 2 ,z"], ","),
        ([b"1;x, y;", b"2;z;"], ";"),
        ([b' 1\t "x, y"', b"2   z "], " "),
    ],
)
def test_lines_are_split(lines, separator):
    cells = files.split_lines([b"a,b"], separator, 2, pa.chunked_array([lines]))
    assert cells.to_pydict() == {"0": ["1", "2"], "1": ["x, y", "z"]}


@pytest.mark.parametrize(
    ("lines", "message"),
    [([b"1,2,3"], "has 3 cells"), ([b'1,"x', b'y"'], "each row on one"), ([b"1,\xb3"], "UTF-8")],
)
def test_bad_lines(lines, message):
    with pytest.raises(ValueError, match=message):
        files.split_lines([], ",", 2, pa.chunked_array([lines]))


@given(st.integers(1, 10**10), st.floats(1e-6, 1e3), st.integers(1, 2000))
def test_tasks_cover_the_subsets(n_subsets, seconds, n_slots):
    sizes = shares.task_sizes(n_subsets, shares.Cost(seconds, 0), n_slots)
    assert sum(sizes) == n_subsets
    assert min(n_slots, n_subsets) / 2 <= len(sizes) <= shares.MOST_TASKS


def test_large_files_are_left_to_the_cluster(tmp_path, monkeypatch):
    monkeypatch.setattr(spark_input, "DRIVER_CELLS", 10)
    monkeypatch.setattr(spark_input, "DRIVER_TEXT_BYTES", 20)
    for n in (5, 6):
        frame = pd.DataFrame({"a": range(n), "b": range(n)})
        frame.to_parquet(tmp_path / "table")
        frame[1:].to_csv(tmp_path / "table.csv", index=False)
        for name in ("table", "table.csv"):
            assert spark_input._is_large(str(tmp_path / name)) == (n == 6)


def test_what_is_missing_is_named_with_its_remedy(examples, monkeypatch, tmp_path):
    def error(*flags, file=examples / "wine.csv"):
        result = CliRunner().invoke(app, ["rank", str(file), "--spark", *flags])
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        return result.stderr

    assert "'host:7077' is no Spark master" in error("host:7077")
    assert "--groups needs one file" in error("local", "--groups", "g", file=tmp_path)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pyspark", None)
        assert "pip install pyspark" in error("local")
    monkeypatch.setattr("roughcore.ranking.spark.session.require", lambda package: None)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "has none; install Java 17" in error("local")
    monkeypatch.delenv("JAVA_HOME")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "none on the PATH; install Java 17" in error("local")


def test_options_that_do_not_fit_the_table():
    table = rc.DecisionTable(np.eye(4), [0, 1, 0, 1])
    with pytest.raises(TypeError, match="decision= is for a Spark DataFrame"):
        rc.ranking.mcfs(table, decision="x0")
    with pytest.raises(TypeError, match="spark= takes a SparkSession"):
        rc.ranking.random_reducts(table, spark=True)
