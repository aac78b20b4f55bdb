"""All measures along a chain of attributes or over a sweep of radii, from one pass over pairs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from roughcore._common.progress import Progress, reporting
from roughcore._common.types import Attributes
from roughcore.neighborhood.geometry import Geometry
from roughcore.neighborhood.measures import (
    ComplementaryMeasures,
    ShannonMeasures,
    complementary_from,
    shannon_from,
)
from roughcore.table import DecisionTable

if TYPE_CHECKING:
    import pandas as pd

TALLIES_PER_PASS = 2**21
"""Steps times rows. More steps take more passes, so that memory stays near 120 MB."""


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


def _measure_stages(
    space: Geometry, widths: Sequence[int], reaches: Sequence[float], progress: Progress
) -> Iterator[tuple[float, ComplementaryMeasures, ShannonMeasures]]:
    per_pass = max(TALLIES_PER_PASS // space.n_rows, 1)
    with reporting(progress) as report:
        for start in range(0, len(widths), per_pass):
            some = slice(start, start + per_pass)
            axes = range(widths[some][-1])
            search = space.around_rows_in_stages(axes, widths[some], reaches[some])
            for census in search.census(report):
                sizes, own = census.sizes[search.places], census.own[search.places]
                yield (
                    float((sizes == own).mean()),
                    complementary_from(census, space.n_rows),
                    shannon_from(sizes, own, space.class_sizes),
                )


def _profile(varied: str, steps: Iterable[Any], found: list[tuple[Any, ...]]) -> Profile:
    dependency, complementary, shannon = ([step[part] for step in found] for part in range(3))
    return Profile(varied, list(steps), dependency, complementary, shannon)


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
    return _profile("attribute", space.names, [*_measure_stages(space, widths, reaches, progress)])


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
    stages = _measure_stages(space, [space.n_axes] * len(falling), falling, progress)
    found = dict(zip(falling, stages, strict=True))
    return _profile("radius", map(float, radii), [found[reach] for reach in reaches])
