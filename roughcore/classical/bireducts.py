"""Bireducts (Slezak and Janusz 2011): few attributes that decide without error on most rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.progress import Progress
from roughcore._common.selection import Selection
from roughcore._common.types import Attributes, Mask, Name
from roughcore._common.wording import counted
from roughcore._kernels.partition import Partition
from roughcore.classical.members import Members, find_members
from roughcore.classical.symbolic import Symbolic
from roughcore.table.decision_table import DecisionTable, check_table, whole_partition

EPSILON = 0.1


@dataclass(frozen=True, repr=False)
class Bireduct(Selection):
    """A `Selection`, and the rows on which it determines the decision."""

    _n_rows: int
    _bits: bytes

    @property
    def rows(self) -> Mask:
        """A mask over the table's rows. The others are the exceptions."""
        bits = np.frombuffer(self._bits, np.uint8)
        return np.unpackbits(bits, count=self._n_rows, bitorder="little").view(bool)

    @property
    def coverage(self) -> float:
        """The share of the rows that it holds."""
        return float(self.rows.mean())

    def __repr__(self) -> str:
        held = f"{self.rows.sum():,} of {counted(self._n_rows, 'row')}"
        return f"{super().__repr__()}\n  which decide {held}"


def member_at(
    members: Members,
    index: int,
    names: list[Name],
    n_rows: int,
    method: str,
    parameters: dict[str, Any],
) -> Selection:
    positions = members.entries["attribute"][members.starts[index] : members.starts[index + 1]]
    order = [names[position] for position in positions.tolist()]
    if members.rows is None:
        return Selection(names, order, method, parameters)
    return Bireduct(names, order, method, parameters, n_rows, members.rows[index].tobytes())


def bireduct(
    table: DecisionTable,
    *,
    measure: str = "adjusted_gini",
    epsilon: float = EPSILON,
    max_size: int | None = None,
    n_candidates: int | None = None,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Bireduct:
    """Attributes and rows on which the decision is determined; none can be dropped or added.

    The search adds the best attribute until `epsilon` or `max_size` is reached, keeps the rows of
    the largest class in each block, and drops the attributes that those rows do not need.

    Parameters
    ----------
    measure : "adjusted_gini", or one of `greedy_reduct`'s
        The default takes off the gain of chance, which favors attributes with many values.
    epsilon : float between 0 and 1
        As in `greedy_reduct`. A larger one gives fewer attributes and fewer rows.
    max_size : int
        The most attributes.
    n_candidates : int
        How many attributes each step draws at random and compares. By default all, so that
        `random_state` only breaks ties.

    Examples
    --------
    >>> X = [["a", "p"], ["a", "p"], ["a", "q"], ["b", "p"], ["b", "q"]]
    >>> found = bireduct(DecisionTable(X, [0, 0, 1, 1, 1]), max_size=1)
    >>> found.selected, found.rows.tolist()
    (['x0'], [True, True, False, True, True])
    """
    check_table(table)
    if n_candidates is None:
        n_candidates = table.n_attributes
    else:
        n_candidates = check_count("n_candidates", n_candidates, least=1)
    parameters: dict[str, Any] = {
        "measure": measure,
        "epsilon": epsilon,
        "max_size": max_size,
        "n_candidates": n_candidates,
        "random_state": random_state,
    }
    members = find_members(
        table,
        1,
        with_rows=True,
        with_gains=False,
        n_threads=n_threads,
        progress=progress,
        **parameters,
    )
    found = member_at(members, 0, table.attributes, table.n_rows, "bireduct", parameters)
    assert isinstance(found, Bireduct)
    return found


def is_bireduct(
    table: DecisionTable, attributes: Attributes, rows: Any, *, n_threads: int | None = None
) -> bool:
    """Whether these attributes decide on this mask of rows, but no fewer do, and on no more."""
    symbolic, held = Symbolic(table, attributes, "value", n_threads), np.asarray(rows)
    if held.dtype != bool or held.shape != (table.n_rows,):
        raise ValueError(
            f"rows must be a boolean mask of {table.n_rows:,} rows; "
            f"got {held.dtype} values of shape {held.shape}"
        )
    labels, blocks = symbolic.decisions.astype(np.int64), symbolic.blocks()
    winners = np.full(table.n_rows, -1)
    winners[blocks[held]] = labels[held]
    if (winners[blocks] < 0).any() or not np.array_equal(held, winners[blocks] == labels):
        return False
    among = whole_partition(labels[held])
    whole = Partition.whole(np.flatnonzero(held)[among.rows], among.labels)
    return all(
        symbolic.refine(whole, [other for other in symbolic.all if other != attribute]).n_rows
        for attribute in symbolic.all
    )
