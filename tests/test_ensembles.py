"""Bireducts, and ensembles of reducts and bireducts."""

import itertools
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import PRESERVE, THREADS, generators, random_table, subsets, symbolic_tables
from typer.testing import CliRunner

import roughcore as rc
from roughcore import classical
from roughcore.cli import app
from roughcore.reference import classical as reference

TABLES = symbolic_tables(widths=(0, 0, 0, 12))
SEARCHES = st.fixed_dictionaries(
    {
        "measure": st.sampled_from(
            ["adjusted_gini", "adjusted_gini", "gini", "entropy", "dependency", "johnson"]
        ),
        "epsilon": st.sampled_from([0, 0, 0.1, 0.5]),
        "n_candidates": st.sampled_from([None, 1, 2, 100]),
        "random_state": st.integers(0, 99),
    }
)
ENSEMBLES = [classical.bireduct_ensemble, classical.reduct_ensemble]


@pytest.fixture(scope="module")
def zoo(examples):
    return rc.read_table(examples / "zoo.csv")


def assert_same(fast, slow):
    assert [member.order for member in fast] == [member.order for member in slow.members]
    assert fast.gains == pytest.approx(slow.gains, abs=1e-12)
    assert fast.importances == pytest.approx(slow.importances, abs=1e-12)
    held = [name for member in slow.members for name in member.order]
    assert fast.counts.tolist() == [held.count(name) for name in fast.attributes]


@pytest.mark.kernel
@given(TABLES, SEARCHES, st.sampled_from([None, None, 0, 2]), THREADS)
def test_bireducts_match_the_reference(table, search, max_size, n_threads):
    options = search | {"max_size": max_size, "n_threads": n_threads}
    fast = classical.bireduct_ensemble(table, n_members=5, **options)
    slow = reference.bireduct_ensemble(table, n_members=5, **options)
    assert_same(fast, slow)
    assert [member.rows.tolist() for member in fast] == [member.rows for member in slow.members]
    assert fast.row_coverage == pytest.approx(np.mean([m.rows for m in slow.members], axis=0))
    one = classical.bireduct(table, **options)
    assert (one.order, one.rows.tolist()) == reference.bireduct(table, **options)
    for member in [one, *fast]:
        assert reference.is_bireduct(table, member, member.rows)
        assert classical.is_bireduct(table, member, member.rows)


@pytest.mark.kernel
@given(TABLES, SEARCHES, st.sampled_from(PRESERVE), THREADS)
def test_reduct_ensembles_match_the_reference(table, search, preserve, n_threads):
    options = search | ({} if search["epsilon"] else {"preserve": preserve})
    fast = classical.reduct_ensemble(table, n_members=5, n_threads=n_threads, **options)
    assert_same(fast, reference.reduct_ensemble(table, n_members=5, **options))
    if not search["epsilon"]:
        assert all(reference.is_reduct(table, member, preserve=preserve) for member in fast)


@given(symbolic_tables(max_rows=6, max_attributes=3, widths=(0,)), generators(), st.data())
def test_is_bireduct_matches_the_reference(table, rng, data):
    attributes, rows = data.draw(subsets(table)), rng.random(len(table)) < 0.7
    expected = reference.is_bireduct(table, attributes, rows)
    assert classical.is_bireduct(table, attributes, rows) == expected


@pytest.mark.parametrize(
    "shape", [(400, 4, 300, 40), (150, 150, 2, 2)], ids=["wide codes", "many attributes"]
)
def test_larger_tables_match_the_reference(shape):
    table, options = random_table(*shape), {"n_members": 2, "n_candidates": 1, "epsilon": 0}
    for search in ENSEMBLES:
        assert_same(search(table, **options), getattr(reference, search.__name__)(table, **options))


def test_more_attributes_than_fit_one_key():
    table = rc.DecisionTable(np.eye(151, 150, dtype=int), np.arange(151) == 150)
    for search in ENSEMBLES:
        assert_same(
            search(table, n_members=1, n_candidates=1, epsilon=0),
            getattr(reference, search.__name__)(table, n_members=1, n_candidates=1, epsilon=0),
        )


def test_threads_change_nothing():
    table = random_table(5000, 30, 3)
    assert classical.bireduct(table, n_threads=1) == classical.bireduct(table, n_threads=3)
    one, three = (classical.bireduct_ensemble(table, n_members=9, n_threads=n) for n in (1, 3))
    assert list(one) == list(three)
    assert one.importances.tolist() == three.importances.tolist()


def test_chance_is_the_mean_gain_over_shuffles():
    labels, column = [0, 0, 0, 1, 1, 2], [0, 0, 0, 1, 1, 2]
    shuffled = (
        rc.DecisionTable(np.array([c]).T, labels) for c in set(itertools.permutations(column))
    )
    by_chance = np.mean([classical.gini_measures(t).mutual_information for t in shuffled])
    found = classical.reduct_ensemble(rc.DecisionTable(np.array([column]).T, labels))
    assert found.gains - found.importances == pytest.approx([by_chance])


@pytest.mark.parametrize("search", ENSEMBLES)
def test_importances_find_planted_attributes(search):
    """Three bits vote, a tenth of the labels are wrong, and the noise has up to 20 values."""
    rng = np.random.default_rng(0)
    cells = rng.integers(0, [2, 2, 2, *rng.integers(2, 21, 40)], (1000, 43))
    labels = (cells[:, :3].sum(axis=1) > 1) ^ (rng.random(1000) < 0.1)
    found = search(rc.DecisionTable(cells, labels))
    assert set(found.order[:3]) == {"x0", "x1", "x2"}


def test_exceptions_are_seldom_covered():
    cells = np.random.default_rng(0).integers(0, 2, (400, 4))
    labels = cells[:, 0] ^ (np.arange(400) < 5)
    coverage = classical.bireduct_ensemble(rc.DecisionTable(cells, labels)).row_coverage
    assert coverage[:5].max() < 0.1 < 0.9 < coverage[5:].min()


def test_results(zoo):
    found = classical.bireduct_ensemble(zoo, n_members=20)
    frame, again = found.to_frame(), pickle.loads(pickle.dumps(found))
    assert frame.index.tolist() == found.order
    assert frame["importance"][zoo.attributes].tolist() == again.importances.tolist()
    assert found[-1] == again[19] == found[10:][-1]
    assert found[:5] == [
        type(m)(**vars(m) | {"parameters": found.parameters})
        for m in classical.bireduct_ensemble(zoo, n_members=5)
    ]
    assert repr(found).startswith("20 bireducts, on average of ")
    assert f"decide {found[0].rows.sum()} of 101 rows" in repr(found[0])
    other = classical.bireduct_ensemble(zoo, n_members=20, random_state=1)
    assert other.counts.tolist() != found.counts.tolist()
    with pytest.raises(IndexError, match="no member 20"):
        found[20]
    with pytest.raises(ValueError, match="only an ensemble of bireducts"):
        _ = classical.reduct_ensemble(zoo).row_coverage


def test_a_table_without_attributes(zoo):
    found = classical.bireduct(zoo.select([]))
    assert (found.selected, found.rows.sum()) == ([], 41)
    assert classical.reduct_ensemble(zoo.select([])).to_frame().empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_members": 0}, "n_members must be at least 1"),
        ({"n_members": 10**12}, "n_members must be at most"),
        ({"n_candidates": 0}, "n_candidates must be at least 1"),
        ({"epsilon": 2}, "epsilon must be between"),
        ({"measure": "size"}, "measure must be one of"),
        ({"random_state": -1}, "random_state must be at least 0"),
    ],
)
@pytest.mark.parametrize("search", ENSEMBLES)
def test_bad_options(zoo, search, options, message):
    with pytest.raises(ValueError, match=message):
        search(zoo, **options)


def test_bad_input(zoo, examples):
    with pytest.raises(ValueError, match="continuous"):
        classical.bireduct(rc.read_table(examples / "wine.csv"))
    with pytest.raises(ValueError, match="boolean mask of 101 rows"):
        classical.is_bireduct(zoo, None, [1, 2])
    with pytest.raises(ValueError, match="leave out preserve"):
        classical.reduct_ensemble(zoo, epsilon=0.1, preserve="ordinary")


def test_ctrl_c(python):
    program = """
import signal, threading, numpy, roughcore as rc
rng = numpy.random.default_rng(0)
table = rc.DecisionTable(rng.integers(0, 2, (50_000, 100)), rng.integers(0, 2, 50_000))
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    rc.classical.reduct_ensemble(table, n_members=50_000, n_candidates=100)
except KeyboardInterrupt:
    print("stopped")
"""
    assert python("-c", program).stdout == "stopped\n"


def test_the_command(examples, zoo):
    def run(flags):
        return CliRunner().invoke(app, ["reducts", str(examples / "zoo.csv"), *flags.split()])

    found = classical.bireduct(zoo, epsilon=0.3, random_state=4)
    shown = json.loads(run("--bireduct --epsilon 0.3 --seed 4 --json").stdout)
    assert (shown["selected"], shown["random_state"]) == (found.selected, 4)
    assert shown["exceptions"] == np.flatnonzero(~found.rows).tolist()
    assert "--bireduct does not go with" in run("--bireduct --all").stderr
    assert "--seed goes with --bireduct" in run("--seed 1").stderr
