"""Pictures of how alike two trees are, beside what chance gives."""

from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore import dendrograms
from roughcore._common.arguments import check_count, random_generator
from roughcore._common.types import Array
from roughcore.dendrograms import LayerScores, PermutationTest
from roughcore.dendrograms.dendrogram import match
from roughcore.plot import canvas
from roughcore.plot.canvas import BLUE, GRAY, PALE

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MAX_BAND_POINTS = 600
INDEX_NAMES = {
    "fowlkes_mallows": "Fowlkes-Mallows index",
    "adjusted_rand": "Adjusted Rand index",
    "hamming": "Layer similarity",
    "rogers_tanimoto": "Layer similarity (Rogers-Tanimoto)",
}


def layer_scores(
    A: Any,
    B: Any = None,
    *,
    index: str = "fowlkes_mallows",
    cut: str = "auto",
    n_resamples: int = 99,
    random_state: int | None = 0,
    ax: "Axes | None" = None,
) -> "Axes":
    """An index for each number of clusters, over the band of unrelated trees.

    Give two trees, or the result of `dendrograms.layer_scores`. The band is the mean with two
    standard deviations on each side. It is exact for Fowlkes and Mallows's index; for another, it
    comes from `n_resamples` shuffles of the leaves, and so needs the trees.
    """
    if B is None:
        canvas.check_type(A, LayerScores, "dendrograms.layer_scores, or two trees")
    found: LayerScores = A if B is None else dendrograms.layer_scores(A, B, index=index, cut=cut)
    mean, variance = found.null_mean, found.null_variance
    if mean is None and B is not None:
        n_resamples = check_count("n_resamples", n_resamples, least=2)
        mean, variance = _shuffled_moments(A, B, index, cut, n_resamples, random_state)
    ax, counts = canvas.axes(ax), found.n_clusters
    # Any two trees agree on one cluster, and on one for each leaf.
    is_telling = (counts > 1) | (found.n_clusters_second > 1)
    if len(counts) == counts.max():
        is_telling[-1] = False
    layers = np.flatnonzero(is_telling)
    if not len(layers):
        return canvas.say(ax, "The trees have no layer between the root and the leaves")
    marker = "o" if len(layers) <= 50 else ""
    (line,) = ax.plot(counts[layers], found.scores[layers], color=BLUE, marker=marker, ms=4, lw=1.3)
    entries: list[tuple[Artist, str]] = [(line, "these trees")]
    if mean is not None and variance is not None:
        if len(layers) > MAX_BAND_POINTS:
            steps = np.geomspace(1, len(layers), MAX_BAND_POINTS).round().astype(int)
            layers = layers[np.unique(steps) - 1]
        xs, mean, reach = counts[layers], mean[layers], 2 * np.sqrt(variance[layers])
        lowest = -1 if found.index == "adjusted_rand" else 0
        highest = np.inf if found.index == "symmetric_difference" else 1
        edges = np.clip([mean - reach, mean + reach], lowest, highest)
        band = ax.fill_between(xs, *edges, color=PALE, linewidth=0.5)
        (middle,) = ax.plot(xs, mean, color=GRAY, linestyle="--", linewidth=1)
        entries += [(middle, "unrelated trees"), (band, "± 2 SD")]
    name = INDEX_NAMES.get(found.index, found.index.replace("_", " ").capitalize())
    is_even = np.array_equal(counts, found.n_clusters_second)
    ax.set_xscale("log" if counts.max() > 50 else "linear")
    ax.set(xlabel="Clusters" if is_even else "Clusters in the first tree", ylabel=name)
    if found.scores.max() <= 1:
        ax.set_ylim(min(ax.get_ylim()[0], 0), 1.03)
    canvas.count_ticks(ax.xaxis)
    canvas.legend(ax, entries)
    return ax


def _shuffled_moments(
    A: Any, B: Any, index: str, cut: str, n_resamples: int, random_state: int | None
) -> tuple[Array, Array]:
    trees, rng = match(A, B), random_generator(random_state)
    first, second = dendrograms.Dendrogram(trees.first.linkage), trees.second.linkage
    cut = trees.layering(cut) if isinstance(cut, str) else cut
    is_leaf = second[:, :2] < trees.n
    sums: Any = 0
    for _ in range(n_resamples):
        second[:, :2][is_leaf] = rng.permutation(trees.n)
        scores = dendrograms.layer_scores(first, second, index=index, cut=cut).scores
        sums += np.array([scores, scores**2], float)
    mean, squares = sums / n_resamples
    return mean, (squares - mean**2).clip(0) * n_resamples / (n_resamples - 1)


def null_distribution(
    result: PermutationTest,
    *,
    statistic: str = "Similarity",
    null: str = "shuffles",
    ax: "Axes | None" = None,
) -> "Axes":
    """The observed value of a `PermutationTest` beside a histogram of its values by chance.

    `statistic` and `null` are the words for the axis and for the histogram.
    """
    canvas.check_type(result, PermutationTest, "dendrograms.permutation_test")
    ax, values = canvas.axes(ax, 2.4), result.null_distribution
    values = values[np.isfinite(values)]
    if np.isnan(result.statistic) or not len(values):
        return canvas.say(ax, "The statistic is undefined for these trees")
    low, high = min(values.min(), result.statistic), max(values.max(), result.statistic)
    counts, edges = np.histogram(values, 60, (low - 1e-3, high + 1e-3))
    bars = ax.stairs(counts, edges, fill=True, color="0.68")
    line = ax.axvline(result.statistic, color=BLUE, linewidth=2)
    ax.set(xlabel=statistic, ylabel="Count")
    canvas.count_ticks(ax.yaxis)
    observed = f"observed, p = {result.pvalue:.2g}"
    canvas.legend(ax, [(bars, f"{len(values):,} {null}"), (line, observed)])
    return ax
