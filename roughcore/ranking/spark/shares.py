"""Dividing runs of subsets among tasks, and adding up what the tasks return."""

import math
import time
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

from roughcore._common.rounds import Pace
from roughcore._common.types import Array
from roughcore.ranking import graph
from roughcore.ranking.runs import Advance, Prepared, Stages, Sums, added
from roughcore.ranking.spark.jobs import Cluster

SHORTEST_TASK = 0.4
LONGEST_TASK = 6.0
"""In seconds. Spark takes about 0.1 for any task, and a long one is much to lose or wait for."""
MOST_TASKS = 50_000
TRIAL_SECONDS = 0.05
DRIVER_BYTES = 2**25
"""About the most that the driver sends or receives for one job."""

Key: TypeAlias = tuple[int, int]
"""A run, and a stage of it."""


class Cost(NamedTuple):
    seconds: float
    """For one subset."""
    n_bytes: int
    """Of the counts of a stage."""
    edge_bytes: float = 0
    """For one subset."""


def try_out(prepared: Prepared, labels: Array, n_subsets: int, detailed: bool, least: int) -> Cost:
    """Time a few subsets. This decides the size of the tasks, and nothing of the result."""
    batch, deadline = prepared(labels, detailed), time.perf_counter() + TRIAL_SECONDS
    for start, stop in Pace(least).batches(0, n_subsets):
        began = time.perf_counter()
        sums = batch(start, stop)
        if (ended := time.perf_counter()) > deadline:
            break
    n, edge_bytes = stop - start, sum(edges.nbytes for edges in sums.edges)
    return Cost(max(ended - began, 1e-6) / n, sums.counts.nbytes, edge_bytes / n)


def task_sizes(n_subsets: int, cost: Cost, n_slots: int) -> list[int]:
    """Long tasks first, and ever shorter ones so that all slots finish together."""
    least = max(math.ceil(SHORTEST_TASK / cost.seconds), math.ceil(n_subsets / MOST_TASKS))
    most, sizes = max(int(LONGEST_TASK / cost.seconds), least), []
    least = min(least, math.ceil(n_subsets / n_slots))
    while n_subsets:
        sizes.append(min(max(min(n_subsets // (2 * n_slots), most), least), n_subsets))
        n_subsets -= sizes[-1]
    return sizes


def waves(n_runs: int, bytes_each: int) -> Iterator[range]:
    """As many runs at a time as the driver should hold."""
    step = max(DRIVER_BYTES // bytes_each, 1)
    return (range(first, min(first + step, n_runs)) for first in range(0, n_runs, step))


def add_up_share(
    prepared: Prepared,
    labels_of: Callable[[int], Array],
    stages: Stages,
    detailed: bool,
    first: int,
    last: int,
) -> Iterator[tuple[Key, Sums]]:
    """A task's share, where the subsets of all stages are counted through, run after run."""
    origin, length = stages[0][0], stages[-1][1] - stages[0][0]
    for run in range(first // length, -(-last // length)):
        batch, offset = prepared(labels_of(run), detailed), origin - run * length
        for stage, (start, stop) in enumerate(stages):
            start, stop = max(start, first + offset), min(stop, last + offset)
            if start < stop:
                yield (run, stage), _compact(batch(start, stop))


def _compact(sums: Sums) -> Sums:
    return sums._replace(edges=sums.edges and (graph.merged(list(sums.edges)),))


def gather(
    cluster: Cluster, shares: Any, sizes: list[int], n_keys: int, cost: Cost, advance: Advance
) -> list[Sums]:
    """The sums by run and stage, from an RDD whose tasks have these numbers of subsets."""
    if len(sizes) * cost.n_bytes + sum(sizes) * cost.edge_bytes > DRIVER_BYTES:
        shares = shares.reduceByKey(added, min(n_keys, cluster.n_slots)).mapValues(_compact)
    reached, n_told = [0, *accumulate(sizes)], 0

    def on_tasks(n_tasks: int) -> None:
        nonlocal n_told
        more = max(reached[min(n_tasks, len(sizes))] - n_told, 0)
        n_told += more
        advance(more)

    totals: dict[Key, Sums] = {}
    for key, sums in cluster.run(shares.collect, "ranking", on_tasks):
        totals[key] = added(totals[key], sums) if key in totals else sums
    on_tasks(len(sizes))
    return [totals[key] for key in sorted(totals)]
