"""Files with a label for each object, and perhaps its id."""

import io
import re
from typing import NamedTuple

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import listed, quoted
from roughcore.table.assembly import label_column
from roughcore.table.files.matrices import name_text
from roughcore.table.files.reading import Format, read_source
from roughcore.table.names import find_column
from roughcore.table.sources import Source
from roughcore.table.symbols import refuse_mixed_case

_NO_SEPARATOR = "\x1f"


class LabelFile(NamedTuple):
    codes: Array
    ids: list[Name] | None
    notes: list[str]


def read_label_file(
    data: bytes, column: str | None, index: str | None, header: bool | None
) -> LabelFile:
    """Of several columns, the first with distinct cells has the ids and the last the labels."""
    first_line = re.match(rb"(?:\s*(?:#[^\n]*\n))*\s*[^\n]*", data[:100_000])
    is_split = bool(first_line and re.search(rb"[,;|\t\0\x8b]", first_line[0]))
    try:
        source = read_source(io.BytesIO(data), Format(header=header))
        # Spaces are inside the labels, unless they set off distinct ids.
        is_split |= len(source.names) == 1 or _are_distinct(source, 0)
    except ValueError:
        if is_split:
            raise
    if not is_split:
        source = read_source(io.BytesIO(data), Format(header=header, separator=_NO_SEPARATOR))

    source.make_names_unique()
    positions = {name: position for position, name in enumerate(source.names)}
    at = None if column is None else find_column(column, positions, "column")
    if index is not None:
        id_at: int | None = find_column(index, positions, "index")
    else:
        others = [j for j in positions.values() if j != at] if len(positions) > 1 else []
        id_at = next((j for j in others[:10] if _are_distinct(source, j)), None)
    if id_at is None and at is None and len(positions) > 1:
        raise ValueError(
            f"none of the columns {listed(source.names)} holds distinct ids; "
            "name the ids with index=, or the labels with column= to pair them by position"
        )
    at = max({*positions.values()} - {id_at}, default=0) if at is None else at
    ids = None
    if id_at is not None:
        ids = [name_text(cell) for cell in source.values(id_at)]
    elif source.index is not None and source.index.dtype.kind not in "iu":
        ids = [name_text(cell) for cell in source.index]
    if ids is None and len(positions) == 1 and source.lines is not None:
        _refuse_gaps(source.lines)

    labels = label_column(source, at, "the label")
    if column is None:
        refuse_mixed_case(labels, remedy=f"column={quoted(labels.name)}")
    notes = [note for note in source.notes if "looks like data" not in note]
    if source.has_header and source.from_file and header is None:
        notes.append(
            f"the first line is taken as a header, and {quoted(labels.name)} as the labels"
        )
    return LabelFile(labels.data, ids, notes)


def _are_distinct(source: Source, position: int) -> bool:
    return len(set(source.values(position).tolist())) == source.n_rows


def _refuse_gaps(lines: Array) -> None:
    """Skipping an empty line would pair every later label with the wrong object."""
    steps = np.diff(lines)
    if len(steps) and steps.min() < steps.max():
        raise ValueError(
            f"line {lines[steps.argmax()] + 1} is empty, so a label may be missing; "
            "fill it in or delete it"
        )
