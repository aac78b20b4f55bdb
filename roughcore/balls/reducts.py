"""One reduct, by the objects in pure balls (Xia et al. 2022)."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

import numpy as np

from roughcore._common.greedy import add_then_prune
from roughcore._common.progress import Progress, Report, reporting, silent
from roughcore._common.rounds import rounds
from roughcore._common.selection import Selection
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array
from roughcore._kernels.balls import Trials
from roughcore.balls.grid import make_grid
from roughcore.balls.settings import Settings, Splitting, check_settings
from roughcore.table import DecisionTable

TOO_LONG = -2

STEPS_PER_CELL = 128
"""Of a trial: its levels of splits times their iterations."""


class _PureBalls:
    """Counts the objects in pure balls of two or more, and those that have their ball's label."""

    def __init__(
        self, table: DecisionTable, settings: Settings, n_threads: int, report: Report
    ) -> None:
        cells = make_grid(table, None, settings, n_threads).cells
        self._trials, self._report = partial(Trials, cells, settings, n_threads, silent), report
        self._known: dict[tuple[int, ...], tuple[int, ...]] = {}
        self.goal = self._counts(range(table.n_attributes), 0)

    def _counts(self, attributes: Sequence[int], least: int) -> tuple[int, ...]:
        """They may be -1 if the first is below `least`."""
        if (key := tuple(sorted(attributes))) not in self._known:
            self._known[key] = self._trials(list(key), np.empty(0, np.intp), least).as_given()
        return self._known[key]

    def is_enough(self, attributes: Sequence[int]) -> bool:
        n_certain, n_agreeing = self._counts(attributes, self.goal[0])
        if self.goal[0]:
            return n_certain >= self.goal[0]
        return n_agreeing >= self.goal[1]

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Array:
        counts = np.zeros((len(candidates), 2), np.intp)
        if len(candidates) == 1:  # there is no choice
            return counts.T
        trials = self._trials(sorted(attributes), candidates, 0)
        steps = STEPS_PER_CELL * trials.n_cells
        for start, stop in rounds(len(candidates), steps, self._report, "attributes tried"):
            trials.with_each(candidates[start:stop], counts[start:stop])
        for at in np.flatnonzero(counts[:, 0] == TOO_LONG).tolist():
            counts[at] = self._counts([*attributes, int(candidates[at])], 0)
        best = np.lexsort(-counts.T[::-1])[0]
        self._known[tuple(sorted([*attributes, int(candidates[best])]))] = (*counts[best].tolist(),)
        return -counts.T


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
    names = table.attributes
    with reporting(progress) as report:
        measure = _PureBalls(table, settings, resolve_threads(n_threads), report)
        order = add_then_prune(measure, len(names), report, monotone=False)
    found = Selection(names, [names[a] for a in order], "balls.reduct", settings._asdict())
    return found, measure.goal[0]
