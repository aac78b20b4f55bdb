"""Two executor processes of one core each, against two local threads."""

import sys
import time
from pathlib import Path

import numpy as np
import pytest
from bench_ranking import wide_table

from roughcore import ranking

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import spark_cluster


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    spark_cluster.skip_without_spark()
    folder = tmp_path_factory.mktemp("demo")
    spark_cluster.write_demo(folder)
    return folder


def test_a_long_job(compare):
    table = wide_table()
    with spark_cluster.cluster() as spark:
        there = compare.ours(
            "MCFS on Spark, 190 x 22,227, 5,000 subsets, default cutoff",
            lambda: ranking.mcfs(table, n_subsets=5000, spark=spark),
            1 / 1.25,
            once=True,
        )
    here = compare.peer(
        "the same on two threads", lambda: ranking.mcfs(table, n_subsets=5000, n_threads=2), most=1
    )
    assert np.array_equal(there.scores, here.scores)
    assert np.array_equal(there.pvalues, here.pvalues)


def test_a_million_rows_from_parquet(compare, demo):
    """Prints the rates behind the cost model in docs/spark.md."""
    ends = {}

    def rank():
        ends["start"] = time.perf_counter()
        return ranking.random_reducts(
            spark.read.parquet(str(demo)),
            decision="y",
            n_subsets=10_240,
            n_rows=1024,
            cutoff=None,
            progress=lambda what, *_: ends.update({what: time.perf_counter()}),
        )

    with spark_cluster.cluster() as spark:
        found = compare.ours(
            "Random Reducts on Spark, 1,048,576 x 512, from Parquet", rank, once=True
        )
    assert set(found.order[:10]) == spark_cluster.RELEVANT
    compare.timed("Spark on 40 cores, as published", 65 * 60)
    marks = [ends[what] for what in ("start", "tasks of reading", "tasks of sampling", "subtables")]
    reading, sampling, reducing = 2 * np.diff(marks)
    print(
        f"\nfor one core and second: {2**29 / reading / 1e6:.0f} million cells read, "
        f"{2**29 / sampling / 1e6:.0f} MB sampled, {10_240 / reducing:.0f} subtables"
    )
