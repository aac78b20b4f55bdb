"""A pruned C4.5 tree (Quinlan 1993), as Weka's J48 grows it."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from math import log2, sqrt
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

TOLERANCE = 1e-6


class Row(NamedTuple):
    cells: tuple[Any, ...]
    label: int
    weight: float = 1.0


class Attribute(NamedTuple):
    position: int
    levels: list[Any] | None
    """None for a numeric attribute."""
    gap: float


@dataclass
class Node:
    rows: list[Row]
    attribute: Attribute | None = None
    threshold: float = 0.0
    gain: float = 0.0
    ratio: float = 0.0
    n_rows: int = 0
    children: list["Node"] = field(default_factory=list)

    def branch_of(self, value: Any) -> int:
        assert self.attribute is not None
        if self.attribute.levels is None:
            return int(value > self.threshold + self.attribute.gap / 10)
        return self.attribute.levels.index(value)

    def divide(self, rows: list[Row]) -> list[list[Row]]:
        """A row without a value goes down every branch, in proportion."""
        assert self.attribute is not None
        at, levels, _ = self.attribute
        branches: list[list[Row]] = [[] for _ in (range(2) if levels is None else levels)]
        for row in rows:
            if row.cells[at] is not None:
                branches[self.branch_of(row.cells[at])].append(row)
        known = sum(map(weight, branches))
        for branch in branches:
            share = weight(branch) / known if known > TOLERANCE else 1 / len(branches)
            if share > TOLERANCE:
                branch += [r._replace(weight=r.weight * share) for r in rows if r.cells[at] is None]
        return branches


def weight(rows: list[Row]) -> float:
    return sum(row.weight for row in rows)


def by_class(rows: list[Row]) -> dict[int, float]:
    weights: dict[int, float] = defaultdict(float)
    for row in rows:
        weights[row.label] += row.weight
    return weights


def _errors(rows: list[Row]) -> float:
    return weight(rows) - max(by_class(rows).values(), default=0)


def _bits(weights: Any) -> float:
    parts = [part for part in weights if part > 1e-12]
    return float(sum(part * log2(sum(parts) / part) for part in parts))


def _gain(rows: list[Row], branches: list[list[Row]]) -> float:
    known = [row for branch in branches for row in branch]
    after = sum(_bits(by_class(branch).values()) for branch in branches)
    return (_bits(by_class(known).values()) - after) / weight(rows)


def _candidate(
    rows: list[Row], attribute: Attribute, train: list[Row], n_classes: int
) -> Node | None:
    at, levels, gap = attribute
    known = [row for row in rows if row.cells[at] is not None]
    node = Node(rows, attribute, n_rows=len(rows))
    if levels is not None:
        branches = node.divide(known)
        if sum(weight(branch) >= 2 - TOLERANCE for branch in branches) < 2:
            return None
        node.gain = max(_gain(rows, branches), 0)
    else:
        known.sort(key=lambda row: row.cells[at])
        least = min(max(0.1 * weight(known) / n_classes, 2), 25) - TOLERANCE
        cuts = [
            i
            for i, (low, high) in enumerate(pairwise(known), 1)
            if low.cells[at] + gap < high.cells[at]
            and min(weight(known[:i]), weight(known[i:])) >= least
        ]
        best = 0
        for i in cuts:
            if (gain := _gain(rows, [known[:i], known[i:]])) > node.gain + TOLERANCE:
                best, node.gain = i, gain
        node.gain -= log2(len(cuts) or 1) / weight(rows)
        if node.gain <= TOLERANCE:
            return None
        branches = [known[:best], known[best:]]
        middle = (known[best - 1].cells[at] + known[best].cells[at]) / 2 + gap / 10
        node.threshold = max(
            r.cells[at] for r in train if r.cells[at] is not None and r.cells[at] <= middle
        )
    node.ratio = (
        node.gain * weight(rows) / _bits([*map(weight, branches), weight(rows) - weight(known)])
    )
    return node


def _grow(rows: list[Row], attributes: list[Attribute], train: list[Row], n_classes: int) -> Node:
    best = Node(rows)
    if weight(rows) < 4 - TOLERANCE or _errors(rows) < TOLERANCE:
        return best
    usual = [
        a for a in attributes if a.levels is None or len(a.levels) < 0.3 * len(train) - TOLERANCE
    ]
    candidates = [node for a in attributes if (node := _candidate(rows, a, train, n_classes))]
    gains = [node.gain for node in candidates if node.attribute in (usual or attributes)]
    for node in candidates if gains else []:
        if node.gain >= fmean(gains) - 1e-3 and node.ratio > best.ratio + TOLERANCE:
            best = node
    if best.attribute:
        best.children = [
            _grow(branch, attributes, train, n_classes) for branch in best.divide(rows)
        ]
    return best


def _training_errors(node: Node) -> float:
    return sum(map(_training_errors, node.children)) if node.children else _errors(node.rows)


def _collapse(node: Node) -> Node:
    if _training_errors(node) >= _errors(node.rows) - 1e-3:
        return Node(node.rows)
    node.children = list(map(_collapse, node.children))
    return node


def _added_errors(n: float, errors: float) -> float:
    if errors < 1:
        base = float(n * (1 - 0.25 ** (1 / n)))
        return base + errors * (_added_errors(n, 1) - base)
    if errors + 0.5 >= n:
        return max(n - errors, 0)
    z, rate = NormalDist().inv_cdf(0.75), (errors + 0.5) / n
    wilson = (rate + z * z / (2 * n) + z * sqrt(rate * (1 - rate) / n + (z / n) ** 2 / 4)) / (
        1 + z * z / n
    )
    return n * wilson - errors


def _estimate(node: Node, rows: list[Row]) -> float:
    if node.children:
        return sum(map(_estimate, node.children, node.divide(rows)))
    return (
        _errors(rows) + _added_errors(weight(rows), _errors(rows))
        if weight(rows) >= TOLERANCE
        else 0
    )


def _prune(node: Node, rows: list[Row]) -> Node:
    node.rows = rows
    if not node.children:
        return node
    node.children = list(map(_prune, node.children, node.divide(rows)))
    most = max(weight(child.rows) for child in node.children)
    largest = [child for child in node.children if weight(child.rows) >= most - TOLERANCE][-1]
    as_leaf, as_tree, as_child = (_estimate(other, rows) for other in (Node(rows), node, largest))
    if as_leaf <= min(as_tree, as_child) + 0.1 + TOLERANCE:
        return Node(rows)
    return _prune(largest, rows) if as_child <= as_tree + 0.1 + TOLERANCE else node


def build_tree(train: list[Row], attributes: list[Attribute], n_classes: int) -> Node:
    return _prune(_collapse(_grow(train, attributes, train, n_classes)), train)


def _shares(node: Node, cells: tuple[Any, ...]) -> dict[int, float]:
    if node.attribute and cells[node.attribute.position] is None:
        votes = [
            Row((), label, share * weight(child.rows) / weight(node.rows))
            for child in node.children
            for label, share in _shares(child, cells).items()
        ]
        return by_class(votes)
    if node.attribute:
        child = node.children[node.branch_of(cells[node.attribute.position])]
        if weight(child.rows) > TOLERANCE:
            return _shares(child, cells)
    return {label: part / weight(node.rows) for label, part in by_class(node.rows).items()}


def predict(tree: Node, cells: tuple[Any, ...]) -> int:
    shares = _shares(tree, cells)
    return min(
        (label for label in shares if shares[label] >= max(shares.values()) - TOLERANCE), default=0
    )
