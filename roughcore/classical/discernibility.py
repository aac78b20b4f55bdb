"""The discernibility matrix (Skowron and Rauszer 1992), and its absorbed clauses."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from roughcore._common.progress import Progress, reporting
from roughcore._common.types import Array, Name
from roughcore._common.wording import counted
from roughcore._kernels.clauses import clauses_of
from roughcore.classical import masks
from roughcore.classical.attribute_sets import AttributeSets
from roughcore.classical.conflicts import find_conflicts
from roughcore.classical.search import ReductSearch
from roughcore.table import DecisionTable

if TYPE_CHECKING:
    import pandas as pd

MAX_MATRIX_BYTES = 2**31
PAIRS_AT_ONCE = 1_000_000


@dataclass(frozen=True, repr=False, eq=False)
class DiscernibilityMatrix:
    """``matrix[i, j]`` lists the attributes on which rows i and j differ.

    It is empty if the two need not be told apart. ``len(matrix)`` counts the other pairs.
    """

    attributes: list[Name]
    n_rows: int
    pairs: Array
    """Shape (n_pairs, 2): the rows i < j of each entry that is not empty, sorted."""
    _clauses: Array

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: tuple[int, int]) -> list[Name]:
        first, second = sorted(range(self.n_rows)[row] for row in rows)
        at = bisect_left(self.pairs, (first, second), key=tuple)
        if at == len(self) or tuple(self.pairs[at]) != (first, second):
            return []
        members = masks.unpack(self._clauses[at], len(self.attributes))
        return [self.attributes[position] for position in np.flatnonzero(members)]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each pair, and a boolean column for each attribute."""
        import pandas as pd

        index = pd.MultiIndex.from_arrays(list(self.pairs.T), names=["first", "second"])
        members = masks.unpack(self._clauses, len(self.attributes))
        return pd.DataFrame(members, index=index, columns=self.attributes)

    def __repr__(self) -> str:
        return f"DiscernibilityMatrix: {counted(len(self), 'pair')} of {self.n_rows:,} rows"


def discernibility_matrix(
    table: DecisionTable,
    *,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
) -> DiscernibilityMatrix:
    """For each pair of rows that must be told apart, the attributes that do so.

    It is quadratic in the rows, and refused above 2 GB. No search needs it.
    """
    conflicts = find_conflicts(table, preserve, missing, n_threads)
    symbolic, labels, allowed = conflicts.symbolic, conflicts.labels, conflicts.allowed
    n_pairs, n_words = conflicts.whole.count_conflicts(), max(-(-table.n_attributes // 64), 1)
    if n_pairs * 8 * (1 + n_words) > MAX_MATRIX_BYTES:
        raise ValueError(
            f"the discernibility matrix would hold {n_pairs:,} pairs, past the limit of "
            f"{MAX_MATRIX_BYTES // 2**30} GB; discernibility_clauses gives it absorbed"
        )
    pairs, clauses = np.empty((n_pairs, 2), np.int32), np.empty((n_pairs, n_words), np.uint64)
    rows, n_kept, step = (
        np.arange(table.n_rows, dtype=np.int32),
        0,
        max(PAIRS_AT_ONCE // table.n_rows, 1),
    )
    allows = None if allowed is None else masks.unpack(allowed, int(labels.max()) + 1)
    for start in range(0, table.n_rows if n_pairs else 0, step):
        some, later = rows[start : start + step], rows[start:]
        conflicting = (labels[some, None] != labels[later]) & (some[:, None] < later)
        if allows is not None:
            conflicting &= ~(allows[some][:, labels[later]] & allows[start:, labels[some]].T)
        counts = np.count_nonzero(conflicting, axis=1)
        part = pairs[n_kept : n_kept + counts.sum()]
        part[:, 0], part[:, 1] = (
            some.repeat(counts),
            np.broadcast_to(later, conflicting.shape)[conflicting],
        )
        found = clauses_of(symbolic.matrix, part, symbolic.tolerant, symbolic.n_threads)
        if symbolic.tolerant:  # only then can rows that must be told apart match
            kept = np.flatnonzero(found.any(axis=1))
            part[: len(kept)], found = part.take(kept, axis=0), found.take(kept, axis=0)
        clauses[n_kept : n_kept + len(found)] = found
        n_kept += len(found)
    return DiscernibilityMatrix(table.attributes, table.n_rows, pairs[:n_kept], clauses[:n_kept])


def discernibility_clauses(
    table: DecisionTable,
    *,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> AttributeSets:
    """The entries of the discernibility matrix that contain no other entry.

    A reduct is a minimal set that meets each of them. The matrix itself is never built.
    """
    with reporting(progress) as report:
        search = ReductSearch(find_conflicts(table, preserve, missing, n_threads), report)
        return AttributeSets._from_masks(table.attributes, search.all_clauses(), search.n_threads)
