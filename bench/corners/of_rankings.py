"""Rankings, and the automatic choice."""

import roughcore as rc
from corners.case import on_table
from corners.inputs import TABLES
from roughcore import ranking

CASES = {
    "ranking mcfs": on_table(TABLES, ranking.mcfs, n_subsets=40, cutoff=None),
    "ranking mcfs contrast": on_table(
        TABLES, ranking.mcfs, n_subsets=20, cutoff="contrast", balance=True
    ),
    "ranking random_reducts": on_table(
        TABLES, ranking.random_reducts, n_subsets=200, n_permutations=19
    ),
    "ranking random_reducts chimerge": on_table(
        TABLES, ranking.random_reducts, n_subsets=20, discretization="chimerge", cutoff=None
    ),
    "select": on_table(TABLES, rc.select, n_folds=2),
}
