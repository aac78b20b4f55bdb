"""Splitting a table into balls (Xia et al. 2019), over one set of attributes."""

from collections.abc import Sequence

import numpy as np

from roughcore._common.progress import Report, silent
from roughcore._common.rounds import rounds
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Attributes, Mask
from roughcore._kernels.balls import Splitter, Surfaces
from roughcore.balls.grid import SLACK, Grid
from roughcore.balls.settings import Settings
from roughcore.balls.ties import TieBreaker
from roughcore.table import DecisionTable

START, SIZE = 0, 1
"""Columns of the kernel's balls."""

FEW_CLASSES = 8
"""A vector pass for each of so many is quicker than a sort."""


class Workbench:
    """What granulations of the same table share."""

    def __init__(
        self,
        table: DecisionTable,
        attributes: Attributes,
        settings: Settings,
        n_threads: int | None,
    ) -> None:
        self.settings, self.n_threads = settings, resolve_threads(n_threads)
        self.grid = Grid(table, attributes, settings.scale, self.n_threads)
        self.all = range(len(self.grid.embedding.names))
        self.rows_of_class = _rows_of_each(table._labels, len(table.classes))
        self.class_sizes = np.array([len(rows) for rows in self.rows_of_class])
        self.ties = TieBreaker(self.grid, self.class_sizes)


def _rows_of_each(labels: Array, n_classes: int) -> list[Array]:
    if n_classes <= FEW_CLASSES:
        return [np.flatnonzero(labels == label).astype(np.int32) for label in range(n_classes)]
    rows = labels.argsort(kind="stable").astype(np.int32)
    return np.split(rows, np.bincount(labels).cumsum()[:-1])


class Granulation:
    """Lengths are in the grid's cells. A ball that has been split cannot be asked about again."""

    def __init__(self, bench: Workbench, attributes: Sequence[int], alone: bool = False) -> None:
        """`alone` keeps to one thread."""
        grid, settings = bench.grid, bench.settings
        self.grid, self.settings, self.n_threads = grid, settings, 1 if alone else bench.n_threads
        self.classes, self.axes = bench.ties.order(attributes)
        self._purity = settings.purity - 1e-12
        self._min_radius = settings.min_radius and settings.min_radius * grid.cells_per_unit + SLACK
        self.whole = np.array([[0, grid.n_rows, 0]], np.int32)
        self.kernel = Splitter(
            grid.cells,
            self.axes,
            np.concatenate([bench.rows_of_class[label] for label in self.classes.tolist()]),
            np.arange(len(self.classes), dtype=np.int32).repeat(bench.class_sizes[self.classes]),
            self._purity,
            min(settings.min_size, 2**31),
            self._min_radius,
            settings.k == "classes",
            settings.radius == "max",
            min(settings.max_iter, 2**31),
            self.n_threads,
        )

    def is_pure(self, majorities: Array, sizes: Array) -> Mask:
        return majorities >= self._purity * sizes

    def is_certain(self, majorities: Array, sizes: Array) -> Mask:
        """One object alone is no evidence."""
        return (sizes >= 2) & self.is_pure(majorities, sizes)

    def may_split(self, balls: Array, radii: Array) -> Mask:
        return (balls[:, SIZE] >= self.settings.min_size) & (radii > self._min_radius)

    def split_once(self, balls: Array) -> tuple[Array, Array]:
        """The balls that k-means cannot divide, and the children of the others."""
        finals, children = [balls[:0]], [balls[:0]]
        while len(balls):
            final, made, balls = self.kernel.advance(balls, True)
            finals.append(final)
            children.append(made)
        return np.concatenate(finals), np.concatenate(children)

    def split_until_pure(self, balls: Array, report: Report) -> Array:
        finals, n_left = [balls[:0]], int(balls[:, SIZE].sum())
        while len(balls):
            final, *waiting = self.kernel.advance(balls, False)
            finals.append(final)
            balls = np.concatenate(waiting)
            balls = balls[np.argsort(-balls[:, SIZE])]  # so that threads finish together
            n_left -= int(final[:, SIZE].sum())
            report("rows in final balls", self.grid.n_rows - n_left, self.grid.n_rows)
        return np.concatenate(finals)

    def generate(self, report: Report = silent) -> Array:
        """The final balls, in an order that only the data decides."""
        balls = _in_order(self.split_until_pure(self.whole, report))
        while self.settings.remove_overlaps:
            crowded = self._crowded(balls, report)
            undivided, children = self.split_once(balls[crowded])
            if not len(children):
                break
            balls = _in_order(balls[~crowded], undivided, self.split_until_pure(children, report))
        return balls

    def _crowded(self, balls: Array, report: Report) -> Mask:
        """The balls that may be split and overlap one of another label."""
        centers, radii = self.kernel.shapes(balls)
        labels, _ = self.kernel.majorities(balls)
        reaches = np.where(self.may_split(balls, radii), radii - SLACK, -np.inf)
        surfaces, found = Surfaces(centers, radii), np.empty(len(balls), np.uint8)
        for start, stop in rounds(len(balls), centers.size, report, "balls checked for overlaps"):
            surfaces.overlaps(start, stop, centers, reaches, labels, found, self.n_threads)
        return found.view(bool)


def _in_order(*parts: Array) -> Array:
    balls = np.concatenate(parts)
    return balls[balls[:, START].argsort()]
