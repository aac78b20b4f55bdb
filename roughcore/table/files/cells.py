"""The cells of scanned rows, parsed in chunks on threads."""

import re
from collections.abc import Collection, Mapping
from itertools import chain

import numpy as np

from roughcore._common.threads import map_threads, resolve_threads
from roughcore._common.types import Array, Name
from roughcore._kernels.records import CellReader, Reading, Seen
from roughcore.table.files.layout import Layout
from roughcore.table.raw import Source, Symbols
from roughcore.table.spellings import MISSING_AMONG_NUMBERS, MISSING_ANYWHERE

CHUNK_BYTES = 2**21

_SPELLED = {spell(word) for word in MISSING_AMONG_NUMBERS for spell in (str, str.upper, str.title)}
_GAPS = [word.encode() for word in (*MISSING_ANYWHERE, "NA", "NaN", *_SPELLED)]
"""The commonest come first."""
_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"')


def place(row: int, line: int) -> str:
    return f"row {row + 1} (line {line})"


def read_cells(
    text: bytes, rows: Array, seen: Array, layout: Layout, decimal: str, nominal: Collection[int]
) -> Source:
    """Columns of plain numbers become arrays, and all others keep their exact text."""
    reader = CellReader(text, ord(layout.separator), ord(decimal), _GAPS)
    starts, lines = rows[:, 0].copy(), rows[:, 2].copy()
    step = max(len(rows) * CHUNK_BYTES // len(text), 1)
    names: list[Name] = [name.replace("\n", " ") for name in layout.names or [""] * layout.width]
    source = Source(names, len(rows), from_file=True, owned=True, lines=lines)
    source.locate = lambda row: place(row, lines[row])

    def respell(few: Mapping[int, int]) -> dict[int, Symbols]:
        readings = np.full(len(seen), Reading.SKIPPED, np.uint8)
        readings[list(few)] = Reading.WORDS
        return _parse(reader, starts, step, readings, few)[1]

    source.respell = respell
    readings = np.full(len(seen), Reading.INTEGERS, np.uint8)
    readings[seen & int(Seen.FRACTION | Seen.GAP) > 0] = Reading.REALS
    readings[seen & int(Seen.TEXT | Seen.NUMBER) != Seen.NUMBER] = Reading.WORDS
    readings[list(nominal)] = Reading.WORDS
    source.numbers, source.symbols = _parse(reader, starts, step, readings, {})
    for position in nominal:
        source.symbols[position] = in_order(source.symbols[position])._replace(categorical=True)
    return source


def _parse(
    reader: CellReader, starts: Array, step: int, readings: Array, few: Mapping[int, int]
) -> tuple[list[tuple[list[int], Array]], dict[int, Symbols]]:
    """The numbers and the symbols of a `Source`. A thread takes `step` rows at a time.

    Symbols with no more distinct cells than `few` gives for them are left out.
    """
    n_threads = resolve_threads(None) if len(starts) > step else 1
    integers, reals, words = (
        np.flatnonzero(readings == int(reading)).tolist()
        for reading in (Reading.INTEGERS, Reading.REALS, Reading.WORDS)
    )
    # A table keeps only the reals, so these have memory of their own.
    blocks = [np.empty((len(at), len(starts)), np.int64) for at in (integers, reals, words)]
    slots = np.zeros(len(readings), np.intp)
    for positions in (integers, reals, words):
        slots[positions] = range(len(positions))

    def read(first: int) -> Array:
        span = slice(first, first + step)
        return reader.read(starts[span], readings, slots, *(block[:, span] for block in blocks))

    failed = np.any(map_threads(read, range(0, len(starts), step), n_threads), axis=0)
    if failed.any():  # their words were not all missing values
        blocks.clear()
        readings = np.where(failed, np.uint8(Reading.WORDS), readings)
        return _parse(reader, starts, step, readings, few)

    width = max(len(readings) * step // len(starts) // 4, 1)
    most = np.array([few.get(position, 0) for position in words], np.intp)
    parts = [slice(first, first + width) for first in range(0, len(words), width)]
    spellings = map_threads(
        lambda part: reader.words(blocks[2][part], most[part]), parts, n_threads
    )
    numbers = [(integers, blocks[0]), (reals, blocks[1].view(float))]
    symbols = {
        position: _unquoted(codes, cells)
        for position, codes, cells in zip(words, blocks[2], chain(*spellings), strict=True)
        if cells is not None
    }
    return [pair for pair in numbers if pair[0]], symbols


def _unquoted(codes: Array, cells: list[str]) -> Symbols:
    if '"' in "".join(cells):
        cells = [
            found[1].replace('""', '"') + cell[found.end() :]
            if (found := _QUOTED.match(cell))
            else cell
            for cell in cells
        ]
        code_of = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        if len(code_of) < len(cells):
            codes, cells = np.array([code_of[cell] for cell in cells])[codes], list(code_of)
    return Symbols(codes, np.fromiter(cells, object, len(cells)))


def in_order(column: Symbols) -> Symbols:
    order = np.array(sorted(range(len(column.levels)), key=column.levels.tolist().__getitem__))
    return Symbols(order.argsort()[column.codes], column.levels[order])
