"""The randomized greedy search behind bireducts and ensembles."""

from typing import NamedTuple

import numpy as np

from roughcore._common.arguments import check_choice, check_count, check_number, random_generator
from roughcore._common.capacity import check_fits
from roughcore._common.greedy import TIE
from roughcore._common.progress import Progress, reporting
from roughcore._common.rounds import Pace
from roughcore._common.types import Array
from roughcore._kernels.ensembles import MemberSearch
from roughcore.classical.conflicts import find_conflicts
from roughcore.classical.greedy import LOSSES, tolerated_loss
from roughcore.table.decision_table import DecisionTable, whole_partition

MEASURES = {"adjusted_gini": LOSSES["gini"]} | LOSSES
MAX_MEMBERS = 10**7
BYTES_PER_MEMBER = 1000
"""Beside its rows: the entries of some 15 attributes, and their copies while they are sorted."""


class Members(NamedTuple):
    starts: Array  # where each member's entries begin, and where the last one's end
    entries: Array  # with the fields attribute, gain and chance
    rows: Array | None  # of bireducts: a bit for each member and row, the first row lowest


def find_members(
    table: DecisionTable,
    n_members: int,
    *,
    with_rows: bool,
    measure: str,
    epsilon: float,
    n_candidates: int,
    random_state: int | None,
    n_threads: int | None,
    progress: Progress,
    with_gains: bool = True,
    max_size: int | None = None,
    preserve: str = "positive_region",
) -> Members:
    check_choice("measure", measure, MEASURES)
    epsilon, loss = check_number("epsilon", epsilon, most=1), MEASURES[measure]
    if n_members > MAX_MEMBERS:
        raise ValueError(f"n_members must be at most {MAX_MEMBERS:,}; got {n_members:,}")
    width, seed = table.n_attributes, int(random_generator(random_state).integers(2**63))
    max_size = width if max_size is None else min(check_count("max_size", max_size), width)
    row_bytes = -(-table.n_rows // 8) * with_rows
    check_fits(
        n_members * (row_bytes + BYTES_PER_MEMBER), f"{n_members:,} members", "lower n_members"
    )
    is_exact = not (epsilon or with_rows)
    conflicts = find_conflicts(table, preserve, "value", n_threads, exact=is_exact)
    symbolic = conflicts.symbolic
    search = MemberSearch(
        symbolic.matrix,
        conflicts.whole,
        whole_partition(symbolic.decisions) if is_exact else conflicts.whole,
        loss=loss,
        is_adjusted=measure == "adjusted_gini",
        goal=0 if is_exact else tolerated_loss(conflicts, loss, epsilon),
        tie=TIE,
        with_gains=with_gains,
        n_candidates=min(n_candidates, width),
        max_size=max_size,
        seed=seed,
        n_threads=symbolic.n_threads,
    )
    rows = np.full((n_members, row_bytes), 255, np.uint8) if with_rows else None
    parts = []
    with reporting(progress) as report:
        for start, stop in Pace(2 * symbolic.n_threads).batches(0, n_members):
            parts.append(search.run(start, stop, rows))
            report("bireducts" if with_rows else "reducts", stop, n_members)
    entries = np.concatenate(parts)
    entries = entries[entries["member"].argsort(kind="stable")]
    return Members(entries["member"].searchsorted(np.arange(n_members + 1)), entries, rows)
