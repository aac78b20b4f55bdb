import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import KBinsDiscretizer

import roughcore as rc

SHAPES = [(190, 22_227), (500_000, 50)]
WEKA = Path("/usr/share/java/weka.jar")


def normal(shape):
    rng = np.random.default_rng(0)
    return rng.normal(size=shape), rng.integers(0, 3, shape[0])


def size(shape):
    return f"{shape[0]:,} x {shape[1]:,}"


@pytest.mark.parametrize("shape", SHAPES)
def test_read_table(compare, tmp_path, shape):
    cells, labels = normal(shape)
    path = tmp_path / "table.csv"
    pd.DataFrame(cells.round(4)).add_prefix("g").assign(y=labels).to_csv(path, index=False)
    table = compare.ours(f"file to table, {size(shape)}", lambda: rc.read_table(path), 1 / 1.3)
    frame = compare.peer("pandas.read_csv", lambda: pd.read_csv(path), budget=5)
    assert np.array_equal(table.select("g7").to_frame()["g7"], frame["g7"])


@pytest.mark.parametrize("kind", ["integers", "text"])
@pytest.mark.parametrize("shape", SHAPES)
def test_build_table(compare, shape, kind):
    rng = np.random.default_rng(0)
    cells, labels = rng.integers(0, 4, shape), rng.integers(0, 3, shape[0])
    frame = pd.DataFrame(
        cells if kind == "integers" else np.array(["AA", "AB", "BB", "no call"])[cells]
    )
    work, target = f"table from {kind}, {size(shape)}", 2 if kind == "integers" else 1 / 1.2
    table = compare.ours(work, lambda: rc.DecisionTable(frame, labels), target)
    coded = compare.peer("pandas.factorize", lambda: [pd.factorize(c) for _, c in frame.items()])
    assert np.array_equal(rc.classical.blocks(table, [7]), coded[7][0])


@pytest.mark.parametrize("shape", SHAPES)
def test_equal_frequency(compare, shape):
    cells, labels = normal(shape)
    table = rc.DecisionTable(cells, labels)
    cut = compare.ours(f"equal frequency, {size(shape)}", lambda: rc.discretize(table), 3)
    peer = KBinsDiscretizer(4, encode="ordinal", quantile_method="linear", random_state=0)
    bins = compare.peer("KBinsDiscretizer", lambda: peer.fit_transform(cells), budget=3)
    # It samples tall tables, and puts a quantile that falls on a row on the other side.
    assert np.mean(cut.select("x7").to_frame()["x7"].cat.codes == bins[:, 7]) > 0.98


def test_mdl(compare, find, tmp_path):
    table = rc.read_table(find("magic"))
    cuts = compare.ours("MDL, magic", lambda: rc.discretize(table, method="mdl"), 10).cuts
    if WEKA.exists() and shutil.which("java"):
        path, program = tmp_path / "magic.csv", Path(__file__).parent / "peers" / "WekaCuts.java"
        path.write_bytes(gzip.decompress(find("magic").read_bytes()))
        command = ["java", "-cp", WEKA, program, path, "15"]
        seconds, *lines = subprocess.check_output(command, text=True).splitlines()
        for points, line in zip(cuts.values(), lines, strict=True):
            assert np.allclose(points, np.array(line.split(), dtype=float))
        compare.timed("Weka", float(seconds))


@pytest.mark.parametrize("share", [10, 1])
@pytest.mark.parametrize("name", ["magic", "shuttle"])
def test_maximal_discernibility(compare, find, name, share):
    table = rc.DecisionTable(pd.read_csv(find(name))[::share], "class")
    work = f"maximal discernibility, {len(table):,} rows of {name}"
    cut = compare.ours(work, lambda: rc.discretize(table, method="max_discernibility"))
    assert rc.classical.positive_region(cut).all()
