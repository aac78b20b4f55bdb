"""A table as plain lists."""

from typing import Any

from roughcore._common.types import Attributes
from roughcore.table import DecisionTable


def columns_of(table: DecisionTable, attributes: Attributes = None) -> list[list[Any]]:
    """The cells of each attribute, with None for missing."""
    columns = table.select(attributes)._columns
    return [[cell if cell == cell else None for cell in c.values().tolist()] for c in columns]


def rows_of(table: DecisionTable, attributes: Attributes = None) -> list[tuple[Any, ...]]:
    columns = columns_of(table, attributes)
    return [tuple(column[row] for column in columns) for row in range(table.n_rows)]
