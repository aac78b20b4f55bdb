"""Monte Carlo feature selection (Draminski et al. 2008)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.arguments import check_choice, check_count, check_number, random_generator
from roughcore._common.progress import Progress, reporting
from roughcore._common.rounds import Pace
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array
from roughcore._kernels.mcfs import ONE, Forest
from roughcore.ranking import graph
from roughcore.ranking.cutoffs import Cutoff, n_contrasts
from roughcore.ranking.result import Ranking, Trace, mean_credit
from roughcore.ranking.sampling import (
    LEAST_BALANCED,
    Design,
    check_classes,
    seed_from,
    subset_counts,
)
from roughcore.table.columns import Column
from roughcore.table.decision_table import DecisionTable

MAX_SUBSET_SIZE = 1000
MAX_ROWS = 5000
MAX_CLASSES = 1500
TRAIN_PERCENT = 66
LOOSE_EDGES = 8_000_000
GAP = 1e-5
"""Values this close are tied; in a column that spans less than 1, closer in proportion."""


def mcfs(
    table: DecisionTable,
    *,
    n_subsets: int | None = None,
    subset_size: int | None = None,
    n_trees: int = 5,
    n_rows: int | None = None,
    balance: bool = False,
    node_score: str = "gain_ratio",
    normalize: bool = True,
    u: float = 1.0,
    v: float = 1.0,
    cutoff: str | None = "auto",
    n_permutations: int | None = None,
    alpha: float = 0.05,
    false_share: float = 0.05,
    repeats: int = 1,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Ranking:
    """Rank attributes by their relative importance in many C4.5 trees on random subsets of them.

    Each node on an attribute earns it accuracy**u * score * (its share of the rows)**v, where
    accuracy is the tree's mean recall on its test rows. The defaults are those of rmcfs.

    Parameters
    ----------
    n_subsets, subset_size : int
        By default, subsets of sqrt(d) attributes, enough for each attribute to be in about 100.
    n_trees : int
        For each subset. A tree trains on 66% of each class, and is tested on the rest.
    n_rows : int
        The most rows for one tree: 500 by default, or 10 for each class; at most 5,000.
    balance : bool
        Draw as many rows of each class as the smallest has.
    node_score : {"gain_ratio", "gain"}
    normalize : bool
        Divide by the number of trees whose subset held the attribute.
    cutoff : {"auto", "permutation", "contrast", "fast", "two_means"} or None
        "auto" is "permutation": the whole ranking is repeated on shuffled classes, by default 20
        times. None only ranks.
    alpha, false_share : float
        With a chance of at most `alpha`, more than `false_share` of the selected are false.
    repeats : int
        Of the fast cutoff.
    """
    n_classes = check_classes(table, MAX_CLASSES)
    check_choice("node_score", node_score, ("gain_ratio", "gain"))
    n_trees = check_count("n_trees", n_trees, least=1)
    scoring = (
        check_number("u", u, most=100),
        check_number("v", v, most=100),
        node_score == "gain_ratio",
    )
    if n_rows is None:
        n_rows = min(max(500, 10 * n_classes), MAX_ROWS)
    elif check_count("n_rows", n_rows, least=8) > MAX_ROWS:
        raise ValueError(f"n_rows= takes at most {MAX_ROWS:,} rows for a tree; got {n_rows:,}")
    d, groups = table.n_attributes, table._parts.groups
    n_subsets, subset_size = subset_counts(
        d, n_subsets, subset_size, min(round(d**0.5), MAX_SUBSET_SIZE)
    )
    rule = Cutoff.checked(
        table, cutoff, n_permutations, alpha, false_share, repeats, default_permutations=20
    )
    rng, n_threads = random_generator(random_state), resolve_threads(n_threads)
    design = Design(subset_size, n_rows, TRAIN_PERCENT, bool(balance))
    seed, trace, pace = seed_from(rng), Trace(d, n_subsets, rng), Pace(n_threads)
    n_contrasted = n_subsets * (d + n_contrasts(d)) // d
    n_further = {"permutation": rule.n_permutations * n_subsets, "contrast": n_contrasted}
    n_done, n_in_all = 0, n_subsets + n_further.get(rule.name or "", 0)

    def forest_of(columns: list[Column]) -> Forest:
        return Forest(describe(columns, n_rows), max(n_rows, LEAST_BALANCED * n_classes), n_threads)

    def run(
        forest: Forest,
        n_attributes: int,
        labels: Array,
        stages: list[tuple[int, int]],
        with_edges: bool,
    ) -> Iterator[tuple[int, Array, Array, Array, Array]]:
        nonlocal n_done
        sampler, classes = (
            design.sampler(n_attributes, labels, groups, seed, n_threads),
            labels.astype(np.int32),
        )
        for stage in stages:
            for start, stop in pace.batches(*stage):
                yield (
                    stop,
                    *forest.run(
                        sampler, classes, n_classes, start, stop, n_trees, *scoring, with_edges
                    ),
                )
                n_done += stop - start
                report("subsets", n_done, n_in_all)

    def importance(credit: Array, held: Array) -> Array:
        return mean_credit(credit / ONE, held * n_trees) if normalize else credit / ONE

    def rerun(forest: Forest, n_attributes: int, labels: Array, count: int) -> Array:
        sums = np.zeros((2, n_attributes), dtype=np.int64)
        for _, credit, held, _, _ in run(forest, n_attributes, labels, [(0, count)], False):
            sums += (credit, held)
        return importance(*sums)

    forest, ends = forest_of(table._columns), {stop for _, stop in trace.stages}
    sums, confusion = np.zeros((2, d), dtype=np.int64), np.zeros((n_classes, n_classes), np.int64)
    edges = [np.empty((0, 2), dtype=np.int64)]
    with reporting(progress) as report:
        for stop, credit, held, tested, new_edges in run(
            forest, d, table._labels, trace.stages, True
        ):
            sums += (credit, held)
            confusion += tested
            edges.append(new_edges)
            if sum(map(len, edges)) > 2 * len(edges[0]) + LOOSE_EDGES:
                edges = [graph.merged(edges)]
            if stop in ends:
                trace.add(stop, importance(*sums))
        scores = importance(*sums)
        verdict = rule.apply(
            table,
            scores,
            lambda: scores,
            lambda labels: rerun(forest, d, labels, n_subsets),
            lambda more: rerun(
                forest_of(table._columns + more), d + len(more), table._labels, n_contrasted
            ),
            rng,
        )
    parameters = {
        "n_subsets": n_subsets,
        "subset_size": subset_size,
        "n_trees": n_trees,
        "n_rows": min(n_rows, table.n_rows),
        "balance": balance,
        "node_score": node_score,
        "normalize": normalize,
        "u": u,
        "v": v,
        **rule.parameters(),
        "random_state": random_state,
    }
    names = table.attributes
    return Ranking(
        "mcfs",
        names,
        scores,
        sums[1],
        parameters,
        trace.order(scores),
        verdict,
        trace.points,
        (confusion, table.classes),
        graph.Interdependencies(names, scores, edges),
    )


class Described(NamedTuple):
    """A column as the tree kernel takes it."""

    data: Array
    levels: Array | None
    nominal: bool
    gap: float
    """Neighboring values are distinct if they are more than this apart."""
    order: Array | None
    """The rows by value, missing last. It spares each tree its own sorting."""
    plain: bool
    """All values are known to be distinct numbers."""


def describe(columns: list[Column], n_rows: int) -> list[Described]:
    """No column is copied if it is coded, bytes or floats."""
    n = len(columns[0].data)
    # Filtering a sorted column is cheaper than sorting a sample of it, unless it is far longer.
    is_short = n <= 4 * n_rows
    described, step, all_bytes = list[Described](), 2**20 // n + 1, np.arange(256.0)
    for start in range(0, len(columns), step):
        part = columns[start : start + step]
        cells = np.array([column.data for column in part])
        spans = np.fmax.reduce(cells, axis=1) / 2 - np.fmin.reduce(cells, axis=1) / 2
        orders: Any = [None] * len(part)
        closest = np.zeros(len(part))
        if is_short:
            orders = np.argsort(cells, axis=1).astype(np.uint16)
            closest = np.diff(np.sort(cells, axis=1) / 2.0, axis=1).min(axis=1)
        for column, span, order, step_size in zip(
            part, spans.tolist(), orders, closest.tolist(), strict=True
        ):
            _, kind, data, levels, _ = column
            if levels is not None and kind == "numeric":
                levels = levels.astype(float)
                span = levels[-1] / 2 - levels[0] / 2 if len(levels) else 0.0
            elif levels is None and data.dtype == np.uint8:
                levels = all_bytes
            elif levels is None and data.dtype.kind != "f":
                data = data.astype(float)
            gap = GAP * min(2 * span, 1.0)
            described.append(
                Described(
                    data, levels, kind == "nominal", gap, order, levels is None and step_size > gap
                )
            )
    return described
