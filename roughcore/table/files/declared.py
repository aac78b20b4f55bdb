"""Formats whose header declares each column: ARFF, KEEL, RSES and Rseslib."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from roughcore._common.types import Name
from roughcore._common.wording import quoted
from roughcore.table.files.cells import place
from roughcore.table.files.contents import check_shape
from roughcore.table.files.delimited import read_body
from roughcore.table.files.layout import Layout, find_separator
from roughcore.table.names import find_columns
from roughcore.table.raw import Source, Symbols
from roughcore.table.spellings import MISSING_ANYWHERE

_WORD = r"""(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^\s{},]+))"""
_QUOTED = re.compile(r"""(?<!\\)(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')""")
_COMMENT = re.compile(rf"({_QUOTED.pattern})|(?<!\S)%.*")
_VALUES = re.compile(rf"(?:{_QUOTED.pattern}|[^{{])*+\{{(.*)\}}")
_VALUE = re.compile(rf"(?:{_QUOTED.pattern}|[^,])+")
_SKIPPED = rb"(?:[ \t]*+(?:[%#][^\n]*+)?\n)*+[ \t]*+"
_ARFF = re.compile(_SKIPPED + rb"@(?:relation|attribute)\b", re.IGNORECASE)
_RSES = re.compile(_SKIPPED + rb"TABLE\b[^\n]*\n" + _SKIPPED + rb"ATTRIBUTES\s+\d", re.IGNORECASE)
_RSESLIB = re.compile(_SKIPPED + rb"\\begin", re.IGNORECASE)


@dataclass
class Declaration:
    name: str
    nominal: bool
    role: str = "attribute"  # or "decision", "skip"
    values: list[str] | None = None


def read_declared(text: bytes, separate_header: bytes | None) -> Source | None:
    """None if the text is in none of these formats."""
    if _ARFF.match(text):
        return _read_arff_or_keel(text)
    if _RSES.match(text):
        return _read_rses(text)
    if _RSESLIB.match(text):
        columns, missing, start = _rseslib_header(text)
    elif separate_header is not None:
        (columns, missing, _), start = _rseslib_header(separate_header), 0
    else:
        return None
    return _read_rows(text, start, columns, missing)


def _lines(text: bytes) -> Iterator[tuple[int, str, int]]:
    """The number, the content and the end of each line that is no comment."""
    for number, match in enumerate(re.finditer(rb"[^\n]*\n", text), 1):
        if (line := match[0].decode().strip()) and line[0] not in "%#":
            yield number, line, match.end()


def _words(line: str) -> list[str]:
    found = re.findall(_WORD, line)
    return [bare or re.sub(r"\\(.)", r"\1", double or single) for double, single, bare in found]


def _bad_line(number: int, line: str, expected: str) -> ValueError:
    return ValueError(f"line {number} of the header, {quoted(line)}, should be {expected}")


def _read_rows(text: bytes, start: int, columns: list[Declaration], missing: list[str]) -> Source:
    layout = Layout(find_separator(text, start), [c.name for c in columns], len(columns), start, [])
    source = read_body(text, layout, ".", {j for j, column in enumerate(columns) if column.nominal})
    for column in source.symbols.values():
        column.levels[[cell.strip() in missing for cell in column.levels]] = ""
    return _with_roles(source, columns)


def _with_roles(source: Source, columns: list[Declaration]) -> Source:
    for position, column in enumerate(columns):
        if column.values is not None:
            codes, levels, _ = source.symbols[position]
            known = {*column.values, *MISSING_ANYWHERE}
            is_new = np.array(
                [
                    *(" ".join(cell.split()) not in known and cell not in known for cell in levels),
                    False,
                ]
            )
            if is_new.any():
                row = int(is_new[codes].argmax())
                raise ValueError(
                    f"{source.locate(row)} has {quoted(levels[codes[row]])}, which is not among "
                    f"the declared values of {quoted(column.name)}; is the file truncated?"
                )
    source.drop([j for j, column in enumerate(columns) if column.role == "skip"])
    kept = [column for column in columns if column.role != "skip"]
    source.decisions = [j for j, column in enumerate(kept) if column.role == "decision"]
    source.declared = True
    return source


def _read_arff_or_keel(text: bytes) -> Source:
    columns: list[Declaration] = []
    listed: dict[str, list[str]] = {}
    has_ranges = False
    for number, line, end in _lines(text):  # noqa: B007
        keyword, *words = _words(line) or [""]
        keyword = keyword.lower()
        if keyword == "@data":
            break
        if keyword == "@attribute" and len(words) > 1:
            line = _uncommented(line)
            values = _VALUES.fullmatch(line)
            kind = "{" if values else re.split(r"\W", words[1].lower())[0]
            if kind not in ("{", "numeric", "real", "integer", "string", "date"):
                raise _bad_line(number, line, "of type numeric, string, date or {values}")
            has_ranges |= kind in ("real", "integer") and line.endswith("]")
            columns.append(Declaration(words[0], kind in ("{", "string", "date")))
            if values:
                columns[-1].values = [" ".join(_words(v)) for v in _VALUE.findall(values[1])]
        elif keyword.rstrip("s") in ("@input", "@output"):
            listed[keyword.rstrip("s")] = words
        elif keyword != "@relation":
            raise _bad_line(number, line, "an @attribute with its type, or @data")
    else:
        raise ValueError("the header has no @data line; is the file truncated?")
    if not columns:
        raise ValueError("the header declares no @attribute")
    if not listed and (not has_ranges or b"'" in text[end:]):
        return _with_roles(_arff_rows(text, end, columns), columns)
    positions: dict[Name, int] = {column.name: j for j, column in enumerate(columns)}
    outputs = find_columns(listed.get("@output", [-1]), positions, "@outputs")
    inputs = set(find_columns(listed.get("@input"), positions, "@inputs"))
    for j, column in enumerate(columns):
        if j in outputs:
            column.role = "decision"
        elif inputs and j not in inputs:
            column.role = "skip"
    return _read_rows(text, end, columns, ["<null>"])


def _uncommented(line: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or "", line).strip() if "%" in line else line


def _arff_row(line: str) -> str:
    """Without its comment, and with commas where it has only spaces between values."""
    line = _uncommented(line)
    if line.startswith("{") or "," in _QUOTED.sub("", line):
        return line
    return ",".join(match[0] for match in re.finditer(_WORD, line))


def _arff_rows(text: bytes, start: int, columns: list[Declaration]) -> Source:
    import arff
    import pandas as pd

    # liac-arff gets a plain header: it cuts the fractions off "integer" columns, refuses dates and
    # repeated names, and can take exponential time on a malformed list of values.
    kinds = ("string" if column.nominal else "numeric" for column in columns)
    header = ["@relation r", *(f"@attribute a{j} {kind}" for j, kind in enumerate(kinds)), "@data"]
    first_line = text.count(b"\n", 0, start) + 1
    body = enumerate(map(str.strip, text[start:].decode().split("\n")), first_line)
    rows = {number: _arff_row(line) for number, line in body if line and line[0] != "%"}
    check_shape(len(rows), len(columns))
    lines = list(rows)
    sparse = bool(rows) and rows[lines[0]].startswith("{")
    cells = np.empty((len(rows), len(columns)), dtype=object)
    cells[:] = [c.values[0] if c.values else None if c.nominal else 0.0 for c in columns]
    n_read = 0
    try:
        parsed = arff.load(
            [*header, *rows.values()], return_type=arff.LOD_GEN if sparse else arff.DENSE_GEN
        )
        for row in parsed["data"]:
            cells[n_read, list(row) if sparse else slice(None)] = (
                list(row.values()) if sparse else row
            )
            n_read += 1
    except (arff.ArffException, ValueError, AttributeError, IndexError) as error:
        cause = (
            "a word where a number is declared"
            if isinstance(error, arff.BadNumericalValue)
            else f"not the {len(columns)} values that are declared"
        )
        raise ValueError(
            f"line {lines[n_read]} has {cause}: {quoted(rows[lines[n_read]])}"
        ) from None

    source = Source([column.name for column in columns], len(rows), from_file=True)
    source.locate = lambda row: place(row, lines[row])
    numeric = [j for j, column in enumerate(columns) if not column.nominal]
    source.numbers.append((numeric, cells[:, numeric].astype(float).T))
    for j, column in enumerate(columns):
        if column.nominal:
            codes, levels = pd.factorize(cells[:, j], sort=True)
            source.symbols[j] = Symbols(codes, np.asarray(levels), column.values is not None)

    def respell(positions: Mapping[int, int]) -> dict[int, Symbols]:
        words = [c if c.nominal else replace(c, nominal=True, values=["0"]) for c in columns]
        again = _arff_rows(text, start, words).symbols
        return {position: again[position]._replace(categorical=False) for position in positions}

    source.respell = respell
    return source


def _read_rses(text: bytes) -> Source:
    lines = _lines(text)
    next(lines)
    number, line, _ = next(lines)
    if not (n_columns := _words(line)[-1]).isdecimal():
        raise _bad_line(number, line, "ATTRIBUTES and their number")
    columns: list[Declaration] = []
    for number, line, end in lines:
        name, kind, *_ = [*_words(line), "", ""]
        if len(columns) == int(n_columns):
            if name.upper() != "OBJECTS" or not kind.isdecimal() or not columns:
                raise _bad_line(number, line, "OBJECTS and their number")
            source = _read_rows(text, end, columns, ["MISSING", "NULL", "missing", "null"])
            if source.n_rows != int(kind):
                raise ValueError(f"the header promises {kind} objects, but {source.n_rows} follow")
            return source
        if kind.lower() not in ("numeric", "symbolic"):
            raise _bad_line(number, line, "a name, and then numeric or symbolic")
        columns.append(Declaration(name, kind.lower() == "symbolic"))
    raise ValueError("the header has no OBJECTS line; is the file truncated?")


def _rseslib_header(text: bytes) -> tuple[list[Declaration], list[str], int]:
    """The columns, the spellings of a missing value, and where the header ends."""
    features = ("conditional", "decision", "text", "numeric", "nominal", "skip")
    columns, missing, end = list[Declaration](), list[str](), 0
    for number, line, end in _lines(text):  # noqa: B007
        name, *words = _words(line.partition("{")[0]) or [""]
        if name.lower().startswith("\\end"):
            break
        if name.lower() == "missing_value":
            missing += words
        elif not name.lower().startswith("\\begin"):
            # Rseslib takes any beginning of a keyword for the keyword.
            said = [[f for f in features if f.startswith(word.lower())] for word in words]
            if not said or any(len(matches) != 1 for matches in said):
                raise _bad_line(number, line, f"a name, and then some of: {', '.join(features)}")
            role = "decision" if ["decision"] in said else "attribute"
            role = "skip" if ["skip"] in said or ["text"] in said else role
            columns.append(Declaration(name, ["numeric"] not in said, role))
    if not columns:
        raise ValueError("the header declares no attribute")
    return columns, missing, end
