from enum import IntFlag

from roughcore._common.types import Array

class Seen(IntFlag):
    NUMBER = 1
    GAP = 2
    TEXT = 4
    FRACTION = 8

def scan_records(
    text: bytes,
    position: int,
    size: int,
    separator: int,
    width: int,
    comments: bytes,
    max_rows: int,
) -> tuple[int, Array, Array, tuple[int, int] | None]: ...
