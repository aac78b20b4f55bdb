"""From a file of any format to a `DecisionTable`."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore._common.types import Attributes, Name
from roughcore._common.wording import listed, quoted
from roughcore.table.decision_table import DecisionTable
from roughcore.table.files import binary
from roughcore.table.files.contents import File, name_of, read_bytes, to_text
from roughcore.table.files.declared import read_declared
from roughcore.table.files.delimited import read_delimited
from roughcore.table.files.matrices import match_labels, name_text, transposed
from roughcore.table.files.original import Original
from roughcore.table.files.stray_rows import refuse_stray_rows
from roughcore.table.names import find_column, find_columns
from roughcore.table.raw import Source
from roughcore.table.sources import table_source

_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.\d+|__index_level_\d+__")
_DECISION_NAMES = ("class", "decision", "label", "target", "outcome", "diagnosis")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Format:
    """What the user says of a file. None leaves it to be found out."""

    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    encoding: str | None = None

    def checked(self, transpose: bool) -> "Format":
        separator = self.separator and _SEPARATOR_NAMES.get(self.separator, self.separator)
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise ValueError(
                f"separator must be one character, 'tab' or 'space'; got {separator!r}"
            )
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        header = True if transpose and self.header is None else self.header
        return replace(self, separator=separator, header=header)


def read_table(
    path: File,
    *,
    decision: Name | None = None,
    transpose: bool = False,
    labels: File | Mapping[Any, Any] | Any = None,
    nominal: Attributes = None,
    numeric: Attributes = None,
    index: Attributes = None,
    ignore: Attributes = None,
    groups: Any = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> DecisionTable:
    """Read a text table, Excel, Parquet, ARFF, KEEL, RSES or Rseslib file, gzipped or not.

    The format is told from the contents. `nominal`, `numeric`, `index`, `ignore` and `groups`
    are as in `DecisionTable`.

    Parameters
    ----------
    path : path, open file, or "-" for standard input
    decision : name or position of a column
        By default the one that the file declares, or else the last.
    transpose : bool
        The file has attributes in rows, named by its first column, and samples in columns.
    labels : path, dict, pandas Series or frame
        The class of each sample, matched by name. In a file, the first column names the samples,
        and `decision` and `groups` may name its other columns.
    sheet : name or position of an Excel sheet
        By default the first that is not empty.
    separator, decimal, header, encoding
        For text, where these cannot be told or are told wrongly.
    """
    said = Format(sheet, separator, decimal, header, encoding)
    columns = {"nominal": nominal, "numeric": numeric, "index": index, "ignore": ignore}
    return read_file(path, said, decision, transpose, labels, groups, **columns)[0]


def read_file(
    path: File,
    said: Format,
    decision: Name | None,
    transpose: bool,
    labels: Any,
    groups: Any,
    **columns: Attributes,
) -> tuple[DecisionTable, Original]:
    """The table, and the cells from which it was made."""
    said = said.checked(transpose)
    with naming(path):
        written = source = read_source(path, said)
        if transpose:
            source = transposed(source)
        if source.from_file and not source.declared and said.header is None:
            refuse_stray_rows(source)
        first_name, ignore = source.names[:1], columns["ignore"]
        index = columns["index"] = name_columns(
            source,
            columns["index"],
            [columns["nominal"], columns["numeric"], ignore, decision],
            labels is not None,
        )
        y: Any = decision
        if labels is not None:
            y, groups = _read_labels(source, index, labels, decision, groups, said.encoding)
        elif decision is None:
            y = default_decision(
                source, [index, ignore, groups if isinstance(groups, str) else None]
            )
        table = DecisionTable(source, y, groups=groups, **columns)
    positions = _positions(source)
    left_out = {source.names[j] for j in find_columns(ignore, positions, "ignore")}
    others = positions.keys() - table._positions.keys() - left_out
    headings = (
        source.names if source.names[0] in table._positions else first_name + source.names[1:]
    )
    return table, Original(written, transpose, positions, others, headings)


@contextmanager
def naming(file: File) -> Iterator[None]:
    """Start the message of any complaint about the contents with the file's name."""
    name = name_of(file)
    try:
        yield
    except (ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name}: {error}").with_traceback(error.__traceback__) from None


def read_source(file: File, said: Format) -> Source:
    file, header_file = _rseslib_pair(file)
    data, notes = read_bytes(file), list[str]()
    if said.sheet is not None and not data.startswith(binary.WORKBOOK_STARTS):
        raise ValueError("sheet= is for Excel workbooks, and this is none")
    if data.startswith(binary.PARQUET_START) and b"\0" in data[:1000]:
        return binary.read_parquet(data)
    if data.startswith(binary.WORKBOOK_STARTS):
        text, decimal = binary.sheet_as_text(data, said.sheet, said.decimal, notes)
        source = read_delimited(text, "\t", decimal, said.header)
        source.separator = None
    else:
        text = to_text(data, said.encoding, notes)
        del data
        header = to_text(read_bytes(header_file), said.encoding, []) if header_file else None
        source = read_declared(text, header) or read_delimited(
            text, said.separator, said.decimal, said.header
        )
    if not source.has_header and said.header is None:
        notes.append(
            "the first row looks like data, so columns are named x0, x1, ..., class; "
            "header=True overrules that"
        )
    source.notes += notes
    return source


def files_behind(name: str) -> list[str | Path]:
    """All that reading it may open. Standard input can be a file too."""
    if name == "-":
        return ["/dev/stdin"]
    return [name, *(file for file in _rseslib_pair(name) if isinstance(file, str | Path))]


def _rseslib_pair(file: File) -> tuple[File, Path | None]:
    """The data and, if it has one beside it, its header file. Either may be named."""
    if isinstance(file, str | os.PathLike):
        stem, suffix = os.path.splitext(os.fspath(file).removesuffix(".gz"))
        header = Path(f"{stem}.hdr")
        if suffix == ".hdr" and header.exists():
            return f"{stem}.dat", header
        if suffix in (".dat", ".trn", ".tst") and header.exists():
            return file, header
    return file, None


def name_columns(
    source: Source, index: Attributes, options: list[Any], labelled: bool
) -> Attributes:
    """Name the unnamed columns. Returns the index, which a first unnamed column usually is."""
    unnamed = [
        j
        for j, name in enumerate(source.names)
        if isinstance(name, str) and _UNNAMED.fullmatch(name)
    ]
    for position in unnamed:
        source.names[position] = source.names[position] or f"x{position}"
    if index is not None or not (labelled or unnamed[:1] == [0]) or source.n_rows == 0:
        return index
    claimed = any(
        key in (0, source.names[0])
        for option in options
        for key in np.atleast_1d(np.array(option, dtype=object))
    )
    if labelled:
        has_names = source.index is not None and source.index.dtype.kind not in "iu"
        return None if has_names else [source.names[0]]
    if claimed:
        return None
    if 2 * len(set(source.values(0).tolist())) <= source.n_rows:
        source.notes.append(
            "the first column has no name; it is the attribute 'x0', unless index= names it"
        )
        return None
    source.notes.append("the first column has no name, and is taken as row names")
    return [source.names[0]]


def _positions(source: Source) -> dict[Name, int]:
    source.make_names_unique()
    return {name: position for position, name in enumerate(source.names)}


def default_decision(source: Source, taken: list[Attributes]) -> Name:
    positions = _positions(source)
    if len(source.decisions) > 1:
        names = [source.names[position] for position in source.decisions]
        raise ValueError(
            f"the file declares the decisions {listed(names)}; pick one with decision="
        )
    if len(source.names) < 2:
        raise ValueError(
            f"the file has only one column, {listed(source.names)}, and a table needs attributes "
            "and a decision; if its cells are not being split, give separator="
        )
    excluded = {
        j
        for option, keys in zip(("index", "ignore", "groups"), taken, strict=True)
        for j in find_columns(keys, positions, option)
    }
    free = source.decisions or [j for j in range(len(source.names)) if j not in excluded] or [-1]
    likely = [j for j in free if str(source.names[j]).lower() in _DECISION_NAMES]
    if likely and free[-1] not in likely:
        source.notes.append(
            f"the last column, {quoted(source.names[free[-1]])}, is taken as the decision; "
            f"if it should be another, give decision={quoted(source.names[likely[-1]])}"
        )
    return source.names[free[-1]]


def _read_labels(
    source: Source,
    index: Attributes,
    labels: Any,
    decision: Name | None,
    groups: Any,
    encoding: str | None,
) -> tuple[Source, Any]:
    """The decision, and the groups if they are a column of the labels."""
    named = find_columns(index, _positions(source), "index")
    samples = source.values(named[0]) if named else np.asarray(source.index)
    if hasattr(labels, "columns"):
        indexed = hasattr(labels, "reset_index") and labels.index.dtype.kind not in "iu"
        matched = match_labels(samples, table_source(labels.reset_index() if indexed else labels))
    elif hasattr(labels, "items"):
        cells = {"sample": list(labels.keys()), "class": [label for _, label in labels.items()]}
        matched = match_labels(samples, table_source(cells))
    else:
        with naming(labels):
            matched = match_labels(samples, _read_keyed(labels, samples, Format(encoding=encoding)))
    source.notes += matched.notes
    positions = _positions(matched)
    taken = groups if isinstance(groups, str) and groups not in source.names else None
    if taken is not None:
        groups = matched.column(find_column(taken, positions, "groups"))
    decision = default_decision(matched, [None, None, taken]) if decision is None else decision
    return matched.column(find_column(decision, positions, "decision")), groups


def _read_keyed(file: File, samples: Any, said: Format) -> Source:
    """A file whose first column names samples. A first line that starts with one is no header."""
    data = read_bytes(file)
    source = read_source(io.BytesIO(data), replace(said, header=True))
    is_sample = name_text(source.names[0]) in set(map(name_text, samples))
    if is_sample or source.names[-1] in source.values(len(source.names) - 1).tolist():
        source = read_source(io.BytesIO(data), replace(said, header=False))
    return source
