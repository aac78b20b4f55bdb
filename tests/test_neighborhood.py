import json
import pickle
from dataclasses import astuple
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numeric_tables import (
    assert_same_arguments,
    mixed_tables,
    read_numeric,
    run_reducts,
    selection_quality,
)
from scipy.spatial.distance import cdist
from tables import THREADS, generators, subsets, symbolic_tables

import roughcore as rc
from roughcore import neighborhood
from roughcore._common import capacity
from roughcore.neighborhood import profiles, trials
from roughcore.reference import neighborhood as reference

METRICS = {"manhattan": "cityblock", "euclidean": "euclidean", "chebyshev": "chebyshev"}
RADII = st.sampled_from([0, 0.1, 0.2, 0.3, 0.5, 1, 1.1, 2, 40, np.inf])
SPACES = st.fixed_dictionaries(
    {"metric": st.sampled_from([*METRICS]), "scale": st.booleans(), "n_threads": THREADS}
)
STRATEGIES = st.sampled_from(["optimistic", "pessimistic"])


def both(name, *arguments, **options):
    return [getattr(package, name)(*arguments, **options) for package in (neighborhood, reference)]


def assert_same_profile(fast, slow):
    assert (fast.steps, fast.dependency) == (slow.steps, slow.dependency)
    assert fast.complementary == slow.complementary
    assert np.allclose([*map(astuple, fast.shannon)], [*map(astuple, slow.shannon)])


def test_the_reference_has_the_same_functions_and_arguments():
    assert_same_arguments(neighborhood, reference)


@pytest.mark.kernel
@given(mixed_tables(max_rows=80), RADII, SPACES, st.data())
def test_neighborhoods(table, radius, options, data):
    attributes = data.draw(subsets(table))
    fast, slow = both("neighborhoods", table, attributes, radius=radius, **options)
    assert np.array_equal(fast.indptr, slow.indptr)
    assert np.array_equal(fast.indices, slow.indices)
    assert np.array_equal(*both("class_counts", table, attributes, radius=radius, **options))
    assert np.isclose(*both("auto_radius", table, attributes, **options), rtol=1e-9, atol=0)


@pytest.mark.kernel
@settings(max_examples=20)
@given(generators(), SPACES)
def test_deep_trees_against_scipy(rng, options):
    """Enough rows for threads and for boxes of boxes; clusters, outliers and exact ties."""
    n, width = rng.integers(1100, 1700), rng.choice([1, 2, 3, 9, 40])
    X = rng.integers(0, 20, (n, width)) + 50 * rng.integers(0, 3, (n, 1))
    X[0] *= rng.choice([1, 10**6])
    y = np.where(rng.random(n) < 0.98, X[:, 0] // 50 % 3, rng.integers(0, 70, n))
    distances = cdist(X, X, METRICS[options["metric"]])
    radius = np.quantile(distances[1:20], rng.choice([0.002, 0.05, 0.6]), method="lower")
    within, options = distances <= radius, options | {"scale": False}
    table = rc.DecisionTable(X, y, numeric=range(width))

    matrix = neighborhood.neighborhoods(X, radius=radius, **options)
    assert np.array_equal(matrix.indices, within.nonzero()[1])
    counts = neighborhood.class_counts(table, radius=radius, **options)
    assert np.array_equal(counts, matrix @ (y[:, None] == table.classes).astype(int))
    positive = neighborhood.positive_region(table, radius=radius, **options)
    assert np.array_equal(positive, ~(within & (y != y[:, None])).any(axis=1))
    measures = neighborhood.complementary_measures(table, radius=radius, **options)
    assert measures.n_granules == len({row.tobytes() for row in within})
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
    assert neighborhood.auto_radius(X, **options) == np.median(nearest) / 4


@pytest.mark.kernel
@settings(max_examples=20)
@given(generators(), SPACES, st.sampled_from([0.9, 1, 1.5, 3]))
def test_dense_neighborhoods_with_symbols_and_gaps(rng, options, radius):
    numbers = rng.integers(0, 17, 1_200) / 16 * (1 if options["scale"] else 4)
    numbers[rng.random(1_200) < 0.1] = np.nan
    symbols = rng.choice(3, 1_200, p=[0.9, 0.05, 0.05])
    table = rc.DecisionTable(np.c_[numbers, symbols], symbols, numeric=[0], nominal=[1])
    missing = np.isnan(numbers)
    gaps = np.nan_to_num(abs(numbers - numbers[:, None])) + (missing != missing[:, None])
    order = {"manhattan": 1, "euclidean": 2, "chebyshev": np.inf}[options["metric"]]
    expected = np.linalg.norm([gaps, symbols != symbols[:, None]], order, axis=0) <= radius
    found = neighborhood.neighborhoods(table, radius=radius, **options)
    assert np.array_equal(found.toarray(), expected)


@pytest.mark.kernel
@given(mixed_tables(20), RADII, SPACES, st.sampled_from([1, 1, 0.6, 0.75]), STRATEGIES, st.data())
def test_approximations(table, radius, options, precision, strategy, data):
    options |= {"radius": radius, "precision": precision}
    parts = data.draw(st.lists(subsets(table), min_size=1, max_size=2))
    mask = data.draw(generators()).random(len(table)) < 0.7
    concept = data.draw(st.sampled_from([table.classes[0], mask]))
    for name in ("positive_region", "boundary_region", "dependency"):
        assert np.array_equal(*both(name, table, parts[0], **options))
    for name in ("lower_approximation", "upper_approximation"):
        assert np.array_equal(*both(name, table, concept, parts[0], **options))
        name = f"multigranulation_{name}"
        assert np.array_equal(*both(name, table, concept, parts, strategy=strategy, **options))
    name = "multigranulation_positive_region"
    assert np.array_equal(*both(name, table, parts, strategy=strategy, **options))


@pytest.mark.kernel
@settings(max_examples=40)
@given(mixed_tables(), st.lists(RADII, min_size=1, max_size=3), SPACES, st.data())
def test_chains_and_sweeps(table, radii, options, data):
    names = data.draw(subsets(table))
    assert_same_profile(*both("attribute_chain", table, names, radius=radii[0], **options))
    assert_same_profile(*both("radius_sweep", table, names, radii=radii, **options))


def test_long_profiles_take_several_passes(examples, monkeypatch):
    wine = rc.read_table(examples / "wine.csv")

    def both_profiles():
        chain = neighborhood.attribute_chain(wine, radius=0.6)
        return chain, neighborhood.radius_sweep(wine, radii=np.linspace(0, 3, 11))

    whole = both_profiles()
    monkeypatch.setattr(profiles, "TALLIES_PER_PASS", 4 * len(wine))
    assert both_profiles() == whole


@pytest.mark.kernel
@given(mixed_tables(15), RADII, SPACES, st.data())
def test_measures_and_significance(table, radius, options, data):
    names, options = data.draw(subsets(table)), options | {"radius": radius}
    for name in ("complementary_measures", "inner_significance", "outer_significance"):
        fast, slow = both(name, table, names, **options)
        assert fast == slow
    assert np.allclose(*map(astuple, both("shannon_measures", table, names, **options)))


@pytest.mark.kernel
@given(
    mixed_tables(18),
    st.sampled_from(["auto", 0, 0.1, 0.3, 0.7, 1.2]),
    SPACES,
    st.sampled_from([{}, {"precision": 0.7}, {"measure": "complementary"}, {"measure": "entropy"}]),
)
def test_reducts(table, radius, options, goal):
    options |= {"radius": radius, **goal}
    try:
        expected = reference.reduct(table, **options).order
    except ValueError:
        with pytest.raises(ValueError, match="smaller radius"):
            neighborhood.reduct(table, **options)
    else:
        assert neighborhood.reduct(table, **options).order == expected
        for most_pairs in (-1, 12):  # the list of flips is never used, or only late
            with mock.patch.multiple(trials, PAIRS_PER_ROW=0, FREE_PAIRS=most_pairs):
                assert neighborhood.reduct(table, **options).order == expected


@pytest.mark.parametrize("metric", METRICS)
def test_wide_tables(metric):
    X = np.random.default_rng(0).random((12, 1_000))
    table = rc.DecisionTable(X, [0, 1] * 6)
    assert np.isclose(*both("auto_radius", table, metric=metric))
    assert 0 < len(neighborhood.reduct(table, metric=metric)) < 30


@given(mixed_tables(), RADII, SPACES)
def test_theorems(table, radius, options):
    found = neighborhood.complementary_measures(table, radius=radius, **options)
    exact, n = found.numerators, len(table)
    assert exact["mutual_information"] == exact["decision_entropy"] - exact["conditional_entropy"]
    assert exact["mutual_information"] == exact["entropy"] - exact["reverse_conditional_entropy"]
    sizes = np.unique(table.y, return_counts=True)[1]
    assert exact["decision_entropy"] >= (sizes * (n - sizes)).sum()
    all_pure = neighborhood.positive_region(table, radius=radius, **options).all()
    assert (found.conditional_entropy == 0) == all_pure
    assert found.entropy <= n / 4

    near = neighborhood.neighborhoods(table, radius=radius, **options).toarray()
    wider = neighborhood.neighborhoods(table, radius=radius + 0.1, **options)
    fewer = neighborhood.neighborhoods(table, table.attributes[1:], radius=radius, **options)
    assert (near <= wider.toarray() & fewer.toarray()).all()


@given(symbolic_tables(widths=(0,)), SPACES, st.booleans())
def test_radius_0_is_classical(table, options, as_numbers):
    expected = rc.classical.complementary_measures(table), rc.classical.shannon_measures(table)
    region = rc.classical.positive_region(table)
    if as_numbers:
        X = table.to_frame().iloc[:, :-1].astype(float)
        table = rc.DecisionTable(X, table.y, numeric=table.attributes)
    options |= {"radius": 0}
    assert np.array_equal(neighborhood.positive_region(table, **options), region)
    functions = neighborhood.complementary_measures, neighborhood.shannon_measures
    for function, classical in zip(functions, expected, strict=True):
        assert np.allclose(astuple(function(table, **options))[:4], astuple(classical))


def test_no_complementary_measure_is_monotone(examples):
    chain = neighborhood.attribute_chain(rc.read_table(examples / "wine.csv"), radius=0.5)
    for name in chain.complementary[0].numerators:
        changes = np.diff(chain.to_frame()[name])
        assert changes.min() < 0 < changes.max()


@pytest.mark.parametrize("name", ["seven-objects", "wine", "sonar", "wdbc"])
def test_expected_answers(shared, name):
    table, scale = read_numeric(shared, name), name != "seven-objects"
    answers = json.loads((shared / "expected" / "neighborhood" / f"{name}.json").read_text())
    assert answers.pop("denominator") == len(table) ** 2
    for radius, answer in answers.items():
        options = {"radius": float(radius), "scale": scale}
        chain = neighborhood.attribute_chain(table, **options).complementary
        for k, expected in enumerate(answer["chain"]):
            found = neighborhood.complementary_measures(table, range(k), **options)
            assert expected == found.numerators | {
                "first_attributes": k,
                "n_granules": found.n_granules,
                "pos_size": neighborhood.positive_region(table, range(k), **options).sum(),
            }
            assert k == 0 or chain[k - 1] == found
        reduct = neighborhood.reduct(table, measure="complementary", **options)
        assert np.flatnonzero(reduct.support).tolist() == answer["complementary_reduct"]
        inner = neighborhood.inner_significance(table, **options).values()
        assert [a for a, loss in enumerate(inner) if loss > 0] == answer["after_step_2"]


def test_the_default_keeps_accuracy_with_half_the_attributes(shared):
    kept, lost = selection_quality(shared, neighborhood.reduct)
    assert kept <= 0.5
    assert lost <= 0.01


@pytest.mark.parametrize("radius", ["auto", 0.1, 0.9])
@pytest.mark.parametrize("goal", [{}, {"precision": 0.55}, {"measure": "entropy"}])
def test_signal_that_no_single_attribute_shows_is_found(radius, goal):
    X = np.random.default_rng(0).random((600, 2))
    table = rc.DecisionTable(np.c_[np.zeros(600), X], (X > 0.5).sum(axis=1) == 1)
    selected = neighborhood.reduct(table, radius=radius, **goal).selected
    assert selected == ["x1", "x2"] or (selected and goal and radius == 0.9)


def test_a_radius_that_ties_the_first_steps_still_finds_the_signal():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = np.c_[rng.random((60, 30)), y[:, None] + rng.normal(0, 0.02, (60, 4))]
    selected = neighborhood.reduct(rc.DecisionTable(X, y), radius=3).selected
    assert selected == ["x30", "x31", "x32", "x33"]


def test_tables_without_signal_need_no_attribute():
    assert not neighborhood.reduct(rc.DecisionTable(np.ones((5, 2)), [0, 1, 0, 1, 1]))
    assert not neighborhood.reduct(rc.DecisionTable(np.eye(3), [0, 0, 0]))
    assert not neighborhood.reduct(rc.DecisionTable([[1.5]], [0]))


def test_ties_hold_far_from_the_origin_and_tiny_gaps_count():
    far = np.array([[1e6], [1e6 + 0.1], [1e6 + 0.2001]])
    assert neighborhood.neighborhoods(far, radius=0.1, scale=False).nnz == 5
    tiny = np.array([[0], [1e-15], [5e-15]])
    assert neighborhood.neighborhoods(tiny, radius=1e-15, scale=False).nnz == 5


@pytest.mark.kernel
def test_more_symbols_than_the_grid_has_cells():
    table = rc.DecisionTable(np.arange(66_000)[:, None] // 2, [0, 1] * 33_000, nominal="all")
    assert (neighborhood.class_counts(table, radius=0.5) == 1).all()


def test_frames_with_text_and_gaps():
    frame = pd.DataFrame({"size": [0, 1, None, None], "color": ["red", "red", "red", None]})
    assert neighborhood.neighborhoods(frame, radius=0.5).nnz == 4
    assert neighborhood.neighborhoods(frame, ["size"], radius=0.5).nnz == 6
    assert neighborhood.neighborhoods(frame, radius=1).nnz == 12


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"radius": -0.1}, ValueError, "radius must be at least 0"),
        ({"radius": np.nan}, ValueError, "radius must be at least 0"),
        ({"radius": "auto"}, TypeError, "radius must be a number"),
        ({"attributes": ["x9"]}, ValueError, "no column is named 'x9'"),
        ({"metric": "cosine"}, ValueError, "metric must be one of"),
        ({"scale": "no"}, TypeError, "scale must be True or False"),
        ({"precision": 0.5}, ValueError, "precision must be above 0.5"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        neighborhood.positive_region(rc.DecisionTable(np.eye(2), [0, 1]), **{"radius": 1} | options)


def test_bad_input():
    with pytest.raises(ValueError, match="'x1' has a value that is infinite"):
        neighborhood.neighborhoods(np.array([[0, np.inf]]), radius=1)
    with pytest.raises(TypeError, match="expected a DecisionTable"):
        neighborhood.lower_approximation(np.eye(2), 0, radius=1)
    with pytest.raises(ValueError, match="a number or 'auto'"):
        neighborhood.reduct(rc.DecisionTable(np.eye(2), [0, 1]), radius="best")
    with pytest.raises(ValueError, match="smaller radius"):
        neighborhood.reduct(rc.DecisionTable(np.eye(2), [0, 1]), radius=2)


def test_a_matrix_beyond_memory_is_refused(monkeypatch):
    monkeypatch.setattr(capacity, "available_bytes", lambda: 10**8)
    X = np.random.default_rng(0).random((20_000, 2))
    with pytest.raises(ValueError, match=r"about 20,000 rows .* 5\.2 GB .* class_counts"):
        neighborhood.neighborhoods(X, radius=2)
    assert neighborhood.neighborhoods(X, radius=0).nnz == 20_000


def test_the_container_bounds_the_memory(tmp_path):
    assert capacity.available_bytes(tmp_path) == capacity.ASSUMED_BYTES
    for file, text in {
        "proc/meminfo": "MemAvailable: 9 kB",
        "sys/fs/cgroup/memory.max": "99",
    }.items():
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).write_text(text)
    assert capacity.available_bytes(tmp_path) == 99


def test_results_pickle_print_and_report(examples):
    wine, stages = rc.read_table(examples / "wine.csv"), set()
    reduct = neighborhood.reduct(wine, progress=lambda stage, *_: stages.add(stage))
    assert stages >= {"neighborhoods", "attributes tried", "attributes added"}
    assert reduct.parameters["radius"] == neighborhood.auto_radius(wine)
    sweep = neighborhood.radius_sweep(wine, reduct, radii=[0.1, 0.2])
    for result in (reduct, sweep, sweep.complementary[0], sweep.shannon[0]):
        assert pickle.loads(pickle.dumps(result)) == result
        assert "array" not in repr(result)


def test_the_command(examples):
    flags = (
        "--method neighborhood --radius 0.9 --metric euclidean --precision 0.8 --no-scale --json"
    )
    answer = json.loads(run_reducts(examples, flags).stdout)
    options = {"radius": 0.9, "metric": "euclidean", "precision": 0.8, "scale": False}
    wine = rc.read_table(examples / "wine.csv")
    assert answer["selected"] == neighborhood.reduct(wine, **options).selected
    assert answer["dependency"] == neighborhood.dependency(wine, **options)
    assert answer.items() >= options.items()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--radius 0.1", "--radius goes with --method neighborhood or fuzzy, not classical"),
        ("--method neighborhood --all", "--all goes with --method classical"),
        ("--method neighborhood --missing value", "--missing goes with --method classical"),
        ("--method neighborhood --measure gini", "measure must be one of 'dependency'"),
        ("--method neighborhood --radius wide", "--radius must be a number or auto"),
        ("--method neighborhood --radius nan", "radius must be at least 0"),
    ],
)
def test_the_command_refuses(examples, flags, message):
    result = run_reducts(examples, flags)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("module", [neighborhood, reference])
def test_replicates_do_not_shrink_the_automatic_radius(module):
    X = np.random.default_rng(0).random((30, 3))
    table = rc.DecisionTable(np.r_[X, X + 1e-6], [0, 1] * 30, groups=[*range(30)] * 2)
    assert module.auto_radius(table) == pytest.approx(neighborhood.auto_radius(X), rel=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_the_complementary_search_among_idle_attributes(seed):
    rng = np.random.default_rng(seed)
    cells = np.zeros((14, 24))
    cells[:, rng.choice(24, 4, replace=False)] = rng.integers(0, 4, (14, 4))
    table = rc.DecisionTable(cells, rng.integers(0, 2, 14))
    options = {"radius": 0.7, "measure": "complementary"}
    expected = rc.reference.neighborhood.reduct(table, **options)
    assert rc.neighborhood.reduct(table, **options).order == expected.order


def test_the_automatic_radius_of_a_long_table():
    from scipy.spatial import cKDTree

    X = np.random.default_rng(0).random((60_000, 2)) ** 3
    nearest = cKDTree(X).query(X, [2], p=1)[0]
    assert rc.neighborhood.auto_radius(X, scale=False) == pytest.approx(np.median(nearest) / 4)
