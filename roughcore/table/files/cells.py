"""The cells of scanned rows, parsed by pandas in chunks on threads."""

import io
from collections.abc import Collection
from typing import Any

import numpy as np

from roughcore._common.threads import map_threads, resolve_threads
from roughcore._common.types import Array, Mask, Name
from roughcore._kernels.records import Seen
from roughcore.table.files.layout import Layout
from roughcore.table.sources import Source, Symbols
from roughcore.table.symbols import MISSING_AMONG_NUMBERS, MISSING_ANYWHERE

CHUNK_BYTES = 2**23
LEAST_CHUNK_ROWS = 2000
"""pandas spends time on each column of each chunk, so a wide table stays in one."""

_GAPS = sorted(
    {"NaN", *MISSING_ANYWHERE}
    | {spell(word) for word in MISSING_AMONG_NUMBERS for spell in (str, str.upper, str.title)}
)


def place(row: int, line: int) -> str:
    return f"row {row + 1} (line {line})"


def read_cells(
    text: bytes, rows: Array, looks: Array, layout: Layout, decimal: str, nominal: Collection[int]
) -> Source:
    """Columns of plain numbers become arrays, and all others keep their exact text."""
    import pandas as pd

    n_threads = resolve_threads(None)
    step = max(LEAST_CHUNK_ROWS, len(rows) * CHUNK_BYTES // len(text))
    spans = [slice(start, start + step) for start in range(0, len(rows), step)]
    has_extra_cells, seen = bool(looks[-1]), looks[:-1]
    is_text = (seen & Seen.TEXT > 0) | (seen & Seen.NUMBER == 0)
    nominal = set(nominal)
    is_text[list(nominal)] = True
    forced = is_text & (seen & Seen.NUMBER > 0)
    lines = rows[:, 2].copy()
    names: list[Name] = [name.replace("\n", " ") for name in layout.names or [""] * layout.width]
    source = Source(names, len(rows), from_file=True, owned=True, lines=lines)
    source.locate = lambda row: place(row, lines[row])

    def respell(positions: list[int]) -> dict[int, Symbols]:
        again = read_cells(text, rows, looks, layout, decimal, positions).symbols
        return {position: again[position]._replace(categorical=False) for position in positions}

    source.respell = respell

    def parse(span: slice) -> tuple[Mask, list[Any]]:
        """Fill in the numbers. Returns the columns that came out otherwise, and the text."""
        chunk = _join(text, rows[span])
        gapped: list[Any] = np.flatnonzero((seen & Seen.GAP > 0) & ~is_text).tolist()
        # Each of these options slows pandas down, so it gets only those that the chunk needs.
        frame = pd.read_csv(
            io.BytesIO(chunk),
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=decimal,
            header=None,
            usecols=range(layout.width) if has_extra_cells else None,
            dtype=dict.fromkeys(np.flatnonzero(forced).tolist(), str) or None,
            na_filter=bool(gapped),
            na_values=dict.fromkeys(gapped, _GAPS) or None,
            keep_default_na=False,
            skipinitialspace=b'"' in chunk or (bool(gapped) and b" " in chunk),
            low_memory=False,
        )
        kinds = np.array([dtype.kind for dtype in frame.dtypes.tolist()])
        failed = ~np.where(is_text, kinds == "O", np.isin(kinds, ["i", "f"])) & ~forced
        for positions, block in () if failed.any() else source.numbers:
            block[:, span] = frame.take(positions, axis=1).to_numpy().T
        return failed, [frame[position] for position in np.flatnonzero(is_text).tolist()]

    while True:  # again, if a column's words were not all missing values, or were read as booleans
        is_real = seen & (Seen.FRACTION | Seen.GAP) > 0
        source.numbers = [
            (positions, np.empty((len(positions), len(rows)), dtype))
            for dtype, chosen in ((np.int64, ~is_real), (np.float64, is_real))
            if (positions := np.flatnonzero(chosen & ~is_text).tolist())
        ]
        failures, texts = zip(*map_threads(parse, spans, n_threads), strict=True)
        if not (failed := np.any(failures, axis=0)).any():
            break
        is_text |= failed
        forced |= failed

    def factorize(parts: tuple[Any, ...]) -> Symbols:
        declared = parts[0].name in nominal
        codes, levels = pd.factorize(pd.concat(parts, ignore_index=True), sort=declared)
        return Symbols(codes, np.array(levels, dtype=object), declared)

    columns = map_threads(factorize, list(zip(*texts, strict=True)), min(n_threads, len(spans)))
    source.symbols = dict(zip(np.flatnonzero(is_text).tolist(), columns, strict=True))
    return source


def _join(text: bytes, rows: Array) -> bytes:
    """These rows, without the blank lines and comments between them."""
    starts, stops = rows[:, 0], rows[:, 1]
    breaks = np.flatnonzero(starts[1:] != stops[:-1]) + 1
    runs = zip(starts[np.r_[0, breaks]], stops[np.r_[breaks - 1, -1]], strict=True)
    return b"".join([text[start:stop] for start, stop in runs])
