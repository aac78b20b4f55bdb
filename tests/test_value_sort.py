"""The sort under discretization, on columns long enough for several levels of buckets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import THREADS, generators

from roughcore._kernels.value_sort import sort_at_quantiles, sort_columns

SPREADS = {
    "normal": lambda x: x,
    "ties": lambda x: np.round(3 * x),
    "some ties": lambda x: np.round(x, 2),
    "mostly zeros of both signs": lambda x: x * (np.abs(x) > 1.5),
    "all exponents": lambda x: np.sign(x) * np.exp(700 * np.sin(1e3 * x)),
    "a range that overflows": lambda x: np.tanh(x) * 1.7e308,
    "subnormal": lambda x: np.round(20 * x) * 5e-324,
    "neighboring doubles": lambda x: 1 + np.round(50 * x) * 2.0**-52,
    "descending": lambda x: -np.sort(x),
}


@st.composite
def columns(draw):
    rng, n = draw(generators()), draw(st.sampled_from([1, 2, 16, 17, 100, 900, 8000]))
    values = SPREADS[draw(st.sampled_from(list(SPREADS)))](rng.normal(size=(3, n)))
    values[rng.random(values.shape) < draw(st.sampled_from([0, 0, 0.3, 1]))] = np.nan
    return values


@given(columns(), THREADS)
def test_columns_are_sorted_as_by_a_stable_sort(values, n_threads):
    expected, found = values.argsort(kind="stable"), values.copy()
    np.testing.assert_array_equal(sort_columns(found, n_threads), expected)
    np.testing.assert_array_equal(found, np.sort(values))


@pytest.mark.parametrize("n_bins", [2, 4, 37, 65_535])
@given(columns(), THREADS)
def test_quantiles_and_their_neighbors_are_in_place(n_bins, values, n_threads):
    expected = np.sort(values)
    sort_at_quantiles(values, n_bins, n_threads)
    np.testing.assert_array_equal(np.sort(values), expected)
    for found, ordered in zip(values, expected, strict=True):
        n = np.count_nonzero(ordered == ordered)
        assert np.isnan(found[n:]).all()
        quantiles = ordered[np.unique(np.arange(1, n_bins) * n // n_bins)] if n else []
        lows, highs = (ordered[:n].searchsorted(quantiles, side) for side in ("left", "right"))
        places = np.concatenate([lows - 1, lows, highs - 1, highs]).clip(0, max(n - 1, 0))
        np.testing.assert_array_equal(found[places], ordered[places])
        np.testing.assert_array_equal(np.maximum.accumulate(found)[places], ordered[places])
