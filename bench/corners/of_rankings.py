"""Rankings, and the automatic choice."""

import numpy as np
from bench_ranking import scikit_learn_loop

import roughcore as rc
from corners.case import Case, on_table
from corners.inputs import FOLDER, TABLES, inputs, only, tables
from roughcore import ranking, reference

N_SUBSETS = 40


def grouped(kind, times, rng):
    """Replicates: five rows of each subject."""
    data = tables("float32", times, rng)
    data.table = rc.DecisionTable(data.X, data.y[::5].repeat(5), groups=np.arange(len(data.y)) // 5)
    return data


def ranked(kind, times, rng):
    table = tables(kind, times, rng).table
    return ranking.mcfs(table, n_subsets=table.n_attributes // 2 + 20, cutoff="fast")


def scores(kind, times, rng):
    return rng.exponential(size={"tiny": 20, "wide": 100_000}[kind] * times)


def tree_loop(data):
    cells = data.points.astype(np.float32)
    return scikit_learn_loop(cells, data.y, round(cells.shape[1] ** 0.5), 5 * N_SUBSETS)


GROUPED = TABLES | inputs(grouped, "groups")
RANKINGS = inputs(ranked, "tiny", "wide")
SCORES = inputs(scores, "tiny", "wide")
UNCHECKED = only(TABLES, "tiny", "tall", "1,000 classes", "missing", "strings")


def mcfs(peers=None, reference=None, **options):
    return on_table(GROUPED, ranking.mcfs, peers, **options)._replace(reference=reference)


def random_reducts(**options):
    """The reference has no cutoffs and no supervised cuts."""
    return on_table(GROUPED, ranking.random_reducts, **options)._replace(reference=None)


CASES = {
    "ranking mcfs": mcfs(
        {"scikit-learn": tree_loop},
        lambda d: reference.ranking.mcfs(d.table, n_subsets=N_SUBSETS, subset_size=2),
        n_subsets=N_SUBSETS,
        cutoff=None,
    ),
    "ranking mcfs contrast": mcfs(n_subsets=20, cutoff="contrast", balance=True),
    "ranking mcfs permutation": mcfs(n_subsets=4, n_trees=1, node_score="gain", normalize=False),
    "ranking random_reducts": random_reducts(n_subsets=200, n_permutations=19),
    "ranking random_reducts all": random_reducts(
        n_subsets=20, subset_size=12, reducts="all", cutoff="contrast"
    ),
    **{
        f"ranking random_reducts {method}": random_reducts(
            n_subsets=20, discretization=method, cutoff=None
        )
        for method in ("chimerge", "max_discernibility")
    },
    "ranking fast_cutoff": Case(SCORES, lambda found: ranking.fast_cutoff(found, repeats=3)),
    "ranking two_means_cutoff": Case(SCORES, ranking.two_means_cutoff),
    "ranking to_csv": Case(RANKINGS, lambda found: found.to_csv(f"{FOLDER.name}/ranking.csv")),
    "ranking to_graphml": Case(
        RANKINGS, lambda found: found.interdependencies.to_graphml(f"{FOLDER.name}/graph.xml")
    ),
    "select": on_table(GROUPED, rc.select, n_folds=2),
    **{
        f"select {method}": on_table(UNCHECKED, rc.select, method=method, check=False)
        for method in ("classical", "neighborhood", "balls", "fuzzy", "random_reducts")
    },
}
