"""Monte Carlo feature selection (Draminski et al. 2008)."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.arguments import (
    check_choice,
    check_count,
    check_number,
    random_generator,
    seed_from,
)
from roughcore._common.progress import Progress
from roughcore._common.types import Array, Name
from roughcore._kernels.mcfs import ONE, Forest
from roughcore.ranking import graph
from roughcore.ranking.cutoffs import Cutoff
from roughcore.ranking.placement import Table, placed
from roughcore.ranking.result import Ranking, Trace, mean_credit
from roughcore.ranking.runs import Batch, Prepared, Sums, added, counting
from roughcore.ranking.sampling import (
    LEAST_BALANCED,
    Design,
    check_classes,
    n_contrasts,
    subset_counts,
)
from roughcore.table.columns import Column
from roughcore.table.decision_table import DecisionTable

MAX_SUBSET_SIZE = 1000
MAX_ROWS = 5000
MAX_CLASSES = 1500
TRAIN_PERCENT = 66
GAP = 1e-5
"""Values this close are tied; in a column that spans less than 1, closer in proportion."""


def mcfs(
    table: Table | Any,
    *,
    decision: Name | None = None,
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
    spark: Any = None,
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
    decision : name of a column
        Of a Spark DataFrame, which is then ranked where it is. See `SparkTable`.
    spark : SparkSession, or the URL of a master
        Spread the subsets of a `DecisionTable` over this cluster. The result is the same.
    """
    check_choice("node_score", node_score, ("gain_ratio", "gain"))
    n_trees = check_count("n_trees", n_trees, least=1)
    scoring = (
        check_number("u", u, most=100),
        check_number("v", v, most=100),
        node_score == "gain_ratio",
    )
    if n_rows is not None and check_count("n_rows", n_rows, least=8) > MAX_ROWS:
        raise ValueError(f"n_rows= takes at most {MAX_ROWS:,} rows for a tree; got {n_rows:,}")
    rng = random_generator(random_state)
    with placed(table, decision, spark, n_threads, progress) as place:
        table, d = place.table, place.table.n_attributes
        n_classes = check_classes(table, MAX_CLASSES)
        n_rows = n_rows or min(max(500, 10 * n_classes), MAX_ROWS)
        n_subsets, subset_size = subset_counts(
            d, n_subsets, subset_size, min(round(d**0.5), MAX_SUBSET_SIZE)
        )
        rule = Cutoff.checked(
            table.cuts, cutoff, n_permutations, alpha, false_share, repeats, default_permutations=20
        )
        design = Design(subset_size, n_rows, TRAIN_PERCENT, bool(balance))
        trees = Trees(design, seed_from(rng), n_classes, n_trees, scoring)
        trace = Trace(d, n_subsets, rng)
        n_contrasted = n_subsets * (d + n_contrasts(d)) // d
        n_further = {"permutation": rule.n_permutations * n_subsets, "contrast": n_contrasted}
        advance = counting(place.report, "subsets", n_subsets + n_further.get(rule.name or "", 0))
        runner = place.runner(design, n_subsets, n_trees, rng)

        def importance(counts: Array) -> Array:
            credit, held = counts.reshape(2, -1)
            return mean_credit(credit / ONE, held * n_trees) if normalize else credit / ONE

        def contrasted() -> Array:
            (sums,) = runner.with_contrasts(rng).run(trees, [(0, n_contrasted)], False, advance)
            return importance(sums.counts)

        so_far = accumulate(runner.run(trees, trace.stages, True, advance), added)
        for (_, stop), total in zip(trace.stages, so_far, strict=True):
            trace.add(stop, scores := importance(total.counts[: 2 * d]))
        verdict = rule.apply(
            scores,
            lambda: scores,
            lambda: (
                importance(sums.counts)
                for sums in runner.run_shuffled(trees, n_subsets, rule.n_permutations, rng, advance)
            ),
            contrasted,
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
        **place.parameters(),
    }
    names = table.attributes
    return Ranking(
        "mcfs",
        names,
        scores,
        total.counts[d : 2 * d],
        parameters,
        trace.order(scores),
        verdict,
        trace.points,
        (total.counts[2 * d :].reshape(n_classes, -1), table.classes),
        graph.Interdependencies(names, scores, list(total.edges)),
    )


@dataclass(frozen=True)
class Trees:
    """Counts each attribute's credit, then its subsets; in detail, then the confusion matrix."""

    design: Design
    seed: int
    n_classes: int
    n_trees: int
    scoring: tuple[float, float, bool]

    def prepare(self, table: DecisionTable, n_threads: int) -> Prepared:
        columns, groups, n_rows = table._columns, table._parts.groups, self.design.max_rows
        most_rows = max(n_rows, LEAST_BALANCED * self.n_classes)
        forest = Forest(describe(columns, n_rows), most_rows, n_threads)

        def under(labels: Array, detailed: bool) -> Batch:
            sampler = self.design.sampler(len(columns), labels, groups, self.seed, n_threads)
            classes, settings = labels.astype(np.int32), (self.n_trees, *self.scoring, detailed)

            def batch(start: int, stop: int) -> Sums:
                sums, edges, cells = forest.run(
                    sampler, classes, self.n_classes, start, stop, *settings
                )
                if not detailed:
                    return Sums(sums)
                counts = np.bincount(cells + len(sums), minlength=len(sums) + self.n_classes**2)
                counts[: len(sums)] = sums
                return Sums(counts, (edges,))

            return batch

        return under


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
