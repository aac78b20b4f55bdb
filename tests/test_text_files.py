import gzip
import io
import zlib
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import contents

import roughcore as rc
from roughcore.table.files import cells, delimited
from roughcore.table.files import contents as limits

HEADER = ["size", "weight", "color", "code", "class"]
ROWS = [
    [
        i % 4 + 1,
        1000.25 + 37.5 * i if i != 6 else None,
        ["red", "None", "NA"][i % 3],
        f"0{i % 5}",
        "yn"[i % 2],
    ]
    for i in range(24)
]
EXPECTED = (["numeric", "numeric", "nominal", "nominal"], HEADER, ROWS)


def lines(separator=",", cell=str, missing=""):
    rows = [HEADER, *ROWS]
    return [separator.join(missing if c is None else cell(c) for c in row) for row in rows]


def text(*arguments, end="\n", **options):
    return end.join(lines(*arguments, **options)) + end


def with_comma(cell):
    return str(cell).replace(".", ",")


def read(data, **options):
    return rc.read_table(io.BytesIO(data.encode() if isinstance(data, str) else data), **options)


CLEAN = text()
VARIANTS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": text(";"),
    "tabs": text("\t"),
    "pipes": text("|"),
    "aligned": text(" ", lambda cell: f"{cell:>9}", missing="?"),
    "decimal commas": text(";", with_comma),
    "quoted decimal commas": text(",", lambda cell: f'"{with_comma(cell)}"'),
    "thousands": text(",", lambda cell: f'"{cell:,}"' if isinstance(cell, float) else str(cell)),
    "German thousands": text(
        ";", lambda c: with_comma(f"{c:_}").replace("_", ".") if isinstance(c, float) else str(c)
    ),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": text("\t", end="\r\n").encode("utf-16"),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "spaces and decimal commas": text(" ", with_comma, missing="?"),
    "markdown": "".join(
        f"| {line} |\n" for line in [lines("|")[0], "---|---|:--|---|---", *lines("|")[1:]]
    ),
    "wide title": "Table 1. The results of March\n" + text(" ", missing="?"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + text(end="\n\n,,,,\n  \n"),
    "title": "Results, 2024\n\n" + CLEAN,
    "padded title": "Results,,,,\n,,,,\n" + CLEAN,
    "comments": "# one\n# a, b, c, d, e\n" + CLEAN + "# the end\n",
    "header as comment": "# " + CLEAN,
    "separator line": "sep=;\n" + text(";"),
    "spaces": text(" , ", missing="NA"),
    "trailing separator": text(end=",\n"),
    "trailing separator below the header": lines()[0] + "\n" + ",\n".join(lines()[1:]) + ",\n",
    "empty first column": "".join(f",{line}\n" for line in lines()),
    "quotes": text(", ", lambda cell: f'"{cell}"'),
    "pandas' index": "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(lines())),
    "R's row names": "".join(
        f"r{i} " * bool(i) + f"{line}\n" for i, line in enumerate(lines(" ", missing="NA"))
    ),
    **{word: text(missing=word) for word in ("?", "NA", "NaN", "n/a", "#N/A", "null", "nUll")},
}


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("data", VARIANTS.values(), ids=VARIANTS)
def test_variants_give_the_clean_table(data, chunked, monkeypatch):
    if chunked:
        monkeypatch.setattr(cells, "CHUNK_BYTES", 100)
        monkeypatch.setattr(delimited, "CHUNK_BYTES", 100)
    assert contents(read(data)) == EXPECTED


def test_a_windows_code_page():
    data = "größe,qualité,class\n" + "groß,élevée,a\nklein,médiocre,b\n" * 5
    assert contents(read(data.encode("cp1252"))) == contents(read(data))
    polish = "imię,class\nŁukasz,a\nŻaneta,b\n"
    assert contents(read(polish.encode("cp1250"), encoding="cp1250")) == contents(read(polish))


def test_quoted_cells_keep_separators_quotes_and_line_ends():
    table = read('"a,b",class\n"say ""hi""\nthere",x\nit"s,y\n')
    assert contents(table)[1:] == (["a,b", "class"], [['say "hi"\nthere', "x"], ['it"s', "y"]])


@pytest.mark.parametrize("first", [0, 2])
def test_a_file_without_header_loses_no_row(first):
    table = read("\n".join(",".join(line.split(",")[first:]) for line in lines()[1:]))
    assert contents(table)[2] == [row[first:] for row in ROWS]
    assert "first row looks like data" in repr(table)


def test_numbers_as_names_are_still_a_header():
    table = read("\n".join(["2019,2020,color,code,class", *lines()[1:]]))
    assert (table.attributes[:2], len(table)) == (["2019", "2020"], 24)


def test_columns_are_found_in_any_letter_case():
    table = read(CLEAN, decision="COLOR", ignore=["Class"], nominal="SIZE")
    assert (table.decision, table.kinds) == ("color", ["nominal", "numeric", "nominal"])


def test_long_integers_stay_distinct():
    table = read("a,class\n90071992547409920001,x\n90071992547409920002,y\n,x\n")
    assert rc.classical.positive_region(table).all()


def test_true_and_false_are_symbols():
    assert contents(read("a,class\nTrue,x\nFalse,y\n"))[::2] == (
        ["nominal"],
        [["True", "x"], ["False", "y"]],
    )


def test_a_frequent_word_among_few_numbers_is_a_symbol_with_a_note():
    table = read("doors,class\n" + "2,a\n4,b\nmore,a\n" * 5)
    assert table.kinds == ["nominal"]
    assert "mixes numbers with 'more'" in repr(table)


def changed(number, line):
    return "\n".join([*lines()[:number], line, *lines()[number:]]) + "\n"


WORDS = "a,b,c,class\n" + "p,q,r,s\nt,u,v,w\n" * 12
BAD = {
    "empty": ("", "empty"),
    "blank": ("\n \n,,\n", "empty"),
    "only a header": ("a,b,class\n", "header but no rows"),
    "one column": ("a\n1\n2\n", "only one column"),
    "binary": (bytes(range(256)) * 20, "binary"),
    "truncated": (CLEAN[:-12], "line 25 has 2 cells where the table has 5.*truncated"),
    "truncated gzip": (VARIANTS["gzip"][:-20], "gzip file is truncated"),
    "short row": (changed(3, "1,2.5,red"), "line 4 has 3 cells"),
    "long row": (changed(3, "1,2,5,red,01,y"), "line 4 has 6 cells"),
    "open quote": (changed(20, '1,2.5,"red,01,y'), "quote in line 21 is never closed"),
    "units": (changed(1, "cm,kg,red,01,y"), r"'size' holds numbers, but row 1 \(line 2\) has 'cm'"),
    "typo": (changed(9, "1,2.5O,red,01,y"), r"'weight' .* row 9 \(line 10\) has '2.5O'"),
    "totals": (changed(25, "Total,9000,,,y"), "row 25 .* has 'Total'"),
    "totals under a word": ("n,v,class\na,1,x\nb,2,y\nTotal,3,x\n", "sums up the rows above"),
    "letter case": (
        changed(9, "1,2.5,Red,01,y"),
        "'Red' and 'red', which differ only in letter case",
    ),
    "letter case of a class": (changed(9, "1,2.5,red,01,Y"), "'Y' and 'y'"),
    "no decision": (
        changed(9, "1,2.5,red,01,"),
        r"decision 'class' is missing .* row 9 \(line 10\)",
    ),
    "infinite": (changed(9, "1,inf,red,01,y"), "'weight' has an infinite value in row 9"),
    "dates": ("day,class\n31.01.2024,a\n01.02.2024,b\n", "'day' holds dates"),
    "ambiguous mark": (
        "v;class\n1,234;a\n987;b\n",
        "'1,234' may have a decimal mark or a thousands",
    ),
    "continuous decision": ("a,v\n" + "".join(f"x,{i}.5\n" for i in range(30)), "looks continuous"),
    "repeated header": (WORDS + WORDS, r"row 25 \(line 26\) repeats the header"),
    "header too wide": (
        "a,b,c,d,class\n1,2,x\n2,1,y\n3,1,x\n",
        "line 2 has 3 cells where the table has 5",
    ),
    "title like a header": (
        "Flu patients 2020\nhead temp flu\n" + "yes high yes\nno low no\n" * 2,
        "second header",
    ),
    "commented row": (WORDS + "#p,q,r,s\n", "row 25 .* starts with #"),
    "ragged color": ("a,b,class\n#f00,p,x\n#00f,q,y\n#0f0,q\n#00f,q,y\n", "line 4 has 2 cells"),
    "two decimal marks": (
        "a;b;class\n1,5;1.25;x\n2,5;3.12;y\n",
        "where other numbers have the decimal mark",
    ),
    "a list beside a number": (
        'a,b,class\n1.250,"1,2",x\n2.500,"2,3",y\n',
        "decimal mark or a thousands",
    ),
    "times": ("at,class\n12:30,a\n9:05,b\n", "dates or times"),
    "two headers": ("A,B,C,D\n" + WORDS, "second header"),
}


@pytest.mark.parametrize(("data", "message"), BAD.values(), ids=BAD)
def test_bad_files_get_one_message_that_names_the_file(tmp_path, data, message):
    path = tmp_path / "bad.csv"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    with pytest.raises(ValueError, match=rf"bad\.csv: .*{message}"):
        rc.read_table(path)


def test_options_settle_what_is_ambiguous():
    for decimal, value in ((",", 1.234), (".", 1234)):
        assert contents(read(BAD["ambiguous mark"][0], decimal=decimal))[2][0][0] == value
    assert read(BAD["letter case"][0], nominal="color").to_frame()["color"].nunique() == 4
    assert read(BAD["typo"][0], nominal="weight").kinds[1] == "nominal"
    assert read("1:2\n3:4\n", separator=":", header=True).attributes == ["1"]


def test_a_decimal_comma_far_down_is_found():
    table = read("v;class\n" + "1;a\n2;b\n" * 200 + "2,5;a\n")
    assert table.to_frame()["v"].iloc[-1] == 2.5


def test_limits():
    with (
        mock.patch.object(limits, "ANY_EXPANSION_BYTES", 2**20),
        pytest.raises(ValueError, match="unpacks to"),
    ):
        read(gzip.compress(b"0,0\n" * 2**22))
    with (
        mock.patch.object(limits, "MAX_BYTES", 100),
        pytest.raises(ValueError, match="more than the limit"),
    ):
        read(CLEAN)
    with (
        mock.patch.object(limits, "MAX_CELLS", 100),
        pytest.raises(ValueError, match="limit of 100 cells"),
    ):
        read(CLEAN)


def test_real_numbers_survive_writing_and_reading():
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(50, 3)) * [1e-9, 1, 1e20]
    ).add_prefix("v")
    table = read(frame.assign(y=np.arange(50) % 2).to_csv())
    np.testing.assert_allclose(table.to_frame()[frame.columns], frame, rtol=1e-12)


PIECES = [*',,,;\t \n\n\n"#.-01a?', "NA", "1.5", "\r", "é", "@data", "@attribute a real", "{", "}"]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), min_size=10, max_size=10)
)
def test_any_text_gives_a_table_or_a_message_of_ours(texts):
    for data in texts:
        try:
            assert len(read(data)) > 0
        except ValueError as error:
            raised_in = error.__traceback__
            while raised_in.tb_next:
                raised_in = raised_in.tb_next
            assert "roughcore" in raised_in.tb_frame.f_globals["__name__"], data


@pytest.mark.parametrize(
    ("data", "options", "n_rows"),
    [
        (
            "5.1,3.5,setosa\n7.0,3.2,versicolor\n6.4,3.2,versicolor\n6.3,3.3,virginica\n5.8,2.7,virginica\n",
            {},
            5,
        ),
        (
            "sunny,hot,high,no\nrain,mild,normal,yes\nover,cool,normal,yes\nrain,cool,high,no\n",
            {},
            4,
        ),
        ("1,,,,a\n2,3,4,5,b\n1,2,3,4,a\n", {"header": False}, 3),
        (",,,,class\n1,2,3,4,x\n5,6,7,8,y\n", {"header": True}, 2),
        ("# exported by lab, March, v2\na,b,c\nu,p,yes\nv,q,no\nw,r,maybe\n", {}, 3),
        ("#,a,class\n1,u,x\n2,v,y\n", {}, 2),
    ],
)
def test_short_files_keep_their_rows(data, options, n_rows):
    assert len(read(data, **options)) == n_rows


def test_nominal_numbers_keep_their_spelling():
    data = ",icd,class\n,250.1,a\n,250.10,b\n,250.1,a\n"
    assert contents(read(data, nominal="all"))[2] == [
        ["250.1", "a"],
        ["250.10", "b"],
        ["250.1", "a"],
    ]


def test_a_table_of_signs_is_still_utf8():
    data = "fever,cough,flu\n" + "✓,✗,yes\n✗,✓,no\n" * 3
    assert contents(read(data))[2][0] == ["✓", "✗", "yes"]
    assert contents(read(data.encode("utf-8-sig"), encoding="utf-8-sig")) == contents(read(data))


def test_an_endless_gzip_stream_is_refused():
    class Endless:
        packer = zlib.compressobj(wbits=31)

        def read(self, size):
            return self.packer.compress(b"1,2,a\n" * 10**5) + self.packer.flush(zlib.Z_SYNC_FLUSH)

    with pytest.raises(ValueError, match="unpacks to over 64 MB"):
        rc.read_table(Endless())
