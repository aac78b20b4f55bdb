import json

import numpy as np
import pandas as pd
import pytest
from tables import random_table
from typer.testing import CliRunner

import roughcore as rc
from roughcore.cli import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def answer(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_core_and_one_reduct_from_standard_input(python, examples):
    result = python("-m", "roughcore", "reducts", "-", stdin=(examples / "zoo.csv").read_text())
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "101 rows, 16 attributes, 7 classes in class",
        "Core (2): Aquatic, Legs",
        "Reduct (5): Eggs, Milk, Aquatic, Toothed, Legs",
    ]


def test_lists_and_counts(examples):
    zoo = examples / "zoo.csv"
    expected = list(rc.classical.all_reducts(rc.read_table(zoo)))
    assert answer("reducts", zoo, "--all")["reducts"] == expected
    assert answer("reducts", zoo, "--shortest")["reducts"] == expected[:7]
    assert answer("reducts", zoo, "--shortest")["selected"] == expected[0]
    assert answer("reducts", zoo, "--count", "--max-size", 6)["n_reducts"] == 25
    assert answer("reducts", zoo, "--all", "--max-size", 1)["reducts"] == []
    assert len(run("reducts", zoo, "--all").stdout.splitlines()) == 3 + 33


def test_continuous_columns_are_discretized_with_a_note(examples):
    wine = examples / "wine.csv"
    result = run("reducts", wine, "--json", "--discretize", "mdl")
    assert "discretized 13 continuous columns by mdl" in result.stderr
    table = rc.discretize(rc.read_table(wine), method="mdl")
    assert json.loads(result.stdout)["selected"] == rc.classical.greedy_reduct(table).selected
    assert table.cuts == json.loads(result.stdout)["cuts"]
    assert answer("reducts", wine, "--nominal", "all")["cuts"] == {}


def test_table_flags(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text('"a,b",c,d,e,f\n1,2,3,4,x\n5,6,7,8,y\n')
    found = answer("describe", path, "--decision", "E", "--nominal", "a,b", "--ignore", "c,f")
    assert (found["attributes"], found["kinds"], found["decision"]) == (
        ["a,b", "d"],
        ["nominal", "numeric"],
        "e",
    )


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (None, [], "No such file"),
        ("", [], "empty"),
        ("a,class\n1,x\n", ["--decision", "b"], "no column is named 'b'"),
        ("a b,class\n1,x\n2,y\n3,y\n4o,x\n", [], "--nominal 'a b'"),
        ("a,class\n1,x\n", ["--all", "--shortest"], "only one of"),
        (random_table(30, 12, 3).to_frame().to_csv(), ["--all", "--limit", "5"], "--max-size"),
    ],
    ids=range(6),
)
def test_bad_input_exits_with_one_message(tmp_path, text, flags, message):
    path = tmp_path / "bad.csv"
    if text is not None:
        path.write_text(text)
    result = run("reducts", path, *flags)
    (error,) = [line for line in result.stderr.splitlines() if not line.startswith("note:")]
    assert (result.exit_code, result.stdout) == (2, "")
    assert error.startswith(f"error: {path}: ")
    assert message in error


def test_names_stay_text_in_the_terminal(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("[red]\x1b[2J,class\n" + "1,x\n2,y\n" * 20)
    assert "Core (1): [red]\\x1b[2J" in run("reducts", path).stdout


def write_pair(folder, first, second):
    for name, text in (("a.txt", first), ("b.txt", second)):
        (folder / name).write_text(text)
    return folder / "a.txt", folder / "b.txt"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1\n1\n2\n2\n3\n", "x\nx\nx\ny\ny\n"),
        ("cluster\n1\n1\n2\n2\n3\n", "label\nx\nx\nx\ny\ny\n\n"),
        ("1\n1\n2\n2\n3\n", "T cell\nT cell\nT cell\nB\nB\n"),
        ("id,k\np,1\nq,1\nr,2\ns,2\nt,3\n", "t;y\ns;y\nr;x\nq;x\np;x\n"),
        (",k\n0,1\n1,1\n2,2\n3,2\n4,3\n", "id k\n4 y\n0 x\n3 y\n1 x\n2 x\n"),
        (",0\np,1\nq,1\nr,2\ns,2\nt,3\n", ",0\np,1\nq,1\nr,1\ns,2\nt,2\n"),
        (
            ",id,k\n0,p,1\n1,q,1\n2,r,2\n3,s,2\n4,t,3\n",
            ",id,k\n0,t,y\n1,p,x\n2,s,y\n3,r,x\n4,q,x\n",
        ),
        ("1\n1\n2\n2\n3\n", ",k\n4,y\n0,x\n3,y\n1,x\n2,x\n"),
        ("1.1\n1.1\n1.10\n1.10\n2.1\n", "x\nx\nx\ny\ny\n"),
    ],
)
def test_compare_labels(tmp_path, first, second):
    found = answer("compare", *write_pair(tmp_path, first, second))
    assert found["pairs"] == {"together": 1, "first_only": 1, "second_only": 3, "apart": 5}
    assert found["rand"] == 0.6


def test_compare_labels_of_binary_files(tmp_path):
    frame = pd.DataFrame({"k": [1, 1, 2, 2, 3]}, index=[10, 20, 30, 40, 50])
    frame.to_parquet(tmp_path / "a.parquet")
    frame.iloc[[4, 0, 2, 1, 3]].to_parquet(tmp_path / "b.parquet")
    np.save(tmp_path / "c.npy", frame["k"].to_numpy())
    for other in ("b.parquet", "c.npy"):
        assert answer("compare", tmp_path / "a.parquet", tmp_path / other)["rand"] == 1


def test_compare_trees(tmp_path):
    linkage = "# from numpy.savetxt\n0.0 1.0 1.0 2.0\n2.0 3.0 2.0 2.0\n4.0 5.0 3.0 4.0\n"
    files = write_pair(tmp_path, "((2:2,3:2):1,(1:1,0:1):2);\n", linkage)
    found = answer("compare", *files)
    assert (
        found["layer_similarity"],
        found["robinson_foulds"],
        found["entanglement_untangled"],
    ) == (1, 0, 0)
    assert found["pvalue"] == pytest.approx(1 / 6, abs=0.04)
    assert (
        answer("compare", *write_pair(tmp_path, "((a,b),c);", "(a,(b,c));"))[
            "cophenetic_correlation"
        ]
        is None
    )


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("1\n1\n2\n", "1\n2\n", "A has 3 labels and B has 2"),
        ("1\n1\n\n2\n", "1\n2\n2\n", "a.txt: line 3 is empty"),
        ("id,k\np,1\nq,1\n", "id,k\np,1\nr,1\n", "only in A: 'q'; only in B: 'r'"),
        ("id,k\np,1\nq,\n", "id,k\np,1\nq,1\n", "is missing in 1 row"),
        ("id,k,p\na,1,0.5\nb,1,0.25\n", "1\n1\n", "'p' looks like measurements"),
        ("0 1 1.0 2\n2 3 1.5 2\n5 6 2.5 4\n", "(a,b);", "of the linkage matrix"),
        ("1 1 2\n1 2 2\n1 1 2\n", "1\n1\n2\n", "holds distinct ids"),
        ("p 1\nq 1\nr 2\nr 2\n", "1\n1\n2\n2\n", "holds distinct ids"),
        ("#NEXUS\nbegin trees;\n", "(a,b);", "a NEXUS file"),
        ("id,k\np,1\np,1\n", "id,k\np,1\nq,1\n", "holds distinct ids"),
        ("((a,b),c);", "1\n2\n2\n", "one holds labels and the other a tree"),
        ("((a,b),c);", "((a,b),c", "b.txt: the Newick text is malformed"),
    ],
)
def test_bad_comparisons_exit_with_one_message(tmp_path, first, second, message):
    result = run("compare", *write_pair(tmp_path, first, second))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("method", ["mcfs", "random_reducts"])
def test_rank(tmp_path, examples, method):
    wine, output = examples / "wine.csv", tmp_path / "ranking.csv"
    found = answer(
        "rank", wine, "--method", method, "--subsets", 100, "--seed", 3, "--output", output
    )
    expected = getattr(rc.ranking, method)(rc.read_table(wine), n_subsets=100, random_state=3)
    assert found["selected"] == expected.selected
    assert [row["attribute"] for row in found["ranking"]] == expected.order
    assert output.read_text() == expected.to_frame().to_csv(lineterminator="\n")


def test_rank_never_overwrites_its_input(tmp_path, examples):
    path, text = tmp_path / "wine.csv", (examples / "wine.csv").read_text()
    path.write_text(text)
    (tmp_path / "link.csv").symlink_to(path)
    for target, message in [("link.csv", "is an input"), ("no/such/folder.csv", "cannot write")]:
        result = run("rank", path, "--output", tmp_path / target)
        assert (result.exit_code, path.read_text()) == (2, text)
        assert message in result.stderr
