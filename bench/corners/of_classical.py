"""Classical approximations, reducts and ensembles."""

import functools

import numpy as np
import pandas as pd

from corners.case import Case, on_parts, on_symbols
from corners.inputs import TABLES, Data, inputs, only
from roughcore import classical

# The answer of an exact search grows exponentially with the attributes.
NARROW = {kind: make for kind, make in TABLES.items() if kind != "wide"}
# Once cut into symbols, the other kinds are like one of these.
MAIN = only(TABLES, "tiny", "tall", "wide", "1,000 classes", "100,000 symbols", "integers")
SHORT = only(NARROW, "tiny", "duplicates", "missing", "integers")


def gapped(kind, times, rng):
    n_levels, share = {
        "few gaps": ([4] * 8, 0.02),
        "half missing": ([4] * 8, 0.5),
        "gaps, symbols": ([1500 * times, 4, 4], 0.05),
    }[kind]
    X = rng.integers(0, n_levels, (5000 * times, len(n_levels)))
    y = (X[:, 0] + X[:, 1] + (rng.random(len(X)) < 0.1)) % 3
    return Data(pd.DataFrame(np.where(rng.random(X.shape) < share, None, X.astype(str))), y)


# Without gaps, missing="any" takes the same path as the default.
GAPS = only(TABLES, "missing") | inputs(gapped, "few gaps", "half missing", "gaps, symbols")


@functools.cache
def codes_of(data):
    return pd.DataFrame({j: column.data for j, column in enumerate(data.symbols._columns)})


def blocks_by_pandas(data):
    frame = codes_of(data)
    return frame.groupby(list(frame), sort=False).ngroup()


def region_by_pandas(data):
    frame = codes_of(data)
    grouped = pd.Series(data.y).groupby([frame[j] for j in frame], sort=False)
    return grouped.transform("min") == grouped.transform("max")


def on_result(kinds, find, call, job=None):
    """`call` gets the table and what `find` gave for it, which is not timed."""

    def make(make_data, times):
        table = make_data(times).symbols
        return table, find(table)

    made = {kind: functools.partial(make, make_data) for kind, make_data in kinds.items()}
    return Case(made, lambda pair: call(*pair), job=job and (lambda pair: job(pair[1])))


@functools.cache
def first_rows(data):
    """The matrix is quadratic in the rows."""
    n_rows = data.symbols.n_rows
    return data.symbols.take(slice(n_rows // 40 if n_rows > 1000 else n_rows))


def matrix_case(kinds, **options):
    def n_cells(data):
        matrix = classical.discernibility_matrix(first_rows(data), **options)
        return len(matrix) * len(matrix.attributes)

    function = classical.discernibility_matrix
    return on_parts(kinds, lambda data: [first_rows(data)], function, {}, n_cells, options)


def many_reducts(kind, times, rng):
    return Data(rng.integers(0, 3, (40, 22 if times == 1 else 32)), rng.integers(0, 2, 40))


MANY = inputs(many_reducts, "many reducts")
n_reducts = functools.cache(lambda data: classical.count_reducts(data.symbols))

CASES = {
    # It stands for boundary_region and dependency too.
    "classical positive_region": on_symbols(
        TABLES, classical.positive_region, {"pandas": region_by_pandas}
    ),
    "classical blocks": on_symbols(TABLES, classical.blocks, {"pandas": blocks_by_pandas}),
    **{
        f"classical {name}": on_symbols(TABLES, getattr(classical, name))
        for name in ("shannon_measures", "core", "greedy_reduct", "bireduct")
    },
    **{
        f"classical {name}": on_symbols(MAIN, getattr(classical, name))
        for name in ("gini_measures", "complementary_measures")
    },
    "classical lower_approximation": on_symbols(MAIN, classical.lower_approximation, concept=1),
    "classical upper_approximation any": on_symbols(
        GAPS, classical.upper_approximation, concept=1, missing="any"
    ),
    "classical multigranulation_positive_region": on_parts(
        MAIN,
        lambda d: [d.symbols, d.halves],
        classical.multigranulation_positive_region,
        {},
        None,
        {},
    ),
    # It stands for the lower approximation too.
    "classical multigranulation_upper_approximation": on_parts(
        MAIN,
        lambda d: [d.symbols, 1, d.halves],
        classical.multigranulation_upper_approximation,
        {},
        None,
        {"strategy": "pessimistic"},
    ),
    "classical greedy_reduct distribution": on_symbols(
        TABLES, classical.greedy_reduct, measure="entropy", preserve="distribution"
    ),
    "classical greedy_reduct generalized": on_symbols(
        MAIN, classical.greedy_reduct, measure="johnson", preserve="generalized_decision"
    ),
    "classical greedy_reduct epsilon": on_symbols(
        MAIN, classical.greedy_reduct, measure="dependency", epsilon=0.1
    ),
    "classical greedy_reduct any": on_symbols(GAPS, classical.greedy_reduct, missing="any"),
    "classical greedy_reduct any ordinary": on_symbols(
        GAPS, classical.greedy_reduct, missing="any", preserve="ordinary"
    ),
    "classical greedy_reduct any epsilon": on_symbols(
        GAPS, classical.greedy_reduct, missing="any", epsilon=0.1
    ),
    "classical is_reduct": on_result(MAIN, classical.greedy_reduct, classical.is_reduct),
    "classical is_bireduct": on_result(
        MAIN,
        classical.bireduct,
        lambda table, found: classical.is_bireduct(table, found, found.rows),
    ),
    "classical all_reducts": on_symbols(NARROW, classical.all_reducts),
    "classical all_reducts any": on_symbols(
        GAPS, classical.all_reducts, missing="any", preserve="generalized_decision"
    ),
    "classical all_reducts any ordinary": on_symbols(
        GAPS, classical.all_reducts, missing="any", preserve="ordinary"
    ),
    "classical shortest_reducts": on_symbols(
        NARROW, classical.shortest_reducts, preserve="ordinary"
    ),
    "classical count_reducts": on_symbols(SHORT | MANY, classical.count_reducts),
    "classical iter_reducts": Case(
        MANY, lambda d: sum(1 for _ in classical.iter_reducts(d.symbols)), job=n_reducts
    ),
    "classical Reducts": on_result(
        MANY, classical.all_reducts, lambda _, r: (r.to_frame(), r.attribute_counts, repr(r)), len
    ),
    "classical Reducts slice": on_result(MANY, classical.all_reducts, lambda _, r: r[::10], len),
    "classical discernibility_clauses": on_symbols(NARROW, classical.discernibility_clauses),
    "classical discernibility_matrix": matrix_case(
        only(TABLES, "tiny", "wide", "1,000 classes", "duplicates", "integers")
    ),
    "classical discernibility_matrix any": matrix_case(GAPS, missing="any", preserve="ordinary"),
    "classical bireduct_ensemble": on_symbols(TABLES, classical.bireduct_ensemble, n_members=20),
    "classical reduct_ensemble": on_symbols(TABLES, classical.reduct_ensemble, n_members=20),
    "classical reduct_ensemble epsilon": on_symbols(
        SHORT, classical.reduct_ensemble, n_members=10, measure="entropy", epsilon=0.1
    ),
    "classical Ensemble": on_result(
        only(TABLES, "wide", "integers"),
        lambda table: classical.bireduct_ensemble(table, n_members=20),
        lambda _, found: (list(found), found.row_coverage, found.to_frame(), repr(found)),
    ),
}
