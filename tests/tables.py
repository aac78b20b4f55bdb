"""Tables for tests."""

import numpy as np
from hypothesis import strategies as st

import roughcore as rc

THREADS = st.sampled_from([1, 2, 3])
PRESERVE = ["positive_region", "generalized_decision", "distribution", "ordinary"]
MEANINGS = st.sampled_from(
    [{"preserve": preserve, "missing": "value"} for preserve in PRESERVE]
    + [{"preserve": p, "missing": "any"} for p in PRESERVE if p != "distribution"]
)


def generators():
    return st.integers(0, 2**32 - 1).map(np.random.default_rng)


@st.composite
def symbolic_tables(draw, max_rows=30, max_attributes=7, widths=(0, 0, 0, 64, 70, 135)):
    """A few varied columns, scattered among constant ones so as to cross 64-bit words."""
    rng = draw(generators())
    n_rows = int(rng.integers(1, max_rows + 1))
    n_varied = int(rng.integers(1, max_attributes + 1))
    cells = np.zeros((n_rows, max(n_varied, draw(st.sampled_from(widths)))))
    varied = rng.choice(cells.shape[1], n_varied, replace=False)
    some = rng.integers(0, rng.choice([2, 2, 3, 5], n_varied), (n_rows, n_varied)).astype(float)
    some[rng.random(some.shape) < draw(st.sampled_from([0, 0.1, 0.4]))] = np.nan
    if draw(st.booleans()):
        some = some[rng.integers(0, n_rows, n_rows)]
    cells[:, varied] = some
    return rc.DecisionTable(
        cells, rng.integers(0, rng.choice([1, 2, 2, 3, 4]), n_rows), nominal="all"
    )


def random_table(n_rows, n_attributes, n_values, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, n_values, (n_rows, n_attributes))
    return rc.DecisionTable(cells, rng.integers(0, n_classes, n_rows), nominal="all")


def subsets(table):
    return st.lists(st.sampled_from(table.attributes), unique=True, max_size=8) | st.none()


def contents(table):
    """What a table holds, in a form that compares."""
    frame = table.to_frame().astype(object)
    return table.kinds, frame.columns.tolist(), frame.where(frame.notna(), None).to_numpy().tolist()
