"""The bytes and the text of a file, within the limits on size."""

import codecs
import gzip
import io
import os
import sys
import zlib
from typing import IO, Any, TypeAlias

File: TypeAlias = str | os.PathLike[str] | IO[Any]

MAX_BYTES = 4 * 2**30
MAX_CELLS = 1_000_000_000
MAX_COLUMNS = 2_000_000
MAX_EXPANSION = 250
ANY_EXPANSION_BYTES = 256 * 2**20

# Guessing among all encodings often picks a DOS or Mac one for a short Windows file.
ENCODINGS = [
    "ascii",
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
    "cp1257",
    "cp932",
    "gbk",
    "cp949",
    "cp950",
]


def name_of(file: File) -> str:
    if isinstance(file, str | os.PathLike):
        return "standard input" if os.fspath(file) == "-" else os.fspath(file)
    if not hasattr(file, "read"):
        raise TypeError(
            f"expected a path or an open file, got {type(file).__name__}; "
            "for data in memory use DecisionTable(X, y)"
        )
    return str(getattr(file, "name", "the stream"))


def read_bytes(file: File) -> bytes:
    """All of a path, of "-" for standard input, or of an open file; unpacked if gzipped."""
    if not isinstance(file, str | os.PathLike):
        data = _read_up_to(file, MAX_BYTES)
    elif os.fspath(file) == "-":
        data = _read_up_to(sys.stdin.buffer, MAX_BYTES)
    else:
        with open(os.path.expanduser(file), "rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            check_bytes(size, size)
            data = stream.read() if size else _read_up_to(stream, MAX_BYTES)
    n_packed = len(data)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = _read_up_to(gzip.GzipFile(fileobj=io.BytesIO(data)), _unpacked_limit(n_packed))
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"the gzip file is truncated or damaged ({error})") from None
    check_bytes(len(data), n_packed)
    return data


def _read_up_to(stream: Any, limit: int) -> bytes:
    """Stops soon after the limit."""
    data = io.BytesIO()
    while data.tell() <= limit and (part := stream.read(2**22)):
        data.write(
            part.encode("utf-8-sig" if not data.tell() else "utf-8")
            if isinstance(part, str)
            else part
        )
    return data.getvalue()


def _unpacked_limit(n_packed: int) -> int:
    return min(MAX_BYTES, max(ANY_EXPANSION_BYTES, MAX_EXPANSION * n_packed))


def check_bytes(n_bytes: int, n_packed: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ValueError(f"the file holds more than the limit of {MAX_BYTES / 2**30:g} GB")
    if n_bytes > _unpacked_limit(n_packed):
        raise ValueError(
            f"the file unpacks to over {ANY_EXPANSION_BYTES // 2**20} MB and {MAX_EXPANSION} times "
            "its size, which is the limit; if it really is a table, unpack it first"
        )


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"the table has more than the limit of {MAX_COLUMNS:,} columns")
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(f"the table has more than the limit of {MAX_CELLS:,} cells")


def to_text(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """UTF-8 in which every line ends in a line feed."""
    from charset_normalizer import from_bytes

    match = from_bytes(
        data, cp_isolation=[encoding] if encoding else ENCODINGS, threshold=1.0 if encoding else 0.2
    ).best()
    text = (
        data if match is not None and match.encoding in ("ascii", "utf_8") else str(match).encode()
    )
    text = text.removeprefix(codecs.BOM_UTF8)
    if match is None or b"\0" in text:
        raise ValueError(
            f"this is not text in the encoding {encoding!r}"
            if encoding
            else "this is a binary file, or text in an unusual encoding that encoding= must name; "
            "roughcore reads text tables, Excel and Parquet"
        )
    if not encoding and not match.encoding.startswith(("ascii", "utf")):
        notes.append(f"read as {match.encoding}; if names look wrong, give encoding=")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = text.removesuffix(b"\x1a")
    return text if text.endswith(b"\n") else text + b"\n"
