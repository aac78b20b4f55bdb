"""Excel and Parquet, through the libraries of the `formats` extra."""

import csv
import io
import zipfile

from roughcore._common.extras import require
from roughcore._common.types import Name
from roughcore._common.wording import listed, quoted
from roughcore.table.files.contents import check_bytes, check_shape
from roughcore.table.files.layout import ambiguous_number, find_decimal
from roughcore.table.names import find_column
from roughcore.table.raw import Source
from roughcore.table.sources import table_source

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET_START = b"PAR1"


def sheet_as_text(
    data: bytes, sheet: str | int | None, decimal: str | None, notes: list[str]
) -> tuple[bytes, str]:
    """Tab-separated text, so that one set of rules meets titles and gaps; and its decimal mark."""
    require("formats", "reading Excel", "python_calamine")
    import python_calamine as calamine

    try:
        if data.startswith(WORKBOOK_STARTS[0]):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_bytes(sum(member.file_size for member in members), len(data))
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = workbook.sheet_names
        if sheet is not None:
            positions: dict[Name, int] = {name: position for position, name in enumerate(names)}
            names = [names[find_column(sheet, positions, "sheet", noun="sheet")]]
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        chosen = next((candidate for candidate in sheets if candidate.height), None)
    except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise ValueError(
            f"this is no Excel workbook, or a damaged or oversized one ({error})"
        ) from None
    if chosen is None or chosen.start is None:
        raise ValueError(f"the sheet {listed(names)} is empty")
    if len(names) > 1:
        notes.append(
            f"read the sheet {quoted(chosen.name)} of {listed(names)}; sheet= picks another"
        )
    check_shape(chosen.height, chosen.width)
    rows = chosen.to_python(preserve_errors=True)
    if decimal is None:  # of numbers that were typed as text; cells of numbers are never in doubt
        typed = (cell.strip() for row in rows for cell in row if isinstance(cell, str))
        decimal, doubtful = find_decimal(typed)
        if decimal is None and "," in (doubtful or ""):
            raise ambiguous_number(doubtful or "")
    mark = decimal or "."

    def spelled(cell: object) -> object:
        if isinstance(cell, calamine.CellError):
            return cell.value
        if not isinstance(cell, float):
            return cell
        return (
            int(cell) if cell.is_integer() and abs(cell) < 1e15 else repr(cell).replace(".", mark)
        )

    text = io.StringIO()
    text.write("\n" * chosen.start[0])  # so that lines are numbered as the sheet's rows
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(spelled, r) for r in rows)
    return text.getvalue().replace("\r", "").encode(), mark


def read_parquet(data: bytes) -> Source:
    require("formats", "reading Parquet", "pyarrow")
    import pyarrow as arrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(arrow.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is truncated or damaged ({error})") from None
    source = table_source(frame)
    source.retype = lambda: file.read().to_pandas(integer_object_nulls=True)
    return source


def count_parquet_cells(path: str) -> int:
    """From the footer alone. 0 if this is no sound Parquet file."""
    with open(path, "rb") as stream:
        if stream.read(4) != PARQUET_START:
            return 0
        require("formats", "reading Parquet", "pyarrow")
        from pyarrow import parquet

        try:
            footer = parquet.read_metadata(stream)
        except (ValueError, OSError):
            return 0
    return int(footer.num_rows * footer.num_columns)
