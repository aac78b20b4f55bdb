"""Indiscernibility, approximations and measures."""

from collections import Counter
from collections.abc import Iterable
from math import log2
from typing import Any

import numpy as np

from roughcore._common.types import Array, Attributes, Mask
from roughcore.classical.measures import Measures
from roughcore.reference.cells import rows_of
from roughcore.table import DecisionTable


def differ(first: object, second: object, missing: str) -> bool:
    return first != second and (missing == "value" or None not in (first, second))


def granules(table: DecisionTable, attributes: Attributes, missing: str) -> list[set[int]]:
    """For each row, the rows that are indiscernible from it."""
    rows = rows_of(table, attributes)
    return [
        {
            y
            for y, other in enumerate(rows)
            if not any(differ(a, b, missing) for a, b in zip(row, other, strict=True))
        }
        for row in rows
    ]


def blocks(
    table: DecisionTable, attributes: Attributes = None, *, n_threads: int | None = None
) -> Array:
    numbers: dict[tuple[Any, ...], int] = {}
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows_of(table, attributes)])


def _members(table: DecisionTable, concept: Any) -> set[int]:
    is_member = [label == concept for label in table.y] if np.ndim(concept) == 0 else concept
    return {x for x in range(table.n_rows) if is_member[x]}


def lower_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    members = _members(table, concept)
    return np.array([granule <= members for granule in granules(table, attributes, missing)])


def upper_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    members = _members(table, concept)
    return np.array([bool(granule & members) for granule in granules(table, attributes, missing)])


def positive_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    lower = [lower_approximation(table, c, attributes, missing=missing) for c in table.classes]
    return np.array(np.any(lower, axis=0))


def boundary_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    return ~positive_region(table, attributes, missing=missing)


def dependency(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    missing: str = "value",
    n_threads: int | None = None,
) -> float:
    return int(positive_region(table, attributes, missing=missing).sum()) / table.n_rows


def multigranulation_lower_approximation(
    table: DecisionTable,
    concept: Any,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    lower = [lower_approximation(table, concept, part, missing=missing) for part in granulations]
    quantifier = {"optimistic": any, "pessimistic": all}[strategy]
    return np.array([quantifier(inside) for inside in zip(*lower, strict=True)])


def multigranulation_upper_approximation(
    table: DecisionTable,
    concept: Any,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    members = _members(table, concept)
    outside = [x not in members for x in range(table.n_rows)]
    return ~multigranulation_lower_approximation(
        table, outside, granulations, strategy=strategy, missing=missing
    )


def multigranulation_positive_region(
    table: DecisionTable,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    missing: str = "value",
    n_threads: int | None = None,
) -> Mask:
    parts = list(granulations)
    lower = [
        multigranulation_lower_approximation(
            table, label, parts, strategy=strategy, missing=missing
        )
        for label in table.classes
    ]
    return np.array(np.any(lower, axis=0))


def _shannon(labels: list[Any]) -> float:
    return -sum(n / len(labels) * log2(n / len(labels)) for n in Counter(labels).values())


def _gini(labels: list[Any]) -> float:
    return 1 - sum((n / len(labels)) ** 2 for n in Counter(labels).values())


def _measures(table: DecisionTable, attributes: Attributes, impurity: Any, power: int) -> Measures:
    """Each block's impurity counts by its share of the rows, to this power."""
    rows, labels = rows_of(table, attributes), table.y.tolist()
    by_block: dict[tuple[Any, ...], list[Any]] = {}
    for row, label in zip(rows, labels, strict=True):
        by_block.setdefault(row, []).append(label)
    conditional = sum((len(b) / len(rows)) ** power * impurity(b) for b in by_block.values())
    return Measures(impurity(rows), conditional, impurity(labels) - conditional, impurity(labels))


def shannon_measures(
    table: DecisionTable, attributes: Attributes = None, *, n_threads: int | None = None
) -> Measures:
    return _measures(table, attributes, _shannon, 1)


def gini_measures(
    table: DecisionTable, attributes: Attributes = None, *, n_threads: int | None = None
) -> Measures:
    return _measures(table, attributes, _gini, 1)


def complementary_measures(
    table: DecisionTable, attributes: Attributes = None, *, n_threads: int | None = None
) -> Measures:
    return _measures(table, attributes, _gini, 2)
