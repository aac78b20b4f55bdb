"""Making Python objects for very many rules."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from roughcore._common.types import Array


@contextmanager
def uncollected() -> Iterator[None]:
    """The collector would go over a growing heap again and again, and find no cycle in it."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def spelled(numbers: Array, spell: Callable[[Any], str]) -> list[str]:
    """Rules have few distinct figures, so each is spelled once."""
    values = numbers.tolist()
    return list(map({value: spell(value) for value in set(values)}.__getitem__, values))
