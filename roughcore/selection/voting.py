"""The classifier that judges sets of attributes: a vote of each row's nearest rows."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from roughcore._common.progress import silent
from roughcore._common.rounds import rounds
from roughcore._common.types import Array
from roughcore._kernels.votes import MOST_AXES, UNIT, hold_votes
from roughcore.table.decision_table import DecisionTable
from roughcore.table.scaling import Ranges, stack_numbers

N_NEIGHBORS = 5
MISSING_CELL = 2**15 - 1
"""Beyond every number on the grid, and every code in a sample of rows."""

BATCH_CELLS = 2**20
PASSES_PER_VOTE = 4
ROUNDING = 1e-12
FENCE = 5
"""In interquartile ranges. One value such as 99999 must not squeeze the others into a cell."""

Axes: TypeAlias = Sequence[int] | Array


class Votes(NamedTuple):
    """Of shape (n_trials, n_rows), with a trial for each labeling if there are several."""

    wins: Array
    """1 where the row's class won, and a share of that where it tied."""
    shares: Array
    """Its class's share of the vote, which tells close sets apart better than the wins do."""


class Voters:
    """A sample of rows, each judged by the nearest rows of other units: folds, groups or rows.

    Distance is Manhattan, on numbers scaled to a grid from 0 to 1. Different symbols are 1 apart,
    as is a missing value from a known one. All rows as near as the fifth vote, each with the
    inverse root of its class's size, so that a rare class can win. `labels` takes the place of the
    sample's classes; with a labeling in each row, one search for the nearest rows serves them all.
    """

    def __init__(
        self, sample: DecisionTable, units: Array, n_threads: int, labels: Array | None = None
    ) -> None:
        if sample.n_attributes > MOST_AXES:
            raise ValueError(
                f"the table has {sample.n_attributes:,} attributes, and selecting takes at most "
                f"{MOST_AXES:,}; keep the top of a ranking first"
            )
        labels = sample._labels if labels is None else labels
        labelings, nominal = np.atleast_2d(labels), np.array(sample.kinds) == "nominal"
        sizes = np.array([np.bincount(each, minlength=len(sample.classes)) for each in labelings])
        in_class = np.take_along_axis(sizes, labelings, axis=1)
        n_classes = np.count_nonzero(sizes, axis=1, keepdims=True)
        self.weights = 1 / (in_class * n_classes).reshape(labels.shape)
        """Of the rows, in a mean that counts all classes equally."""
        order = np.argsort(labelings[0], kind="stable")
        self._places, self._n_threads = np.argsort(order), n_threads
        self._rows = (
            _on_grid(sample, nominal).take(order, axis=1),
            nominal.view(np.uint8),
            np.ascontiguousarray(labelings.T[order], dtype=np.int32),
            np.append(0, sizes[0].cumsum()).astype(np.int32),
            units[order].astype(np.int32),
            1 / np.sqrt(np.maximum(sizes, 1)),
        )

    def mean(self, outcomes: Array) -> Array:
        """Over the last axis; of wins, the balanced accuracy. BLAS would vary with the machine."""
        return np.asarray((outcomes * self.weights).sum(axis=-1))

    def on_each(self, subsets: Sequence[Axes], rows: Array | None = None) -> Votes:
        stops = np.cumsum([len(subset) for subset in subsets])
        return self._vote([], np.concatenate(subsets), stops, rows=rows)

    def with_each(self, chosen: Axes, candidates: Axes) -> Votes:
        return self._vote(chosen, candidates, range(1, len(candidates) + 1))

    def without_each(self, chosen: Axes, candidates: Axes) -> Votes:
        return self.with_each(chosen, ~np.array(candidates))

    def along(self, chain: Axes) -> Votes:
        """On the first attribute, on the first two, and so on."""
        return self._vote([], chain, range(1, len(chain) + 1), cumulative=True)

    def _vote(
        self,
        shared: Axes,
        axes: Axes,
        stops: Axes,
        *,
        cumulative: bool = False,
        rows: Array | None = None,
    ) -> Votes:
        queries = self._places if rows is None else self._places[rows]
        shared, axes, stops = (np.asarray(numbers, np.intp) for numbers in (shared, axes, stops))
        steps = len(self._places) * (len(shared) + len(axes) + PASSES_PER_VOTE * len(stops))
        trials = (N_NEIGHBORS, shared, axes, stops, cumulative)
        parts = [
            hold_votes(*self._rows, *trials, queries[start:stop], self._n_threads)
            for start, stop in rounds(len(queries), steps, silent, "rows")
        ]
        return Votes(*np.ascontiguousarray(np.concatenate(parts).T))


def _on_grid(sample: DecisionTable, nominal: Array) -> Array:
    cells = np.empty((sample.n_attributes, sample.n_rows), np.int16)
    step = BATCH_CELLS // sample.n_rows
    for start in range(0, len(cells), step):
        part = slice(start, start + step)
        columns = sample._columns[part]
        values = stack_numbers(columns, sample.n_rows)
        _clip_outliers(values, nominal[part])
        ranges = Ranges.of(values, [column.name for column in columns])
        values -= ranges.lows[:, None]
        values /= np.where(nominal[part], UNIT, ranges.divisors)[:, None]
        cells[part] = np.fmin(np.rint(values * UNIT), MISSING_CELL)
    return cells


def _clip_outliers(values: Array, nominal: Array) -> None:
    ordered, axes = np.sort(values, axis=1), np.arange(len(values))
    last = np.maximum(np.count_nonzero(values == values, axis=1) - 1, 0)
    low, high = ordered[axes, last // 4], ordered[axes, last - last // 4]
    reach = np.where((high > low) & ~nominal, FENCE * (high - low), np.inf)
    np.clip(values, (low - reach)[:, None], (high + reach)[:, None], out=values)
