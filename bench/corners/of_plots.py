"""Pictures, drawn to pixels, and reports."""

import matplotlib.pyplot as plt

import roughcore as rc
from corners.case import Case
from corners.inputs import FOLDER, inputs, only, tables
from corners.of_comparisons import LABELS, TREES
from corners.of_rankings import ranked
from roughcore import classical, dendrograms, plot

REPORT = f"{FOLDER.name}/report.html"


def selected(kind, times, rng):
    table = tables(kind, times, rng).table
    return rc.select(table, n_folds=2), table


def with_balls(kind, times, rng):
    data = tables(kind, times, rng)
    return data.balls, data.table


def reducts(kind, times, rng):
    cells = rng.integers(0, 2, (30, {1: 19, 10: 26}[times]))
    return classical.all_reducts(rc.DecisionTable(cells, rng.integers(0, 2, 30)))


def compared(kind, times, rng):
    return dendrograms.compare(*TREES[kind](times), n_resamples=19)


def drawn(function):
    def draw(argument):
        figure = function(argument).figure
        figure.canvas.draw()
        plt.close(figure)

    return draw


SOME_LABELS = only(LABELS, "tall", "100,000 symbols")
SOME_TREES = only(TREES, "tiny", "balanced", "chained")

# The reports hold the pictures that have no row of their own.
CASES = {
    "plot balls": Case(
        inputs(with_balls, "tall", "1,000 classes"),
        drawn(lambda given: plot.balls(*given, attributes=[0, 1])),
    ),
    "plot reducts": Case(inputs(reducts, "wide"), drawn(plot.reducts), job=len),
    "plot report_partitions": Case(SOME_LABELS, lambda pair: plot.report_partitions(*pair, REPORT)),
    "plot report_dendrograms": Case(
        inputs(compared, *SOME_TREES), lambda found: plot.report_dendrograms(found, REPORT)
    ),
    "plot report_ranking": Case(
        inputs(ranked, "wide", "1,000 classes"), lambda found: plot.report_ranking(found, REPORT)
    ),
    "plot report_selection": Case(
        inputs(selected, "tall", "wide"),
        lambda given: plot.report_selection(given[0], REPORT, table=given[1]),
    ),
}
