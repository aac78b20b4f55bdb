"""Honest checks on a way of selecting: it is repeated on each fold's training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from roughcore._common.progress import Report
from roughcore._common.types import Array, Name
from roughcore.selection.rows import folds, sample, units_of
from roughcore.selection.voting import Voters
from roughcore.table.decision_table import DecisionTable

MOST_ROWS = 5000
N_RANDOM_SUBSETS = 19
SIGNAL_ERRORS = 3
"""Folds share training rows, and two accuracies are tested, so 1.64 would pass too much noise."""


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
        Of the checks, which sample a large table.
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
) -> Checks:
    table = sample(table, MOST_ROWS, rng)
    units, names, d = units_of(table), table.attributes, table.n_attributes
    if not units.any():
        raise ValueError(
            "all rows are in one group, so none can be held out to check a selection; "
            "name the right column with groups=, or turn the checks off with check=False"
        )
    n_folds = min(n_folds, int(units.max()) + 1)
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
    accuracies, n_classes = voters.mean(wins), len(table.classes)
    chance = 1 / n_classes
    # Replicates of one class are right or wrong together, so they count as one draw.
    cells = np.unique(units * n_classes + table._labels, return_inverse=True)[1]
    error = np.sqrt(chance * (1 - chance) * (np.bincount(cells, voters.weights) ** 2).sum())
    return Checks(
        accuracy=float(accuracies[0]),
        accuracy_of_all=float(accuracies[1]),
        random_accuracies=accuracies[2:],
        chance=chance,
        signal_threshold=float(chance + SIGNAL_ERRORS * error),
        fold_selections=selections,
        n_rows=table.n_rows,
        n_classes=n_classes,
    )
