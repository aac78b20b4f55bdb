"""What `roughcore compare` makes of doubtful first lines, and of tied merges."""

import numpy as np
import pandas as pd
import pytest
from test_cli import answer, run, write_pair

import roughcore as rc

FIRST, SECOND = np.arange(30) // 10, np.arange(30) // 15


def as_series(labels):
    return pd.Series(labels).to_csv(index=False)


def as_lines(labels):
    return "".join(f"{label}\n" for label in labels)


@pytest.mark.parametrize(
    "texts",
    [
        (as_series(FIRST), as_lines(SECOND)),
        (as_lines(FIRST), as_series(SECOND)),
        (as_series(FIRST), "k\n" + as_lines(SECOND)),
        (as_series(FIRST + 1), as_series(SECOND)),
        (as_series([f"k{label}" for label in FIRST]), as_series(SECOND)),
        (as_lines(FIRST), as_lines(SECOND)),
        ("\nk\n" + as_lines(FIRST), as_lines(SECOND)),
    ],
    ids=range(7),
)
def test_the_header_of_an_unnamed_series_is_no_label(tmp_path, texts):
    found = answer("compare", *write_pair(tmp_path, *texts))
    assert found["pairs"] == rc.partitions.pair_counts(FIRST, SECOND)._asdict()
    assert found["n_clusters"] == [3, 2]


def test_where_nothing_tells_a_note_gives_the_remedy(tmp_path):
    files = write_pair(tmp_path, as_series(FIRST), as_series(SECOND))
    assert "if pandas wrote it, give --header" in run("compare", *files).stderr
    assert answer("compare", *files, "--header")["n_objects"] == 30


def test_a_blank_first_line_may_be_a_missing_label(tmp_path):
    result = run("compare", *write_pair(tmp_path, "\n1\n2\n2\n", "1\n1\n2\n"))
    assert (result.exit_code, "a.txt: line 1 is empty" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("0 1 1 2\n2 3 1 2\n4 5 2 4\n", "2 3 1 2\n0 1 1 2\n4 5 2 4\n"),
        ("((a,b),(c,d));", "((c,d),(a,b));"),
    ],
)
def test_the_order_of_tied_merges_does_not_count(tmp_path, first, second):
    files = write_pair(tmp_path, first, second)
    found = answer("compare", *files)
    assert (found["cut"], found["layer_similarity"]) == ("height", 1)
    assert "some merges tie" in run("compare", *files).stderr
