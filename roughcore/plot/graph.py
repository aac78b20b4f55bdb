"""The picture of MCFS's interdependency graph."""

from typing import TYPE_CHECKING

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.types import Array, Attributes
from roughcore.plot import canvas
from roughcore.plot.canvas import BLUE
from roughcore.plot.labels import shortened, text_style
from roughcore.plot.rankings import check_ranking
from roughcore.ranking.result import Ranking

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_EDGES = 500
N_LEADING = 30


def interdependencies(
    result: Ranking, attributes: Attributes = None, *, top: int = 30, ax: "Axes | None" = None
) -> "Axes":
    """The `top` heaviest edges among these attributes, by default the 30 with the best scores.

    An arrow from a to b says that b split well below a in the trees, and its width how well. A
    node's area grows with its score, and it is hollow if a cutoff left it out.
    """
    check_ranking(result)
    if check_count("top", top, least=1) > MAX_EDGES:
        raise ValueError(f"a picture shows at most {MAX_EDGES} edges; use to_graphml for more")
    among = result.order[:N_LEADING] if attributes is None else attributes
    sources, targets, weights = result.interdependencies._chosen(among, top)
    nodes, ends = np.unique([sources, targets], return_inverse=True)
    ends, n_rows = ends.reshape(2, -1), (len(nodes) + 1) // 2
    ax = canvas.axes(ax, max(canvas.rows_height(n_rows) * 1.3, 3.6))
    if not len(weights):
        return canvas.say(ax, "No tree used two of these attributes together")
    from matplotlib.lines import Line2D
    from matplotlib.patches import FancyArrowPatch

    places = _ring(len(nodes))[np.argsort(_ring_order(len(nodes), ends, weights))]
    scores = result.scores[nodes]
    diameters = np.sqrt(16 + 130 * scores / (scores.max() or 1))
    has_cutoff = result.parameters["cutoff"] is not None
    is_kept = result.support[nodes] if has_cutoff else np.ones(len(nodes), bool)
    for (source, target), share in zip(ends.T[::-1], weights[::-1] / weights[0], strict=True):
        start, stop = places[source], places[target]
        # Arcs bow inward, and the two directions of a pair by different amounts.
        is_clockwise = start[0] * stop[1] < start[1] * stop[0]
        bow = (0.75 if is_clockwise else -0.45) * (1 - np.linalg.norm(stop - start) / 2.6)
        arrow = FancyArrowPatch(
            start,
            stop,
            arrowstyle="-|>,head_length=0.5,head_width=0.2",
            connectionstyle=f"arc3,rad={bow}",
            mutation_scale=8 + 4 * share,
            shrinkA=diameters[source] / 2,
            shrinkB=diameters[target] / 2 + 1,
            linewidth=0.4 + 2.2 * share,
            color=str(0.72 - 0.6 * share),
        )
        ax.add_patch(arrow)
    faces = [BLUE if kept else "white" for kept in is_kept]
    xs, ys = places.T
    ax.scatter(xs, ys, s=diameters**2, facecolors=faces, edgecolors=BLUE, zorder=3)

    width, height = canvas.bare_width(ax), canvas.extent(ax)[1]
    size = canvas.font_size(height / n_rows)
    texts = shortened([result.attributes[node] for node in nodes], max(int(width / size * 0.45), 8))
    style = text_style(texts, fontsize=size, va="center", textcoords="offset points")
    for text, place in zip(texts, places, strict=True):
        offset, side = (10, "left") if place[0] > 0 else (-10, "right")
        ax.annotate(text, place, (offset, 0), ha=side, annotation_clip=False, **style)
    reach = 1 / np.clip(1 - 2 * (canvas.widest(ax) + 14) / width, 0.25, 0.62)
    ax.set(xlim=(-reach, reach), ylim=(-1.08, 1.08))
    ax.set_axis_off()
    entries = [(Line2D([], [], color="0.12", linewidth=2.6), f"weight {weights[0]:.3g}")]
    for face, name in [(BLUE, "selected"), ("white", "not selected")]:
        if has_cutoff and face in faces:
            entries.append((Line2D([], [], color=BLUE, marker="o", mfc=face, ls=""), name))
    canvas.legend(ax, entries)
    return ax


def _ring(n: int) -> Array:
    """Points around a circle at even steps in height, so that level labels never collide."""
    sides = []
    for side, count in ((1, (n + 1) // 2), (-1, n // 2)):
        heights = side * (1 - (2 * np.arange(count) + 1) / count)
        sides.append(np.column_stack([side * np.sqrt(1 - heights**2), heights]))
    return np.vstack(sides)


def _ring_order(n: int, ends: Array, weights: Array) -> Array:
    """Nodes that are strongly tied become neighbors."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    ties = np.zeros((n, n))
    ties[ends[0], ends[1]] = weights
    ties += ties.T
    distances = (ties.max() - ties)[np.triu_indices(n, 1)]
    return leaves_list(linkage(distances, "average", optimal_ordering=True))
