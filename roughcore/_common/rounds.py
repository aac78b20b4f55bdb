"""Cutting a kernel's work into rounds, between which Ctrl-C is heard and progress is shown."""

import sys
import time
from collections.abc import Iterator

from roughcore._common.progress import Report

FIRST_ROUND_STEPS = 2**29
MOST_GROWTH = 16
ROUND_SECONDS = 0.1


class Pace:
    """Cuts ranges of items into batches that take about ROUND_SECONDS."""

    def __init__(self, least: int, most: int = sys.maxsize) -> None:
        self._least, self._size, self._most = least, least, most

    def batches(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        while start < stop:
            began, size = time.perf_counter(), min(self._size, stop - start)
            yield start, start + size
            fitting = int(size * ROUND_SECONDS / (time.perf_counter() - began + 1e-9))
            self._size = max(self._least, min(8 * self._size, fitting, self._most))
            start += size


def rounds(
    n_items: int, most_steps_each: int, report: Report, stage: str
) -> Iterator[tuple[int, int]]:
    """For items of uneven cost: ranges start safe for the worst case, and grow only so far."""
    least = max(FIRST_ROUND_STEPS // max(most_steps_each, 1), 16)
    is_one = 0 < n_items <= least  # a clock would cost a tenth of a tiny call
    ranges = [(0, n_items)] if is_one else Pace(least, MOST_GROWTH * least).batches(0, n_items)
    for start, stop in ranges:
        yield start, stop
        report(stage, stop, n_items)
