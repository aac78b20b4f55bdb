"""Pruning, for the searches whose measures are not monotone."""

from collections.abc import Callable
from typing import TypeVar

Item = TypeVar("Item")


def drop_until_stable(
    chosen: list[Item], suspects: list[Item], can_drop: Callable[[list[Item], list[Item]], bool]
) -> list[Item]:
    before = None
    while chosen != before:
        before = chosen
        for suspect in suspects:
            rest = [item for item in chosen if item != suspect]
            if rest != chosen and can_drop(chosen, rest):
                chosen = rest
    return chosen
