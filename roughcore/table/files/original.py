"""Writing a file again with fewer attributes, its cells as they were written."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.types import Name
from roughcore._common.writing import replacing
from roughcore.table.sources import Source

if TYPE_CHECKING:
    import pandas as pd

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
        is_parquet = _suffix(path) == ".parquet"
        frame = self._frame(kept).set_axis(headings, axis=1).iloc[rows]
        has_index = self.source.has_own_index
        with replacing(path) as stream:
            binary: Any = stream.buffer  # type: ignore[attr-defined]
            if is_parquet:
                frame.to_parquet(binary, index=has_index)
            else:
                frame.to_csv(
                    binary,
                    sep=self._separator(path),
                    index=has_index,
                    lineterminator="\n",
                    compression="gzip" if os.fspath(path).lower().endswith(".gz") else None,
                )

    def _separator(self, path: str | os.PathLike[str]) -> str:
        own = self.source.separator if self.source.separator != " " else None
        named = SEPARATORS.get(_suffix(path))
        if named == "\t":
            return named
        if own and named is None:
            return own
        return ";" if own == ";" or self.source.decimal == "," else ","

    def _frame(self, positions: list[int]) -> "pd.DataFrame":
        import pandas as pd

        source = self.source
        if source.retype is not None:
            return source.retype().iloc[:, positions]  # type: ignore[no-any-return]
        if source.respell is None:
            return pd.DataFrame({j: source.values(j) for j in positions})
        spelled = source.respell(dict.fromkeys(positions, 0))
        return pd.DataFrame({j: spelled[j].values() for j in positions}, dtype=object)
