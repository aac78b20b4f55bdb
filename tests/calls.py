"""One list of calls that reaches every kernel, for the tests of robustness."""

import io
import pickle
from functools import cached_property

import numpy as np

import roughcore as rc
from roughcore import balls, classical, dendrograms, neighborhood, partitions, ranking, rules
from roughcore.ranking import sampling


class Inputs:
    """Noise of a given shape in each form that the calls take, each made when first used."""

    def __init__(self, n_rows, width):
        rng = np.random.default_rng(0)
        self.X = rng.random((n_rows, width))
        self.codes = (3 * self.X).astype(np.int8)
        self.y = rng.integers(0, 2, n_rows)
        self.ids = rng.integers(0, n_rows // 4, n_rows) * 1_000_003

    @cached_property
    def numbers(self):
        return rc.DecisionTable(self.X, self.y)

    @cached_property
    def symbols(self):
        return rc.DecisionTable(self.codes, self.y)

    @cached_property
    def gaps(self):
        return rc.DecisionTable(np.where(self.X % 0.01 < 0.003, np.nan, self.codes), self.y)

    @cached_property
    def more_gaps(self):
        return Inputs(4 * len(self.X), self.X.shape[1]).gaps

    @cached_property
    def few_gaps(self):
        """With so many pairs of rows that an exact search avoids scanning them."""
        more = Inputs(4 * len(self.X), self.X.shape[1])
        cells = np.where(more.X % 0.01 < 0.0002, np.nan, np.floor(15 * more.X))
        return rc.DecisionTable(cells, more.y, nominal="all")

    @cached_property
    def names(self):
        cells = np.column_stack([np.floor(90 * self.X[:, 0]), self.X[:, 1:]])
        return rc.DecisionTable(cells, self.y, nominal=[0])

    @cached_property
    def text(self):
        return self.numbers.to_frame().round(3).assign(y=np.array(["a", "b"])[self.y]).to_csv()

    @cached_property
    def linkages(self):
        """Chains, which are the deepest trees."""
        n = len(self.X)
        chains = np.tile(np.arange(n - 1.0)[:, None] + [n - 1, 0, 1, 2], (2, 1, 1))
        for chain, order in zip(chains, self.X[:, :2].argsort(axis=0).T, strict=True):
            chain[0, 0], chain[:, 1] = order[0], order[1:]
        return chains

    @cached_property
    def trees(self):
        return [dendrograms.Dendrogram(linkage) for linkage in self.linkages]

    @cached_property
    def cuts(self):
        return rc.discretize(self.numbers).cuts

    @cached_property
    def rules(self):
        return rules.induce(self.symbols.take(slice(2000)))

    @cached_property
    def balls(self):
        return balls.granular_balls(self.numbers.take(slice(5000)))

    def complete(self):
        return self._with(name for name in vars(Inputs) if not name.startswith("_"))

    def prepared(self, call):
        """With the forms that this call names."""
        return self._with(vars(Inputs).keys() & call.__code__.co_names)

    def _with(self, names):
        for name in names:
            getattr(self, name)
        return self


def cut(method):
    return lambda d: rc.discretize(d.numbers, method=method).cuts


def near(function, **options):
    return lambda d: function(d.numbers, radius=d.X.shape[1] / 5, **options)


def permuted(statistic):
    return lambda d: dendrograms.permutation_test(
        *d.trees, statistic=statistic, n_resamples=len(d.y) // 20 + 1
    )


def ranked(method, **options):
    return lambda d: method(d.numbers, n_subsets=d.X.size // 100 + 1, cutoff=None, **options).scores


TALL, WIDE, DEEP = (200_000, 40), (500, 400), (200_000, 2)

# Each call, and a shape on which it would take far longer than a test. None for a single pass.
CALLS = {
    "table": (lambda d: rc.DecisionTable(d.X, d.ids)._parts, None),
    "table by columns": (lambda d: rc.DecisionTable(d.codes.T.copy().T, d.y)._parts, None),
    "table of objects": (lambda d: rc.DecisionTable(d.codes.tolist(), d.y)._parts, None),
    "read_table": (lambda d: rc.read_table(io.StringIO(d.text))._parts, None),
    "equal_frequency": (cut("equal_frequency"), None),
    "mdl": (cut("mdl"), None),
    "chimerge": (cut("chimerge"), TALL),
    "max_discernibility": (cut("max_discernibility"), TALL),
    "apply cuts": (lambda d: d.cuts.apply(d.numbers)._columns, None),
    "blocks": (lambda d: classical.blocks(d.symbols), None),
    "few blocks": (lambda d: classical.positive_region(d.symbols, [0, 1]), None),
    "greedy": (lambda d: classical.greedy_reduct(d.symbols), None),
    "tolerance": (lambda d: classical.positive_region(d.gaps, missing="any"), TALL),
    "greedy with gaps": (lambda d: classical.greedy_reduct(d.gaps, missing="any"), TALL),
    "epsilon with gaps": (
        lambda d: classical.greedy_reduct(d.gaps, missing="any", epsilon=0.1),
        TALL,
    ),
    "core with gaps": (lambda d: classical.core(d.gaps, missing="any"), TALL),
    "clauses": (lambda d: classical.discernibility_clauses(d.symbols), (20_000, 60)),
    "clauses with gaps": (lambda d: classical.count_reducts(d.gaps, missing="any"), (20_000, 60)),
    "checked guesses": (lambda d: classical.all_reducts(d.more_gaps, missing="any"), None),
    "guessed clauses": (lambda d: classical.all_reducts(d.few_gaps, missing="any"), (5000, 60)),
    "count_reducts": (lambda d: classical.count_reducts(d.symbols), WIDE),
    "shortest_reducts": (lambda d: classical.shortest_reducts(d.symbols), WIDE),
    "ensemble": (lambda d: classical.bireduct_ensemble(d.symbols, n_members=len(d.y) // 9), TALL),
    "neighborhoods": (lambda d: neighborhood.neighborhoods(d.X, radius=d.X.shape[1] / 8), TALL),
    "class_counts": (near(neighborhood.class_counts), TALL),
    "granules": (near(neighborhood.complementary_measures), TALL),
    "significance": (near(neighborhood.inner_significance), (4_000, 2_000)),
    "neighborhood reduct": (near(neighborhood.reduct), TALL),
    "fuzzy region": (near(neighborhood.fuzzy_positive_region), TALL),
    "fuzzy reduct": (near(neighborhood.fuzzy_reduct), TALL),
    "balls": (lambda d: balls.positive_region(d.numbers), TALL),
    "ball overlaps": (lambda d: balls.granular_balls(d.numbers, remove_overlaps=True).radii, TALL),
    "ball levels": (lambda d: balls.granular_balls(d.names).centers, None),
    "ball reduct": (lambda d: balls.reduct(d.numbers), TALL),
    "ball predictions": (lambda d: d.balls.predict(d.X), TALL),
    "mcfs": (ranked(ranking.mcfs), TALL),
    "random_reducts": (ranked(ranking.random_reducts), TALL),
    "all random_reducts": (ranked(ranking.random_reducts, reducts="all"), WIDE),
    "shuffle": (
        lambda d: sampling.permuted(np.tile(d.y, 2), np.random.default_rng(0)).tolist(),
        None,
    ),
    "induce": (lambda d: rules.induce(d.symbols).support, TALL),
    "rule predictions": (lambda d: d.rules.predict_proba(d.codes), TALL),
    "dense labels": (lambda d: partitions.pair_counts(d.y, d.codes[:, 0]), None),
    "float labels": (lambda d: partitions.pair_counts(d.y / 1, d.ids / 1), None),
    "hashed labels": (lambda d: partitions.scores(d.ids, d.ids[::-1]), None),
    "score_matrix": (lambda d: partitions.score_matrix(d.codes.T), (2000, 4000)),
    "tree": (lambda d: dendrograms.robinson_foulds(*d.linkages), None),
    "tree gaps": (lambda d: d.trees[0]._gap_merges, None),
    "layers": (permuted("layer_similarity"), DEEP),
    "cophenetic": (permuted("cophenetic_correlation"), DEEP),
    "matching": (lambda d: dendrograms.layer_similarity(*d.trees, best_matching=True), (20_000, 2)),
    "untangle": (lambda d: dendrograms.untangle(*d.trees), DEEP),
    "select": (lambda d: rc.select(d.numbers, check=False).selected, TALL),
}


def frozen(result):
    """Bytes that are equal for equal results."""
    pickler = pickle.Pickler(stream := io.BytesIO(), protocol=4)
    pickler.fast = True  # no references to earlier objects, which depend on their identity
    pickler.dump(result)
    return stream.getvalue()
