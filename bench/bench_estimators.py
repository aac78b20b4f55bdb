"""What an estimator adds to its function: at most a tenth, or a millisecond."""

import pandas as pd
import pytest
from conftest import best_time

import roughcore as rc
from roughcore import estimators


def symbolic(table, n_bins=None):
    return rc.discretize(table, n_bins=n_bins) if table.continuous else table


FUNCTIONS = {
    "AutoSelector": lambda table: rc.select(table, check=False),
    "ReductSelector": lambda table: rc.classical.greedy_reduct(symbolic(table)),
    "NeighborhoodSelector": rc.neighborhood.reduct,
    "FuzzyRoughSelector": rc.neighborhood.fuzzy_reduct,
    "GranularBallSelector": rc.balls.reduct,
    "EnsembleSelector": lambda table: rc.classical.bireduct_ensemble(symbolic(table)),
    "MCFSSelector": lambda table: rc.ranking.mcfs(table, cutoff="fast"),
    "RandomReductsSelector": rc.ranking.random_reducts,
    "Discretizer": rc.discretize,
    "RuleClassifier": lambda table: rc.rules.induce(symbolic(table, 8)),
    "GranularBallClassifier": rc.balls.granular_balls,
}


def overhead(method, function):
    """Both take turns, so that a slow spell of the machine meets both."""
    times = [[best_time(f, budget=0.1)[1] for f in (method, function)] for _ in range(3)]
    ours, plain = map(min, zip(*times, strict=True))
    return (ours - plain) / max(0.1 * plain, 0.001), ours, plain


@pytest.mark.parametrize("name", estimators.__all__)
def test_overhead(find, name, tables):
    found = {}
    for table_name in ("wine", "mushroom", "page-blocks", "golub"):
        frame = pd.read_csv(find(table_name))
        X, y = frame.iloc[:, :-1], frame["class"]
        model = getattr(estimators, name)(**({"cutoff": "fast"} if name == "MCFSSelector" else {}))

        def function(X=X, y=y):
            return FUNCTIONS[name](rc.DecisionTable(X, y))

        found[f"fit on {table_name}"] = overhead(lambda m=model, X=X, y=y: m.fit(X, y), function)
        result = function()
        if hasattr(model, "predict"):
            pair = (lambda m=model, X=X: m.predict(X)), (lambda r=result, X=X: r.predict(X))
        elif name == "Discretizer":
            pair = (lambda m=model, X=X: m.transform(X)), (lambda r=result, X=X: r.cuts.apply(X))
        else:
            names = model.get_feature_names_out()
            pair = (lambda m=model, X=X: m.transform(X)), (lambda n=names, X=X: X[n].to_numpy())
        found[f"use on {table_name}"] = overhead(*pair)
    worst = max(found, key=found.get)
    share, ours, plain = found[worst]
    tables["estimator | worst case | its time | the function's | target"].append(
        f"{name} | {worst} | {ours * 1e3:.2f} ms | {plain * 1e3:.2f} ms | "
        + ("met" if share <= 1 else "missed")
    )
