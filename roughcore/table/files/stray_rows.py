"""Rows that are no objects, and that no column of numbers gives away."""

import re

import numpy as np

from roughcore._common.wording import quoted
from roughcore.table.identifiers import LEAST_ROWS
from roughcore.table.raw import Source
from roughcore.table.spellings import is_missing_word

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def refuse_stray_rows(source: Source) -> None:
    """Raise for a repeated header, a second header or a totals row."""
    columns = list(source.symbols.items())[:50]
    repeats = np.full(source.n_rows, len(columns) > 1)
    strangers = []
    for position, (codes, levels, _) in columns:
        if repeats.any():
            repeats &= np.isin(codes, np.flatnonzero(levels == source.names[position]))
        first, last = codes[0], codes[-1]
        counts = np.bincount(codes + 1)
        n_single = np.count_nonzero(counts == 1)
        if source.n_rows >= LEAST_ROWS and 5 * len(levels) <= source.n_rows:
            strangers.append(counts[first + 1] == 1)
        elif source.n_rows > 4 and not source.numbers:
            strangers.append(counts[first + 1] == n_single == 1)
        is_total = last >= 0 and _TOTAL.fullmatch(str(levels[last]).strip())
        if (
            is_total
            and source.numbers
            and np.count_nonzero(codes == last) == 1
            and _sums_up(source)
        ):
            raise ValueError(
                f"{source.locate(source.n_rows - 1)} has {quoted(levels[last])} in column "
                f"{quoted(source.names[position])} and sums up the rows above; delete it"
            )
    _refuse_commented_rows(source)
    if repeats.any() and len(columns) >= min(len(source.names), 50):
        raise ValueError(f"{source.locate(int(repeats.argmax()))} repeats the header; delete it")
    if len(strangers) > 2 and all(strangers):
        raise ValueError(
            f"{source.locate(0)} shares no symbol with the other rows, so it looks like a second "
            "header or a row of units; keep one header line, or confirm it with header=True"
        )


def _refuse_commented_rows(source: Source) -> None:
    if 0 in source.symbols and "#" in "".join(map(str, source.symbols[0].levels.tolist())):
        codes, levels, _ = source.symbols[0]
        marked = [str(cell).startswith("#") and not is_missing_word(cell) for cell in levels]
        rows = np.flatnonzero(np.append(marked, False)[codes])
        if 0 < 2 * len(rows) < source.n_rows:
            raise ValueError(
                f"{source.locate(int(rows[0]))} starts with # but has a cell for every column; "
                "delete it if it is a comment, or keep it as a row with header=True"
            )


def _sums_up(source: Source) -> bool:
    for _, block in source.numbers:
        above, last = np.nan_to_num(block[:, :-1]), block[:, -1]
        for summary in (above.sum(axis=1), above.sum(axis=1) / max(source.n_rows - 1, 1)):
            if np.isclose(summary, last, rtol=0.01).any():
                return True
    return False
