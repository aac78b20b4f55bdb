"""Axes, colors and legends, alike in all pictures. Nothing here changes Matplotlib's settings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from roughcore._common.extras import require
from roughcore.plot.labels import shortened, text_style

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# Okabe and Ito's colors, which color-blind readers tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED = COLORS[:2]
GRAY, PALE = "#767676", "#D0D0D0"
MARKERS = "os^Dv<P"
DASHES = ("-", "--", "-.", ":")

WIDTH = 6.0
"""In inches: the width of a page's text."""
ROW_HEIGHT = 0.19
MAX_HEIGHT = 200
ELASTIC = "elastic"
"""Marks a report's axes, whose figure takes the size that the picture wants."""


def check_type(value: object, kind: type, source: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"expected the result of {source}; got {type(value).__name__}")


def check_titles(titles: Sequence[str]) -> None:
    if isinstance(titles, str) or len(titles) != 2:
        raise ValueError(f"titles takes two titles, such as ('A', 'B'); got {titles!r}")


def axes(ax: "Axes | None", height: float = 3.2) -> "Axes":
    """The given axes, or those of a new figure of this height."""
    require("plot", "a picture", "matplotlib")
    from matplotlib.axes import Axes

    size = WIDTH, min(height, MAX_HEIGHT)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes; got {type(ax).__name__}")
    elif ax.get_gid() == ELASTIC:
        ax.figure.set_size_inches(size)  # type: ignore[union-attr]
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=font_size())
    return ax


def rows_height(n_rows: int, margin: float = 1.0) -> float:
    return margin + ROW_HEIGHT * max(n_rows, 4)


def extent(ax: "Axes") -> tuple[float, float]:
    """The width and the height in points, before any layout."""
    return 72 * ax.bbox.width / ax.figure.dpi, 72 * ax.bbox.height / ax.figure.dpi


def bare_width(ax: "Axes") -> float:
    """The width in points of axes with nothing at their sides, which a layout will widen."""
    is_alone = len(ax.figure.axes) == 1 and ax.figure.get_constrained_layout()
    return 0.97 * 72 * ax.figure.bbox.width / ax.figure.dpi if is_alone else extent(ax)[0]


def widest(ax: "Axes") -> float:
    """Of the texts in the axes, in points."""
    return max(72 * text.get_window_extent().width / ax.figure.dpi for text in ax.texts)


def font_size(room: float = float("inf")) -> float:
    """The size of small text, or less where lines have only this many points each."""
    from matplotlib.font_manager import FontProperties

    return min(0.9 * FontProperties().get_size_in_points(), max(room, 4))


def name_ticks(ax: "Axes", side: str, places: Sequence[float], names: Sequence[Any]) -> None:
    """Names at these places, which are a unit apart, on the "x" or the "y" axis."""
    width, height = extent(ax)
    span = max(places, default=0) - min(places, default=0) + 1
    size = font_size((width if side == "x" else height) / span)
    texts = shortened(names, max(int((width if side == "y" else height) / size * 0.85), 12))
    style = text_style(texts, fontsize=size)
    if side == "x" and 0.7 * size * max(map(len, texts), default=0) > 0.75 * width / span:
        style |= {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    (ax.xaxis if side == "x" else ax.yaxis).set_ticks(places, texts, **style)


def count_ticks(axis: "Axis") -> None:
    """Whole numbers, written out, also on a logarithmic scale."""
    from matplotlib import ticker

    if axis.get_scale() == "linear":
        axis.set_major_locator(ticker.MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
    elif max(axis.get_view_interval()) < 1000:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:,.0f}")
    axis.set_minor_formatter(ticker.NullFormatter())


def legend(ax: "Axes", entries: Sequence[tuple["Artist", Any]], n_columns: int = 4) -> None:
    """Above the axes, where it hides nothing."""
    texts, size = shortened([name for _, name in entries], 40), font_size()
    fitting = int(extent(ax)[0] / (size * (0.55 * max(map(len, texts)) + 2.5)))
    box = ax.legend(
        [handle for handle, _ in entries],
        ["."] * len(entries),  # Matplotlib would skip a name that starts with an underscore
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=min(max(fitting, 1), n_columns),
        frameon=False,
        fontsize=size,
        borderaxespad=0.2,
        borderpad=0.1,
        columnspacing=1.2,
        handlelength=1.8,
        handletextpad=0.5,
    )
    for label, text in zip(box.get_texts(), texts, strict=True):
        label.set(text=text, **text_style([text]))


def say(ax: "Axes", message: str) -> "Axes":
    """In place of a picture that would be empty."""
    ax.set_axis_off()
    ax.text(0.5, 0.5, message, ha="center", va="center", color=GRAY, transform=ax.transAxes)
    return ax
