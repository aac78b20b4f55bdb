"""Decision rules."""

import functools
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from corners.case import Case, on_symbols
from corners.inputs import FOLDER, TABLES, inputs, only, tables
from roughcore import rules


class Fitted:
    """The rules of a table, and new rows of the same kind. None of this is timed."""

    def __init__(self, kind, times, rng):
        self.data, self.new = tables(kind, times, rng), tables(kind, times, rng).X
        self.rules = rules.induce(self.data.symbols)

    @functools.cached_property
    def json(self):
        return self.rules.to_json()

    @functools.cached_property
    def tree(self):
        """It learns from the same intervals as the rules, each as its mean, and takes numbers."""
        X = np.array(self.data.X, float)
        for j, column in enumerate(self.data.symbols._columns):
            means = np.bincount(column.data, X[:, j]) / np.bincount(column.data).clip(1)
            X[:, j] = means[column.data]
        return DecisionTreeClassifier(random_state=0).fit(X, self.data.y)


FITTED = inputs(Fitted, *TABLES)
SOME = only(FITTED, "tiny", "wide", "duplicates", "strings", "100,000 symbols")


def on_rules(call, kinds=SOME, by_tree=None):
    return Case(kinds, call, {"a tree": by_tree} if by_tree else {})


CASES = {
    "rules induce": on_symbols(TABLES, rules.induce),
    "rules induce reduct": on_symbols(TABLES, rules.induce, method="reduct", kind="certain"),
    "rules induce no ranges": on_symbols(
        only(TABLES, "tiny", "wide", "missing", "integers"),
        rules.induce,
        ranges=False,
        min_support=2,
    ),
    "rules predict": on_rules(
        lambda f: f.rules.predict(f.new), FITTED, lambda f: f.tree.predict(f.new)
    ),
    "rules predict_proba": on_rules(
        lambda f: f.rules.predict_proba(f.new), FITTED, lambda f: f.tree.predict_proba(f.new)
    ),
    "rules fired": on_rules(lambda f: f.rules.fired(f.new)),
    # On the training rows: one with a new symbol would list a quarter of all rules as its nearest.
    "rules explain": on_rules(lambda f: f.rules.explain(f.data.X)),
    "rules iterate": on_rules(lambda f: list(f.rules)),
    "rules slice": on_rules(lambda f: f.rules[f.rules.support > 1]),
    "rules repr": on_rules(lambda f: (repr(f.rules), f.rules._repr_html_())),
    "rules to_text": on_rules(lambda f: f.rules.to_text()),
    # It stands for to_frame too.
    "rules to_csv": on_rules(lambda f: f.rules.to_csv(Path(FOLDER.name, "rules.csv"))),
    "rules to_json": on_rules(lambda f: f.rules.to_json()),
    "rules from_json": on_rules(lambda f: rules.RuleSet.from_json(f.json)),
}
