"""What a column of text or objects holds: symbols, numbers, or something to be refused.

Everything here looks at a column's distinct cells, so it costs little however many rows there are.
"""

import datetime
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, filterfalse, islice, repeat
from typing import Any
from unicodedata import is_normalized, normalize

import numpy as np

from roughcore._common.types import Array, Mask, Name
from roughcore._common.wording import listed, quoted
from roughcore._kernels.encoding import order_texts
from roughcore.table.columns import (
    MOST_DISCRETE_VALUES,
    Column,
    Kind,
    encode_numbers,
    nominal_column,
)
from roughcore.table.raw import NESTED, Source
from roughcore.table.spellings import (
    AMOUNT,
    ANY_NUMBER,
    ANY_ZERO_PADDED,
    DATE,
    MISSING_ANYWHERE,
    ZERO_PADDED,
    is_missing_word,
    parse_number,
)

FEW_LEVELS = 64


def understand(source: Source, position: int, kind: Kind | None) -> Column | Array:
    """A nominal column, or the numbers that the cells stand for. `kind` overrules the rules."""
    name, (codes, _, categorical) = source.names[position], source.symbols[position]
    cells, text = _cells(source, position)
    if cells and cells[0] is NESTED:
        raise TypeError(
            f"column {quoted(name)} holds lists or other nested values, and each cell of the "
            f"argument must be a string or a number; make them text, or use ignore=[{quoted(name)}]"
        )
    if categorical and kind != "numeric":
        return _as_symbols(name, codes, cells, keep_order=True)
    if kind != "numeric" and text is not None and _are_surely_symbols(source, text, kind):
        if kind is None:
            spelled = filterfalse(str.isdecimal, cells)
            _refuse_words(source, name, (c for c in spelled if _is_word(c, source.decimal)))
        return _as_symbols(name, codes, cells, keep_order=False)

    known = np.array([not (isinstance(c, str) and c in MISSING_ANYWHERE) for c in cells], bool)
    numbers = [parse_number(cell, source.decimal) for cell in cells]
    is_number = np.array([number is not None for number in numbers], dtype=bool)
    is_word = known & ~is_number & ~np.array([is_missing_word(cell) for cell in cells], dtype=bool)
    if kind == "numeric" and is_word.any():
        raise _stray_word(source, position, is_word)
    if kind is None:
        _refuse_words(source, name, iter(_of(cells, is_word)))
    if kind != "numeric":
        if not is_number.any() or _are_codes(cells, numbers):
            are_numbers = False
        elif kind == "nominal":
            spellings = set(_of(cells, is_number))
            one_each = len(spellings) == len(set(numbers) - {None})
            may_parse = source.from_file or not _spelled(cells, is_number)
            are_numbers = one_each and may_parse and not is_word.any()
        else:
            are_numbers = _holds_numbers(source, position, cells, numbers, is_word)
        if not are_numbers:
            return _as_symbols(name, codes, cells, keep_order=False)

    whole = all(isinstance(number, int) and abs(number) < 2**63 for number in numbers)
    if whole and codes.min() >= 0:
        return np.array(numbers, dtype=np.int64)[codes]
    return np.array([*numbers, None], dtype=float)[codes]


def as_spelled(source: Source, position: int) -> Column:
    """A nominal column, even if its cells are numbers."""
    codes, cells = source.symbols[position].codes, _cells(source, position)[0]
    return _as_symbols(source.names[position], codes, cells, keep_order=False)


def _cells(source: Source, position: int) -> tuple[list[Any], str | None]:
    """The distinct cells and, if all are text, that with a zero before each."""
    levels = source.symbols[position].levels
    cells = levels.tolist() if levels.dtype == object else list(levels)
    try:
        cells = list(map(str.strip, cells)) if source.from_file else cells
        text = "\0" + "\0".join(cells)
    except TypeError:
        text = None
    if source.from_file and (text is None or not is_normalized("NFC", text)):
        cells = [normalize("NFC", c.strip()) if isinstance(c, str) else c for c in cells]
    return cells, text


def _are_surely_symbols(source: Source, text: str, kind: Kind | None) -> bool:
    if kind == "nominal" and not source.from_file:
        return True
    return not ANY_NUMBER[source.decimal].search(text) or bool(ANY_ZERO_PADDED.search(text))


def _is_word(cell: str, decimal: str) -> bool:
    is_missing = cell in MISSING_ANYWHERE or is_missing_word(cell)
    return not is_missing and parse_number(cell, decimal) is None


def _are_codes(cells: list[object], numbers: list[int | float | None]) -> bool:
    """Zero-padded, or so long that a float would merge them."""
    return any(
        isinstance(number, int) and (abs(number) > 2**53 or ZERO_PADDED.fullmatch(str(cell)))
        for cell, number in zip(cells, numbers, strict=True)
    )


def _spelled(cells: list[object], is_number: Mask) -> list[object]:
    return [cell for cell in _of(cells, is_number) if isinstance(cell, str)]


def _holds_numbers(
    source: Source,
    position: int,
    cells: list[object],
    numbers: list[int | float | None],
    is_word: Mask,
) -> bool:
    """Whether a column with some numbers is numeric. Raises where that is in doubt."""
    name, codes = quoted(source.names[position]), source.symbols[position].codes
    found = {cell: n for cell, n in zip(cells, numbers, strict=True) if n is not None}
    is_number = np.array([number is not None for number in numbers])
    spelled = _spelled(cells, is_number)
    many = len(found) > MOST_DISCRETE_VALUES
    fractions = any(number % 1 for number in found.values())
    if spelled and not source.from_file:
        if not (many and fractions):
            return False
        if not is_word.any():
            raise ValueError(
                f"column {name} holds numbers as text, such as {quoted(spelled[0])}; "
                f"say what it is with numeric=[{name}] or nominal=[{name}]"
            )
    if not is_word.any():
        return True

    counts = np.bincount(codes[codes >= 0], minlength=len(cells))
    n_words = counts[is_word].sum()
    n_numbers = counts[is_number].sum()
    rare = n_words <= max(2, n_numbers // 50)
    if (n_words < n_numbers and (rare or many or fractions)) or (many and is_word.sum() <= 2):
        raise _stray_word(source, position, is_word)
    source.notes.append(
        f"{name} is nominal: it mixes numbers with {listed(_of(cells, is_word), 3)}"
    )
    return False


def _of(cells: list[object], chosen: Mask) -> list[object]:
    return [cells[level] for level in np.flatnonzero(chosen)]


def _stray_word(source: Source, position: int, is_word: Mask) -> ValueError:
    name, (codes, levels, _) = quoted(source.names[position]), source.symbols[position]
    row = int(np.append(is_word, False)[codes].argmax())
    return ValueError(
        f"column {name} holds numbers, but {source.locate(row)} has {quoted(levels[codes[row]])}; "
        f"correct or empty that cell, or take the column as symbols with nominal=[{name}]"
    )


def _refuse_words(source: Source, name: Name, words: Iterator[object]) -> None:
    """Raise if the cells that are no numbers are no symbols either."""
    first, other_mark = list(islice(words, 100)), ".,".replace(source.decimal, "")
    _refuse_other_types(name, first)
    if (
        source.from_file
        and first
        and all(parse_number(word, other_mark) is not None for word in chain(first, words))
    ):
        raise ValueError(
            f"column {quoted(name)} has {quoted(first[0])}, where other numbers have the decimal "
            f"mark {source.decimal!r}; use one mark, or nominal=[{quoted(name)}]"
        )


def _refuse_other_types(name: Name, words: list[object]) -> None:
    times = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
    dates = [
        word
        for word in words[:100]
        if (DATE.fullmatch(word) if isinstance(word, str) else isinstance(word, times))
        or type(word).__name__ == "Period"
    ]
    if 2 * len(dates) > len(words[:100]):
        raise ValueError(
            f"column {quoted(name)} holds dates or times, such as {dates[0]}; turn them into "
            f"numbers, or use ignore=[{quoted(name)}] or nominal=[{quoted(name)}]"
        )
    amounts = [word for word in words[:100] if isinstance(word, str) and AMOUNT.fullmatch(word)]
    if len(amounts) > max(MOST_DISCRETE_VALUES, len(words[:100]) / 2):
        raise ValueError(
            f"column {quoted(name)} holds numbers with a unit or with another decimal mark, such "
            f"as {quoted(amounts[0])}; leave plain numbers in it, or use nominal=[{quoted(name)}]"
        )
    if any(isinstance(word, complex) for word in words[:100]):
        raise TypeError(f"column {quoted(name)} holds complex numbers; split it into two columns")


def _as_symbols(name: Name, codes: Array, cells: list[Any], *, keep_order: bool) -> Column:
    """Levels are sorted, so that codes do not depend on the order of the rows."""
    ordered = order_texts(cells) if len(cells) > FEW_LEVELS else None
    if ordered is None:
        code_of = dict.fromkeys(cells, 0)
        for gap in MISSING_ANYWHERE:
            code_of.pop(gap, None)
        distinct = list(code_of)
        try:
            distinct = distinct if keep_order else sorted(distinct)
        except TypeError:
            distinct.sort(key=str)
        code_of.update(zip(distinct, range(len(distinct)), strict=True))
        table = np.array([*map(code_of.get, cells, repeat(len(distinct))), len(distinct)])
        levels = np.fromiter(distinct, dtype=object, count=len(distinct))
    else:
        order, firsts = ordered
        for gap in MISSING_ANYWHERE:
            at = bisect_left(order, gap, key=cells.__getitem__)
            order = np.delete(order, at) if at < len(order) and cells[order[at]] == gap else order
        order = np.sort(order) if keep_order else order
        table = np.full(len(cells) + 1, len(order))
        table[order] = np.arange(len(order))
        table[:-1] = table[firsts]
        levels = np.fromiter(cells, dtype=object, count=len(cells))[order]
    return nominal_column(name, table.astype(np.min_scalar_type(len(levels))).take(codes), levels)


def encode_words(names: list[Name], codes: Array, levels: Array) -> list[Column]:
    """Nominal columns from codes of shape (n_columns, n_rows) into one list of plain words."""
    joint = _as_symbols(None, codes.ravel(), list(levels), keep_order=False)
    words, columns = joint.levels, []
    assert words is not None
    for name, kind, data, used, _ in encode_numbers(
        names, joint.data.reshape(codes.shape), "nominal"
    ):
        assert used is not None
        has_missing = used.item(-1) == len(words)
        columns.append(
            Column(name, kind, data, words[used[:-1] if has_missing else used], has_missing)
        )
    return columns


def refuse_mixed_case(column: Column, remedy: str | None = None) -> None:
    """'Yes' and 'yes' may be a slip or, like 'Aa' and 'aa', two symbols: only the user knows."""
    words = [] if column.levels is None else column.levels.tolist()
    try:
        text = "".join(words)
    except TypeError:
        words = [word for word in words if isinstance(word, str)]
        text = "".join(words)
    is_one_case = text == text.casefold() or (text.isascii() and text == text.upper())
    if is_one_case or len(set(map(str.casefold, words))) == len(words):
        return
    spellings: dict[str, str] = {}
    for level in words:
        if spellings.setdefault(level.casefold(), level) != level:
            raise ValueError(
                f"column {quoted(column.name)} has both {quoted(spellings[level.casefold()])} and "
                f"{quoted(level)}, which differ only in letter case; spell them alike, "
                f"or keep them apart with {remedy or f'nominal=[{quoted(column.name)}]'}"
            )
