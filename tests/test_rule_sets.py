"""Reading, applying and saving rules, in Python and on the command line."""

import copy
import csv
import datetime
import gc
import json
import math
import pickle
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from typer.testing import CliRunner

import roughcore as rc
from roughcore.cli import app
from roughcore.rules import Condition, induce
from roughcore.table.matching import LONG_ROWS

VERSION_1 = Path(__file__).parent / "data" / "rules_version_1.json"
PATIENTS = pd.DataFrame(
    {
        "fever": [36.5, 36.9, 37.6, 37.9, 38.4, 39.1, 39.6, 36.7, 37.7, 38.8, 38.9, 36.6],
        "visits": [0, 1, 1, 2, 2, 0, 3, 3, 3, 1, 1, 2],
        ("skin", 1): ["pale", None, "red", "red", "pale", "red", "red", *["pale"] * 4, None],
        7: [False, False, False, True, True, False, True, True, False, True, True, True],
    }
)
ILLS = ["no", "cold", "no", "cold", "flu", "flu", "flu", "no", "cold", "flu", "cold", "cold"]


@pytest.fixture
def table():
    return rc.Cuts({"fever": [37.0, 38.0]}).apply(rc.DecisionTable(PATIENTS, ILLS))


@pytest.fixture
def rules(table):
    return induce(table)


def run(*arguments):
    return CliRunner().invoke(app, ["rules", *map(str, arguments)])


@pytest.mark.parametrize(
    ("operator", "value", "text"),
    [
        ("=", "red", "a = red"),
        ("=", 2.0, "a = 2"),
        ("<=", 2.5, "a <= 2.5"),
        ("between", (1, 3), "a in [1, 3]"),
        ("in", (-math.inf, 0.1 + 0.2), "a in (-inf, 0.3]"),
        ("in", (1.0, 2.5), "a in (1, 2.5]"),
        ("in", (1.0, math.inf), "a in (1, inf)"),
        ("in", (-math.inf, math.inf), "a in (-inf, inf)"),
        ("missing", None, "a is missing"),
    ],
)
def test_conditions_print(operator, value, text):
    assert str(Condition("a", operator, value)) == text


def test_a_rule_set_is_a_sequence(rules):
    every = list(rules)
    assert [rules[r] for r in range(-len(rules), len(rules))] == every * 2
    assert list(rules[::-2]) == every[::-2]
    assert list(rules[[2, 0]]) == [every[2], every[0]]
    assert rules[:1].attributes == [condition.attribute for condition in every[0].conditions]
    assert rules.to_frame()["support"].tolist() == [rule.support for rule in every]
    assert rules != rules[1:]
    with pytest.raises(IndexError, match="no rule 99"):
        rules[99]


def test_without_rules_the_largest_class_is_predicted(rules):
    none = rules[[]]
    assert none.predict(PATIENTS).tolist() == ["cold"] * 12
    assert np.allclose(none.predict_proba(PATIENTS)[0], [5 / 12, 4 / 12, 3 / 12])
    assert repr(none) == "0 possible rules by LEM2, on 0 of 4 attributes"
    assert none.to_frame().shape == (0, 6)
    assert rc.RuleSet.from_json(none.to_json()) == none


def test_one_class_has_one_rule():
    rules = induce(rc.DecisionTable(np.eye(3), ["a"] * 3))
    assert list(map(str, rules)) == ["IF anything THEN class = a"]
    assert rules.explain(np.ones((2, 3)))["rules"].tolist() == [[0], [0]]


def test_rows_come_in_any_form(table, rules):
    expected = rules.predict_proba(table)
    forms = [
        PATIENTS,
        PATIENTS.iloc[:, ::-1].assign(other="x"),
        PATIENTS.to_numpy(),
        PATIENTS.to_numpy().tolist(),
        PATIENTS.to_dict("records"),
        rc.DecisionTable(PATIENTS, ILLS),
        table.to_frame(),
        table.cuts.apply(PATIENTS),
    ]
    for rows in forms:
        assert np.array_equal(rules.predict_proba(rows), expected)
    for row in (PATIENTS.iloc[1], PATIENTS.iloc[1].to_dict() | {("skin", 1): None}):
        assert np.array_equal(rules.predict_proba(row), expected[1:2])
    assert rules.predict(PATIENTS[:0]).shape == (0,)
    assert rules.fired(PATIENTS[:0]).shape == (0, len(rules))
    assert rules.explain(PATIENTS[3:5]).index.tolist() == [3, 4]


def test_long_rows_come_in_any_form():
    frame = PATIENTS.set_axis(list("abcd"), axis=1).assign(unused="x")
    rules = induce(rc.discretize(rc.DecisionTable(frame, ILLS)))
    picked = np.arange(4 * LONG_ROWS) % 12
    expected, long = rules.predict_proba(frame)[picked], frame.iloc[picked]
    spare = pd.CategoricalDtype(["blue", "red", "pale"])
    forms = [long, long.iloc[:, ::-1].astype({"c": spare}), long.to_numpy(), pl.from_pandas(long)]
    for rows in forms:
        assert np.array_equal(rules.predict_proba(rows, n_threads=2), expected)
        assert len(rules[[]].predict(rows)) == len(long)
    with pytest.raises(ValueError, match="lack these columns, which the rules use: 'a'"):
        rules.predict(long.drop(columns="a"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (PATIENTS.drop(columns="fever"), "lack these columns, which the rules use: 'fever'$"),
        (PATIENTS.rename(columns={"fever": "Fever "}), "is 'fever' now 'Fever '"),
        (PATIENTS.to_numpy()[:, :3], "3 unnamed columns, and the table .* has 4"),
        (PATIENTS.assign(fever="high"), "'fever' holds numbers, but row 0 .* has 'high'"),
        (PATIENTS.assign(fever=np.inf), "'fever' has an infinite value"),
        (rc.discretize(rc.DecisionTable(PATIENTS, ILLS)), "'fever' holds symbols.*before any"),
    ],
)
def test_rows_that_do_not_fit(rules, rows, message):
    with pytest.raises(ValueError, match=message):
        rules.predict(rows)


def test_a_number_that_was_never_seen_meets_the_conditions_as_they_print():
    rules = induce(rc.DecisionTable({"n": [0, 2, 4, 6, 8]}, list("aabbc")))
    assert rules.to_frame()["if"].tolist() == ["n <= 2", "n in [4, 6]", "n >= 8"]
    told = rules.explain({"n": [-5, 1, 3, 5.5, 99, None]})
    assert told["rules"].tolist() == [[0], [0], [], [1], [2], []]


def test_users_text_stays_text(tmp_path):
    labels = ["=1+1", "<b>x</b>\r=2", "\x1b[31mred"]
    frame = pd.DataFrame({"=SUM(A1)": ["<script>", "[red]", "\x1b[2J\n$a$"], "y": labels})
    rules = induce(rc.DecisionTable(frame, "y"))
    page = rules._repr_html_()
    assert "&lt;script&gt;" in page
    assert not any(markup in page for markup in ("<script>", "<b>", "\x1b"))
    assert all(line.isprintable() for line in repr(rules).split("\n"))
    assert len(repr(rules).splitlines()) == 4
    rules.to_csv(tmp_path / "rules.csv")
    with open(tmp_path / "rules.csv", newline="") as stream:
        _, *lines = csv.reader(stream)
    assert [line[1][:10] for line in lines] == ["'=SUM(A1) "] * 3
    assert [line[2] for line in lines] == [r"\x1b[31mred", r"<b>x</b>\r=2", "'=1+1"]
    frame.assign(y=["a", "\x1b[1mb", "c"]).to_csv(tmp_path / "table.csv", index=False)
    printed = run(tmp_path / "table.csv", "--header").stdout
    assert "=SUM(A1) = [red]" in printed
    assert "\x1b" not in printed


def test_pickle_holds_no_table(rules):
    assert b"DecisionTable" not in pickle.dumps(rules)
    loaded = pickle.loads(pickle.dumps(rules))
    assert loaded == rules
    assert np.array_equal(loaded.predict_proba(PATIENTS), rules.predict_proba(PATIENTS))


def test_json_loads_back_whole(rules, tmp_path):
    rules.to_json(tmp_path / "rules.json")
    loaded = rc.RuleSet.from_json(tmp_path / "rules.json")
    assert loaded == rules
    assert (loaded.cuts, loaded.cuts.method) == (rules.cuts, "given")
    assert loaded.parameters == rules.parameters
    assert loaded.to_json() == rules.to_json()
    assert np.array_equal(loaded.predict_proba(PATIENTS.to_numpy()), rules.predict_proba(PATIENTS))


@pytest.mark.parametrize(
    "values",
    [
        np.array([3, 200], np.uint8),
        np.array([1, 3e20], np.float32),
        np.array([2**62, 2**62 + 1]),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[ns]"),
        pd.date_range("2020", periods=2, tz="UTC"),
        pd.to_timedelta([-1.5, 2], "D"),
        pd.period_range("2020", periods=2, freq="M"),
        pd.cut([1, 9], [-np.inf, 5, np.inf]),
        pd.Categorical([1, 2]),
        ["1", "01"],
        ["żółw", "\N{TURTLE}"],
        [False, True],
        [1, "one"],
        [b"a", b"\xff"],
        [(1, "a"), (2, (None, 0.5))],
        [datetime.date(2020, 1, 1), datetime.time(1, 2)],
        [datetime.timedelta(1), datetime.timedelta(0, 0, 1)],
        pd.Categorical([Decimal("0.1"), Fraction(1, 3)]),
    ],
    ids=lambda values: type(values[0]).__name__,
)
def test_json_keeps_the_types_of_names_levels_and_classes(values):
    cells = pd.Series(values, dtype=object if isinstance(values, list) else None)
    frame = cells.to_frame().set_axis(pd.Index([values[0]], object, tupleize_cols=False), axis=1)
    rules = induce(rc.DecisionTable(frame, cells, nominal="all"))
    loaded = rc.RuleSet.from_json(rules.to_json())
    assert loaded == rules
    assert repr(loaded) == repr(rules)
    assert loaded.classes.dtype == rules.classes.dtype
    assert loaded.explain(frame)["match"].tolist() == ["exact"] * 2
    assert loaded.predict(frame).tolist() == rules.predict(frame).tolist()


def test_a_value_that_json_cannot_hold_leaves_the_file_alone(tmp_path):
    rules = induce(rc.DecisionTable({"a": [frozenset("a"), frozenset("b")]}, [0, 1]))
    (path := tmp_path / "rules.json").write_text("before")
    with pytest.raises(TypeError, match="of type frozenset, which has no form in JSON"):
        rules.to_json(path)
    assert path.read_text() == "before"


def test_version_1_still_loads(rules):
    loaded = rc.RuleSet.from_json(VERSION_1)
    assert list(map(str, loaded)) == [r["text"] for r in json.loads(VERSION_1.read_text())["rules"]]
    assert loaded.attributes == PATIENTS.columns.tolist()
    assert loaded.predict(PATIENTS)[:9].tolist() == ILLS[:9]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_an_editor_saves_it(tmp_path, encoding):
    (path := tmp_path / "rules.json").write_text(VERSION_1.read_text(), encoding, newline="\r\n")
    assert rc.RuleSet.from_json(str(path)) == rc.RuleSet.from_json(VERSION_1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-40], "is not JSON, or is damaged"),
        (lambda text: "", "is not JSON, or is damaged"),
        (lambda text: "[" * 100_000, "is not JSON, or is damaged"),
        (lambda text: "[1]", "does not hold rules"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "has version 2 .* upgrade"),
        (lambda text: text.replace('"then": 0', '"then": 9'), "in rule 0, there is no class 9"),
        (lambda text: text.replace('"if": [[', '"if": [[0, 0, 9], ['), "is not a condition"),
        (lambda text: text.replace("[37.0, 38.0]", "[38.0, 37.0]"), "finite and ascending"),
        (lambda text: text.replace('"support"', '"s"'), '"support" is missing'),
    ],
)
def test_damaged_and_newer_files(tmp_path, change, message):
    (path := tmp_path / "rules.json").write_text(change(VERSION_1.read_text()))
    with pytest.raises(ValueError, match=f"rules.json.*{message}"):
        rc.RuleSet.from_json(path)


def places(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from places(child, (*path, key))


def test_any_changed_value_is_refused_or_gives_rules_that_work():
    whole = json.loads(VERSION_1.read_text())
    whole["rules"], messages = whole["rules"][:3], []
    for *path, key in places(whole):
        for value in (None, -1, 10**400, math.nan, "x", [], {}, [[]], True):
            owner = changed = copy.deepcopy(whole)
            for step in path:
                owner = owner[step]
            owner[key] = value
            try:
                loaded = rc.RuleSet.from_json(json.dumps(changed))
            except ValueError as error:
                messages.append(str(error))
            else:
                assert np.allclose(loaded.predict_proba(PATIENTS[:1].to_numpy()).sum(), 1)
                assert rc.RuleSet.from_json(loaded.to_json()).to_text() == loaded.to_text()
    assert messages
    assert all(message.startswith("the text ") for message in messages)


def test_the_command_discretizes_and_writes_rules_that_load(examples, tmp_path):
    result = run(examples / "wine.csv", "--top", 2, "--output", tmp_path / "rules.json")
    assert "discretized 13 continuous columns" in result.stderr
    assert result.stdout.count(" IF ") == 2
    loaded, wine = rc.RuleSet.from_json(tmp_path / "rules.json"), pd.read_csv(examples / "wine.csv")
    assert loaded.predict(wine).tolist() == wine["class"].tolist()
    assert rc.RuleSet.from_json(run(examples / "wine.csv", "--json").stdout) == loaded


def test_the_command_passes_its_options_on(examples, tmp_path):
    flags = "--method reduct --kind certain --no-ranges --min-support 2 --bins 3 --threads 1"
    path = tmp_path / "rules.CSV"
    run(examples / "wine.csv", *flags.split(), "--discretize", "equal_width", "--output", path)
    table = rc.discretize(rc.read_table(examples / "wine.csv"), method="equal_width", n_bins=3)
    rules = induce(table, method="reduct", kind="certain", ranges=False, min_support=2)
    assert pd.read_csv(path)["if"].tolist() == rules.to_frame()["if"].tolist()


@pytest.mark.parametrize(
    ("name", "message"),
    [("rules.xlsx", "must end in .csv or .json"), ("no/rules.csv", "No such file or directory")],
)
def test_the_command_refuses_a_bad_output(examples, tmp_path, name, message):
    result = run(examples / "zoo.csv", "--output", tmp_path / name)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_collector_is_left_as_it_was(is_enabled):
    rules = rc.RuleSet.from_json(VERSION_1)
    (gc.enable if is_enabled else gc.disable)()
    try:
        assert len(list(rules)) == len(rules)
        with pytest.raises(ValueError, match="damaged"):
            rc.RuleSet.from_json('{"format": "roughcore.rules"}')
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


def test_unnamed_columns_are_found_again_for_a_smaller_set():
    cells = np.random.default_rng(0).integers(0, 2, (200, 40))
    rules = induce(rc.DecisionTable(cells, cells[:, 7] & cells[:, 30]))
    assert rules.predict(cells).tolist() == (cells[:, 7] & cells[:, 30]).tolist()
    last = rules[[rule.conditions == (Condition("x30", "=", 0),) for rule in rules]]
    frame = pd.DataFrame(cells).add_prefix("x")
    for rows in cells, frame, frame.iloc[:, ::-1], pl.from_pandas(frame):
        assert last.fired(rows).toarray().ravel().tolist() == (cells[:, 30] == 0).tolist()


def test_more_votes_than_memory_can_list_are_refused():
    """Most rules test a rare symbol, and a row with a new one is near half of them."""
    rng = np.random.default_rng(0)
    cells = rng.integers(0, [3000, 2], (6000, 2))
    rules = induce(rc.DecisionTable(cells, rng.integers(0, 2, len(cells)), nominal="all"))
    new = np.full((50, 2), [-1, 0])
    n_votes = sum(map(len, rules.explain(new)["rules"]))
    small = {"ALWAYS_FITS": 0, "available_bytes": lambda: n_votes}
    with mock.patch.multiple("roughcore._common.capacity", **small):
        assert len(rules.predict(new)) == len(new)
        with pytest.raises(ValueError, match=f"the {n_votes:,} votes of rules on 50 rows"):
            rules.explain(new)
