"""Writing a file again with fewer attributes, its cells as they were written."""

import csv
import gzip
import io
import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from roughcore._common.types import Name
from roughcore._common.writing import replacing
from roughcore.table.raw import Source

GZIP_LEVEL = 6
SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
TEXT = (*SEPARATORS, ".txt", ".dat", ".data", "")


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

    def check_format(self, path: str | os.PathLike[str]) -> None:
        """Cells of text have no types to give to Parquet."""
        is_parquet = self.source.retype is not None
        if _suffix(path) not in TEXT and not (
            is_parquet and Path(path).suffix.lower() == ".parquet"
        ):
            endings = ".csv, .tsv or .parquet" if is_parquet else ".csv or .tsv"
            raise ValueError(f"cannot write {path} from this input; end the name in {endings}")

    def write(self, attributes: Iterable[Name], path: str | os.PathLike[str]) -> None:
        """These attributes and the other columns, in the file's own order and orientation."""
        self.check_format(path)
        kept = sorted(self.positions[name] for name in {*attributes, *self.others})
        headings, rows = [self.headings[j] for j in kept], np.arange(self.source.n_rows)
        if self.is_transposed:  # position 0 is the header
            rows, headings = np.array(kept[1:], np.intp) - 1, self.source.names
            kept = list(range(len(headings)))
        source, separator = self.source, self._separator(path)
        with replacing(path) as stream, ExitStack() as stack:
            binary: Any = stream.buffer  # type: ignore[attr-defined]
            if os.fspath(path).lower().endswith(".gz"):
                binary = stack.enter_context(gzip.GzipFile("", "wb", GZIP_LEVEL, binary))
            if source.retype is not None:
                frame = source.retype().iloc[rows, kept].set_axis(headings, axis=1)
                has_index = source.has_own_index
                if _suffix(path) == ".parquet":
                    frame.to_parquet(binary, index=has_index)
                else:
                    frame.to_csv(binary, sep=separator, index=has_index, lineterminator="\n")
                return
            assert source.respell is not None
            spelled = source.respell(dict.fromkeys(kept, 0))
            cells = zip(*(spelled[j].values()[rows].tolist() for j in kept), strict=True)
            text = io.TextIOWrapper(binary, "utf-8", newline="")
            stack.callback(text.detach)
            csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
                chain([headings], cells)
            )

    def _separator(self, path: str | os.PathLike[str]) -> str:
        own = self.source.separator if self.source.separator != " " else None
        named = SEPARATORS.get(_suffix(path))
        if named == "\t":
            return named
        if own and named is None:
            return own
        return ";" if own == ";" or self.source.decimal == "," else ","
