"""Running a ranking's work on a table: as it is, and with shuffled classes.

Work adds up integers over numbered subsets, so it gives the same bits however it is divided.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from roughcore._common.rounds import Pace
from roughcore._common.types import Array
from roughcore.ranking import graph
from roughcore.ranking.sampling import contrasts, shuffled_labels
from roughcore.table.columns import Column
from roughcore.table.decision_table import DecisionTable
from roughcore.table.discretization import as_symbols

LOOSE_EDGES = 8_000_000


class Sums(NamedTuple):
    counts: Array
    edges: tuple[Array, ...] = ()


def added(first: Sums, second: Sums) -> Sums:
    edges = first.edges + second.edges
    if edges and sum(map(len, edges)) > 2 * len(edges[0]) + LOOSE_EDGES:
        edges = (graph.merged(list(edges)),)
    return Sums(first.counts + second.counts, edges)


Batch: TypeAlias = Callable[[int, int], Sums]
"""The sums over the subsets from a start to a stop."""
Prepared: TypeAlias = Callable[[Array, bool], Batch]
"""Takes the classes, and whether details beyond the scores are wanted."""
Stages: TypeAlias = list[tuple[int, int]]
Advance: TypeAlias = Callable[[int], object]
"""Is told how many more subsets are done."""


class Work(Protocol):
    """Settings only, so that it is cheap to send and can be a key."""

    def prepare(self, table: DecisionTable, n_threads: int) -> Prepared: ...


class Runner(Protocol):
    """A table, wherever it is. `n_subsets=None` is for work that looks at all rows once."""

    def cut(self, method: str, n_bins: int | None) -> Self:
        """With intervals in place of the continuous columns."""

    def with_contrasts(self, rng: np.random.Generator) -> Self:
        """With shuffled copies of some columns at the end."""

    def measure(self, work: Work) -> Sums:
        """Work that looks at all rows once."""

    def run(self, work: Work, stages: Stages, detailed: bool, advance: Advance) -> Iterable[Sums]:
        """The sums of each stage."""

    def run_shuffled(
        self,
        work: Work,
        n_subsets: int | None,
        n_runs: int,
        rng: np.random.Generator,
        advance: Advance,
    ) -> Iterable[Sums]:
        """The sums of each run."""


class LocalRunner:
    def __init__(self, table: DecisionTable, n_threads: int) -> None:
        self._table, self._n_threads = table, n_threads
        self._prepared: dict[Work, Prepared] = {}
        self._pace = Pace(n_threads)

    def _on(self, table: DecisionTable) -> Self:
        return type(self)(table, self._n_threads)

    def cut(self, method: str, n_bins: int | None) -> Self:
        table = self._table
        if not table.continuous:
            return self
        symbols = as_symbols(table._columns, table._labels, method, n_bins, self._n_threads)
        return self._on(with_columns(table, symbols))

    def with_contrasts(self, rng: np.random.Generator) -> Self:
        return self._on(contrasted(self._table, rng))

    def _batch(self, work: Work, labels: Array, detailed: bool) -> Batch:
        if work not in self._prepared:
            self._prepared[work] = work.prepare(self._table, self._n_threads)
        return self._prepared[work](labels, detailed)

    def _add_up(self, batch: Batch, stage: tuple[int, int], advance: Advance) -> Sums:
        def parts() -> Iterator[Sums]:
            for start, stop in self._pace.batches(*stage):
                yield batch(start, stop)
                advance(stop - start)

        return reduce(added, parts())

    def _shuffles(self, n_runs: int, rng: np.random.Generator) -> Iterator[Array]:
        for _ in range(n_runs):
            yield shuffled_labels(self._table._labels, self._table._parts.groups, rng)

    def measure(self, work: Work) -> Sums:
        return self._batch(work, self._table._labels, False)(0, 1)

    def run(self, work: Work, stages: Stages, detailed: bool, advance: Advance) -> Iterable[Sums]:
        batch = self._batch(work, self._table._labels, detailed)
        return (self._add_up(batch, stage, advance) for stage in stages)

    def run_shuffled(
        self,
        work: Work,
        n_subsets: int | None,
        n_runs: int,
        rng: np.random.Generator,
        advance: Advance,
    ) -> Iterable[Sums]:
        for labels in self._shuffles(n_runs, rng):
            yield self._add_up(self._batch(work, labels, False), (0, n_subsets or 1), advance)


def with_columns(table: DecisionTable, columns: list[Column]) -> DecisionTable:
    return table._with(table._parts._replace(columns=columns), None)


def contrasted(table: DecisionTable, rng: np.random.Generator) -> DecisionTable:
    return with_columns(table, table._columns + contrasts(table, rng))


def counting(report: Callable[[str, int, int], object], what: str, total: int) -> Advance:
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done += more
        report(what, done, total)

    return advance
