from roughcore._common.types import Array

def round_to_cells(
    values: Array, lows: Array, divisors: Array, cells_per_unit: float, axes: Array, cells: Array
) -> None: ...

class Splitter:
    def __init__(
        self,
        cells: Array,
        axes: Array,
        rows: Array,
        labels: Array,
        purity: float,
        min_size: int,
        min_radius: float,
        every_class: bool,
        greatest_radius: bool,
        max_iter: int,
        n_threads: int,
    ) -> None: ...
    def advance(self, balls: Array, once: bool) -> tuple[Array, Array, Array]: ...
    def majorities(self, balls: Array) -> Array: ...
    def shapes(self, balls: Array, squares: Array | None = None) -> tuple[Array, Array]: ...
    def assignment(self, balls: Array) -> Array: ...

class Surfaces:
    def __init__(self, centers: Array, radii: Array) -> None: ...
    def nearest(self, points: Array, balls: Array, n_threads: int) -> None: ...
    def overlaps(
        self,
        start: int,
        stop: int,
        centers: Array,
        reaches: Array,
        labels: Array,
        found: Array,
        n_threads: int,
    ) -> None: ...
