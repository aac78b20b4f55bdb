"""Expression matrices: attributes in rows, and labels in a second file."""

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import counted
from roughcore.table.names import match_names
from roughcore.table.raw import Source, Symbols


def transposed(source: Source) -> Source:
    """The first column, or a frame's index, names the attributes; the header names the rows."""
    first = 0 if source.index is not None and source.index.dtype.kind not in "iu" else 1
    titles = source.index.tolist() if first == 0 else name_texts(source.values(0))
    samples = source.names[first:]
    if not source.has_header or not samples:
        raise ValueError(
            "transpose needs a header with the sample names, after a column of attribute names"
        )
    result = Source(["", *titles], len(samples), from_file=source.from_file, decimal=source.decimal)
    result.notes = source.notes
    result.locate = lambda row: f"sample {samples[row]!r}"
    result.add(0, np.array(samples, dtype=object))

    mixed = any(position >= first for position in source.symbols)
    cells = np.empty((len(source.names), source.n_rows), dtype=object if mixed else float)
    for positions, block in source.numbers:
        cells[positions] = block
    for position in source.symbols.keys() - range(first):
        cells[position] = source.values(position)
    if not mixed:
        result.numbers.append((list(range(1, len(titles) + 1)), cells[first:].T))
        return result
    numbers = {}
    for position, row in enumerate(cells[first:].T, 1):
        if (values := _as_fractions(row, source.decimal)) is None:
            result.add(position, row)
        else:
            numbers[position] = values
    if numbers:
        result.numbers.append((list(numbers), np.stack(list(numbers.values()))))
    return result


def _as_fractions(row: Array, decimal: str) -> Array | None:
    """A shortcut for the thousands of plain rows beside a row of labels."""
    try:
        values = row.astype(float)
    except ValueError:
        return None
    return values if decimal == "." and (values > np.floor(values)).any() else None


def name_text(cell: object) -> Name:
    """A name as text, whether its column was read as text or as numbers."""
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else f"{cell:.15g}"
    return "" if cell is None else str(cell).strip()


def name_texts(cells: Array) -> list[Name]:
    names = cells.tolist() if cells.dtype.kind in "Oiu" else list(cells)
    if set(map(type, names)) <= {str, int}:
        return list(map(str.strip, map(str, names)))
    return list(map(name_text, names))


def match_labels(samples: Array, labels: Source) -> Source:
    """The rows of `labels`, whose first column names the samples, in the order of `samples`."""
    if len(labels.names) < 2:
        raise ValueError("the labels need two columns: the sample's name, and then its class")
    wanted, offered = name_texts(samples), name_texts(labels.values(0))
    rows = match_names(wanted, offered, "samples", ("the table", "the labels"), spare=True)
    matched = Source(labels.names, len(rows), from_file=labels.from_file, decimal=labels.decimal)
    matched.locate = lambda row: f"sample {wanted[row]!r}"
    matched.numbers = [(positions, block[:, rows]) for positions, block in labels.numbers]
    for position, (codes, levels, categorical) in labels.symbols.items():
        used, recoded = np.unique(codes[rows], return_inverse=True)
        matched.symbols[position] = Symbols(
            recoded - (used[0] < 0), levels[used[used >= 0]], categorical
        )
    if len(offered) > len(rows):
        matched.notes.append(
            f"{counted(len(offered) - len(rows), 'label')} had no sample in the table"
        )
    return matched
