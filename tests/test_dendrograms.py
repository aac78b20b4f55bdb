import itertools
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.cluster import hierarchy
from sklearn.cluster import AgglomerativeClustering
from tables import generators

import roughcore as rc
from roughcore import dendrograms
from roughcore.dendrograms import Dendrogram
from roughcore.reference import dendrograms as reference

METHODS = ["single", "complete", "average", "ward", "centroid"]
CUTS = st.sampled_from(["merges", "height"])


def clustered(rng, n, method="average", digits=9):
    return hierarchy.linkage(rng.normal(size=(n, 2)).round(digits), method)


def chain(order):
    n = len(order)
    return np.column_stack(
        [[order[0], *range(n, 2 * n - 2)], order[1:], range(1, n), range(2, n + 1)]
    )


@st.composite
def tree_pairs(draw, most=30):
    rng = draw(generators())
    n = rng.integers(2, most)
    return [
        chain(rng.permutation(n))
        if rng.random() < 0.2
        else clustered(rng, n, rng.choice(METHODS), rng.choice([0, 9]))
        for _ in range(2)
    ]


@given(
    tree_pairs(),
    st.sampled_from(
        ["hamming", "rogers_tanimoto", "fowlkes_mallows", "adjusted_rand", "rand", "wallace"]
    ),
    CUTS | st.just([1.0, 0.0, 2.5]),
    st.booleans(),
)
def test_layers_equal_the_reference(trees, index, cut, best_matching):
    is_measure = index in ("hamming", "rogers_tanimoto")
    options = {"cut": cut, "best_matching": best_matching and is_measure}
    found, expected = (
        m.layer_scores(*trees, index=index, **options) for m in (dendrograms, reference)
    )
    assert_array_equal(found.n_clusters, expected.n_clusters)
    assert_array_equal(found.n_clusters_second, expected.n_clusters_second)
    assert_allclose(found.scores, expected.scores, atol=1e-12)
    for aggregate in ("mean", "min") * is_measure:
        options |= {"measure": index, "aggregate": aggregate}
        assert_allclose(*(m.layer_similarity(*trees, **options) for m in (dendrograms, reference)))


@given(tree_pairs(), CUTS)
def test_statistics_equal_the_reference(trees, cut):
    for name, options in [
        ("bakers_gamma", {"cut": cut}),
        ("robinson_foulds", {"cut": cut}),
        ("cophenetic_correlation", {}),
        ("entanglement", {}),
        ("entanglement", {"power": 1}),
    ]:
        assert_allclose(
            *(getattr(m, name)(*trees, **options) for m in (dendrograms, reference)), atol=1e-10
        )


@pytest.mark.parametrize(
    "methods", [("single", "ward"), ("average", "average"), ("single", "single")]
)
def test_large_trees_equal_scipy_and_single_layers(methods):
    rng = np.random.default_rng(0)
    a, b = (clustered(rng, 1500, method) for method in methods)
    expected = np.corrcoef(hierarchy.cophenet(a), hierarchy.cophenet(b))[0, 1]
    found = [dendrograms.cophenetic_correlation(a, b, n_threads=n) for n in (1, 3)]
    assert found[0] == found[1] == pytest.approx(expected, abs=1e-12)
    rand, alike = (
        dendrograms.layer_scores(a, b, index=i).scores for i in ("rand", "rogers_tanimoto")
    )
    for k in (2, 9, 40, 200, 900):
        first, second = (hierarchy.fcluster(tree, k, "maxclust") for tree in (a, b))
        assert rand[k - 1] == pytest.approx(rc.partitions.rand_score(first, second), abs=1e-14)
        in_first, in_second = first[:, None] == first, second[:, None] == second
        shares = (in_first & in_second).sum(axis=1) / (in_first | in_second).sum(axis=1)
        assert alike[k - 1] == pytest.approx(shares.mean(), abs=1e-12)


def test_trees_that_are_split_among_threads_equal_scipy():
    rng = np.random.default_rng(0)
    a, b = clustered(rng, 4200, "single"), chain(rng.permutation(4200)).astype(float)
    expected = stats.pearsonr(hierarchy.cophenet(a), hierarchy.cophenet(b)).statistic
    for trees in ((a, b), (b, a)):
        options = {"statistic": "cophenetic_correlation", "n_resamples": 3}
        one, three = (dendrograms.permutation_test(*trees, n_threads=n, **options) for n in (1, 3))
        assert one.statistic == three.statistic == pytest.approx(expected, abs=1e-12)
        assert_array_equal(one.null_distribution, three.null_distribution)


def test_the_null_moments_are_those_of_all_permutations():
    rng = np.random.default_rng(3)
    a, b = clustered(rng, 6), clustered(rng, 6, "single")
    named = Dendrogram(a, names=range(6))
    everything = [
        dendrograms.layer_scores(named, Dendrogram(b, names=p)).scores
        for p in itertools.permutations(range(6))
    ]
    found = dendrograms.layer_scores(a, b)
    assert_allclose(found.null_mean, np.mean(everything, axis=0), atol=1e-12)
    assert_allclose(found.null_variance, np.var(everything, axis=0), atol=1e-12)
    assert pickle.loads(pickle.dumps(found)).to_frame()["n_clusters"].tolist() == [1, 2, 3, 4, 5, 6]


@given(tree_pairs(most=60))
def test_untangling_only_rotates_and_never_tangles(trees):
    rotated = dendrograms.untangle(*trees, n_threads=1)
    assert dendrograms.entanglement(*rotated) <= dendrograms.entanglement(*trees) + 1e-12
    for before, after, again in zip(
        trees, rotated, dendrograms.untangle(*trees, n_threads=3), strict=True
    ):
        assert_array_equal(np.sort(before[:, :2]), np.sort(after[:, :2]))
        assert_array_equal(before[:, 2:], after[:, 2:])
        assert_array_equal(after, again)


@pytest.mark.parametrize("seed", range(4))
def test_untangling_small_trees_is_optimal(seed):
    rng = np.random.default_rng(seed)

    def rotations(tree):
        for flips in itertools.product([False, True], repeat=len(tree)):
            turned = np.where(np.array(flips)[:, None], tree[:, [1, 0, 2, 3]], tree)
            yield np.argsort(hierarchy.leaves_list(turned))

    a, b = clustered(rng, 8), clustered(rng, 8)
    gaps = np.array(list(rotations(a)))[:, None] - np.array(list(rotations(b)))
    least = (np.abs(gaps) ** 1.5).sum(axis=2).min() / (np.abs(np.arange(-7, 8, 2)) ** 1.5).sum()
    assert dendrograms.entanglement(*dendrograms.untangle(a, b)) == pytest.approx(least)


@pytest.mark.parametrize("name", ["mtcars", "usarrests", "sonar"])
def test_the_values_of_dendextend(shared, name):
    expected = json.loads((shared / "expected" / "dendrograms" / f"{name}.json").read_text())
    a, b, at = expected["a"], expected["b"], np.array(expected["k"]) - 1
    layers = dendrograms.layer_scores(a, b)
    found = {
        "k": layers.n_clusters[at],
        "fowlkes_mallows": layers.scores[at],
        "fowlkes_mallows_mean": layers.null_mean[at],
        "fowlkes_mallows_variance": layers.null_variance[at],
        "adjusted_rand": dendrograms.layer_scores(a, b, index="adjusted_rand").scores[at],
        "bakers_gamma": dendrograms.bakers_gamma(a, b),
        "cophenetic_correlation": dendrograms.cophenetic_correlation(a, b),
        "robinson_foulds": dendrograms.robinson_foulds(a, b),
        "layer_similarity_hamming": dendrograms.layer_similarity(a, b),
        "layer_similarity_rogers_tanimoto": dendrograms.layer_similarity(
            a, b, measure="rogers_tanimoto"
        ),
    }
    for key in expected.keys() - {"n", "methods", "a", "b", "entanglement_step2side"}:
        assert_allclose(found[key], expected[key], atol=1e-12, err_msg=key)
    if "entanglement_step2side" in expected:
        assert (
            dendrograms.entanglement(*dendrograms.untangle(a, b))
            <= expected["entanglement_step2side"]
        )


@pytest.mark.parametrize(
    "statistic", ["layer_similarity", "bakers_gamma", "cophenetic_correlation"]
)
def test_pvalues_of_unrelated_trees_are_uniform(statistic):
    rng = np.random.default_rng(0)
    pvalues = [
        dendrograms.permutation_test(
            clustered(rng, 25),
            clustered(rng, 25),
            statistic=statistic,
            n_resamples=99,
            random_state=rng,
        ).pvalue
        for _ in range(300)
    ]
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01


@pytest.mark.parametrize("statistic", dendrograms.statistics.STATISTICS)
def test_related_trees_are_significant_at_any_thread_count(statistic):
    points = np.random.default_rng(0).normal(size=(400, 3))
    a, b = hierarchy.linkage(points, "average"), hierarchy.linkage(points, "complete")
    one, three = (
        dendrograms.permutation_test(a, b, statistic=statistic, n_threads=n) for n in (1, 3)
    )
    assert (one.statistic, one.pvalue) == (getattr(dendrograms, statistic)(a, b), 0.001)
    assert_array_equal(one.null_distribution, three.null_distribution)


def test_the_published_table_of_quantiles():
    published = {
        3: [1, 1, 1, 2, 2, 2],
        5: [2, 2, 2, 3, 3, 4],
        15: [5, 5, 6, 7, 8, 9],
        30: [10, 11, 12, 13, 14, 16],
        45: [16, 16, 17, 19, 20, 22],
        60: [21, 22, 23, 25, 26, 29],
    }
    for n_clusters, n_equal in ((None, 30), (5, 25)):
        table = dendrograms.quantile_table(published, n_clusters=n_clusters)
        gaps = table.mul(table.index, axis=0).round().to_numpy() - list(published.values())
        assert (np.count_nonzero(gaps == 0), np.abs(gaps).max()) == (n_equal, 1)
    assert dendrograms.quantile_table([30], measure="rogers_tanimoto").loc[30, 0.9] == 26 / 43


def test_the_distribution_equals_enumeration():
    p, expected = np.array([0.1, 0.5, 0.3, 1.0, 0.8]), np.zeros(6)
    for both in itertools.product([0, 1], repeat=10):
        first, second = np.reshape(both, (2, 5))
        expected[(first != second).sum()] += np.where(both, np.tile(p, 2), 1 - np.tile(p, 2)).prod()
    found = dendrograms.distance_distribution(5, probabilities=p)
    assert_allclose(found.pmf, expected, atol=1e-15)
    assert found.cdf(0.4) == pytest.approx(expected[:3].sum())


def test_a_subset_is_judged_against_chance_and_against_other_subsets():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 4, 150)
    signal = np.eye(4)[labels] + rng.normal(0, 0.03, (150, 4))
    table = rc.DecisionTable(np.hstack([signal, rng.normal(size=(150, 12))]), labels)
    options = {"statistic": "cophenetic_correlation", "n_resamples": 99, "max_rows": 100}
    good, bad = (dendrograms.compare_subset(table, at, **options) for at in (range(4), range(4, 8)))
    assert good.against_chance.pvalue == good.against_random_subsets.pvalue == 0.01
    assert bad.against_random_subsets.pvalue > 0.5
    assert "100 rows sampled from 150" in repr(pickle.loads(pickle.dumps(good)))
    mixed = rc.DecisionTable(
        {"word": list("aabbc") * 2, "v": [0.1, None, *np.arange(8) / 3]}, labels[:10]
    )
    assert dendrograms.compare_subset(mixed, None).similarity == 1


def test_models_of_scikit_learn():
    points = np.random.default_rng(0).normal(size=(30, 2))
    tree = hierarchy.linkage(points, "ward")
    assert dendrograms.layer_similarity(AgglomerativeClustering().fit(points), tree) == 1
    with_heights = AgglomerativeClustering(compute_distances=True).fit(points)
    assert dendrograms.cophenetic_correlation(with_heights, tree) == pytest.approx(1)
    with pytest.raises(ValueError, match="compute_distances=True"):
        dendrograms.cophenetic_correlation(AgglomerativeClustering().fit(points), tree)
    with pytest.raises(ValueError, match="give a fitted"):
        Dendrogram(AgglomerativeClustering())


def test_newick_comments_and_quotes():
    tree = Dendrogram("(('it''s':[&r=1]1.0,'b [x]':[&r=2]1.0):[&r=1]1.0,c:2.0[it's]);")
    assert (tree.names, tree.linkage[:, 2].tolist()) == (["it's", "b [x]", "c"], [1, 2])


@pytest.mark.parametrize("module", [dendrograms, rc.reference.dendrograms])
def test_the_order_of_newick_children_does_not_matter(module):
    first, second = "((a:1,b:1):1,(c:1,d:1):1);", "((c:1,d:1):1,(a:1,b:1):1);"
    assert module.layer_similarity(first, second) == pytest.approx(1)
    assert module.bakers_gamma(first, second) == pytest.approx(1)
    assert module.robinson_foulds("(a,b,c,d);", "(d,c,b,a);") == 0


def test_newick(tmp_path):
    text = "[a comment](('x y':1,b:1)0.9:2,\n(c:2,d:2,e:2):1);"
    (tmp_path / "tree.nwk").write_text(text, encoding="utf-16")
    tree = pickle.loads(pickle.dumps(Dendrogram(tmp_path / "tree.nwk")))
    assert tree.leaves == ["x y", "b", "c", "d", "e"]
    assert tree.linkage[:, 2].tolist() == [1, 2, 2, 3]
    other = "((e:2,d:2,c:2):1,(b:1,'x y':1):2);"
    assert dendrograms.cophenetic_correlation(text, other) == pytest.approx(1)
    assert (
        dendrograms.robinson_foulds(text, other, cut="merges"),
        dendrograms.robinson_foulds(text, other, cut="height"),
    ) == (2, 0)
    assert (
        dendrograms.layer_similarity(text, other, cut="merges")
        < dendrograms.layer_similarity(text, other, cut="height")
        == 1
    )
    assert dendrograms.robinson_foulds("((2,0),1);", chain([0, 2, 1])) == 0


def test_deep_trees_need_no_recursion():
    n = 20_000
    tree = Dendrogram("(" * (n - 1) + "0" + "".join(f",{leaf})" for leaf in range(1, n)) + ";")
    assert dendrograms.layer_similarity(tree, chain(range(n))) == 1
    assert dendrograms.bakers_gamma(tree, chain(range(n))) == pytest.approx(1)


GOOD = [[0, 1, 1, 2], [2, 3, 2, 3]]


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ([[0, 1, 1]], "has 4 columns"),
        (np.empty((0, 4)), "has 4 columns"),
        ([[0, 3, 1, 2], [1, 2, 2, 3]], "row 0 .* does not exist at that point"),
        ([[0, -1, 1, 2], [2, 3, 2, 3]], "row 0 .* does not exist"),
        ([[0, 0.5, 1, 2], [2, 3, 2, 3]], "row 0 .* does not exist"),
        ([[0, 1, 1, 2], [1, 3, 2, 3]], "merged twice"),
        ([[0, 1, np.nan, 2], [2, 3, 2, 3]], "not finite"),
        ([[0, 1, -1, 2], [2, 3, 2, 3]], "negative height"),
        ([[0, 1, 1, 2], [2, 3, 2, 4]], "row 1 .* wrong number of leaves"),
        (chain(range(4)), "A has 3 and B has 4"),
        ("((a,b),c);", "only one tree has names"),
        ("((a,b),c", "malformed or truncated"),
        ("((a,),c);", "a name for each"),
        ("((a b,d),c);", "has a space"),
        ("((5'UTR,3'UTR),c);", "a space or a quote"),
        ("((a:1,b:1):5,(c:3,d:3));", "1 of the Newick tree's 6 branches"),
        ("(a,b);\n(a,b);", "holds 2 trees"),
    ],
)
def test_bad_trees_are_named(tree, message):
    with pytest.raises(ValueError, match=message):
        dendrograms.layer_similarity(GOOD, tree)


def test_leaves_that_do_not_match_are_named():
    with pytest.raises(ValueError, match="only in A: 'c'; only in B: 'd'"):
        dendrograms.bakers_gamma("((a,b),c);", "((a,b),d);")
    with pytest.raises(ValueError, match="repeated in B: 'a'"):
        dendrograms.bakers_gamma("((a,b),c);", "((a,b),a);")
