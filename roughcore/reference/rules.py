"""Decision rules: LEM2, rules from a reduct, and voting."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.progress import Progress
from roughcore._common.types import Array, Attributes, Name
from roughcore.reference import classical
from roughcore.reference.cells import columns_of
from roughcore.rules import Condition, Rule
from roughcore.table import DecisionTable

MOST_FAILED = 3


class Test(NamedTuple):
    """An attribute has one of some values."""

    name: Name
    values: frozenset[Any]
    rows: frozenset[int]


def _scale(table: DecisionTable, name: Name, ranges: bool) -> tuple[list[Any], bool]:
    """The attribute's values in order, and whether a condition may span several."""
    (column,) = table.select([name])._columns
    if column.levels is None:
        raise ValueError(f"{name!r} is continuous")
    is_number = column.kind == "numeric" or name in (table.cuts or {})
    return column.levels.tolist(), ranges and is_number and len(column.levels) > 2


def _tests(table: DecisionTable, name: Name, ranges: bool) -> list[Test]:
    (cells,), (levels, ordered) = columns_of(table, [name]), _scale(table, name, ranges)
    choices = [[level] for level in levels]
    if ordered:
        choices = [levels[:n] for n in range(1, len(levels))]
        choices += [levels[-n:] for n in range(1, len(levels))]
    return [
        Test(name, values, frozenset(x for x, cell in enumerate(cells) if cell in values))
        for values in map(frozenset, [*choices, [None]])
    ]


def _lem2(tests: list[Test], goal: set[int], concept: set[int], everyone: set[int]) -> list[Test]:
    rule, matched = list[Test](), everyone
    allowed = {test.name: frozenset[Any]() for test in tests}
    for test in tests:
        allowed[test.name] |= test.values
    while not matched <= concept:
        useful = [t for t in tests if t.rows & goal and not allowed[t.name] <= t.values]
        best = max(useful, key=lambda test: (len(test.rows & goal), -len(test.rows)))
        rule.append(best)
        goal, matched = goal & best.rows, matched & best.rows
        allowed[best.name] &= best.values
    return rule


def _describe(tests: list[Test], row: int) -> list[Test]:
    """The tightest tests that the row passes."""
    passed = [test for test in tests if row in test.rows]
    return [t for t in passed if not any(o.name == t.name and o.values < t.values for o in passed)]


def _cover(
    tests: list[Test], concept: set[int], everyone: set[int], lem2: bool
) -> list[list[Test]]:
    def rows_of(rule: list[Test]) -> set[int]:
        return everyone.intersection(*(test.rows for test in rule))

    rules, goal = list[list[Test]](), concept
    while goal:
        rule = _lem2(tests, goal, concept, everyone) if lem2 else _describe(tests, min(goal))
        for test in list(rule):
            if rows_of(shorter := [other for other in rule if other is not test]) <= concept:
                rule = shorter
        rules.append(rule)
        goal = goal - rows_of(rule)
    covers = dict(enumerate(map(rows_of, rules)))
    for number in range(len(rules)):
        others = {other: rows for other, rows in covers.items() if other != number}
        if set[int]().union(*others.values()) == concept:
            covers = others
    return [rules[number] for number in covers]


def _condition(table: DecisionTable, name: Name, rule: list[Test], ranges: bool) -> Condition:
    levels, ordered = _scale(table, name, ranges)
    own = [test for test in rule if test.name == name]
    kept = [i for i, level in enumerate(levels) if all(level in test.values for test in own)]
    if not kept:
        return Condition(name, "missing", None)
    if table.cuts and name in table.cuts:
        ends = [-math.inf, *table.cuts[name].tolist(), math.inf]
        return Condition(name, "in", (ends[kept[0]], ends[kept[-1] + 1]))
    least, most = levels[kept[0]], levels[kept[-1]]
    if ordered and least == levels[0]:
        return Condition(name, "<=", most)
    if ordered and most == levels[-1]:
        return Condition(name, ">=", least)
    return (
        Condition(name, "=", least) if least == most else Condition(name, "between", (least, most))
    )


def induce(
    table: DecisionTable,
    *,
    method: str = "lem2",
    kind: str = "possible",
    attributes: Attributes = None,
    ranges: bool = True,
    min_support: int = 1,
    n_threads: int | None = None,
    progress: Progress = False,
) -> list[Rule]:
    chosen = table.select(attributes).attributes
    table = table.select([name for name in table.attributes if name in chosen])
    if method == "reduct":
        preserve = "positive_region" if kind == "certain" else "generalized_decision"
        table = table.select(classical.greedy_reduct(table, preserve=preserve).selected)
    tests = [test for name in table.attributes for test in _tests(table, name, ranges)]
    everyone, found = set(range(table.n_rows)), []
    blocks, labels = classical.blocks(table).tolist(), table.y.tolist()
    for label in table.classes.tolist():
        is_member = [own == label for own in labels]
        inside = {blocks[x] for x in everyone if is_member[x]}
        if kind == "certain":
            inside -= {blocks[x] for x in everyone if not is_member[x]}
        concept = {x for x in everyone if blocks[x] in inside}
        rules = []
        for rule in _cover(tests, concept, everyone, method == "lem2"):
            matched = everyone.intersection(*(test.rows for test in rule))
            support = sum(is_member[x] for x in matched)
            names = [name for name in table.attributes if any(t.name == name for t in rule)]
            conditions = tuple(_condition(table, name, rule, ranges) for name in names)
            shares = support / len(matched), support / sum(is_member)
            rules.append(Rule(conditions, table.decision, label, support, *shares))
        found += sorted(rules, key=lambda rule: -rule.support)
    return [rule for rule in found if rule.support >= min_support]


def holds(condition: Condition, cell: Any) -> bool:
    _, operator, value = condition
    if operator == "missing" or cell is None:
        return operator == "missing" and cell is None
    if operator == "between":
        return bool(value[0] <= cell <= value[1])
    if operator == "in":
        return bool(value[0] < cell <= value[1])
    return bool(
        cell == value if operator == "=" else cell <= value if operator == "<=" else cell >= value
    )


def voters(rules: Sequence[Rule], row: dict[Name, Any]) -> tuple[list[int], str]:
    """The rules that vote on a row, which has None for missing, and how well they match it."""
    failed = [sum(not holds(c, row[c.attribute]) for c in rule.conditions) for rule in rules]
    if 0 in failed:
        return [r for r, n in enumerate(failed) if n == 0], "exact"
    near = {r: n for r, n in enumerate(failed) if n <= MOST_FAILED and n < len(rules[r].conditions)}
    fewest = min(near.values(), default=0)
    return [r for r, n in near.items() if n == fewest], "nearest" if near else "none"


def predict_proba(
    rules: Sequence[Rule], table: DecisionTable, rows: Sequence[dict[Name, Any]]
) -> Array:
    """`table` is the one that the rules were induced from."""
    classes, labels, shares = table.classes.tolist(), table.y.tolist(), []
    for row in rows:
        votes = dict.fromkeys(classes, 0.0)
        for number in voters(rules, row)[0]:
            votes[rules[number].label] += rules[number].support * rules[number].confidence
        extra = min(sum(votes.values()), 1) or 1
        for label in classes:
            votes[label] += extra * labels.count(label) / len(labels)
        shares.append([count / sum(votes.values()) for count in votes.values()])
    return np.array(shares).reshape(len(rows), len(classes))
