import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from tables import contents, generators

import roughcore as rc

COLUMNS = {
    "color": ["red", "blue", None, "red"],
    "size": [1, 2, 2, None],
    "weight": [0.5, 1.25, None, 7.5],
    "flag": [True, False, True, True],
}
LABELS = ["a", "b", "a", "b"]
ALTERNATING = np.arange(40) % 2


@pytest.mark.parametrize(
    "build",
    [
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns, dtype=object),
        pl.DataFrame,
        pa.table,
        dict,
        lambda columns: pd.DataFrame(columns).to_dict("records"),
    ],
)
def test_frames_of_every_library_give_the_same_table(build):
    table = rc.DecisionTable(build(COLUMNS), LABELS)
    assert table.continuous == ["weight"]
    assert contents(table) == (
        ["nominal", "numeric", "numeric", "nominal"],
        [*COLUMNS, "class"],
        [list(row) for row in zip(*COLUMNS.values(), LABELS, strict=True)],
    )


def test_lists_keep_the_types_of_their_cells():
    rows = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
    table = rc.DecisionTable(rows, pl.Series("kind", LABELS))
    assert (table.attributes, table.decision) == (["x0", "x1", "x2", "x3"], "kind")
    assert contents(table)[::2] == contents(rc.DecisionTable(COLUMNS, LABELS))[::2]


@pytest.mark.kernel
@given(
    generators(),
    st.sampled_from(
        ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">i4", ">f8"]
    ),
    st.sampled_from([1, 3, 20, 21, 256, 257, 3000]),
    st.sampled_from([np.asarray, np.asfortranarray, lambda cells: cells[::-2, ::2]]),
    st.sampled_from([None, "all"]),
)
def test_encoding_keeps_every_value(rng, dtype, n_values, arrange, nominal):
    pool = rng.integers(-(2**63), 2**63, n_values) >> rng.choice([0, 50, 58])
    if "f" in dtype:
        pool = np.append(pool % 2000 / 4 - 250, [np.nan, -0.0, 0.0])[-n_values:]
    cells = arrange(rng.choice(pool, (rng.choice([50, 1500]), 40)).astype(dtype))
    table = rc.DecisionTable(cells, np.arange(len(cells)) % 2, nominal=nominal)
    for column, values in zip(table._columns, cells.T, strict=True):
        assert_array_equal(column.values(), values)
        distinct = np.unique(values[values == values])
        assert (column.levels is None) == (not nominal and len(distinct) > 20)
        assert column.levels is None or np.array_equal(column.levels, distinct)
        assert not np.shares_memory(column.data, cells)


@pytest.mark.parametrize("nominal", [None, "all"])
def test_bytes_are_not_widened(nominal):
    cells = np.random.default_rng(0).integers(0, [256, 4], (5000, 2), dtype=np.uint8)
    table = rc.DecisionTable(cells, cells[:, 1], nominal=nominal)
    assert [column.data.dtype for column in table._columns] == [np.uint8, np.uint8]


def test_wide_tables_of_words_equal_narrow_ones():
    words = np.array(["AA", "AB", "BB", "?", None], dtype=object)
    cells = words[np.random.default_rng(0).integers(0, 5, (6, 30))]
    wide = rc.DecisionTable(pd.DataFrame(cells), ALTERNATING[:6])
    for j, column in enumerate(wide._columns):
        (alone,) = rc.DecisionTable(cells[:, [j]], ALTERNATING[:6])._columns
        assert (list(column.levels), list(column.data)) == (list(alone.levels), list(alone.data))
        assert column.has_missing == alone.has_missing


@pytest.mark.parametrize(
    ("values", "continuous"),
    [
        (np.arange(40) % 20, False),
        (np.arange(40) % 21, True),
        (np.arange(40) % 20 / 4, False),
        (np.arange(10) % 6 / 4, True),
        (np.arange(10) % 5 / 4, False),
        (np.arange(10.0), False),
        (np.arange(40) ** 2, True),
    ],
)
def test_the_rule_for_continuous_columns(values, continuous):
    table = rc.DecisionTable({"v": values}, ALTERNATING[: len(values)])
    assert table.kinds == ["numeric"]
    assert table.continuous == ["v"] * continuous


@pytest.mark.parametrize(
    "identifier", [np.arange(40) + 1, np.arange(40.0)[::-1], [f"s{i}" for i in range(40)]]
)
def test_identifiers_become_row_names(identifier):
    columns = {"who": identifier, "v": ALTERNATING}
    table = rc.DecisionTable(columns, ALTERNATING)
    assert table.attributes == ["v"]
    assert list(table.row_names) == list(identifier) == list(table.to_frame().index)
    assert "row names, not as attributes: 'who'" in repr(table)
    assert rc.DecisionTable(columns, ALTERNATING, nominal="all").attributes == ["who", "v"]
    assert rc.DecisionTable(pd.DataFrame(columns)[:19], ALTERNATING[:19]).attributes == ["who", "v"]


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("who", [f"s{i % 39}" for i in range(40)], "39 different values in 40 rows.*index='who'"),
        ("patient_id", np.arange(40) ** 2, "named like an id"),
        ("PatientID", np.arange(40) ** 2, "named like an id"),
        ("day", pd.date_range("2020-01-01", periods=40), "'day' holds dates.*ignore="),
        ("day", [datetime.date(2020, 1, 1)] * 40, "'day' holds dates"),
        ("day", ["2020-01-31"] * 40, "'day' holds dates"),
        ("v", [1.0] * 39 + [np.inf], "'v' has an infinite value in row 39"),
        ("v", [1.5] * 39 + ["oops"], "'v' holds numbers, but row 39 .* has 'oops'"),
        ("v", [str(i / 8) for i in range(40)], "'v' holds numbers as text"),
        ("v", [f"{i}%" for i in range(40)], "'v' holds numbers with a unit"),
    ],
)
def test_doubtful_columns_are_refused_by_name(name, values, message):
    columns = {name: values, "other": ALTERNATING}
    with pytest.raises(ValueError, match=message):
        rc.DecisionTable(columns, ALTERNATING)
    assert rc.DecisionTable(columns, ALTERNATING, ignore=name).attributes == ["other"]


def test_options_overrule_the_rules():
    frame = pd.DataFrame(
        {
            "n": np.arange(40),
            "code": np.arange(40) % 30,
            "text": ["1", "2"] * 20,
            "who": np.arange(40) // 4,
            "y": ALTERNATING,
        }
    )
    table = rc.DecisionTable(frame, "y", numeric=["n", "text"], nominal="code", groups="who")
    assert dict(zip(table.attributes, table.kinds, strict=True)) == {
        "n": "numeric",
        "code": "nominal",
        "text": "numeric",
    }
    assert_array_equal(table.groups, frame["who"])
    assert_array_equal(rc.DecisionTable(frame, "y", index="who").row_names, frame["who"])


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([], [], {}, "no rows"),
        (np.empty((3, 0)), [0, 1, 0], {}, "no attributes"),
        ([[1], [2]], [0], {}, "X has 2 rows and y has 1"),
        ([[1, 2], [2]], [0, 1], {}, "row 1 .* has 1 cells, but the first has 2"),
        (np.arange(3), [0, 1, 0], {}, r"rows and columns; its shape is \(3,\)"),
        ([[1], [2]], [[0, 1], [1, 0]], {}, "one value for each row"),
        ([[1], [2]], [0, None], {}, "decision 'class' is missing in 1 row, first in row 1"),
        ([[1], [2]], np.array([np.nan, 1]), {}, "is missing in 1 row, first in row 0"),
        ([[1], [2]], [np.inf, 1], {}, "infinite"),
        (ALTERNATING[:, None], np.arange(40) / 3, {}, "looks continuous"),
        (ALTERNATING[:, None], list(range(40)), {}, "looks continuous"),
        (pd.DataFrame({"a": [1, 2]}), pd.Series([0, 1], [1, 0]), {}, "different indexes"),
        (pd.DataFrame({"a": [1, 2]}), pd.Series([1, 2], name="a"), {}, "X contains the decision"),
        ({"a": [1, 2]}, [0, 1], {"nominal": "a", "ignore": "a"}, "both nominal= and ignore="),
        ({"a": ["x", "y"]}, [0, 1], {"numeric": "a"}, "row 0 .* has 'x'"),
        ({"a": [1, 2]}, [0, 1], {"groups": [1]}, "X and groups must have the same length"),
    ],
)
def test_bad_input_is_named(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        rc.DecisionTable(X, y, **options)


def test_wrong_types_are_named():
    with pytest.raises(TypeError, match="use read_table"):
        rc.DecisionTable("zoo.csv", "class")
    with pytest.raises(TypeError, match="'a' holds lists"):
        rc.DecisionTable({"a": [[1], [2]]}, [0, 1])
    assert rc.DecisionTable({"a": [[1], [2]], "b": [1, 2]}, [0, 1], ignore="a").attributes == ["b"]


def test_polars_enums_keep_their_order_and_wide_integers_their_values():
    y = pl.Series(["high", "low", "mid"], dtype=pl.Enum(["low", "mid", "high"]))
    table = rc.DecisionTable(pl.DataFrame({"n": pl.Series([1, 2, 3], dtype=pl.Int128)}), y)
    assert (list(table.classes), table.to_frame()["n"].tolist()) == (
        ["low", "mid", "high"],
        [1, 2, 3],
    )


def test_repeated_names_get_a_suffix():
    table = rc.DecisionTable(pd.DataFrame(np.eye(4), columns=["g", "g", "g_2", "g"]), LABELS)
    assert table.attributes == ["g", "g_3", "g_2", "g_4"]
    assert "'g_3', 'g_4'" in repr(table)


def test_selected_names_index_the_frame_whatever_their_type():
    frame = pd.DataFrame({7: [0, 0, 0, 0], 0: [0, 1, 0, 1]})
    table = rc.DecisionTable(frame, LABELS)
    selection = rc.classical.greedy_reduct(table)
    assert frame[selection.selected].columns.tolist() == table.select(selection).attributes == [0]


def test_select_pickle_and_print():
    table = rc.DecisionTable(COLUMNS, LABELS)
    for wanted in (["size", "flag"], [1, -1], [False, True, False, True], np.array([1, 3])):
        assert table.select(wanted).attributes == ["size", "flag"]
    assert contents(pickle.loads(pickle.dumps(table))) == contents(table)
    assert contents(rc.DecisionTable(table.to_frame(), "class")) == contents(table)
    assert repr(table.select(["flag", "size"])).splitlines() == [
        "DecisionTable: 4 rows, 2 attributes",
        "  nominal     flag",
        "  ordered     size (numbers, taken as ordered)",
        "  missing     1 cell",
        "  classes     2 in class: a (2), b (2)",
        "  consistent  yes",
    ]
    assert "no: 3 rows equal a row of another class" in repr(table.select("flag"))
