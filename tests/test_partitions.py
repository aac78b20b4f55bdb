import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics
from tables import THREADS, generators

from roughcore import partitions
from roughcore.reference import partitions as reference

PLAIN = ["rand_score", "adjusted_rand_score", "fowlkes_mallows_score", "mutual_info_score"]
OURS = [
    "pair_counts",
    "rand_distance",
    "symmetric_difference_distance",
    "jaccard_index",
    "wallace_index",
    "variation_of_information",
]
AVERAGED = ["normalized_mutual_info_score", "adjusted_mutual_info_score"]
AVERAGES = st.sampled_from(["arithmetic", "geometric", "min", "max"])


@st.composite
def labelings(draw, sizes=(0, 1, 2, 3, 5, 12, 40)):
    rng, n = draw(generators()), draw(st.sampled_from(sizes))

    def one():
        k = rng.choice([1, 2, 3, 10, 300, 10**6])
        spread = rng.choice([1, 1, 37, 10**12])
        return rng.integers(0, k, n) * spread + rng.choice([0, 1, -5, 10**18, -(2**63)])

    first = one()
    return first, first.copy() if rng.random() < 0.1 else one()


@pytest.mark.kernel
@given(labelings(), AVERAGES)
def test_indices_equal_the_reference(labels, average):
    for name in PLAIN + OURS + AVERAGED:
        options = {"average_method": average} if name in AVERAGED else {}
        expected = getattr(reference, name)(*labels, **options)
        assert getattr(partitions, name)(*labels, **options) == pytest.approx(expected, abs=1e-10)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@given(labelings(), AVERAGES)
def test_indices_equal_scikit_learns(labels, average):
    if not len(labels[0]):
        return
    for name in [*PLAIN, *AVERAGED, "pair_confusion_matrix"]:
        options = {"average_method": average} if name in AVERAGED else {}
        all_distinct = [len(set(side)) == len(side) for side in labels]
        if name.startswith("adjusted_mutual") and sum(all_distinct) >= 2 - (average == "min"):
            continue  # 0 / 0, where scikit-learn returns its rounding errors' ratio
        expected = getattr(metrics.cluster, name)(*labels, **options)
        assert getattr(partitions, name)(*labels, **options) == pytest.approx(expected, abs=1e-10)


@pytest.mark.kernel
@given(labelings(sizes=[5000, 45_000, 110_000]), THREADS, st.sampled_from([None, 3, -3, 10**9]))
def test_long_labelings_equal_their_own_table(labels, n_threads, outlier):
    first = labels[0]
    if outlier:  # where the sample that guesses the range does not look
        first[[20, -20]] = (first.max() if outlier > 0 else first.min()) + np.array(outlier)
    table = sparse.coo_array((np.ones(len(first), int), [pd.factorize(side)[0] for side in labels]))
    found, expected = (
        partitions.scores(*labels, n_threads=n_threads),
        partitions.scores(contingency=table),
    )
    assert (found.pairs, found.n_clusters) == (expected.pairs, expected.n_clusters)
    assert found.to_dict() == pytest.approx(expected.to_dict(), abs=1e-10)
    assert found == partitions.scores(*labels, n_threads=1)


def test_large_clusters_of_equal_sizes():
    first = np.repeat(range(6), [3000, 2500, 3000, 10, 2500, 3000])
    second = np.roll(first, 700)
    expected = metrics.adjusted_mutual_info_score(first, second)
    found = partitions.scores(contingency=metrics.cluster.contingency_matrix(first, second))
    assert found.adjusted_mutual_info == pytest.approx(expected, abs=1e-10)
    assert found.pairs == partitions.pair_counts(first, second)


def test_adjusted_mutual_information_of_many_objects():
    rng = np.random.default_rng(0)
    first = rng.geometric(0.2, 20_000)
    second = np.where(rng.random(len(first)) < 0.5, first, rng.integers(0, 9, len(first)))
    expected = metrics.adjusted_mutual_info_score(first, second)
    assert partitions.adjusted_mutual_info_score(first, second) == pytest.approx(
        expected, abs=1e-10
    )


def test_counts_stay_exact_where_products_overflow():
    k = 10**12
    scores = partitions.scores(contingency=[[k, 0], [0, 3], [1, 0]])
    assert scores.pairs == (math.comb(k, 2) + 3, 0, k, 3 * (k + 1))
    halves = np.arange(400_000) % 2
    assert partitions.adjusted_rand_score(halves, np.sort(halves)) == pytest.approx(
        -1 / 399_998, rel=1e-14
    )


LABELS = np.array([0, 0, 1, 2, 2, 1, 3, 0])
WORDS = np.array(["a", "ab", "cluster one", "cluster two"])


@pytest.mark.parametrize(
    "labels",
    [
        *(LABELS.astype(dtype) for dtype in ("i1", "u2", "u4", "u8", ">i4", "f2", "f8", object)),
        LABELS.tolist(),
        tuple(LABELS / 7),
        [10**30 + int(label) for label in LABELS],
        [2**63 + int(label) if label else -1 for label in LABELS],
        [1, 1, "1", 1.5, 1.5, "1", 10**18 + 1, 1.0],
        np.array([0.0, -0.0, 0.5, 1, 1, 0.5, np.inf, 0]),
        np.repeat(LABELS, 2)[::2],
        LABELS[:, None],
        WORDS[LABELS],
        WORDS[LABELS].astype("S"),
        np.array(list("abcd"))[LABELS],
        WORDS[LABELS].tolist(),
        pd.Series(WORDS[LABELS]),
        pd.Series(LABELS, dtype="Int64"),
        pd.Categorical(LABELS, categories=[9, 3, 2, 1, 0]),
        pl.Series(WORDS[LABELS]),
    ],
)
def test_labels_of_any_type(labels):
    assert partitions.pair_counts(labels, LABELS) == (5, 0, 0, 23)


@pytest.mark.kernel
@given(
    generators(),
    st.sampled_from(["f2", "f4", "f8", ">f8", "i8"]),
    st.sampled_from([1, 3, -1]),
    st.sampled_from([0, 0.5, -7, 2**30, -(2**31), 2**32, 2**60]),
)
def test_floats_and_views_count_as_their_values(rng, dtype, step, odd_one):
    labels, other = rng.integers(0, 4, (2, 1200))
    labels = labels.astype(dtype).repeat(abs(step))[::step]
    with np.errstate(over="ignore"):
        labels[rng.integers(1200)] = odd_one
    codes = np.unique(labels, return_inverse=True)[1]
    assert partitions.pair_counts(labels, other) == partitions.pair_counts(codes, other)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ([0, 1], [0, 1, 2], "same length, but they have 2 and 3"),
        ([0, None], [0, 1], "labels_true has 1 missing label, first at position 1"),
        ([0, 1], np.array([np.nan, 1]), "labels_pred has 1 missing label"),
        (pd.Series(["a", None], dtype="category"), [0, 1], "missing label"),
        (np.eye(2), [0, 1], "one value for each row"),
        (pd.Series([0, 1]), pd.Series([0, 1], index=[1, 0]), "different indexes"),
    ],
)
def test_bad_labels_are_named(first, second, message):
    with pytest.raises(ValueError, match=message):
        partitions.adjusted_rand_score(first, second)


@pytest.mark.parametrize("table", [[1, 2], [[1, -1]], [[0.5]], [[np.nan]], [["a"]]])
def test_bad_tables_are_named(table):
    with pytest.raises(ValueError, match="contingency must"):
        partitions.scores(contingency=table)


@pytest.mark.kernel
@pytest.mark.parametrize("index", partitions.scores([0], [0]).to_dict())
def test_the_matrix_equals_single_comparisons(index):
    rng = np.random.default_rng(0)
    many = [*(rng.integers(0, k, 50) for k in (1, 2, 7, 7, 10**9)), np.arange(50)]
    expected = [[getattr(partitions.scores(a, b), index) for b in many] for a in many]
    for given_as in (many, np.array(many), pd.DataFrame(np.transpose(many))):
        found = partitions.score_matrix(given_as, index=index, n_threads=3)
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_sampled_index_keeps_its_bound():
    first, second = np.random.default_rng(0).integers(0, 3, (2, 30))
    exact = partitions.rand_score(first, second)
    runs = [
        partitions.sampled_rand_score(first, second, n_pairs=2000, random_state=s)
        for s in range(200)
    ]
    assert runs[0].error == pytest.approx(0.03037, abs=1e-5)
    assert np.mean([abs(run.estimate - exact) <= run.error for run in runs]) >= 0.95
    assert np.mean([run.estimate for run in runs]) == pytest.approx(exact, abs=0.003)
