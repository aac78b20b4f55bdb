"""The picture of granular balls."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.types import Array, Attributes
from roughcore._common.wording import counted
from roughcore.balls.generation import GranularBalls
from roughcore.plot import canvas
from roughcore.plot.canvas import COLORS, GRAY, MARKERS
from roughcore.plot.labels import shortened, text_style
from roughcore.table.decision_table import DecisionTable, check_table
from roughcore.table.names import find_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_POINTS = 3000
N_LAYERS = 8
MAX_BALLS = 500
MAX_PROJECTED = 40
"""Projected balls keep their radii, so more would hide each other."""


def balls(
    result: GranularBalls,
    table: DecisionTable | None = None,
    *,
    attributes: Attributes = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """A circle for each ball, dashed if it is impure, over the rows of `table` if that is given.

    Balls of more than two axes are projected: on two `attributes`, or else on the plane in which
    their centers spread most. Their circles can then overlap where the balls do not.
    """
    canvas.check_type(result, GranularBalls, "balls.granular_balls")
    plane, titles = _plane(result, attributes)
    most = MAX_BALLS if len(result.axes) <= 2 else MAX_PROJECTED
    largest = np.argsort(-result.sizes, kind="stable")[:most]
    points, classes = np.empty((0, 2)), result.labels[:0]
    if table is not None:
        check_table(table)
        rows = np.random.default_rng(0).permutation(table.n_rows)[:MAX_POINTS]
        points, classes = result._embedding.project(table, plane)[rows], table.y[rows]
    ax = canvas.axes(ax, 5.4 if titles[1] else 2.2)
    from matplotlib.colors import to_rgba
    from matplotlib.lines import Line2D
    from matplotlib.patches import Circle

    totals = Counter(dict.fromkeys(classes.tolist(), 0))
    for label, size in zip(result.labels.tolist(), result.sizes.tolist(), strict=True):
        totals[label] += size
    named = sorted((label for label, _ in totals.most_common(len(COLORS))), key=_natural)
    styles = dict(zip(named, zip(COLORS, MARKERS, strict=False), strict=False))
    other = GRAY, "."

    centers, labels = result.centers[largest] @ plane, result.labels[largest]
    for center, label, ball in zip(centers, labels.tolist(), largest, strict=True):
        color = styles.get(label, other)[0]
        dashes = "-" if result.purities[ball] == 1 else "--"
        fill = to_rgba(color, 0.1 if len(largest) < 30 else 0.04)
        ax.add_patch(Circle(center, result.radii[ball], fc=fill, ec=color, ls=dashes, lw=0.9))
    # Without rows, the centers carry the classes' markers.
    spots, kinds = (centers, labels) if table is None else (points, classes)
    kinds = np.array([named.index(kind) if kind in styles else -1 for kind in kinds.tolist()])
    size, entries = float(np.clip(80 / np.sqrt(len(spots)), 2.2, 4)), []
    for kind in [*range(len(named)), *[-1] * (len(totals) > len(named))]:
        color, marker = other if kind < 0 else styles[named[kind]]
        for layer in range(N_LAYERS):  # so that no class hides another
            xs, ys = spots[kinds == kind][layer::N_LAYERS].T
            ax.plot(xs, ys, marker, color=color, ms=size, mew=0, zorder=2 + layer / N_LAYERS)
        name = counted(len(totals) - len(named), "other") if kind < 0 else named[kind]
        entries.append((Line2D([], [], color=color, marker=marker, linestyle="", ms=5), name))
    if (result.purities[largest] < 1).any():
        entries.append((Line2D([], [], color=GRAY, linestyle="--", linewidth=0.9), "impure"))
    canvas.legend(ax, entries, 5)

    omitted = [f"the largest {most} of {len(result):,} balls"] * (len(result) > most)
    if table is not None and table.n_rows > MAX_POINTS:
        omitted.append(f"{MAX_POINTS:,} of {table.n_rows:,} rows")
    ax.set_xlabel(titles[0] + f"\n({', and '.join(omitted)})" * bool(omitted), **text_style(titles))
    ax.set_ylabel(titles[1], **text_style(titles))
    if not titles[1]:
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
    ax.set_aspect("equal", adjustable="box" if len(ax.figure.axes) > 1 else "datalim")
    ax.autoscale_view()
    return ax


def _natural(label: object) -> tuple[bool, Any]:
    return (False, label) if isinstance(label, int | float) else (True, str(label))


def _plane(result: GranularBalls, attributes: Attributes) -> tuple[Array, list[str]]:
    """Two orthogonal directions, as columns, and what to call them."""
    names = result.axes
    plane = np.zeros((len(names), 2))
    if attributes is None and len(names) > 2 and len(result) > 2:
        spread = result.centers - np.average(result.centers, axis=0, weights=result.sizes)
        spread *= np.sqrt(result.sizes)[:, None]
        plane = np.linalg.svd(spread, full_matrices=False).Vh[:2].T
        plane *= np.sign(plane[np.abs(plane).argmax(axis=0), [0, 1]])  # the same on any machine
        return plane, [f"Component {k} of the centers" for k in (1, 2)]
    if attributes is None:
        chosen = sorted(np.argsort(-np.ptp(result.centers, axis=0), kind="stable")[:2].tolist())
    else:
        positions = {name: position for position, name in enumerate(names)}
        if len(chosen := find_columns(attributes, positions, "attributes")) != 2:
            raise ValueError(f"attributes takes two of the balls' axes; got {len(chosen)}")
    plane[chosen, range(len(chosen))] = 1
    unit = ", scaled" * bool(result.parameters["scale"])
    return plane, [*(text + unit for text in shortened([names[at] for at in chosen], 48)), ""][:2]
