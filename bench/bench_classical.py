import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import roughcore as rc
from roughcore import classical

# Table, columns, reducts, peer, its recorded seconds on one core, and the target ratio.
ALL_REDUCTS = [
    ("zoo", None, 33, "Rseslib", 0.006, 2),
    ("lymphography", None, 424, "Rseslib", 0.012, 2),
    ("mushroom", None, 292, "Rseslib", 2.9, 200),
    ("chess", None, 4, "Rseslib", 7.3, 200),
    ("letter", None, 61, "Rseslib", 31, 200),
    ("fars", None, 8, "all pairs with AVX2", 10.7, 50),
    ("dermatology", None, 115_556, "SHD", 0.067, 2),
    ("audiology", None, 197_015, "SHD", 0.044, 2),
    ("splice", range(18, 42), 415_575, "SHD", 2.86, 4),
    ("splice", range(16, 44), 3_614_459, "SHD", 33, 4),
]
SYMBOLIC = [
    "zoo",
    "lymphography",
    "vote",
    "breast-cancer",
    "primary-tumor",
    "car",
    "mushroom",
    "chess",
    "dermatology",
    "audiology",
    "letter",
    "splice",
    "fars",
]


@pytest.mark.parametrize(("name", "columns", "count", "peer", "seconds", "target"), ALL_REDUCTS)
def test_all_reducts(compare, find, name, columns, count, peer, seconds, target):
    table = rc.read_table(find(name), nominal="all").select(columns)
    work = f"all reducts, {name}" + (f", {len(columns)} columns" if columns else "")
    reducts = compare.ours(work, lambda: classical.all_reducts(table), target)
    assert len(reducts) == count
    compare.recorded(peer, seconds)
    if len(table) < 200:
        assert reducts == compare.reference(lambda: rc.reference.classical.all_reducts(table))


@pytest.mark.parametrize(("n_attributes", "n_values"), [(16, 6), (20, 4), (12, 16)])
@pytest.mark.parametrize("n_rows", [100_000, 1_000_000])
def test_growth_with_rows(compare, n_rows, n_attributes, n_values):
    """Distinct uniform rows, of which five columns decide."""
    rng = np.random.default_rng(0)
    keys = rng.choice(n_values**n_attributes, n_rows, replace=False)
    cells = (keys[:, None] // n_values ** np.arange(n_attributes) % n_values).astype(np.uint8)
    table = rc.DecisionTable(cells, cells[:, 1:10:2].sum(axis=1) % 3)
    work = f"all reducts, {n_rows:,} x {n_attributes} of {n_values} values"
    assert compare.ours(work, lambda: classical.all_reducts(table))[0] == [
        "x1",
        "x3",
        "x5",
        "x7",
        "x9",
    ]


def test_too_many_reducts(compare, find):
    table = rc.read_table(find("splice"))

    def refuse():
        with pytest.raises(classical.TooManyReductsError):
            classical.all_reducts(table)

    compare.ours("refusing all reducts of splice", refuse)


@pytest.mark.parametrize("name", SYMBOLIC)
def test_greedy_reduct(compare, find, name):
    table = rc.read_table(find(name), nominal="all")
    found = compare.ours(f"greedy reduct, {name}", lambda: classical.greedy_reduct(table), 5)
    assert classical.is_reduct(table, found)
    if len(table) < 200:
        assert found == compare.reference(lambda: rc.reference.classical.greedy_reduct(table))
    if python := os.environ.get("ROUGHCORE_SCIKIT_ROUGH"):
        script = Path(__file__).parent / "peers" / "scikit_rough.py"
        seconds, theirs = json.loads(subprocess.check_output([python, script, find(name)]))
        assert classical.dependency(table, theirs) == classical.dependency(table, found)
        compare.timed("scikit-rough", seconds)


def test_import(compare, tmp_path):
    def importing(module):
        return lambda: subprocess.run(
            [sys.executable, "-c", f"import {module}"], cwd=tmp_path, check=True
        )

    compare.ours("import roughcore", importing("roughcore"), 1 / 1.5)
    compare.peer("import numpy", importing("numpy"))


@pytest.mark.parametrize("n_rows", [25_000, 100_000])
def test_growth_with_rows_where_missing_matches_anything(compare, n_rows):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 6, (n_rows, 16)).astype(float)
    labels = cells[:, 1:10:2].sum(axis=1).astype(int) % 3
    cells[rng.random(cells.shape) < 0.01] = np.nan
    table = rc.DecisionTable(cells, labels, nominal="all")
    work = f"all reducts, {n_rows:,} x 16, 1% missing that match anything"
    found = compare.ours(work, lambda: classical.all_reducts(table, missing="any"))
    assert classical.is_reduct(table, found[0], missing="any")
