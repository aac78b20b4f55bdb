from roughcore._common.types import Array

MISSING: float

class PointTree:
    rows: Array
    width: int
    def __init__(
        self,
        values: Array,
        kinds: Array,
        lows: Array,
        spans: Array,
        axes: list[int],
        rows: Array,
        labels: Array,
        class_starts: Array,
        metric: int,
        radius: float,
        n_split_axes: int,
        n_threads: int,
    ) -> None: ...
    def distinct(self, wanted: Array | None) -> tuple[Array, Array]: ...

class Queries:
    def __init__(
        self,
        points: PointTree,
        widths: Array,
        radii: Array,
        positions: Array | None,
        centers: Array | None = None,
        n_extras: int = 0,
    ) -> None: ...
    def count(self, start: int, stop: int, counts: Array, enemies_only: bool) -> None: ...
    def find_enemy(self, start: int, stop: int, counts: Array) -> None: ...
    def nearest(self, start: int, stop: int, distances: Array, enemies_only: bool) -> None: ...
    def nearest_with_each(
        self, start: int, stop: int, values: Array, kinds: Array, bounds: Array, n_tried: Array
    ) -> None: ...
    def census(self, start: int, stop: int, fields: Array, by_class: Array | None) -> None: ...
    def store(self, start: int, stop: int, receipts: Array, enemies_only: bool) -> None: ...
    def write(
        self, start: int, stop: int, receipts: Array, offsets: Array, target: Array
    ) -> None: ...

def pairs_left(
    values: Array,
    kinds: Array,
    axes: Array,
    rows: Array,
    starts: Array,
    partners: Array,
    rooms: Array,
    counts: Array,
    n_threads: int,
) -> None: ...
def gaps(cells: Array, kind: int, rows: Array, partners: Array) -> Array: ...
