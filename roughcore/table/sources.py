"""Arrays, lists and frames in one shape, before any rule is applied to their columns."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import quoted
from roughcore._kernels.encoding import Holds, plain_numbers
from roughcore.table.names import make_unique

SHORT_ROWS = 2000
NESTED = object()
"""Stands for the cells of a column of lists, which is refused only if it is used."""


class Symbols(NamedTuple):
    """A column that is not a plain array of numbers, as codes into its distinct cells."""

    codes: Array  # -1 for missing
    levels: Array
    categorical: bool = False

    def values(self) -> Array:
        cells: Array = np.append(self.levels.astype(object), np.array([None]))[self.codes]
        return cells


def _position(row: int) -> str:
    return f"row {row} (counting from 0)"


@dataclass
class Source:
    names: list[Name]
    n_rows: int
    numbers: list[tuple[list[int], Array]] = field(default_factory=list)
    """Positions, and their values of shape (n_columns, n_rows)."""
    symbols: dict[int, Symbols] = field(default_factory=dict)
    words: list[tuple[list[int], Array, Array]] = field(default_factory=list)
    """Those symbols that share their levels: positions, codes of all, and the levels."""
    index: Any = None
    """The index of a pandas object."""
    from_file: bool = False
    """A file has no types, so its text may stand for numbers."""
    is_sample: bool = False
    """The rows may be only some of a table's, as in cross-validation."""
    owned: bool = False
    """Nobody else holds the numbers, so a table can keep them without a copy."""
    decimal: str = "."
    separator: str | None = None
    has_header: bool = True
    declared: bool = False
    """The file states its columns' types and, in `decisions`, perhaps their roles."""
    decisions: list[int] = field(default_factory=list)
    locate: Callable[[int], str] = _position
    lines: Array | None = None
    """The line of each row of a text file."""
    respell: Callable[[Mapping[int, int]], dict[int, Symbols]] | None = None
    """Reads columns of a text file again, as they are spelled. Each position comes with a number,
    and may be left out of the answer if it has no more spellings than that."""
    retype: Callable[[], Any] | None = None
    """Reads a Parquet file again, as a frame whose integers stay so beside missing ones."""
    notes: list[str] = field(default_factory=list)

    @property
    def has_own_index(self) -> bool:
        """Whether the index does more than count the rows from 0."""
        if self.index is None:
            return False
        import pandas as pd

        return not self.index.equals(pd.RangeIndex(self.n_rows))

    def values(self, position: int) -> Array:
        if position in self.symbols:
            return self.symbols[position].values()
        return next(block[at.index(position)] for at, block in self.numbers if position in at)  # type: ignore[no-any-return]

    def column(self, position: int) -> "Source":
        alone = replace(self, notes=[])
        alone.drop([other for other in range(len(self.names)) if other != position])
        return alone

    def drop(self, positions: list[int]) -> None:
        if not positions:
            return
        kept = {
            old: new for new, old in enumerate(sorted({*range(len(self.names))} - {*positions}))
        }
        self.names = [self.names[old] for old in kept]
        if respell := self.respell:
            olds = list(kept)
            self.respell = lambda few: {
                kept[j]: c for j, c in respell({olds[j]: n for j, n in few.items()}).items()
            }
        self.symbols = {kept[old]: cells for old, cells in self.symbols.items() if old in kept}
        self.numbers = [
            ([kept[old] for old in at if old in kept], block[[old in kept for old in at]])
            for at, block in self.numbers
        ]

    def make_names_unique(self) -> None:
        self.names, notes = make_unique(self.names)
        self.notes += notes

    def add_words(self, positions: list[int], cells: Array) -> bool:
        """Take many short columns of plain words with one set of levels, if that is what they are.

        Genotypes come so, and cost more by the column than by the cell.
        """
        import pandas as pd

        try:
            codes, levels = pd.factorize(cells.T.ravel())
        except TypeError:
            return False
        levels = levels.astype(object)
        if len(levels) > SHORT_ROWS or not all(map(_is_plain_word, levels)):
            return False
        for position, row in zip(positions, codes.reshape(len(positions), -1), strict=True):
            self.symbols[position] = Symbols(row, levels)
        self.words.append((positions, codes.reshape(len(positions), -1), levels))
        return True

    def add_objects(self, positions: list[int], cells: Array) -> None:
        """Take columns of Python objects, of shape (n_rows, n_columns)."""
        numbers, holds = plain_numbers(cells.T)
        is_plain = (holds < int(Holds.OTHER)) & (holds & int(Holds.INTEGER | Holds.REAL) > 0)
        at, is_whole = np.array(positions, int), holds == int(Holds.INTEGER)
        for chosen, dtype in ((is_whole, np.int64), (is_plain & ~is_whole, float)):
            if chosen.any():
                block = numbers if chosen.all() else numbers[chosen]
                self.numbers.append((at[chosen].tolist(), block.astype(dtype, copy=False)))
        if is_plain.any():
            positions, cells = at[~is_plain].tolist(), cells[:, ~is_plain]
        self.add_text(positions, cells)

    def add_text(self, positions: list[int], cells: Array) -> None:
        if not (_is_short_and_wide(cells) and self.add_words(positions, cells)):
            for position, column in zip(positions, cells.T, strict=True):
                self.add(position, column)

    def add(self, position: int, cells: Any) -> None:
        """Take one column of NumPy or pandas."""
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
            self.numbers.append(([position], np.asarray(cells)[None]))
        elif cells.dtype.kind == "f":
            self.numbers.append(([position], cells.to_numpy(float, na_value=np.nan)[None]))
        else:
            self.symbols[position] = _factorize(cells)


def _is_plain_word(cell: object) -> bool:
    """Surely no number, amount or date."""
    return isinstance(cell, str) and "inf" not in cell.lower() and not any(map(str.isdigit, cell))


def _factorize(cells: Any) -> Symbols:
    import pandas as pd

    if isinstance(cells.dtype, pd.CategoricalDtype):
        categorical = getattr(cells, "array", cells)
        codes, levels = categorical.codes, np.asarray(categorical.categories)
        is_used = np.zeros(len(levels) + 1, bool)
        is_used[codes.astype(np.intp)] = True
        if not is_used[:-1].all():
            codes, levels = np.append(is_used[:-1].cumsum() - 1, -1)[codes], levels[is_used[:-1]]
        return Symbols(codes, levels, categorical=True)
    try:
        codes, levels = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        return Symbols(np.zeros(len(cells), dtype=int), np.array([NESTED]))
    return Symbols(codes, np.asarray(levels, dtype=None if levels.dtype.kind in "mM" else object))


def is_pandas(data: object, *kinds: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, tuple(getattr(pandas, kind) for kind in kinds))


def is_polars(data: object) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(data, polars.DataFrame)


def columns_at(rows: Any, positions: list[int]) -> Any:
    """Of an array or a frame."""
    return rows.take(positions, axis=1) if hasattr(rows, "iloc") else rows[:, positions]


def table_source(data: Any) -> Source:
    """From anything with rows and columns."""
    if isinstance(data, Mapping) or (isinstance(data, np.ndarray) and data.dtype.names):
        import pandas as pd

        if isinstance(data, Mapping) and data and all(map(np.isscalar, data.values())):
            data = [data]
        data = pd.DataFrame(data)
    if is_pandas(data, "DataFrame"):
        return _from_pandas(data)
    if isinstance(data, str | bytes) or hasattr(data, "__fspath__"):
        raise TypeError(f"X must be a table, not {quoted(data)}; use read_table for a file")
    if hasattr(data, "toarray"):
        raise TypeError("X is a sparse matrix; pass X.toarray()")
    if isinstance(data, Sequence):
        return _from_rows(data)
    if is_polars(data) and 0 < len(data) < SHORT_ROWS and _are_plain_numbers(data):
        return Source(data.columns, len(data), [(list(range(data.width)), data.to_numpy().T)])
    if not isinstance(data, np.ndarray):
        import narwhals as nw

        frame = nw.from_native(data, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            raise TypeError("X is a lazy frame; pass X.collect()")
        if isinstance(frame, nw.DataFrame):
            return _from_narwhals(list(frame.iter_columns()), len(frame))
    return _from_array(data)


def column_source(data: Any, role: str, default_name: str) -> Source:
    """From one value for each row: a list, an array, a series or a frame of one column."""
    if is_pandas(data, "Series"):
        return _from_pandas(data.to_frame(default_name if data.name is None else data.name))
    if is_pandas(data, "Index", "Categorical"):
        source = Source([default_name], len(data))
        source.add(0, data)
        return source
    if isinstance(data, Sequence) or isinstance(data, np.ndarray):  # noqa: SIM101
        array = np.asanyarray(data, dtype=object if isinstance(data, Sequence) else None)
        if array.ndim == 0 or array.size != len(array):
            raise ValueError(f"{role} must have one value for each row; its shape is {array.shape}")
        source = _from_array(array.reshape(-1, 1))
        source.names = [default_name]
        return source
    if not is_pandas(data, "DataFrame"):
        import narwhals as nw

        series = nw.from_native(data, pass_through=True, allow_series=True)
        if isinstance(series, nw.Series):
            return _from_narwhals([series.alias(series.name or default_name)], len(series))
        if not isinstance(series, nw.DataFrame):
            if not hasattr(data, "__array__"):
                raise TypeError(f"{role} must have one value for each row; got {quoted(data)}")
            return column_source(np.asarray(data), role, default_name)
    source = table_source(data)
    if len(source.names) != 1:
        raise ValueError(f"{role} must be one column; it has {len(source.names)}")
    return source


def _is_short_and_wide(cells: Any) -> bool:
    return bool(0 < cells.shape[0] < SHORT_ROWS and cells.shape[1] > 16)


def _are_plain_numbers(frame: Any) -> bool:
    """Whether a polars frame is one array, which is far quicker than its columns are to list."""
    kinds = {kind.__name__ for kind in set(map(type, frame.dtypes))}
    if kinds in ({"Float32"}, {"Float64"}):
        return True
    return kinds in ({"Int32"}, {"Int64"}) and not any(frame.null_count().row(0))


def _from_rows(rows: Sequence[Any]) -> Source:
    if rows and isinstance(rows[0], Mapping):
        import pandas as pd

        return _from_pandas(pd.DataFrame(rows))
    is_regular = {*map(type, rows)} <= {list, tuple} and len({*map(len, rows)}) == 1
    for number, row in enumerate(() if is_regular else rows):
        if isinstance(row, str | bytes) or not isinstance(row, Iterable):
            raise ValueError(f"X must be a list of rows, but {_position(number)} is {quoted(row)}")
        if len(rows[number]) != len(rows[0]):
            raise ValueError(
                f"{_position(number)} of X has {len(rows[number])} cells, "
                f"but the first has {len(rows[0])}"
            )
    return _from_array(np.array(rows, dtype=object) if rows else np.empty((0, 0)))


def _from_array(data: Any) -> Source:
    if np.ma.is_masked(data):
        data = np.where(data.mask, None, data.data.astype(object))
    array = np.asarray(data)
    if array.ndim != 2:
        raise ValueError(f"X must have rows and columns; its shape is {array.shape}")
    source = Source([f"x{j}" for j in range(array.shape[1])], len(array))
    if array.dtype.kind in "iuf":
        source.numbers.append((list(range(array.shape[1])), array.T))
    elif array.dtype == object:
        source.add_objects(list(range(array.shape[1])), array)
    else:
        source.add_text(list(range(array.shape[1])), array)
    return source


def _from_pandas(frame: Any) -> Source:
    source = Source(frame.columns.tolist(), len(frame), index=frame.index)
    by_dtype: dict[Any, list[int]] = {}
    for position, dtype in enumerate(frame.dtypes.tolist()):
        # Hashing a categorical's type would hash all its categories.
        key = dtype if isinstance(dtype, np.dtype) else dtype.name
        by_dtype.setdefault(key, []).append(position)
    for dtype, positions in by_dtype.items():
        part = frame if len(by_dtype) == 1 else frame.iloc[:, positions]
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
            source.numbers.append((positions, part.to_numpy().T))
        elif str(dtype) == "object":
            source.add_objects(positions, part.to_numpy())
        elif not (
            _is_short_and_wide(part)
            and str(dtype) in ("str", "string")
            and source.add_words(positions, part.to_numpy(object))
        ):
            for position, (_, cells) in zip(positions, part.items(), strict=True):
                source.add(position, cells)
    return source


def _from_narwhals(columns: list[Any], n_rows: int) -> Source:
    import narwhals as nw

    source = Source([series.name for series in columns], n_rows)
    by_dtype: dict[Any, dict[int, Array]] = {}
    for position, series in enumerate(columns):
        dtype = series.dtype
        is_plain = dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)
        if dtype.is_float() or (is_plain and not series.null_count()):
            cells = series.to_numpy()
            if dtype.is_float() and n_rows >= SHORT_ROWS:  # a stack would be one more copy
                source.add(position, cells)
            else:
                by_dtype.setdefault(cells.dtype, {})[position] = cells
        elif dtype in (nw.String, nw.Categorical, nw.Enum) or is_plain:
            series = series if is_plain else series.cast(nw.String)
            levels = series.drop_nulls().unique().sort().to_list()
            if isinstance(dtype, nw.Enum):
                levels = sorted(
                    levels, key={c: i for i, c in enumerate(dtype.categories)}.__getitem__
                )
            codes = np.full(n_rows, -1)
            if levels:
                coded = series.replace_strict(levels, range(len(levels)), return_dtype=nw.Int32)
                codes = coded.fill_null(-1).to_numpy()
            categorical = dtype in (nw.Categorical, nw.Enum)
            source.symbols[position] = Symbols(codes, np.array(levels, dtype=object), categorical)
        else:
            source.add(position, np.fromiter(series.to_list(), dtype=object, count=n_rows))
    for group in by_dtype.values():
        source.numbers.append((list(group), np.stack(list(group.values()))))
    return source
