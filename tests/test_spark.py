"""On executor processes that these tests start. What needs none is in test_spark_parts.py."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import spark_cluster
from pyarrow import parquet
from typer.testing import CliRunner

import roughcore as rc
from roughcore.cli import app
from roughcore.ranking import SparkTable, mcfs, random_reducts, read_spark_table
from roughcore.ranking.spark import blocks, mounted, shares

# pyspark leaves its sockets to the garbage collector.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning",
    "ignore:distutils Version",
    "ignore:PySpark does not yet fully support pandas",
)


def test_the_demo_shape_under_spark_submit(tmp_path):
    spark_cluster.skip_without_spark()
    spark_cluster.write_demo(tmp_path)
    options = ["--method", "random_reducts", "--subsets", 1024, "--rows", 1024, "--cutoff", "none"]
    found, (megabytes, _) = spark_cluster.submit(tmp_path, tmp_path, *options)
    assert {row["attribute"] for row in found["ranking"][:10]} == spark_cluster.RELEVANT
    assert megabytes < 500


@pytest.fixture(scope="module")
def spark():
    with spark_cluster.cluster(is_timed=False) as session:
        yield session


@pytest.fixture(scope="module")
def rows():
    rng, n = np.random.default_rng(0), 1500
    labels = np.arange(n) % 3
    columns = {
        "serial": np.arange(n) + 7,
        "name": [f"row-{i}" for i in range(n)],
        "a.b `c`": (rng.normal(size=n) + 2 * (labels == 0)).round(3),
        "word": np.where((labels == 1) ^ (rng.random(n) < 0.1), "tak", "żółć"),
        "gaps": np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n).round(2)),
        "grade": rng.integers(1, 6, n),
        "zip": [f"{code:03}" for code in rng.integers(40, 160, n)],
        **{f"noise{j}": rng.integers(0, 200, n) for j in range(6)},
    }
    return pd.DataFrame(columns | {"class": np.array(["x", "y", "z"])[labels]})


@pytest.fixture(scope="module")
def table(rows):
    return rc.DecisionTable(rows, "class", groups=np.arange(len(rows)) // 2)


@pytest.fixture(scope="module")
def frame(spark, rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "rows.parquet"
    parquet.write_table(pa.table(rows), path)
    return spark.read.parquet(str(path))


@pytest.fixture(scope="module")
def spread(frame):
    with SparkTable(frame, "class") as opened:
        yield opened


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)
    monkeypatch.setattr(blocks, "BUCKET_BYTES", 30_000)


def assert_same(first, second):
    def views(found):
        frames = [found.to_frame(), found.convergence, pd.DataFrame(found.n_subsets)]
        if found.method == "mcfs":
            frames += [found.confusion, found.interdependencies.to_frame()]
        return frames

    for one, other in zip(views(first), views(second), strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


def n_running(spark):
    return len(spark.sparkContext.statusTracker().getActiveJobsIds())


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (mcfs, {}),
        (mcfs, {"cutoff": "contrast", "balance": True}),
        (random_reducts, {}),
        (random_reducts, {"discretization": "chimerge", "n_rows": 60, "cutoff": "contrast"}),
    ],
)
def test_the_result_is_that_of_a_local_run(spark, table, method, options, monkeypatch):
    sent, broadcast = [], spark.sparkContext.broadcast
    monkeypatch.setattr(
        spark.sparkContext, "broadcast", lambda value: sent.append(value) or broadcast(value)
    )
    calls = []
    found = method(table, n_subsets=47, spark=spark, progress=lambda *c: calls.append(c), **options)
    assert_same(found, method(table, n_subsets=47, **options))
    assert calls[-1][1] == calls[-1][2]
    assert sum(hasattr(value, "table") for value in sent) == 1


def test_many_sums_are_added_on_the_cluster_and_in_waves(spark, table, monkeypatch):
    monkeypatch.setattr(shares, "DRIVER_BYTES", 3400)
    options = {"n_subsets": 9, "n_permutations": 3, "alpha": 0.25}
    wide = rc.DecisionTable(np.tile(table.to_frame()[["gaps", "grade"]][:90], 53), table.y[:90])
    assert_same(mcfs(wide, spark=spark, **options), mcfs(wide, **options))


def test_a_dataframe_follows_the_rules_for_columns(spread, table):
    for fact in ("attributes", "kinds", "continuous", "shape", "notes", "decision"):
        assert getattr(spread, fact) == getattr(table, fact)
    assert spread.classes.tolist() == table.classes.tolist()


@pytest.mark.usefixtures("small_blocks")
def test_the_same_rows_give_the_same_ranking_in_any_order_and_format(spark, spread, rows, tmp_path):
    options = {"n_subsets": 40, "subset_size": 5, "n_rows": 250}
    found = mcfs(spread, **options)
    assert sorted(found.selected[:2]) == ["a.b `c`", "word"]
    assert found.n_subsets.sum() == 40 * 5

    shuffled = rows.sample(frac=1, random_state=0)
    for name, part in (("a.csv", shuffled[:400]), ("b.csv.gz", shuffled[400:])):
        part.to_csv(tmp_path / name, sep=";", decimal=",", na_rep="NA", lineterminator="\r\n")
    flags = ["--subsets", "40", "--subset-size", "5", "--rows", "250", "--spark", "auto", "--json"]
    result = CliRunner().invoke(app, ["rank", str(tmp_path), *flags])
    assert "the cluster holds 1,500 rows of 11 attributes; 'class' is the" in result.stderr
    assert json.loads(result.stdout)["ranking"] == found.to_frame().reset_index().to_dict("records")


def test_parquet_that_tasks_read_themselves_gives_the_same(
    spark, spread, rows, tmp_path, monkeypatch
):
    monkeypatch.setattr(mounted, "PIECE_BYTES", 30_000)
    path = tmp_path / "a [1] 100%.parquet"
    rows.astype({"word": "category"}).to_parquet(path, row_group_size=400)
    options = {"n_subsets": 20, "subset_size": 4, "cutoff": None}
    with read_spark_table(spark, path) as table:
        assert "Python" in table._chunks.toDebugString().decode().splitlines()[0]
        assert_same(mcfs(table, **options), mcfs(spread, **options))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("options", [{}, {"cutoff": "contrast", "discretization": "equal_width"}])
def test_random_reducts_of_a_dataframe(spread, options):
    found = random_reducts(spread, n_subsets=60, subset_size=4, n_rows=250, **options)
    assert {"a.b `c`", "word"} <= set(found.selected)
    assert len(found.selected) <= (4 if options else 2)


def test_a_small_file_is_ranked_as_without_spark(spark, examples):
    command = ["rank", str(examples / "wine.csv"), "--subsets", "30", "--cutoff", "fast"]
    there, here = (CliRunner().invoke(app, command + more) for more in (["--spark", "auto"], []))
    assert (there.exit_code, there.stdout) == (0, here.stdout)


def test_refusals(spark, frame, table, tmp_path):
    with pytest.raises(TypeError, match="classes with decision="):
        mcfs(frame)
    with pytest.raises(ValueError, match="did you mean 'class'"):
        mcfs(frame, decision="clas")
    with pytest.raises(ValueError, match=r"(?s)'day' holds dates.*SparkTable\(frame"):
        mcfs(frame.selectExpr("current_date() as day", "class"), decision="class")
    with pytest.raises(TypeError, match="'list' holds values of type array"):
        mcfs(frame.selectExpr("array(grade) as list", "class"), decision="class")
    with pytest.raises(ValueError, match="it has no rows"):
        mcfs(frame.limit(0), decision="class")
    with pytest.raises(ValueError, match="'id' is named like an id"):
        mcfs(frame.selectExpr("2 * serial as id", "class"), decision="class")
    with pytest.raises(ValueError, match="a process can have only one"):
        mcfs(table, spark="local[1]")
    with pytest.raises(OSError, match="does not exist"):
        read_spark_table(spark, tmp_path / "absent.csv")


def test_an_error_in_a_task_is_raised_as_it_was(spark, tmp_path):
    (tmp_path / "torn.csv").write_text("a,b,class\n" + "1,2,x\n3,4,y\n" * 100 + "5,y\n")
    with pytest.raises(ValueError, match=r"^a line has 2 cells where the table has 3") as caught:
        read_spark_table(spark, tmp_path / "torn.csv")
    assert "in split_lines" in caught.value.__notes__[0]


def test_executors_need_the_same_roughcore(spark, table, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(rc, "__version__", "99")
        with pytest.raises(ImportError, match=r"has roughcore \d.*driver has 99; .*--archives"):
            mcfs(table, spark=spark)
    (tmp_path / "roughcore.py").write_text("raise ModuleNotFoundError('it is not installed')")
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\nPYTHONPATH="{tmp_path}:$PYTHONPATH" exec "{sys.executable}" "$@"'
    )
    python.chmod(0o755)
    monkeypatch.setattr(spark.sparkContext, "pythonExec", str(python))
    with pytest.raises(ImportError, match=r"cannot import roughcore .*PYSPARK_PYTHON"):
        mcfs(table, spark=spark)


def test_a_task_uses_only_its_cores(spark, monkeypatch):
    from functools import partial

    from roughcore._common.threads import resolve_threads
    from roughcore.ranking.spark.jobs import task

    monkeypatch.setitem(spark.sparkContext.environment, "OMP_NUM_THREADS", "8")
    defaults = spark.sparkContext.parallelize([None], 1)
    assert defaults.mapPartitions(task(partial(map, resolve_threads))).collect() == [1]


def test_ctrl_c_cancels_the_job(spark, table):
    def interrupt(what, done, total):
        if what == "subsets" and n_running(spark):
            signal.raise_signal(signal.SIGINT)

    # Spark's own handler would cancel every job, and so hide a failure to cancel this one.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            mcfs(table, n_subsets=10**6, spark=spark, progress=interrupt)
    finally:
        signal.signal(signal.SIGINT, before)
    deadline = time.monotonic() + 20
    while n_running(spark) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not n_running(spark)


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="finds the executor in /proc")
@pytest.mark.usefixtures("small_blocks")
def test_killing_an_executor_changes_nothing(spark, table, spread):
    def executor(_):
        """A Python worker is a child of a daemon, which is a child of the executor."""
        return int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])

    def killing_midway(source, **options):
        (pid,) = spark.sparkContext.parallelize([0], 1).map(executor).collect()
        assert spark.sparkContext.applicationId in Path(f"/proc/{pid}/cmdline").read_text()
        alive = [pid]

        def kill(what, done, total):
            if what == "subsets" and 0 < done < total and n_running(spark) and alive:
                os.kill(alive.pop(), signal.SIGKILL)

        found = mcfs(source, progress=kill, **options)
        assert not alive
        return found

    options = {"n_subsets": 80, "subset_size": 11, "n_rows": 250}
    expected = mcfs(spread, **options)
    assert_same(killing_midway(spread, **options), expected)
    assert_same(killing_midway(table, spark=spark, **options), mcfs(table, **options))
