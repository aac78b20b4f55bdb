"""Bireducts, and ensembles of reducts and bireducts, on the same random streams as the kernel."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import ceil, inf, isclose, log2, sqrt
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.types import Attributes, Name
from roughcore.reference.cells import rows_of
from roughcore.table import DecisionTable

WORD = 2**64


class Member(NamedTuple):
    order: list[Name]
    rows: list[bool] | None


class Ensemble(NamedTuple):
    members: list[Member]
    gains: list[float]
    importances: list[float]


def _scramble(word: int) -> int:
    """SplitMix64 (Steele et al. 2014)."""
    word %= WORD
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


class _Stream:
    def __init__(self, seed: int, index: int) -> None:
        self.state = _scramble(_scramble(seed) + _scramble(~index))

    def bring_to_front(self, deck: list[int], n_drawn: int) -> None:
        for i in range(n_drawn):
            self.state += 0x9E3779B97F4A7C15
            j = i + _scramble(self.state) * (len(deck) - i) // WORD
            deck[i], deck[j] = deck[j], deck[i]


class _Table:
    def __init__(self, table: DecisionTable) -> None:
        self.cells, self.names = rows_of(table), table.attributes
        self.decisions: list[Any] = table.y.tolist()
        self.rows, self.all = range(len(table)), range(table.n_attributes)

    def blocks(self, attributes: Iterable[int], rows: Iterable[int]) -> list[list[int]]:
        found: dict[tuple[Any, ...], list[int]] = {}
        for x in rows:
            found.setdefault(tuple(self.cells[x][a] for a in attributes), []).append(x)
        return list(found.values())

    def loss(
        self, attributes: Sequence[int], rows: Iterable[int], labels: list[Any], measure: str
    ) -> float:
        total = 0.0
        for block in self.blocks(attributes, rows):
            n = len(block)
            for k in Counter(labels[x] for x in block).values():
                each = {"gini": (n - k) / n, "entropy": log2(n / k), "dependency": k < n}
                total += k * each.get(measure, n - k)
        return total

    def decides(self, attributes: Sequence[int], rows: Iterable[int]) -> bool:
        return not self.loss(attributes, rows, self.decisions, "johnson")

    def labels_to_preserve(self, preserve: str) -> list[Any]:
        labels: list[Any] = [("pure", decision) for decision in self.decisions]
        for number, block in enumerate(self.blocks(self.all, self.rows)):
            counts = Counter(self.decisions[x] for x in block)
            kinds = {
                "positive_region": None,
                "generalized_decision": frozenset(counts),
                "distribution": frozenset((d, k / len(block)) for d, k in counts.items()),
                "ordinary": number,
            }
            for x in block if len(counts) > 1 else []:
                labels[x] = kinds[preserve]
        return labels

    def majorities(self, attributes: list[int], stream: _Stream) -> list[int]:
        kept: list[int] = []
        for block in self.blocks(attributes, self.rows):
            classes = [
                [x for x in block if self.decisions[x] == d]
                for d in {self.decisions[x] for x in block}
            ]
            kept += max(classes, key=lambda rows: (len(rows), _scramble(stream.state + rows[0])))
        return kept

    def gain_and_chance(
        self, others: list[int], attribute: int, labels: list[Any]
    ) -> tuple[float, float]:
        gain = chance = 0.0
        for block in self.blocks(others, self.rows):
            impurity = self.loss([], block, labels, "gini")
            gain += impurity - self.loss([attribute], block, labels, "gini")
            chance += impurity * (len(self.blocks([attribute], block)) - 1) / max(len(block) - 1, 1)
        return gain, chance


def _pruned(chosen: list[int], is_enough: Callable[[list[int]], bool]) -> list[int]:
    for attribute in chosen[::-1]:
        if is_enough(rest := [other for other in chosen if other != attribute]):
            chosen = rest
    return chosen


def _ensemble(
    source: DecisionTable,
    n_members: int | None,
    n_candidates: int | None,
    measure: str,
    epsilon: float,
    max_size: int | None,
    preserve: str | None,
    random_state: int | None,
) -> Ensemble:
    """Of bireducts, if there is nothing to preserve."""
    table, width = _Table(source), source.n_attributes
    n_drawn = n_candidates or max(ceil(sqrt(width)), 1)
    seed = int(np.random.default_rng(random_state).integers(2**63))
    labels = table.labels_to_preserve(preserve) if preserve and not epsilon else table.decisions

    def loss(attributes: Sequence[int], by: str = measure.removeprefix("adjusted_")) -> float:
        return table.loss(attributes, table.rows, labels, by)

    def cost(chosen: list[int], attribute: int) -> float:
        if measure != "adjusted_gini":
            return loss([*chosen, attribute])
        return loss([*chosen, attribute]) + (
            table.gain_and_chance(chosen, attribute, labels)[1] or inf
        )

    goal = (loss(table.all) + epsilon * max(loss([]) - loss(table.all), 0)) * (1 + 1e-9)

    def search(stream: _Stream) -> tuple[list[int], list[bool] | None]:
        chosen, deck = list[int](), list(table.all)
        while loss(chosen) > goal and len(chosen) != max_size:
            stream.bring_to_front(deck, min(n_drawn, len(deck)))
            losses = {a: cost(chosen, a) for a in deck[:n_drawn]}
            tied = [a for a in losses if isclose(losses[a], min(losses.values()))]
            best = deck.index(min(tied, key=lambda a: loss([*chosen, a], "johnson")))
            deck[0], deck[best] = deck[best], deck[0]
            chosen.append(deck.pop(0))
        if preserve:
            return _pruned(chosen, lambda rest: loss(rest) <= goal), None
        rows = table.majorities(chosen, stream)
        chosen = _pruned(chosen, lambda rest: table.decides(rest, rows))
        return chosen, [x in rows for x in table.rows]

    n_members = n_members or max(200, 20 * width // n_drawn)
    members, sums = [], np.zeros((width, 2))
    for index in range(n_members):
        chosen, rows = search(_Stream(seed, index))
        members.append(Member([table.names[a] for a in chosen], rows))
        for place, a in enumerate(chosen):
            sums[a] += table.gain_and_chance(chosen[:place], a, table.decisions)
    gains, by_chance = sums.T / (n_members * len(source))
    return Ensemble(members, gains.tolist(), np.maximum(gains - by_chance, 0).tolist())


def bireduct(
    table: DecisionTable,
    *,
    measure: str = "adjusted_gini",
    epsilon: float = 0.1,
    max_size: int | None = None,
    n_candidates: int | None = None,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: object = False,
) -> Member:
    n_drawn = n_candidates or table.n_attributes
    return _ensemble(table, 1, n_drawn, measure, epsilon, max_size, None, random_state).members[0]


def is_bireduct(
    table: DecisionTable, attributes: Attributes, rows: Any, *, n_threads: int | None = None
) -> bool:
    plain, chosen = _Table(table), table._find(attributes)
    held = [x for x in plain.rows if rows[x]]
    return (
        plain.decides(chosen, held)
        and not any(plain.decides([b for b in chosen if b != a], held) for a in chosen)
        and not any(plain.decides(chosen, [*held, x]) for x in plain.rows if not rows[x])
    )


def bireduct_ensemble(
    table: DecisionTable,
    *,
    n_members: int | None = None,
    n_candidates: int | None = None,
    measure: str = "adjusted_gini",
    epsilon: float = 0.1,
    max_size: int | None = None,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: object = False,
) -> Ensemble:
    return _ensemble(table, n_members, n_candidates, measure, epsilon, max_size, None, random_state)


def reduct_ensemble(
    table: DecisionTable,
    *,
    n_members: int | None = None,
    n_candidates: int | None = None,
    measure: str = "adjusted_gini",
    epsilon: float = 0.0,
    preserve: str = "positive_region",
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: object = False,
) -> Ensemble:
    return _ensemble(table, n_members, n_candidates, measure, epsilon, None, preserve, random_state)
