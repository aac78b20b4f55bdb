"""The clauses that a search has learned so far, from samples and from scans of pairs."""

import numpy as np

from roughcore._common.progress import Report
from roughcore._common.types import Array, Mask
from roughcore._kernels.clauses import PairScanner, SubsetIndex, clauses_of
from roughcore._kernels.partition import Partition
from roughcore.classical import masks
from roughcore.classical.conflicts import Conflicts, ToleranceConflicts

MAX_BYTES = 2**30
SAMPLE_SIZE = 256
FIRST_PAIRS = 2048
WORDS_PER_CALL = 8_000_000
WALK_WORK = 20
"""For each cell, in a pass over the tolerance classes."""


class KnownClauses:
    """`work` estimates the nanoseconds spent. It is counted, not timed, so searches repeat."""

    def __init__(self, conflicts: Conflicts, report: Report) -> None:
        self._conflicts, self._symbolic, self._report = conflicts, conflicts.symbolic, report
        self.clauses = masks.pack(np.zeros((0, len(self._symbolic.all)), dtype=bool))
        self.work = 0
        self._n_absorbed = 0

    def unhit_by(self, chosen: Mask) -> Array:
        self.work += 2 * self.clauses.size
        unhit: Array = self.clauses[~(self.clauses & masks.pack(chosen)).any(axis=1)]
        return unhit

    def each_is_needed(self, chosen: Mask) -> bool:
        """Whether each chosen attribute is the only one of them in some clause."""
        hits = self.clauses & masks.pack(chosen)
        needed = np.bitwise_or.reduce(hits[masks.sizes(hits) == 1], axis=0)
        return bool((needed == masks.pack(chosen)).all())

    def sample(self, partition: Partition, size: int = SAMPLE_SIZE) -> None:
        """Learn from about this many conflicts, spread over the partition, which must have some."""
        first, stop = partition.partners()
        paired = np.flatnonzero(first < stop)
        turns = np.arange(min(size, int((stop - first).sum())))
        at = paired[turns * len(paired) // len(turns)]
        partners = first[at] + (turns * 7919 + len(self.clauses)) % (stop[at] - first[at])
        pairs = partition.rows[np.column_stack([at, partners])]
        if (allowed := self._conflicts.allowed) is not None:
            labels = self._conflicts.labels[pairs[:, ::-1]].astype(np.uint64)
            pairs = pairs[~(allowed[pairs, labels // 64] >> labels % 64 & 1).all(axis=1)]
        clauses = self._clauses_of(pairs)
        self._learn(clauses[clauses.any(axis=1)])
        self.work += 3 * partition.n_rows

    def finds_conflict(self, partition: Partition, chosen: Mask, size: int = SAMPLE_SIZE) -> bool:
        """Learn a clause that the chosen attributes miss, if the partition they leave has one."""
        if not partition.n_rows:
            return False
        self.sample(partition, size)
        if not isinstance(self._conflicts, ToleranceConflicts) or len(self.unhit_by(chosen)):
            return True
        # The sample met only pairs that may stay together.
        n_pairs, attributes = partition.count_conflicts(), np.flatnonzero(chosen).tolist()
        walk_work = WALK_WORK * self._symbolic.n_rows * (len(attributes) + 1) + n_pairs // 64
        if walk_work < n_pairs:
            self.work += walk_work
            self._learn(self._clauses_of(self._conflicts.some_left_by(attributes)))
        else:
            self.scan(partition, chosen, ~chosen)
        return len(self.unhit_by(chosen)) > 0

    def scan(self, partition: Partition, chosen: Mask, candidates: Mask) -> None:
        """Learn enough to judge every set of the chosen attributes and some candidates."""
        if self._symbolic.tolerant:  # the kernel drops pairs that no attribute it sees tells apart
            candidates = np.ones_like(candidates)
        new = self.new_clauses(partition, candidates, self.unhit_by(chosen))
        self._learn(new, absorbed=len(new) > len(self.clauses))

    def new_clauses(self, partition: Partition, candidates: Mask, known: Array) -> Array:
        """A clause for each conflict that is minimal on the candidates, and not among the known."""
        symbolic, attributes = self._symbolic, np.flatnonzero(candidates)
        scanner = PairScanner(
            symbolic.matrix, partition, attributes, self._conflicts.allowed, symbolic.n_threads
        )
        before, n_pairs = scanner.pairs_before, int(scanner.pairs_before[-1])
        clauses = [masks.project(known, attributes)]
        row_pairs = [np.full((len(known), 2), -1, dtype=np.int32)]

        def absorb() -> None:
            joined = np.concatenate(clauses)
            kept = masks.minimal(joined, masks.QUICK, symbolic.n_threads)
            clauses[:], row_pairs[:] = [joined[kept]], [np.concatenate(row_pairs)[kept]]
            _check_size(clauses[0])
            self.work += 100 * len(joined)

        absorb()
        index, start, step = (
            SubsetIndex(clauses[0], masks.QUICK),
            0,
            FIRST_PAIRS * (1 + 15 * bool(len(known))),
        )
        while before[start] < n_pairs:
            stop = min(int(before.searchsorted(before[start] + step)), partition.n_rows)
            found, rows = scanner.scan(start, stop, index, symbolic.n_threads)
            clauses.append(found)
            row_pairs.append(rows)
            start, step = stop, min(4 * step, WORDS_PER_CALL // found.shape[1])
            if before[start] < n_pairs and sum(map(len, clauses[1:])) > len(clauses[0]):
                absorb()
                index = SubsetIndex(clauses[0], masks.QUICK)
            if n_pairs > WORDS_PER_CALL:
                self._report("pairs of rows compared", int(before[start]), n_pairs)
        if any(map(len, clauses[1:])):
            absorb()
        self.work += n_pairs * clauses[0].shape[1] // 2 + partition.n_rows * len(attributes)
        return self._clauses_of(row_pairs[0][row_pairs[0][:, 0] >= 0])

    def _clauses_of(self, row_pairs: Array) -> Array:
        symbolic = self._symbolic
        self.work += 200 * len(row_pairs)
        return clauses_of(symbolic.matrix, row_pairs, symbolic.tolerant, symbolic.n_threads)

    def _learn(self, new: Array, *, absorbed: bool = False) -> None:
        """Absorb whenever the list has doubled, unless most of it comes absorbed."""
        self.clauses = np.concatenate([self.clauses, new])
        if len(self.clauses) > 2 * self._n_absorbed + SAMPLE_SIZE and not absorbed:
            self.work += 100 * len(self.clauses)
            self.clauses = self.clauses[
                masks.minimal(self.clauses, masks.QUICK, self._symbolic.n_threads)
            ]
            self._n_absorbed = len(self.clauses)
        elif absorbed:
            self._n_absorbed += len(new)
        _check_size(self.clauses)


def _check_size(clauses: Array) -> None:
    if clauses.nbytes > MAX_BYTES:
        raise ValueError(
            f"an exact search of this table needs over {len(clauses):,} clauses, past the limit "
            f"of {MAX_BYTES // 2**20:,} MB; use greedy_reduct, or select fewer attributes first"
        )
