"""The reports of two partitions and of two trees."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from roughcore import partitions
from roughcore._common.wording import counted, figure
from roughcore.dendrograms import TreeComparison
from roughcore.plot import canvas, chance, counts, tangles
from roughcore.plot.reports.page import Origin, Page, Path, Section, Table, python_call

LEVEL = 0.05
# The words for an adjusted Rand index from each value up.
AGREEMENTS = {
    0.9: "agree closely",
    0.65: "agree for the most part",
    0.3: "agree in part",
    0.05: "agree little",
}
MEANINGS = {
    "adjusted_rand": ("Adjusted Rand index", "1 if equal, about 0 by chance"),
    "rand": ("Rand index", "the share of pairs on which they agree"),
    "rand_distance": ("Rand distance", "the share of pairs on which they differ"),
    "symmetric_difference": ("Symmetric difference", "the pairs on which they differ"),
    "fowlkes_mallows": ("Fowlkes-Mallows index", "the geometric mean of the Wallace indices"),
    "jaccard": ("Jaccard index", "of the pairs together in either, the share in both"),
    "wallace": ("Wallace index", "of the pairs together in the first, the share in both"),
    "reverse_wallace": ("Reverse Wallace index", "the same for the second"),
    "mutual_info": ("Mutual information", "in nats"),
    "normalized_mutual_info": ("Normalized mutual information", "1 if equal"),
    "adjusted_mutual_info": ("Adjusted mutual information", "1 if equal, about 0 by chance"),
    "variation_of_information": ("Variation of information", "in nats; 0 if equal"),
    "layer_similarity": ("Layer similarity", "overlap of each leaf's clusters; 1 if equal"),
    "layer_similarity_by_chance": ("The same by chance", "the mean with shuffled leaves"),
    "pvalue": ("p-value", "how often shuffled leaves do as well"),
    "layer_similarity_rogers_tanimoto": ("Rogers-Tanimoto similarity", "a stricter overlap"),
    "bakers_gamma": ("Baker's gamma", "rank correlation of the layers at which pairs join"),
    "cophenetic_correlation": ("Cophenetic correlation", "of the heights at which pairs join"),
    "robinson_foulds": ("Robinson-Foulds distance", "the clusters that are in one tree only"),
    "entanglement": ("Entanglement", "0 for equal leaf orders, 1 for reversed ones"),
    "entanglement_untangled": ("Entanglement, untangled", "the same after rotating branches"),
}


def _all_statistics(values: Mapping[str, float]) -> Section:
    rows = [
        (name, figure(values[key]), meaning)
        for key, (name, meaning) in MEANINGS.items()
        if key in values
    ]
    table = Table(("Statistic", "Value", "Meaning"), rows, (1,))
    return Section("All statistics", "Each looks at agreement in its own way.", table=table)


def report_partitions(
    labels_true: Any,
    labels_pred: Any,
    path: Path,
    *,
    titles: Sequence[str] = ("A", "B"),
    origin: Origin | None = None,
) -> None:
    """Compare two labelings of the same objects, and write that as one HTML page."""
    canvas.check_titles(titles)
    scores = partitions.scores(labels_true, labels_pred)
    together, first_only, second_only, apart = scores.pairs
    fitting = (words for least, words in AGREEMENTS.items() if scores.adjusted_rand >= least)
    verdict = next(fitting, "agree little or no more than chance")
    verdict = verdict if scores.symmetric_difference else "are the same, apart from their labels"
    clusters = [counted(n, "cluster") for n in scores.n_clusters]
    pairs = [
        ("Together in both", together),
        (f"Together only in {titles[0]}", first_only),
        (f"Together only in {titles[1]}", second_only),
        ("Apart in both", apart),
    ]
    Page(
        "Do the two clusterings agree?",
        f"The two clusterings of {counted(scores.n_objects, 'object')} {verdict}.",
        [
            f"Their adjusted Rand index is {scores.adjusted_rand:.3f}, where equal clusterings "
            f"have 1 and unrelated ones about 0. The first has {clusters[0]}, and the "
            f"second has {clusters[1]}."
        ],
        [
            Section(
                "Where the objects go",
                "Each cell counts the objects that two clusters share. Where the clusterings "
                "agree, each row has one dark cell, on the diagonal.",
                partial(counts.contingency, labels_true, labels_pred, titles=titles),
            ),
            Section(
                "Pairs of objects",
                "The clusterings agree on a pair that is together in both, or apart in both.",
                table=Table(("Pairs", "Count"), [(name, figure(n)) for name, n in pairs], (1,)),
            ),
            _all_statistics(scores.to_dict()),
        ],
        {},
        python_call("partitions.scores", "labels_true, labels_pred", {}),
    ).write(path, origin)


def report_dendrograms(
    result: TreeComparison,
    path: Path,
    *,
    titles: Sequence[str] = ("A", "B"),
    origin: Origin | None = None,
) -> None:
    """Write the result of `dendrograms.compare` as one HTML page."""
    canvas.check_type(result, TreeComparison, "dendrograms.compare")
    values, test, trees = result.statistics, result.test, result.untangled
    similarity, n_own = values["layer_similarity"], int(values["robinson_foulds"])
    measured = f"Their layer similarity is {similarity:.3f}, where equal trees have 1."
    sections = [
        Section(
            "The trees side by side",
            "A line joins the two places of each leaf, after rotating branches to uncross the "
            "lines. Colors mark the main branches on the left.",
            partial(tangles.tanglegram, *trees, titles=titles, untangle=False),
        ),
        Section(
            "Layer by layer",
            "Both trees are cut into 2, 3 and more clusters. Where the line is above the band, "
            "those clusters agree more than the clusters of unrelated trees do.",
            partial(chance.layer_scores, *trees, cut=result.parameters["cut"]),
        ),
    ]
    if test is None:
        verdict = "were not tested against chance"
        measured += " Unrelated trees often reach 0.5 to 0.7."
    else:
        verdict = (
            "are more alike than chance"
            if test.pvalue <= LEVEL
            else "show no more likeness than chance can give"
        )
        measured += (
            f" With the leaves of one tree shuffled it is {test.null_distribution.mean():.3f} on "
            f"average (p = {test.pvalue:.2g}, in {counted(len(test.null_distribution), 'run')})."
        )
        sections.append(
            Section(
                "Against chance",
                "The test asks whether the trees are related at all, not whether they are equal.",
                partial(chance.null_distribution, test, statistic="Layer similarity"),
            )
        )
    if not n_own:
        verdict = "have the same clusters" + ", merged in another order" * (similarity < 1)
    else:
        measured += f" {counted(n_own, 'cluster is', 'clusters are')} in one tree only."
    Page(
        "Are the two trees alike?",
        f"The two trees of {result.n_leaves:,} leaves {verdict}.",
        [measured],
        [*sections, _all_statistics(values)],
        result.parameters,
        python_call("dendrograms.compare", "A, B", result.parameters),
    ).write(path, origin)
