"""Complementary measures (Chen, Zhang, Tang and Yao 2020) and entropies (Hu et al. 2011)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.space import Census
from roughcore._common.types import Array, Attributes, Name
from roughcore.neighborhood.geometry import Geometry
from roughcore.table import DecisionTable


@dataclass(frozen=True)
class ComplementaryMeasures:
    """Sums over the distinct neighborhoods of some attributes A, against the decision D."""

    entropy: float
    """NH(A)"""
    conditional_entropy: float
    """NHC(D | A): 0 exactly when every neighborhood is pure."""
    mutual_information: float
    """NMI(D; A)"""
    decision_entropy: float
    """NH(D)_A"""
    reverse_conditional_entropy: float
    """NHC(A | D)"""
    n_granules: int
    """How many neighborhoods are distinct as sets."""
    numerators: dict[str, int] = field(repr=False, hash=False)
    """The five measures times the number of rows squared, exactly."""


@dataclass(frozen=True)
class ShannonMeasures:
    """Means over the rows, in bits."""

    entropy: float
    """Of -log2(size of the neighborhood / number of rows)"""
    conditional_entropy: float
    """Of -log2(share of the neighborhood that has the row's class)"""
    mutual_information: float
    """decision_entropy - conditional_entropy"""
    decision_entropy: float


def exact_sum(values: Array) -> int:
    """Sums reach the number of rows cubed, which passes 64 bits."""
    return (int((values >> 31).sum()) << 31) + int((values & (2**31 - 1)).sum())


def complementary_from(census: Census, n_rows: int) -> ComplementaryMeasures:
    order = census.fingerprints.argsort()
    first, second = census.fingerprints[order], census.second_fingerprints[order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (first[1:] != first[:-1]) | (second[1:] != second[:-1])
    granules = order[is_new]
    sizes = census.sizes[granules]
    all_pairs, inner_pairs = n_rows * int(sizes.sum()), exact_sum(sizes * sizes)
    squares, weighted = exact_sum(census.squares[granules]), exact_sum(census.weighted[granules])
    numerators = {
        "entropy": all_pairs - inner_pairs,
        "conditional_entropy": inner_pairs - squares,
        "mutual_information": all_pairs - inner_pairs - weighted + squares,
        "decision_entropy": all_pairs - weighted,
        "reverse_conditional_entropy": weighted - squares,
    }
    values = {name: numerator / n_rows**2 for name, numerator in numerators.items()}
    return ComplementaryMeasures(**values, n_granules=len(granules), numerators=numerators)


def shannon_from(sizes: Array, own: Array, class_sizes: Array) -> ShannonMeasures:
    n_rows = len(sizes)

    def mean_log(counts: Array) -> float:
        """Through a histogram, so that the order of the rows cannot change the rounding."""
        times = np.bincount(counts)
        seen = np.flatnonzero(times)
        return float((times[seen] * np.log2(seen / n_rows)).sum()) / n_rows

    of_sizes = mean_log(sizes)
    conditional = of_sizes - mean_log(own)
    decision = 0.0 - mean_log(class_sizes.repeat(class_sizes))
    return ShannonMeasures(0.0 - of_sizes, conditional, decision - conditional, decision)


def information(space: Geometry, axes: Sequence[int], radius: float) -> int:
    """NMI times the number of rows squared."""
    (census,) = space.search(axes, radius).census()
    return complementary_from(census, space.n_rows).numerators["mutual_information"]


def informations(
    space: Geometry, subsets: Iterable[Sequence[int]], total: int, radius: float, report: Report
) -> list[int]:
    found = []
    for axes in subsets:
        found.append(information(space, axes, radius))
        report("attributes tried", len(found), total)
    return found


def without_each(axes: Sequence[int]) -> Iterator[list[int]]:
    return ([other for other in axes if other != axis] for axis in axes)


def complementary_measures(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> ComplementaryMeasures:
    """The five complementary measures. At radius 0 they are the classical ones.

    Examples
    --------
    >>> table = DecisionTable([[0.0], [0.1], [1.0]], ["a", "b", "b"])
    >>> measures = complementary_measures(table, radius=0.1)
    >>> measures.n_granules, measures.numerators["mutual_information"]
    (2, 2)
    """
    space = Geometry.of(table, attributes, metric, scale, n_threads)
    with reporting(progress) as report:
        return complementary_from(space.search(space.all, radius).census(report)[0], space.n_rows)


def shannon_measures(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> ShannonMeasures:
    """Neighborhood entropy and mutual information. At radius 0 they are Shannon's."""
    space = Geometry.of(table, attributes, metric, scale, n_threads)
    with reporting(progress) as report:
        census = space.census(space.all, radius, report)
    return shannon_from(census.sizes, census.own, space.class_sizes)


def inner_significance(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> dict[Name, float]:
    """For each of the attributes, the complementary mutual information lost by dropping it."""
    space = Geometry.of(table, attributes, metric, scale, n_threads)
    whole = information(space, space.all, radius)
    with reporting(progress) as report:
        rests = informations(space, without_each(space.all), space.n_axes, radius, report)
    return {
        name: (whole - rest) / space.n_rows**2
        for name, rest in zip(space.names, rests, strict=True)
    }


def outer_significance(
    table: DecisionTable,
    attributes: Attributes,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> dict[Name, float]:
    """For each other attribute, the complementary mutual information gained by adding it."""
    space = Geometry.of(table, None, metric, scale, n_threads)
    chosen = table._find(attributes)
    others = sorted({*space.all} - {*chosen})
    before = information(space, chosen, radius)
    with reporting(progress) as report:
        afters = informations(space, ([*chosen, a] for a in others), len(others), radius, report)
    return {
        space.names[axis]: (after - before) / space.n_rows**2
        for axis, after in zip(others, afters, strict=True)
    }
