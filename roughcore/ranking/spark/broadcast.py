"""A table that the driver holds: each executor gets a copy, and tasks get ranges of subsets."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array
from roughcore.ranking.runs import (
    Advance,
    LocalRunner,
    Prepared,
    Stages,
    Sums,
    Work,
    with_columns,
)
from roughcore.ranking.spark import shares
from roughcore.ranking.spark.jobs import Cluster, release, task
from roughcore.table.columns import Column
from roughcore.table.decision_table import DecisionTable


class Copy:
    """What is broadcast. A worker keeps it between tasks, and with it the prepared kernel."""

    def __init__(self, table: DecisionTable) -> None:
        self.table = table._with(table._parts._replace(row_names=None), None)
        self._prepared: dict[tuple[Work, int], Prepared] = {}

    def prepared(self, work: Work, more: list[Column]) -> Prepared:
        if (key := (work, len(more))) not in self._prepared:
            table = with_columns(self.table, self.table._columns + more)
            self._prepared = {key: work.prepare(table, resolve_threads(None))}
        return self._prepared[key]


class BroadcastRunner(LocalRunner):
    """Whatever is drawn outside the kernels is drawn on the driver, just as in a local run."""

    def __init__(self, table: DecisionTable, n_threads: int, cluster: Cluster) -> None:
        super().__init__(table, n_threads)
        self._cluster, self._n_copied = cluster, len(table._columns)
        self._copy = cache(lambda: cluster.broadcast(Copy(table)))
        self._costs: dict[Work, shares.Cost] = {}

    def _on(self, table: DecisionTable) -> Self:
        return type(self)(table, self._n_threads, self._cluster)

    def with_contrasts(self, rng: np.random.Generator) -> Self:
        wider = super().with_contrasts(rng)
        wider._copy, wider._n_copied = self._copy, self._n_copied
        return wider

    @cached_property
    def _more(self) -> Any:
        """The columns that the copy lacks."""
        return self._cluster.broadcast(self._table._columns[self._n_copied :])

    def run(self, work: Work, stages: Stages, detailed: bool, advance: Advance) -> Iterable[Sums]:
        return self._spread(work, stages, detailed, [self._table._labels], advance)

    def run_shuffled(
        self,
        work: Work,
        n_subsets: int | None,
        n_runs: int,
        rng: np.random.Generator,
        advance: Advance,
    ) -> Iterable[Sums]:
        stages = [(0, n_subsets or 1)]
        bytes_each = self._table._labels.nbytes + 16 * len(self._table._columns)
        for wave in shares.waves(n_runs, bytes_each):
            labels = list(self._shuffles(len(wave), rng))
            yield from self._spread(work, stages, False, labels, advance)

    def _cost(self, work: Work, n_subsets: int, detailed: bool) -> shares.Cost:
        """The trial runs in every slot, so that all executors fetch the table at once."""
        if work not in self._costs:
            n_slots = self._cluster.n_slots
            trial = task(partial(_try_out, work, n_subsets, detailed), self._copy(), self._more)
            costs = self._cluster.context.parallelize([], n_slots).mapPartitions(trial)
            self._costs[work] = sorted(self._cluster.run(costs.collect, "sending"))[n_slots // 2]
        return self._costs[work]

    def _spread(
        self, work: Work, stages: Stages, detailed: bool, labels: list[Array], advance: Advance
    ) -> list[Sums]:
        cluster, n_subsets = self._cluster, stages[-1][1]
        cost = self._cost(work, n_subsets, detailed)
        sizes = shares.task_sizes(len(labels) * n_subsets, cost, cluster.n_slots)
        ranges = cluster.context.parallelize(list(pairwise([0, *accumulate(sizes)])), len(sizes))
        classes = cluster.context.broadcast(labels)
        try:
            add_up = task(
                partial(_add_up, work, stages, detailed), self._copy(), self._more, classes
            )
            n_keys = len(labels) * len(stages)
            return shares.gather(
                cluster, ranges.mapPartitions(add_up), sizes, n_keys, cost, advance
            )
        finally:
            release(classes.destroy)


def _try_out(
    work: Work, n_subsets: int, detailed: bool, _: object, copy: Copy, more: list[Column]
) -> Iterator[shares.Cost]:
    prepared = copy.prepared(work, more)
    yield shares.try_out(prepared, copy.table._labels, n_subsets, detailed, resolve_threads(None))


def _add_up(
    work: Work,
    stages: Stages,
    detailed: bool,
    ranges: Iterable[tuple[int, int]],
    copy: Copy,
    more: list[Column],
    labels: list[Array],
) -> Iterator[tuple[shares.Key, Sums]]:
    prepared = copy.prepared(work, more)
    for first, last in ranges:
        yield from shares.add_up_share(prepared, labels.__getitem__, stages, detailed, first, last)
