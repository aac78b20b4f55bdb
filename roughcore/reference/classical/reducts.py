"""Discernibility and reducts, from all pairs of rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations
from math import isclose, log2

from roughcore._common.progress import Progress
from roughcore._common.selection import Selection
from roughcore._common.types import Attributes, Name
from roughcore.reference.cells import rows_of
from roughcore.reference.classical.approximations import differ, granules
from roughcore.table import DecisionTable

Clause = frozenset[int]


def _differences(table: DecisionTable, missing: str) -> dict[tuple[int, int], Clause]:
    rows = rows_of(table)
    return {
        (x, y): frozenset(
            a for a in range(table.n_attributes) if differ(rows[x][a], rows[y][a], missing)
        )
        for x, y in combinations(range(len(rows)), 2)
    }


def _matrix(table: DecisionTable, preserve: str, missing: str) -> dict[tuple[int, int], Clause]:
    """The clause of each pair of rows that must be told apart, and can be."""
    labels = table.y.tolist()
    counts = [Counter(labels[y] for y in granule) for granule in granules(table, None, missing)]
    shares = [{label: Fraction(n, c.total()) for label, n in c.items()} for c in counts]
    tolerant = missing == "any" and any(None in row for row in rows_of(table))

    def must_separate(x: int, y: int) -> bool:
        if tolerant:
            return (
                labels[x] != labels[y]
                and {
                    "positive_region": len(counts[x]) == 1 or len(counts[y]) == 1,
                    "generalized_decision": labels[y] not in counts[x]
                    or labels[x] not in counts[y],
                    "ordinary": True,
                }[preserve]
            )
        same_decisions = counts[x].keys() == counts[y].keys()
        return {
            "positive_region": min(len(counts[x]), len(counts[y])) == 1 and not same_decisions,
            "generalized_decision": not same_decisions,
            "distribution": shares[x] != shares[y],
            "ordinary": len(counts[x] | counts[y]) > 1,
        }[preserve]

    differences = _differences(table, missing).items()
    return {pair: clause for pair, clause in differences if clause and must_separate(*pair)}


def _minimal(sets: Iterable[Clause]) -> list[Clause]:
    kept: list[Clause] = []
    for candidate in sorted(set(sets), key=lambda s: (len(s), sorted(s))):
        if not any(smaller <= candidate for smaller in kept):
            kept.append(candidate)
    return kept


def _names(table: DecisionTable, positions: Iterable[int]) -> list[Name]:
    names = table.attributes
    return [names[position] for position in sorted(positions)]


def discernibility_matrix(
    table: DecisionTable,
    *,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
) -> dict[tuple[int, int], list[Name]]:
    """The entries that are not empty, by their rows i < j."""
    return {pair: _names(table, c) for pair, c in _matrix(table, preserve, missing).items()}


def discernibility_clauses(
    table: DecisionTable,
    *,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> list[list[Name]]:
    return [_names(table, c) for c in _minimal(_matrix(table, preserve, missing).values())]


def core(
    table: DecisionTable,
    *,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
) -> list[Name]:
    clauses = _matrix(table, preserve, missing).values()
    return _names(table, {min(clause) for clause in clauses if len(clause) == 1})


def all_reducts(
    table: DecisionTable,
    *,
    max_size: int | None = None,
    limit: int | None = None,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> list[list[Name]]:
    """Multiply out the discernibility function, one clause at a time (Berge)."""
    reducts = [Clause()]
    for clause in _minimal(_matrix(table, preserve, missing).values()):
        extended = [r | {a} for r in reducts if not r & clause for a in clause]
        small = [r for r in extended if max_size is None or len(r) <= max_size]
        reducts = _minimal([r for r in reducts if r & clause] + small)
    return [_names(table, reduct) for reduct in reducts]


def shortest_reducts(
    table: DecisionTable,
    *,
    limit: int | None = None,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> list[list[Name]]:
    reducts = all_reducts(table, preserve=preserve, missing=missing)
    return [reduct for reduct in reducts if len(reduct) == len(reducts[0])]


def count_reducts(
    table: DecisionTable,
    *,
    max_size: int | None = None,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> int:
    return len(all_reducts(table, max_size=max_size, preserve=preserve, missing=missing))


def iter_reducts(
    table: DecisionTable,
    *,
    max_size: int | None = None,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> Iterator[list[Name]]:
    return iter(all_reducts(table, max_size=max_size, preserve=preserve, missing=missing))


def is_reduct(
    table: DecisionTable,
    attributes: Attributes,
    *,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
) -> bool:
    clauses, chosen = _matrix(table, preserve, missing).values(), set(table._find(attributes))
    hits_all = all(clause & chosen for clause in clauses)
    return hits_all and all(any(clause & chosen == {a} for clause in clauses) for a in chosen)


def greedy_reduct(
    table: DecisionTable,
    *,
    measure: str = "gini",
    epsilon: float = 0.0,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> Selection:
    differences, labels = _differences(table, missing), table.y.tolist()
    if epsilon:
        conflicting = {(x, y) for x, y in differences if labels[x] != labels[y]}
    else:
        conflicting = set(_matrix(table, preserve, missing))

    def loss(attributes: list[int], by: str = measure) -> float:
        """Summed over rows, from how many rows each cannot be told from, and conflicts with."""
        sizes, conflicts = [1] * table.n_rows, [0] * table.n_rows
        for pair, clause in differences.items():
            if clause.isdisjoint(attributes):
                for x in pair:
                    sizes[x] += 1
                    conflicts[x] += pair in conflicting
        return sum(
            {"gini": c / n, "entropy": log2(n / (n - c)), "dependency": c > 0}.get(by, c)
            for n, c in zip(sizes, conflicts, strict=True)
        )

    everything = list(range(table.n_attributes))
    goal = (loss(everything) + epsilon * max(loss([]) - loss(everything), 0)) * (1 + 1e-9)
    start = [] if epsilon else table._find(core(table, preserve=preserve, missing=missing))
    chosen = list(start)
    while loss(chosen) > goal:
        best = [a for a in everything if a not in chosen]
        for by in (measure, "johnson"):
            losses = {a: loss([*chosen, a], by) for a in best}
            best = [a for a in best if isclose(losses[a], min(losses.values()))]
        chosen.append(best[0])
    for a in reversed(chosen[len(start) : -1]):
        if loss([other for other in chosen if other != a]) <= goal:
            chosen.remove(a)
    names = table.attributes
    parameters = {"measure": measure, "epsilon": epsilon, "preserve": preserve, "missing": missing}
    return Selection(names, [names[a] for a in chosen], "greedy_reduct", parameters)
