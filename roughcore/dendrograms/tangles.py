"""How crossed the lines of a tanglegram are, and rotating the trees to uncross them."""

from typing import Any

import numpy as np

from roughcore._common.arguments import check_number, random_generator
from roughcore._common.threads import resolve_threads
from roughcore._kernels.trees import settle_flips
from roughcore.dendrograms.dendrogram import Dendrogram, match

MAX_POWER = 10
STARTS = 128
LEAVES_IN_ALL_STARTS = 100_000


def entanglement(A: Any, B: Any, *, power: float = 1.5) -> float:
    """From 0 for equal leaf orders to 1 for reversed ones.

    The sum over leaves of |difference of positions| ** power, over that sum for reversed orders.
    """
    _check_power(power)
    matching = match(A, B).matching()[0]
    positions = np.arange(len(matching), dtype=float)
    worst = (np.abs(positions - positions[::-1]) ** power).sum()
    return float((np.abs(positions - matching) ** power).sum() / worst)


def untangle(
    A: Any,
    B: Any,
    *,
    power: float = 1.5,
    random_state: int | None = 0,
    n_threads: int | None = None,
) -> tuple[Any, Any]:
    """Both trees with children swapped so that their entanglement is low, and never higher.

    This is a local search from several starts: the least entanglement is NP-hard to find.
    Trees with names come back as `Dendrogram`, and others as linkage matrices.

    Examples
    --------
    >>> entanglement(*untangle("((a,b),(c,d));", "((d,c),(a,b));"))
    0.0
    """
    _check_power(power)
    first, second, twins = match(A, B)
    n, rng, n_threads = len(twins), random_generator(random_state), resolve_threads(n_threads)
    both_ways = np.array([twins, np.argsort(twins)], dtype=np.int32)

    def settle(flips: Any, *, polish_only: bool = False) -> Any:
        return settle_flips(
            first._shape, second._shape, both_ways, flips, power, polish_only, n_threads
        )

    best = np.zeros((1, 2, n - 1), dtype=np.uint8)
    least = settle(best, polish_only=True)[0]
    n_starts = min(max(LEAVES_IN_ALL_STARTS // n, 2), STARTS)
    # The first starts are random. The later ones shake the best so far, more and more gently.
    for share in (0.5, 0.2, 0.08):
        if least > 0:
            flips = best ^ (rng.random((n_starts, 2, n - 1), dtype=np.float32) < share)
            if (costs := settle(flips)).min() < least:
                best, least = flips[[costs.argmin()]], costs.min()
    return _flipped(A, first, best[0, 0]), _flipped(B, second, best[0, 1])


def _flipped(given: Any, tree: Dendrogram, flips: Any) -> Any:
    linkage = tree.linkage
    linkage[flips == 1, :2] = linkage[flips == 1, 1::-1]
    if tree._names is None and not isinstance(given, Dendrogram):
        return linkage
    return Dendrogram(tree._parsed()._replace(linkage=linkage))


def _check_power(power: float) -> None:
    if check_number("power", power, most=MAX_POWER) == 0:
        raise ValueError("power must be above 0")
