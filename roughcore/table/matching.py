"""Matching new rows to the columns and levels of the table that a model was made from."""

import difflib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from roughcore._common.threads import map_threads
from roughcore._common.types import Array, Name
from roughcore._common.wording import counted, listed, quoted
from roughcore.table.assembly import encode
from roughcore.table.columns import Column, Kind
from roughcore.table.decision_table import DecisionTable
from roughcore.table.names import make_unique
from roughcore.table.sources import Source, Symbols, is_pandas, table_source

LONG_ROWS = 20_000
"""From here on, a column's cells cost more than handling it apart from the others does."""


def find_by_name(
    wanted: Sequence[Name], given: Sequence[Name], why: str, known: Sequence[Name] = ()
) -> list[int]:
    """Where the wanted columns are. `why` ends "the rows lack these columns, which ...".

    A column that is neither wanted nor `known` may be a wanted one under a new name.
    """
    if wanted == given:
        return list(range(len(given)))
    positions = {name: position for position, name in enumerate(given)}
    if absent := [name for name in wanted if name not in positions]:
        spare = {str(name).casefold(): name for name in positions.keys() - {*wanted, *known}}
        close = difflib.get_close_matches(str(absent[0]).casefold(), spare, 1, 0.8)
        hint = f"; is {quoted(absent[0])} now {quoted(spare[close[0]])}?" if close else ""
        raise ValueError(f"the rows lack these columns, which {why}: {listed(absent)}{hint}")
    return [positions[name] for name in wanted]


class NewRows:
    """The wanted columns of a table, of anything that one is built from, or of a single row.

    Columns without names take those of the first of `layouts` that has as many. `model` is for
    messages, such as "the rules".
    """

    def __init__(
        self,
        rows: Any,
        wanted: Sequence[Name],
        layouts: Sequence[list[Name]],
        model: str,
        n_threads: int = 1,
    ) -> None:
        self._table: DecisionTable | None = None
        why = f"{model} use"
        if isinstance(rows, DecisionTable):
            self._table, self.n_rows, self.index = rows, rows.n_rows, rows._parts.row_names
            self._positions = find_by_name(wanted, rows.attributes, why, layouts[0])
            return

        rows = _as_rows(rows)
        source = None if _is_long(rows) else table_source(rows)
        if source is not None:
            given, is_named = source.names, hasattr(rows, "columns") or source.index is not None
        elif isinstance(rows, np.ndarray):
            given, is_named = [*range(rows.shape[1])], False
        else:
            given, is_named = list(rows.columns), True
        if not is_named and given in ([f"x{j}" for j in range(len(given))], [*range(len(given))]):
            given = _names_by_count(len(given), layouts, model)
        given = make_unique(given)[0]
        self._positions = find_by_name(wanted, given, why, layouts[0])
        if source is None:
            source, given = _only(rows, self._positions, n_threads), list(wanted)
            self._positions = list(range(len(wanted)))
        source.names, source.owned = given, True  # they are only read, so they need no copy
        self._source, self.n_rows, self.index = source, source.n_rows, source.index

    def symbols(self, number: int) -> list[Any]:
        """The distinct cells of a wanted column, or none if it is plain numbers."""
        position = self._positions[number]
        if self._table is not None:
            column = self._table._columns[position]
            return list(column.levels) if column.kind == "nominal" else []  # type: ignore[arg-type]
        found = self._source.symbols.get(position)
        return [] if found is None else list(found.levels)

    def columns(self, kinds: Sequence[Kind]) -> list[Column]:
        """Each read as its kind, except that a table's stay as they are. None, without rows."""
        if self._table is not None:
            columns = self._table._columns
            return [columns[position] for position in self._positions]
        if not self.n_rows:
            return []
        return list(encode(self._source, dict(zip(self._positions, kinds, strict=True))).values())


def _as_rows(rows: Any) -> Any:
    if is_pandas(rows, "Series"):
        return rows.to_frame().T
    if isinstance(rows, Mapping) and rows:
        import pandas as pd

        return pd.DataFrame([rows] if all(map(pd.api.types.is_scalar, rows.values())) else rows)
    return rows


def _is_long(rows: Any) -> bool:
    """Whether it pays, and is possible, to take some columns before any is read."""
    if isinstance(rows, np.ndarray):
        return rows.ndim == 2 and rows.dtype.kind in "OUSb" and len(rows) >= LONG_ROWS
    is_polars = type(rows).__module__.startswith("polars.") and hasattr(rows, "height")
    return (is_polars or is_pandas(rows, "DataFrame")) and len(rows) >= LONG_ROWS


def _only(rows: Any, positions: list[int], n_threads: int) -> Source:
    if not positions:
        return Source([], len(rows), index=rows.index if is_pandas(rows, "DataFrame") else None)
    if not is_pandas(rows, "DataFrame"):
        return table_source(rows[:, positions])
    source = Source([], len(rows), index=rows.index)

    def add(numbered: tuple[int, Any]) -> None:
        number, cells = numbered
        if cells.dtype.name == "category":  # finding which categories are in use takes a sort
            categories = np.asarray(cells.array.categories)
            source.symbols[number] = Symbols(cells.array.codes, categories, categorical=True)
        else:
            source.add(number, cells)

    map_threads(add, list(enumerate(rows.iloc[:, j] for j in positions)), n_threads)
    source.numbers.sort(key=lambda block: block[0])
    return source


def _names_by_count(n_columns: int, layouts: Sequence[list[Name]], model: str) -> list[Name]:
    for names in layouts:
        if len(names) == n_columns:
            return names
    raise ValueError(
        f"the rows have {counted(n_columns, 'unnamed column')}, and the table that {model} "
        f"were made from has {len(layouts[0]):,}"
    )


def cells_and_codes(column: Column) -> tuple[list[Any], Array]:
    """A column's distinct cells, with None for missing, and which of them each row has."""
    if column.levels is not None:
        return column.levels.tolist() + [None] * column.has_missing, column.data
    distinct, codes = np.unique(column.data, return_inverse=True)
    return [None if math.isnan(cell) else cell for cell in distinct.tolist()], codes


def match_levels(cells: list[Any], levels: list[Any], name: Name) -> Array:
    """The level of each cell, or -1. A batch of "1" and "2" without "3+" is read as numbers."""
    exact = {level: code for code, level in enumerate(levels)}
    found = np.array([exact.get(cell, -1) for cell in cells], dtype=np.intp)
    if found.min(initial=0) >= 0:
        return found
    parsed = dict[Any, list[int]]()
    for code, level in enumerate(levels):
        parsed.setdefault((_parsed(level), isinstance(level, str)), []).append(code)
    for at in np.flatnonzero(found < 0).tolist():
        alike = parsed.get((_parsed(cells[at]), not isinstance(cells[at], str)), [-1])
        if len(alike) > 1:
            raise ValueError(
                f"{quoted(cells[at])} in column {quoted(name)} could be any of the levels "
                f"{listed([levels[code] for code in alike])}; give the column as text"
            )
        found[at] = alike[0]
    return found


def _parsed(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    try:
        return float(cell)
    except ValueError:
        return {"true": True, "false": False}.get(cell.lower(), cell)
