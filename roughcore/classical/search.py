"""The exact search for reducts, which never needs all pairs of a large table.

Reducts are the minimal hitting sets of the clauses. The search divides the attribute sets into
regions, and hands a region to the hitting-set kernel once the known clauses can judge it: each
set in it misses a known clause, or resolves all conflicts. It gets there in one of three ways.

- Scan: compare all pairs that the region's chosen attributes leave in conflict.
- Guess and check: test the known clauses' few hitting sets by partition refinement, and learn
  clauses from those that fail (after Birnick et al. 2020).
- Branch: split the region on a known clause. Each part has fewer conflicts.

A scan is the fallback whenever the other two have proved dearer. A later branch may use the
attributes of earlier ones, and not the reverse. So a set without one of its chosen attributes
lies in an earlier region, which makes the test for minimality exact without any restart.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roughcore._common.progress import Report
from roughcore._common.types import Array, Mask
from roughcore._kernels.hitting_sets import HittingSets
from roughcore._kernels.partition import Partition
from roughcore._kernels.row_sort import sort_rows
from roughcore.classical import masks
from roughcore.classical.attribute_sets import Encoding
from roughcore.classical.conflicts import Conflicts
from roughcore.classical.known_clauses import SAMPLE_SIZE, KnownClauses

STEP_WORK = 80_000
"""What a step costs in Python, in the units of `KnownClauses.work`."""
PAIR_WORK = 1
PROOF_WORK = 10_000_000_000
MAX_DEPTH = 100
MAX_RETRIES = 7
FEW_GUESSES = 4
MOST_MISSING = 0.1
"""Where a larger share of the cells matches anything, blocks overlap too much to be of use."""


class Region(NamedTuple):
    """The sets that hold the core, the chosen attributes, and any of the candidates."""

    chosen: Mask
    candidates: Mask


class Bound(NamedTuple):
    room: int
    """How many attributes a set may have beside the core."""
    tight: bool = False
    """No reduct is smaller, which spares the test for minimality."""


class ReductSearch:
    def __init__(self, conflicts: Conflicts, report: Report) -> None:
        self._symbolic = symbolic = conflicts.symbolic
        self._known = KnownClauses(conflicts, report)
        self._report = report
        self._encoding = Encoding(len(symbolic.all))
        self.n_threads = symbolic.n_threads
        # With tolerance classes the core costs more than finding its clauses like any others.
        self.core = [] if symbolic.tolerant else conflicts.core
        self._everything = Region(
            np.zeros(len(symbolic.all), bool), np.ones(len(symbolic.all), bool)
        )
        self._everything.candidates[self.core] = False
        self._root = self._distinct(symbolic.refine(conflicts.whole, self.core), self._everything)
        self._scanned_whole = False
        self._is_sparse = symbolic.tolerant and (
            sum(symbolic.n_missing) > MOST_MISSING * symbolic.n_rows * len(symbolic.all)
        )

    def rounds(
        self, max_size: int, *, store: bool = True, shortest: bool = False
    ) -> Iterator[tuple[int, dict[int, Array]]]:
        """Counts of reducts up to this size and, if stored, their attributes outside the core."""
        bound = Bound(max_size - len(self.core), shortest)
        for region in self._explore(self._root, self._everything, bound):
            search = self._hitting_sets(self._known.clauses, region, bound, store=store)
            while not search.done:
                yield search.advance()

    def all_clauses(self) -> Array:
        """Every minimal clause."""
        for _ in self._explore(self._root, self._everything, Bound(len(self._symbolic.all))):
            pass
        clauses = self._known.clauses
        singles = masks.pack(np.equal.outer(self.core, self._symbolic.all))
        return np.concatenate(
            [singles, clauses[masks.minimal(clauses, masks.EXACT, self.n_threads)]]
        )

    def surely_exceeds(self, limit: int) -> bool:
        """A quick proof of too many reducts, for tables on which the search starts slowly.

        Take the conflicts that some attributes leave. Each minimal set of other attributes that
        resolves them is part of a different reduct, so their number is a lower bound.
        """
        n_pairs, candidates = self._root.count_conflicts(), self._everything.candidates
        n_candidates = int(candidates.sum())
        is_quick_anyway = n_pairs < 10**6 and n_candidates < 100
        if self._symbolic.tolerant or is_quick_anyway or 2**n_candidates < 4 * limit:
            return False
        for few_pairs in (40, 300, 2000, 50_000, 1_000_000, 20_000_000):
            partition, rest = self._leave_few(few_pairs)
            if partition.count_conflicts() > n_pairs // 16:
                break
            clauses = self._known.new_clauses(partition, rest, self._known.clauses[:0])
            region, total = Region(self._everything.chosen, rest), 0
            search = self._hitting_sets(clauses, region, Bound(len(rest)), store=False)
            while not search.done and search.work < PROOF_WORK and total <= limit:
                total += search.advance()[0]
                self._report("reducts proved to exist", total, None)
            if total > limit:
                return True
            is_hopeless = few_pairs > 300 and total < limit // (50 if n_pairs < 10**9 else 1000)
            if is_hopeless or not search.done:
                break
        return False

    def _leave_few(self, few_pairs: int) -> tuple[Partition, Mask]:
        """The conflicts that some attributes leave, about this many, and the other attributes."""
        partition, rest = self._root, self._everything.candidates.copy()
        n_left = partition.count_conflicts()
        for attribute in np.flatnonzero(rest).tolist():
            if n_left <= few_pairs:
                break
            finer = self._symbolic.refine(partition, [attribute])
            if few_pairs // 16 < (n_finer := finer.count_conflicts()) < n_left:
                partition, n_left, rest[attribute] = finer, n_finer, False
        return partition, rest

    def _explore(self, partition: Partition, region: Region, bound: Bound) -> Iterator[Region]:
        """Disjoint parts of the region that hold its reducts, each as soon as it can be judged."""
        known, (chosen, candidates) = self._known, region
        known.work += STEP_WORK + 6 * partition.n_rows
        if chosen.sum() > bound.room or not known.each_is_needed(chosen):
            return
        if not partition.n_rows:
            yield Region(chosen, np.zeros_like(candidates))
            return
        if self._scanned_whole:
            yield region
            return
        is_dense = chosen.any() and partition.count_conflicts() > 100 * partition.n_rows
        if is_dense and not self._symbolic.tolerant:
            partition = self._distinct(partition, region)
        scan_work = PAIR_WORK * partition.count_conflicts() * (1 + int(candidates.sum()) // 64)
        worth_avoiding = scan_work > 8 * STEP_WORK + 20 * partition.n_rows
        if worth_avoiding and chosen.sum() < MAX_DEPTH:
            deadline = known.work + scan_work
            if self._guess_and_check(partition, region, bound, deadline):
                yield region
                return
            if known.work < deadline and not self._is_sparse:
                yield from self._branch(partition, region, bound, scan_work)
                return
        self._scan(partition, region)
        yield region

    def _guess_and_check(
        self, partition: Partition, region: Region, bound: Bound, deadline: int
    ) -> bool:
        """Whether the region proves to have few hitting sets, which all resolve its conflicts."""
        known, confirmed, n_retries = self._known, set[tuple[int, ...]](), 0
        while known.work < deadline and n_retries < MAX_RETRIES:
            guesses, are_all = self._guess(region, bound, deadline)
            for guess in guesses if are_all else guesses[:1]:
                if guess in confirmed:
                    continue
                added, held = [a for a in guess if not region.chosen[a]], region.chosen.copy()
                held[added], cuts = True, [] if self._is_sparse else added
                left = self._symbolic.narrow(partition, cuts)
                known.work += 8 * partition.n_rows * (len(cuts) if self._symbolic.tolerant else 1)
                if known.finds_conflict(left, held, SAMPLE_SIZE << n_retries):
                    self._report("clauses learned", len(known.clauses), None)
                    n_retries += not are_all
                    break
                confirmed.add(guess)
            else:
                return are_all
        return False

    def _guess(
        self, region: Region, bound: Bound, deadline: int
    ) -> tuple[list[tuple[int, ...]], bool]:
        """The first few hitting sets of the known clauses, and whether there are no others."""
        known, guesses = self._known, list[tuple[int, ...]]()
        search = self._hitting_sets(known.clauses, region, bound, store=True)
        while (
            not search.done and len(guesses) <= FEW_GUESSES and known.work + search.work < deadline
        ):
            for size, flat in sorted(search.advance()[1].items()):
                rows = self._encoding.rows(flat, size)
                sort_rows([rows], 1)  # threads deliver them in any order
                guesses += map(
                    tuple, self._encoding.positions(rows[: FEW_GUESSES + 1], size).tolist()
                )
        known.work += search.work
        return guesses, search.done and len(guesses) <= FEW_GUESSES

    def _branch(
        self, partition: Partition, region: Region, bound: Bound, scan_work: int
    ) -> Iterator[Region]:
        known, (chosen, candidates) = self._known, region
        if not len(known.unhit_by(chosen)) and not known.finds_conflict(partition, chosen):
            yield region
            return
        unhit = known.unhit_by(chosen) & masks.pack(candidates)
        branches = np.flatnonzero(masks.unpack(unhit[masks.sizes(unhit).argmin()], len(chosen)))
        # The last branch is the largest, so it gets the attribute that leaves the least.
        strength = masks.unpack(unhit[-1024:], len(chosen))[:, branches].sum(axis=0)
        rest = candidates.copy()
        rest[branches] = False
        branch_work, scanned = 0, False
        for done, attribute in enumerate(branches[np.argsort(strength, kind="stable")].tolist()):
            if not scanned and branch_work * (len(branches) - done) > scan_work:
                self._scan(partition, region)
                scanned = True
            child = Region(chosen.copy(), rest.copy())
            child.chosen[attribute] = rest[attribute] = True
            if scanned:
                yield child
            else:
                before = known.work
                yield from self._explore(
                    self._symbolic.narrow(partition, [attribute]), child, bound
                )
                branch_work = known.work - before

    def _scan(self, partition: Partition, region: Region) -> None:
        self._known.scan(partition, *region)
        self._scanned_whole |= region is self._everything

    def _distinct(self, partition: Partition, region: Region) -> Partition:
        attributes = np.flatnonzero(region.candidates).tolist()
        return partition.distinct(self._symbolic.matrix, attributes, self.n_threads)

    def _hitting_sets(
        self, clauses: Array, region: Region, bound: Bound, *, store: bool
    ) -> HittingSets:
        """The kernel's search of a region, on only the attributes and clauses that matter there."""
        n_hits = masks.sizes(clauses & masks.pack(region.chosen))
        in_use = masks.unpack(
            np.bitwise_or.reduce(clauses[n_hits == 0], axis=0), len(region.chosen)
        )
        attributes = np.flatnonzero(region.chosen | (region.candidates & in_use))
        self._known.work += STEP_WORK + 10 * clauses.size
        return HittingSets(
            masks.project(clauses[n_hits < 2], attributes),
            masks.pack(np.array([region])[..., attributes]),
            attributes,
            max_size=bound.room,
            check_minimal=not bound.tight,
            encoding=self._encoding if store else None,
            n_threads=self.n_threads,
        )
