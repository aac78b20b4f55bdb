"""Honest checks on a way of selecting: it is repeated on each fold's training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np

from roughcore._common.progress import Report
from roughcore._common.types import Array, Name
from roughcore.ranking.sampling import shuffled_labels
from roughcore.selection.rows import can_be_held_out, folds, sample, units_of
from roughcore.selection.voting import ROUNDING, Voters
from roughcore.table.decision_table import DecisionTable

LEAST_ROWS, MOST_ROWS = 16, 5000
N_RANDOM_SUBSETS = 19
N_SHUFFLES = 39
SIGNAL_DEVIATIONS = 3.5
"""Two accuracies are tested, and selecting widens their spread, so 1.64 would pass much noise."""
HIGHEST_THRESHOLD = 0.95
"""Where luck reaches further, the rows are too few to tell signal from noise."""


@dataclass(frozen=True, eq=False)
class Checks:
    """Cross-validated balanced accuracies of a vote of the five nearest rows, and stability.

    Attributes
    ----------
    accuracy : float
        Each fold is classified on the attributes that were selected without it.
    accuracy_of_all : float
    random_accuracies : array
        Of random subsets as large as each fold's selection.
    chance : float
        One over the number of classes.
    signal_threshold : float
        The accuracy that tables without any signal seldom reach.
    fold_selections : list of lists of names
    n_rows, n_classes : int
        Of the checks, which sample a large table and leave out a class of one row or group.
    """

    accuracy: float
    accuracy_of_all: float
    random_accuracies: Array
    chance: float
    signal_threshold: float
    fold_selections: list[list[Name]]
    n_rows: int
    n_classes: int

    @property
    def accuracy_of_random(self) -> float:
        return float(self.random_accuracies.mean())

    @property
    def has_signal(self) -> bool:
        """Whether the selected attributes, or all of them, classify better than chance."""
        return max(self.accuracy, self.accuracy_of_all) > self.signal_threshold

    @property
    def stability(self) -> float:
        """The mean over pairs of folds of the share of their attributes that both selected."""
        return stability(self.fold_selections)

    def n_folds_with(self, attribute: Name) -> int:
        return sum(attribute in selection for selection in self.fold_selections)


def stability(selections: list[list[Name]]) -> float:
    pairs = combinations(map(set, selections), 2)
    return float(np.mean([len(a & b) / len(a | b) if a | b else 1 for a, b in pairs]))


def cross_validate(
    table: DecisionTable,
    choose: Callable[[DecisionTable], list[int]],
    n_folds: int,
    rng: np.random.Generator,
    n_threads: int,
    report: Report,
) -> Checks | None:
    """None if the rows, or their groups, are too few."""
    table = sample(table, MOST_ROWS, rng)
    is_testable = can_be_held_out(table)
    if is_testable.sum() < LEAST_ROWS:
        return None
    table = table if is_testable.all() else table.take(is_testable)
    names, d = table.attributes, table.n_attributes
    n_folds = min(n_folds, int(units_of(table).max()) + 1)
    fold_of = folds(table, n_folds, rng)
    voters, selections = Voters(table, fold_of, n_threads), []
    wins = np.empty((2 + N_RANDOM_SUBSETS, table.n_rows))
    for fold in range(n_folds):
        report("folds checked", fold, n_folds)
        training, held_out = table.take(fold_of != fold), np.flatnonzero(fold_of == fold)
        chosen = sorted(choose(training)) if len(training.classes) > 1 else []
        random = [rng.choice(d, len(chosen), replace=False) for _ in range(N_RANDOM_SUBSETS)]
        wins[:, held_out] = voters.on_each([chosen, range(d), *random], held_out).wins
        selections.append([names[position] for position in chosen])
    accuracies, chance = voters.mean(wins), 1 / len(table.classes)
    null = _shuffled_accuracies(table, fold_of, selections, rng, n_threads)
    threshold = max(chance, null.mean()) + SIGNAL_DEVIATIONS * null.std(ddof=1)
    if threshold > HIGHEST_THRESHOLD:
        return None
    return Checks(
        accuracy=float(accuracies[0]),
        accuracy_of_all=float(accuracies[1]),
        random_accuracies=accuracies[2:],
        chance=chance,
        signal_threshold=float(threshold + ROUNDING),
        fold_selections=selections,
        n_rows=table.n_rows,
        n_classes=len(table.classes),
    )


def _shuffled_accuracies(
    table: DecisionTable,
    fold_of: Array,
    selections: list[list[Name]],
    rng: np.random.Generator,
    n_threads: int,
) -> Array:
    """Of the folds' selections, with the classes shuffled as the groups allow."""
    table = table.select(list(dict.fromkeys(chain(*selections))) or table.attributes[:1])
    groups = table._parts.groups
    labelings = np.array([shuffled_labels(table._labels, groups, rng) for _ in range(N_SHUFFLES)])
    voters, wins = Voters(table, fold_of, n_threads, labelings), np.empty(labelings.shape)
    for fold, selection in enumerate(selections):
        held_out = np.flatnonzero(fold_of == fold)
        wins[:, held_out] = voters.on_each([table._find(selection)], held_out).wins
    return voters.mean(wins)
