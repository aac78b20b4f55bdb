"""The kept balls of one granulation, and the regions that they make."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roughcore._common.arguments import check_choice, check_flag
from roughcore._common.progress import Progress, Report, reporting, silent
from roughcore._common.space import PLAIN, Points, Space
from roughcore._common.types import Array, Attributes, Mask
from roughcore.balls.grid import SLACK
from roughcore.balls.settings import Settings
from roughcore.balls.splitting import SIZE, Granulation, Workbench
from roughcore.table import DecisionTable

HELD_PER_BATCH = 2**22


def held_by_radius(
    granulation: Granulation, stop_at_pure: bool, report: Report
) -> Iterator[tuple[Array, Array]]:
    """Algorithm 1 of Jiang, Lin, Lin and Kou, a level of splits at a time.

    Gives the kept balls in batches: where the objects of each start, and their rows.
    """
    values = granulation.grid.cells[granulation.axes].astype(float)
    kinds, lows = np.full(len(values), PLAIN, np.uint8), np.zeros(len(values))
    points = Points(values, kinds, lows, values.max(axis=1))
    space = Space(points, granulation.grid.labels, "euclidean", granulation.n_threads)
    balls, tree = granulation.whole, None
    while len(balls):
        centers, radii = granulation.kernel.shapes(balls)
        reaches = radii + SLACK
        tree = tree or space.tree(space.all, reaches[0])
        (held,) = space.around_centers(tree, centers, reaches).census(report)
        is_kept = granulation.is_certain(held.largest, held.sizes)
        kept = np.flatnonzero(is_kept)
        batches = held.sizes[kept].cumsum() // HELD_PER_BATCH
        for batch in np.split(kept, np.flatnonzero(np.diff(batches)) + 1) if len(kept) else ():
            yield space.around_centers(tree, centers[batch], reaches[batch]).lists(silent)

        _, majorities = granulation.kernel.majorities(balls)
        is_done = granulation.is_pure(held.largest, held.sizes)
        is_done &= granulation.is_pure(majorities, balls[:, SIZE]) | (stop_at_pure & is_kept)
        _, balls = granulation.split_once(balls[~is_done & granulation.may_split(balls, radii)])


@dataclass(frozen=True)
class Model:
    table: DecisionTable
    settings: Settings
    membership: str
    stop_at_pure: bool
    n_threads: int | None
    progress: Progress

    def __post_init__(self) -> None:
        check_choice("membership", self.membership, ("radius", "assigned"))
        if check_flag("stop_at_pure", self.stop_at_pure) and self.membership != "radius":
            raise ValueError("stop_at_pure goes only with membership='radius'")
        if self.settings.remove_overlaps and self.membership != "assigned":
            raise ValueError("remove_overlaps goes only with membership='assigned'")

    def positive(self, attributes: Attributes) -> Mask:
        return self.lower(np.ones(self.table.n_rows, bool), attributes)

    def lower(self, members: Mask, attributes: Attributes) -> Mask:
        """The union of the kept balls that hold only members."""
        bench = Workbench(self.table, attributes, self.settings, self.n_threads)
        granulation = Granulation(bench, bench.all)
        with reporting(self.progress) as report:
            if self.membership == "assigned":
                balls = granulation.generate(report)
                _, majorities = granulation.kernel.majorities(balls)
                ball_of = granulation.kernel.assignment(balls)
                is_inside = granulation.is_certain(majorities, balls[:, SIZE])
                is_inside[ball_of[~members]] = False
                return is_inside[ball_of]
            region = np.zeros(len(members), bool)
            for starts, rows in held_by_radius(granulation, self.stop_at_pure, report):
                is_inside = np.logical_and.reduceat(members[rows], starts[:-1])
                region[rows[is_inside.repeat(np.diff(starts))]] = True
            return region
