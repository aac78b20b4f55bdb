"""How a text table is laid out, judged from its first lines: separator, header and decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from roughcore._common.wording import quoted
from roughcore.table.files.contents import check_shape
from roughcore.table.symbols import MISSING_ANYWHERE, is_missing_word, parse_number

SEPARATORS = "\t;|, "
"""In order of preference. A space stands for any run of spaces and tabs."""
COMMENTS = b"#%!/"
SAMPLE_LINES = 100
SAMPLE_BYTES = 2**18
MAX_LINE_BYTES = 2**26

_PREAMBLE = re.compile(rb'(?:[ \t]*+(?:"?[#%!]|//)[^\n]*+\n|[ \t,;|]*+\n)*+')


class Row(NamedTuple):
    cells: list[str]
    start: int
    stop: int

    @property
    def width(self) -> int:
        """Up to the last cell that is not empty."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1]), 0)


class Layout(NamedTuple):
    separator: str
    names: list[str] | None
    width: int
    start: int
    """Where the data begins."""
    sample: list[Row]
    """Its first rows."""


def find_layout(text: bytes, separator: str | None, header: bool | None) -> Layout:
    start = _PREAMBLE.match(text).end()  # type: ignore[union-attr]
    if start == len(text):
        raise ValueError("the file is empty, or has only comments")
    separator = separator or find_separator(text, start)
    rows = sample_rows(text, start, separator)
    width = _usual(len(row.cells) for row in rows)
    filled = max(row.width for row in rows if len(row.cells) == width)
    check_shape(1, width)

    # A title has fewer cells than the rows; a header lacks at most the name of the row names.
    first = next(
        i for i, row in enumerate(rows) if not _is_title(row, filled, width) or row is rows[-1]
    )
    top, body = rows[first], rows[first + 1 :]
    if body and top.width < filled == body[0].width and _is_header(body[0], body[1:]):
        top, body = body[0], body[1:]
    verdict = _is_header(top, body) if header is None else header

    # numpy.savetxt writes its header as a comment, and a first name may start like one.
    above = text.rfind(b"\n", 0, max(start - 1, 0)) + 1
    if header is not False and top is rows[0] and above < start and not _is_header(top, body):
        comment = sample_rows(text[above:start], 0, separator)
        names = comment[0].cells if comment else []
        names = names[1:] if separator == " " and names[:1] == ["#"] else names
        if len(names) == width:
            return Layout(separator, [names[0].removeprefix("# "), *names[1:]], width, start, rows)
    if verdict is False:
        return Layout(separator, None, width, top.start, [top, *body])
    if not body:
        return Layout(separator, top.cells, len(top.cells), top.stop, body)

    names = top.cells
    if len(names) == filled - 1 and 2 * len({row.cells[0] for row in body}) > max(len(body), 2):
        names = ["", *names]  # R leaves out the name of its row names
    names = names[: max(top.width + len(names) - len(top.cells), filled)]
    return Layout(separator, names, len(names), top.stop, body)


def _is_title(row: Row, filled: int, width: int) -> bool:
    n_cells = sum(map(bool, row.cells))
    if len(row.cells) >= width:
        return n_cells < min(filled, max(2, filled / 2)) or row.width > width + 1
    return n_cells < min(filled, max(2, filled - 1))


def _is_header(row: Row, body: list[Row]) -> bool | None:
    """Whether a row is unlike those below it. None where nothing tells."""
    width = row.width
    body = [other for other in body if len(other.cells) >= width and other.cells != row.cells]
    positions = sorted({*range(min(row.width, 40)), *range(max(row.width - 10, 0), row.width)})
    numbers, words, recurring, strangers = 0, 0, list[bool](), 0
    for position in positions:
        cell = row.cells[position]
        below = [other.cells[position] for other in body if _is_known(other.cells[position])]
        if not below or not _is_known(cell):
            continue
        if 5 * sum(map(_is_number, below[:20])) >= 4 * len(below[:20]):
            numbers += _is_number(cell)
            words += not _is_number(cell) and cell not in below
        elif len(set(below)) < len(below) or cell in below:
            recurring.append(cell in below)
            strangers += cell not in below
    if words > numbers or (words and strangers == len(recurring)):
        return True
    if recurring and sum(recurring) > len(recurring) * (0.5 if recurring[-1] else 0.8):
        return False
    if strangers and (len(body) > 3 or not numbers) and strangers >= len(recurring) / 2:
        return True
    counting = [str(n) for n in range(row.width + 1)]
    if row.cells in (counting[:-1], counting[1:]) and row.width > 3:
        return True  # the names that pandas gives
    return False if numbers and not words else None


def _is_known(cell: str) -> bool:
    return cell not in MISSING_ANYWHERE and not is_missing_word(cell)


def _is_number(cell: str) -> bool:
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def _usual(widths: Iterable[int]) -> int:
    """The commonest width. Of equals, the larger: titles are narrow."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def find_separator(text: bytes, start: int) -> str:
    """The one that splits the most lines into the same number of cells."""
    agreement: dict[str, float] = {}
    for separator in SEPARATORS:
        if separator == " " and max(agreement.values(), default=0) > 0.5:
            break
        if text.find(separator.encode(), start, start + SAMPLE_BYTES) >= 0:
            widths = [len(row.cells) for row in sample_rows(text, start, separator)]
            if split := [width for width in widths if width > 1]:
                usual = _usual(split)
                # A header may be one cell off, for row names or a trailing separator.
                near = sum(abs(width - usual) == 1 for width in split)
                agreement[separator] = (split.count(usual) + near / 2) / len(widths)
    return max(agreement, key=agreement.__getitem__, default=",")


def sample_rows(text: bytes, start: int, separator: str) -> list[Row]:
    """The first rows that are not blank."""
    stop = start

    def lines() -> Iterator[str]:
        nonlocal stop
        while stop < len(text):
            end = text.find(b"\n", stop, stop + MAX_LINE_BYTES) + 1
            if not end:
                raise ValueError(f"a line is longer than the limit of {MAX_LINE_BYTES // 2**20} MB")
            line, stop = text[stop:end].decode(), end
            yield line.replace("\t", " ").strip() if separator == " " else line

    rows: list[Row] = []
    begin = start
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(Row(cells, begin, stop))
            begin = stop = _BLANK_LINES.match(text, stop).end()  # type: ignore[union-attr]
            if len(rows) == SAMPLE_LINES or (stop - start > SAMPLE_BYTES and len(rows) > 5):
                break
    except csv.Error:
        pass  # a quote that is never closed, which the full scan reports with its line
    return rows or [Row(["?"], start, len(text))]


_BLANK_LINES = re.compile(rb"(?:[ \t]*+\n)*+")
_MARKED = re.compile(r"[-+]?[\d.,' \xa0\u202f]*[.,][\d.,]*(?:[eE][-+]?\d+)?")


def find_decimal(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The decimal mark that most numbers prove, and a number that reads differently under each."""
    votes, doubtful = Counter[str](), None
    for cell in cells:
        if len(cell) < 40 and _MARKED.fullmatch(cell):
            marks = [mark for mark in ".," if parse_number(cell, mark) is not None]
            if len(marks) == 2:
                doubtful = doubtful or cell
            votes.update(marks if len(marks) == 1 else [])
            if votes.total() == 200:
                break
    return max(votes, key=lambda mark: (votes[mark], mark == "."), default=None), doubtful


def ambiguous_number(cell: str) -> ValueError:
    return ValueError(
        f"numbers such as {quoted(cell)} may have a decimal mark or a thousands separator; "
        "say which mark is the decimal one with decimal='.' or decimal=','"
    )
