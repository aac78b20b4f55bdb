"""Damaged files give a result or a message of ours. ROUGHCORE_EXAMPLES makes this a long search."""

import io

import pandas as pd
import pytest
from hypothesis import given
from parsers import DECLARED, PARSERS, PIECES, parse_or_refuse, saved, table, tree
from tables import generators

import roughcore as rc
from roughcore.dendrograms import Dendrogram


def damaged(sound, rng):
    data = bytearray(sound[rng.integers(len(sound))])
    for _ in range(rng.geometric(0.4)):
        start, length = rng.integers(len(data) + 1), rng.choice([0, 0, 1, 1, 2, 5, 40])
        piece, moved = PIECES[rng.integers(len(PIECES))], rng.integers(len(data) + 1)
        choices = [piece, piece, piece, piece * 300, b"", data[moved : moved + 20], rng.bytes(1)]
        data[start : start + length] = choices[rng.integers(len(choices))]
    return bytes(data)


@pytest.mark.parametrize("name", PARSERS)
@given(rng=generators())
def test_damaged_files(name, rng):
    parse, sound = PARSERS[name]
    for _ in range(3):
        parse_or_refuse(parse, damaged(sound, rng))


@pytest.mark.parametrize("name", sorted(PARSERS.keys() - {"options"}))
def test_the_sound_files_are_read(name):
    parse, sound = PARSERS[name]
    for data in sound:
        parse(data)


MANY = 300_000
ARFF = b"@relation r\n@attribute a real\n@attribute c "
FOUND = {
    "a byte order mark inside": ("delimited", b"x  y [\n\xef\xbb\xbf  - [e"),
    "a byte order mark as a label": ("labels", b"0\n\xef\xbb\xbf\n1\n2\n"),
    "a byte order mark before a quote": ("labels", b'0\n\xef\xbb\xbf"'),
    "a tab as a label": ("labels", b"{\n\t"),
    "a superscript as support": ("tree", "((a,b))²".encode()),
    "a cut array": ("tree", b"\x93NUMPY"),
    "a cut array header": ("tree", saved([1]).replace(b"}", b"{")),
    "a huge array": ("labels", saved([1]).replace(b"(1,), }" + b" " * 13, b"(10000000000000,), }")),
    # Each of these took quadratic time or worse, and would outlast any test run.
    "open braces": ("declared", ARFF + b"{" * MANY + b"\n@data\n"),
    "escaped quotes": ("declared", ARFF + b"string\n@data\n1 '" + b"\\'" * MANY),
    "open comments": ("tree", b"(a,b)" + b"[" * MANY),
    "backslashes in a comment": ("tree", b"(a,b)[" + b"\\" * 100),
    "backslashes after a name": ("tree", b"('a\\'," + b"\\" * 100 + b")"),
}


@pytest.mark.parametrize("case", FOUND)
def test_what_fuzzing_found(case):
    name, data = FOUND[case]
    parse_or_refuse(PARSERS[name][0], data)


def test_only_our_own_messages_pass():
    with pytest.raises(ValueError, match="invalid literal"):
        parse_or_refuse(int, b"x")
    parse_or_refuse(table, b"")


def test_newick_lengths_never_become_names():
    assert Dendrogram("(a:1.,'b\\':[&rate=2] 1.e0,'c:x':1);").names == ["a", "b\\", "c:x"]
    for length in ("1x", "nan", "1:2"):
        with pytest.raises(ValueError, match=f"'{length}' in place of a numeric length"):
            tree(f"(a:{length},b:1);".encode())


def test_an_arff_name_may_hold_a_brace():
    data = DECLARED[1].replace(b"@attribute c", b"@attribute 'c{1}'")
    frame = rc.read_table(io.BytesIO(data)).to_frame()
    pd.testing.assert_index_equal(frame.columns, pd.Index(["a", "c{1}"]))
    assert frame["c{1}"].tolist() == ["y", "x"]
