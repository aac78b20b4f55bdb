import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sklearn
from conftest import best_time
from sklearn.tree import DecisionTreeClassifier

import roughcore as rc
from roughcore import ranking

# The trees a second that were recorded for rmcfs, and how many subsets to give it if it is here.
RMCFS = {"golub": (1870, 500), "190 x 22,227": (33, 20), "20,000 x 200": (447, 100)}


def wide_table():
    """Attribute j < 100 is shifted by 1.5 in class j mod 5."""
    cells, labels = np.random.default_rng(0).normal(size=(190, 22_227)), np.arange(190) % 5
    cells[:, :100] += 1.5 * (labels[:, None] == np.arange(100) % 5)
    return rc.DecisionTable(cells, labels)


def tall_table():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(20_000, 200))
    return rc.DecisionTable(cells, cells[:, :5].sum(axis=1) + rng.normal(size=len(cells)) > 0)


def time_rmcfs(compare, name, table, n_trees, folder):
    rate, n_subsets = RMCFS[name]
    if rscript := os.environ.get("ROUGHCORE_RMCFS"):
        table.to_frame().to_csv(folder / "table.csv", index=False, float_format="%.5g")
        command = [
            rscript,
            Path(__file__).parent / "peers" / "rmcfs.R",
            folder / "table.csv",
            str(n_subsets),
        ]
        compare.timed("rmcfs", n_trees * float(subprocess.check_output(command).split()[-1]))
    else:
        compare.recorded("rmcfs", n_trees / rate)


def scikit_learn_loop(cells, labels, subset_size, n_trees):
    rng, importance = np.random.default_rng(0), np.zeros(cells.shape[1])
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for _ in range(n_trees // 5):
            subset = rng.choice(cells.shape[1], subset_size, replace=False)
            columns = cells[:, subset]
            for _ in range(5):
                rows = rng.choice(len(cells), min(len(cells), 500), replace=False)
                train, test = np.split(rows, [int(0.66 * len(rows))])
                tree = DecisionTreeClassifier(
                    criterion="entropy", min_samples_leaf=2, random_state=0
                )
                tree.fit(columns[train], labels[train], check_input=False)
                accuracy = np.mean(tree.predict(columns[test], check_input=False) == labels[test])
                importance[subset] += accuracy * tree.feature_importances_
    return importance


@pytest.mark.parametrize(
    ("name", "target"), [("golub", 40), ("190 x 22,227", 40), ("20,000 x 200", 20)]
)
def test_mcfs(compare, find, tmp_path, name, target):
    table = (
        rc.read_table(find(name))
        if name == "golub"
        else wide_table()
        if target == 40
        else tall_table()
    )
    once = name == "190 x 22,227"
    found = compare.ours(
        f"MCFS, {name}, no cutoff", lambda: ranking.mcfs(table, cutoff=None), target, once=once
    )
    n_trees, size = 5 * found.parameters["n_subsets"], found.parameters["subset_size"]
    n_timed = 200 if once else 2000
    cells = np.asfortranarray(table.to_frame().iloc[:, :-1], dtype=np.float32)
    theirs, seconds = best_time(
        lambda: scikit_learn_loop(cells, table._labels, size, n_timed), most=2
    )
    assert theirs[np.argsort(-found.scores)[:100]].mean() > theirs.mean()
    compare.timed("a loop over scikit-learn's trees", seconds * n_trees / n_timed)
    time_rmcfs(compare, name, table, n_trees, tmp_path)


def test_mcfs_with_its_cutoff(compare, tmp_path):
    table = wide_table()
    found = compare.ours(
        "MCFS, 190 x 22,227, default cutoff", lambda: ranking.mcfs(table), 120, once=True
    )
    check_planted(found)
    # rmcfs too repeats the ranking 20 times by default.
    time_rmcfs(compare, "190 x 22,227", table, 21 * 5 * found.parameters["n_subsets"], tmp_path)


def check_planted(found):
    n_on_top = np.count_nonzero(np.argsort(-found.scores)[:100] < 100)
    n_true, n_false = found.support[:100].sum(), found.support[100:].sum()
    print(f"{found.method}: {n_on_top} of 100 on top; selected {n_true} true, {n_false} false")
    assert n_on_top >= 90
    assert n_true >= 80
    assert n_false <= 0.05 * (n_true + n_false)


def test_random_reducts_with_its_cutoff(compare):
    table = wide_table()
    check_planted(
        compare.ours(
            "Random Reducts, 190 x 22,227, defaults", lambda: ranking.random_reducts(table)
        )
    )


def johnson_on_bitsets(bitsets, n_subsets, subset_size):
    rng, n_reducts, n_held = np.random.default_rng(0), *np.zeros((2, len(bitsets)))
    for _ in range(n_subsets):
        subset = rng.choice(len(bitsets), subset_size, replace=False)
        n_held[subset] += 1
        left = bitsets[subset]
        while (counts := np.bitwise_count(left).sum(axis=1)).any():
            n_reducts[subset[counts.argmax()]] += 1
            left &= ~left[counts.argmax()]
    return n_reducts / np.maximum(n_held, 1)


def test_random_reducts(compare):
    table = wide_table()
    found = compare.ours(
        "Random Reducts, 190 x 22,227, 5,000 subsets of 150",
        lambda: ranking.random_reducts(table, n_subsets=5000, subset_size=150, cutoff=None),
        5,
    )
    first, second = np.nonzero(table.y[:, None] < table.y)
    codes = np.array([column.data for column in rc.discretize(table, n_bins=3)._columns])
    bitsets = np.zeros((len(codes), -(-len(first) // 64) * 8), np.uint8)
    bitsets[:, : -(-len(first) // 8)] = np.packbits(codes[:, first] != codes[:, second], axis=1)
    theirs = compare.peer(
        "NumPy on ready bitsets", lambda: johnson_on_bitsets(bitsets.view(np.uint64), 5000, 150)
    )
    assert found.scores[:100].mean() == pytest.approx(theirs[:100].mean(), rel=0.1)


def test_a_million_rows(compare):
    rng = np.random.default_rng(0)
    cells, relevant = (
        rng.integers(0, 4, (2**20, 512), dtype=np.uint8),
        rng.choice(512, 10, replace=False),
    )
    labels = cells[:, relevant].sum(axis=1) > 15

    def rank():
        table = rc.DecisionTable(cells, labels)
        return ranking.random_reducts(table, n_subsets=10_240, n_rows=1024, cutoff=None)

    found = compare.ours("Random Reducts, 1,048,576 x 512, from the array", rank, 100, once=True)
    assert set(np.argsort(-found.scores)[:10]) == set(relevant)
    compare.timed("Spark on 40 cores, as published", 65 * 60)
