import gzip
import io
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import contents

import roughcore as rc

EXPECTED = (
    ["numeric", "nominal", "nominal"],
    ["top speed", "color", "doors", "class"],
    [[1.5, "dark red", "2", "yes"], [0, "blue", "4", "no"], [None, None, "2", "no"]],
)
ARFF = """% cars
@RELATION cars
@ATTRIBUTE\t'top speed' integer
@attribute color {'dark red', blue}
@attribute doors {2,4}
@attribute class{yes,no}
@data
"""
KEEL = """@relation cars
@attribute 'top speed' real [0.0, 1.5]
@attribute color {dark red, blue}
@attribute doors {2, 4}
@attribute class {yes, no}
@attribute unused integer[0,9]
@inputs 'top speed', color, doors
@outputs class
@data
1.5, dark red, 2, yes, 1
0.0, blue, 4, no, 2
<null>, ?, 2, no, 3
"""
RSES = """TABLE "cars"
ATTRIBUTES 4
 "top speed" numeric 1
 color symbolic
 doors symbolic
 class symbolic
OBJECTS 3
1.5 "dark red" 2 yes
0.0 blue 4 no
MISSING NULL 2 no
"""
HDR = """# cars
missing_value unknown ?
note skip
class decision, nominal
"top speed" conditional, numeric
color cond, nom
doors nominal
"""
DAT = 'a,yes,1.5,"dark red",2\nb,no,0,blue,4\nc,no,unknown,?,2\n'
FILES = {
    "dense.arff": ARFF + "1.5,'dark red',2,yes\n% a comment\n0, blue, 4, no\n?,?,2,no\n",
    "sparse.arff": ARFF + "{0 1.5}\n{1 blue, 2 4, 3 no}\n{0 ?, 1 ?, 3 no}\n",
    "spaced.arff": ARFF.replace("integer", "integer [0,2] % {km}")
    + "1.5 'dark red' 2 yes % fast\n0\tblue\t4\tno\n? ? 2 no\n",
    "cased.dat": KEEL.replace("@outputs class", "@outputs CLASS"),
    "keel.dat": KEEL,
    "rses.tab": RSES,
    "rseslib.dat": f"\\beginheader\n{HDR}\\endheader\n\n{DAT}",
}


def write(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_declared_formats(tmp_path, name):
    assert contents(rc.read_table(write(tmp_path, name, FILES[name]))) == EXPECTED
    packed = tmp_path / "any name"
    packed.write_bytes(gzip.compress(FILES[name].replace("\n", "\r\n").encode()))
    assert contents(rc.read_table(packed)) == EXPECTED


def test_either_file_of_an_rseslib_pair_can_be_named(tmp_path):
    for path in [write(tmp_path, "cars.hdr", HDR), write(tmp_path, "cars.dat", DAT)]:
        assert contents(rc.read_table(path)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "1,blue,2\n", "line 8 has not the 4 values"),
        (ARFF + "1,blue,2,no\nfast,blue,2,no\n", "line 9 has a word where a number"),
        (ARFF + "{9 1}\n", "line 8 has"),
        (ARFF, "no rows"),
        (ARFF + "1,blue,2,ye", "'ye', which is not among the declared values"),
        (KEEL.replace("@outputs class", "@outputs kind"), "@outputs: no column is named 'kind'"),
        (ARFF.replace("@data", ""), "no @data line"),
        ("@relation r\n@attribute a {" + "'a'," * 60 + "\n@data\n", "line 2 of the header"),
        (RSES.replace("OBJECTS 3", "OBJECTS 4"), "promises 4 objects, but 3 follow"),
        (RSES.replace("symbolic", "text"), "numeric or symbolic"),
        (KEEL.replace("@outputs class", "@outputs class, unused"), "pick one with decision="),
    ],
)
def test_bad_declared_files_are_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        rc.read_table(write(tmp_path, "bad", text))


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "name": [f"s{i}" for i in range(24)],
            "value": [None, *np.arange(23) / 8],
            "code": ["01", "02", "10"] * 8,
            "class": [1, 2] * 12,
        }
    )


@pytest.mark.parametrize("name", ["book.xls", "book.ods"])
def test_other_workbooks(name):
    path = Path(__file__).parent / "data" / name
    names, codes = [f"s{i}" for i in range(6)], ["01", "02", "10"] * 2
    cells = {"name": names, "value": [None, *np.arange(1, 6) / 8], "code": codes}
    clean = rc.DecisionTable(
        pd.DataFrame(cells | {"ok": ["True", "False", "False"] * 2, "class": list("äö" * 3)}),
        "class",
    )
    assert contents(rc.read_table(path)) == contents(clean)
    with pytest.raises(ValueError, match="'day' holds dates"):
        rc.read_table(path, sheet="Dates")
    # Cut short, and with a version of zip that does not exist.
    data = path.read_bytes()
    for damaged in {data[:900], re.sub(rb"(?s)(PK\x01\x02..).", rb"\1S", data)} - {data}:
        with pytest.raises(ValueError, match="damaged"):
            rc.read_table(io.BytesIO(damaged))


def test_excel(tmp_path, frame):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        frame.head(4).to_excel(book, sheet_name="Draft", index=False)
        frame.to_excel(book, sheet_name="Final", index=False, startrow=3, startcol=1)
        book.sheets["Final"]["B2"] = "A title"
        typo = frame.astype(object)
        typo.loc[5, "value"] = "#DIV/0!"
        typo.to_excel(book, sheet_name="Typo", index=False, startrow=2)
        frame.assign(name=pd.Timestamp("2024-01-31")).to_excel(
            book, sheet_name="Dates", index=False
        )
    assert contents(rc.read_table(path, sheet="final")) == contents(
        rc.DecisionTable(frame, "class")
    )
    assert "read the sheet 'Draft' of" in repr(rc.read_table(path))
    for sheet, message in [
        ("Typo", r"\(line 9\) has '#DIV/0!'"),
        ("Dates", "dates"),
        ("x", "no sheet"),
    ]:
        with pytest.raises(ValueError, match=message):
            rc.read_table(path, sheet=sheet)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(ValueError, match="damaged"):
        rc.read_table(path)


@pytest.mark.parametrize("indexed", [False, True])
def test_parquet(tmp_path, frame, indexed, monkeypatch):
    path = tmp_path / "table.parquet"
    (frame.set_index("name") if indexed else frame).to_parquet(path)
    table = rc.read_table(path)
    assert contents(table) == contents(rc.DecisionTable(frame, "class"))
    assert list(table.row_names) == list(frame["name"])
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="truncated"):
        rc.read_table(path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="formats extra"):
        rc.read_table(path)


MATRIX = "gene\ts1\ts2\ts3\nTP53\t0.5\t1.5\t2.5\nMYC\t7.25\tNA\t9.25\nTP53\t1\t2\t3\n"
GENES = (
    ["numeric"] * 3,
    ["TP53", "MYC", "TP53_2", "class"],
    [[0.5, 7.25, 1, "sick"], [1.5, None, 2, "well"], [2.5, 9.25, 3, "sick"]],
)


@pytest.mark.parametrize(
    "matrix", [MATRIX, MATRIX.removeprefix("gene"), MATRIX.removeprefix("gene\t")]
)
@pytest.mark.parametrize("header", ["", "sample,class\n"])
def test_an_expression_matrix_is_matched_by_sample_name(tmp_path, matrix, header):
    labels = write(tmp_path, "labels.csv", header + "s2,well\ns9,other\ns3,sick\ns1,sick\n")
    table = rc.read_table(write(tmp_path, "genes.tsv", matrix), transpose=True, labels=labels)
    assert contents(table) == GENES
    assert (list(table.row_names), list(table.classes)) == (["s1", "s2", "s3"], ["sick", "well"])


def test_labels_in_other_forms(tmp_path):
    path = write(tmp_path, "genes.tsv", MATRIX)
    labels = {"s3": "sick", "s1": "sick", "s2": "well"}
    for given in (labels, pd.Series(labels), pd.Series(labels, name="class").to_frame()):
        assert contents(rc.read_table(path, transpose=True, labels=given)) == GENES
    inline = write(tmp_path, "inline.tsv", MATRIX + "class\tsick\twell\tsick\n")
    assert contents(rc.read_table(inline, transpose=True)) == GENES
    sheet = write(tmp_path, "samples.csv", "id,class,patient\ns3,sick,p\ns2,well,q\ns1,sick,p\n")
    table = rc.read_table(path, transpose=True, labels=sheet, groups="patient")
    assert (contents(table), list(table.groups)) == (GENES, [0, 1, 0])
    upright = write(tmp_path, "upright.csv", "id,v\ns2,1\ns1,2\n")
    assert list(rc.read_table(upright, labels=sheet, decision="class").y) == ["well", "sick"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("s1,a\ns2,b\n", "samples do not match; only in the table: 's3'"),
        ("s1,a\ns2,b\ns3,a\ns1,b\n", "repeated in the labels: 's1'"),
        ("class\na\nb\na\n", "need two columns"),
        ("s1,a\ns2,\ns3,b\n", "missing in 1 row, first in sample 's2'"),
    ],
)
def test_bad_labels_are_named(tmp_path, labels, message):
    with pytest.raises(ValueError, match=message):
        rc.read_table(
            write(tmp_path, "g.tsv", MATRIX),
            transpose=True,
            labels=write(tmp_path, "l.csv", labels),
        )


def test_excel_numbers_are_never_read_with_the_mark_of_its_text(tmp_path):
    frame = pd.DataFrame(
        {"a": [1.125, 2.375, 1e20], "b": ["1,2", "2,3", "1,3"], "class": list("xyx")}
    )
    frame.to_excel(tmp_path / "book.xlsx", index=False)
    table = rc.read_table(tmp_path / "book.xlsx").to_frame()
    assert (table["a"].tolist(), table["b"].tolist()) == ([1.125, 2.375, 1e20], [1.2, 2.3, 1.3])


def test_samples_named_by_numbers(tmp_path):
    path = write(tmp_path, "g.csv", "gene,003,001,002\nA,1.5,2.5,3.5\n")
    labels = write(tmp_path, "l.csv", "009,a\n001,a\n002,b\n003,b\n")
    table = rc.read_table(path, transpose=True, labels=labels)
    assert (table.decision, list(table.y)) == ("class", ["b", "a", "b"])
