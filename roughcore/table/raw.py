"""Columns as they came, before any rule is applied to them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.types import Array, Name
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


def row_place(row: int) -> str:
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
    locate: Callable[[int], str] = row_place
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
        if not (is_short_and_wide(cells) and self.add_words(positions, cells)):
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


def is_short_and_wide(cells: Any) -> bool:
    return bool(0 < cells.shape[0] < SHORT_ROWS and cells.shape[1] > 16)
