"""Shannon, Gini and complementary measures, as functions of the counts by block and class."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roughcore._common.types import Array, Attributes
from roughcore.classical.symbolic import Symbolic
from roughcore.table import DecisionTable
from roughcore.table.decision_table import cell_starts, whole_partition


@dataclass(frozen=True)
class Measures:
    """The uncertainty of some attributes A and of the decision D, under one kind of entropy."""

    entropy: float
    """H(A)"""
    conditional_entropy: float
    """H(D | A): 0 exactly when the attributes determine the decision."""
    mutual_information: float
    """H(D) - H(D | A)"""
    decision_entropy: float
    """H(D)"""


class _Counts(NamedTuple):
    n: int
    blocks: Array
    classes: Array
    cells: Array  # rows of one class in one block; pure blocks add nothing and are left out
    cell_blocks: Array  # the size of each cell's block


def _count(table: DecisionTable, attributes: Attributes, n_threads: int | None) -> _Counts:
    symbolic = Symbolic(table, attributes, "value", n_threads)
    blocks = symbolic.blocks()
    block_sizes = np.bincount(blocks).astype(float)
    mixed = symbolic.refine(whole_partition(symbolic.decisions), symbolic.all)
    starts = cell_starts(mixed)
    return _Counts(
        table.n_rows,
        block_sizes,
        np.bincount(symbolic.decisions).astype(float),
        np.diff(starts, append=mixed.n_rows).astype(float),
        block_sizes[blocks[mixed.rows[starts]]],
    )


def _measures(entropy: float, conditional: float, decision: float) -> Measures:
    information = max(float(decision - conditional), 0.0)
    return Measures(float(entropy), float(conditional), information, float(decision))


def shannon_measures(
    table: DecisionTable, attributes: Attributes = None, *, n_threads: int | None = None
) -> Measures:
    """Entropies in bits. H(D | A) is the mean over rows of log2(block size / class count in it).

    Examples
    --------
    >>> table = DecisionTable([["a"], ["a"], ["b"], ["b"]], [0, 1, 1, 1])
    >>> shannon_measures(table).conditional_entropy
    0.5
    """
    n, blocks, classes, cells, cell_blocks = _count(table, attributes, n_threads)
    return _measures(
        (blocks * np.log2(n / blocks)).sum() / n,
        (cells * np.log2(cell_blocks / cells)).sum() / n,
        (classes * np.log2(n / classes)).sum() / n,
    )


def gini_measures(
    table: DecisionTable, attributes: Attributes = None, *, n_threads: int | None = None
) -> Measures:
    """Gini impurities. H(D | A) is the mean over rows of their block's share of other classes."""
    n, blocks, classes, cells, cell_blocks = _count(table, attributes, n_threads)
    return _measures(
        (blocks * (n - blocks)).sum() / n**2,
        (cells * (cell_blocks - cells) / cell_blocks).sum() / n,
        (classes * (n - classes)).sum() / n**2,
    )


def complementary_measures(
    table: DecisionTable, attributes: Attributes = None, *, n_threads: int | None = None
) -> Measures:
    """Complementary entropies (Liang et al. 2002).

    H(D | A) is the share of all ordered pairs of rows that are in one block and differ in class.
    """
    n, blocks, classes, cells, cell_blocks = _count(table, attributes, n_threads)
    return _measures(
        (blocks * (n - blocks)).sum() / n**2,
        (cells * (cell_blocks - cells)).sum() / n**2,
        (classes * (n - classes)).sum() / n**2,
    )
