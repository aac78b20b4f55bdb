"""Which pairs of rows a reduct must tell apart, under each meaning of `preserve`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore._common.types import Array
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.partition import Partition
from roughcore._kernels.splits import score_splits
from roughcore._kernels.tolerance import ToleranceWalk
from roughcore.classical import masks
from roughcore.classical.runs import number_runs
from roughcore.classical.symbolic import Symbolic
from roughcore.table.decision_table import DecisionTable, cell_starts, whole_partition

PRESERVE = ("positive_region", "generalized_decision", "distribution", "ordinary")

CELLS_PER_CALL = 100_000_000
"""Scoring returns to Python this often, where Ctrl-C is heard."""


class BlockConflicts:
    """Rows conflict if their labels differ.

    Each meaning of `preserve` comes down to relabelling the blocks that mix decisions. With
    `preserve=None` the labels are the decisions, and such blocks stay in conflict for good.
    """

    allowed = None

    def __init__(self, symbolic: Symbolic, preserve: str | None) -> None:
        self.symbolic = symbolic
        self.labels = symbolic.decisions
        self.whole = whole_partition(self.labels)
        if preserve is not None and (mixed := symbolic.refine(self.whole, symbolic.all)).n_blocks:
            kinds = _kinds_of_blocks(mixed, preserve) + int(self.labels.max()) + 1
            self.labels = self.labels.astype(np.min_scalar_type(kinds.max()))
            self.labels[mixed.rows] = kinds.astype(self.labels.dtype).repeat(np.diff(mixed.starts))
            self.whole = whole_partition(self.labels)
        self._recent: tuple[list[int], Partition] = ([], self.whole)

    def left_by(self, attributes: Sequence[int]) -> Partition:
        """The conflicts that these attributes leave. Extending the previous set is cheap."""
        prefix, partition = self._recent
        if list(attributes[: len(prefix)]) != prefix:
            prefix, partition = [], self.whole
        partition = self.symbolic.refine(partition, attributes[len(prefix) :])
        self._recent = (list(attributes), partition)
        return partition

    def are_resolved_by(self, attributes: Sequence[int]) -> bool:
        return self.left_by(attributes).n_rows == 0

    def losses(self, attributes: Sequence[int], candidates: Array, loss: int) -> Array:
        """After adding each candidate: the loss, and the ordered pairs left in conflict."""
        partition, symbolic = self.left_by(attributes), self.symbolic
        if not partition.n_rows:
            return np.zeros((2, len(candidates)))
        step = max(32, CELLS_PER_CALL // partition.n_rows // 32 * 32)
        parts = [
            score_splits(
                symbolic.matrix, partition, candidates[i : i + step], loss, symbolic.n_threads
            )
            for i in range(0, len(candidates), step)
        ]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def loss(self, attributes: Sequence[int], loss: int) -> float:
        partition = self.left_by(attributes)
        if not partition.n_rows:
            return 0.0
        constant = CodeMatrix([np.zeros(self.symbolic.n_rows, np.uint8)], [1], [1])
        return float(score_splits(constant, partition, np.zeros(1, np.intp), loss, 1)[0, 0])

    @cached_property
    def core(self) -> list[int]:
        """Attributes without which a conflict is left. Halving shares the refinements."""

        def needed_among(attributes: range, partition: Partition) -> list[int]:
            if not partition.n_rows or len(attributes) < 2:
                return list(attributes) if partition.n_rows else []
            left, right = attributes[: len(attributes) // 2], attributes[len(attributes) // 2 :]
            return needed_among(left, refine(partition, right)) + needed_among(
                right, refine(partition, left)
            )

        refine = self.symbolic.refine
        return needed_among(self.symbolic.all, self.whole)


def _kinds_of_blocks(mixed: Partition, preserve: str) -> Array:
    """Number the mixed blocks so that two must be told apart exactly if their numbers differ."""
    if preserve == "positive_region":
        return np.zeros(mixed.n_blocks, dtype=np.intp)
    if preserve == "ordinary":
        return np.arange(mixed.n_blocks)
    starts = cell_starts(mixed)
    bounds = np.searchsorted(np.append(starts, mixed.n_rows), mixed.starts)
    cells = mixed.labels[starts].astype(np.int64)
    if preserve == "distribution":
        counts = np.diff(starts, append=mixed.n_rows)
        cells |= (counts // np.repeat(np.gcd.reduceat(counts, bounds[:-1]), np.diff(bounds))) << 32
    return number_runs(cells, bounds)


class ToleranceConflicts:
    """Conflicts where a missing value matches anything (Kryszkiewicz 1998).

    Each row allows some decisions in its tolerance class. Two rows conflict unless each allows
    the other's, or no attribute tells them apart.
    """

    def __init__(self, symbolic: Symbolic, preserve: str | None) -> None:
        self.symbolic = symbolic
        self.labels = labels = symbolic.decisions
        self.whole = whole_partition(labels)
        n_labels, rows = int(labels.max()) + 1, np.arange(len(labels))
        self._unavoidable = np.zeros(len(labels), np.int32)
        if preserve == "generalized_decision":
            self.allowed = symbolic.walk(symbolic.all, labels).labels_met()
        else:
            self.allowed = np.zeros((len(labels), -(-n_labels // 64)), np.uint64)
            self.allowed[rows, labels // 64] = np.uint64(1) << labels % 64
        if preserve == "positive_region":
            self.allowed[~symbolic.pure(labels)] = np.iinfo(np.uint64).max
        elif preserve == "ordinary":
            self._unavoidable = symbolic.walk(symbolic.all, labels).count_others()
        n_allowed = masks.sizes(self.allowed)
        # As the kernel numbers them: a row allows its own label, some labels, or all.
        self._breadths = (n_allowed > 1) * (np.uint8(1) + (n_allowed >= n_labels))
        sets, some = (self._breadths > 0).astype(np.int64), self.allowed[self._breadths == 1]
        sets[self._breadths == 1] = 2 + number_runs(some, np.arange(len(some) + 1))
        kinds = sets * n_labels + labels
        if kinds.max() >= 2**32:
            kinds = np.unique(kinds, return_inverse=True)[1]
        self._kinds = kinds.astype(np.min_scalar_type(kinds.max()))

    def _walk(self, attributes: Sequence[int]) -> ToleranceWalk:
        return self.symbolic.walk(attributes, self.labels, self._kinds, self._breadths)

    def are_resolved_by(self, attributes: Sequence[int]) -> bool:
        return not self._walk(attributes).has_conflict(self.allowed, self._unavoidable)

    def some_left_by(self, attributes: Sequence[int]) -> Array:
        """A few pairs of rows that these attributes leave in conflict, if there are any."""
        return self._walk(attributes).some_conflicts(self.allowed, self._unavoidable)

    def losses(self, attributes: Sequence[int], candidates: Array, loss: int) -> Array:
        return self._scores(attributes, candidates, loss)[:, :-1]

    def loss(self, attributes: Sequence[int], loss: int) -> float:
        return float(self._scores(attributes, np.empty(0, np.intp), loss)[0, 0])

    def _scores(self, attributes: Sequence[int], candidates: Array, loss: int) -> Array:
        return self._walk(attributes).score(candidates, loss, self.allowed, self._unavoidable)

    @cached_property
    def core(self) -> list[int]:
        """Attributes without which a conflict is left. A group that is not needed has none."""

        def needed_among(attributes: range) -> list[int]:
            if self.are_resolved_by([a for a in self.symbolic.all if a not in attributes]):
                return []
            if len(attributes) == 1:
                return list(attributes)
            half = len(attributes) // 2
            return needed_among(attributes[:half]) + needed_among(attributes[half:])

        return needed_among(self.symbolic.all)


Conflicts = BlockConflicts | ToleranceConflicts


def find_conflicts(
    table: DecisionTable, preserve: str, missing: str, n_threads: int | None, *, exact: bool = True
) -> Conflicts:
    """With `exact=False`, all rows of different classes conflict, whatever `preserve` says."""
    check_choice("preserve", preserve, PRESERVE)
    if missing == "any" and preserve == "distribution":
        raise ValueError(
            "preserve='distribution' is not defined for missing='any'; use missing='value', or "
            "preserve 'positive_region', 'generalized_decision' or 'ordinary'"
        )
    symbolic = Symbolic(table, None, missing, n_threads)
    kind = ToleranceConflicts if symbolic.tolerant else BlockConflicts
    return kind(symbolic, preserve if exact else None)
