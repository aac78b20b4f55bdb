"""Each limit of docs/limits.md refuses what is past it. Those that take gigabytes are lowered."""

import io
from pathlib import Path
from pkgutil import resolve_name
from unittest import mock

import numpy as np
import pytest
from calls import Inputs

import roughcore as rc
from roughcore import classical, dendrograms, partitions, ranking
from roughcore._common import threads

PAGE = (Path(__file__).parent.parent / "docs" / "limits.md").read_text(encoding="utf-8")
D = Inputs(40, 6)


def read():
    return rc.read_table(io.StringIO(D.text))


# The constant, its row in the page, and a call that is past a limit of 2.
LOWERED = {
    "table.assembly.MAX_ROWS": ("of a table | 2^31 - 1", lambda: rc.DecisionTable(D.X, D.y)),
    "table.files.contents.MAX_BYTES": ("unpacked | 4 GB", read),
    "table.files.contents.MAX_CELLS": ("cells of a file | 1 billion", read),
    "table.files.contents.MAX_COLUMNS": ("columns of a file | 2 million", read),
    "table.files.layout.MAX_LINE_BYTES": ("first 100 | 64 MB", read),
    "table.discretization.MAX_BINS": (
        "`n_bins` | 65,535",
        lambda: rc.discretize(D.numbers, n_bins=3),
    ),
    "classical.discernibility.MAX_MATRIX_BYTES": (
        "matrix` | 2 GB",
        lambda: classical.discernibility_matrix(D.symbols),
    ),
    "classical.known_clauses.MAX_BYTES": (
        "holds | 1 GB",
        lambda: classical.count_reducts(Inputs(200, 30).symbols),
    ),
    "classical.members.MAX_MEMBERS": (
        "ensemble | 10 million",
        lambda: classical.reduct_ensemble(D.symbols, n_members=3),
    ),
    "selection.voting.MOST_AXES": ("`select` | 524,544", lambda: rc.select(D.numbers)),
    "ranking.sampling.MAX_SUBSETS": (
        "`n_subsets` | 1 billion",
        lambda: ranking.mcfs(D.numbers, n_subsets=3),
    ),
    "ranking.trees.MAX_CLASSES": (
        "MCFS | 1,500",
        lambda: ranking.mcfs(rc.DecisionTable(D.X, D.codes[:, 0])),
    ),
    "ranking.trees.MAX_ROWS": ("tree | 5,000", lambda: ranking.mcfs(D.numbers, n_rows=9)),
    "ranking.reducts.MAX_ROWS": (
        "subtable | 65,535",
        lambda: ranking.random_reducts(D.numbers, n_rows=9),
    ),
    "ranking.reducts.MAX_REDUCTS": (
        '"all"` | 1 million',
        lambda: ranking.random_reducts(Inputs(40, 70).symbols, reducts="all", subset_size=70),
    ),
    "plot.graph.MAX_EDGES": (
        "interdependencies | 500",
        lambda: rc.plot.interdependencies(ranking.mcfs(D.numbers, cutoff=None), top=3),
    ),
    "partitions.labels.MAX_LABELS": (
        "labels | 2^32 - 1",
        lambda: partitions.scores(D.y.tolist(), D.y.tolist()),
    ),
    "partitions.matrix.MAX_PARTITIONS": (
        "`score_matrix` | 20,000",
        lambda: partitions.score_matrix(D.codes.T),
    ),
    "dendrograms.dendrogram.MAX_LEAVES": (
        "leaves | 50 million",
        lambda: dendrograms.Dendrogram(D.linkages[0]),
    ),
    "dendrograms.layers.MAX_MATCHED_LEAVES": (
        "True` | 200,000",
        lambda: dendrograms.layer_similarity(*D.linkages, best_matching=True),
    ),
    "dendrograms.subsets.MAX_ROWS": (
        "`compare_subset` | 20,000",
        lambda: dendrograms.compare_subset(D.numbers, [0]),
    ),
    "dendrograms.distribution.MAX_OBJECTS": (
        "distribution` | 10 million",
        lambda: dendrograms.distance_distribution(3),
    ),
    "dendrograms.tangles.MAX_POWER": (
        "`untangle` | 10",
        lambda: dendrograms.entanglement(*D.linkages, power=3),
    ),
}
UNITS = {" million": "*10**6", " billion": "*10**9", " MB": "*2**20", " GB": "*2**30"}


@pytest.mark.parametrize("constant", LOWERED)
def test_a_limit_is_as_stated_and_refuses(constant):
    row, call = LOWERED[constant]
    assert row in PAGE
    figure = row.partition("| ")[2].replace(",", "").replace("^", "**")
    for unit, factor in UNITS.items():
        figure = figure.replace(unit, factor)
    assert resolve_name(f"roughcore.{constant}") == eval(figure)
    with (
        mock.patch(f"roughcore.{constant}", 2),
        pytest.raises(ValueError, match=r"limit|at most|from \d to 2|from 1 to 1|between 0 and 2"),
    ):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: partitions.scores(contingency=np.full((2, 2), 2**52)), r"2\^53"),
        (lambda: ranking.mcfs(D.numbers, u=101), "100"),
        (lambda: ranking.mcfs(D.numbers, alpha=1e-7), "alpha"),
        (lambda: rc.neighborhood.neighborhoods(D.X * 1e151, radius=1), r"1e\+150"),
    ],
)
def test_figures_past_a_limit_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: classical.bireduct_ensemble(D.symbols),
        lambda: D.rules.predict_proba(D.codes),
    ],
)
def test_what_memory_cannot_hold_is_refused(call):
    call()
    with (
        mock.patch.multiple("roughcore._common.capacity", ALWAYS_FITS=0, available_bytes=lambda: 1),
        pytest.raises(ValueError, match="GB of memory"),
    ):
        call()


def test_more_threads_than_the_limit_are_not_started():
    assert threads.resolve_threads(10**6) <= 256
