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
    """The last column has the labels and, if there are several, the first has the ids."""
    # Without any of these, spaces are inside the labels unless they set off distinct ids.
    has_separator = re.search(rb"[,;|\t\0]", data[:100_000]) or data.startswith(b"\x1f\x8b")
    try:
        source = read_source(io.BytesIO(data), Format(header=header))
        is_split = has_separator or len(source.names) == 1 or _are_distinct(source, 0)
    except ValueError:
        if has_separator:
            raise
        is_split = False
    if not is_split:
        source = read_source(io.BytesIO(data), Format(header=header, separator=_NO_SEPARATOR))

    source.make_names_unique()
    positions = {name: position for position, name in enumerate(source.names)}
    at = len(positions) - 1 if column is None else find_column(column, positions, "column")
    ids = None
    if index is not None or (at > 0 and _are_distinct(source, 0)):
        id_at = 0 if index is None else find_column(index, positions, "index")
        ids = [name_text(cell) for cell in source.values(id_at)]
    elif len(positions) > 1 and column is None:
        raise ValueError(
            f"of the columns {listed(source.names)}, the first does not hold distinct ids; "
            "name the ids with index=, or the labels with column= to pair them by position"
        )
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
