"""An order of the classes, and of each nominal attribute's levels, that comes from the data.

Ties between classes and between axes go to the earlier one, so this order keeps names and codes
from changing any ball. More rows come first; then the lesser sums of numbers; then the lesser rows.
Only what the table cannot tell apart at all is left in the order of its codes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughcore._common.types import Array
from roughcore.balls.grid import Grid


def _ranks(keys: Sequence[Any]) -> Array:
    rank_of = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([rank_of[key] for key in keys], np.min_scalar_type(len(keys)))


def _has_ties(ranks: Array) -> bool:
    return bool(ranks.max() + 1 < len(ranks))


class _Factor:
    """The decision, or a nominal attribute."""

    def __init__(self, codes: Array, sizes: Array) -> None:
        self.codes, self.sizes = codes, sizes
        self.by_size = _ranks((-self.sizes).tolist())
        self._sums: dict[int, list[int]] = {}

    def by_sums(self, cells: Array, axes: Sequence[int]) -> Array:
        ranks, n_used = self.by_size, 0
        while _has_ties(ranks) and n_used < len(axes):  # the first axis nearly always settles it
            sums = [self._sums_on(cells, axis) for axis in axes[n_used : 8 * n_used + 1]]
            ranks, n_used = _ranks([*zip(ranks.tolist(), *sums, strict=True)]), n_used + len(sums)
        return ranks

    def _sums_on(self, cells: Array, axis: int) -> list[int]:
        if axis not in self._sums:
            sums = np.zeros(len(self.sizes), np.int64)
            np.add.at(sums, self.codes, cells[axis].astype(np.int64))
            self._sums[axis] = sums.tolist()
        return self._sums[axis]

    def by_rows(self, ranks: Array, row_order: Array, row_ranks: Array) -> Array:
        grouped = row_ranks[self.codes[row_order].argsort(kind="stable")].astype(">u4")
        rows = np.split(grouped, self.sizes.cumsum()[:-1])
        return _ranks([(rank, part.tobytes()) for rank, part in zip(ranks, rows, strict=True)])


class TieBreaker:
    def __init__(self, grid: Grid, class_sizes: Array) -> None:
        self._cells, self._first_axes = grid.cells, grid.embedding.first_axes.tolist()
        self._decision = _Factor(grid.labels, class_sizes)
        self._nominal = {
            attribute: _Factor(column.data, np.bincount(column.data))
            for attribute, column in enumerate(grid.embedding.columns)
            if column.kind == "nominal"
        }

    def order(self, attributes: Sequence[int]) -> tuple[Array, Array]:
        """The classes, and the axes of these attributes."""
        numeric = [self._first_axes[a] for a in attributes if a not in self._nominal]
        factors = [self._decision, *(self._nominal[a] for a in attributes if a in self._nominal)]
        ranks = [factor.by_sums(self._cells, numeric) for factor in factors]
        while any(map(_has_ties, ranks)):
            finer = self._refine(factors, ranks, numeric)
            if all(map(np.array_equal, finer, ranks)):
                break
            ranks = finer
        classes, *levels = (rank.argsort(kind="stable") for rank in ranks)
        axes: list[int] = []
        for attribute in attributes:
            first = self._first_axes[attribute]
            axes += (first + levels.pop(0)).tolist() if attribute in self._nominal else [first]
        return classes, np.array(axes, np.intp)

    def _refine(
        self, factors: list[_Factor], ranks: list[Array], numeric: list[int]
    ) -> list[Array]:
        keys = [self._cells[axis] for axis in numeric]
        keys += [rank[factor.codes] for factor, rank in zip(factors, ranks, strict=True)]
        # A key at a time, since one long sort would not hear Ctrl-C.
        order = np.arange(len(keys[0]))
        for key in reversed(keys):
            order = order[key[order].argsort(kind="stable")]
        differs = np.zeros(len(order), bool)
        for key in keys:
            differs[1:] |= np.diff(key[order]) != 0
        row_ranks = differs.cumsum()
        return [
            factor.by_rows(rank, order, row_ranks) if _has_ties(rank) else rank
            for factor, rank in zip(factors, ranks, strict=True)
        ]
