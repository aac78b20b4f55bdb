"""Arrays, lists and frames of any library as a `Source`."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from roughcore._common.types import Array
from roughcore._common.wording import quoted
from roughcore.table.raw import SHORT_ROWS, Source, Symbols, is_short_and_wide, row_place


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
            raise ValueError(f"X must be a list of rows, but {row_place(number)} is {quoted(row)}")
        if len(rows[number]) != len(rows[0]):
            raise ValueError(
                f"{row_place(number)} of X has {len(rows[number])} cells, "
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
            is_short_and_wide(part)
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
