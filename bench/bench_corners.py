"""Each public function on inputs that nothing was tuned to, at one size and at ten times that.

`pytest bench/bench_corners.py` prints the worst figures of each row; -k picks rows, and -vv shows
every kind of input. To time another function, add a line to `CASES`.
"""

import contextlib
import functools
import io
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from bench_balls import numpy_balls, numpy_positive_region
from bench_comparison import shaped_tree
from conftest import best_time
from genieclust import compare_partitions as genieclust
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.preprocessing import KBinsDiscretizer
from threadpoolctl import ThreadpoolController

import roughcore as rc
from roughcore import (
    balls,
    classical,
    dendrograms,
    estimators,
    neighborhood,
    partitions,
    ranking,
    rules,
)
from roughcore.cli import app

SHORTEST_RATED = 20e-6
SHORTEST_THREADED = 0.1
LONGEST_PEER = 0.05
"""A peer that takes longer on the small input is not run on the large one."""

WORDS = np.array(["AA", "AB", "BB", "no call"], dtype=object)
FOLDER = tempfile.TemporaryDirectory()


class Data:
    """Cells and classes, and what functions take in their place. None of this is timed."""

    def __init__(self, X, y):
        self.X, self.y = X, y

    @functools.cached_property
    def table(self):
        return rc.DecisionTable(self.X, self.y)

    @functools.cached_property
    def frame(self):
        return pd.DataFrame(self.X).add_prefix("x")

    @functools.cached_property
    def path(self):
        path = Path(FOLDER.name, f"{id(self)}.csv")
        self.frame.round(4).assign(y=self.y).to_csv(path, index=False)
        return str(path)

    @functools.cached_property
    def points(self):
        """Scaled, and with no gaps, for the peers that need this."""
        numbers = self.frame.astype(float).fillna(0).to_numpy()
        return (numbers - numbers.min(axis=0)) / np.ptp(numbers, axis=0)

    @functools.cached_property
    def balls(self):
        return balls.granular_balls(self.table)

    @functools.cached_property
    def symbols(self):
        return rc.discretize(self.table)

    @property
    def halves(self):
        return np.array_split(np.arange(self.X.shape[1]), 2)


def tables(kind, times, rng):
    shapes = {"tiny": (20 * times, 4), "tall": (40_000 * times, 3), "wide": (100, 500 * times)}
    n, width = shapes.get(kind, (30_000 * times, 2) if "symbols" in kind else (5000 * times, 8))
    X = rng.normal(size=(n, width))
    y = np.where(rng.random(n) < 0.1, rng.integers(0, 3, n), np.digitize(X[:, :2].sum(1), [-1, 1]))
    match kind:
        case "1,000 classes":
            y = (X[:, 0].argsort().argsort() * 1000 // n + y) % 1000
        case "100,000 symbols":
            names = np.array([f"s{i}" for i in range(n // 3)], dtype=object)
            X = pd.DataFrame({0: names[rng.integers(0, n // 3, n)], 1: X[:, 1]})
        case "duplicates":
            rows = np.where(rng.random(n) < 0.95, rng.integers(0, 50, n), np.arange(n))
            X = X[rows]
        case "missing":
            X[rng.random(X.shape) < 0.9] = np.nan
        case "float32":
            X = X.astype(np.float32)
        case "Fortran order":
            X = np.asfortranarray(X)
        case "strided":
            X = X.repeat(2, axis=0).repeat(2, axis=1)[::2, ::2]
        case "integers":
            X = np.digitize(X, [-1, 0, 1])
        case "strings":
            X = WORDS[np.digitize(X, [-1, 0, 1])]
    return Data(X, y)


def shorter_tables(kind, times, rng):
    """For neighborhoods, whose pairs can grow with the square of the rows."""
    data = tables(kind, times, rng)
    n = len(data.y) // {"tiny": 1, "wide": 1, "1,000 classes": 2}.get(kind, 4)
    return Data(data.X[:n], data.y[:n])


def with_rules(kind, times, rng):
    data = tables(kind, times, rng)
    return rules.induce(data.symbols), data.X


def labelings(kind, times, rng):
    n = (20 if kind == "tiny" else 300_000 if kind == "tall" else 30_000) * times
    n_clusters = {"1,000 classes": 1000, "100,000 symbols": n // 3}.get(kind, 5)
    first, other = rng.integers(0, n_clusters, (2, n))
    both = np.array([first, np.where(rng.random(n) < 0.5, first, other)])
    forms = {
        "duplicates": lambda: both * (rng.random(n) < 0.01),
        "float32": lambda: both.astype(np.float32),
        "strided": lambda: np.asfortranarray(both),
        "strings": lambda: np.array([*WORDS, "other"], dtype=object)[both],
        "lists": both.tolist,
    }
    return tuple(forms.get(kind, lambda: both)())


def trees(kind, times, rng):
    n = (5 if kind == "tiny" else 300 if kind in ("clustered", "duplicates") else 5000) * times
    if kind in ("balanced", "chained"):
        return shaped_tree(n, kind, 0), shaped_tree(n, kind, 1)
    if kind == "one of each":
        return shaped_tree(n, "balanced", 0), shaped_tree(n, "chained", 1)
    points = rng.normal(size=(n, 5))[rng.integers(0, 20, n) if kind == "duplicates" else ...]
    return hierarchy.linkage(points, "complete"), hierarchy.linkage(points[:, :4], "ward")


def sizes(kind, times, rng):
    return {"tiny": 6, "tall": 20_000}[kind] * times


def inputs(make, *kinds):
    return {kind: functools.partial(_made, make, kind) for kind in kinds}


@functools.cache
def _made(make, kind, times):
    return make(kind, times, np.random.default_rng(0))


def only(kinds, *names):
    return {name: kinds[name] for name in names}


NUMBERS = inputs(
    tables, "tiny", "tall", "wide", "1,000 classes", "duplicates", "missing", "float32"
)
SCALABLE = NUMBERS | inputs(tables, "strings")
TABLES = SCALABLE | inputs(tables, "100,000 symbols", "integers")
ARRAYS = TABLES | inputs(tables, "Fortran order", "strided")
LABELS = inputs(labelings, "tiny", "tall", "1,000 classes", "100,000 symbols", "duplicates")
LABELS |= inputs(labelings, "float32", "strided", "strings", "lists")
SMALL_TREES = inputs(trees, "tiny", "clustered", "duplicates")
TREES = SMALL_TREES | inputs(trees, "balanced", "chained", "one of each")
SIZES = inputs(sizes, "tiny", "tall")


class Case(NamedTuple):
    kinds: dict[str, Callable]
    call: Callable
    peers: dict[str, Callable] = {}  # noqa: RUF012
    """A peer that cannot take a kind of input raises ValueError or TypeError."""


def describe(path):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        app(["describe", path], standalone_mode=False)


def on_table(kinds, function, peers={}, **options):  # noqa: B006
    return Case(kinds, lambda data: function(data.table, **options), peers)


def on_pair(kinds, function, peers={}, **options):  # noqa: B006
    spread = {name: lambda pair, peer=peer: peer(*pair) for name, peer in peers.items()}
    return Case(kinds, lambda pair: function(*pair, **options), spread)


def bins(strategy, n_bins=4):
    options = {"encode": "ordinal", "strategy": strategy, "quantile_method": "linear"}
    return {"scikit-learn": lambda d: KBinsDiscretizer(n_bins, **options).fit_transform(d.X)}


def label_index(name, genieclust_name=None, **options):
    peers = {"scikit-learn": functools.partial(getattr(metrics.cluster, name), **options)}
    if genieclust_name:
        peers["genieclust"] = getattr(genieclust, genieclust_name)
    kinds = LABELS.copy()
    if "adjusted_mutual" in name:  # the peers would take hours
        del kinds["100,000 symbols"], kinds["1,000 classes"]
    return on_pair(kinds, getattr(partitions, name), peers, **options)


def on_symbols(function, **options):
    return Case(TABLES, lambda data: function(data.symbols, **options))


def on_few_symbols(function, **options):
    """For exact searches, whose answer grows exponentially with the attributes."""
    kinds = {kind: make for kind, make in TABLES.items() if kind != "wide"}
    return Case(kinds, lambda data: function(data.symbols, **options))


def fitted(estimator, method):
    return Case(TABLES, lambda d: getattr(estimator.fit(d.frame, d.y), method)(d.frame))


SHORTER = inputs(shorter_tables, *TABLES)
SMALL_RADIUS = {"radius": 0.05}

FACTORIZE = {"pandas": lambda d: [pd.factorize(cells, sort=True) for _, cells in d.frame.items()]}
READ_CSV = {"pandas": lambda d: pd.read_csv(d.path)}
SPLIT = {"NumPy": lambda d: numpy_balls(d.points, d.y, np.arange(len(d.y)))}

CASES = {
    "DecisionTable": Case(ARRAYS, lambda d: rc.DecisionTable(d.X, d.y), FACTORIZE),
    "DecisionTable frame": Case(TABLES, lambda d: rc.DecisionTable(d.frame, d.y), FACTORIZE),
    "DecisionTable nominal": Case(
        ARRAYS, lambda d: rc.DecisionTable(d.X, d.y, nominal="all"), FACTORIZE
    ),
    "DecisionTable take": Case(TABLES, lambda d: d.table.take(slice(0, None, 2))),
    "DecisionTable to_frame": on_table(TABLES, rc.DecisionTable.to_frame),
    "DecisionTable repr": on_table(TABLES, repr),
    "read_table": Case(TABLES, lambda d: rc.read_table(d.path), READ_CSV),
    "read_table nominal": Case(TABLES, lambda d: rc.read_table(d.path, nominal="all"), READ_CSV),
    "describe": Case(TABLES, lambda d: describe(d.path)),
    "discretize": on_table(NUMBERS, rc.discretize, bins("quantile")),
    "discretize 100 bins": on_table(NUMBERS, rc.discretize, bins("quantile", 100), n_bins=100),
    "discretize equal_width": on_table(
        NUMBERS, rc.discretize, bins("uniform"), method="equal_width"
    ),
    **{
        f"discretize {method}": on_table(NUMBERS, rc.discretize, method=method)
        for method in ("mdl", "chimerge", "max_discernibility")
    },
    "balls granular_balls": on_table(SCALABLE, balls.granular_balls, SPLIT),
    **{
        f"balls granular_balls {option}": on_table(
            SCALABLE, balls.granular_balls, **{option: value}
        )
        for option, value in [
            ("k", "classes"),
            ("min_radius", 0.05),
            ("min_size", 2),
            ("remove_overlaps", True),
        ]
    },
    "balls sample": on_table(SCALABLE, balls.sample),
    "balls nearest": Case(
        SCALABLE,
        lambda d: d.balls.nearest(d.table),
        {"SciPy": lambda d: (cdist(d.points, d.balls.centers) - d.balls.radii).argmin(axis=1)},
    ),
    "balls positive_region": on_table(
        SCALABLE, balls.positive_region, {"NumPy": lambda d: numpy_positive_region(d.points, d.y)}
    ),
    "balls dependency assigned": on_table(SCALABLE, balls.dependency, membership="assigned"),
    "balls upper_approximation": on_table(SCALABLE, balls.upper_approximation, concept=1),
    "balls granulation_reduct": Case(
        SCALABLE, lambda d: balls.granulation_reduct(d.table, d.halves)
    ),
    "balls inclusion_degree": Case(SCALABLE, lambda d: balls.inclusion_degree(d.table, d.halves)),
    "balls reduct": on_table(SCALABLE, balls.reduct),
    # The other pair indices differ from these by a formula on four numbers.
    "partitions adjusted_rand": label_index("adjusted_rand_score", "adjusted_rand_score"),
    "partitions pair_confusion_matrix": label_index("pair_confusion_matrix"),
    "partitions mutual_info": label_index("mutual_info_score", "mi_score"),
    "partitions normalized_mutual_info": label_index(
        "normalized_mutual_info_score", average_method="max"
    ),
    "partitions adjusted_mutual_info": label_index(
        "adjusted_mutual_info_score", "adjusted_mi_score"
    ),
    "partitions scores": on_pair(LABELS, partitions.scores),
    "partitions sampled_rand": on_pair(LABELS, partitions.sampled_rand_score),
    **{
        f"partitions score_matrix {index}": Case(
            LABELS, lambda pair, index=index: partitions.score_matrix(pair * 3, index=index)
        )
        for index in ("adjusted_rand", "adjusted_mutual_info")
    },
    "dendrograms Dendrogram": Case(TREES, lambda pair: dendrograms.Dendrogram(pair[0])),
    **{
        f"dendrograms {name}": on_pair(TREES, getattr(dendrograms, name))
        for name in (
            "layer_similarity",
            "layer_scores",
            "bakers_gamma",
            "robinson_foulds",
            "entanglement",
            "untangle",
        )
    },
    "dendrograms layer_similarity height": on_pair(
        TREES, dendrograms.layer_similarity, measure="rogers_tanimoto", cut="height"
    ),
    "dendrograms layer_similarity best_matching": on_pair(
        SMALL_TREES, dendrograms.layer_similarity, best_matching=True
    ),
    "dendrograms cophenetic_correlation": on_pair(
        SMALL_TREES,
        dendrograms.cophenetic_correlation,
        {"SciPy": lambda *pair: np.corrcoef(*map(hierarchy.cophenet, pair))},
    ),
    **{
        f"dendrograms permutation_test {name}": on_pair(
            TREES, dendrograms.permutation_test, statistic=name, n_resamples=19
        )
        for name in ("layer_similarity", "bakers_gamma", "robinson_foulds")
    },
    "dendrograms compare_subset": Case(
        only(TABLES, "tiny", "tall", "wide", "missing", "strings"),
        lambda d: dendrograms.compare_subset(
            d.table, d.halves[0], n_random_subsets=19, n_resamples=99
        ),
    ),
    "dendrograms distance_distribution": Case(SIZES, dendrograms.distance_distribution),
    **{
        f"classical {name}": on_symbols(getattr(classical, name))
        for name in (
            "positive_region",
            "blocks",
            "shannon_measures",
            "core",
            "greedy_reduct",
            "bireduct",
        )
    },
    "classical upper_approximation any": on_symbols(
        classical.upper_approximation, concept=1, missing="any"
    ),
    "classical greedy_reduct distribution": on_symbols(
        classical.greedy_reduct, measure="entropy", preserve="distribution"
    ),
    "classical greedy_reduct any": on_symbols(classical.greedy_reduct, missing="any"),
    "classical all_reducts": on_few_symbols(classical.all_reducts),
    "classical all_reducts any": on_few_symbols(
        classical.all_reducts, missing="any", preserve="generalized_decision"
    ),
    "classical shortest_reducts": on_few_symbols(classical.shortest_reducts, preserve="ordinary"),
    "classical discernibility_clauses": on_few_symbols(classical.discernibility_clauses),
    "classical bireduct_ensemble": on_symbols(classical.bireduct_ensemble, n_members=20),
    "classical reduct_ensemble": on_symbols(classical.reduct_ensemble, n_members=20),
    **{
        f"neighborhood {name}": on_table(SHORTER, getattr(neighborhood, name), **SMALL_RADIUS)
        for name in (
            "positive_region",
            "complementary_measures",
            "attribute_chain",
            "inner_significance",
            "fuzzy_dependency",
        )
    },
    "neighborhood attribute_chain wide radius": on_table(
        only(TABLES, "wide"), neighborhood.attribute_chain, radius=30
    ),
    "neighborhood radius_sweep": on_table(
        SHORTER, neighborhood.radius_sweep, radii=[0.01, 0.05], metric="euclidean"
    ),
    "neighborhood auto_radius": on_table(SHORTER, neighborhood.auto_radius, metric="chebyshev"),
    "neighborhood reduct": on_table(SHORTER, neighborhood.reduct),
    "neighborhood reduct precision": on_table(SHORTER, neighborhood.reduct, precision=0.8),
    **{
        f"neighborhood reduct {measure}": on_table(SHORTER, neighborhood.reduct, measure=measure)
        for measure in ("entropy", "complementary")
    },
    "neighborhood fuzzy_reduct": on_table(SHORTER, neighborhood.fuzzy_reduct),
    "ranking mcfs": on_table(TABLES, ranking.mcfs, n_subsets=40, cutoff=None),
    "ranking mcfs contrast": on_table(
        TABLES, ranking.mcfs, n_subsets=20, cutoff="contrast", balance=True
    ),
    "ranking random_reducts": on_table(
        TABLES, ranking.random_reducts, n_subsets=200, n_permutations=19
    ),
    "ranking random_reducts chimerge": on_table(
        TABLES, ranking.random_reducts, n_subsets=20, discretization="chimerge", cutoff=None
    ),
    "rules induce": on_symbols(rules.induce),
    "rules induce reduct": on_symbols(rules.induce, method="reduct", kind="certain"),
    "rules predict": Case(inputs(with_rules, *TABLES), lambda p: p[0].predict(p[1])),
    "select": on_table(TABLES, rc.select, n_folds=2),
    "estimators ReductSelector": fitted(estimators.ReductSelector(max_features=2), "transform"),
    "estimators Discretizer": fitted(estimators.Discretizer(), "transform"),
}


class Figures(NamedTuple):
    kind: str
    small: float
    large: float
    gain: float | None
    """From the second thread, on the large input."""
    ratios: list[tuple[float, str]]


def seconds(call, argument, n_threads=2, controller=ThreadpoolController()):  # noqa: B008
    with controller.limit(limits=n_threads), warnings.catch_warnings(action="ignore"):
        first = best_time(lambda: call(argument), most=1)[1]  # it may also prepare the input
        return first if first > 2 else best_time(lambda: call(argument), budget=0.05)[1]


def measure(case, kind):
    arguments = [case.kinds[kind](times) for times in (1, 10)]
    small, large = (seconds(case.call, argument) for argument in arguments)
    alone = seconds(case.call, arguments[1], 1) if large > SHORTEST_THREADED / 2 else 0
    ratios = []
    for name, peer in case.peers.items():
        for argument, ours in zip(arguments, (small, large), strict=True):
            try:
                theirs = seconds(peer, argument)
            except (ValueError, TypeError, MemoryError):
                break
            ratios += [(theirs / ours, name)] * (ours >= SHORTEST_RATED)
            if theirs > LONGEST_PEER:
                break
    return Figures(
        kind, small, large, alone / large if alone >= SHORTEST_THREADED else None, ratios
    )


def worst(name, found):
    def cell(pick, figures):
        return "{:.1f}x, {}".format(*pick(figures)) if figures else ""

    cells = [
        name,
        "{:.3g} ms, {}".format(*max((1e3 * f.large, f.kind) for f in found)),
        cell(max, [(f.large / f.small, f.kind) for f in found]),
        cell(min, [(ratio, f"{peer}, {f.kind}") for f in found for ratio, peer in f.ratios]),
        cell(min, [(f.gain, f.kind) for f in found if f.gain]),
    ]
    return f"| {' | '.join(cells)} |"


@pytest.fixture(scope="module")
def lines(pytestconfig):
    found = ["", "| function | longest | growth | ratio to a peer | second thread |"]
    found.append("| --- " * 5 + "|")
    yield found
    with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        print("\n".join(found))


@pytest.mark.parametrize("name", CASES, ids=lambda name: name.replace(" ", "-"))
def test_corners(name, lines, pytestconfig):
    found = [measure(CASES[name], kind) for kind in CASES[name].kinds]
    lines.append(worst(name, found))
    if pytestconfig.get_verbosity() > 0:
        lines += [worst("", [figures]) for figures in found]
