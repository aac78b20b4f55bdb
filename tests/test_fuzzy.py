"""Fuzzy-rough approximations and QuickReduct."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numeric_tables import mixed_tables, run_reducts, selection_quality
from scipy.spatial.distance import cdist
from tables import THREADS, generators, subsets, symbolic_tables

import roughcore as rc
from roughcore import neighborhood
from roughcore.neighborhood import fuzzy_reducts
from roughcore.reference import neighborhood as reference

METRICS = {"manhattan": "cityblock", "euclidean": "euclidean", "chebyshev": "chebyshev"}
OPTIONS = st.fixed_dictionaries(
    {
        "radius": st.sampled_from([0.05, 0.3, 1, 1, 2.5, 40]),
        "metric": st.sampled_from(list(METRICS)),
        "scale": st.sampled_from([True, False, "std"]),
        "n_threads": THREADS,
    }
)


@pytest.mark.kernel
@given(mixed_tables(max_rows=80), OPTIONS, generators(), st.data())
def test_approximations_match_the_reference(table, options, rng, data):
    attributes = data.draw(subsets(table))
    concept = data.draw(st.sampled_from([table.classes[0], rng.random(len(table)) < 0.4]))
    for name, arguments in [
        ("fuzzy_lower_approximation", [concept]),
        ("fuzzy_upper_approximation", [concept]),
        ("fuzzy_positive_region", []),
        ("fuzzy_dependency", []),
    ]:
        fast, slow = (
            getattr(package, name)(table, *arguments, attributes, **options)
            for package in (neighborhood, reference)
        )
        assert fast == pytest.approx(slow, abs=1e-10)


@pytest.mark.kernel
@given(mixed_tables(), OPTIONS, st.sampled_from([0, 0, 0.05, 0.4]), st.booleans())
def test_reducts_match_the_reference(table, options, epsilon, is_auto):
    options |= {"epsilon": epsilon} | ({"radius": "auto"} if is_auto else {})
    fast, slow = (package.fuzzy_reduct(table, **options) for package in (neighborhood, reference))
    assert fast.order == slow.order
    assert fast.parameters == pytest.approx(slow.parameters)


def plain_degrees(X, y, is_nominal, radius, metric):
    gaps = np.array([cdist(x[:, None], x[:, None], "cityblock") for x in X.T])
    gaps[is_nominal] = gaps[is_nominal] > 0
    distances = np.linalg.norm(gaps, {"manhattan": 1, "euclidean": 2}.get(metric, np.inf), axis=0)
    return np.minimum(np.where(y[:, None] != y, distances, np.inf).min(axis=1) / radius, 1)


@pytest.mark.kernel
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("n_nominal", "n_classes"), [(0, 2), (2, 60), (4, 3)])
def test_deep_trees_and_both_ways_to_try_candidates(monkeypatch, metric, n_nominal, n_classes):
    rng = np.random.default_rng(n_classes)
    X, is_nominal = rng.random((1200, 4)), np.arange(4) < n_nominal
    X[:, is_nominal] = rng.integers(0, 9, (1200, n_nominal))
    y = (X[:, 3] * n_classes + rng.normal(0, 0.3, 1200)).astype(int) % n_classes
    table = rc.DecisionTable(X, y, nominal=is_nominal)
    options = {"radius": 2.2, "metric": metric, "scale": False, "n_threads": 2}
    expected = plain_degrees(X, y, is_nominal, 2.2, metric)
    assert neighborhood.fuzzy_positive_region(table, **options) == pytest.approx(expected)
    orders = []
    monkeypatch.setattr(fuzzy_reducts, "BATCH", 3)
    monkeypatch.setattr(fuzzy_reducts, "CELLS_PER_BATCH", 0)
    for tree_steps in (0, 10**9):
        monkeypatch.setattr(fuzzy_reducts, "TREE_STEPS", tree_steps)
        orders.append(neighborhood.fuzzy_reduct(table, epsilon=0.3, **options).order)
    assert orders[0] == orders[1]
    assert neighborhood.fuzzy_dependency(table, orders[0], **options) >= 0.7 * expected.mean()


@given(symbolic_tables(widths=(0,)))
def test_on_symbols_it_is_classical(table):
    region = neighborhood.fuzzy_positive_region(table, radius=1)
    assert region.tolist() == rc.classical.positive_region(table).tolist()
    assert rc.classical.is_reduct(table, neighborhood.fuzzy_reduct(table, radius=1, epsilon=0))


def test_a_plateau_is_crossed():
    bits = np.random.default_rng(0).integers(0, 2, (300, 4))
    assert neighborhood.fuzzy_reduct(rc.DecisionTable(bits, bits[:, 1] ^ bits[:, 3])).selected == [
        "x1",
        "x3",
    ]


def test_the_defaults_select_well(shared):
    kept, lost = selection_quality(shared, neighborhood.fuzzy_reduct)
    assert kept < 0.5
    assert lost < 0.015


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"radius": 0}, ValueError, "above 0 and finite"),
        ({"radius": np.inf}, ValueError, "above 0 and finite"),
        ({"radius": "wide"}, ValueError, "a number or 'auto'"),
        ({"epsilon": 1.5}, ValueError, "epsilon must be between"),
        ({"scale": "range"}, TypeError, "or 'std'"),
        ({"metric": "cosine"}, ValueError, "metric must be one of"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        neighborhood.fuzzy_reduct(rc.DecisionTable([[0.5], [1.5]], [0, 1]), **options)


def test_the_command(examples):
    wine = rc.read_table(examples / "wine.csv")
    for flags, options in [("", {}), ("--epsilon 0 --radius 1", {"epsilon": 0, "radius": 1})]:
        found = neighborhood.fuzzy_reduct(wine, **options)
        shown = json.loads(run_reducts(examples, f"--method fuzzy --json {flags}").stdout)
        assert (shown["selected"], shown["epsilon"]) == (
            found.selected,
            found.parameters["epsilon"],
        )
        assert shown["reduct_dependency"] == neighborhood.fuzzy_dependency(
            wine, found, radius=shown["radius"]
        )
    assert "--precision goes with" in run_reducts(examples, "--method fuzzy --precision 1").stderr
