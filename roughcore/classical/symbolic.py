"""A table's attributes as symbols, and the two ways in which rows can be indiscernible on them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Attributes, Mask
from roughcore._common.wording import listed
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.partition import Partition, blocks_by_table, pure_by_table
from roughcore._kernels.tolerance import ToleranceWalk
from roughcore.table.decision_table import DecisionTable, check_table, code_matrix, whole_partition

MISSING = ("value", "any")

MOST_COPIES = 8
"""Of each row, on average, in overlapping blocks."""


class Symbolic:
    """The chosen attributes, numbered from 0, ready for the kernels."""

    def __init__(
        self, table: DecisionTable, attributes: Attributes, missing: str, n_threads: int | None
    ) -> None:
        check_table(table)
        check_choice("missing", missing, MISSING)
        self.columns = [table._columns[position] for position in table._find(attributes)]
        continuous = [column.name for column in self.columns if column.levels is None]
        if continuous:
            raise ValueError(
                f"classical rough sets need symbols, but these columns are continuous: "
                f"{listed(continuous)}. Cut them into intervals with roughcore.discretize(table), "
                "or build the table with nominal= to take each value as a symbol."
            )
        self.matrix = code_matrix(self.columns)
        self.all = range(len(self.columns))
        self.decisions = table._labels
        self.n_rows = table.n_rows
        self.n_threads = resolve_threads(n_threads)
        self.tolerant = missing == "any" and any(column.has_missing for column in self.columns)

    @cached_property
    def n_missing(self) -> list[int]:
        """For each attribute."""
        return [
            int(np.count_nonzero(column.data == len(column.levels))) if column.has_missing else 0  # type: ignore[arg-type]
            for column in self.columns
        ]

    def refine(self, partition: Partition, attributes: Sequence[int]) -> Partition:
        return partition.refine(self.matrix, attributes, self.n_threads)

    def narrow(self, partition: Partition, attributes: Sequence[int]) -> Partition:
        """Mixed blocks that hold every pair which these attributes do not tell apart.

        Where a missing value matches anything, blocks overlap, and may hold other pairs too.
        """
        if not self.tolerant:
            return self.refine(partition, attributes)
        gapped = [a for a in attributes if self.columns[a].has_missing]
        partition = self.refine(partition, [a for a in attributes if a not in gapped])
        most_rows = min(MOST_COPIES * self.n_rows, 2**30)
        n_pairs = partition.count_conflicts()
        for attribute in gapped:
            finer = partition.cover(self.matrix, attribute, most_rows)
            # With many missing values, the pairs that are repeated outnumber those that are parted.
            if (n_left := finer.count_conflicts()) < n_pairs:
                partition, n_pairs = finer, n_left
        return partition

    def blocks(self) -> Array:
        """For each row, the number of its block, in order of first appearance."""
        if (found := blocks_by_table(self.matrix, self.n_rows)) is not None:
            return found
        first_rows = np.arange(self.n_rows)
        shared = self.refine(Partition.whole(first_rows, first_rows), self.all)
        first_rows[shared.rows] = np.repeat(shared.rows[shared.starts[:-1]], np.diff(shared.starts))
        numbers: Array = np.cumsum(first_rows == np.arange(self.n_rows)) - 1
        return numbers[first_rows]

    def walk(
        self,
        attributes: Sequence[int],
        labels: Array,
        kinds: Array | None = None,
        breadths: Array | None = None,
    ) -> ToleranceWalk:
        """By default a row's kind is its label, which is the only one that it allows."""

        def share_matched(attribute: int) -> float:
            known = 1 - self.n_missing[attribute] / self.n_rows
            return 1 - known**2 * (1 - 1 / max(len(self.columns[attribute].levels), 1))  # type: ignore[arg-type]

        ranked = sorted(attributes, key=share_matched)  # so that classes shrink soonest
        kinds = labels if kinds is None else kinds
        breadths = np.zeros(self.n_rows, np.uint8) if breadths is None else breadths
        order = np.lexsort([kinds, *(self.columns[a].data for a in reversed(ranked))])
        n_codes = [int(labels.max()) + 1, self.n_rows, 3]
        facts = CodeMatrix([labels, kinds, breadths], n_codes, n_codes)
        return ToleranceWalk(
            self.matrix, np.array(ranked, np.intp), order.astype(np.int32), facts, self.n_threads
        )

    def pure(self, labels: Array) -> Mask:
        """The rows that are indiscernible only from rows of their own label."""
        if self.tolerant:
            return self.walk(self.all, labels).count_others() == 0  # type: ignore[no-any-return]
        if (found := pure_by_table(self.matrix, CodeMatrix([labels], [0], [0]))) is not None:
            return found
        is_pure = np.ones(self.n_rows, dtype=bool)
        is_pure[self.refine(whole_partition(labels), self.all).rows] = False
        return is_pure
