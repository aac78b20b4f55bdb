"""Pictures of a ranking's scores."""

from typing import TYPE_CHECKING

import numpy as np

from roughcore._common.arguments import check_choice, check_count
from roughcore._common.types import Array, Attributes, Mask
from roughcore.plot import canvas
from roughcore.plot.canvas import BLUE, GRAY, PALE, RED
from roughcore.ranking.result import N_WATCHED, Ranking
from roughcore.table.names import find_columns

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

SCORE_NAMES = {"mcfs": "Relative importance", "random_reducts": "FScore"}
AROUND_CUTOFF = 3


def check_ranking(result: object) -> None:
    canvas.check_type(result, Ranking, "ranking.mcfs or ranking.random_reducts")


def ranking(
    result: Ranking, *, top: int = 25, selected: Attributes = None, ax: "Axes | None" = None
) -> "Axes":
    """Bars for the `top` attributes, and for those around the cutoff if that lies further down.

    A test of other evidence than the score can leave out some above the line, which is then called
    "last selected". `selected` marks attributes of your choice in place of the cutoff's.
    """
    scores, is_kept = _in_order(result)
    if selected is not None:
        positions = {name: position for position, name in enumerate(result.attributes)}
        is_kept = np.isin(result._order, find_columns(selected, positions, "selected"))
    n_kept, line_name = _cutoff(is_kept)
    is_shown = np.arange(len(scores)) < check_count("top", top, least=1)
    if n_kept:
        is_shown[max(n_kept - AROUND_CUTOFF, 0) : n_kept + AROUND_CUTOFF] = True
    ranks = np.flatnonzero(is_shown)
    n_skipped = np.diff(ranks, append=len(scores)) - 1
    rows = np.arange(len(ranks)) + np.cumsum(n_skipped > 0) - (n_skipped > 0)
    n_rows = len(ranks) + int(np.count_nonzero(n_skipped))

    ax = canvas.axes(ax, canvas.rows_height(n_rows))
    from matplotlib.patches import Patch

    has_cutoff = result.parameters["cutoff"] is not None or selected is not None
    colors = [BLUE if kept or not has_cutoff else PALE for kept in is_kept[ranks]]
    ax.barh(rows, scores[ranks], height=0.72, color=colors)
    for row, rank, n in zip(rows.tolist(), ranks.tolist(), n_skipped.tolist(), strict=True):
        if n:
            n_selected = int(is_kept[rank + 1 : rank + 1 + n].sum())
            how_many = "all" if n_selected == n else f"{n_selected:,}" if n_selected else "none"
            ax.text(
                0.01,
                row + 1,
                f"… {n:,} more" + f", {how_many} selected" * has_cutoff,
                va="center",
                color=GRAY,
                fontsize=canvas.font_size(canvas.extent(ax)[1] / n_rows),
                transform=ax.get_yaxis_transform(),
            )
    if has_cutoff:
        entries: list[tuple[Artist, str]] = []
        entries += [(Patch(color=BLUE), f"selected ({is_kept.sum():,})")] * bool(is_kept.any())
        entries += [(Patch(color=PALE), "not selected")] * (not is_kept.all())
        if n_kept:
            at = rows[ranks.searchsorted(n_kept)] - 0.5
            entries.append((ax.axhline(at, color=RED, linestyle="--", linewidth=1.2), line_name))
        canvas.legend(ax, entries)
    canvas.name_ticks(
        ax, "y", rows.tolist(), [result.attributes[at] for at in result._order[ranks]]
    )
    ax.tick_params(axis="y", length=0)
    ax.set(xlabel=SCORE_NAMES[result.method], xlim=(0, None), ylim=(n_rows - 0.4, -0.6))
    return ax


def score_curve(result: Ranking, *, ax: "Axes | None" = None) -> "Axes":
    """The scores of all attributes by rank, which is on a logarithmic scale above 50."""
    scores, is_kept = _in_order(result)
    ax, ranks = canvas.axes(ax), np.arange(1, len(scores) + 1)
    (curve,) = ax.plot(ranks, scores, color=GRAY, linewidth=1.2)
    entries: list[tuple[Artist, str]] = [(curve, f"all {len(scores):,}")]
    if is_kept.any():
        (dots,) = ax.plot(ranks[is_kept], scores[is_kept], "o", color=BLUE, markersize=3.5)
        dots.set_rasterized(bool(is_kept.sum() > 1000))
        entries.append((dots, f"selected ({is_kept.sum():,})"))
    n_kept, line_name = _cutoff(is_kept)
    if n_kept:
        line = ax.axvline(n_kept + 0.5, color=RED, linestyle="--", linewidth=1.2)
        entries.append((line, line_name))
    ax.set_xscale("log" if len(scores) > 50 else "linear")
    ax.set(xlabel="Rank", ylabel=SCORE_NAMES[result.method], ylim=(0, 1.05 * scores[0] or 1))
    canvas.count_ticks(ax.xaxis)
    canvas.legend(ax, entries)
    return ax


def convergence(result: Ranking, *, measure: str = "movement", ax: "Axes | None" = None) -> "Axes":
    """How the top 30 changed from each checkpoint to the next, as subsets were added.

    `measure` is "movement", the mean number of places that they moved, or "overlap", the share of
    them that were in the top 30 before.
    """
    check_ranking(result)
    check_choice("measure", measure, ("movement", "overlap"))
    ax, trace = canvas.axes(ax, 2.8), result.convergence
    if trace.empty:
        return canvas.say(ax, "One subset shows no convergence")
    values, n_watched = trace[measure].to_numpy(), min(N_WATCHED, len(result.attributes))
    ax.plot(trace["n_subsets"].to_numpy(), values, "o-", color=BLUE, markersize=4, clip_on=False)
    if measure == "overlap":
        ax.set(ylabel=f"Share that stayed in the top {n_watched}", ylim=(0, 1))
    else:
        if values.max() > 20:
            ax.set_yscale("symlog", linthresh=1, linscale=0.5)
            ax.yaxis.set_major_formatter("{x:,g}")
        ax.set(ylabel=f"Places moved by the top {n_watched}", ylim=(0, 1.1 * max(values.max(), 1)))
    ax.set(xlabel="Subsets", xlim=(0, None))
    canvas.count_ticks(ax.xaxis)
    return ax


def _in_order(result: Ranking) -> tuple[Array, Mask]:
    check_ranking(result)
    has_cutoff = result.parameters["cutoff"] is not None
    support = result.support if has_cutoff else np.zeros(len(result.scores), bool)
    return result.scores[result._order], support[result._order]


def _cutoff(is_kept: Mask) -> tuple[int, str]:
    """How many are above the line, or 0 if one side would be empty; and the line's name."""
    n_above = int(np.flatnonzero(is_kept).max(initial=-1) + 1) % len(is_kept)
    return n_above, "cutoff" if is_kept[:n_above].all() else "last selected"
