from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from tables import THREADS, subsets, symbolic_tables

import roughcore as rc
from roughcore import classical
from roughcore.reference import classical as reference

MISSING = st.sampled_from(["value", "any"])


@pytest.mark.kernel
@given(symbolic_tables(), MISSING, THREADS, st.data())
def test_regions_equal_the_reference(table, missing, n_threads, data):
    attributes = data.draw(subsets(table))
    rows = st.lists(st.booleans(), min_size=len(table), max_size=len(table))
    concept = data.draw(st.sampled_from(list(table.classes)) | rows)
    for name, arguments in [
        ("positive_region", [attributes]),
        ("boundary_region", [attributes]),
        ("dependency", [attributes]),
        ("lower_approximation", [concept, attributes]),
        ("upper_approximation", [concept, attributes]),
    ]:
        assert_array_equal(
            getattr(classical, name)(table, *arguments, missing=missing, n_threads=n_threads),
            getattr(reference, name)(table, *arguments, missing=missing),
        )
    assert_array_equal(classical.blocks(table, attributes), reference.blocks(table, attributes))


@given(
    symbolic_tables(widths=[0]), MISSING, st.sampled_from(["optimistic", "pessimistic"]), st.data()
)
def test_multigranulation_equals_the_reference(table, missing, strategy, data):
    granulations = data.draw(st.lists(subsets(table), min_size=1, max_size=3))
    for name, arguments in [
        ("positive_region", [granulations]),
        ("lower_approximation", [table.classes[0], granulations]),
        ("upper_approximation", [table.classes[0], granulations]),
    ]:
        fast, slow = (getattr(m, f"multigranulation_{name}") for m in (classical, reference))
        options = {"strategy": strategy, "missing": missing}
        assert_array_equal(fast(table, *arguments, **options), slow(table, *arguments, **options))


@given(symbolic_tables(), st.sampled_from(["shannon", "gini", "complementary"]), st.data())
def test_measures_equal_the_reference(table, kind, data):
    attributes = data.draw(subsets(table))
    fast, slow = (getattr(m, f"{kind}_measures")(table, attributes) for m in (classical, reference))
    assert_allclose(astuple(fast), astuple(slow), atol=1e-12)


@pytest.mark.kernel
@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize(
    ("n_attributes", "n_values"), [(2, 3), (9, 4), (70, 2), (3, 300), (5, 70_000)]
)
def test_blocks_of_large_tables_equal_those_of_pandas(n_attributes, n_values, n_threads):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, n_values, (90_000, n_attributes))[rng.integers(0, 90_000, 120_000)]
    labels = rng.integers(0, 3, len(cells))
    table = rc.DecisionTable(cells, labels, nominal="all")
    blocks = pd.DataFrame(cells).groupby(list(range(n_attributes)), sort=False).ngroup()
    assert_array_equal(classical.blocks(table, n_threads=n_threads), blocks)
    pure = pd.Series(labels).groupby(blocks).transform("nunique") == 1
    assert_array_equal(classical.positive_region(table, n_threads=n_threads), pure)


def test_bad_arguments_are_named(examples):
    zoo = rc.read_table(examples / "zoo.csv")
    with pytest.raises(ValueError, match="no column is named 'Leg'; did you mean 'Legs'"):
        classical.positive_region(zoo, ["Leg"])
    with pytest.raises(ValueError, match="no class is 'fish'"):
        classical.lower_approximation(zoo, "fish")
    with pytest.raises(ValueError, match="boolean mask of 101 rows"):
        classical.lower_approximation(zoo, [0, 1])
    with pytest.raises(ValueError, match="granulations is empty"):
        classical.multigranulation_positive_region(zoo, [])
    with pytest.raises(ValueError, match="strategy must be one of"):
        classical.multigranulation_positive_region(zoo, [["Legs"]], strategy="hopeful")
    with pytest.raises(TypeError, match="expected a DecisionTable, got DataFrame"):
        classical.positive_region(zoo.to_frame())


@pytest.mark.kernel
@pytest.mark.parametrize("n_symbols", [12_000, 25_000, 60_000])
def test_blocks_of_a_long_table_with_many_symbols(n_symbols):
    """The number of keys decides whether they get a table, or how they are first split."""
    cells = np.random.default_rng(0).integers(0, [n_symbols, 5], (50_000, 2))
    labels = np.append(np.arange(300), np.arange(len(cells) - 300) % 2 * 256)  # two bytes each
    table = rc.DecisionTable(cells, pd.Categorical(labels), nominal="all")
    _, firsts, numbers = np.unique(cells @ [5, 1], return_index=True, return_inverse=True)
    assert np.array_equal(classical.blocks(table, n_threads=2), firsts.argsort().argsort()[numbers])
    pure = pd.Series(labels).groupby(numbers).transform("nunique") == 1
    assert_array_equal(classical.positive_region(table, n_threads=2), pure)
