"""Files with a label for each object, and perhaps its id."""

import io
import re
from typing import NamedTuple

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import listed, quoted
from roughcore.table.assembly import label_column
from roughcore.table.files.cells import in_order
from roughcore.table.files.contents import npy_array
from roughcore.table.files.matrices import name_texts
from roughcore.table.files.reading import Format, read_source
from roughcore.table.names import find_column
from roughcore.table.raw import Source
from roughcore.table.sources import column_source
from roughcore.table.symbols import refuse_mixed_case

_NO_SEPARATOR = "\x1f"
_FIRST_LINE = re.compile(rb"(?:\s*#[^\n]*\n)*[\r\n ]*([^\n]*)")
_CELLS = re.compile(rb"[,;|\t\0\x8b]|^\[? *-?[\d.]+( +-?[\d.]+)+\s*$")
_BLANK_CORNER = re.compile(rb'(\xef\xbb\xbf)?("")?[,;\t]')
_BLANK_LINE = re.compile(rb"(\xef\xbb\xbf)?[ \t]*[\r\n]")
_ZERO_LINE = re.compile(rb'(\xef\xbb\xbf)?("?)0\2[\r\n]')


class LabelFile(NamedTuple):
    codes: Array
    ids: list[Name] | None
    notes: list[str]
    levels: Array
    """The label that each code stands for."""
    starts_with_zero: bool
    """Whether the first label is a line with 0, which is also how pandas heads a Series."""


def read_label_file(
    data: bytes, column: str | None, index: str | None, header: bool | None
) -> LabelFile:
    """Of several columns, the first with distinct cells has the ids and the last the labels."""
    found = _FIRST_LINE.match(data[:100_000])
    first_line = found[1] if found else b""
    # So pandas and R write a header over their row names.
    has_row_names = bool(_BLANK_CORNER.match(first_line))
    source = _source(data, first_line, True if header is None and has_row_names else header)
    source.make_names_unique()
    positions = {name: position for position, name in enumerate(source.names)}
    at = None if column is None else find_column(column, positions, "column")
    if index is not None:
        id_at: int | None = find_column(index, positions, "index")
    else:
        id_at = _id_column(source, at, has_row_names)
    at = max({*positions.values()} - {id_at}, default=0) if at is None else at
    ids = None
    if id_at is not None:
        ids = name_texts(source.values(id_at))
    elif source.index is not None and not np.array_equal(source.index, np.arange(source.n_rows)):
        ids = name_texts(source.index.to_numpy(object))
    if ids is None and len(positions) == 1 and source.lines is not None:
        starts_blank = not source.has_header and _BLANK_LINE.match(data)
        _refuse_gaps(source.lines, bool(starts_blank))

    labels = label_column(source, at, "the label")
    is_fractional = _is_fractional(source, at)
    if column is None:
        remedy = f"column={quoted(labels.name)}"
        refuse_mixed_case(labels, remedy=remedy)
        if len(positions) > 2 and (is_fractional or _are_distinct(source, at)):
            raise ValueError(
                f"this is no tree, and its last column {quoted(labels.name)} looks like "
                "measurements or ids, not labels; name the labels with column="
            )
    if is_fractional and source.respell:  # subclusters 1.1 and 1.10 differ
        spelled = in_order(source.respell({at: 0})[at])
        labels = labels._replace(data=spelled.codes, levels=np.array(spelled.levels, object))
    notes = [note for note in source.notes if "looks like data" not in note]
    if source.has_header and source.from_file and header is None:
        of_ids = "" if id_at is None else f", {quoted(source.names[id_at])} as the ids"
        notes.append(
            f"the first line is taken as a header{of_ids}, and {quoted(labels.name)} as the labels"
        )
    assert labels.levels is not None
    is_open = header is None and not source.has_header and len(positions) == 1
    return LabelFile(
        labels.data, ids, notes, labels.levels, is_open and bool(_ZERO_LINE.match(data))
    )


def without_zero_headers(files: tuple[LabelFile, LabelFile]) -> list[LabelFile]:
    """One file cannot tell pandas' header 0 from a label, but the other file's length often can."""
    lengths = [len(file.codes) for file in files]
    if lengths[0] != lengths[1]:
        are_headed = [f.starts_with_zero and len(f.codes) == min(lengths) + 1 for f in files]
    elif all(file.starts_with_zero for file in files):
        are_headed = [any(map(_starts_with_a_stranger, files))] * 2
        if not are_headed[0]:
            doubt = (
                "both files start with 0, taken as a label; if pandas wrote it, give header=True"
            )
            return [files[0]._replace(notes=[*files[0].notes, doubt]), files[1]]
    else:
        return list(files)
    note = "the first line, 0, is taken as pandas' header"
    return [
        file._replace(codes=file.codes[1:], notes=[*file.notes, note]) if is_headed else file
        for file, is_headed in zip(files, are_headed, strict=True)
    ]


def _starts_with_a_stranger(file: LabelFile) -> bool:
    """Whether no other object has the first label, though every other cluster has five or more."""
    sizes = np.bincount(file.codes)
    return bool(sizes[file.codes[0]] == 1 and np.count_nonzero(sizes < 5) == 1 < len(sizes))


def _source(data: bytes, first_line: bytes, header: bool | None) -> Source:
    if (array := npy_array(data)) is not None:
        return column_source(array, "the array", "label")
    is_split = bool(_CELLS.search(first_line))
    try:
        source = read_source(io.BytesIO(data), Format(header=header))
        # Spaces are inside the labels, unless they set off ids.
        if is_split or len(source.names) == 1 or _starts_with_ids(source):
            return source
    except ValueError:
        if is_split:
            raise
    return read_source(io.BytesIO(data), Format(header=header, separator=_NO_SEPARATOR))


def _starts_with_ids(source: Source) -> bool:
    """Before a number, also ids of which a few repeat: that fault is then named."""
    least_share = 1 if len(source.names) - 1 in source.symbols else 0.7
    return _n_distinct(source, 0) >= least_share * source.n_rows


def _id_column(source: Source, labels_at: int | None, has_row_names: bool) -> int | None:
    last = len(source.names) - 1
    others = [j for j in range(min(last + 1, 10)) if j != labels_at] if last else []
    distinct = [j for j in others if _are_distinct(source, j)]
    if not distinct and others and labels_at is None:
        raise ValueError(
            f"none of the columns {listed(source.names)} holds distinct ids; "
            "name the ids with index=, or the labels with column= to pair them by position"
        )
    if has_row_names and 0 not in source.symbols:  # row numbers yield to a column of ids
        named = [j for j in distinct if j and (j < last or labels_at is not None)]
        distinct = [j for j in named if not _is_fractional(source, j)] or distinct
    return distinct[0] if distinct else None


def _are_distinct(source: Source, position: int) -> bool:
    return _n_distinct(source, position) == source.n_rows


def _n_distinct(source: Source, position: int) -> int:
    if position in source.symbols:
        return int(np.count_nonzero(np.bincount(source.symbols[position].codes.astype(int) + 1)))
    return len(np.unique(source.values(position), equal_nan=False))


def _is_fractional(source: Source, position: int) -> bool:
    return position not in source.symbols and bool((source.values(position) % 1 > 0).any())


def _refuse_gaps(lines: Array, starts_blank: bool) -> None:
    """Skipping an empty line would pair every later label with the wrong object."""
    steps = np.diff(lines)
    if starts_blank or (len(steps) and steps.min() < steps.max()):
        line = 1 if starts_blank else lines[steps.argmax()] + 1
        raise ValueError(
            f"line {line} is empty, so a label may be missing; fill it in or delete it"
        )
