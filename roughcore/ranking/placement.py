"""Where a ranking runs: here, on Spark with a copy of the table, or on a table that Spark holds."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Name
from roughcore.ranking.runs import LocalRunner, Runner
from roughcore.ranking.sampling import Design, seed_from
from roughcore.ranking.spark import SparkTable
from roughcore.ranking.spark.blocks import BlockRunner
from roughcore.ranking.spark.broadcast import BroadcastRunner
from roughcore.ranking.spark.jobs import Cluster
from roughcore.ranking.spark.session import is_spark_frame, spark_session
from roughcore.table.decision_table import DecisionTable, check_table

Table: TypeAlias = DecisionTable | SparkTable


class Placement(NamedTuple):
    table: Table
    spark: Any
    n_threads: int
    report: Report
    cleanup: ExitStack

    def runner(
        self, design: Design, n_subsets: int, n_draws: int, rng: np.random.Generator
    ) -> Runner:
        """For this many subsets, each of which draws rows `n_draws` times."""
        if isinstance(self.table, SparkTable):
            cluster = Cluster(self.table._session, self.report, self.cleanup)
            return BlockRunner.deal(self.table, cluster, design, n_subsets, n_draws, seed_from(rng))
        if self.spark is None:
            return LocalRunner(self.table, self.n_threads)
        session = self.cleanup.enter_context(spark_session(self.spark))
        cluster = Cluster(session, self.report, self.cleanup)
        return BroadcastRunner(self.table, self.n_threads, cluster)

    def parameters(self) -> dict[str, Any]:
        """Whoever passes a DataFrame has no table whose notes they could read."""
        return {"notes": self.table.notes} if isinstance(self.table, SparkTable) else {}


@contextmanager
def placed(
    table: Any, decision: Name | None, spark: Any, n_threads: int | None, progress: Progress
) -> Iterator[Placement]:
    """Whatever the ranking leaves on a cluster is removed at the end."""
    n_threads = resolve_threads(n_threads)
    with reporting(progress) as report, ExitStack() as cleanup:
        if is_spark_frame(table):
            table = cleanup.enter_context(_spark_table(table, decision, report))
        elif decision is not None:
            raise TypeError(
                "decision= is for a Spark DataFrame; a table has its own decision, "
                "which DecisionTable(X, y) or read_table(path, decision=...) sets"
            )
        if not isinstance(table, SparkTable):
            check_table(table)
        elif spark is not None and getattr(spark, "_sc", None) is not table._session.sparkContext:
            raise ValueError("this table is ranked in the session that holds it; leave out spark=")
        yield Placement(table, spark, n_threads, report, cleanup)


def _spark_table(frame: Any, decision: Name | None, report: Report) -> SparkTable:
    if decision is None:
        raise TypeError("name the DataFrame's column of classes with decision=")
    try:
        return SparkTable(frame, decision, progress=report)
    except (ValueError, TypeError) as error:
        if any(f"{option}=" in str(error) for option in ("nominal", "numeric", "index", "ignore")):
            error.add_note("Give such options to rc.ranking.SparkTable(frame, decision, ...).")
        raise
