"""Multigranulation approximations (Qian et al. 2010).

A granulation is a set of attributes. A row is certain under the optimistic strategy if some
granulation makes it so, and under the pessimistic one if all do.
"""

from collections.abc import Iterable
from typing import Any

from roughcore._common.types import Attributes, Mask
from roughcore.classical.approximations import (
    lower_approximation,
    positive_region,
    upper_approximation,
)
from roughcore.table import DecisionTable
from roughcore.table.regions import combine


def multigranulation_positive_region(
    table: DecisionTable,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    """A mask of the rows whose decision some granulation (pessimistic: each) determines."""
    return combine(
        lambda part: positive_region(table, part, missing=missing, n_threads=n_threads),
        granulations,
        strategy,
    )


def multigranulation_lower_approximation(
    table: DecisionTable,
    concept: Any,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    """A mask of the rows whose block lies in the concept in some granulation (pessimistic: all)."""
    return combine(
        lambda part: lower_approximation(
            table, concept, part, missing=missing, n_threads=n_threads
        ),
        granulations,
        strategy,
    )


def multigranulation_upper_approximation(
    table: DecisionTable,
    concept: Any,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    """The complement of the lower approximation of the concept's complement."""
    return ~combine(
        lambda part: (
            ~upper_approximation(table, concept, part, missing=missing, n_threads=n_threads)
        ),
        granulations,
        strategy,
    )
