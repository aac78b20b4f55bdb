from enum import IntEnum, IntFlag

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

class Reading(IntEnum):
    SKIPPED = 0
    INTEGERS = 1
    REALS = 2
    WORDS = 3

class CellReader:
    def __init__(self, text: bytes, separator: int, mark: int, gaps: list[bytes]) -> None: ...
    def read(
        self,
        starts: Array,
        readings: Array,
        slots: Array,
        integers: Array,
        reals: Array,
        words: Array,
    ) -> Array: ...
    def words(self, cells: Array, few: Array) -> list[list[str] | None]: ...
