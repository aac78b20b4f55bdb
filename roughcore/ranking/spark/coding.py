"""One coding of each column for the whole cluster.

The rules are those of every table. They are shown a column's distinct cells in place of its rows.
"""

from typing import Any, NamedTuple

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import counted, quoted
from roughcore.ranking.spark.chunks import MAX_LEVELS, Cells, Form, Tally
from roughcore.table.assembly import decision_column, encode
from roughcore.table.columns import Column, Kind, looks_continuous
from roughcore.table.raw import Source, Symbols
from roughcore.table.symbols import refuse_mixed_case

STAND_IN_ROWS = 2000


class Coding(NamedTuple):
    column: Column
    """Without rows."""
    meanings: dict[Any, Any]
    """For each cell that is no plain number: its code if the column is nominal, else its number."""
    low: float = 0
    high: float = 0

    def apply(self, cells: Column | Cells) -> Array:
        if isinstance(cells, Column):
            if cells.levels is None:
                return self._stored(cells.data)
            known = np.append(cells.levels, [np.nan] * cells.has_missing)
            return self._stored(known).take(cells.data)
        _, kind, data, levels, has_missing = self.column
        gap = [np.nan] * int(cells.codes.max() == len(cells.distinct))
        if kind == "nominal":
            assert levels is not None
            if gap and not has_missing:
                raise self._changed()
            codes = [*self._meant(cells.distinct), len(levels)]
            return np.array(codes).astype(data.dtype).take(cells.codes)
        numbers, words = np.append(cells.numbers, gap), np.flatnonzero(np.isnan(cells.numbers))
        numbers[words] = self._meant(cells.distinct.take(words))
        return self._stored(numbers).take(cells.codes)

    def _meant(self, cells: Any) -> list[Any]:
        try:
            return [self.meanings[cell] for cell in cells.to_pylist()]
        except KeyError:
            raise self._changed() from None

    def _changed(self) -> ValueError:
        """Spark computes a partition again if its copy is lost."""
        return ValueError(
            f"column {quoted(self.column.name)} has changed since it was first read; "
            "write the DataFrame to Parquet, and rank that"
        )

    def _stored(self, numbers: Array) -> Array:
        _, _, data, levels, has_missing = self.column
        if levels is not None:
            if not (np.isin(numbers, levels) | (has_missing & np.isnan(numbers))).all():
                raise self._changed()
            return np.searchsorted(levels, numbers).astype(data.dtype)
        if not has_missing and np.isnan(numbers).any():
            raise self._changed()
        # One spelling each of zero and NaN, so that equal rows have equal bytes.
        if not has_missing:
            return np.asarray(numbers + 0, data.dtype)
        return np.asarray(np.where(np.isnan(numbers), np.nan, numbers + 0.0), data.dtype)


class ColumnRules(NamedTuple):
    n_rows: int
    from_file: bool
    decimal: str
    notes: list[str]

    def attribute(self, name: Name, form: Form, kind: Kind | None, tally: Tally) -> Coding:
        """Of a nominal column with a partial tally, only the kind is right."""
        if form == "numbers":
            if np.isinf([tally.low, tally.high]).any() and tally.low <= tally.high:
                extremes = [([0], np.array([[tally.low, tally.high]]))]
                encode(Source([name], self.n_rows, extremes, locate=_anywhere), {0: kind})
            return self._numeric(name, tally, np.array(list(tally.numbers.counts), float), {})
        cells, source = self._stand_in(name, tally)
        column = encode(source, {0: kind})[0]
        if column.kind == "nominal":
            if self.from_file and kind is None:
                refuse_mixed_case(column)
            return _nominal(column, cells)
        if tally.words.is_partial:
            raise ValueError(
                f"column {quoted(name)} has numbers such as {quoted(min(tally.words.counts))} in "
                f"over {MAX_LEVELS:,} spellings; on a cluster they must be plain, as in -1234.5"
            )
        numbers = column.values()[: len(cells)].astype(float)
        return self._numeric(name, tally, numbers, dict(zip(cells, numbers.tolist(), strict=True)))

    def decision(self, name: Name, tally: Tally, trusted: bool) -> tuple[Coding, Array]:
        """Also the size of each class."""
        if tally.words.is_partial:
            raise ValueError(
                f"the decision {quoted(name)} has over {MAX_LEVELS:,} different values; "
                "name the right column with decision=, or cut it into classes"
            )
        cells, source = self._stand_in(name, tally)
        if self.from_file and name in cells:
            raise ValueError(
                f"the decision has its own name, {quoted(name)}, among its classes; "
                "do all files have the same header?"
            )
        column = encode(source, {0: "nominal"})[0]
        counts = np.array([tally.words.counts[cell] for cell in cells], dtype=np.int64)
        if column.has_missing:
            n_missing = tally.n_missing + int(counts[column.missing()[: len(cells)]].sum())
            raise ValueError(
                f"the decision {quoted(name)} is missing in {counted(n_missing, 'row')}; "
                "fill in or drop such rows"
            )
        column = decision_column(source, 0, trusted=trusted)
        sizes = np.bincount(column.data[: len(cells)], counts).astype(np.int64)
        return _nominal(column, cells), sizes

    def _stand_in(self, name: Name, tally: Tally) -> tuple[list[Any], Source]:
        """A short column that starts with each distinct cell, and has words in their true share."""
        words, numbers = sorted(tally.words.counts), sorted(tally.numbers.counts)
        counts = [tally.words.counts[word] for word in words]
        counts += [tally.n_numbers / max(len(numbers), 1)] * len(numbers)  # type: ignore[list-item]
        scaled = np.array(counts) * min(STAND_IN_ROWS / self.n_rows, 1)
        cells = words + numbers
        at = np.arange(len(cells))
        again = np.repeat(at, np.maximum(scaled.round().astype(int) - 1, 0))
        codes = np.concatenate([at, again, np.full(min(tally.n_missing, 1), -1)])
        source = Source(
            [name],
            self.n_rows,
            symbols={0: Symbols(codes, np.array(cells, dtype=object))},
            from_file=self.from_file,
            decimal=self.decimal,
            locate=_anywhere,
            notes=self.notes,
        )
        return cells, source

    def _numeric(self, name: Name, tally: Tally, seen: Array, meanings: dict[Any, float]) -> Coding:
        has_missing = bool(tally.n_missing or np.isnan(seen).any())
        tally.add_range(seen)
        levels = np.unique(seen[~np.isnan(seen)])
        if not (tally.numbers.is_partial or looks_continuous(levels, len(levels), self.n_rows)):
            return Coding(Column(name, "numeric", np.empty(0, "u1"), levels, has_missing), meanings)
        # By the values and not by their type, so that every format gives the same ranking.
        is_byte = tally.is_whole and not has_missing and tally.low >= 0 and tally.high < 256
        data = np.empty(0, "u1" if is_byte else "f4" if tally.fits_float32 else "f8")
        column = Column(name, "numeric", data, None, has_missing)
        return Coding(column, meanings, tally.low, tally.high)


def _anywhere(row: int) -> str:
    return "some row"


def _nominal(column: Column, cells: list[Any]) -> Coding:
    meanings = dict(zip(cells, column.data.tolist(), strict=False))
    return Coding(column._replace(data=column.data[:0].copy()), meanings)
