"""All measures along a chain of attributes or a sweep of radii, whose steps share their work."""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.progress import Progress, reporting
from roughcore._common.types import Attributes
from roughcore.neighborhood.geometry import Geometry
from roughcore.neighborhood.measures import (
    ComplementaryMeasures,
    ShannonMeasures,
    complementary_from,
    shannon_from,
)
from roughcore.neighborhood.sums import N_SUM_FIELDS, Sums
from roughcore.neighborhood.trials import Trials
from roughcore.table import DecisionTable

if TYPE_CHECKING:
    import pandas as pd

TALLIES_PER_PASS = 2**21
"""Steps times rows. More steps take more passes, so that memory stays near 120 MB."""

LEAST_ROWS_FOR_TREES, MOST_AXES_FOR_TREES = 2000, 6
"""With many rows and few axes, a tree that splits on more of them saves more than it costs."""


@dataclass(frozen=True, repr=False)
class Profile:
    """Measures at each step of a chain or a sweep.

    Attributes
    ----------
    varied : {"attribute", "radius"}
    steps : list
        The attribute that each step adds, or its radius.
    dependency : list of float
    complementary : list of ComplementaryMeasures
    shannon : list of ShannonMeasures
    """

    varied: str
    steps: list[Any]
    dependency: list[float]
    complementary: list[ComplementaryMeasures]
    shannon: list[ShannonMeasures]

    def __len__(self) -> int:
        return len(self.steps)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each step. Names of the entropies in bits begin with ``shannon_``."""
        import pandas as pd

        rows = [
            {"dependency": dependency}
            | {name: value for name, value in vars(sums).items() if name != "numerators"}
            | {f"shannon_{name}": value for name, value in asdict(bits).items()}
            for dependency, sums, bits in zip(
                self.dependency, self.complementary, self.shannon, strict=True
            )
        ]
        return pd.DataFrame(rows, index=pd.Index(self.steps, name=self.varied, tupleize_cols=False))

    def __repr__(self) -> str:
        shown = ["dependency", "n_granules", "conditional_entropy", "mutual_information"]
        frame = self.to_frame().reindex(columns=shown).reset_index()
        return frame.to_string(index=False, max_rows=30, float_format="{:.4g}".format)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=60)


def _passes(widths: Sequence[int], n_rows: int) -> Iterator[slice]:
    """The stages that share a tree, which can split only on the axes of the first."""
    start, per_pass = 0, max(TALLIES_PER_PASS // n_rows, 1)
    while start < len(widths):
        stop = min(start + per_pass, len(widths))
        if n_rows >= LEAST_ROWS_FOR_TREES and widths[start] < MOST_AXES_FOR_TREES:
            stop = bisect.bisect_left(widths, 1.5 * widths[start], start + 1, stop)
        yield slice(start, stop)
        start = stop


def _measure_stages(
    space: Geometry, widths: Sequence[int], reaches: Sequence[float], progress: Progress
) -> Sums:
    fields = np.empty((len(widths), N_SUM_FIELDS), np.int64)
    with reporting(progress) as report:
        trials = Trials(space, report, granules=True, entropies=True)
        for some in _passes(widths, space.n_rows):
            axes = range(widths[some][-1])
            fields[some] = trials.in_stages(axes, widths[some], reaches[some]).fields
    return Sums(fields, space.n_rows)


def _profile(varied: str, steps: Iterable[Any], sums: Sums, space: Geometry) -> Profile:
    return Profile(
        varied,
        list(steps),
        (sums.n_certain / space.n_rows).tolist(),
        complementary_from(sums),
        shannon_from(sums, space.class_sizes),
    )


def attribute_chain(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radius: float,
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Profile:
    """The measures of the first attribute, the first two, and so on, in the order given."""
    space = Geometry.of(table, attributes, metric, scale, n_threads)
    widths, reaches = range(1, space.n_axes + 1), [space.reach(radius)] * space.n_axes
    return _profile(
        "attribute", space.names, _measure_stages(space, widths, reaches, progress), space
    )


def radius_sweep(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    radii: Iterable[float],
    metric: str = "manhattan",
    scale: bool | str = True,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Profile:
    """The measures at each radius, in the order given."""
    space = Geometry.of(table, attributes, metric, scale, n_threads)
    if isinstance(radii, str) or not isinstance(radii, Iterable):
        raise TypeError(f"radii must be a list of numbers; got {radii!r}")
    radii = list(radii)
    reaches = [space.reach(radius) for radius in radii]
    falling = sorted(set(reaches), reverse=True)
    sums = _measure_stages(space, [space.n_axes] * len(falling), falling, progress)
    stages = {reach: stage for stage, reach in enumerate(falling)}
    as_given = sums._replace(fields=sums.fields[[stages[reach] for reach in reaches]])
    return _profile("radius", map(float, radii), as_given, space)
