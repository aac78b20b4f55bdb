"""Fitting a method's answer to what classifies rows that are left out."""

import functools
from collections.abc import Sequence

import numpy as np

from roughcore._common.arguments import seed_from
from roughcore._common.types import Array
from roughcore.ranking import mcfs
from roughcore.selection.rows import sample, units_of, with_usable_groups
from roughcore.selection.voting import ROUNDING, Voters
from roughcore.table.decision_table import DecisionTable

MOST_ROWS = 1500
LONGEST_CHAIN = 100
CANDIDATES_AT_ONCE = 1000

CHAIN_TOLERANCE = 0.005
"""The shortest top of a ranking is kept whose share of the vote is this close to the best."""
LEAST_GAIN = 0.002
LEAST_STANDARD_ERRORS = 0.5
"""An attribute is added only if the share of the vote rises by both of these."""
TREE_TOLERANCE = 0.01
FAR_WORSE = 0.2


class Judge:
    """Scores sets of attributes on a sample, leaving out each row and its replicates in turn.

    The vote leads. C4.5 trees have a veto, because nearest rows misjudge a table that lists every
    combination of its symbols: there they do better without attributes that the class depends on.
    """

    def __init__(self, table: DecisionTable, rng: np.random.Generator, n_threads: int) -> None:
        self._sample, self._n_threads = sample(with_usable_groups(table), MOST_ROWS, rng), n_threads
        self._seed = seed_from(rng)
        self._accuracies: dict[tuple[int, ...], tuple[float, float]] = {}

    @functools.cached_property
    def _voters(self) -> Voters:
        return Voters(self._sample, units_of(self._sample), self._n_threads)

    def best_top(self, order: Array) -> list[int]:
        chain = order[:LONGEST_CHAIN]
        shares = self._voters.mean(self._voters.along(chain).shares)
        return list(chain[: np.argmax(shares >= shares.max() - CHAIN_TOLERANCE) + 1].tolist())

    def prefers(self, challenger: list[int], holder: list[int]) -> bool:
        shares = self._voters.mean(self._voters.on_each([challenger, holder]).shares)
        lead = shares[0] - shares[1] - LEAST_GAIN * (len(challenger) - len(holder))
        return bool(lead > ROUNDING) and self._trees_allow(challenger, holder)

    def tuned(self, reduct: list[int], candidates: list[int]) -> list[int]:
        """Add what clearly helps, and then drop what does not help."""
        chosen, voters = list(reduct), self._voters
        shares = voters.on_each([chosen]).shares[0]
        while len(chosen) < min(len(candidates), LONGEST_CHAIN):
            best, new_shares = self._best_addition(chosen, candidates)
            gain = voters.mean(new_shares - shares)
            error = np.sqrt((((new_shares - shares - gain) * voters.weights) ** 2).sum())
            if gain < max(LEAST_GAIN, LEAST_STANDARD_ERRORS * error):
                break
            chosen, shares = [*chosen, best], new_shares
        return self._pruned(chosen, float(voters.mean(shares)))

    def extended(self, chosen: list[int], candidates: Sequence[int], size: int) -> list[int]:
        """Add the candidates that help most, until there are `size` attributes."""
        while len(chosen) < size:
            chosen = [*chosen, self._best_addition(chosen, candidates)[0]]
        return chosen

    def _best_addition(self, chosen: list[int], candidates: Sequence[int]) -> tuple[int, Array]:
        others, winners = np.setdiff1d(candidates, chosen), []
        for start in range(0, len(others), CANDIDATES_AT_ONCE):
            shares = self._voters.with_each(chosen, others[start:][:CANDIDATES_AT_ONCE]).shares
            best = int(self._voters.mean(shares).argmax())
            winners.append((int(others[start + best]), shares[best].copy()))
        return max(winners, key=lambda winner: float(self._voters.mean(winner[1])))

    def _pruned(self, whole: list[int], share: float) -> list[int]:
        chosen, suspects = whole, list(whole)
        while len(chosen) > 1 and suspects:
            shares = self._voters.mean(self._voters.without_each(chosen, suspects).shares)
            for at in np.argsort(-shares, kind="stable").tolist():
                if shares[at] < share - ROUNDING:
                    return chosen
                others = [attribute for attribute in chosen if attribute != suspects[at]]
                suspects[at] = -1
                if self._trees_allow(others, whole):
                    chosen, share = others, shares[at]
                    break
            suspects = [attribute for attribute in suspects if attribute >= 0]
        return chosen

    def _trees_allow(self, new: list[int], old: list[int]) -> bool:
        (after, variance), (before, more) = self._tree_accuracy(new), self._tree_accuracy(old)
        if before - after < TREE_TOLERANCE + np.sqrt(variance + more):
            return True
        # Trees that are far worse than the vote, as on XOR, have no say.
        return bool(before < self._voters.mean(self._voters.on_each([new]).wins[0]) - FAR_WORSE)

    def _tree_accuracy(self, attributes: list[int]) -> tuple[float, float]:
        """The balanced accuracy, and its variance from drawing the test rows."""
        if not attributes:
            return 0.0, 0.0
        if (key := tuple(sorted(attributes))) not in self._accuracies:
            trees = mcfs(
                self._sample._at(key),
                subset_size=len(key),
                n_subsets=2,
                n_trees=8,
                n_rows=MOST_ROWS,
                cutoff=None,
                random_state=self._seed,
                n_threads=self._n_threads,
            )
            assert trees._confusion is not None
            tested = trees._confusion[0].sum(axis=1)
            recalls = trees._confusion[0].diagonal() / np.maximum(tested, 1)
            variances = recalls * (1 - recalls) / np.maximum(tested, 1)
            n_classes = max(int(np.count_nonzero(tested)), 1)
            self._accuracies[key] = recalls.sum() / n_classes, variances.sum() / n_classes**2
        return self._accuracies[key]
