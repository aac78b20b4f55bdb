import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import roughcore as rc

WEKA = Path("/usr/share/java/weka.jar")
PROGRAM = Path(__file__).parent / "peers" / "WekaRules.java"


@pytest.mark.parametrize(
    ("name", "as_symbols"), [("mushroom", False), ("letter", False), ("letter", True)]
)
def test_induction(compare, find, tmp_path, name, as_symbols):
    frame = pd.read_csv(find(name))
    frame = frame.map("v{}".format) if as_symbols else frame
    table, work = rc.DecisionTable(frame, "class"), f"LEM2, {name}{' as symbols' * as_symbols}"
    rules = compare.ours(work, lambda: rc.rules.induce(table), 10)
    assert np.array_equal(rules.predict(table), table.y)
    if WEKA.exists() and shutil.which("java"):
        frame.to_csv(path := tmp_path / "table.csv", index=False, na_rep="?")
        printed = subprocess.check_output(["java", "-cp", WEKA, PROGRAM, path, "3"], text=True)
        seconds, accuracy = map(float, printed.split())
        compare.timed("Weka's PART", seconds)
        test, train = frame[::10], frame[frame.index % 10 > 0]
        predicted = rc.rules.induce(rc.DecisionTable(train, "class")).predict(test)
        assert np.mean(predicted == test["class"]) > accuracy - (0.05 if as_symbols else 0.02)


@pytest.mark.parametrize("name", ["mushroom", "letter"])
def test_rules_from_a_reduct(compare, find, name):
    table = rc.read_table(find(name))
    work = f"rules from a reduct, {name}"
    rules = compare.ours(work, lambda: rc.rules.induce(table, method="reduct"))
    assert np.array_equal(rules.predict(table), table.y)


def test_a_long_inconsistent_table(compare, find):
    table = rc.discretize(rc.read_table(find("fars")))
    rules = compare.ours("LEM2, fars", lambda: rc.rules.induce(table), once=True)
    pure = rc.classical.positive_region(table)
    assert np.array_equal(rules.predict(table)[pure], table.y[pure])


@pytest.mark.parametrize("name", ["mushroom", "letter", "magic"])
def test_prediction(compare, find, name):
    """From a frame of raw rows, half of which the rules have not seen."""
    X = pd.read_csv(find(name))
    y, picked = X.pop("class"), np.random.default_rng(0).integers(0, len(X), 10**6)
    X = X.astype("category") if name == "mushroom" else X
    rules = rc.rules.induce(rc.discretize(rc.DecisionTable(X[::2], y[::2]), n_bins=8))
    rows, work = X.iloc[picked], f"{len(rules):,} rules on a million rows, {name}"
    predicted = compare.ours(work, lambda: rules.predict(rows))
    tree = DecisionTreeClassifier(random_state=0).fit(pd.get_dummies(X[::2]), y[::2])
    one_hot = pd.get_dummies(rows)
    of_tree = compare.peer("a scikit-learn tree", lambda: tree.predict(one_hot))
    assert np.mean(predicted == y.iloc[picked]) > np.mean(of_tree == y.iloc[picked]) - 0.02
