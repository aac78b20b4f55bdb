"""The add-then-prune search that every greedy reduct uses."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeAlias

import numpy as np

from roughcore._common.progress import Report
from roughcore._common.types import Array

TIE = 1e-9
"""Losses this close, relative to their size, are equal: rounding must not pick an attribute."""

CanDrop: TypeAlias = Callable[[list[int], list[int]], bool]
"""Takes the attributes before and after dropping one."""


class Measure(Protocol):
    def is_enough(self, attributes: Sequence[int]) -> bool:
        """Whether these attributes reach the goal. All attributes together must."""

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Iterable[Array]:
        """The loss after adding each candidate, in rows: later rows break earlier rows' ties."""


def add_then_prune(
    measure: Measure,
    n_attributes: int,
    report: Report,
    start: Sequence[int] = (),
    *,
    monotone: bool = True,
) -> list[int]:
    """A minimal set that is enough, in the order of addition. Ties go to the first column.

    A measure is monotone if every superset of a set that is enough is enough too.
    """
    chosen = add_until_enough(measure, n_attributes, report, start)

    def can_drop(_: list[int], others: list[int]) -> bool:
        return measure.is_enough(others)

    if not monotone:
        return prune_until_stable(chosen, chosen[len(start) :][::-1], can_drop, report)
    # Later additions can make earlier ones redundant; the last one is needed by construction.
    return _prune(chosen, chosen[len(start) : -1][::-1], can_drop, report)


def add_until_enough(
    measure: Measure, n_attributes: int, report: Report, start: Sequence[int] = ()
) -> list[int]:
    chosen = list(start)
    is_candidate = np.ones(n_attributes, dtype=bool)
    is_candidate[chosen] = False
    while not measure.is_enough(chosen):
        best = np.flatnonzero(is_candidate)
        tied = np.ones(len(best), dtype=bool)
        for losses in measure.losses_with(chosen, best):
            least = losses[tied].min()
            tied &= losses <= least + TIE * abs(least)
            if np.count_nonzero(tied) == 1:
                break
        chosen.append(int(best[tied.argmax()]))
        is_candidate[chosen[-1]] = False
        report("attributes added", len(chosen), None)
    return chosen


def prune_until_stable(
    chosen: list[int], suspects: list[int], can_drop: CanDrop, report: Report
) -> list[int]:
    """Try the suspects in order, again and again: dropping one can free one tried earlier."""
    while len(kept := _prune(chosen, suspects, can_drop, report)) < len(chosen):
        chosen, is_kept = kept, set(kept)
        suspects = [suspect for suspect in suspects if suspect in is_kept]
    return chosen


def _prune(chosen: list[int], suspects: list[int], can_drop: CanDrop, report: Report) -> list[int]:
    for done, attribute in enumerate(suspects, 1):
        others = chosen.copy()
        others.remove(attribute)
        if can_drop(chosen, others):
            chosen = others
        report("attributes checked", done, len(suspects))
    return chosen
