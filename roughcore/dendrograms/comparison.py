"""Every statistic of two trees at once."""

import math
from dataclasses import dataclass
from typing import Any

from roughcore._common.arguments import check_count
from roughcore._common.progress import Progress
from roughcore._common.wording import statistic_lines
from roughcore.dendrograms.dendrogram import Dendrogram, match
from roughcore.dendrograms.layers import layer_similarity
from roughcore.dendrograms.significance import PermutationTest, permutation_test
from roughcore.dendrograms.statistics import bakers_gamma, cophenetic_correlation, robinson_foulds
from roughcore.dendrograms.tangles import entanglement, untangle

LEAVES_IN_ALL_PERMUTATIONS = 5_000_000


@dataclass(frozen=True, repr=False, eq=False)
class TreeComparison:
    """How alike two trees are.

    Attributes
    ----------
    statistics : dict
        By name; NaN where one is undefined.
    test : PermutationTest or None
        Of the layer similarity.
    untangled : two `Dendrogram`
    parameters : dict
        The settings, with whatever was chosen automatically.
    """

    statistics: dict[str, float]
    test: PermutationTest | None
    untangled: tuple[Dendrogram, Dendrogram]
    parameters: dict[str, Any]

    @property
    def n_leaves(self) -> int:
        return self.untangled[0].n_leaves

    def __repr__(self) -> str:
        n = self.parameters["n_resamples"]
        lines = [f"Two trees of {self.n_leaves:,} leaves" + f", with {n:,} permutations" * bool(n)]
        return "\n".join(lines + statistic_lines(self.statistics))


def compare(
    A: Any,
    B: Any,
    *,
    cut: str = "auto",
    n_resamples: int | None = None,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: Progress = False,
) -> TreeComparison:
    """Layer similarity with its p-value, the correlations, Robinson-Foulds and entanglement.

    `n_resamples` is 999 by default, or fewer above 5,000 leaves; 0 leaves out the test.
    """
    trees = match(A, B)
    a, b, cut = trees.first, trees.second, trees.layering(cut)
    if n_resamples is None:
        n_resamples = min(max(LEAVES_IN_ALL_PERMUTATIONS // trees.n, 100), 1000) - 1
    found, test = {"layer_similarity": layer_similarity(a, b, cut=cut)}, None
    if check_count("n_resamples", n_resamples):
        test = permutation_test(
            a,
            b,
            cut=cut,
            n_resamples=n_resamples,
            random_state=random_state,
            n_threads=n_threads,
            progress=progress,
        )
        found["layer_similarity_by_chance"] = float(test.null_distribution.mean())
        found["pvalue"] = test.pvalue
    untangled = untangle(a, b, random_state=random_state, n_threads=n_threads)
    found |= {
        "layer_similarity_rogers_tanimoto": layer_similarity(
            a, b, measure="rogers_tanimoto", cut=cut
        ),
        "bakers_gamma": bakers_gamma(a, b, cut=cut, n_threads=n_threads),
        "cophenetic_correlation": cophenetic_correlation(a, b, n_threads=n_threads)
        if a._has_heights and b._has_heights
        else math.nan,
        "robinson_foulds": robinson_foulds(a, b, cut=cut),
        "entanglement": entanglement(a, b),
        "entanglement_untangled": entanglement(*untangled),
    }
    parameters = {"cut": cut, "n_resamples": n_resamples, "random_state": random_state}
    return TreeComparison(found, test, untangled, parameters)
