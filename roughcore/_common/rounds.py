"""Cutting a kernel's work into rounds, between which Ctrl-C is heard and progress is shown."""

import time
from collections.abc import Iterator

from roughcore._common.progress import Report

FIRST_ROUND_STEPS = 2**29
MOST_GROWTH = 16
ROUND_SECONDS = 0.02


def rounds(
    n_items: int, most_steps_each: int, report: Report, stage: str
) -> Iterator[tuple[int, int]]:
    """Ranges of items. They start safe for the worst case, and grow while they prove quick."""
    least = size = max(FIRST_ROUND_STEPS // max(most_steps_each, 1), 16)
    start = 0
    while start < n_items:
        stop, began = min(start + size, n_items), time.perf_counter()
        yield start, stop
        is_quick = time.perf_counter() - began < ROUND_SECONDS
        size = min(2 * size, MOST_GROWTH * least) if is_quick else max(size // 2, least)
        start = stop
        report(stage, start, n_items)
