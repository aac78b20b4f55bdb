"""Inputs for the tests of pictures and reports."""

from functools import cache

import numpy as np

import roughcore as rc

LONG = "a very long name of an attribute, measured on the {} side at the second visit to the clinic"
AWKWARD = ["<script>document.title='run'</script>", "$x_1$", "=SUM(A1)", "_x", r"$\bad{$", "ген"]
NAMES = [*AWKWARD, LONG.format("left"), LONG.format("right"), "two\nlines"]


def awkward_table(names=NAMES, n_noise=60):
    """The named columns matter, and so do the classes' names."""
    rng, classes = np.random.default_rng(0), np.arange(60) % 2
    columns = {name: rng.normal(size=60) + 3 * classes for name in names}
    columns |= {f"noise {j}": rng.normal(size=60) for j in range(n_noise)}
    return rc.DecisionTable(columns, np.array(["<b>$a_1$", "_b"])[classes])


@cache
def awkward_ranking():
    return rc.ranking.mcfs(awkward_table(), n_subsets=200)


@cache
def awkward_selection():
    return rc.select(awkward_table(), method="mcfs")


@cache
def wide_ranking():
    cells, classes = np.random.default_rng(0).normal(size=(24, 20_000)), np.arange(24) % 2
    table = rc.DecisionTable(cells, classes)
    return rc.ranking.mcfs(table, n_subsets=300, n_trees=1, cutoff="fast")


def random_trees(n, names=None, methods=("average", "ward")):
    from scipy.cluster.hierarchy import linkage

    points = np.random.default_rng(n).normal(size=(n, 3))
    return [rc.dendrograms.Dendrogram(linkage(points, way), names=names) for way in methods]
