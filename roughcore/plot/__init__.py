"""Pictures and reports. Each picture draws on `ax=`, or on a new figure, and returns the axes.

They need the `plot` extra, which loads on first use.
"""

from roughcore.plot.chance import layer_scores, null_distribution
from roughcore.plot.circles import balls
from roughcore.plot.counts import confusion, contingency
from roughcore.plot.graph import interdependencies
from roughcore.plot.membership import reducts
from roughcore.plot.profiles import profile
from roughcore.plot.rankings import convergence, ranking, score_curve
from roughcore.plot.reports.comparison import report_dendrograms, report_partitions
from roughcore.plot.reports.ranking import report_ranking
from roughcore.plot.reports.selection import report_selection
from roughcore.plot.selections import checks, stability
from roughcore.plot.tangles import tanglegram

__all__ = [
    "balls",
    "checks",
    "confusion",
    "contingency",
    "convergence",
    "interdependencies",
    "layer_scores",
    "null_distribution",
    "profile",
    "ranking",
    "reducts",
    "report_dendrograms",
    "report_partitions",
    "report_ranking",
    "report_selection",
    "score_curve",
    "stability",
    "tanglegram",
]
