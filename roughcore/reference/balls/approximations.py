"""Approximations and regions, over one granulation and over several."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from roughcore._common.types import Attributes, Mask, Name
from roughcore.reference import classical
from roughcore.reference.balls.splitting import Splitter
from roughcore.reference.discretization import discretize
from roughcore.reference.greedy import drop_until_stable
from roughcore.reference.regions import members, merge
from roughcore.table import DecisionTable


def lower_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: object = False,
    **splitting: Any,
) -> Mask:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    is_member = members(table, concept)
    kept = Splitter(table, attributes, options).kept(membership, stop_at_pure)
    region = {x for ball in kept if all(is_member[y] for y in ball) for x in ball}
    return np.array([x in region for x in range(len(table))])


def upper_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: object = False,
    **splitting: Any,
) -> Mask:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    options |= {"membership": membership, "stop_at_pure": stop_at_pure}
    others = [not is_member for is_member in members(table, concept)]
    return ~lower_approximation(table, others, attributes, **options)


def positive_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: object = False,
    **splitting: Any,
) -> Mask:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    kept = Splitter(table, attributes, options).kept(membership, stop_at_pure)
    return np.array([any(x in ball for ball in kept) for x in range(len(table))])


def boundary_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: object = False,
    **splitting: Any,
) -> Mask:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    options |= {"membership": membership, "stop_at_pure": stop_at_pure}
    return ~positive_region(table, attributes, **options)


def dependency(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: object = False,
    **splitting: Any,
) -> float:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    options |= {"membership": membership, "stop_at_pure": stop_at_pure}
    return int(positive_region(table, attributes, **options).sum()) / len(table)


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
    progress: object = False,
    **splitting: Any,
) -> Mask:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    options |= {"membership": membership, "stop_at_pure": stop_at_pure}
    regions = [positive_region(table, part, **options) for part in granulations]
    return merge(regions, strategy == "optimistic")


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
    progress: object = False,
    **splitting: Any,
) -> Mask:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    options |= {"membership": membership, "stop_at_pure": stop_at_pure}
    regions = [lower_approximation(table, concept, part, **options) for part in granulations]
    return merge(regions, strategy == "optimistic")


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
    progress: object = False,
    **splitting: Any,
) -> Mask:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    options |= {"membership": membership, "stop_at_pure": stop_at_pure}
    regions = [upper_approximation(table, concept, part, **options) for part in granulations]
    return merge(regions, strategy == "pessimistic")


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
    progress: object = False,
    **splitting: Any,
) -> float:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    options |= {"membership": membership, "stop_at_pure": stop_at_pure}
    parts, cut = list(granulations), discretize(table, method="equal_width", n_bins=n_bins)
    region = multigranulation_positive_region(table, parts, strategy=strategy, **options)
    certain = classical.multigranulation_positive_region(cut, parts, strategy=strategy)
    return int((region & certain).sum()) / int(region.sum()) if region.any() else 1.0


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
    progress: object = False,
    **splitting: Any,
) -> list[list[Name]]:
    options: dict[str, Any] = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    options |= {"membership": membership, "stop_at_pure": stop_at_pure}
    parts = [table.select(part).attributes for part in granulations]
    regions = [positive_region(table, part, **options) for part in parts]
    numbers = list(range(len(parts)))

    def n_wrong(some: list[int]) -> int:
        of_some, of_all = (
            merge([regions[i] for i in s], strategy == "optimistic") for s in (some, numbers)
        )
        return int((of_some != of_all).sum())

    chosen: list[int] = []
    while not chosen or n_wrong(chosen):
        chosen = min(([*chosen, i] for i in numbers if i not in chosen), key=n_wrong)
    chosen = drop_until_stable(chosen, chosen[::-1], lambda _, new: bool(new) and not n_wrong(new))
    return [parts[i] for i in sorted(chosen)]
