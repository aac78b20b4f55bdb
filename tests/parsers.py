"""Each parser as a function of bytes, with sound files for a fuzzer to damage."""

import csv
import dis
import gzip
import io
import tempfile
from pathlib import Path

import numpy as np

import roughcore as rc
from roughcore.dendrograms.reading import parse_tree
from roughcore.table.files.label_files import read_label_file, without_zero_headers
from roughcore.table.files.reading import Format, read_file


def table(data, **options):
    return repr(rc.read_table(io.BytesIO(data), **options))


def table_with_options(data):
    options = [{"separator": " "}, {"separator": "."}, {"decimal": ","}, {"header": False}]
    options += [{"header": True}, {"nominal": "all"}, {"numeric": [0]}, {"index": [0]}]
    return table(data, **options[len(data) % len(options)])


def matrix(data):
    genes, _, labels = data.partition(b"\n\n")
    return table(genes, transpose=True, labels=io.BytesIO(labels) if labels else None)


def output(data):
    """What `select --output` does."""
    is_transposed = data.startswith(b"gene")
    found, original = read_file(
        io.BytesIO(data), Format(), None, is_transposed, None, None,
        nominal=None, numeric=None, index=None, ignore=None,
    )  # fmt: skip
    with tempfile.TemporaryDirectory() as folder:
        original.write(found.attributes[::2], Path(folder, "kept.tsv"))
        with open(Path(folder, "kept.tsv"), encoding="utf-8", newline="") as stream:
            rows = list(csv.reader(stream, delimiter="\t"))
    assert (len(rows[0]) if is_transposed else len(rows)) == found.n_rows + 1
    assert len(set(map(len, rows))) == 1


def labels(data):
    found = read_label_file(data, None, None, None)
    for file in without_zero_headers((found, found)):
        rc.partitions.scores(file.codes, file.levels[file.codes])


def tree(data):
    if (parsed := parse_tree(data)) is not None:
        found = rc.dendrograms.Dendrogram(parsed)
        rc.dendrograms.compare(found, found, n_resamples=2)


def rules(data):
    found = rc.RuleSet.from_json('{"": 0,' + data.decode("latin-1")[1:])
    found.to_text()
    assert len(rc.RuleSet.from_json(found.to_json())) == len(found)
    found.predict_proba({name: [0, 1, None] for name in found.attributes} or np.zeros((3, 4)))


def saved(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


DELIMITED = [
    b'id,size,color,class\n007,1.5,"dark, ""red""",a\n008,,blue,b\n009,-2e3,NA,a\n',
    b"Title\n\n# note\nv;w;class\n1,5;1.000,25;a\n2,5;?;b\n",
    b"x  y class\nr1 1 2 a\nr2 3 4 b\nr3 5 6 a\n",
    b"| a | b |\n|---|---|\n| 1 | x |\n| 2 | y |\n",
    b"\t1\t2\r\n0\t0.25\tTRUE\r\n1\t12345678901234567890\tfalse\r\n",
    b"n,day,y\n" + b"".join(b"%d,%d.5,%d\n" % (i, i % 7, i % 2) for i in range(24)),
    "größe,class\n1,ä\n2,ö\n".encode("utf-16"),
    gzip.compress(b"a,b\n1,x\n2,y\n", mtime=0),
]
DECLARED = [
    b"% c\n@relation r\n@attribute 'a b' real\n@attribute s string\n@attribute c {x,'y z'}\n"
    b"@data\n1.5,'it\\'s',x\n?,w,'y z' % note\n",
    b"@relation r\n@attribute a numeric\n@attribute c {x,y}\n@data\n{0 2,1 y}\n{}\n",
    b"@relation r\n@attribute a integer [0, 9]\n@attribute b real [0, 1]\n@attribute c {x, y}\n"
    b"@inputs a\n@outputs c\n@data\n1, 0.5, x\n<null>, 1, y\n",
    b'TABLE "t"\nATTRIBUTES 2\n a numeric 1\n c symbolic\nOBJECTS 2\n1.5 x\nMISSING "y z"\n',
    b"\\beginheader\nmissing_value ?\na numeric\nb skip\nc nominal decision\n\\endheader\n"
    b"1,2,x\n?,3,y\n",
]
MATRICES = [
    b"gene,s1,s2,s3\nTP53,0.5,1.5,2.5\nMYC,7,,9\n\nsample,class\ns3,a\ns1,a\ns2,b\ns4,b\n",
    b"gene\t1\t2\t3\nTP53\t0,5\t1,5\t2\nTP53\t1\t2\t3\nclass\ta\tb\ta\n",
]
LABELS = [
    b"0\n1\n1\n2\n",
    b",cluster\n0,1.1\n1,1.10\n2,3\n",
    b"s1 T cell\ns2 B cell\ns3 T cell\n",
    saved(np.arange(4) % 2),
]
TREES = [
    b"[&R] ((a:1,'b c':1)90:2.5e0,(d:1,e:1,f:1)[x]:2);",
    b"((a,b),(c,d));\n",
    b",0,1,2,3\n0,0,1,0.5,2\n1,2,3,1.5,3\n",
    b"0 1 1 2\n2 3 1 2\n4 5 2 4\n",
    saved(np.array([[0, 1, 1.0, 2], [2, 3, 2, 3]])),
]
RULES = [(Path(__file__).parent / "data" / "rules_version_1.json").read_bytes()]

PARSERS = {
    "delimited": (table, DELIMITED),
    "options": (table_with_options, DELIMITED),
    "declared": (table, DECLARED),
    "matrix": (matrix, MATRICES),
    "output": (output, DELIMITED + DECLARED + MATRICES[1:]),
    "labels": (labels, LABELS),
    "tree": (tree, TREES),
    "rules": (rules, RULES),
}

PIECES = [
    *(bytes([byte]) for byte in b",;\t \n\r\"'\\#%.-+01ea?(){}[]:|\0\xff\x1f"),
    *b"NA nan inf -1 1e308 1e999 1e-320 2147483648 18446744073709551616 null true [] {}".split(),
    *(text.encode() for text in ("é", "²", "\u0663", "\xa0", "\u2028", "\ufeff", "\\ud800")),
    b"@data\n",
    b"2020-01-01",
]


def parse_or_refuse(parse, data):
    """Passes on any error but a ValueError or TypeError whose message roughcore wrote."""
    try:
        parse(data)
    except (ValueError, TypeError) as error:
        last = error.__traceback__
        while last.tb_next:
            last = last.tb_next
        is_ours = last.tb_frame.f_globals["__name__"].startswith("roughcore.")
        code = last.tb_frame.f_code.co_code
        if not is_ours or dis.opname[code[last.tb_lasti]] != "RAISE_VARARGS":
            raise
