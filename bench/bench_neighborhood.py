import functools

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist, pdist
from sklearn.neighbors import NearestNeighbors

import roughcore as rc
from roughcore import neighborhood

RADIUS = 0.15
REACH = RADIUS + 1e-12


def scaled(table):
    X = table.to_frame().iloc[:, :-1].to_numpy(float)
    return (X - X.min(axis=0)) / np.ptp(X, axis=0), np.unique(table.y, return_inverse=True)[1]


def sample(table, n_rows):
    frame = table.to_frame().sample(n_rows, random_state=0)
    return rc.DecisionTable(frame, table.decision)


def race(compare, work, X, share, target, peers):
    """All neighborhoods at the radius that takes this share of the pairs."""
    radius = np.quantile(pdist(X[:: len(X) // 2000], "cityblock"), share) + 1e-9
    matrix = compare.ours(
        work, lambda: neighborhood.neighborhoods(X, radius=radius, scale=False), target
    )
    counts = {
        "cKDTree": lambda: (
            len(X) + 2 * len(cKDTree(X).query_pairs(radius, p=1, output_type="ndarray"))
        ),
        "scikit-learn": lambda: (
            NearestNeighbors(algorithm="brute", p=1).fit(X).radius_neighbors_graph(X, radius).nnz
        ),
        "pdist": lambda: len(X) + 2 * len(np.flatnonzero(pdist(X, "cityblock") <= radius)),
    }
    for peer in peers:
        assert compare.peer(peer, counts[peer], budget=0.5) == matrix.nnz


@pytest.mark.parametrize(
    ("n_rows", "width", "target"),
    [(20_000, 4, 4), (20_000, 16, 15), (20_000, 64, 15)]
    + [(2_000, width, 4) for width in (1, 2, 4, 16, 64, 512)],
)
def test_uniform_points(compare, n_rows, width, target):
    X = np.random.default_rng(0).random((n_rows, width))
    # From 16 attributes up the tree is slower than brute force.
    peers = ["scikit-learn"] + ["cKDTree"] * (width <= 4) + ["pdist"] * (n_rows <= 2_000)
    race(compare, f"neighborhoods, {n_rows:,} x {width}", X, 0.005, target, peers)


@pytest.mark.parametrize(
    ("name", "share"), [("magic", 0.005), ("satimage", 0.005), ("satimage", 0.3)]
)
def test_clustered_points(compare, find, name, share):
    X, _ = scaled(rc.read_table(find(name)))
    work = f"neighborhoods, {name}, {share:.1%} of pairs"
    race(compare, work, X, share, None, ["cKDTree", "scikit-learn"])


def test_a_million_points(compare):
    X = np.random.default_rng(0).random((1_000_000, 3))
    race(compare, "neighborhoods, 1,000,000 x 3, 30 each", X, 30e-6, 3, ["cKDTree"])


def numpy_dependency_reduct(X, y):
    """Keeps the pairs of different classes that are still in range: several GB on magic."""
    columns = np.ascontiguousarray(X.T)

    def conflicting_pairs(axes):
        found = []
        for label in range(y.max()):
            own, others = np.flatnonzero(y == label), np.flatnonzero(y > label)
            for rows in np.array_split(own, len(own) // 256 + 1):
                distances = cdist(X[rows][:, axes], X[others][:, axes], "cityblock")
                i, j = np.nonzero(distances <= REACH)
                found.append((rows[i], others[j], distances[i, j]))
        return [np.concatenate(part) for part in zip(*found, strict=True)]

    def narrowed(pairs, axis):
        first, second, distances = pairs
        distances = distances + np.abs(columns[axis][first] - columns[axis][second])
        near = distances <= REACH
        return first[near], second[near], distances[near]

    def uncertain(pairs):
        mask = np.zeros(len(X), bool)
        mask[pairs[0]] = mask[pairs[1]] = True
        return mask

    region = ~uncertain(conflicting_pairs(range(len(columns))))
    chosen, pairs = [], None
    while pairs is None or uncertain(pairs)[region].any():
        best = None
        for axis in sorted({*range(len(columns))} - {*chosen}):
            left = narrowed(pairs, axis) if chosen else conflicting_pairs([axis])
            loss = uncertain(left)[region].sum(), region[left[0]].sum() + region[left[1]].sum()
            if best is None or loss < best[0]:
                best = loss, axis, left
        _, axis, pairs = best
        chosen.append(axis)
    for axis in chosen[-2::-1]:
        rest = [other for other in chosen if other != axis]
        if not uncertain(conflicting_pairs(rest))[region].any():
            chosen = rest
    return chosen


def numpy_complementary_reduct(X, y):
    n, everything = len(X), frozenset(range(X.shape[1]))
    members = np.packbits(y == np.unique(y)[:, None], axis=1)

    @functools.cache
    def nmi(axes):
        Z = X[:, sorted(axes)]
        blocks = np.array_split(Z, n // 256 + 1)
        bits = [np.packbits(cdist(block, Z, "cityblock") <= REACH, axis=1) for block in blocks]
        distinct = np.array([*{row.tobytes(): row for block in bits for row in block}.values()])
        a = np.bitwise_count(distinct[:, None] & members).sum(axis=2, dtype=np.int64)
        return int((a * (n - a.sum(axis=1, keepdims=True) - np.bincount(y) + a)).sum())

    chosen = frozenset(c for c in everything if nmi(everything - {c}) < nmi(everything))
    while (nmi(chosen) if chosen else 0) < nmi(everything):
        chosen |= {max(sorted(everything - chosen), key=lambda c: nmi(chosen | {c}))}
    before = None
    while chosen != before:
        before = chosen
        for c in sorted(before):
            if len(chosen) > 1 and nmi(chosen - {c}) >= nmi(chosen):
                chosen -= {c}
    return chosen


@pytest.mark.parametrize(
    ("measure", "n_rows", "peer"),
    [
        ("dependency", 19_020, numpy_dependency_reduct),
        ("complementary", 8_000, numpy_complementary_reduct),
    ],
)
def test_reducts_of_magic(compare, find, measure, n_rows, peer):
    table = sample(rc.read_table(find("magic")), n_rows)
    work = f"neighborhood reduct, {measure}, magic, {n_rows:,} rows"
    found = compare.ours(
        work, lambda: neighborhood.reduct(table, radius=RADIUS, measure=measure), 30
    )
    X, y = scaled(table)
    expected = compare.peer("NumPy", lambda: peer(X, y), most=1)
    assert np.flatnonzero(found.support).tolist() == sorted(expected)


@pytest.mark.parametrize("measure", ["dependency", "complementary"])
def test_dense_reducts_of_shuttle(compare, find, measure):
    table = rc.read_table(find("shuttle"))
    work = f"neighborhood reduct, {measure}, shuttle, radius {RADIUS} (target: under 300 MB)"
    assert compare.ours(work, lambda: neighborhood.reduct(table, radius=RADIUS, measure=measure))
    assert (compare.row.megabytes or 0) < 300


@pytest.mark.parametrize("name", ["wine", "wdbc", "satimage", "shuttle", "golub"])
def test_default_reducts(compare, find, name):
    table = rc.read_table(find(name))
    found = compare.ours(f"neighborhood reduct, {name}", lambda: neighborhood.reduct(table))
    if name == "wine":
        assert (
            compare.reference(lambda: rc.reference.neighborhood.reduct(table)).order == found.order
        )


def test_a_sweep_shares_work(compare, find):
    table, radii = rc.read_table(find("satimage")), np.linspace(0.2, 2, 10)
    work = "measures at 10 radii, satimage"
    sweep = compare.ours(work, lambda: neighborhood.radius_sweep(table, radii=radii))
    measure = functools.partial(neighborhood.complementary_measures, table)
    apart = compare.peer("a call each", lambda: [measure(radius=radius) for radius in radii])
    assert sweep.complementary == apart


def test_a_chain_shares_work(compare, find):
    table = rc.read_table(find("satimage"))
    work = "measures along 36 attributes, satimage"
    chain = compare.ours(work, lambda: neighborhood.attribute_chain(table, radius=1))
    measure = functools.partial(neighborhood.complementary_measures, table, radius=1)
    apart = compare.peer("a call each", lambda: [measure(range(k + 1)) for k in range(36)])
    assert chain.complementary == apart
