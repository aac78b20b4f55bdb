"""What the indices need of a contingency table, from labels or from the user's own table."""

from typing import Any, NamedTuple

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore._kernels.contingency import summarize
from roughcore._kernels.information import AVERAGES, Margin, information
from roughcore.partitions.formulas import PairCounts
from roughcore.partitions.labels import encode_pair


class Contingency(NamedTuple):
    n: int
    pairs: PairCounts
    k_log_k: float
    first: Margin
    second: Margin

    def information(self, index: str, average_method: str, n_threads: int) -> float:
        check_choice("average_method", average_method, AVERAGES)
        n_nested = (self.pairs.first_only == 0) + (self.pairs.second_only == 0)
        return information(
            index, average_method, self.first, self.second, self.k_log_k, n_nested, n_threads
        )


def from_labels(labels_true: Any, labels_pred: Any, n_threads: int) -> Contingency:
    first, second = encode_pair(labels_true, labels_pred)
    *totals, k_log_k, rows, columns = summarize(first, second, True, n_threads)
    pairs = PairCounts.from_totals(len(first), *totals)
    return Contingency(len(first), pairs, k_log_k, rows, columns)


def from_table(table: Any) -> Contingency:
    """A dense or SciPy sparse table of counts."""
    from scipy.sparse import coo_array, issparse

    is_sparse = issparse(table)
    table = table if is_sparse else np.asarray(table)
    if table.ndim != 2 or table.dtype.kind not in "iuf":
        raise ValueError(
            f"contingency must be a table of counts; "
            f"got {table.dtype} values of shape {table.shape}"
        )
    is_float = table.dtype.kind == "f"
    if is_sparse:
        table = coo_array(table, dtype=float if is_float else np.int64).tocsr()
    counts = table.data if is_sparse else table.ravel("K")
    if counts.min(initial=0) < 0 or (
        is_float and not (np.isfinite(counts) & (counts == np.floor(counts))).all()
    ):
        raise ValueError("contingency must hold whole counts that are not negative")
    rows, columns = (table.sum(axis=axis, dtype=float) for axis in (1, 0))
    if (n := rows.sum()) > 2**53:
        raise ValueError("contingency counts more than the limit of 2^53 objects")
    cells, first, second = (Margin(sizes.astype(np.uint64)) for sizes in (counts, rows, columns))
    pairs = PairCounts.from_totals(int(n), cells.pairs(), first.pairs(), second.pairs())
    return Contingency(int(n), pairs, cells.k_log_k(), first, second)


def from_either(labels_true: Any, labels_pred: Any, table: Any, n_threads: int) -> Contingency:
    if table is not None:
        return from_table(table)
    if labels_true is None or labels_pred is None:
        raise TypeError("give two labelings, or contingency=")
    return from_labels(labels_true, labels_pred, n_threads)
