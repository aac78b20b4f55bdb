"""The add-then-prune search that every greedy reduct uses."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from roughcore._common.progress import Report
from roughcore._common.types import Array

TIE = 1e-9
"""Losses this close, relative to their size, are equal: rounding must not pick an attribute."""


class Measure(Protocol):
    def is_enough(self, attributes: Sequence[int]) -> bool:
        """Whether these attributes reach the goal. All attributes together must."""

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Array:
        """The loss after adding each candidate, in rows: later rows break earlier rows' ties."""


def add_then_prune(
    measure: Measure, n_attributes: int, report: Report, start: Sequence[int] = ()
) -> list[int]:
    """A minimal set that is enough, in the order of addition. Ties go to the first column."""
    chosen = list(start)
    is_candidate = np.ones(n_attributes, dtype=bool)
    is_candidate[chosen] = False
    while not measure.is_enough(chosen):
        best = np.flatnonzero(is_candidate)
        tied = np.ones(len(best), dtype=bool)
        for losses in measure.losses_with(chosen, best):
            least = losses[tied].min()
            tied &= losses <= least + TIE * abs(least)
        chosen.append(int(best[tied.argmax()]))
        is_candidate[chosen[-1]] = False
        report("attributes added", len(chosen), None)

    # Later additions can make earlier ones redundant; the last one is needed by construction.
    added = chosen[len(start) : -1]
    for done, attribute in enumerate(reversed(added), 1):
        others = [other for other in chosen if other != attribute]
        if measure.is_enough(others):
            chosen = others
        report("attributes checked", done, len(added))
    return chosen
