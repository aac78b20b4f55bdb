"""A table that no machine holds: its rows are dealt into blocks, and each subset draws from one.

A random draw from a random block is a random draw from the table. Blocks share no rows, so
shuffling the classes within each is an exact test.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array
from roughcore.ranking.runs import Advance, Stages, Sums, Work, contrasted, with_columns
from roughcore.ranking.sampling import Design, seed_from
from roughcore.ranking.spark import shares
from roughcore.ranking.spark.dealing import Deal, Layout
from roughcore.ranking.spark.jobs import Cluster, task
from roughcore.ranking.spark.table import SparkTable
from roughcore.table.cuts import Cuts
from roughcore.table.decision_table import DecisionTable
from roughcore.table.discretization import discretize

BLOCK_BYTES = 2**25
MOST_BLOCK_ROWS = 2**17
LEAST_PILE = 64
"""Rows; so many that no block is empty."""
MAX_BLOCK_BYTES = 2**30
BUCKET_BYTES = 2**26

Block = tuple[int, DecisionTable]
Step = Callable[[DecisionTable], DecisionTable]


def plan(
    class_sizes: Array, width: int, design: Design, n_subsets: int, n_draws: int, seed: int
) -> Deal:
    """The cluster has no say in this, so that it has none in the result."""
    n_rows, n_classes = int(class_sizes.sum()), len(class_sizes)
    block_rows = max(min(BLOCK_BYTES // width, MOST_BLOCK_ROWS), 2 * design.max_rows, LEAST_PILE)
    n_piles = np.full(n_classes, max(n_rows // block_rows, 1))
    if design.balanced and n_piles[0] > 1:  # large classes are thinned, and small ones are not
        n_piles = np.maximum(class_sizes // max(block_rows // n_classes, LEAST_PILE), 1)
    rows_each = int((class_sizes / n_piles).sum())
    if rows_each * width > MAX_BLOCK_BYTES:
        raise ValueError(
            f"a task would hold {rows_each:,} rows of {width:,} bytes, and the limit is "
            f"{MAX_BLOCK_BYTES // 2**30} GB; lower n_rows=, or leave out columns"
        )
    # Blocks beyond the rows that are drawn in all would add nothing.
    n_needed = math.ceil(n_subsets * n_draws * design.max_rows / rows_each)
    n_blocks = min(int(n_piles.min()), n_needed, n_subsets)
    return Deal(seed, n_rows * width // BUCKET_BYTES + 1, n_piles, n_blocks)


class Job(NamedTuple):
    """What every block does. Without stages, the work looks at all rows of each block."""

    work: Work
    steps: tuple[Step, ...]
    n_blocks: int
    stages: Stages | None
    detailed: bool = False
    runs: range = range(1)
    seed: int | None = None
    """For shuffling the classes, if they are shuffled."""

    def own_stages(self, block: int) -> Stages:
        if self.stages is None:
            return [(0, 1)]
        low, high = (self.stages[-1][1] * edge // self.n_blocks for edge in (block, block + 1))
        return [(min(max(a, low), high), min(max(b, low), high)) for a, b in self.stages]

    def try_out(self, blocks: Iterable[Block]) -> Iterator[shares.Cost]:
        for block, table in blocks:
            n_threads, n_subsets = resolve_threads(None), self.own_stages(block)[-1][1]
            prepared = self.work.prepare(_after(self.steps, table), n_threads)
            yield shares.try_out(prepared, table._labels, n_subsets, self.detailed, n_threads)

    def add_up(
        self, items: Iterable[tuple[Block, tuple[int, int]]]
    ) -> Iterator[tuple[shares.Key, Sums]]:
        for (block, table), (share, n_shares) in items:
            prepared = self.work.prepare(_after(self.steps, table), resolve_threads(None))
            stages = self.own_stages(block)
            n_subsets = len(self.runs) * (stages[-1][1] - stages[0][0])
            first, last = (n_subsets * edge // n_shares for edge in (share, share + 1))
            labels_of = partial(self._labels, block, table._labels)
            yield from shares.add_up_share(prepared, labels_of, stages, self.detailed, first, last)

    def _labels(self, block: int, labels: Array, run: int) -> Array:
        if self.seed is None:
            return labels
        return np.random.default_rng([self.seed, self.runs[run], block]).permutation(labels)


@dataclass(frozen=True)
class BlockRunner:
    table: SparkTable
    cluster: Cluster
    blocks: Any
    steps: tuple[Step, ...] = ()
    """What a task does to its block first."""
    costs: dict[Work, shares.Cost] = field(default_factory=dict, init=False)

    @classmethod
    def deal(
        cls,
        table: SparkTable,
        cluster: Cluster,
        design: Design,
        n_subsets: int,
        n_draws: int,
        seed: int,
    ) -> Self:
        layout = Layout(table._codings, table._decision)
        deal = plan(table._class_sizes, layout.width, design, n_subsets, n_draws, seed)
        shared = cluster.broadcast(layout)
        pieces = (
            table._chunks.mapPartitions(task(deal.to_buckets, shared))
            .partitionBy(deal.n_buckets, int)
            .mapPartitions(task(deal.to_blocks))
            .partitionBy(deal.n_blocks, int)
        )
        blocks = cluster.keep(pieces.mapPartitions(task(deal.to_tables, shared)))
        # Counting in Java stores the blocks without reading them back into Python.
        cluster.run(lambda: blocks._jrdd.count(), "sampling")
        return cls(table, cluster, blocks)

    def _on_first_block(
        self, function: Callable[[Iterable[Block]], Iterator[Any]], what: str
    ) -> Any:
        job = partial(self.cluster.context.runJob, self.blocks, task(function), [0])
        return self.cluster.run(job, what)[0]

    def cut(self, method: str, n_bins: int | None) -> Self:
        if not self.table.continuous or any(isinstance(step, _Cutting) for step in self.steps):
            return self
        ranges = {c.column.name: (c.low, c.high) for c in self.table._codings.values()}
        cuts = self._on_first_block(
            partial(_find_cuts, self.steps, method, n_bins, ranges), "cutting"
        )
        return replace(self, steps=(*self.steps, _Cutting(cuts)))

    def with_contrasts(self, rng: np.random.Generator) -> Self:
        return replace(self, steps=(*self.steps, partial(_with_contrasts, seed_from(rng))))

    def _job(self, work: Work, stages: Stages | None, detailed: bool = False) -> Job:
        job = Job(work, self.steps, self.blocks.getNumPartitions(), stages, detailed)
        if work not in self.costs:
            self.costs[work] = self._on_first_block(job.try_out, "timing")
        return job

    def measure(self, work: Work) -> Sums:
        return self._spread(self._job(work, None), lambda more: None)[0]

    def run(self, work: Work, stages: Stages, detailed: bool, advance: Advance) -> Iterable[Sums]:
        return self._spread(self._job(work, stages, detailed), advance)

    def run_shuffled(
        self,
        work: Work,
        n_subsets: int | None,
        n_runs: int,
        rng: np.random.Generator,
        advance: Advance,
    ) -> Iterable[Sums]:
        job = self._job(work, None if n_subsets is None else [(0, n_subsets)])
        job = job._replace(seed=seed_from(rng))
        for wave in shares.waves(n_runs, self.costs[work].n_bytes):
            yield from self._spread(job._replace(runs=wave), advance)

    def _spread(self, job: Job, advance: Advance) -> list[Sums]:
        """Several tasks share a block if it is much work, or if slots would be idle."""
        stages, cost = job.stages or [(0, 1)], self.costs[job.work]
        n_counted = len(job.runs) * stages[-1][1]
        n_each = n_counted if job.stages is None else n_counted // job.n_blocks
        n_tasks = len(shares.task_sizes(n_each * job.n_blocks, cost, 1))
        n_worthwhile = n_each * job.n_blocks * cost.seconds / shares.SHORTEST_TASK
        n_tasks = min(max(n_tasks, 2 * self.cluster.n_slots), int(n_worthwhile))
        n_shares = max(min(math.ceil(n_tasks / job.n_blocks), n_each), 1)
        parts = self.cluster.context.parallelize([(i, n_shares) for i in range(n_shares)], n_shares)
        sums = self.blocks.cartesian(parts).mapPartitions(task(job.add_up))
        n_tasks = job.n_blocks * n_shares
        sizes = np.diff(np.arange(n_tasks + 1) * n_counted // n_tasks).tolist()
        n_keys = len(job.runs) * len(stages)
        # A task returns sums for each run that it has a share in.
        cost = cost._replace(n_bytes=cost.n_bytes * math.ceil(len(job.runs) / n_shares))
        return shares.gather(self.cluster, sums, sizes, n_keys, cost, advance)


def _after(steps: tuple[Step, ...], table: DecisionTable) -> DecisionTable:
    for step in steps:
        table = step(table)
    return table


def _with_contrasts(seed: int, table: DecisionTable) -> DecisionTable:
    """One seed makes every block copy the same columns. Positions stand in for repeated names."""
    columns = contrasted(table, np.random.default_rng(seed))._columns
    return with_columns(table, [column._replace(name=at) for at, column in enumerate(columns)])


@dataclass(frozen=True)
class _Cutting:
    cuts: Cuts

    def __call__(self, table: DecisionTable) -> DecisionTable:
        return self.cuts.apply(table)


def _find_cuts(
    steps: tuple[Step, ...],
    method: str,
    n_bins: int | None,
    ranges: dict[Any, tuple[float, float]],
    blocks: Iterable[Block],
) -> Iterator[Any]:
    """One block is a fair sample for quantiles, but not for the extremes."""
    for _, block in blocks:
        table = _after(steps, block)
        if method == "equal_width":
            ends = [c._replace(data=np.array(ranges[c.name])) for c in table._columns]
            table = with_columns(table, [column for column in ends if column.levels is None])
        yield discretize(table, method=method, n_bins=n_bins).cuts
