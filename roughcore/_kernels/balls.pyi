from typing import Any

from roughcore._common.progress import Report
from roughcore._common.types import Array, Mask

class Columns:
    nominal: list[int]
    gapped: list[int]
    n_rows: int
    n_axes: int
    def __init__(self, columns: list[Any], n_rows: int) -> None: ...
    def fill(self, fillings: list[float]) -> None: ...
    def values(self, j: int) -> Array: ...
    def find_ranges(self, ranges: Array, largest: float, n_threads: int) -> int | None: ...

class Cells:
    n_rows: int
    n_axes: int
    n_classes: int
    n_dense: int
    n_coded: int
    one: int
    per_unit: float
    def __init__(
        self, columns: Columns, decision: Any, few_levels: int, rare_size: int
    ) -> None: ...
    def count_rare_in_balls(
        self, ball_of: Array, n_balls: int
    ) -> tuple[Array, Array, Array, Array]: ...
    def place(self, lows: Array, divisors: Array, per_unit: float, n_threads: int) -> None: ...

class Predictor:
    def __init__(
        self,
        rows: Columns,
        lows: Array,
        divisors: Array,
        centers: Array,
        radii: Array,
        rare: tuple[Array, Array, Array, Array] | None,
        n_threads: int,
    ) -> None: ...
    def nearest(self, start: int, stop: int, balls: Array) -> None: ...

class Trials:
    n_cells: int
    def __init__(
        self,
        grid: Cells,
        settings: Any,
        n_threads: int,
        report: Report,
        attributes: list[int],
        candidates: Array,
        least: int,
    ) -> None: ...
    def as_given(self) -> tuple[int, int]: ...
    def with_each(self, candidates: Array, counts: Array) -> None: ...

def describe(
    grid: Cells, settings: Any, n_threads: int, report: Report, origin: Array
) -> tuple[Array, Array, Array, Array, Array, Array]: ...
def lower_region(
    grid: Cells,
    settings: Any,
    n_threads: int,
    report: Report,
    members: Mask | None,
    by_radius: bool,
    stop_at_pure: bool,
) -> Mask: ...
def sample_rows(
    grid: Cells, settings: Any, n_threads: int, report: Report, per_ball: int, all_classes: bool
) -> Mask: ...
