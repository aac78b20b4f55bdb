"""How a text table is laid out, judged from its first lines: separator, header and decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from roughcore._common.wording import listed, quoted
from roughcore.table.files.contents import check_shape
from roughcore.table.spellings import MISSING_ANYWHERE, NUMBER, is_missing_word, parse_number

SEPARATORS = "\t;|, "
"""In order of preference. A space stands for any run of spaces and tabs."""
COMMENTS = b"#%!/"
SAMPLE_LINES = 100
SAMPLE_BYTES = 2**18
MAX_LINE_BYTES = 2**26

_RULE = re.compile(r"|:?(?:--+|==+):?")
_NO_DECIMAL_COMMA = re.compile(rb",(?:(?<!\d,)|[^\d])")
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


def find_layout(
    text: bytes, separator: str | None, header: bool | None, notes: list[str]
) -> Layout:
    start = _PREAMBLE.match(text).end()  # type: ignore[union-attr]
    if start == len(text):
        raise ValueError("the file is empty, or has only comments")
    separator = separator or find_separator(text, start)
    rows = sample_rows(text, start, separator)
    width = _usual(len(row.cells) for row in rows)
    filled = max(row.width for row in rows if len(row.cells) == width)
    check_shape(1, width)

    n_titles = _count_titles(rows, filled, width, header)
    if titles := [" ".join(filter(None, row.cells)) for row in rows[:n_titles]]:
        notes.append(f"skipped above the table: {listed(titles, 3)}")
    top, *body = rows[n_titles:]
    if body and all(_RULE.fullmatch(cell) for cell in body[0].cells[: body[0].width]):
        top, body, header = top._replace(stop=body[0].stop), body[1:], True
    verdict = _is_header(top, body) if header is None else header

    if header is not False and not n_titles:
        names = _commented_names(text, start, separator, lambda: _is_header(top, body))
        if len(names) == width:
            return Layout(separator, names, width, start, rows)
    if verdict is False:
        return Layout(separator, None, width, top.start, [top, *body])
    if header is None and _resembles_data(top, body):
        notes.append(
            f"the first row, {listed(top.cells, 4)}, is taken as the header; "
            "header=False makes it data"
        )
    names = top.cells
    if len(names) == filled - 1 and 2 * len({row.cells[0] for row in body}) > max(len(body), 2):
        names = ["", *names]  # R leaves out the name of its row names
    names = names[: max(top.width + len(names) - len(top.cells), filled)]
    return Layout(separator, names, len(names), top.stop, body)


def _count_titles(rows: list[Row], filled: int, width: int, header: bool | None) -> int:
    """Rows of another shape than the table's, above its header. A lone cell always is a title."""
    n_lone = n_odd = 0
    for row in rows[:-1]:
        n_cells = sum(map(bool, row.cells))
        if row.width == filled and 2 * n_cells >= filled:
            break
        n_lone += n_lone == n_odd and n_cells == 1 and row.width < filled
        n_odd += 1
    if n_odd == n_lone or header is False:
        return n_lone
    verdict = _is_header(rows[n_odd], rows[n_odd + 1 :])
    # A header may lack the name of its row names, and then only a plain header below displaces it.
    may_be_header = rows[n_odd - 1].width >= filled - 1
    return n_odd if verdict or (verdict is None and not may_be_header) else n_odd - may_be_header


def _commented_names(
    text: bytes, start: int, separator: str, judge_below: Callable[[], bool | None]
) -> list[str]:
    """numpy.savetxt writes its header as a comment, and a first name may start like one."""
    line = text[text.rfind(b"\n", 0, max(start - 1, 0)) + 1 : start]
    if not line.strip() or (below := judge_below()) or (below is None and line[1:2] == b" "):
        return []
    return sample_rows(line.removeprefix(b"# "), 0, separator)[0].cells


def _is_header(row: Row, body: list[Row]) -> bool | None:
    """Whether a row is unlike those below it. None where nothing tells."""
    width = row.width
    body = [other for other in body if len(other.cells) >= width]
    if width > 1:  # a copy may be the header again
        body = [other for other in body if other.cells != row.cells]
    numbers, n_words, recurring = list[float](), 0, list[bool]()
    for position in sorted({*range(min(width, 40)), *range(max(width - 10, 0), width)}):
        cell = row.cells[position]
        below = [other.cells[position] for other in body[:60] if _is_known(other.cells[position])]
        if not below or not _is_known(cell):
            continue
        if 5 * sum(_number(other) is not None for other in below[:20]) >= 4 * len(below[:20]):
            number = _number(cell)
            numbers += [] if number is None else [number]
            n_words += number is None and cell not in below
        elif len(set(below)) < len(below) or cell in below:
            recurring.append(cell in below)
    n_strangers = recurring.count(False)
    if n_words > len(numbers) or (n_words and not any(recurring)):
        return True
    if any(recurring) and sum(recurring) > len(recurring) * (0.3 if recurring[-1] else 0.8):
        return False
    # Numbers as names, such as years, wavelengths or pandas' own, come in order.
    in_order = len(numbers) > 1 and all(low < high for low, high in pairwise(numbers))
    if n_strangers > len(numbers) + sum(recurring) or (n_strangers and in_order and len(body) > 3):
        return True
    if (
        in_order
        and width > 3
        and numbers[0] in (0, 1)
        and row.cells[-1] == f"{width - 1 + numbers[0]:g}"
    ):
        return True
    return False if numbers and not n_words else None


def _resembles_data(row: Row, body: list[Row]) -> bool:
    cells = list(enumerate(row.cells[:50]))
    return any(
        cell
        and (_number(cell) is not None or any(other.cells[j : j + 1] == [cell] for other in body))
        for j, cell in cells
    )


def _is_known(cell: str) -> bool:
    return cell not in MISSING_ANYWHERE and not is_missing_word(cell)


def _number(cell: str) -> float | None:
    number = parse_number(cell, ".")
    return parse_number(cell, ",") if number is None else number


def _usual(widths: Iterable[int]) -> int:
    """The commonest width. Of equals, the larger: titles are narrow."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def find_separator(text: bytes, start: int) -> str:
    """The one that splits the most lines into the same number of cells."""
    agreement: dict[str, float] = {}
    for separator in SEPARATORS:
        fitting = [other for other, share in agreement.items() if share > 0.5]
        head = text[start : start + SAMPLE_BYTES] if separator == " " else b""
        # Spaces are usually inside cells, unless the only rival is a decimal comma.
        if head and fitting and (fitting != [","] or _NO_DECIMAL_COMMA.search(head)):
            break
        if text.find(separator.encode(), start, start + SAMPLE_BYTES) >= 0:
            widths = [len(row.cells) for row in sample_rows(text, start, separator)]
            split = [width for width in widths if width > 1]
            if 2 * len(split) >= len(widths):  # else it is inside the cells of a single column
                usual = _usual(split)
                # A header may be one cell off, for row names or a trailing separator.
                near = sum(abs(width - usual) == 1 for width in split)
                agreement[separator] = (split.count(usual) + near / 2) / len(widths)
    return max(agreement, key=agreement.__getitem__, default="\t")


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
            if any(cells := list(map(str.strip, cells))):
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
            marks = [mark for mark in ".," if NUMBER[mark].fullmatch(cell)]
            if len(marks) == 2:
                doubtful = cell if doubtful is None or "." in cell else doubtful
            elif marks:
                votes[marks[0]] += 1
                if votes["."] + votes[","] == 200:
                    break
    return max(votes, key=lambda mark: (votes[mark], mark == "."), default=None), doubtful


def ambiguous_number(cell: str) -> ValueError:
    return ValueError(
        f"numbers such as {quoted(cell)} may have a decimal mark or a thousands separator; "
        "say which mark is the decimal one with decimal='.' or decimal=','"
    )
