"""Pictures of tables of counts: two partitions, and a ranking's confusion matrix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.types import Array
from roughcore._common.wording import counted
from roughcore.partitions.labels import encode_pair
from roughcore.plot import canvas
from roughcore.plot.labels import shortened, text_style
from roughcore.plot.rankings import check_ranking
from roughcore.ranking.result import Ranking

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def contingency(
    labels_true: Any,
    labels_pred: Any,
    *,
    titles: Sequence[str] = ("A", "B"),
    top: int = 12,
    ax: "Axes | None" = None,
) -> "Axes":
    """How many objects each cluster of one partition shares with each cluster of the other.

    Rows are the `top` largest clusters of the first, and the others together. Columns are those
    that share most with them, with the best matches on the diagonal.
    """
    import pandas as pd
    from scipy.optimize import linear_sum_assignment

    top = check_count("top", top, least=1)
    canvas.check_titles(titles)
    if not len(encode_pair(labels_true, labels_pred)[0]):  # which refuses what the indices refuse
        raise ValueError("there are no labels to compare")
    (first, row_names), (second, column_names) = (
        pd.factorize(np.asarray(labels, None if hasattr(labels, "dtype") else object).ravel())
        for labels in (labels_true, labels_pred)
    )
    rows = _largest(np.bincount(first), top)
    first = _places(rows, len(row_names))[first]
    columns = _largest(np.bincount(second[first < len(rows)], minlength=len(column_names)), top)
    second = _places(columns, len(column_names))[second]
    shape = (
        len(rows) + (len(rows) < len(row_names)),
        len(columns) + (len(columns) < len(column_names)),
    )
    cells = np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape)
    matched = linear_sum_assignment(cells[: len(rows), : len(columns)], maximize=True)
    row_order, column_order = (
        list(dict.fromkeys([*at, *range(n)])) for at, n in zip(matched, shape, strict=True)
    )
    return _heatmap(
        ax,
        cells[row_order][:, column_order],
        _named(row_names.tolist(), rows[row_order[: len(rows)]]),
        _named(column_names.tolist(), columns[column_order[: len(columns)]]),
        titles,
    )


def confusion(result: Ranking, *, top: int = 12, ax: "Axes | None" = None) -> "Axes":
    """The test rows of all MCFS's trees, by true and predicted class, for the `top` largest."""
    check_ranking(result)
    frame = result.confusion
    counts = frame.to_numpy()
    shown = np.sort(_largest(counts.sum(axis=1), check_count("top", top, least=1)))
    places = _places(shown, len(counts))
    cells = np.zeros((places.max() + 1,) * 2, np.int64)
    np.add.at(cells, (places[:, None], places), counts)
    names = _named(frame.index.tolist(), shown)
    return _heatmap(ax, cells, names, names, ("True class", "Predicted class"))


def _largest(sizes: Array, top: int) -> Array:
    """One more than `top` rather than a rest of one."""
    return np.argsort(-sizes, kind="stable")[: top + (len(sizes) == top + 1)]


def _places(shown: Array, n: int) -> Array:
    """For each of n, its place among the shown, or the place after them."""
    places = np.full(n, len(shown))
    places[shown] = np.arange(len(shown))
    return places


def _named(names: list[Any], shown: Array) -> list[Any]:
    n_others = len(names) - len(shown)
    return [names[at] for at in shown] + [f"({counted(n_others, 'other')})"] * bool(n_others)


def _heatmap(
    ax: "Axes | None", cells: Array, rows: list[Any], columns: list[Any], titles: Sequence[str]
) -> "Axes":
    is_long = max(len(str(name)) for name in columns) * len(columns) > 35
    ax = canvas.axes(ax, 1.1 + 0.27 * max(len(rows), 5) + is_long)
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    edges = (np.arange(n + 1) - 0.5 for n in cells.shape[::-1])
    mesh = ax.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=1, ec="white", lw=1)
    width, height = canvas.extent(ax)
    write = _brief if len(f"{cells.max():,}") * len(columns) > 60 else "{:,}".format
    texts = {cell: write(int(cells[cell])) for cell in zip(*np.nonzero(cells), strict=True)}
    n_digits = max(map(len, texts.values()), default=1)
    size = canvas.font_size(min(1.25 * width / len(columns) / n_digits, height / len(rows)))
    for (row, column), text in texts.items():
        color = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, text, ha="center", va="center", color=color, fontsize=size)
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.02, 0, 0.025, 1)), label="Share of the row")
    bar.set_ticks([0, 0.5, 1], labels=["0", "50%", "100%"], fontsize=canvas.font_size())
    bar.ax.spines[:].set_visible(False)
    canvas.name_ticks(ax, "y", range(len(rows)), rows)
    canvas.name_ticks(ax, "x", range(len(columns)), columns)
    for axis, text in zip((ax.yaxis, ax.xaxis), shortened(titles, 24), strict=True):
        axis.set_label_text(text, **text_style([text]))
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _brief(count: int) -> str:
    if count < 10_000:
        return str(count)
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.1f}M"
