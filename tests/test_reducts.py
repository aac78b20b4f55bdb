import itertools
import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import MEANINGS, THREADS, random_table, symbolic_tables

import roughcore as rc
from roughcore import classical
from roughcore.classical import known_clauses, masks, search
from roughcore.reference import classical as reference

MEASURES = ["gini", "entropy", "dependency", "johnson", "complementary"]

# Small tables would always be scanned whole. These settings send them down the other paths.
STRATEGIES = st.sampled_from(
    [
        {"PAIR_WORK": 0},
        {"PAIR_WORK": 10**9},
        {"PAIR_WORK": 10**9, "MAX_RETRIES": 0},
        {"PAIR_WORK": 10**9, "FEW_GUESSES": 1, "SAMPLE_SIZE": 1},
        {"PAIR_WORK": 20_000, "MAX_RETRIES": 1, "SAMPLE_SIZE": 1},
        {"PAIR_WORK": 10**9, "MAX_RETRIES": 0, "MAX_DEPTH": 2},
    ]
)
GAPS = st.sampled_from([(1, 10**9), (1, 0), (0, 0)])


@pytest.mark.kernel
@given(symbolic_tables(max_attributes=9), MEANINGS, THREADS, STRATEGIES, GAPS, st.integers(0, 5))
def test_exact_searches_equal_the_reference(table, meaning, n_threads, strategy, gaps, max_size):
    most_missing, walk_work = gaps
    expected = reference.all_reducts(table, **meaning)
    options = meaning | {"n_threads": n_threads}
    with (
        mock.patch.multiple(search, MOST_MISSING=most_missing, **strategy),
        mock.patch.object(known_clauses, "WALK_WORK", walk_work),
    ):
        assert list(classical.all_reducts(table, **options)) == expected
        assert classical.count_reducts(table, **options) == len(expected)
        assert sorted(classical.iter_reducts(table, **options)) == sorted(expected)
        shortest = [reduct for reduct in expected if len(reduct) == len(expected[0])]
        assert list(classical.shortest_reducts(table, **options)) == shortest
        bounded = [reduct for reduct in expected if len(reduct) <= max_size]
        assert list(classical.all_reducts(table, max_size=max_size, **options)) == bounded
        clauses = classical.discernibility_clauses(table, **options)
    assert list(clauses) == reference.discernibility_clauses(table, **meaning)
    assert classical.core(table, **options) == reference.core(table, **meaning)


@pytest.mark.kernel
@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([66, 130, 260]), THREADS, STRATEGIES)
def test_many_varied_attributes_equal_the_reference(seed, n_attributes, n_threads, strategy):
    table = random_table(8, n_attributes, 2, seed=seed)
    clauses = [set(table._find(clause)) for clause in reference.discernibility_clauses(table)]
    # Sets of up to two attributes, straight from the definition.
    ones = [a for a in range(n_attributes) if all(a in clause for clause in clauses)]
    others = [a for a in range(n_attributes) if a not in ones]
    twos = [
        p for p in itertools.combinations(others, 2) if not any(c.isdisjoint(p) for c in clauses)
    ]
    expected = [[f"x{a}" for a in reduct] for reduct in [*zip(ones), *twos]] if clauses else [[]]
    with mock.patch.multiple(search, **strategy):
        assert classical.all_reducts(table, max_size=2, n_threads=n_threads) == expected


@pytest.mark.kernel
@given(symbolic_tables(), MEANINGS)
def test_the_matrix_equals_the_reference(table, meaning):
    matrix = classical.discernibility_matrix(table, **meaning)
    expected = reference.discernibility_matrix(table, **meaning)
    assert len(matrix) == len(matrix.to_frame()) == len(expected)
    for i, j in itertools.combinations_with_replacement(range(len(table)), 2):
        assert matrix[i, j] == matrix[j, i] == expected.get((i, j), [])


@pytest.mark.kernel
@given(
    symbolic_tables(max_rows=24, widths=(0, 0, 40)) | symbolic_tables(max_rows=110, widths=[0]),
    MEANINGS,
    st.sampled_from(MEASURES),
    st.sampled_from([0, 0, 0.1, 0.5]),
    THREADS,
)
def test_greedy_equals_the_reference(table, meaning, measure, epsilon, n_threads):
    options = meaning | {"measure": measure}
    if epsilon:
        options |= {"epsilon": epsilon, "preserve": "positive_region"}
    found = classical.greedy_reduct(table, n_threads=n_threads, **options)
    assert found == reference.greedy_reduct(table, **options)
    assert epsilon or reference.is_reduct(table, found, **meaning)


@pytest.mark.kernel
@pytest.mark.parametrize("measure", MEASURES[:4])
def test_greedy_on_columns_with_many_symbols_equals_the_reference(measure):
    rng = np.random.default_rng(0)
    cells = np.column_stack([rng.integers(0, n, 330) for n in (3, 2000, 4, 1500)])
    table = rc.DecisionTable(cells, rng.integers(0, 3, 330), nominal="all")
    options = {"measure": measure, "epsilon": 0.01}
    assert classical.greedy_reduct(table, **options) == reference.greedy_reduct(table, **options)


@given(symbolic_tables(widths=[0], max_attributes=4), MEANINGS)
def test_reducts_preserve_what_they_say(table, meaning):
    """Checks the reference's clauses against the definitions that they were derived from."""
    missing, labels = meaning["missing"], table.y

    def preserved(attributes):
        granules = reference.approximations.granules(table, attributes, missing)
        counts = np.array([np.bincount(labels[list(g)], minlength=4) for g in granules])
        return {
            "positive_region": np.count_nonzero(counts, axis=1) == 1,
            "generalized_decision": counts > 0,
            "distribution": (counts / counts.sum(axis=1, keepdims=True)).round(9),
            "ordinary": counts.sum(axis=1) - counts[np.arange(len(labels)), labels],
        }[meaning["preserve"]].tolist()

    names, whole = table.attributes, preserved(None)
    sets = [list(s) for n in range(len(names) + 1) for s in itertools.combinations(names, n)]
    enough = [s for s in sets if preserved(s) == whole]
    minimal = [s for s in enough if not any(set(other) < set(s) for other in enough)]
    assert classical.all_reducts(table, **meaning) == minimal
    assert [s for s in sets if classical.is_reduct(table, s, **meaning)] == minimal


@pytest.mark.kernel
@pytest.mark.parametrize("shape", [(3000, 15, 3), (6000, 22, 2), (2500, 9, 12), (250, 21, 3)])
def test_large_searches_agree_across_strategies_and_threads(shape):
    table = random_table(*shape)
    with mock.patch.object(search, "PAIR_WORK", 0):
        expected = classical.all_reducts(table, n_threads=1)
        clauses = classical.discernibility_clauses(table, n_threads=1)
    assert all(
        classical.is_reduct(table, reduct) for reduct in expected[:: len(expected) // 20 + 1]
    )
    assert list(expected) == sorted(expected, key=lambda r: (len(r), table._find(r)))
    with mock.patch.object(search, "PAIR_WORK", 8), mock.patch.object(masks, "QUICK", 2):
        assert classical.all_reducts(table, n_threads=3) == expected
        assert classical.discernibility_clauses(table, n_threads=3) == clauses
        shortest = classical.shortest_reducts(table, n_threads=3)
    assert shortest == expected[: expected.length_counts[len(expected[0])]]
    assert list(classical.iter_reducts(table, n_threads=1)) == list(
        classical.iter_reducts(table, n_threads=3)
    )


@pytest.mark.kernel
@pytest.mark.parametrize("preserve", ["positive_region", "generalized_decision", "ordinary"])
@pytest.mark.parametrize(("share", "most_copies"), [(0.01, 8), (0.04, 1), (0.2, 8)])
def test_overlapping_blocks_give_what_all_pairs_do(preserve, share, most_copies):
    rng = np.random.default_rng(2)
    cells = rng.integers(0, 6, (1500, 12)).astype(float)
    labels = (cells[:, :2].sum(axis=1) + (rng.random(1500) < 0.1)) % 3
    cells[:, 1:][rng.random((1500, 11)) < share] = np.nan
    table = rc.DecisionTable(cells, labels.astype(int), nominal="all")
    found = []
    for pair_work in (0, 30):
        with (
            mock.patch.multiple(search, PAIR_WORK=pair_work, MOST_MISSING=1),
            mock.patch("roughcore.classical.symbolic.MOST_COPIES", most_copies),
        ):
            searches = classical.all_reducts, classical.discernibility_clauses
            found.append([each(table, preserve=preserve, missing="any") for each in searches])
    assert found[0] == found[1]


@pytest.mark.kernel
@pytest.mark.parametrize("missing", ["value", "any"])
@pytest.mark.parametrize("measure", MEASURES[:4])
def test_large_greedy_searches_agree_across_threads(measure, missing):
    rng = np.random.default_rng(1)
    cells = rng.integers(0, 3, (4000, 40)).astype(float)
    cells[rng.random(cells.shape) < 0.01] = np.nan
    table = rc.DecisionTable(cells, rng.integers(0, 70, len(cells)))
    one, three = (
        classical.greedy_reduct(table, measure=measure, missing=missing, n_threads=n)
        for n in (1, 3)
    )
    assert one == three
    assert classical.positive_region(table, one, missing=missing).all()
    assert not any(
        classical.positive_region(table, set(one) - {a}, missing=missing).all() for a in one
    )


def paired_columns(n_pairs):
    """Each row but the first differs from it in one pair of twin columns: 2^n_pairs reducts."""
    cells = np.vstack([np.zeros(2 * n_pairs), np.repeat(np.eye(n_pairs), 2, axis=1)])
    return rc.DecisionTable(cells, [0] + [1] * n_pairs)


def test_the_limit_is_exact_and_names_the_alternatives():
    table = paired_columns(10)
    assert len(classical.all_reducts(table, limit=1024)) == 1024
    alternatives = "max_size.*shortest_reducts.*greedy_reduct.*iter_reducts.*count_reducts"
    with pytest.raises(classical.TooManyReductsError, match=f"more than 1,023.*{alternatives}"):
        classical.all_reducts(table, limit=1023)
    with pytest.raises(classical.TooManyReductsError, match="shortest reducts"):
        classical.shortest_reducts(table, limit=1023)


def test_the_quick_refusal_never_refuses_wrongly():
    table = random_table(2500, 22, 4)
    n_reducts = classical.count_reducts(table)
    assert len(classical.all_reducts(table, limit=n_reducts)) == n_reducts
    with mock.patch.object(search.ReductSearch, "rounds", side_effect=AssertionError):  # noqa: SIM117
        with pytest.raises(classical.TooManyReductsError):
            classical.all_reducts(table, limit=500)


def test_a_sparse_table_is_refused_without_a_search():
    rng = np.random.default_rng(0)
    table = rc.DecisionTable(rng.random((500, 300)) < 0.03, rng.integers(0, 2, 500))
    no_search = mock.patch.object(search.ReductSearch, "rounds", side_effect=AssertionError)
    with no_search, pytest.raises(classical.TooManyReductsError):
        classical.all_reducts(table)


def test_astronomically_many_long_reducts_can_be_streamed():
    table = paired_columns(300)
    some = list(itertools.islice(classical.iter_reducts(table), 50))
    assert len({tuple(reduct) for reduct in some}) == 50
    assert all(len(reduct) == 300 for reduct in some)
    assert classical.is_reduct(table, some[-1])


def test_quadratic_memory_is_refused():
    with pytest.raises(ValueError, match="discernibility_clauses"):
        classical.discernibility_matrix(random_table(40_000, 3, 50))
    with (
        mock.patch.object(known_clauses, "MAX_BYTES", 1000),
        pytest.raises(ValueError, match="greedy_reduct"),
    ):
        classical.count_reducts(random_table(200, 30, 4))


def test_results(examples):
    zoo = rc.read_table(examples / "zoo.csv")
    reducts = classical.all_reducts(zoo)
    assert reducts.length_counts == {5: 7, 6: 18, 7: 8}
    assert reducts[0] == ["Eggs", "Milk", "Aquatic", "Toothed", "Legs"]
    assert reducts[-1] == list(reducts)[32]
    assert reducts[3:30:9] == list(reducts)[3:30:9]
    assert reducts.to_frame().sum().to_dict() == reducts.attribute_counts
    assert [a for a, n in reducts.attribute_counts.items() if n == 33] == classical.core(zoo)
    assert repr(reducts).startswith("33 reducts of 5 to 7 of the 16 attributes")
    assert pickle.loads(pickle.dumps(reducts)) == reducts
    with pytest.raises(IndexError):
        reducts[33]

    selection = classical.greedy_reduct(zoo)
    assert (
        list(selection)
        == selection.selected
        == list(zoo.to_frame().columns[:-1][selection.support])
    )
    assert selection.order[:2] == ["Aquatic", "Legs"]
    assert pickle.loads(pickle.dumps(selection)) == selection


def test_progress_is_reported(examples):
    zoo, calls = rc.read_table(examples / "zoo.csv"), []
    classical.all_reducts(zoo, progress=lambda *call: calls.append(call))
    assert calls[-1] == ("reducts found", 33, None)


def test_continuous_columns_are_refused_with_both_remedies(examples):
    with pytest.raises(ValueError, match=r"continuous: 'c1', 'c2'.*discretize.*nominal="):
        classical.core(rc.read_table(examples / "wine.csv"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "gain"}, "measure must be one of"),
        ({"epsilon": 1.5}, "epsilon must be between 0 and 1"),
        ({"epsilon": float("nan")}, "epsilon must be between"),
        ({"epsilon": 0.1, "preserve": "ordinary"}, "leave out preserve"),
        ({"preserve": "distribution", "missing": "any"}, "not defined for missing='any'"),
        ({"missing": "drop"}, "missing must be one of"),
        ({"n_threads": 0}, "n_threads must be at least 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        classical.greedy_reduct(random_table(5, 3, 2), **options)
