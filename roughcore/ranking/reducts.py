"""Random Reducts (Kruczyk et al. 2013)."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from roughcore._common.arguments import check_choice, check_count, random_generator
from roughcore._common.progress import Progress
from roughcore._common.types import Array, Name
from roughcore._kernels.splits import score_splits
from roughcore._kernels.subtables import count_reducts
from roughcore.classical import TooManyReductsError, all_reducts, greedy_reduct
from roughcore.classical.greedy import LOSSES
from roughcore.ranking.cutoffs import Cutoff
from roughcore.ranking.placement import Table, placed
from roughcore.ranking.result import Ranking, Trace, mean_credit
from roughcore.ranking.runs import Batch, Prepared, Runner, Sums, added, counting
from roughcore.ranking.sampling import Design, check_classes, seed_from, subset_counts
from roughcore.table.cuts import SUPERVISED
from roughcore.table.decision_table import DecisionTable, code_matrix, whole_partition
from roughcore.table.discretization import as_symbols, check_method

DEFAULT_ROWS = 1024
MAX_ROWS = 65_535
LEAST_SUBSET_SIZE = 30
SIZE_FOR_ALL_REDUCTS = 20
DEFAULT_BINS = 3
MAX_REDUCTS = 1_000_000


def random_reducts(
    table: Table | Any,
    *,
    decision: Name | None = None,
    n_subsets: int | None = None,
    subset_size: int | None = None,
    n_rows: int | None = None,
    reducts: str = "johnson",
    discretization: str = "equal_frequency",
    n_bins: int | None = None,
    cutoff: str | None = "auto",
    n_permutations: int | None = None,
    alpha: float = 0.05,
    false_share: float = 0.05,
    repeats: int = 1,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: Progress = False,
    spark: Any = None,
) -> Ranking:
    """Rank attributes by their FScore: the reducts that hold them, per subtable that does.

    Parameters
    ----------
    n_subsets : int
        The number of subtables: by default at least 1,000, and 100 for each attribute.
    subset_size, n_rows : int
        The attributes and rows of a subtable. By default a table of up to 1,024 rows gives all
        its rows and sqrt(d) attributes, at least 30. Where rows are sampled, so are attributes
        only if there are over 1,024. If that would be most of the table, two thirds of the rows.
    reducts : {"johnson", "all"}
        One greedy reduct of each subtable, or all of them; then scores can exceed 1, and
        `subset_size` is at most 20 by default.
    discretization, n_bins
        As in `discretize`, with 3 bins by default. A supervised method is fitted on each subtable.
    cutoff, n_permutations, alpha, false_share, repeats
        As in `mcfs`, with 199 permutations by default. The FScore saturates even on noise, so
        tests look at how many more pairs of different classes an attribute separates than chance.
    decision, spark
        As in `mcfs`.
    """
    check_choice("reducts", reducts, ("johnson", "all"))
    check_method(discretization, n_bins, "discretization")
    if n_bins is None and discretization not in SUPERVISED:
        n_bins = DEFAULT_BINS
    rng = random_generator(random_state)
    with placed(table, decision, spark, n_threads, progress) as place:
        table, d = place.table, place.table.n_attributes
        n_classes = check_classes(table)
        n_subsets, design = _design(table.shape, n_subsets, subset_size, n_rows, reducts)
        rule = Cutoff.checked(
            table.cuts,
            cutoff,
            n_permutations,
            alpha,
            false_share,
            repeats,
            default_permutations=199,
        )
        work = Reducts(design, seed_from(rng), n_classes, reducts, discretization, n_bins)
        trace = Trace(d, n_subsets, rng)
        uncut = place.runner(design, n_subsets, 1, rng)
        # Cuts that do not depend on the subtable are made once.
        is_refitted = discretization == "max_discernibility" or (
            discretization in SUPERVISED and design.max_rows < table.n_rows
        )
        runner = uncut if is_refitted else uncut.cut(discretization, n_bins)

        advance = counting(place.report, "subtables", n_subsets)
        so_far = accumulate(runner.run(work, trace.stages, False, advance), added)
        for (_, stop), total in zip(trace.stages, so_far, strict=True):
            trace.add(stop, scores := mean_credit(*total.counts))

        @functools.cache
        def unbiased() -> Runner:
            return _in_equal_bins(uncut if discretization in SUPERVISED else runner)

        def shuffled() -> Iterator[Array]:
            advance = counting(place.report, "permutations", rule.n_permutations)
            runs = unbiased().run_shuffled(Separation(), None, rule.n_permutations, rng, advance)
            return map(Separation.evidence, runs)

        def evidence(runner: Runner) -> Array:
            return Separation.evidence(runner.measure(Separation()))

        verdict = rule.apply(
            scores,
            lambda: evidence(unbiased()),
            shuffled,
            lambda: evidence(_in_equal_bins(uncut.with_contrasts(rng))),
        )
    parameters = {
        "n_subsets": n_subsets,
        "subset_size": design.subset_size,
        "n_rows": design.max_rows,
        "reducts": reducts,
        "discretization": discretization,
        "n_bins": n_bins,
        **rule.parameters(),
        "random_state": random_state,
        **place.parameters(),
    }
    return Ranking(
        "random_reducts",
        table.attributes,
        scores,
        total.counts[1],
        parameters,
        trace.order(scores),
        verdict,
        trace.points,
    )


def _design(
    shape: tuple[int, int],
    n_subsets: int | None,
    subset_size: int | None,
    n_rows: int | None,
    reducts: str,
) -> tuple[int, Design]:
    n, d = shape
    rows = min(DEFAULT_ROWS if n_rows is None else check_count("n_rows", n_rows, least=2), n)
    if rows > MAX_ROWS:
        raise ValueError(f"n_rows= takes at most {MAX_ROWS:,} rows for a subtable; got {rows:,}")
    usual_size = d if rows < n and d <= DEFAULT_ROWS else max(round(d**0.5), LEAST_SUBSET_SIZE)
    if reducts == "all":
        usual_size = min(usual_size, SIZE_FOR_ALL_REDUCTS)
    n_subsets, size = subset_counts(d, n_subsets, subset_size, usual_size, 1000)
    # Subtables that are nearly the whole table would all have the same few reducts.
    is_most = size == d or (subset_size is None and 2 * size > d)
    if n_rows is None and rows == n and is_most:
        rows = max(2 * n // 3, 2)
    return n_subsets, Design(size, rows)


@dataclass(frozen=True)
class Reducts:
    """Counts, for each attribute, the reducts that hold it and the subtables that do."""

    design: Design
    seed: int
    n_classes: int
    reducts: str
    discretization: str
    n_bins: int | None

    def prepare(self, table: DecisionTable, n_threads: int) -> Prepared:
        d, groups = len(table._columns), table._parts.groups
        matrix = None if table.continuous or self.reducts == "all" else code_matrix(table._columns)

        def under(labels: Array, detailed: bool) -> Batch:
            sampler = self.design.sampler(d, labels, groups, self.seed, n_threads)
            classes = labels.astype(np.int32)

            def batch(start: int, stop: int) -> Sums:
                if matrix is not None:
                    return Sums(
                        count_reducts(matrix, sampler, classes, self.n_classes, start, stop)
                    )
                counts = np.zeros((2, d), dtype=np.int64)
                for index in range(start, stop):
                    ((attributes, rows, _),) = sampler.subtables(index, 1)
                    subtable = self._subtable(table, attributes, np.array(rows), labels, n_threads)
                    counts[0, attributes] += _memberships(subtable, self.reducts, n_threads)
                    counts[1, attributes] += 1
                return Sums(counts)

            return batch

        return under

    def _subtable(
        self,
        table: DecisionTable,
        attributes: list[int],
        rows: Array,
        labels: Array,
        n_threads: int,
    ) -> DecisionTable:
        decision = table._parts.decision._replace(data=labels[rows])
        columns = [table._columns[position] for position in attributes]
        columns = [column._replace(data=column.data[rows]) for column in columns]
        symbols = as_symbols(columns, decision.data, self.discretization, self.n_bins, n_threads)
        return table._with(table._parts._replace(columns=symbols, decision=decision), None)


def _memberships(subtable: DecisionTable, reducts: str, n_threads: int) -> list[int]:
    """For each attribute, how many of the subtable's reducts hold it."""
    if reducts == "johnson":
        found = greedy_reduct(subtable, measure="johnson", preserve="ordinary", n_threads=n_threads)
        return found.support.tolist()  # type: ignore[no-any-return]
    try:
        every = all_reducts(subtable, limit=MAX_REDUCTS, preserve="ordinary", n_threads=n_threads)
    except TooManyReductsError:
        raise ValueError(
            f"a subtable of {subtable.n_attributes} attributes has more than the limit of "
            f"{MAX_REDUCTS:,} reducts; lower subset_size=, or use reducts='johnson'"
        ) from None
    return list(every.attribute_counts.values())


def _in_equal_bins(runner: Runner) -> Runner:
    return runner.cut("equal_frequency", DEFAULT_BINS)


@dataclass(frozen=True)
class Separation:
    """Counts ordered pairs of rows: of any classes, and of different ones.

    For each kind: those that each attribute leaves together, and last all of them.
    """

    def prepare(self, table: DecisionTable, n_threads: int) -> Prepared:
        columns, n = table._columns, table.n_rows
        matrix, step = code_matrix(columns), max(200_000_000 // n, 32)
        parts = np.split(np.arange(len(columns)), range(step, len(columns), step))
        alike = [*((np.bincount(column.data) ** 2).sum() - n for column in columns), n * (n - 1)]
        by_chance = np.array(alike, dtype=np.int64)

        def count(labels: Array) -> Sums:
            whole = whole_partition(labels)
            left = [score_splits(matrix, whole, p, LOSSES["johnson"], n_threads)[1] for p in parts]
            conflicts = np.concatenate([*left, [2 * whole.count_conflicts()]])
            return Sums(np.array([by_chance, conflicts.astype(np.int64)]))

        return lambda labels, detailed: lambda start, stop: count(labels)

    @staticmethod
    def evidence(sums: Sums) -> Array:
        """The share of the pairs of different classes that each separates, less that of all."""
        by_chance, left = sums.counts[:, :-1] / np.maximum(sums.counts[:, -1:], 1)
        return np.asarray(by_chance - left)
