"""One reduct, by the objects in pure balls (Xia et al. 2022)."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from roughcore._common.greedy import add_then_prune
from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.selection import Selection
from roughcore._common.threads import map_threads
from roughcore._common.types import Array
from roughcore.balls.settings import Settings, Splitting, check_settings
from roughcore.balls.splitting import SIZE, Granulation, Workbench
from roughcore.table import DecisionTable

CELLS_OF_A_LONE_TRIAL = range(2**13, 2**21)
"""Threads take such trials whole. Smaller ones are mostly Python; larger would delay Ctrl-C."""

TRIALS_PER_THREAD = 16


class _PureBalls:
    """Counts the objects in pure balls of two or more, and those that have their ball's label."""

    def __init__(self, bench: Workbench, report: Report) -> None:
        self._bench, self._report = bench, report
        self._known: dict[tuple[int, ...], tuple[int, int]] = {}
        self.goal = self._counts(bench.all)

    def _counts(self, attributes: Sequence[int], alone: bool = False) -> tuple[int, int]:
        if (key := tuple(sorted(attributes))) not in self._known:
            granulation = Granulation(self._bench, key, alone)
            balls = granulation.generate()
            (_, majorities), sizes = granulation.kernel.majorities(balls), balls[:, SIZE]
            n_certain = sizes[granulation.is_certain(majorities, sizes)].sum()
            self._known[key] = int(n_certain), int(majorities.sum())
        return self._known[key]

    def is_enough(self, attributes: Sequence[int]) -> bool:
        n_certain, n_agreeing = self._counts(attributes)
        if self.goal[0]:
            return n_certain >= self.goal[0]
        return n_agreeing >= self.goal[1]

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Array:
        trials = [[*attributes, candidate] for candidate in candidates.tolist()]
        apart = self._bench.grid.n_rows * (len(attributes) + 3) in CELLS_OF_A_LONE_TRIAL
        n_threads = self._bench.n_threads if apart else 1
        step = TRIALS_PER_THREAD * n_threads if apart else 1
        counts: list[tuple[int, int]] = []
        for start in range(0, len(trials), step):
            some = trials[start : start + step]
            counts += map_threads(lambda trial: self._counts(trial, apart), some, n_threads)
            self._report("attributes tried", len(counts), len(candidates))
        return -np.array(counts).T


def reduct(
    table: DecisionTable,
    *,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> Selection:
    """A minimal set of attributes that puts as many objects in pure balls as all of them do.

    Balls of one object do not count. The search adds the attribute with the highest count, and
    then prunes. Ties go to the attribute that gives more objects their ball's label, and then to
    the first column. The options are those of `granular_balls`.

    Examples
    --------
    >>> X = [[0.1, 0.5], [0.2, 0.1], [0.8, 0.5], [0.9, 0.1]]
    >>> reduct(DecisionTable(X, ["a", "a", "b", "b"])).selected
    ['x0']
    """
    settings = check_settings(table, purity, min_size, scale, splitting)
    return search(table, settings, n_threads, progress)[0]


def search(
    table: DecisionTable, settings: Settings, n_threads: int | None, progress: Progress
) -> tuple[Selection, int]:
    """The reduct, and how many objects all attributes put in pure balls."""
    bench, names = Workbench(table, None, settings, n_threads), table.attributes
    with reporting(progress) as report:
        measure = _PureBalls(bench, report)
        order = add_then_prune(measure, len(names), report, monotone=False)
    found = Selection(names, [names[a] for a in order], "balls.reduct", settings._asdict())
    return found, measure.goal[0]
