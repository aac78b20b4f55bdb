"""Writing a file again with fewer attributes, its cells as they were written."""

import csv
import gzip
import io
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.writing import replacing
from roughcore.table.sources import Source

SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
UNWRITTEN = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".arff", ".json", ".zip", ".feather")


def check_format(path: str | os.PathLike[str]) -> None:
    if (suffix := _suffix(path)) in UNWRITTEN:
        raise ValueError(f"cannot write a {suffix} file; end the name in .csv, .tsv or .parquet")


def _suffix(path: str | os.PathLike[str]) -> str:
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


@dataclass(frozen=True)
class Original:
    source: Source
    is_transposed: bool
    positions: dict[Name, int]
    """Of the table's columns, which are rows of a transposed source."""
    others: set[Name]
    """The decision, row names and groups."""
    headings: list[Name]

    def write(self, attributes: Iterable[Name], path: str | os.PathLike[str]) -> None:
        """These attributes and the other columns, in the file's own order and orientation."""
        check_format(path)
        kept = sorted(self.positions[name] for name in {*attributes, *self.others})
        headings, rows = [self.headings[j] for j in kept], np.arange(self.source.n_rows)
        if self.is_transposed:  # position 0 is the header
            rows, headings = np.array(kept[1:], np.intp) - 1, self.source.names
            kept = list(range(len(headings)))
        index = self.source.index
        has_index = index is not None and not np.array_equal(index, range(len(index)))
        with replacing(path) as stream:
            if _suffix(path) == ".parquet":
                import pandas as pd

                frame = pd.DataFrame({j: self.source.values(j) for j in kept}, index=index)
                frame.set_axis(headings, axis=1).iloc[rows].to_parquet(stream.buffer)  # type: ignore[attr-defined]
                return
            columns = [cells[rows] for cells in self._spelled(kept)]
            if has_index:
                headings, columns = [index.name or "", *headings], [index[rows], *columns]
            text = io.StringIO() if os.fspath(path).lower().endswith(".gz") else stream
            writer = csv.writer(text, delimiter=self._separator(path), lineterminator="\n")
            writer.writerow(headings)
            writer.writerows(zip(*(cells.tolist() for cells in columns), strict=True))
            if isinstance(text, io.StringIO):
                stream.buffer.write(gzip.compress(text.getvalue().encode(), 6))  # type: ignore[attr-defined]

    def _separator(self, path: str | os.PathLike[str]) -> str:
        own = self.source.separator if self.source.separator != " " else None
        if (named := SEPARATORS.get(_suffix(path))) == "\t" or (own and named is None):
            return named or own or ","
        return ";" if own == ";" or self.source.decimal == "," else ","

    def _spelled(self, positions: list[int]) -> list[Array]:
        source = self.source
        if source.respell is not None:
            return [symbols.values() for symbols in source.respell(positions).values()]
        columns = [source.values(position) for position in positions]
        return [_typed(cells) if cells.dtype.kind == "f" else cells for cells in columns]


def _typed(numbers: Array) -> Array:
    """Parquet's integers become floats where some are missing."""
    is_missing = np.isnan(numbers)
    known = np.where(is_missing, 0, numbers)
    was_whole = is_missing.any() and np.abs(known).max() < 2**53 and not (known % 1).any()
    return np.where(is_missing, "", (known.astype(np.int64) if was_whole else known).astype(str))
