"""The picture of measures along a chain of attributes or over radii."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore.neighborhood.profiles import Profile
from roughcore.plot import canvas
from roughcore.plot.canvas import COLORS, DASHES, MARKERS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NAMED = 30
LABELS = {
    "dependency": "dependency",
    "n_granules": "distinct neighborhoods",
    "entropy": "NH(A)",
    "conditional_entropy": "NHC(D | A)",
    "mutual_information": "NMI(D; A)",
    "decision_entropy": "NH(D) under A",
    "reverse_conditional_entropy": "NHC(A | D)",
    "shannon_entropy": "H(A), bits",
    "shannon_conditional_entropy": "H(D | A), bits",
    "shannon_mutual_information": "I(D; A), bits",
    "shannon_decision_entropy": "H(D), bits",
}
FAMILIES = {
    "overview": ["dependency", "shannon_conditional_entropy", "shannon_mutual_information"],
    "complementary": list(LABELS)[2:7],
    "shannon": list(LABELS)[7:],
}


def profile(
    result: Profile, measures: str | Iterable[str] = "overview", *, ax: "Axes | None" = None
) -> "Axes":
    """A line for each measure of an `attribute_chain` or a `radius_sweep`.

    `measures` is "overview", "complementary" (the five of Chen et al. 2020), "shannon", or columns
    of the profile's `to_frame`.
    """
    canvas.check_type(result, Profile, "neighborhood.attribute_chain or radius_sweep")
    columns = []
    for measure in [measures] if isinstance(measures, str) else list(measures) or [""]:
        check_choice("measures", measure, [*FAMILIES, *LABELS])
        columns += FAMILIES.get(measure, [measure])
    ax, frame, n = canvas.axes(ax, 3.6), result.to_frame(), len(result)
    if not n:
        return canvas.say(ax, "The profile has no steps")
    if result.varied == "radius":
        frame = frame.sort_index()
    steps = frame.index.to_numpy() if result.varied == "radius" else np.arange(1, n + 1)
    entries = []
    for at, column in enumerate(columns):
        (line,) = ax.plot(
            steps,
            frame[column].to_numpy(),
            color=COLORS[at % len(COLORS)],
            linestyle=DASHES[at % len(DASHES)],
            marker=MARKERS[at % len(MARKERS)],
            markersize=4,
            markevery=None if n <= MAX_NAMED else 0.08,
            linewidth=1.3,
        )
        entries.append((line, LABELS[column]))
    if result.varied == "radius":
        if 0 < 100 * steps[0] <= steps[-1] and np.median(steps) < steps[-1] / 4:
            ax.set_xscale("log")
            ax.xaxis.set_major_formatter("{x:g}")
        ax.set_xlabel("Radius")
    elif n <= MAX_NAMED:
        canvas.name_ticks(ax, "x", steps.tolist(), result.steps)
        ax.set_xlabel("Attribute added")
    else:
        ax.set(xlabel="Attributes in the chain", xscale="log" if n > 200 else "linear")
        canvas.count_ticks(ax.xaxis)
    if len(columns) == 1:
        ax.set_ylabel(LABELS[columns[0]])
    else:
        ax.set_ylabel("Value")
        canvas.legend(ax, entries, 3)
    return ax
