"""Which method suits a table, and what it proposes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roughcore import balls, classical, neighborhood, ranking
from roughcore._common.progress import Report
from roughcore._common.selection import Selection
from roughcore._common.wording import counted
from roughcore.ranking import Ranking
from roughcore.selection.rows import ROWS_PER_CLASS, sample, with_usable_groups
from roughcore.selection.tuning import Judge
from roughcore.table import DecisionTable, discretize

REDUCTS: dict[str, Callable[..., Selection]] = {
    "classical": classical.greedy_reduct,
    "neighborhood": neighborhood.reduct,
    "balls": balls.reduct,
    "fuzzy": neighborhood.fuzzy_reduct,
}
RANKINGS = ("mcfs", "random_reducts")
METHODS = ("auto", *REDUCTS, *RANKINGS)

MOST_FOR_A_REDUCT = 100
MOST_ROWS = 5000
"""For the methods that compare pairs of rows, or that draw small subtables anyway."""

DISTANCE_CELLS = 180_000
"""A search by distances grows with the square of both the rows and the attributes."""

MOST_CLASSES = 100
NULL_RUNS = 3
MCFS_CELLS = 5e8
"""Beyond this many cells in all its trees, MCFS gives each attribute fewer than 100 subsets."""


class Proposal(NamedTuple):
    method: str
    reason: str
    chosen: list[int]
    """Positions of the attributes."""
    ranking: Ranking | None = None


def is_wide(table: DecisionTable) -> bool:
    return table.n_attributes > max(table.n_rows, MOST_FOR_A_REDUCT)


class Proposer:
    """One selection on one table. Each fold of the checks gets a proposer of its own.

    The whole table says whether it is wide, so that the folds check the method of the answer.
    """

    def __init__(
        self, table: DecisionTable, wide: bool, seed: int, n_threads: int, report: Report
    ) -> None:
        table, self._wide = with_usable_groups(table), wide
        rng = np.random.default_rng(seed)
        self._table, self._sample = table, sample(table, MOST_ROWS, rng)
        self._judge = Judge(self._sample, rng, n_threads)
        self._seed, self._options = seed, {"n_threads": n_threads, "progress": report}

    def propose(self, method: str, tune: bool) -> Proposal:
        if method == "auto":
            return self._choose(tune)
        reason = "it was asked for"
        if method in REDUCTS:
            return Proposal(method, reason, self._reduct(method, None, tune))
        return Proposal(method, reason, *self._top(method, tune))

    def _choose(self, tune: bool) -> Proposal:
        table = self._table
        if self._wide:
            reason = "with more attributes than rows, many sets of noise would pass as reducts"
            return Proposal("mcfs", reason, *self._top("mcfs", tune))
        if not table.continuous:
            method, reason = "classical", "no attribute is continuous"
        else:
            n_continuous = counted(len(table.continuous), "attribute is", "attributes are")
            method, reason = "neighborhood", f"{n_continuous} continuous"
        if not tune:
            return Proposal(method, reason, self._reduct(method, None, tune))
        top, ranked = self._top("mcfs", tune)
        reduct = self._reduct(method, sorted(ranked._order[:MOST_FOR_A_REDUCT].tolist()), tune)
        if self._judge.prefers(top, reduct):
            reason = f"its top attributes classify better than a {method} reduct does"
            return Proposal("mcfs", reason, top, ranked)
        return Proposal(method, reason, reduct, ranked)

    def _reduct(self, method: str, among: list[int] | None, tune: bool) -> list[int]:
        table = self._sample if tune and method != "classical" else self._table
        if among is not None:
            table = table._at(among)
        if tune and method != "classical":
            n_rows = max(DISTANCE_CELLS // table.n_attributes, MOST_ROWS // 4)
            table = sample(table, n_rows, np.random.default_rng(self._seed))
        if method == "classical" and table.continuous:
            table = discretize(table, **self._options)  # type: ignore[arg-type]
        found = self._table._find(REDUCTS[method](table, **self._options).order)
        return self._judge.tuned(found, self._table._find(table.attributes)) if tune else found

    def _top(self, method: str, tune: bool) -> tuple[list[int], Ranking]:
        table = self._sample if tune else self._table
        if tune and len(table.classes) > MOST_CLASSES:  # a tree takes ten rows of each
            rng = np.random.default_rng(self._seed)
            table = sample(table, MOST_CLASSES * ROWS_PER_CLASS, rng)
        options: dict[str, object] = {"random_state": self._seed, **self._options}
        if tune and method == "mcfs":
            options |= _quick_mcfs(table, self._wide)
        # On a wide table the vote has too few rows: it would favor the noise that fits them best.
        by_vote = tune and not self._wide
        ranked = getattr(ranking, method)(table, cutoff=None if by_vote else "auto", **options)
        chosen = [] if by_vote else table._find(ranked.selected)
        if tune and not chosen:
            chosen = self._judge.best_top(ranked._order)
        return chosen, ranked


def _quick_mcfs(table: DecisionTable, wide: bool) -> dict[str, object]:
    """The checks repeat the ranking in each fold, and test it better than more null runs would."""
    n, d = table.shape
    n_trees, n_runs = (1, 1 + NULL_RUNS) if wide else (2, 1)
    per_attribute = min(max(MCFS_CELLS / (d * min(n, 500) * n_trees * n_runs), 20), 100)
    return {
        "n_trees": n_trees,
        "n_subsets": round(per_attribute * d**0.5),
        "n_permutations": NULL_RUNS,
        "alpha": 1 / (1 + NULL_RUNS),
    }
