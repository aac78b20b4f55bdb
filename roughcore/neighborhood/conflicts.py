"""Neighbors of different classes as a list, once they are few enough to keep."""

from collections.abc import Sequence

import numpy as np

from roughcore._common.progress import Report
from roughcore._common.rounds import rounds
from roughcore._common.types import Array, Mask
from roughcore._kernels.neighbors import gaps, pairs_left
from roughcore.neighborhood.geometry import Geometry

PAIRS_PER_ROW, FREE_PAIRS = 16, 2**16
"""Up to this many, a pass over the pairs is quicker than a search, and memory stays linear."""

ROWS_PER_SAMPLE = 61


class ConflictList:
    """Each pair has the room that is left for its gap on one more axis."""

    def __init__(self, space: Geometry, reach: float, rows: Array, partners: Array) -> None:
        self._space, self._rows, self._partners = space, rows, partners
        self._rooms, self._n_axes = np.full(len(rows), reach), 0

    @classmethod
    def if_short(
        cls, space: Geometry, axes: Sequence[int], radius: float, wanted: Mask
    ) -> "ConflictList | None":
        reach, most = space.reach(radius), PAIRS_PER_ROW * space.n_rows + FREE_PAIRS
        tree = space.tree(axes, reach)
        positions = np.flatnonzero(wanted[tree.rows]).astype(np.int32)
        for step in (ROWS_PER_SAMPLE, 1):  # a sample turns down a long list cheaply
            search = space.around_positions(tree, reach, positions[step // 2 :: step].copy())
            if step * search.count(enemies_only=True).sum() > most:
                return None
        starts, partners = search.lists(enemies_only=True)
        return cls(space, reach, tree.rows[positions].repeat(np.diff(starts)), partners)

    def narrow_to(self, axes: Sequence[int]) -> None:
        """`axes` must begin with those of the last call."""
        values, kinds, *_ = self._space.points
        for axis in axes[self._n_axes :]:
            used = gaps(values[axis], kinds[axis], self._rows, self._partners)
            near = used <= self._rooms
            self._rows, self._partners = self._rows[near], self._partners[near]
            rooms, used = self._rooms[near], used[near]
            if self._space.metric == "manhattan":
                rooms -= used
            elif self._space.metric == "euclidean":
                rooms = np.sqrt((rooms - used) * (rooms + used))
            self._rooms = rooms
        self._n_axes = len(axes)

    def left_with(self, candidates: Array, report: Report) -> Array:
        """For each candidate: in the first row the rows still in conflict, and then the pairs."""
        values, kinds, *_ = self._space.points
        starts = np.flatnonzero(np.diff(self._rows, prepend=-1, append=-1))
        pairs = self._rows[starts[:-1]], starts, self._partners, self._rooms
        counts = np.empty((len(candidates), 2), np.int64)
        for start, stop in rounds(len(counts), 8 * len(self._rows), report, "attributes tried"):
            some = slice(start, stop)
            pairs_left(values, kinds, candidates[some], *pairs, counts[some], self._space.n_threads)
        return counts.T
