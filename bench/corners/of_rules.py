"""Decision rules."""

import functools

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from corners.case import Case, on_symbols
from corners.inputs import TABLES, inputs, only, tables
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
        return DecisionTreeClassifier(random_state=0).fit(self.data.X, self.data.y)

    @functools.cached_property
    def in_training(self):
        """Few rules vote on these. A row with a new symbol can be near to a quarter of them."""
        return pd.DataFrame(self.data.X)


FITTED = inputs(Fitted, *TABLES)
SOME = only(FITTED, "tiny", "wide", "duplicates", "strings", "100,000 symbols")


def on_rules(call, peers=None, kinds=SOME, job=None):
    return Case(kinds, call, peers or {}, job=job)


def n_conditions(fitted):
    return fitted.rules.lengths.sum()


CASES = {
    "rules induce": on_symbols(TABLES, rules.induce),
    "rules induce reduct": on_symbols(TABLES, rules.induce, method="reduct", kind="certain"),
    "rules induce no ranges": on_symbols(
        only(TABLES, "tiny", "wide", "missing", "integers"), rules.induce, ranges=False, min_support=2
    ),
    "rules predict": on_rules(
        lambda f: f.rules.predict(f.new), {"a tree": lambda f: f.tree.predict(f.new)}, FITTED
    ),
    "rules predict_proba": on_rules(
        lambda f: f.rules.predict_proba(f.new),
        {"a tree": lambda f: f.tree.predict_proba(f.new)},
        FITTED,
    ),
    "rules fired": on_rules(lambda f: f.rules.fired(f.new)),
    "rules explain": on_rules(lambda f: f.rules.explain(f.data.X)),
    "rules iterate": on_rules(lambda f: list(f.rules)),
    "rules slice": on_rules(lambda f: f.rules[f.rules.support > 1]),
    "rules repr": on_rules(lambda f: (repr(f.rules), f.rules._repr_html_())),
    "rules to_text": on_rules(lambda f: f.rules.to_text()),
    "rules to_frame": on_rules(lambda f: f.rules.to_frame()),
    "rules to_csv": on_rules(lambda f: f.rules.to_csv("/tmp/ru/x.csv")),
    "rules to_json": on_rules(lambda f: f.rules.to_json()),
    "rules from_json": on_rules(lambda f: rules.RuleSet.from_json(f.json)),
}
