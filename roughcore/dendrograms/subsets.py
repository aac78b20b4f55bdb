"""Did keeping only some attributes change the structure of the data?"""

from dataclasses import dataclass

import numpy as np

from roughcore._common.arguments import check_choice, check_count, random_generator, seed_from
from roughcore._common.progress import Progress, reporting
from roughcore._common.threads import map_threads, resolve_threads
from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import counted
from roughcore.dendrograms.dendrogram import Dendrogram, match
from roughcore.dendrograms.significance import PermutationTest, against, permutation_test
from roughcore.dendrograms.statistics import evaluator
from roughcore.table.decision_table import DecisionTable, check_table
from roughcore.table.scaling import Ranges, stack_numbers

LINKAGES = ("average", "complete", "single", "ward", "weighted")
MAX_ROWS = 20_000
BATCH_CELLS = 2**20


@dataclass(frozen=True, repr=False, eq=False)
class SubsetComparison:
    """The trees of all attributes and of a subset, over the table's `rows`."""

    attributes: list[Name]
    rows: Array
    full_tree: Dendrogram
    subset_tree: Dendrogram
    against_chance: PermutationTest
    against_random_subsets: PermutationTest
    """A small p-value says that few subsets of this size keep the structure as well."""
    n_table_rows: int

    @property
    def similarity(self) -> float:
        return self.against_chance.statistic

    def __repr__(self) -> str:
        sampled = f" sampled from {self.n_table_rows:,}" * (len(self.rows) < self.n_table_rows)
        lines = [
            f"Trees of {len(self.rows):,} rows{sampled}, "
            f"on all attributes and on {len(self.attributes):,}",
            f"  {'similarity':<22}{self.similarity:.3f}",
        ]
        for noun, test in (
            ("shuffle", self.against_chance),
            ("random subset", self.against_random_subsets),
        ):
            null = test.null_distribution
            lines.append(
                f"  {counted(len(null), noun):<22}{null.mean():.3f} on average, "
                f"p = {test.pvalue:.3g}"
            )
        return "\n".join(lines)


def compare_subset(
    table: DecisionTable,
    attributes: Attributes,
    *,
    linkage: str = "average",
    statistic: str = "layer_similarity",
    measure: str = "hamming",
    n_random_subsets: int = 99,
    n_resamples: int = 999,
    max_rows: int = 1000,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: Progress = False,
) -> SubsetComparison:
    """Cluster the rows on all attributes and on these, and say how alike the two trees are.

    Distance is Euclidean. Numbers are scaled from 0 to 1, with the median for a missing one, and
    two different symbols are 1 apart. Tied merges count as one layer (``cut="height"``).

    Parameters
    ----------
    linkage : {"average", "complete", "single", "ward", "weighted"}
        SciPy's method of clustering.
    statistic, measure, n_resamples
        As in `permutation_test`.
    n_random_subsets : int
        How many random subsets of the same size to compare with.
    max_rows : int
        Clustering is quadratic, so a longer table is sampled. At most 20,000.
    """
    from scipy.cluster import hierarchy

    check_table(table)
    check_choice("linkage", linkage, LINKAGES)
    n_random_subsets = check_count("n_random_subsets", n_random_subsets, least=1)
    n_rows = min(check_count("max_rows", max_rows, least=3), table.n_rows)
    chosen, rng = sorted(table._find(attributes)), random_generator(random_state)
    if not chosen or not 3 <= n_rows <= MAX_ROWS:
        raise ValueError(
            f"comparing trees needs an attribute and from 3 to {MAX_ROWS:,} rows; "
            f"got {len(chosen)} and {n_rows:,}"
        )
    n_threads = resolve_threads(n_threads)
    rows = np.sort(rng.choice(table.n_rows, n_rows, replace=False))
    is_nominal = np.array(table.kinds) == "nominal"
    cells = _coordinates(table, rows, is_nominal)

    def tree_of(subset: Array) -> Dendrogram:
        distances = _distances(cells[:, subset], is_nominal[subset])
        return Dendrogram(hierarchy.linkage(distances, linkage))  # type: ignore[arg-type]

    def likeness(subset: Array) -> float:
        trees = match(full, tree_of(np.sort(subset)))
        return float(evaluator(statistic, trees, measure, "height", 1)(trees.matching())[0])

    full, reduced = tree_of(np.arange(table.n_attributes)), tree_of(np.array(chosen))
    subsets = [
        rng.choice(table.n_attributes, len(chosen), replace=False) for _ in range(n_random_subsets)
    ]
    null = list[float]()
    with reporting(progress) as report:
        chance = permutation_test(
            full,
            reduced,
            statistic=statistic,
            measure=measure,
            cut="height",
            n_resamples=n_resamples,
            random_state=seed_from(rng),
            n_threads=n_threads,
            progress=report,
        )
        for start in range(0, len(subsets), 4 * n_threads):
            null += map_threads(likeness, subsets[start : start + 4 * n_threads], n_threads)
            report("random subsets", len(null), len(subsets))
    random = against(np.array(null), chance.statistic, statistic)
    names = [table._columns[position].name for position in chosen]
    return SubsetComparison(names, rows, full, reduced, chance, random, table.n_rows)


def _coordinates(table: DecisionTable, rows: Array, is_nominal: Array) -> Array:
    """A few columns at a time, so that a long table is never copied whole."""
    cells, step = np.empty((len(rows), table.n_attributes)), BATCH_CELLS // table.n_rows + 1
    for start in range(0, table.n_attributes, step):
        part = slice(start, start + step)
        columns, nominal = table._columns[part], is_nominal[part, None]
        values = stack_numbers(columns, table.n_rows)
        ranges, sampled = Ranges.of(values, [column.name for column in columns]), values[:, rows]
        for j in np.flatnonzero(np.isnan(sampled).any(axis=1)):
            known = values[j][~np.isnan(values[j])]
            sampled[j, np.isnan(sampled[j])] = np.median(known) if len(known) else 0
        scaled = (sampled - ranges.lows[:, None]) / ranges.divisors[:, None]
        cells[:, part] = np.where(nominal, sampled, scaled).T
    return cells


def _distances(cells: Array, is_nominal: Array) -> Array:
    from scipy.spatial.distance import pdist

    squares: Array = pdist(np.compress(~is_nominal, cells, axis=1), "sqeuclidean")
    if is_nominal.any():
        differing = pdist(np.compress(is_nominal, cells, axis=1), "hamming")
        differing *= is_nominal.sum()
        squares += np.rint(differing, out=differing)
    return np.sqrt(squares, out=squares)
