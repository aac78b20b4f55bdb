"""Rules arranged for the kernel that votes.

Most are *scanned*: tried on every row. One that tests a rare symbol is looked up by that symbol.
A row without any of its rare symbols can still be near it, and is then as near to all rules that
differ only in such symbols. So those of a class get one scanned *stand-in*, with all their votes.
"""

from functools import cached_property

import numpy as np

from roughcore._common.types import Array, Mask
from roughcore.classical.runs import number_runs, spans, starts_of
from roughcore.rules.domains import Domain, slot_ranges

MOST_FAILED = 3
FEW_SLOTS = 64
RARE_SHARE = 1 / 1024
"""Of the training rows. Below it, looking a symbol's rules up is quicker than scanning them."""
STRIP_WORDS = 8
RULES_TOGETHER = 256
"""The kernel tries so many before they vote, and takes them by length."""


class Ballot:
    """Stand-ins are numbered after the rules. A test is a row of domain, low slot and high slot."""

    def __init__(
        self, domains: list[Domain], conditions: Array, rules: Array, class_sizes: Array
    ) -> None:
        labels, lengths, support, n_matched = rules.T
        owners = np.arange(len(rules)).repeat(lengths)
        self.prior = class_sizes / class_sizes.sum()
        self.tests, self.starts = slot_ranges(domains, conditions), starts_of(lengths)
        self.orders: list[Array | None] = [None] * len(domains)
        """For a domain with rare symbols, new numbers for its slots, which put those last."""
        n_slots = np.array([*(domain.n_slots for domain in domains), 0], np.intp)
        n_common = self._renumber(domains, n_slots, (n_matched / class_sizes.sum())[owners])
        first_prefixes, first_rare = starts_of(n_common + 2), starts_of(n_slots - n_common)
        self.places = np.column_stack([n_common, first_prefixes[:-1], first_rare[:-1]])
        """For each domain and past the last: common slots, first prefix and first rare symbol."""

        domain, low, high = self.tests.T.astype(np.intp, order="C")
        is_rare = low >= n_common[domain]
        symbols = ((first_rare[:-1] - n_common)[domain] + low)[is_rare]
        self.rules_of_rare = owners[is_rare][symbols.argsort(kind="stable")].astype(np.int32)
        n_rules_of = np.bincount(symbols, minlength=first_rare[-1])
        self.rare_starts = starts_of(n_rules_of).astype(np.int32)

        first = first_prefixes[domain]
        bounds = ((first + low).astype(np.int64) << 32 | (first + high + 1)) * STRIP_WORDS
        self._choose_scanned(labels, support * (support / n_matched), owners, is_rare, bounds)

    def _renumber(self, domains: list[Domain], n_slots: Array, shares: Array) -> Array:
        """For each domain, how many slots come before its rare symbols."""
        n_common = n_slots.copy()
        many = [j for j, d in enumerate(domains) if n_slots[j] > FEW_SLOTS and not d.ordered]
        if not many:
            return n_common
        order = self.tests[:, 0].argsort(kind="stable")
        firsts = self.tests[order, 0].searchsorted(np.arange(len(domains) + 1))
        for j in many:
            own = order[firsts[j] : firsts[j + 1]]
            known = np.bincount(self.tests[own, 1], shares[own], n_slots[j])
            # The rows that no rule with a symbol accounts for are taken to be spread evenly.
            is_rare = known + max(1 - known.sum(), 0) / n_slots[j] < RARE_SHARE
            if not is_rare.any():
                continue
            numbers = np.empty(n_slots[j], np.int32)
            numbers[is_rare.argsort(kind="stable")] = np.arange(n_slots[j])
            self.tests[own, 1:] = numbers[self.tests[own, 1:]]
            self.orders[j], n_common[j] = numbers, n_slots[j] - is_rare.sum()
        return n_common

    def _choose_scanned(
        self, labels: Array, weights: Array, owners: Array, is_rare: Mask, bounds: Array
    ) -> None:
        """`bounds` has the places of each test's two prefixes in one word."""
        n_rules, bounds = len(labels), bounds[~is_rare]
        n_rare = np.bincount(owners[is_rare], minlength=n_rules)
        lengths = np.diff(self.starts) - n_rare
        firsts = starts_of(lengths)
        plain = np.flatnonzero(n_rare == 0)
        members = np.flatnonzero((n_rare > 0) & (n_rare <= MOST_FAILED) & (lengths > 0))
        self._members, self._member_starts = _alike(members, n_rare, labels, firsts, bounds)
        leaders = self._members[self._member_starts[:-1]]
        votes = np.add.reduceat(weights[self._members], self._member_starts[:-1])
        self.labels, self.weights = np.append(labels, labels[leaders]), np.append(weights, votes)
        self.scanned = np.append(plain, n_rules + np.arange(len(leaders))).astype(np.int32)
        models = np.append(plain, leaders)
        places = np.lexsort([lengths[models], np.arange(len(models)) // RULES_TOGETHER])
        models = models[places]
        lengths = lengths[models]
        scans = [places, starts_of(lengths)[:-1], lengths, n_rare[models]]
        self.scans = np.column_stack(scans).astype(np.int32)
        bounds = bounds[spans(firsts[models], lengths)]
        terms = np.unique(bounds)
        self.terms_of = (terms.searchsorted(bounds) * STRIP_WORDS).astype(np.int32)
        self.bounds = terms.view(np.int32).reshape(-1, 2)
        """The two prefixes, in either order, of each distinct test that is scanned."""

    @cached_property
    def steps(self) -> int:
        """About what a row costs."""
        most_looked_up = int(np.diff(self.rare_starts).max(initial=0))
        n_prefixes = int(self.places[-1, 1])
        return (len(self.terms_of) + n_prefixes) // 16 + len(self.places) + 16 * most_looked_up

    def count_voters(self, voters: Array) -> int:
        """How many pairs `without_stand_ins` would give."""
        number = voters[:, 1] - (len(self.starts) - 1)
        groups = number[number >= 0]
        return len(voters) + int((np.diff(self._member_starts) - 1)[groups].sum())

    def without_stand_ins(self, voters: Array) -> Array:
        """Pairs of row and rule."""
        if not len(self._members):
            return voters
        number = voters[:, 1] - (len(self.starts) - 1)
        rows, groups = voters[number >= 0, 0], number[number >= 0]
        sizes = np.diff(self._member_starts)[groups]
        members = self._members[spans(self._member_starts[groups], sizes)]
        return np.concatenate([voters[number < 0], np.column_stack([rows.repeat(sizes), members])])


def _alike(
    rules: Array, n_rare: Array, labels: Array, firsts: Array, bounds: Array
) -> tuple[Array, Array]:
    """The rules in groups of one class and equal common tests, and where each group begins."""
    if not len(rules):
        return rules, np.zeros(1, np.intp)
    lengths = np.diff(firsts)[rules]
    tests = number_runs(bounds[spans(firsts[rules], lengths)], starts_of(lengths))
    groups = (tests * (labels.max() + 1) + labels[rules]) * (MOST_FAILED + 1) + n_rare[rules]
    order = groups.argsort(kind="stable")
    return rules[order], np.append(np.flatnonzero(np.diff(groups[order], prepend=-1)), len(rules))
