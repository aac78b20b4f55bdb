"""The kept balls of one granulation, and the regions that they make."""

from dataclasses import dataclass

import numpy as np

from roughcore._common.arguments import check_choice, check_flag
from roughcore._common.progress import Progress, reporting
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Attributes, Mask
from roughcore._kernels.balls import lower_region
from roughcore.balls.grid import make_grid
from roughcore.balls.settings import Settings
from roughcore.table import DecisionTable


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
        return self.lower(None, attributes)

    def lower(self, members: Mask | None, attributes: Attributes) -> Mask:
        """The union of the kept balls that hold only members. None stands for all rows."""
        threads, by_radius = resolve_threads(self.n_threads), self.membership == "radius"
        cells = make_grid(self.table, attributes, self.settings, threads).cells
        members = None if members is None else np.ascontiguousarray(members)
        with reporting(self.progress) as report:
            return lower_region(
                cells, self.settings, threads, report, members, by_radius, self.stop_at_pure
            )
