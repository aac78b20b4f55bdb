"""Rules packed in arrays, and their votes on new rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.capacity import check_fits
from roughcore._common.progress import Progress, reporting
from roughcore._common.rounds import rounds
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Name
from roughcore._kernels.rules import vote
from roughcore.rules.domains import Domain, slot_matrix, slot_ranges
from roughcore.table.cuts import Cuts
from roughcore.table.matching import NewRows

METHODS = ("lem2", "reduct")
KINDS = ("possible", "certain")


class Votes(NamedTuple):
    winners: Array
    n_failed: Array
    """How many conditions of each voting rule the row fails, or -1 if no rule votes."""
    shares: Array | None
    voters: Array
    """Pairs of row and rule, if they were asked for."""
    index: Any


@dataclass(frozen=True, eq=False)
class Model:
    table_attributes: list[Name]
    decision: Name
    classes: Array
    class_sizes: Array
    cuts: Cuts | None
    parameters: dict[str, Any]
    domains: list[Domain]
    conditions: Array
    """A row of domain, lowest code and highest code for each condition, rule after rule."""
    rules: Array
    """A row of class, number of conditions, support and rows matched for each rule."""

    @cached_property
    def starts(self) -> Array:
        """Where each rule's conditions begin, and where the last one's end."""
        return np.concatenate([[0], self.rules[:, 1].cumsum()]).astype(np.intp)

    @cached_property
    def _ballot(self) -> tuple[Array, Array, Array, Array, Array]:
        labels, _, support, n_matched = self.rules.T
        return (
            slot_ranges(self.domains, self.conditions),
            self.starts,
            np.ascontiguousarray(labels),
            support * (support / n_matched),
            self.class_sizes / self.class_sizes.sum(),
        )

    def take(self, numbers: Array) -> "Model":
        """These rules, with only the domains that they use, and conditions in column order."""
        rules = self.rules[numbers]
        lengths = rules[:, 1]
        shifts = self.starts[numbers] - (lengths.cumsum() - lengths)
        conditions = self.conditions[np.arange(lengths.sum()) + shifts.repeat(lengths)]
        owners = np.arange(len(rules)).repeat(lengths)
        conditions = conditions[(owners * len(self.domains) + conditions[:, 0]).argsort()]
        is_used = np.bincount(conditions[:, 0], minlength=len(self.domains)) > 0
        conditions[:, 0] = is_used.cumsum()[conditions[:, 0]] - 1
        domains = [self.domains[j] for j in is_used.nonzero()[0].tolist()]
        return replace(self, domains=domains, conditions=conditions, rules=rules)

    def poll(
        self,
        rows: Any,
        n_threads: int | None,
        progress: Progress,
        *,
        with_shares: bool = False,
        with_voters: bool = False,
    ) -> Votes:
        n_threads = resolve_threads(n_threads)
        names = [domain.name for domain in self.domains]
        new = NewRows(rows, names, [self.table_attributes], "the rules", n_threads)
        n_rows, n_classes, shares = new.n_rows, len(self.classes), None
        if with_shares:
            what = f"the probabilities of {n_classes:,} classes for {n_rows:,} rows"
            check_fits(8 * n_rows * n_classes, what, "pass fewer rows at a time")
            shares = np.empty((n_rows, n_classes))
        matrix = slot_matrix(self.domains, new, n_threads)
        winners, n_failed = np.empty(n_rows, np.int32), np.empty(n_rows, np.int8)
        voters = [np.empty((0, 2), np.int32)]
        results = winners, n_failed, shares
        n_slots = sum(domain.n_slots for domain in self.domains)
        steps = (len(self.conditions) + n_slots) // 16 + len(names) + n_classes
        with reporting(progress) as report:
            for start, stop in rounds(n_rows, steps, report, "rows"):
                voters.append(
                    vote(matrix, *self._ballot, start, stop, *results, with_voters, n_threads)
                )
        return Votes(winners, n_failed, shares, np.concatenate(voters), new.index)
