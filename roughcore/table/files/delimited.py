"""Delimited text to columns: its layout, a scan of its rows, and its decimal mark."""

from collections.abc import Collection
from itertools import chain, pairwise

import numpy as np

from roughcore._common.threads import map_threads, resolve_threads
from roughcore._common.types import Array
from roughcore._common.wording import counted, quoted
from roughcore._kernels.records import scan_records
from roughcore.table.files import contents
from roughcore.table.files.cells import CHUNK_BYTES, read_cells
from roughcore.table.files.layout import (
    COMMENTS,
    Layout,
    ambiguous_number,
    find_decimal,
    find_layout,
)
from roughcore.table.raw import Source, Symbols


def read_delimited(
    text: bytes, separator: str | None, decimal: str | None, header: bool | None
) -> Source:
    notes: list[str] = []
    layout = find_layout(text, separator, header, notes)
    source = read_body(text, layout, decimal)
    source.notes += notes
    source.separator = layout.separator
    blank = [j for j, name in enumerate(source.names) if name == "" or layout.names is None]
    source.drop([j for j in blank if j in source.symbols and _is_blank(source.symbols[j])])
    if layout.names is None:
        source.names = [*(f"x{j}" for j in range(len(source.names) - 1)), "class"]
        source.has_header = False
    return source


def _is_blank(column: Symbols) -> bool:
    return not any(str(cell).strip() for cell in column.levels)


def read_body(
    text: bytes, layout: Layout, decimal: str | None, nominal: Collection[int] = ()
) -> Source:
    """The rows from `layout.start` on. Columns in `nominal` are symbols, however they look."""
    rows, seen = _scan(text, layout)
    mark, doubtful = decimal, None
    if decimal is None:
        mark, doubtful = find_decimal(chain.from_iterable(row.cells for row in layout.sample))
    if mark == layout.separator == "," and decimal is None and "." in (doubtful or ""):
        raise ambiguous_number(doubtful or "")
    source = read_cells(text, rows, seen, layout, mark or ".", nominal)

    if mark is None:  # the first rows did not tell, and numbers with a comma were left as text
        texts = (c.levels.tolist() for c in source.symbols.values() if not c.categorical)
        marked = (cells for cells in texts if _has_marks("".join(cells)))
        mark, later = find_decimal(map(str.strip, chain.from_iterable(marked)))
        doubtful = later or (doubtful if layout.separator == ";" else None)
        if mark is None and doubtful and _has_fractions(source) and "." not in doubtful:
            mark = "."
        if mark is None and doubtful and ("," in doubtful or layout.separator == ";"):
            raise ambiguous_number(doubtful)
        if mark == ",":
            return read_body(text, layout, mark, nominal)
    source.decimal = mark or "."
    return source


def _has_marks(text: str) -> bool:
    return "." in text or "," in text


def _has_fractions(source: Source) -> bool:
    """Whether some number has a point that cannot separate thousands."""
    floats = (block for _, block in source.numbers if block.dtype.kind == "f")
    return any(((np.abs(block) < 1) & (block != 0)).any() for block in floats)


def _scan(text: bytes, layout: Layout) -> tuple[Array, Array]:
    """(start, stop, line) of each row, and what each column's cells look like."""
    max_rows = contents.MAX_CELLS // max(layout.width, 16)
    bounds = [layout.start]
    # A mark with which real rows begin, as in #ff0000, starts no comment.
    starts = {text[row.start] for row in layout.sample if len(row.cells) >= layout.width}
    comments = bytes(set(COMMENTS) - starts)
    while bounds[-1] < len(text):  # only a quote can hide a line feed inside a row
        reach = (
            bounds[-1] + CHUNK_BYTES
            if len(bounds) > 1 or text.find(b'"', bounds[0]) < 0
            else len(text)
        )
        bounds.append(text.find(b"\n", reach) + 1 or len(text))
    separator, line, problem = ord(layout.separator), text.count(b"\n", 0, layout.start) + 1, None
    parts, seen = [np.empty((0, 3), np.int64)], np.zeros(layout.width, np.uint8)
    for n_lines, part, looks, problem in map_threads(
        lambda span: scan_records(text, *span, separator, layout.width, comments, max_rows),
        list(pairwise(bounds)),
        resolve_threads(None),
    ):
        part[:, 2] += line
        parts.append(part)
        seen |= looks
        if problem is not None:
            break
        line += n_lines
    rows = np.concatenate(parts)
    if problem is not None:
        line, width = line + problem[0], problem[1]
        if width < 0:
            raise ValueError(f"a quote in line {line} is never closed; is the file truncated?")
        start = rows[-1, 1] if len(rows) else layout.start
        excerpt = text[start : start + 200].decode(errors="ignore").strip().partition("\n")[0]
        truncated = width < layout.width and line == text.rstrip().count(b"\n") + 1
        raise ValueError(
            f"line {line} has {counted(width, 'cell')} where the table has {layout.width:,} "
            f"columns: {quoted(excerpt)}; "
            + (
                "the file is truncated, or ends in a note that must go"
                if truncated
                else f"correct that line, and quote cells that contain {layout.separator!r}"
            )
        )
    if not len(rows):
        raise ValueError("the table is empty: it has a header but no rows")
    contents.check_shape(len(rows), max(layout.width, 16))
    return rows, seen
