from collections.abc import Sequence

from roughcore._common.types import Array

MISSING: float

def settle_axes(
    values: Array,
    kinds: Array,
    lows: Array,
    spans: Array,
    scales: bool,
    largest: float,
    n_threads: int,
) -> int | None: ...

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
        labels: Array,
        class_sizes: Array,
        least_apart: int,
        metric: int,
        radius: float,
        for_nearest: bool,
        n_split_axes: int,
        n_threads: int,
    ) -> None: ...
    def distinct(self, wanted: Array | None) -> tuple[Array, Array, Array]: ...

class Queries:
    n_visits: int
    def __init__(
        self,
        points: PointTree,
        widths: Sequence[int],
        radii: Sequence[float],
        positions: Array,
        n_extras: int,
        spares_a_gap: bool,
    ) -> None: ...
    def tally(
        self, start: int, stop: int, tallies: Array, enemies_only: bool, by_class: Array | None
    ) -> None: ...
    def find_enemy(self, start: int, stop: int, counts: Array) -> None: ...
    def nearest(self, start: int, stop: int, distances: Array, enemies_only: bool) -> None: ...
    def nearest_with_each(
        self,
        start: int,
        stop: int,
        values: Array,
        kinds: Array,
        ceilings: Array,
        bounds: Array,
        n_tried: Array,
    ) -> None: ...
    def store(self, start: int, stop: int, receipts: Array) -> None: ...
    def starts(self, receipts: Array) -> Array: ...
    def write(
        self, start: int, stop: int, receipts: Array, starts: Array, target: Array
    ) -> None: ...

class Summation:
    def __init__(self, weights: Array, logs: Array | None, share: float) -> None: ...
    def add(self, tallies: Array, sums: Array, n_threads: int) -> None: ...

class Flips:
    n_pairs: int
    def __init__(
        self, queries: Queries, tallies: Array, greatest_gap: float, most_pairs: int
    ) -> None: ...
    def find(self, start: int, stop: int, enemies_only: bool) -> bool: ...
    def try_axes(
        self,
        values: Array,
        kinds: Array,
        axes: Array,
        summation: Summation,
        sums: Array,
        n_threads: int,
    ) -> None: ...
