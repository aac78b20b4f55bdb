"""Rules packed in arrays, and their votes on new rows."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from roughcore._common.capacity import check_fits
from roughcore._common.progress import Progress, reporting
from roughcore._common.rounds import rounds
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Name
from roughcore._kernels.rules import vote
from roughcore.classical.runs import spans, starts_of
from roughcore.rules.ballot import MOST_FAILED, Ballot
from roughcore.rules.bulk import uncollected
from roughcore.rules.domains import Domain
from roughcore.rules.reader import Reader
from roughcore.rules.rule import Condition, conclusion, premise, sentence
from roughcore.table.cuts import Cuts

METHODS = ("lem2", "reduct")
KINDS = ("possible", "certain")
VOTER_BYTES = 48
"""For a pair of row and rule, with its copies on the way to a sparse array."""

Part = TypeVar("Part")
Whole = TypeVar("Whole")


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

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which the kernel may come to want in another form."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def starts(self) -> Array:
        """Where each rule's conditions begin, and where the last one's end."""
        return starts_of(self.rules[:, 1])

    @cached_property
    def _arranged(self) -> Ballot:
        return Ballot(self.domains, self.conditions, self.rules, self.class_sizes)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.domains, self.table_attributes)

    @uncollected()
    def each_rule(
        self, join: Callable[[list[Part]], Whole], make: Callable[[Condition], Part]
    ) -> list[Whole]:
        """For each rule, its conditions joined. Each distinct one is made only once."""
        keys = self.conditions.astype(np.int64)
        first_codes = starts_of(np.array([d.n_levels + 1 for d in self.domains], np.intp))
        keys = (first_codes[keys[:, 0]] + keys[:, 1]) << 31 | keys[:, 2]
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        triples = zip(*self.conditions[firsts].T.tolist(), strict=True)
        made = [make(self.domains[domain].condition(low, high)) for domain, low, high in triples]
        parts = np.fromiter(made, object, len(made)).take(numbers).tolist()
        return [join(parts[start:stop]) for start, stop in pairwise(self.starts.tolist())]

    def texts(self) -> list[str]:
        """Each rule as it prints."""
        ends = [conclusion(self.decision, label) for label in self.classes.tolist()]
        pairs = zip(self.each_rule(premise, str), self.rules[:, 0].tolist(), strict=True)
        return [sentence(text, ends[label]) for text, label in pairs]

    def take(self, numbers: Array) -> "Model":
        """These rules, with only the domains that they use, and conditions in column order."""
        rules = self.rules[numbers]
        lengths = rules[:, 1]
        conditions = self.conditions.take(spans(self.starts[numbers], lengths), axis=0)
        owners = np.arange(len(rules)).repeat(lengths)
        order = (owners * len(self.domains) + conditions[:, 0]).argsort(kind="stable")
        conditions = conditions.take(order, axis=0)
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
        most_failed: int = MOST_FAILED,
    ) -> Votes:
        n_threads = resolve_threads(n_threads)
        new = self._reader.rows(rows, n_threads)
        n_rows, n_classes, shares = new.n_rows, len(self.classes), None
        if with_shares:
            what = f"the probabilities of {n_classes:,} classes for {n_rows:,} rows"
            check_fits(8 * n_rows * n_classes, what, "pass fewer rows at a time")
            shares = np.empty((n_rows, n_classes))
        ballot = self._arranged
        given = ballot, self._reader.slots(new, n_threads), most_failed
        winners, n_failed = np.empty(n_rows, np.intp), np.empty(n_rows, np.int8)
        results, voters = (winners, n_failed, shares), [np.empty((0, 2), np.int32)]
        n_voters = 0
        with reporting(progress) as report:
            for start, stop in rounds(n_rows, ballot.steps + n_classes, report, "rows"):
                pairs = vote(*given, start, stop, *results, with_voters, n_threads)
                if len(pairs):
                    voters.append(pairs)
                    n_voters += ballot.count_voters(pairs)
                    what = f"listing the {n_voters:,} votes of rules on {stop:,} rows"
                    check_fits(VOTER_BYTES * n_voters, what, "pass fewer rows at a time")
        pairs = ballot.without_stand_ins(np.concatenate(voters)) if n_voters else voters[0]
        return Votes(winners, n_failed, shares, pairs, new.index)
