"""The scores of `roughcore.ranking`, on the same random subtables as the fast path draws.

The rankings take the options that decide the scores, and return those scores alone.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from statistics import fmean, pvariance
from typing import Any

import numpy as np

from roughcore._common.arguments import seed_from
from roughcore._common.types import Array, Name
from roughcore.ranking.sampling import Design
from roughcore.reference import c45
from roughcore.reference.cells import columns_of, rows_of
from roughcore.reference.classical import all_reducts
from roughcore.reference.discretization import discretize
from roughcore.table import DecisionTable


@dataclass(frozen=True)
class Scores:
    scores: Array
    edges: dict[tuple[Name, Name], float]
    confusion: Array


def _subtables(
    table: DecisionTable, design: Design, n_subsets: int, count: int, random_state: int
) -> Iterator[tuple[list[int], list[int], list[int]]]:
    seed = seed_from(np.random.default_rng(random_state))
    sampler = design.sampler(table.n_attributes, table._labels, table.groups, seed, 1)
    for index in range(n_subsets):
        yield from sampler.subtables(index, count)


def mcfs(
    table: DecisionTable,
    *,
    n_subsets: int,
    subset_size: int,
    n_trees: int = 5,
    n_rows: int = 500,
    balance: bool = False,
    node_score: str = "gain_ratio",
    normalize: bool = True,
    u: float = 1.0,
    v: float = 1.0,
    random_state: int = 0,
) -> Scores:
    classes, names = table.classes.tolist(), table.attributes
    rows = [
        c45.Row(cells, classes.index(label))
        for cells, label in zip(rows_of(table), table.y, strict=True)
    ]
    attributes = []
    for position, (cells, kind) in enumerate(zip(columns_of(table), table.kinds, strict=True)):
        known = sorted(set(cells) - {None})
        span = known[-1] - known[0] if known and kind == "numeric" else 0
        attributes.append(
            c45.Attribute(position, known if kind == "nominal" else None, 1e-5 * min(span, 1))
        )
    credit, n_held = np.zeros((2, len(names)))
    edges: dict[tuple[Name, Name], float] = {}
    confusion = np.zeros((len(classes), len(classes)), dtype=int)

    def reward(
        node: c45.Node, ancestors: list[tuple[int, int]], accuracy: float, n_train: int
    ) -> None:
        if node.attribute is None:
            return
        at, score = node.attribute.position, node.ratio if node_score == "gain_ratio" else node.gain
        credit[at] += accuracy**u * score * (node.n_rows / n_train) ** v
        for above, n_above in ancestors[-5:]:
            if above != at:
                edge = names[above], names[at]
                edges[edge] = edges.get(edge, 0) + score * node.n_rows / n_above
        for child in node.children:
            reward(child, [*ancestors, (at, node.n_rows)], accuracy, n_train)

    design = Design(subset_size, n_rows, 66, balance)
    for subset, train, test in _subtables(table, design, n_subsets, n_trees, random_state):
        tree = c45.build_tree(
            [rows[x] for x in train], [attributes[a] for a in subset], len(classes)
        )
        tested = np.zeros_like(confusion)
        for x in test:
            tested[rows[x].label, c45.predict(tree, rows[x].cells)] += 1
        recalls = [row[label] / row.sum() for label, row in enumerate(tested) if row.any()]
        reward(tree, [], fmean(recalls), len(train))
        confusion += tested
        n_held[subset] += 1
    return Scores(credit / np.maximum(n_held, 1) if normalize else credit, edges, confusion)


def _johnson(rows: list[tuple[Any, ...]], labels: list[Any]) -> list[int]:
    attributes = range(len(rows[0]))
    clauses = [
        {a for a in attributes if rows[x][a] != rows[y][a]}
        for x, y in combinations(range(len(rows)), 2)
        if labels[x] != labels[y] and rows[x] != rows[y]
    ]
    chosen: list[int] = []
    while counts := Counter(a for clause in clauses if clause.isdisjoint(chosen) for a in clause):
        chosen.append(max(attributes, key=counts.__getitem__))
    for a in chosen[-2::-1]:
        if all(clause & ({*chosen} - {a}) for clause in clauses):
            chosen.remove(a)
    return chosen


def random_reducts(
    table: DecisionTable,
    *,
    n_subsets: int,
    subset_size: int,
    n_rows: int,
    reducts: str = "johnson",
    n_bins: int = 3,
    random_state: int = 0,
) -> Array:
    """The FScores, under equal-frequency cuts."""
    rows, labels = rows_of(discretize(table, n_bins=n_bins)), table.y.tolist()
    n_reducts, n_held = np.zeros((2, table.n_attributes))
    for subset, sample, _ in _subtables(
        table, Design(subset_size, n_rows), n_subsets, 1, random_state
    ):
        cells = [tuple(rows[x][a] for a in subset) for x in sample]
        classes = [labels[x] for x in sample]
        if reducts == "johnson":
            found = [_johnson(cells, classes)]
        else:
            subtable = DecisionTable(cells, [str(label) for label in classes], nominal="all")
            found = [
                subtable._find(reduct) for reduct in all_reducts(subtable, preserve="ordinary")
            ]
        for reduct in found:
            n_reducts[[subset[a] for a in reduct]] += 1
        n_held[subset] += 1
    return np.asarray(n_reducts / np.maximum(n_held, 1))


def fast_cutoff(scores: Any, *, repeats: int = 1) -> int:
    kept = sorted(map(Fraction, scores), reverse=True)
    for _ in range(repeats):
        distances = [
            (1 - sum(kept[:n]) / sum(kept)) ** 2 + Fraction(n, len(kept)) ** 2
            for n in range(1, len(kept) + 1)
            if any(kept)
        ]
        kept = kept[: distances.index(min(distances)) + 1] if distances else []
    return len(kept)


def two_means_cutoff(scores: Any) -> int:
    ordered = sorted(map(Fraction, scores), reverse=True)
    if len(set(ordered)) < 2:
        return 0
    return min(
        range(1, len(ordered)),
        key=lambda n: sum(len(part) * pvariance(part) for part in (ordered[:n], ordered[n:])),
    )
