import numpy as np
import pytest

import roughcore as rc
from roughcore import neighborhood

AS_PEER = {"radius": 1, "scale": "std", "epsilon": 0}
"""The similarity and the goal of fuzzy-rough-learn's FRFS."""


def strict_minimum(n_rows):
    """As OWA weights, which FRFS softens by default."""
    return np.eye(1, n_rows)[0]


@pytest.mark.parametrize(("name", "n_rows"), [("wdbc", 569), ("magic", 2_000)])
def test_against_fuzzy_rough_learn(compare, find, name, n_rows):
    frame = rc.read_table(find(name)).to_frame().sample(n_rows, random_state=0)
    X, y = frame.iloc[:, :-1].to_numpy(float), np.unique(frame.iloc[:, -1], return_inverse=True)[1]
    table, work = rc.DecisionTable(X, y), f"fuzzy-rough reduct, {name}, {n_rows:,} rows"
    found = compare.ours(work, lambda: neighborhood.fuzzy_reduct(table, **AS_PEER), 30)
    selector = pytest.importorskip("frlearn.feature_preprocessors").FRFS(owa_weights=strict_minimum)
    theirs = compare.peer("fuzzy-rough-learn", lambda: selector(X, y), most=3).selection
    # It does not prune, and where several attributes complete a reduct it takes the first.
    assert theirs[table._find(found.order[:-1])].all()
    assert theirs.sum() >= len(found)
    for attributes in (theirs, found):
        reached, full = (
            neighborhood.fuzzy_dependency(table, part, radius=1, scale="std")
            for part in (attributes, None)
        )
        assert reached == pytest.approx(full)


def test_all_of_magic(compare, find):
    table = rc.read_table(find("magic"))
    work = "fuzzy-rough reduct, magic, all rows (target: under 300 MB)"
    assert compare.ours(work, lambda: neighborhood.fuzzy_reduct(table, **AS_PEER))
    assert (compare.row.megabytes or 0) < 300


@pytest.mark.parametrize("name", ["wine", "wdbc", "magic", "satimage", "shuttle", "golub"])
def test_default_fuzzy_reducts(compare, find, name):
    table = rc.read_table(find(name))
    work = f"fuzzy-rough reduct, defaults, {name}"
    found = compare.ours(work, lambda: neighborhood.fuzzy_reduct(table))
    if name == "wine":
        slow = compare.reference(lambda: rc.reference.neighborhood.fuzzy_reduct(table))
        assert slow.order == found.order
