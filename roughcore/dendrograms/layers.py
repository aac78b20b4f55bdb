"""Comparing two trees layer by layer. Layer k is the partition after k merges."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.rounds import Pace
from roughcore._common.types import Array
from roughcore._kernels.trees import BestMatching, layer_sums
from roughcore.dendrograms.dendrogram import Dendrogram, Matched, match
from roughcore.partitions.formulas import PAIR_INDICES, PairCounts, ratio

if TYPE_CHECKING:
    import pandas as pd

Cut: TypeAlias = str | Iterable[float]

MEASURES = {"hamming": 0, "rogers_tanimoto": 1}
"""How often the shared objects are taken off the sum of two clusters' sizes."""
AGGREGATES = ("mean", "min")
MAX_MATCHED_LEAVES = 200_000


@dataclass(frozen=True, repr=False, eq=False)
class LayerScores:
    """One index for each layer, from one cluster to n.

    With a cut by height the two trees can have different numbers of clusters; `n_clusters` is the
    first tree's. `null_mean` and `null_variance` are those of Fowlkes and Mallows's index.
    """

    index: str
    n_clusters: Array
    n_clusters_second: Array
    scores: Array
    null_mean: Array | None = None
    null_variance: Array | None = None

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)})

    def __repr__(self) -> str:
        with np.printoptions(precision=3, threshold=12):
            return (
                f"LayerScores({self.index})\n"
                f"  n_clusters {self.n_clusters}\n  scores     {self.scores}"
            )


def layer_similarity(
    A: Any,
    B: Any,
    *,
    measure: str = "hamming",
    aggregate: str = "mean",
    best_matching: bool = False,
    cut: Cut = "auto",
    progress: Progress = False,
) -> float:
    """How alike two trees are over layers 1 to n - 1; 1 for equal trees.

    An object whose clusters have n1 and n2 objects, N of them in common, scores 2 N / (n1 + n2)
    ("hamming") or N / (n1 + n2 - N) ("rogers_tanimoto"). A layer scores the mean over objects.

    Parameters
    ----------
    A, B : SciPy linkage matrix, fitted AgglomerativeClustering, Newick text or `Dendrogram`
    aggregate : {"mean", "min"}
        Over the layers.
    best_matching : bool
        Score a layer by the mean over clusters, matched one to one at the best total.
    cut : "auto", "merges", "height" or a list of heights
        Where heights tie, layers depend on the order of a linkage's rows. "height" cuts each tree
        at the height of its k-th merge, so that tied merges come together. A list cuts both trees
        at those heights.

    Examples
    --------
    >>> layer_similarity("((a,b),c);", "((b,a),c);")
    1.0
    """
    check_choice("measure", measure, MEASURES)
    check_choice("aggregate", aggregate, AGGREGATES)
    trees = match(A, B)
    with reporting(progress) as report:
        scores = _similarities(trees, schedule(trees, cut, 1), measure, best_matching, report)
    return float(scores.mean() if aggregate == "mean" else scores.min())


def layer_scores(
    A: Any,
    B: Any,
    *,
    index: str = "fowlkes_mallows",
    best_matching: bool = False,
    cut: Cut = "auto",
    progress: Progress = False,
) -> LayerScores:
    """One index for every layer, in a single pass; for a list of heights, from the highest down.

    `index` is "fowlkes_mallows" (B_k), "rand", "adjusted_rand" or another pair index of
    `partitions.Scores`, or a measure of `layer_similarity`, whose other options these are.
    """
    check_choice("index", index, (*PAIR_INDICES, *MEASURES))
    if best_matching and index not in MEASURES:
        raise ValueError("best_matching goes with index='hamming' or index='rogers_tanimoto'")
    trees = match(A, B)
    n, merges, null = trees.n, schedule(trees, cut, 0), list[Array]()
    if index in MEASURES:
        with reporting(progress) as report:
            scores = _similarities(trees, merges, index, best_matching, report)
    else:
        squares = layer_sums(
            trees.first._shape, trees.second._shape, trees.matching(), merges, 0, 1
        )
        first, second = (_tuples(tree)[:, at] for tree, at in zip(trees[:2], merges, strict=True))
        pairs = PairCounts.from_totals(n, (squares[0, 0] - n) / 2, first[0] / 2, second[0] / 2)
        scores = PAIR_INDICES[index](*pairs)
        if index == "fowlkes_mallows":
            null = _null_moments(n, first, second)
    return LayerScores(index, *(row[::-1] for row in (n - merges[0], n - merges[1], scores, *null)))


def schedule(trees: Matched, cut: Cut, first_layer: int) -> Array:
    """For each tree and layer, how many merges are made."""
    if isinstance(cut, str):
        cut = trees.layering(cut)
        return np.array([merges_by_layer(tree, cut)[first_layer:] for tree in trees[:2]])
    heights = np.sort(np.array(cut if np.isscalar(cut) else list(cut), dtype=float), axis=None)
    if not len(heights) or np.isnan(heights).any():
        raise ValueError(f"cut must be 'auto', 'merges', 'height', or some heights; got {cut!r}")
    reached = (np.maximum.accumulate(tree._heights()) for tree in trees[:2])
    return np.array([levels.searchsorted(heights, side="right") for levels in reached])


def merges_by_layer(tree: Dendrogram, cut: str) -> Array:
    merges = np.arange(tree.n_leaves)
    if cut == "height":
        levels = np.maximum.accumulate(tree._linkage[:, 2])
        merges[1:] = levels.searchsorted(levels, side="right")
    return merges


def mean_similarities(
    trees: Matched, merges: Array, measure: str, n_threads: int
) -> Callable[[Array], Array]:
    """From matchings to the mean over objects, of shape (n_matchings, n_layers)."""
    first, second, overlap = trees.first._shape, trees.second._shape, MEASURES[measure]
    # Where the squares of the cells are those of both margins, the layers are equal: exactly 1.
    a, b = (_tuples(tree)[0, at] + trees.n for tree, at in zip(trees[:2], merges, strict=True))
    if_equal = np.where(a == b, a, np.nan)

    def under(matchings: Array) -> Array:
        squares, means = layer_sums(first, second, matchings, merges, overlap, n_threads)
        means *= 2 - overlap
        means /= trees.n
        means[squares == if_equal] = 1
        return np.asarray(means)

    return under


def _similarities(
    trees: Matched, merges: Array, measure: str, best_matching: bool, report: Report
) -> Array:
    if not best_matching:
        return mean_similarities(trees, merges, measure, 1)(trees.matching())[0]  # type: ignore[no-any-return]
    if trees.n > MAX_MATCHED_LEAVES:
        raise ValueError(
            f"best_matching may take quadratic time and is limited to {MAX_MATCHED_LEAVES:,} leaves"
        )
    first, second, totals = trees.first._shape, trees.second._shape, np.empty(merges.shape[1])
    matching = BestMatching(first, second, trees.matching()[0], MEASURES[measure])
    for start, stop in Pace(1024).batches(0, len(totals)):
        totals[start:stop] = matching.totals_after(merges[:, start:stop])
        report("layers matched", stop, len(totals))
    return np.asarray(totals / (trees.n - merges.min(axis=0)))


def _tuples(tree: Dendrogram) -> Array:
    """After each number of merges, the ordered pairs and the ordered triples within clusters."""
    joined, sizes = tree._joined_pairs.astype(float), tree._linkage[:, 3]
    steps = np.zeros((2, tree.n_leaves))
    steps[0, 1:], steps[1, 1:] = 2 * joined, 3 * joined * (sizes - 2)
    return steps.cumsum(axis=1, out=steps)


def _null_moments(n: int, first: Array, second: Array) -> list[Array]:
    """The mean and the variance of B_k for unrelated trees (Fowlkes and Mallows 1983)."""
    (p, p_triples), (q, q_triples) = first, second
    pairs = float(n * (n - 1))
    triples, quadruples = pairs * (n - 2), pairs * (n - 2) * (n - 3)
    disjoint = ratio((p * (p - 2) - 4 * p_triples) * (q * (q - 2) - 4 * q_triples), p * q, 0.0)
    variance = (
        2 / pairs
        + ratio(4 * p_triples * q_triples, triples * p * q, 0.0)
        + disjoint * ratio(1.0, quadruples, 0.0)
        - p * q / pairs**2
    )
    is_fixed = (p * q == 0) | (p == pairs) | (q == pairs)
    return [np.sqrt(p * q) / pairs, np.where(is_fixed, 0.0, variance.clip(0))]
