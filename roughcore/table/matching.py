"""Matching new rows to the columns and levels of the table that a model was made from."""

import difflib
import math
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from roughcore._common.threads import map_threads
from roughcore._common.types import Array, Mask, Name
from roughcore._common.wording import counted, listed, quoted
from roughcore._kernels.intervals import assign_intervals
from roughcore.table.assembly import encode, refuse_infinite
from roughcore.table.columns import Column, Kind
from roughcore.table.decision_table import DecisionTable
from roughcore.table.names import make_unique
from roughcore.table.raw import Source, Symbols
from roughcore.table.sources import columns_at, is_pandas, is_polars, table_source
from roughcore.table.symbols import understand

SPARE_COLUMNS = 8
LONG_ROWS = 20_000
"""From here on, a column's cells cost more than handling it apart from the others does."""


def find_by_name(
    wanted: Sequence[Name], given: Sequence[Name], why: str, known: Sequence[Name] = ()
) -> list[int]:
    """Where the wanted columns are. `why` ends "the rows lack these columns, which ...".

    A column that is neither wanted nor `known` may be a wanted one under a new name.
    """
    if given == wanted:
        return list(range(len(given)))
    positions = numbered(given)
    if absent := [name for name in wanted if name not in positions]:
        spare = {str(name).casefold(): name for name in positions.keys() - {*wanted, *known}}
        close = difflib.get_close_matches(str(absent[0]).casefold(), spare, 1, 0.8)
        hint = f"; is {quoted(absent[0])} now {quoted(spare[close[0]])}?" if close else ""
        raise ValueError(f"the rows lack these columns, which {why}: {listed(absent)}{hint}")
    return [positions[name] for name in wanted]


def cut_source(
    source: Source, positions: list[int], cuts: list[Array], n_threads: int
) -> tuple[list[Array], Mask]:
    """The codes of the intervals in these columns, read where they lie, and which have gaps."""
    plain = dict(chain(*(zip(at, block, strict=True) for at, block in source.numbers)))
    numbers: list[Any] = [
        plain[j] if j in plain else understand(source, j, "numeric") for j in positions
    ]
    codes, has_missing, has_infinite = assign_intervals(numbers, cuts, n_threads)
    for i in np.flatnonzero(has_infinite):
        refuse_infinite(source, [source.names[positions[i]]], numbers[i][None])
    return codes, has_missing


class NewRows:
    """The wanted columns of a table, of anything that one is built from, or of a single row.

    Columns without names take those of the first of `layouts` that has as many. `model` is for
    messages, such as "the rules". `places`, where the wanted are in the first layout, spares the
    search for them.
    """

    def __init__(
        self,
        rows: Any,
        wanted: Sequence[Name],
        layouts: Sequence[list[Name]],
        model: str,
        n_threads: int = 1,
        places: list[int] | None = None,
    ) -> None:
        self._table: DecisionTable | None = None

        def find(names: list[Name]) -> tuple[list[Name], list[int]]:
            if places is not None and (names is layouts[0] or names == layouts[0]):
                return names, places
            names = make_unique(names)[0]
            return names, find_by_name(wanted, names, f"{model} use", layouts[0])

        if isinstance(rows, DecisionTable):
            self._table, self.n_rows, self.index = rows, rows.n_rows, rows._parts.row_names
            self._positions = find(rows.attributes)[1]
            return

        rows = _as_rows(rows)
        source = None
        if isinstance(rows, np.ndarray) and rows.ndim == 2:
            given = _names_by_count(rows.shape[1], layouts, model)
        elif is_pandas(rows, "DataFrame") or is_polars(rows):
            given = rows.columns if is_polars(rows) else rows.columns.tolist()
        else:
            source = table_source(rows)
            given, is_named = source.names, hasattr(rows, "columns") or source.index is not None
            if not is_named and given == [f"x{j}" for j in range(len(given))]:
                given = _names_by_count(len(given), layouts, model)
        given, self._positions = find(given)
        if source is None and _is_worth_narrowing(rows, len(wanted)):
            source, given = _only(rows, self._positions, n_threads), list(wanted)
            self._positions = list(range(len(wanted)))
        source = source or table_source(rows)
        source.names, source.owned = given, True  # they are only read, so they need no copy
        self._source, self.n_rows, self.index = source, source.n_rows, source.index

    def symbols(self) -> dict[int, Array]:
        """The distinct cells of those wanted columns that are not plain numbers."""
        wanted = enumerate(self._positions)
        if self._table is not None:
            columns = self._table._columns
            return {i: columns[j].levels for i, j in wanted if columns[j].kind == "nominal"}  # type: ignore[misc]
        symbols = self._source.symbols
        return {i: symbols[j].levels for i, j in wanted if j in symbols} if symbols else {}

    def intervals(self, cuts: Mapping[int, Array], n_threads: int) -> dict[int, Array]:
        """The codes of these wanted columns under their cuts. Those of a table are left out."""
        if self._table is not None or not self.n_rows:
            return {}
        positions = [self._positions[number] for number in cuts]
        codes, _ = cut_source(self._source, positions, list(cuts.values()), n_threads)
        return dict(zip(cuts, codes, strict=True))

    def columns(self, kinds: Sequence[Kind | None]) -> list[Column]:
        """Those with a kind, read as that; a table's stay as they are. None, without rows."""
        wanted = {j: kind for j, kind in zip(self._positions, kinds, strict=True) if kind}
        if self._table is not None:
            columns = self._table._columns
            return [columns[position] for position in wanted]
        return list(encode(self._source, wanted).values()) if self.n_rows else []


def _as_rows(rows: Any) -> Any:
    if is_pandas(rows, "Series"):
        return rows.to_frame().T
    if isinstance(rows, Mapping) and rows:
        import pandas as pd

        return pd.DataFrame([rows] if all(map(pd.api.types.is_scalar, rows.values())) else rows)
    return rows


def _is_worth_narrowing(rows: Any, n_wanted: int) -> bool:
    """Whether to take the wanted columns of an array or a frame before any is read."""
    if len(rows) < LONG_ROWS:
        return bool(n_wanted + SPARE_COLUMNS < rows.shape[1])
    return not (isinstance(rows, np.ndarray) and rows.dtype.kind in "iuf")  # read where they lie


def _only(rows: Any, positions: list[int], n_threads: int) -> Source:
    if not positions:
        return Source([], len(rows), index=rows.index if is_pandas(rows, "DataFrame") else None)
    if len(rows) < LONG_ROWS or not is_pandas(rows, "DataFrame"):
        return table_source(columns_at(rows, positions))
    source = Source([], len(rows), index=rows.index)

    def add(column: tuple[int, Any]) -> None:
        number, cells = column
        if cells.dtype.name == "category":  # finding which categories are in use takes a pass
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


def numbered(items: Sequence[Any]) -> dict[Any, int]:
    return dict(zip(items, range(len(items)), strict=True))


def match_levels(cells: list[Any], levels: list[Any] | dict[Any, int], name: Name) -> Array:
    """The level of each cell, or -1. A batch of "1" and "2" without "3+" is read as numbers.

    The levels may come `numbered`.
    """
    exact = levels if isinstance(levels, dict) else numbered(levels)
    found = np.fromiter(map(exact.get, cells, repeat(-1)), np.intp, len(cells))
    if found.min(initial=0) >= 0:
        return found
    types = {*map(type, cells), *map(type, levels)} - {type(None)}
    if len({issubclass(kind, str) for kind in types}) < 2:  # only text can stand for a number
        return found
    levels = list(levels)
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
