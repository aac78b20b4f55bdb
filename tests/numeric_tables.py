"""Numeric and mixed tables for tests, and a judge of selections."""

import inspect

import numpy as np
from hypothesis import strategies as st
from tables import generators
from typer.testing import CliRunner

import roughcore as rc
from roughcore.cli import app

QUALITY_TABLES = ["wine", "wdbc", "sonar", "satimage", "page-blocks"]


@st.composite
def mixed_tables(draw, max_rows=40, max_attributes=5):
    """Coarse values, so that ties and duplicates are common; some nominal, some missing."""
    rng = draw(generators())
    n_rows, width = rng.integers(1, max_rows + 1), rng.integers(1, max_attributes + 1)
    cells = rng.integers(0, rng.choice([1, 2, 4, 11, 11, 1001], width), (n_rows, width))
    cells = cells * rng.choice([0.1, 0.1, 1, -0.25], width) + rng.choice([0, 0, 3.7], width)
    cells[rng.random(cells.shape) < draw(st.sampled_from([0, 0, 0.15]))] = np.nan
    if draw(st.booleans()):
        cells = cells[rng.integers(0, n_rows, n_rows)]
    is_nominal = rng.random(width) < draw(st.sampled_from([0, 0.4]))
    labels = rng.integers(0, rng.choice([1, 2, 2, 3, 3, 9]), n_rows)
    if draw(st.booleans()):
        labels = np.where(rng.random(n_rows) < 0.9, cells[:, 0] > cells[0, 0], labels)
    return rc.DecisionTable(cells, labels, nominal=is_nominal, numeric=~is_nominal)


def read_numeric(shared, name):
    return rc.read_table(next((shared / "data" / "numeric").glob(f"{name}.csv*")))


def arrays(table):
    return table.to_frame().iloc[:, :-1].to_numpy(float), table.y


def folds(y, seed=0, n_folds=5):
    """Stratified masks of training and test rows."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    fold = np.empty(len(y), int)
    fold[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % n_folds
    return [(fold != k, fold == k) for k in range(n_folds)]


def nearest_vote(X, y, new, k):
    from scipy.spatial import cKDTree

    span = np.ptp(X, axis=0) + (np.ptp(X, axis=0) == 0)
    votes = y[cKDTree(X / span).query(new / span, [*range(1, k + 1)])[1]]
    support = (votes[:, :, None] == votes[:, None]).sum(axis=2)
    return votes[np.arange(len(new)), support.argmax(axis=1)]


def selection_quality(shared, select):
    """The mean share of attributes kept, and the mean 3-NN accuracy lost, selecting in folds.

    Small tables are split ten times: with one split, chance alone moves the mean loss by 0.005.
    """
    means = []
    for name in QUALITY_TABLES:
        X, y = arrays(read_numeric(shared, name))
        kept, lost, seeds = [], [], range(10 if len(y) < 1_000 else 1)
        for train, test in (fold for seed in seeds for fold in folds(y, seed)):
            support = select(rc.DecisionTable(X[train], y[train])).support
            whole, part = (
                np.mean(nearest_vote(Z[train], y[train], Z[test], 3) == y[test])
                for Z in (X, X[:, support])
            )
            kept.append(support.mean())
            lost.append(whole - part)
        means.append([np.mean(kept), np.mean(lost)])
    return np.mean(means, axis=0)


def assert_same_arguments(package, reference):
    def arguments(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    for name in package.__all__:
        if inspect.isfunction(fast := getattr(package, name)):
            assert arguments(fast) == arguments(getattr(reference, name)), name


def run_reducts(examples, flags):
    return CliRunner().invoke(app, ["reducts", str(examples / "wine.csv"), *flags.split()])
