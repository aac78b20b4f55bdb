"""The multigranulation granular-ball rough set (Jiang, Lin, Lin and Kou).

A granulation is a list of attributes. All take the options of `positive_region`.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from roughcore import classical
from roughcore._common.greedy import add_then_prune
from roughcore._common.progress import Progress, silent
from roughcore._common.types import Array, Attributes, Mask, Name
from roughcore.balls.model import Model
from roughcore.balls.settings import Splitting, check_settings
from roughcore.table import DecisionTable, discretize
from roughcore.table.regions import combine, concept_members


def multigranulation_positive_region(
    table: DecisionTable,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> Mask:
    """Algorithm 2: the union of the positive regions (pessimistic: their intersection)."""
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    return combine(model.positive, granulations, strategy)


def multigranulation_lower_approximation(
    table: DecisionTable,
    concept: Any,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> Mask:
    """The union of the lower approximations (pessimistic: their intersection)."""
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    return combine(partial(model.lower, concept_members(table, concept)), granulations, strategy)


def multigranulation_upper_approximation(
    table: DecisionTable,
    concept: Any,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> Mask:
    """The complement of the lower approximation of the concept's complement."""
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    return ~combine(partial(model.lower, ~concept_members(table, concept)), granulations, strategy)


def _regions(
    model: Model, granulations: Iterable[Attributes], strategy: str
) -> tuple[list[list[Name]], list[Mask], Mask]:
    """Each granulation's names and positive region, and the region of them all."""
    parts, regions = [], []

    def record(attributes: Attributes) -> Mask:
        parts.append(model.table.select(attributes).attributes)
        regions.append(model.positive(parts[-1]))
        return regions[-1]

    return parts, regions, combine(record, granulations, strategy)


def inclusion_degree(
    table: DecisionTable,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    n_bins: int | None = None,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> float:
    """The share of the multigranulation positive region that the classical one has too.

    For the classical model, continuous attributes are cut into `n_bins` intervals of equal width.
    An empty region has degree 1.
    """
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    parts, _, region = _regions(model, granulations, strategy)
    symbolic = discretize(table, method="equal_width", n_bins=n_bins, n_threads=n_threads)
    certain = classical.multigranulation_positive_region(
        symbolic, parts, strategy=strategy, n_threads=n_threads
    )
    n_positive = int(np.count_nonzero(region))
    return int(np.count_nonzero(certain & region)) / n_positive if n_positive else 1.0


class _Cover:
    """Granulations as the attributes of a greedy search: each settles the rows of its mask."""

    def __init__(self, masks: Array) -> None:
        self._masks, self._all = masks, masks.any(axis=0)

    def _unsettled(self, chosen: Sequence[int]) -> Mask:
        return np.asarray(self._all & ~self._masks[list(chosen)].any(axis=0))

    def is_enough(self, attributes: Sequence[int]) -> bool:
        return bool(attributes) and not self._unsettled(attributes).any()

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> list[Array]:
        unsettled = self._unsettled(attributes)
        return [-np.array([np.count_nonzero(self._masks[c] & unsettled) for c in candidates])]


def granulation_reduct(
    table: DecisionTable,
    granulations: Iterable[Attributes],
    *,
    strategy: str = "optimistic",
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> list[list[Name]]:
    """Some of the granulations that give the positive region of all, and of which none can go.

    They come in the order given, and there is at least one.
    """
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    parts, regions, _ = _regions(model, granulations, strategy)
    # An intersection is the complement of the union of the complements.
    cover = _Cover(np.array(regions) ^ (strategy == "pessimistic"))
    return [parts[number] for number in sorted(add_then_prune(cover, len(parts), silent))]
