"""Complementary measures (Chen, Zhang, Tang and Yao 2020) and entropies (Hu et al. 2011)."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from roughcore._common.progress import Progress, reporting
from roughcore._common.types import Array, Attributes, Name
from roughcore.neighborhood.geometry import Geometry
from roughcore.neighborhood.sums import Sums
from roughcore.neighborhood.trials import Trials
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


def complementary_from(sums: Sums) -> list[ComplementaryMeasures]:
    names, columns = zip(*sums.numerators.items(), strict=True)
    rows, scale = np.array(columns).T.tolist(), sums.n_rows**2
    return [
        ComplementaryMeasures(
            *[numerator / scale for numerator in row],  # type: ignore[call-arg]
            n_granules,
            dict(zip(names, row, strict=True)),
        )
        for row, n_granules in zip(rows, sums.n_granules.tolist(), strict=True)
    ]


def shannon_from(sums: Sums, class_sizes: Array) -> list[ShannonMeasures]:
    decision = sums.entropy_of(class_sizes)
    return [
        ShannonMeasures(entropy, conditional, decision - conditional, decision)
        for entropy, conditional in zip(
            sums.entropy.tolist(), sums.conditional_entropy.tolist(), strict=True
        )
    ]


def _shares(names: Iterable[Name], numerators: Array, n_rows: int) -> dict[Name, float]:
    return {name: part / n_rows**2 for name, part in zip(names, numerators.tolist(), strict=True)}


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
        sums = Trials(space, report, granules=True).of(space.all, space.reach(radius), None, report)
    return complementary_from(sums)[0]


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
        sums = Trials(space, report, entropies=True).of(
            space.all, space.reach(radius), None, report
        )
    return shannon_from(sums, space.class_sizes)[0]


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
    with reporting(progress) as report:
        trials, reach = Trials(space, report, granules=True), space.reach(radius)
        losses = trials.of(space.all, reach).information - trials.without_each(reach).information
    return _shares(space.names, losses, space.n_rows)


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
    others = np.delete(np.arange(space.n_axes), chosen)
    with reporting(progress) as report:
        trials, reach = Trials(space, report, granules=True), space.reach(radius)
        afters = trials.with_each(chosen, others, reach).information
        gains = afters - trials.of(chosen, reach).information
    return _shares([space.names[axis] for axis in others.tolist()], gains, space.n_rows)
