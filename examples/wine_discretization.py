"""Learn cuts and a reduct from half the wines, and see how they do on the other half."""

from pathlib import Path

import pandas as pd

import roughcore as rc

wines = pd.read_csv(Path(__file__).parent / "data" / "wine.csv")
train, test = rc.DecisionTable(wines[::2], "class"), rc.DecisionTable(wines[1::2], "class")

for method in ["equal_frequency", "equal_width", "mdl", "chimerge", "max_discernibility"]:
    cut = rc.discretize(train, method=method)
    reduct = rc.classical.greedy_reduct(cut)
    n_cuts = sum(len(cut.cuts[name]) for name in reduct)
    held_out = rc.classical.dependency(cut.cuts.apply(test), reduct)
    print(
        f"{method:<20}{n_cuts:>3} cuts on {reduct.selected}; dependency on new rows {held_out:.2f}"
    )
