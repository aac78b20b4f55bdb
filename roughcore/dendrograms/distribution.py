"""The distance between two random clusters, under the model that goes with layer similarity.

Each of n objects is in each of two clusters with probability p, independently. The number m of
objects that are in just one is then binomial, or Poisson-binomial if p varies by object.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.arguments import check_choice, check_count
from roughcore._common.types import Array
from roughcore.dendrograms.layers import MEASURES

if TYPE_CHECKING:
    import pandas as pd

MAX_OBJECTS = 10_000_000


@dataclass(frozen=True, repr=False, eq=False)
class DistanceDistribution:
    """`distances[m]` has probability `pmf[m]`, for m from 0 to n."""

    distances: Array
    pmf: Array

    def cdf(self, distance: Any) -> Any:
        """The probability of this distance or less."""
        at = self.distances.searchsorted(np.add(distance, 1e-12), side="right")
        return np.append(0, self.pmf.cumsum())[at].clip(0, 1)

    def quantile(self, level: Any) -> Any:
        """The least distance whose `cdf` reaches the level."""
        if not ((np.asarray(level) >= 0) & (np.asarray(level) <= 1)).all():
            raise ValueError(f"a level must be between 0 and 1; got {level}")
        return self.distances[self.pmf.cumsum()[:-1].searchsorted(np.subtract(level, 1e-12))]

    def __repr__(self) -> str:
        mean = (self.distances * self.pmf).sum()
        return f"DistanceDistribution over {len(self.pmf) - 1:,} objects, with mean {mean:.4f}"


def distance_distribution(
    n: int, *, n_clusters: int | None = None, probabilities: Any = None, measure: str = "hamming"
) -> DistanceDistribution:
    """The distribution of m / n ("hamming") or 2 m / (n + m) ("rogers_tanimoto").

    This is about one pair of clusters. It is not the null distribution of `layer_similarity`:
    use `permutation_test` for that.

    Parameters
    ----------
    n_clusters : int
        Sets p = 1 / n_clusters.
    probabilities : float, or one for each object
        p itself. With neither, object i has p = i / n, which comes closest to the published table.

    Examples
    --------
    >>> float(distance_distribution(30, n_clusters=5).quantile(0.95)) * 30
    14.0
    """
    check_choice("measure", measure, MEASURES)
    if (n := check_count("n", n, least=1)) > MAX_OBJECTS:
        raise ValueError(f"n must be at most {MAX_OBJECTS:,}; got {n:,}")
    if n_clusters is not None:
        if probabilities is not None:
            raise ValueError("give n_clusters or probabilities, not both")
        probabilities = 1 / check_count("n_clusters", n_clusters, least=1)
    p = np.arange(1, n + 1) / n if probabilities is None else np.asarray(probabilities, dtype=float)
    if p.shape not in ((), (n,)) or not ((p >= 0) & (p <= 1)).all():
        raise ValueError(f"probabilities must be one number or {n:,} numbers, between 0 and 1")
    m, differs = np.arange(n + 1), 2 * p * (1 - p)
    if p.ndim:
        pmf = _poisson_binomial(differs)
    else:
        from scipy.stats import binom

        pmf = np.asarray(binom.pmf(m, n, differs))
    return DistanceDistribution(m / n if measure == "hamming" else 2 * m / (n + m), pmf)


def _poisson_binomial(chances: Array) -> Array:
    """Multiply the objects' polynomials in pairs, by FFT; exact to about 1e-15."""
    from scipy.signal import fftconvolve

    padded = np.pad(chances, (0, 2 ** (len(chances) - 1).bit_length() - len(chances)))
    polynomials: Array = np.column_stack([1 - padded, padded])
    while len(polynomials) > 1:
        polynomials = fftconvolve(polynomials[::2], polynomials[1::2], axes=1)
    return np.asarray(polynomials[0, : len(chances) + 1].clip(0))


def quantile_table(
    sizes: Iterable[int] = (3, 4, 5, 15, 30, 45, 60),
    *,
    levels: Iterable[float] = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99),
    n_clusters: int | None = None,
    measure: str = "hamming",
) -> "pd.DataFrame":
    """Quantiles of `distance_distribution`: a row for each n, and a column for each level."""
    import pandas as pd

    sizes, levels = list(sizes), list(levels)
    rows = [
        distance_distribution(n, n_clusters=n_clusters, measure=measure).quantile(levels)
        for n in sizes
    ]
    return pd.DataFrame(
        rows, index=pd.Index(sizes, name="n"), columns=pd.Index(levels, name="level")
    )
