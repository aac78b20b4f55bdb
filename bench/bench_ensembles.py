import json
import math
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import roughcore as rc
from roughcore import classical

EPSILON = 0.1


@pytest.mark.parametrize(
    ("name", "n_members"),
    [(name, 1) for name in ("zoo", "mushroom", "chess", "splice", "letter")]
    + [(name, 100) for name in ("zoo", "audiology", "mushroom", "chess", "splice")]
    + [("letter", 10)],
)
def test_bireducts(compare, find, name, n_members):
    """Both sides use the plain Gini impurity, and draw as many candidates."""
    table = rc.read_table(find(name), nominal="all")
    width = table.n_attributes
    n_candidates = width if n_members == 1 else math.ceil(width**0.5)
    options = {"measure": "gini", "epsilon": EPSILON, "n_candidates": n_candidates}
    if n_members == 1:
        found = [
            compare.ours(f"bireduct, {name}", lambda: classical.bireduct(table, **options), 10)
        ]
    else:
        options["n_members"], work = n_members, f"{n_members} bireducts, {name}"
        found = compare.ours(work, lambda: classical.bireduct_ensemble(table, **options), 10)
    assert classical.is_bireduct(table, found[0], found[0].rows)
    if name == "zoo" and n_members == 1:
        slow = compare.reference(lambda: rc.reference.classical.bireduct(table, **options))
        assert slow.order == found[0].order
    if python := os.environ.get("ROUGHCORE_SCIKIT_ROUGH"):
        script = Path(__file__).parent / "peers" / "scikit_rough_bireducts.py"
        command = [python, script, find(name), *map(str, [EPSILON, n_candidates, n_members])]
        first = json.dumps([table._find(found[0]), np.flatnonzero(found[0].rows).tolist()])
        seconds, verdict = json.loads(subprocess.check_output(command, input=first.encode()))
        compare.timed("scikit-rough's bireducts", seconds)
        assert verdict


@pytest.mark.parametrize("search", ["bireduct_ensemble", "reduct_ensemble"])
@pytest.mark.parametrize("name", ["splice", "planted"])
def test_default_ensembles(compare, find, name, search):
    table = rc.discretize(rc.read_table(find(name)))
    found = compare.ours(f"{search}, {name}", lambda: getattr(classical, search)(table))
    if name == "planted":
        assert {"A1", "A2", "B1", "B2"} <= set(found.order[:6])
