"""Real tables, against answers that other programs agree on."""

import hashlib
import json

import numpy as np
import pytest

import roughcore as rc
from roughcore import classical

pytestmark = pytest.mark.kernel

TABLES = [
    "audiology",
    "breast-cancer",
    "car",
    "chess",
    "dermatology",
    "fars",
    "letter",
    "lymphography",
    "mushroom",
    "primary-tumor",
    "vote",
    "zoo",
]


def load(shared, name):
    (path,) = (shared / "data" / "symbolic").glob(f"{name}.csv*")
    expected = json.loads((shared / "expected" / "reducts" / f"{name}.json").read_text())
    return rc.read_table(path, nominal="all"), expected


def positions(table, reducts):
    position = {name: number for number, name in enumerate(table.attributes)}
    return [[position[name] for name in reduct] for reduct in reducts]


def check_reducts(table, expected, **options):
    reducts = classical.all_reducts(table, **options)
    listed = positions(table, reducts)
    text = "".join(" ".join(map(str, reduct)) + "\n" for reduct in listed)
    assert hashlib.sha256(text.encode()).hexdigest() == expected["sha256"]
    assert listed == expected.get("reducts", listed)
    assert {str(k): n for k, n in reducts.length_counts.items()} == expected["length_histogram"]
    assert classical.count_reducts(table, **options) == expected["n_reducts"]
    shortest = positions(table, classical.shortest_reducts(table, **options))
    assert shortest == [reduct for reduct in listed if len(reduct) == expected["shortest_length"]]
    assert shortest == expected.get("shortest_reducts", shortest)


@pytest.mark.parametrize("name", TABLES)
def test_all_reducts(shared, name):
    table, expected = load(shared, name)
    check_reducts(table, expected)
    if tolerant := expected.get("ordinary_with_missing_matching_anything"):
        check_reducts(table, tolerant, preserve="ordinary", missing="any")


@pytest.mark.parametrize("name", [*TABLES, "splice"])
def test_core_and_greedy_reducts(shared, name):
    table, expected = load(shared, name)
    assert table.shape == (expected["n_rows"], expected["n_attributes"])
    assert classical.positive_region(table).sum() == expected["pos_size"]
    assert positions(table, [classical.core(table)]) == [expected["core"]]
    found = [classical.greedy_reduct(table, measure=measure) for measure in classical.greedy.LOSSES]
    assert all(classical.is_reduct(table, selection) for selection in found)
    assert min(map(len, found)) <= expected["shortest_peer_heuristic"]


def test_splice(shared):
    table, expected = load(shared, "splice")
    assert all(classical.is_reduct(table, reduct) for reduct in expected["known_short_reducts"])
    assert len(classical.all_reducts(table.select(range(18, 42)))) == 415_575
    with pytest.raises(classical.TooManyReductsError):
        classical.all_reducts(table)


def test_edge_cases(shared):
    cases = json.loads((shared / "expected" / "reducts" / "edge-cases.json").read_text())
    for case in cases.values():
        rows = np.array(case["rows_decision_last"])
        table = rc.DecisionTable(rows[:, :-1], rows[:, -1], nominal="all")
        for preserve, expected in case["expected"].items():
            for module in (classical, rc.reference.classical):
                assert positions(table, module.all_reducts(table, preserve=preserve)) == expected
                assert (
                    positions(table, [module.greedy_reduct(table, preserve=preserve)])[0]
                    in expected
                )
