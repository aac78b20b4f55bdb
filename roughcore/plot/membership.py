"""The picture of which attributes occur in which reducts."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.types import Array, Name
from roughcore._common.wording import counted
from roughcore.classical.attribute_sets import AttributeSets
from roughcore.plot import canvas
from roughcore.plot.canvas import BLUE, GRAY, PALE, RED

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DOTTED = 50
MAX_STRIPES = 300


def reducts(result: Iterable[Iterable[Name]], *, top: int = 30, ax: "Axes | None" = None) -> "Axes":
    """A row for each of the `top` commonest attributes, and a column for each reduct.

    `result` is `Reducts`, or any lists of names. Above 300 reducts a column stands for several, and
    its shade for the share of them that hold the attribute.
    """
    top = check_count("top", top, least=1)
    names, batches, lengths = _unpacked(result)
    n, counts = sum(lengths.values()), np.zeros(len(names), np.int64)
    for positions in batches():
        counts += np.bincount(positions.ravel(), minlength=len(names))
    n_used = int(np.count_nonzero(counts))
    shown = np.argsort(-counts, kind="stable")[: min(top, n_used)]
    ax = canvas.axes(ax, canvas.rows_height(len(shown), 1.3))
    if not n_used:
        return canvas.say(ax, "The only reduct is empty" if n else "There are no reducts")
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Patch

    n_columns, is_core = min(n, MAX_STRIPES), counts[shown] == n
    shares = _shares(batches(), len(names), shown, n, n_columns)
    if n <= MAX_DOTTED:
        width, height = canvas.extent(ax)
        size = min(0.7 * width / n, 0.7 * height / len(shown), 8)
        for cells, marker, color, scale in [
            (shares == 0, "o", PALE, 0.3),
            ((shares == 1) & ~is_core[:, None], "o", BLUE, 1),
            ((shares == 1) & is_core[:, None], "s", RED, 1),
        ]:
            rows, columns = np.nonzero(cells)
            ax.plot(columns, rows, marker, color=color, ms=size * scale, mew=0)
    else:
        inks = np.where(is_core[:, None], to_rgb(RED), to_rgb(BLUE))
        pixels = 1 - shares[:, :, None] * (1 - inks[:, None])
        box = -0.5, n - 0.5, len(shown) - 0.5, -0.5
        ax.imshow(pixels, aspect="auto", interpolation="none", extent=box)
        ax.hlines(np.arange(len(shown) - 1) + 0.5, -0.5, n - 0.5, color="white", linewidth=2)
    ax.set(xlim=(-0.5, n - 0.5), ylim=(len(shown) - 0.5, -0.5))

    sizes = np.array(list(lengths.values()))
    stops, is_wide = np.cumsum(sizes) - 0.5, sizes >= min(n / 25, sizes.max())
    ax.vlines(stops[:-1], -0.5, len(shown) - 0.5, color=GRAY, linewidth=0.7)
    ax.set_xticks((stops - sizes / 2)[is_wide], np.array(list(lengths), str)[is_wide])
    omitted = f"\n({counted(n_used - top, 'rarer attribute')} not shown)" * (n_used > top)
    ax.set_xlabel(f"{counted(n, 'reduct')}, by length{omitted}")
    canvas.name_ticks(ax, "y", range(len(shown)), [names[at] for at in shown])
    right = ax.secondary_yaxis("right")
    size = canvas.font_size(canvas.extent(ax)[1] / len(shown))
    right.set_yticks(range(len(shown)), [f"{count:,}" for count in counts[shown]], fontsize=size)
    right.set_ylabel("Reducts that hold it")
    for frame in (ax, right):
        frame.tick_params(length=0)
        frame.spines[:].set_visible(False)
    entries = [(Patch(color=RED), "in all")] * bool(is_core.any())
    canvas.legend(ax, entries + [(Patch(color=BLUE), "in some")] * (not is_core.all()))
    return ax


def _unpacked(
    result: Iterable[Iterable[Name]],
) -> tuple[list[Name], Callable[[], Iterable[Array]], dict[int, int]]:
    """The names; the sets as rows of positions, shortest first; and the count of each length."""
    if isinstance(result, AttributeSets):
        return result.attributes, result._all_positions, result.length_counts
    positions, by_length = dict[Name, int](), defaultdict[int, list[list[int]]](list)
    for reduct in result:
        if isinstance(reduct, str) or not isinstance(reduct, Iterable):
            raise TypeError("expected several reducts, each a list of names; put one in a list")
        row = [positions.setdefault(name, len(positions)) for name in dict.fromkeys(reduct)]
        by_length[len(row)].append(row)
    batches = [np.array(by_length[length], np.intp) for length in sorted(by_length)]
    return list(positions), lambda: batches, {rows.shape[1]: len(rows) for rows in batches}


def _shares(batches: Iterable[Array], n_names: int, shown: Array, n: int, n_columns: int) -> Array:
    """Of shape (shown, n_columns): the share of each column's reducts that hold each attribute."""
    row_of = np.full(n_names, len(shown))
    row_of[shown] = np.arange(len(shown))
    held, totals, start = np.zeros((len(shown) + 1) * n_columns), np.zeros(n_columns), 0
    for positions in batches:
        columns = np.arange(start, start := start + len(positions)) * n_columns // n
        cells = row_of[positions] * n_columns + columns[:, None]
        held += np.bincount(cells.ravel(), minlength=len(held))
        totals += np.bincount(columns, minlength=n_columns)
    return held.reshape(-1, n_columns)[:-1] / totals
