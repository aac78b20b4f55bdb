"""Blocks, approximations and regions (Pawlak 1982).

All take `attributes` as names, positions or a `Selection`, and None for all. With
``missing="any"`` a missing value matches anything, and tolerance classes replace blocks.
"""

from typing import Any

import numpy as np

from roughcore._common.types import Array, Attributes, Mask
from roughcore.classical.symbolic import Symbolic
from roughcore.table import DecisionTable
from roughcore.table.regions import concept_members


def blocks(
    table: DecisionTable, attributes: Attributes = None, *, n_threads: int | None = None
) -> Array:
    """For each row, the number of its block: rows equal on the attributes share one.

    Blocks are numbered from 0 in order of first appearance.
    """
    symbolic = Symbolic(table, attributes, "value", n_threads)
    return symbolic.blocks()


def positive_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    """A mask of the rows whose decision the attributes determine.

    Examples
    --------
    >>> positive_region(DecisionTable([["a"], ["a"], ["b"]], [0, 1, 1]))
    array([False, False,  True])
    """
    symbolic = Symbolic(table, attributes, missing, n_threads)
    return symbolic.pure(symbolic.decisions)


def boundary_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    """A mask of the rows that are indiscernible from a row of another class."""
    return ~positive_region(table, attributes, missing=missing, n_threads=n_threads)


def dependency(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> float:
    """The share of the rows that are in the positive region."""
    return float(positive_region(table, attributes, missing=missing, n_threads=n_threads).mean())


def lower_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    """A mask of the rows whose block lies inside the concept: a class, or a mask of rows."""
    symbolic = Symbolic(table, attributes, missing, n_threads)
    members = concept_members(table, concept)
    return members & symbolic.pure(members.view(np.uint8))


def upper_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    """A mask of the rows whose block meets the concept: a class, or a mask of rows."""
    symbolic = Symbolic(table, attributes, missing, n_threads)
    members = concept_members(table, concept)
    return members | ~symbolic.pure(members.view(np.uint8))
