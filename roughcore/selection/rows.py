"""Samples of a table's rows, and folds that keep replicates together."""

import numpy as np

from roughcore._common.types import Array, Mask
from roughcore.ranking.sampling import _usual_labels
from roughcore.table.decision_table import DecisionTable

ROWS_PER_CLASS = 10


def units_of(table: DecisionTable) -> Array:
    """For each row, the number of what was sampled independently: its group, or itself."""
    return np.arange(table.n_rows) if table.groups is None else table.groups


def can_be_held_out(table: DecisionTable) -> Mask:
    """The rows whose class is in another unit too; none, unless that is so for two classes."""
    labels, n_classes = table._labels, len(table.classes)
    n_units = np.bincount(np.unique(units_of(table) * n_classes + labels) % n_classes)
    return np.asarray((n_units > 1)[labels] & (np.count_nonzero(n_units > 1) > 1))


def with_usable_groups(table: DecisionTable) -> DecisionTable:
    """Without groups, if no class could be learned from the others."""
    if table.groups is None or can_be_held_out(table).any():
        return table
    return table._with(table._parts._replace(groups=None), table.cuts)


def sample(table: DecisionTable, most_rows: int, rng: np.random.Generator) -> DecisionTable:
    """At most so many rows. Rare classes get more than their share, since all count equally.

    Where the classes are too many for each to have several rows, the largest are taken.
    """
    if table.n_rows <= most_rows:
        return table
    labels, sizes = table._labels, np.bincount(table._labels)
    classes = rng.permutation(len(sizes))
    classes = classes[np.argsort(-sizes[classes], kind="stable")[: most_rows // ROWS_PER_CLASS]]
    quotas = np.zeros_like(sizes)
    rows_left, roots_left = most_rows, np.sqrt(sizes[classes]).sum()
    for label in classes[::-1].tolist():  # what a small class cannot fill goes to the larger ones
        root = np.sqrt(sizes[label])
        quotas[label] = min(max(int(rows_left * root / roots_left + 1e-6), 2), sizes[label])
        rows_left, roots_left = rows_left - quotas[label], roots_left - root
    by_class, starts = np.argsort(labels, kind="stable"), sizes.cumsum() - sizes
    drawn = [starts[c] + rng.choice(sizes[c], quotas[c], replace=False) for c in classes]
    return table.take(np.sort(by_class[np.concatenate(drawn)]))


def folds(table: DecisionTable, n_folds: int, rng: np.random.Generator) -> Array:
    """For each row, its fold. Units are dealt out class by class, the largest first."""
    units = units_of(table)
    sizes = np.bincount(units)
    order = np.lexsort([rng.random(len(sizes)), -sizes, _usual_labels(table._labels, units)])
    return np.asarray((np.argsort(order) % n_folds)[units])
