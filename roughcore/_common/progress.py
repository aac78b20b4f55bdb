"""Reporting the progress of long calls."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import rich.progress

Report: TypeAlias = Callable[[str, int, int | None], object]
"""Takes what is being counted, the count so far, and the total if it is known."""

Progress: TypeAlias = bool | Report

QUIET_SECONDS = 0.5


def silent(stage: str, done: int, total: int | None) -> None:
    pass


class _Bar:
    """A bar on standard error that appears once a call has proved to be slow."""

    def __init__(self) -> None:
        self._show_from = time.monotonic() + QUIET_SECONDS
        self._display: rich.progress.Progress | None = None
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if time.monotonic() < self._show_from:
            return
        display = self._display or self._open()
        if stage != self._stage:
            self._stage = stage
            for task in display.task_ids:
                display.remove_task(task)
            display.add_task(stage, total=total, completed=done)
        display.update(display.task_ids[0], completed=done, total=total)

    def _open(self) -> "rich.progress.Progress":
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        self._display = progress.Progress(
            progress.TextColumn("{task.completed:,} {task.description}"),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (console.is_terminal or console.is_jupyter),
        )
        self._display.start()
        return self._display

    def close(self) -> None:
        if self._display is not None and not self._display.disable:
            self._display.stop()


@contextmanager
def reporting(progress: Progress) -> Iterator[Report]:
    if callable(progress):
        yield progress
    elif not progress:
        yield silent
    else:
        bar = _Bar()
        try:
            yield bar
        finally:
            bar.close()
