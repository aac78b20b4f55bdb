"""Random Reducts (Kruczyk et al. 2013)."""

import functools
from collections.abc import Callable

import numpy as np

from roughcore._common.arguments import check_choice, check_count, random_generator
from roughcore._common.progress import Progress, reporting
from roughcore._common.rounds import Pace
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array
from roughcore._kernels.splits import score_splits
from roughcore._kernels.subtables import count_reducts
from roughcore.classical import TooManyReductsError, all_reducts, greedy_reduct
from roughcore.classical.greedy import LOSSES
from roughcore.ranking.cutoffs import Cutoff
from roughcore.ranking.result import Ranking, Trace, mean_credit
from roughcore.ranking.sampling import Design, check_classes, seed_from, subset_counts
from roughcore.table.columns import Column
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
    table: DecisionTable,
    *,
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
    """
    n_classes = check_classes(table)
    check_choice("reducts", reducts, ("johnson", "all"))
    check_method(discretization, n_bins, "discretization")
    d, groups = table.n_attributes, table._parts.groups
    n_subsets, design = _design(table, n_subsets, subset_size, n_rows, reducts)
    rule = Cutoff.checked(
        table, cutoff, n_permutations, alpha, false_share, repeats, default_permutations=199
    )
    rng, n_threads = random_generator(random_state), resolve_threads(n_threads)
    sampler = design.sampler(d, table._labels, groups, seed_from(rng), n_threads)
    if n_bins is None and discretization not in SUPERVISED:
        n_bins = DEFAULT_BINS

    def cut(columns: list[Column], labels: Array) -> list[Column]:
        return as_symbols(columns, labels, discretization, n_bins, n_threads)

    # Cuts that do not depend on the subtable are made once.
    is_refitted = bool(table.continuous) and (
        discretization == "max_discernibility"
        or (discretization in SUPERVISED and design.max_rows < table.n_rows)
    )
    columns = table._columns if is_refitted else cut(table._columns, table._labels)

    def count_one(index: int) -> Array:
        ((attributes, rows, _),) = sampler.subtables(index, 1)
        subtable = _subtable(table, [columns[a] for a in attributes], rows, cut)
        counts = np.zeros((2, d), dtype=np.int64)
        counts[0, attributes], counts[1, attributes] = _memberships(subtable, reducts, n_threads), 1
        return counts

    sums, trace, pace = np.zeros((2, d), dtype=np.int64), Trace(d, n_subsets, rng), Pace(n_threads)
    matrix = None if is_refitted or reducts == "all" else code_matrix(columns)
    classes = table._labels.astype(np.int32)
    with reporting(progress) as report:
        for stage in trace.stages:
            for start, stop in pace.batches(*stage):
                if matrix is None:
                    sums += sum(map(count_one, range(start, stop)))
                else:
                    sums += count_reducts(matrix, sampler, classes, n_classes, start, stop)
                report("subtables", stop, n_subsets)
            trace.add(stage[1], mean_credit(*sums))
        scores = mean_credit(*sums)

        @functools.cache
        def evidence() -> Callable[[Array], Array]:
            unbiased = table._columns if discretization in SUPERVISED else columns
            return _separation(unbiased, n_threads)

        def under_labels(labels: Array) -> Array:
            report("permutations", next(counter), rule.n_permutations)
            return evidence()(labels)

        counter = iter(range(rule.n_permutations))
        verdict = rule.apply(
            table,
            scores,
            lambda: evidence()(table._labels),
            under_labels,
            lambda more: _separation(table._columns + more, n_threads)(table._labels),
            rng,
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
    }
    return Ranking(
        "random_reducts",
        table.attributes,
        scores,
        sums[1],
        parameters,
        trace.order(scores),
        verdict,
        trace.points,
    )


def _design(
    table: DecisionTable,
    n_subsets: int | None,
    subset_size: int | None,
    n_rows: int | None,
    reducts: str,
) -> tuple[int, Design]:
    n, d = table.shape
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


def _subtable(
    table: DecisionTable,
    columns: list[Column],
    rows: list[int],
    cut: Callable[[list[Column], Array], list[Column]],
) -> DecisionTable:
    at = np.array(rows)
    decision = table._parts.decision._replace(data=table._labels[at])
    symbols = cut([column._replace(data=column.data[at]) for column in columns], decision.data)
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


def _separation(columns: list[Column], n_threads: int) -> Callable[[Array], Array]:
    """The share of the pairs of different classes that each column separates, less that of all."""
    n = len(columns[0].data)
    columns = as_symbols(columns, np.zeros(n, np.uint8), "equal_frequency", DEFAULT_BINS, n_threads)
    matrix, everything = code_matrix(columns), np.arange(len(columns))
    alike = np.array([(np.bincount(c.data).astype(float) ** 2).sum() for c in columns])
    by_chance, step = (alike - n) / (n * (n - 1)), max(200_000_000 // n, 32)

    def separation(labels: Array) -> Array:
        whole = whole_partition(labels)
        parts = [everything[start : start + step] for start in range(0, len(columns), step)]
        left = np.concatenate(
            [score_splits(matrix, whole, p, LOSSES["johnson"], n_threads)[1] for p in parts]
        )
        return np.asarray(by_chance - left / (2 * whole.count_conflicts()))

    return separation
