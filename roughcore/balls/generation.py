"""The balls of a table, and the two uses of them: prediction and sampling."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.progress import Progress, reporting
from roughcore._common.rounds import rounds
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Attributes, Mask, Name
from roughcore._common.wording import counted
from roughcore._kernels.balls import Predictor, describe, sample_rows
from roughcore.balls.embedding import Embedding
from roughcore.balls.grid import check_room, make_grid
from roughcore.balls.rare_levels import RareLevels
from roughcore.balls.settings import Splitting, check_settings
from roughcore.table import DecisionTable

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class GranularBalls:
    """Balls that share out a table's rows.

    Attributes
    ----------
    centers : array of shape (n_balls, n_axes)
        In scaled units. `axes` names the columns.
    radii, sizes : arrays of shape (n_balls,)
    labels, purities : arrays of shape (n_balls,)
        The largest class of each ball, and its share.
    assignment : array of shape (n_rows,)
        The number of each row's ball.
    parameters : dict
        The settings, with whatever was chosen automatically.
    """

    _centers: Array  # without the rare levels
    radii: Array
    sizes: Array
    purities: Array
    labels: Array
    assignment: Array
    parameters: dict[str, Any]
    _embedding: Embedding
    _rare: RareLevels | None = None

    @cached_property
    def centers(self) -> Array:
        if self._rare is None:
            return self._centers
        n_axes = len(self._rare.places)
        check_room(8 * len(self) * n_axes, f"the centers of {len(self):,} balls", n_axes)
        return self._rare.spread(self._centers)

    @property
    def axes(self) -> list[Name]:
        """A numeric attribute's name, or "name=level" for each level of a nominal one."""
        return self._embedding.axis_names

    def nearest(
        self, rows: Any, *, n_threads: int | None = None, progress: Progress = False
    ) -> Array:
        """For each row, the ball with the least distance to its center minus its radius.

        `rows` is a table or anything that one is built from. Columns are matched by name, or by
        position if they have none, and are scaled as the balls' own table was.
        """
        threads, embedding = resolve_threads(n_threads), self._embedding
        columns = embedding.match(rows, threads)
        found = np.empty(columns.n_rows, np.intp)
        if not len(found):
            return found
        rare = self._rare
        centers = self.centers if rare is None else rare.as_lengths(self._centers)
        predictor = Predictor(
            columns, embedding.lows, embedding.divisors, centers, self.radii, rare, threads
        )
        with reporting(progress) as report:
            # A step of the search takes a vector of rows.
            for start, stop in rounds(len(found), centers.size // 16, report, "rows"):
                predictor.nearest(start, stop, found)
        return found

    def predict(
        self, rows: Any, *, n_threads: int | None = None, progress: Progress = False
    ) -> Array:
        """The label of each row's `nearest` ball."""
        labels: Array = self.labels[self.nearest(rows, n_threads=n_threads, progress=progress)]
        return labels

    def to_frame(self) -> "pd.DataFrame":
        """A row for each ball: its label, size, purity and radius, and then its center."""
        import pandas as pd

        facts = {"label": self.labels, "size": self.sizes, "purity": self.purities}
        centers = pd.DataFrame(self.centers, columns=[f"center {axis}" for axis in self.axes])
        return pd.DataFrame(facts | {"radius": self.radii}).join(centers)

    def __len__(self) -> int:
        return len(self.sizes)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        pure = self.sizes[self.purities == 1]
        return (
            f"{counted(len(self), 'granular ball')} of {counted(len(self.assignment), 'row')} "
            f"over {counted(len(self._embedding.names), 'attribute')}\n"
            f"  sizes     {self.sizes.min():,} to {self.sizes.max():,}\n"
            f"  pure      {counted(len(pure), 'ball')} of {counted(pure.sum(), 'row')}\n"
            f"  settings  {settings}"
        )


def granular_balls(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> GranularBalls:
    """Split the table by k-means until each ball is pure enough, too small, or indivisible.

    The result does not depend on the order of the rows, or on how classes and levels are coded.

    Parameters
    ----------
    purity : float between 0 and 1
        The share of its largest class at which a ball is pure enough.
    min_size : int or "auto"
        A ball with fewer objects is not split. By default the square root of the number of rows,
        from 2 to 16.
    scale : bool
        Whether numeric attributes are first min-max scaled to the range from 0 to 1.

    Other Parameters
    ----------------
    k : 2 or "classes"
        k-means starts from the centroids of the ball's two largest classes, or of all of them.
    radius : {"mean", "max"}
        The root of the mean or of the greatest squared distance to the center.
    min_radius : float
        A ball with this radius or less is not split.
    max_iter : int
        The most iterations of k-means in one split; 10 by default.
    remove_overlaps : bool
        Also split balls that overlap a ball of another label, as far as the limits allow.

    Examples
    --------
    >>> table = DecisionTable([[0.0], [0.2], [0.8], [1.0]], ["a", "a", "b", "b"])
    >>> balls = granular_balls(table)
    >>> balls.centers.round(3).tolist(), balls.predict([[0.7]]).tolist()
    ([[0.1], [0.9]], ['b'])
    """
    settings = check_settings(table, purity, min_size, scale, splitting)
    threads = resolve_threads(n_threads)
    cells, embedding, origin = make_grid(table, attributes, settings, threads)
    with reporting(progress) as report:
        centers, radii, sizes, purities, labels, assignment = describe(
            cells, settings, threads, report, origin
        )
    rare = RareLevels.of(cells, assignment, sizes) if cells.n_coded else None
    labels, parameters = table.classes[labels], settings._asdict()
    return GranularBalls(
        centers, radii, sizes, purities, labels, assignment, parameters, embedding, rare
    )


def sample(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    per_ball: int = 3,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> Mask:
    """A mask of a few rows that stand for the table, which leaves out most wrong labels.

    From each pure ball of two objects or more, it takes the `per_ball` objects of the ball's label
    that are nearest its center. At purity 1, a class with no such ball gives `per_ball` objects in
    all, so that none is lost. Below 1, as for noisy labels, such a class is taken for noise.
    """
    settings = check_settings(table, purity, min_size, scale, splitting)
    per_ball = min(check_count("per_ball", per_ball, least=1), table.n_rows)
    threads = resolve_threads(n_threads)
    cells = make_grid(table, attributes, settings, threads).cells
    with reporting(progress) as report:
        return sample_rows(cells, settings, threads, report, per_ball, settings.purity == 1)
