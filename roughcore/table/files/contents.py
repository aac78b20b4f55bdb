"""The bytes and the text of a file, within the limits on size."""

import codecs
import gzip
import io
import os
import sys
import warnings
import zlib
from typing import IO, Any, TypeAlias

import numpy as np

from roughcore._common.types import Array

File: TypeAlias = str | os.PathLike[str] | IO[Any]

MAX_BYTES = 4 * 2**30
MAX_CELLS = 1_000_000_000
MAX_COLUMNS = 2_000_000
MAX_EXPANSION = 250
ANY_EXPANSION_BYTES = 64 * 2**20

_GZIP = b"\x1f\x8b"
_BINARY = (
    "this is a binary file, or text in an unusual encoding that encoding= must name; "
    "roughcore reads text tables, Excel and Parquet"
)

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
        return _read_stream(file)
    if os.fspath(file) == "-":
        return _read_stream(sys.stdin.buffer)
    with open(os.path.expanduser(file), "rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        check_bytes(size, size)
        return (
            stream.read() if size and not stream.peek(2).startswith(_GZIP) else _read_stream(stream)
        )


class _Counted(io.RawIOBase):
    """A stream of bytes or text as bytes, which knows how much of it has been read."""

    def __init__(self, stream: IO[Any]) -> None:
        self._stream, self._waiting, self.n_read = stream, b"", 0

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        part = self._waiting or self._stream.read(len(target))
        data = part.encode() if isinstance(part, str) else part
        n = min(len(data), len(target))
        target[:n], self._waiting = data[:n], data[n:]
        self.n_read += n
        return n


def _read_stream(stream: IO[Any]) -> bytes:
    """The limits are checked on the way, as a stream may never end."""
    counted, data = _Counted(stream), io.BytesIO()
    packed = io.BufferedReader(counted)
    unpacked = gzip.GzipFile(fileobj=packed) if packed.peek(2).startswith(_GZIP) else packed
    try:
        while part := unpacked.read(2**22):
            data.write(part)
            check_bytes(data.tell(), counted.n_read)
            if not part.strip(b"\0") and len(part) == data.tell():
                raise ValueError(_BINARY)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"the gzip file is truncated or damaged ({error})") from None
    return data.getvalue()


def check_bytes(n_bytes: int, n_packed: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ValueError(f"the file holds more than the limit of {MAX_BYTES / 2**30:g} GB")
    if n_bytes > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * n_packed):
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
    text = _guessed(data, notes) if encoding is None else _decoded(data, encoding)
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\0" in text:
        raise ValueError(_BINARY)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = text.removesuffix(b"\x1a")
    return text if text.endswith(b"\n") else text + b"\n"


def _decoded(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"this cannot be read in the encoding {encoding!r}: {error}") from None


def _guessed(data: bytes, notes: list[str]) -> bytes:
    if data.isascii() and b"\0" not in data:  # nothing to guess
        return data
    from charset_normalizer import from_bytes

    # A table of signs looks like noise, so no reading is ruled out for that.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    readings = {name for match in matches for name in match.could_be_from_charset}
    if "utf_8" in readings and b"\0" not in data:
        return data
    if (best := matches.best()) is None or (best.chaos > 0.5 and not best.bom):
        raise ValueError(_BINARY)
    if not best.encoding.startswith("utf"):
        notes.append(f"read as {best.encoding}; if names look wrong, give encoding=")
    return str(best).encode()


def npy_array(data: bytes) -> Array | None:
    """None if these are not the contents of a .npy file."""
    if not data.startswith(b"\x93NUMPY"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about the form of the header
            array: Array = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # the header is Python source, and can fail in as many ways
        raise ValueError(f"the .npy file is damaged, or holds Python objects ({error})") from None
    return array
