"""Pictures of the checks on a selection."""

from typing import TYPE_CHECKING

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.wording import counted
from roughcore.plot import canvas
from roughcore.plot.canvas import BLUE, GRAY, PALE
from roughcore.selection.checks import Checks
from roughcore.selection.result import CheckedSelection

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def checks(result: CheckedSelection, *, ax: "Axes | None" = None) -> "Axes":
    """Cross-validated accuracy of the selection, of all attributes and of random subsets.

    The shade covers the accuracies that a table without signal can reach.
    """
    found = _checks_of(result)
    ax = canvas.axes(ax, 2.3)
    zone = ax.axvspan(0, min(found.signal_threshold, 1), color="0.92", linewidth=0)
    line = ax.axvline(found.chance, color=GRAY, linestyle="--", linewidth=1)
    random = found.random_accuracies
    (each,) = ax.plot(random, np.full(len(random), 2), "|", color=GRAY, markersize=9, clip_on=False)
    accuracies = found.accuracy, found.accuracy_of_all, found.accuracy_of_random
    for row, (accuracy, color) in enumerate(zip(accuracies, (BLUE, "0.15", "0.15"), strict=True)):
        ax.plot(accuracy, row, "o", color=color, markersize=7, clip_on=False)
        ax.annotate(
            f"{accuracy:.3f}",
            (accuracy, row),
            (0, 7),
            textcoords="offset points",
            ha="center",
            fontsize=canvas.font_size(),
        )
    ax.set_yticks(range(3), ["selected", "all attributes", "as many at random"])
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(0, 1), ylim=(2.45, -0.7), xlabel="Balanced accuracy on held-out rows")
    canvas.legend(ax, [(line, "chance"), (zone, "within luck"), (each, "one subset")])
    return ax


def stability(result: CheckedSelection, *, top: int = 25, ax: "Axes | None" = None) -> "Axes":
    """In how many folds each attribute was selected, for the `top` ones."""
    n_folds, frame = len(_checks_of(result).fold_selections), result.to_frame()
    shown = frame.head(check_count("top", top, least=1))
    ax = canvas.axes(ax, canvas.rows_height(len(shown), 1.1))
    if shown.empty:
        return canvas.say(ax, "No fold selected anything")
    from matplotlib.patches import Patch

    colors = [BLUE if kept else PALE for kept in shown["selected"]]
    ax.barh(range(len(shown)), shown["n_folds"], height=0.72, color=colors)
    canvas.name_ticks(ax, "y", range(len(shown)), shown.index.tolist())
    ax.tick_params(axis="y", length=0)
    omitted = f"\n({counted(len(frame) - top, 'more attribute')} not shown)" * (len(frame) > top)
    ax.set(
        xlabel=f"Folds that selected it{omitted}", xlim=(0, n_folds), ylim=(len(shown) - 0.4, -0.6)
    )
    canvas.count_ticks(ax.xaxis)
    kinds = {BLUE: "in the answer", PALE: "only in folds"}
    canvas.legend(ax, [(Patch(color=color), kinds[color]) for color in dict.fromkeys(colors)])
    return ax


def _checks_of(result: CheckedSelection) -> Checks:
    canvas.check_type(result, CheckedSelection, "select")
    if result.checks is None:
        raise ValueError(
            "this selection has no checks to draw: check=False was given, or the rows were too few"
        )
    return result.checks
