"""The parser of cells, against Python's own float and csv."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roughcore.table.files import cells
from roughcore.table.files.delimited import read_body
from roughcore.table.files.layout import Layout

pytestmark = pytest.mark.kernel


def parse(text, width, separator=",", decimal=".", nominal=()):
    return read_body(text.encode(), Layout(separator, None, width, 0, []), decimal, nominal)


def assert_read_exactly(spellings):
    source = parse("".join(f"{cell}\n" for cell in spellings), 1)
    assert not source.symbols
    assert source.values(0).tolist() == [float(cell) for cell in spellings]


@given(
    st.lists(
        st.from_regex(r"[-+]?[0-9]{1,25}\.[0-9]{0,25}([eE][-+]?[0-9]{1,3})?", fullmatch=True),
        min_size=1,
    )
)
def test_any_number_is_rounded_as_python_does(spellings):
    assert_read_exactly(spellings)


@pytest.mark.parametrize("form", ["{!r}", "{:.18e}", "{:.16f}", "{:.30f}", "{:.4f}"])
def test_doubles_come_back(form):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=20_000) * 10.0 ** rng.integers(-25, 25, 20_000)
    assert_read_exactly([form.format(number) for number in numbers.tolist()])


def test_halfway_cases_round_to_even():
    halves = [f"{2**52 + k}.5{tail}" for k in range(50) for tail in ("", "0", "01")]
    assert_read_exactly([*halves, "9007199254740993.0", "4.9e-324", "1.7976931348623157e308", ".5"])


@pytest.mark.parametrize("cell", ["1-2", "1e", "1.2.3", "1 2", "--1", "1e+", "1." + "0" * 500])
def test_what_only_looks_like_a_number_stays_text(cell):
    assert parse(f"1.5\n{cell}\n", 1).values(0).tolist() == ["1.5", cell]


def test_numbers_in_quotes_and_blanks_and_with_a_decimal_comma():
    source = parse('"1,5";-3\n 2 ;"4"\n\t3;+5\nNA;6\n"";7\n', 2, ";", ",")
    np.testing.assert_array_equal(source.values(0), [1.5, 2, 3, np.nan, np.nan])
    assert source.values(1).tolist() == [-3, 4, 5, 6, 7]


def test_a_separator_that_numbers_also_use():
    source = parse("1.5-2-3\n-4-5\n", 3, "-")
    assert [source.values(j).tolist() for j in (1, 2)] == [[2, 4], [3, 5]]


@given(
    st.lists(st.tuples(*[st.text('ab1é",\n', max_size=12).map("x{}".format)] * 3), min_size=1),
    st.sampled_from([20, 2**20]),
    st.randoms(),
)
def test_text_comes_back_however_it_is_quoted(rows, chunk_bytes, random):
    rows, text = rows * 2, io.StringIO()
    for row in rows:
        quoting = random.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        csv.writer(text, quoting=quoting, lineterminator="\n").writerow(row)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cells, "CHUNK_BYTES", chunk_bytes)
        source = parse(text.getvalue(), 3)
    for position, column in enumerate(zip(*rows, strict=True)):
        assert source.values(position).tolist() == list(column)
        assert source.symbols[position].levels.tolist() == list(dict.fromkeys(column))


def test_many_distinct_words():
    words = [f"a long word number {i % 5000}" for i in range(20_000)]
    source = parse("".join(f"{word},{word[-4:].strip()}x\n" for word in words), 2)
    assert source.values(0).tolist() == words
    assert len(source.symbols[0].levels) == 5000
