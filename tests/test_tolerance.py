"""Tolerance classes on tables too long for the reference, against a matrix of all pairs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import THREADS, generators

import roughcore as rc
from roughcore import classical
from roughcore.classical.conflicts import find_conflicts
from roughcore.classical.greedy import LOSSES

pytestmark = pytest.mark.kernel


def matches(cells, attributes):
    found = np.ones((len(cells), len(cells)), bool)
    for column in cells[:, attributes].T:
        found &= (column[:, None] == column) | (column[:, None] < 0) | (column < 0)
    return found


def in_conflict(cells, labels, preserve):
    alike, differ = matches(cells, slice(None)), labels[:, None] != labels
    if preserve == "ordinary":
        return differ & ~alike
    if preserve == "positive_region":
        is_pure = ~(alike & differ).any(axis=1)
        return differ & (is_pure[:, None] | is_pure)
    met = np.column_stack([alike[:, labels == k].any(axis=1) for k in range(labels.max() + 1)])
    return ~(met[:, labels] & met[:, labels].T)


@settings(max_examples=25)
@given(
    generators(),
    st.sampled_from(["positive_region", "generalized_decision", "ordinary"]),
    THREADS,
)
def test_classes_and_losses_equal_those_of_all_pairs(rng, preserve, n_threads):
    n_rows, n_classes = rng.choice([65, 513, 1100, 2100]), rng.choice([2, 3, 6, 70])
    cells = rng.integers(0, rng.choice([1, 2, 4, 9, 300], 5), (n_rows, 5), dtype=np.int16)
    labels = (cells[:, 0] + cells[:, 1] + (rng.random(n_rows) < 0.02)) % n_classes
    labels = np.unique(labels, return_inverse=True)[1]
    cells[rng.random(cells.shape) < rng.choice([0, 0.02, 0.3, 0.9], 5)] = cells[0, 0] = -1
    table = rc.DecisionTable(
        np.where(cells < 0, np.nan, cells), pd.Categorical(labels), nominal="all"
    )
    chosen = rng.permutation(5)[: rng.integers(5)].tolist()

    alike = matches(cells, chosen)
    is_pure = ~(alike & (labels[:, None] != labels)).any(axis=1)
    region = classical.positive_region(table, chosen, missing="any", n_threads=n_threads)
    assert np.array_equal(region, is_pure)

    conflicts = find_conflicts(table, preserve, "any", n_threads)
    left = in_conflict(cells, labels, preserve) & alike
    some = conflicts.some_left_by(chosen)
    assert left[tuple(some.T)].all()
    assert conflicts.are_resolved_by(chosen) == (not left.any()) == (not len(some))
    assert conflicts.loss(chosen, LOSSES["johnson"]) == left.sum()
    found = conflicts.losses(chosen, np.arange(5), LOSSES["gini"])
    for candidate in range(5):
        same = matches(cells, [candidate])
        n_left, sizes = (left & same).sum(axis=1), (alike & same).sum(axis=1)
        assert found[:, candidate] == pytest.approx([(n_left / sizes).sum(), n_left.sum()])
