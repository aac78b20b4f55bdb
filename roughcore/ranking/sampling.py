"""What is drawn at random: subtables, and shuffled decisions. Replicates stay together."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.types import Array
from roughcore._common.wording import quoted
from roughcore._kernels.sampling import Sampler, shuffle_down
from roughcore.table.columns import Column
from roughcore.table.decision_table import DecisionTable

if TYPE_CHECKING:
    from roughcore.ranking.placement import Table

ENOUGH_BALANCED = 6
"""Balancing keeps this many of each class that has them: trees on fewer rows cannot split."""
LEAST_BALANCED = 3
"""It keeps this many even where the rows of a subtable do not allow for them."""
MAX_SUBSETS = 10**9
LONG_DECK = 2048
WORDS_AT_ONCE = 2**16


class Design(NamedTuple):
    """With the seed, everything that decides subset number i."""

    subset_size: int
    max_rows: int
    train_percent: int = 100
    balanced: bool = False

    def sampler(
        self, n_attributes: int, labels: Array, groups: Array | None, seed: int, n_threads: int
    ) -> Sampler:
        strata = labels if groups is None else usual_labels(labels, groups.astype(np.intp))
        rows = by_stratum = np.argsort(strata, kind="stable")
        sizes: Array = np.ones(len(strata), np.int32)
        stratum_sizes = np.bincount(strata)
        if groups is not None:
            numbers = np.empty(len(strata), dtype=groups.dtype)
            numbers[by_stratum] = np.arange(len(strata))
            rows, sizes = np.argsort(numbers[groups], kind="stable"), np.bincount(numbers[groups])
        unit_starts = np.zeros(len(sizes) + 1, np.int32)
        np.cumsum(sizes, out=unit_starts[1:])
        stratum_sizes = stratum_sizes[stratum_sizes > 0]
        n_drawn = n_in_all = min(len(sizes), self.max_rows)
        if self.balanced:
            wanted = max(int(stratum_sizes.min()), ENOUGH_BALANCED)
            n_drawn = max(min(wanted, self.max_rows // len(stratum_sizes)), LEAST_BALANCED)
            n_in_all = int(np.minimum(stratum_sizes, n_drawn).sum())
        rows_per_unit = int(sizes.max())
        if len(labels) > self.max_rows:
            rows_per_unit = min(rows_per_unit, max(self.max_rows // n_in_all, 1))
        return Sampler(
            seed=seed,
            n_attributes=n_attributes,
            subset_size=self.subset_size,
            rows=rows,
            unit_starts=unit_starts,
            strata=strata[by_stratum].astype(np.int32),
            n_drawn=n_drawn,
            balanced=self.balanced,
            rows_per_unit=rows_per_unit,
            train_percent=self.train_percent,
            n_threads=n_threads,
        )


def usual_labels(labels: Array, groups: Array) -> Array:
    """The commonest label of each group."""
    n_labels = int(labels.max()) + 1
    cells, counts = np.unique(groups * n_labels + labels, return_counts=True)
    cells = cells[np.lexsort([-counts, cells // n_labels])]
    return np.asarray(cells[np.diff(cells // n_labels, prepend=-1) > 0] % n_labels)


def permuted(values: Array, rng: np.random.Generator) -> Array:
    """As `rng.permutation`, which would take most of the time of a cutoff on a tall table."""
    shuffled, last = values.copy(), len(values) - 1
    while last > LONG_DECK:
        words = rng.integers(2**32, size=min(last, WORDS_AT_ONCE), dtype=np.uint32)
        last = shuffle_down(shuffled.view(f"u{values.itemsize}"), last, words)
    rng.shuffle(shuffled[: last + 1])
    return shuffled


def shuffled_labels(labels: Array, groups: Array | None, rng: np.random.Generator) -> Array:
    """Groups of one class swap classes whole. A group of several classes shuffles its own."""
    if groups is None:
        return permuted(labels, rng)
    own, keys = np.empty(int(groups.max()) + 1, labels.dtype), rng.random(len(labels))
    own[groups] = labels
    is_pure = np.bincount(groups, labels != own[groups]) == 0
    own[is_pure] = rng.permutation(own[is_pure])
    shuffled, mixed = own[groups], np.flatnonzero(~is_pure[groups])
    by_group = mixed[np.argsort(groups[mixed], kind="stable")]
    shuffled[by_group] = labels[mixed[np.lexsort([keys[mixed], groups[mixed]])]]
    return np.asarray(shuffled)


def n_contrasts(n_attributes: int) -> int:
    return max(n_attributes // 10, min(n_attributes, 100))


def contrasts(table: DecisionTable, rng: np.random.Generator) -> list[Column]:
    """Shuffled copies of some columns. The values of a group move together."""
    groups, d, copies = table._parts.groups, len(table._columns), []
    for position in rng.choice(d, n_contrasts(d), replace=False):
        column = table._columns[position]
        if groups is None:
            data = permuted(column.data, rng)
        else:
            rows = np.empty(table.n_rows, dtype=np.intp)
            places = rng.permutation(int(groups.max()) + 1)
            rows[np.argsort(groups, kind="stable")] = np.argsort(places[groups], kind="stable")
            data = column.data[rows]
        copies.append(column._replace(data=data))
    return copies


def subset_counts(
    n_attributes: int,
    n_subsets: int | None,
    subset_size: int | None,
    default_size: int,
    least_subsets: int = 1,
) -> tuple[int, int]:
    """By default, enough subsets for each attribute to be in about 100."""
    size = default_size if subset_size is None else check_count("subset_size", subset_size, least=1)
    size = min(size, n_attributes)
    if n_subsets is None:
        return max(round(100 * n_attributes / size), least_subsets), size
    if (n_subsets := check_count("n_subsets", n_subsets, least=1)) > MAX_SUBSETS:
        raise ValueError(f"n_subsets must be at most {MAX_SUBSETS:,}; got {n_subsets:,}")
    return n_subsets, size


def check_classes(table: "Table", most: float = np.inf) -> int:
    n_classes = len(table.classes)
    if n_classes < 2:
        raise ValueError(
            f"every row has the class {quoted(table.classes[0])}; at least two classes are needed"
        )
    if n_classes > most:
        raise ValueError(
            f"the table has {n_classes:,} classes, and this ranking takes at most {most:,}"
        )
    if not table.n_attributes:
        raise ValueError("the table has no attributes to rank")
    return n_classes
