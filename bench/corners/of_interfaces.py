"""Estimators and commands. Options keep the methods cheap, since those have rows of their own."""

import contextlib
import functools
import io
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.tree import DecisionTreeClassifier

from corners.case import Case
from corners.inputs import FOLDER, TABLES, Data, inputs, only
from corners.of_tables import SHAPES, as_lists, as_polars
from roughcore import estimators
from roughcore.cli import app

TRAINING_ROWS = 1000
LIGHT = only(TABLES, "tiny", "integers")
BROAD = LIGHT | only(TABLES, "wide")
BINS = KBinsDiscretizer(4, encode="ordinal", quantile_method="linear")
FEW_SUBSETS = {"n_subsets": 20, "n_rows": 200, "cutoff": "fast"}
FORMS = {"": lambda d: d.frame, "array": lambda d: d.X, "polars": as_polars, "lists": as_lists}


def fitting(estimator, kinds, peer=None):
    peers = {"scikit-learn": lambda d: peer.fit(d.frame, d.y)} if peer else {}
    return Case(kinds, lambda d: estimator.fit(d.frame, d.y), peers)


@functools.cache
def fitted(estimator, form, data):
    """On the first rows, so that the model does not grow with those that it is used on."""
    rows, model = FORMS[form](data)[:TRAINING_ROWS], clone(estimator)
    if hasattr(model, "nominal"):  # in so few rows, 100,000 symbols would pass for ids
        model.nominal = [j for j, dtype in enumerate(data.frame.dtypes) if dtype.kind == "O"]
    return model.fit(rows, data.y[:TRAINING_ROWS])


def using(estimator, method, kinds, peer=None, form=""):
    def call(model):
        return lambda d: getattr(fitted(model, form, d), method)(FORMS[form](d))

    return Case(kinds, call(estimator), {"scikit-learn": call(peer)} if peer else {})


def run(*words):
    with (
        contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        status = app(
            [word.replace("OUT", f"{FOLDER.name}/out") for word in words], standalone_mode=False
        )
    assert not status, words


def command(line, kinds, job=None):
    return Case(kinds, lambda d: run(*line.split(), d.path), job=job)


def many_reducts(kind, times, rng):
    """Each row differs from the first in ten columns of its own, so there are 10 ** n reducts."""
    n = 4 + (times > 1)
    return Data(np.eye(n + 1, n, -1, dtype=int).repeat(10, axis=1), np.arange(n + 1) > 0)


def many_rules(kind, times, rng):
    n = 3000 * times
    return Data(rng.integers(0, 16, (n, 6)), rng.integers(0, 30, n))


def compared_files(kind, times, rng):
    paths = [Path(FOLDER.name, f"{kind} {times} {side}") for side in "AB"]
    for path in paths:
        if kind == "linkage":
            np.savetxt(path, hierarchy.linkage(rng.normal(size=(500 * times, 2)), "single"))
        elif kind == "Newick":
            nodes = [f"leaf{i}" for i in rng.permutation(500 * times)]
            for height in range(1, len(nodes)):
                nodes.append(f"({nodes[2 * height - 2]}:1,{nodes[2 * height - 1]}:1)")
            path.write_text(f"{nodes[-1]};")
        else:
            labels = pd.Series(rng.integers(0, 50, 30_000 * times), name="cluster")
            labels = labels.map("type {}".format) if kind == "words" else labels
            labels = labels.rename("cell{}".format).sample(frac=1, random_state=rng)
            labels.to_csv(path, index=kind == "ids")
    return list(map(str, paths))


REDUCTS, RULES = inputs(many_reducts, "100,000 reducts"), inputs(many_rules, "30,000 rules")
SELECTOR, DISCRETIZER = estimators.ReductSelector(max_features=2), estimators.Discretizer()
RULE_CLASSIFIER, BALL_CLASSIFIER = estimators.RuleClassifier(), estimators.GranularBallClassifier()
ESTIMATORS = {
    "AutoSelector": fitting(estimators.AutoSelector(method="classical", tune=False), BROAD),
    "ReductSelector": fitting(SELECTOR, TABLES),
    "NeighborhoodSelector": fitting(estimators.NeighborhoodSelector(radius=0.01), LIGHT),
    "FuzzyRoughSelector": fitting(estimators.FuzzyRoughSelector(radius=0.01), LIGHT),
    "GranularBallSelector": fitting(estimators.GranularBallSelector(purity=0.7), LIGHT),
    "EnsembleSelector": fitting(estimators.EnsembleSelector(n_members=10), BROAD),
    "MCFSSelector": fitting(estimators.MCFSSelector(**FEW_SUBSETS), BROAD),
    "RandomReductsSelector": fitting(estimators.RandomReductsSelector(**FEW_SUBSETS), BROAD),
    "Discretizer": fitting(DISCRETIZER, TABLES, BINS),
    "RuleClassifier": fitting(RULE_CLASSIFIER, BROAD),
    "GranularBallClassifier": fitting(BALL_CLASSIFIER, BROAD),
    # All selectors share their transform.
    "selector transform": using(SELECTOR, "transform", SHAPES, SelectKBest(k=2)),
    **{
        f"Discretizer transform {form}".strip(): using(DISCRETIZER, "transform", SHAPES, BINS, form)
        for form in FORMS
    },
    "Discretizer transform intervals": using(
        estimators.Discretizer(encode="interval").set_output(transform="pandas"),
        "transform",
        SHAPES,
    ),
    **{
        f"RuleClassifier predict {form}".strip(): using(
            RULE_CLASSIFIER, "predict", SHAPES, DecisionTreeClassifier(), form
        )
        for form in ("", "array", "polars")
    },
    "RuleClassifier predict_proba": using(
        RULE_CLASSIFIER, "predict_proba", BROAD, DecisionTreeClassifier()
    ),
    **{
        f"GranularBallClassifier {method}": using(
            BALL_CLASSIFIER, method, BROAD, KNeighborsClassifier(1)
        )
        for method in ("predict", "predict_proba")
    },
}
QUICK_SELECT = "select --method classical --no-tune --no-check"
QUICK_RANK = "rank --subsets 20 --rows 200 --cutoff fast"
COMMANDS = {
    "describe": command("describe", SHAPES),
    "describe --json": command("describe --json", BROAD),
    "select": command(QUICK_SELECT, BROAD),
    "select --json --output": command(f"{QUICK_SELECT} --json --output OUT.csv", SHAPES),
    "reducts": command("reducts", SHAPES),
    "reducts --json": command("reducts --json", BROAD),
    "reducts --bireduct": command("reducts --bireduct --json", BROAD),
    "reducts --all": command("reducts --all", REDUCTS),
    "reducts --all --json": command("reducts --all --json", REDUCTS),
    "reducts neighborhood": command("reducts --method neighborhood --radius 0.01", LIGHT),
    "reducts fuzzy": command("reducts --method fuzzy --radius 0.01", LIGHT),
    "reducts balls": command("reducts --method balls --purity 0.7", LIGHT),
    "rank": command(f"{QUICK_RANK} --top 5000", BROAD),
    "rank --json --output": command(f"{QUICK_RANK} --json --output OUT.csv", BROAD),
    "rank random_reducts": command(f"{QUICK_RANK} --method random_reducts", BROAD),
    "rules": command("rules --method reduct --top 100000", LIGHT | RULES),
    "rules --output": command("rules --method reduct --output OUT.csv", RULES),
    "rules --json --output": command("rules --method reduct --json --output OUT.json", RULES),
    "compare labels": Case(
        inputs(compared_files, "numbers", "words", "ids"), lambda paths: run("compare", *paths)
    ),
    "compare trees --json": Case(
        inputs(compared_files, "linkage", "Newick"),
        lambda paths: run("compare", *paths, "--json", "--permutations", "0"),
    ),
}
CASES = {f"estimators {name}": case for name, case in ESTIMATORS.items()} | {
    f"roughcore {name}": case for name, case in COMMANDS.items()
}
