"""Building, reading and discretizing tables."""

import pandas as pd
from sklearn.preprocessing import KBinsDiscretizer

import roughcore as rc
from corners.case import Case, on_table
from corners.inputs import ARRAYS, NUMBERS, TABLES


def bins(strategy, n_bins=4):
    options = {"encode": "ordinal", "strategy": strategy, "quantile_method": "linear"}
    return {"scikit-learn": lambda d: KBinsDiscretizer(n_bins, **options).fit_transform(d.X)}


FACTORIZE = {"pandas": lambda d: [pd.factorize(cells, sort=True) for _, cells in d.frame.items()]}
READ_CSV = {"pandas": lambda d: pd.read_csv(d.path)}
CASES = {
    "DecisionTable": Case(ARRAYS, lambda d: rc.DecisionTable(d.X, d.y), FACTORIZE),
    "DecisionTable frame": Case(TABLES, lambda d: rc.DecisionTable(d.frame, d.y), FACTORIZE),
    "DecisionTable nominal": Case(
        ARRAYS, lambda d: rc.DecisionTable(d.X, d.y, nominal="all"), FACTORIZE
    ),
    "DecisionTable take": Case(TABLES, lambda d: d.table.take(slice(0, None, 2))),
    "DecisionTable to_frame": Case(TABLES, lambda d: d.table.to_frame()),
    "DecisionTable repr": Case(TABLES, lambda d: repr(d.table)),
    "read_table": Case(TABLES, lambda d: rc.read_table(d.path), READ_CSV),
    "read_table nominal": Case(TABLES, lambda d: rc.read_table(d.path, nominal="all"), READ_CSV),
    "discretize": on_table(NUMBERS, rc.discretize, bins("quantile")),
    "discretize 100 bins": on_table(NUMBERS, rc.discretize, bins("quantile", 100), n_bins=100),
    "discretize equal_width": on_table(
        NUMBERS, rc.discretize, bins("uniform"), method="equal_width"
    ),
    **{
        f"discretize {method}": on_table(NUMBERS, rc.discretize, method=method)
        for method in ("mdl", "chimerge", "max_discernibility")
    },
}
