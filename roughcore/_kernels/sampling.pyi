from roughcore._common.types import Array

class Sampler:
    most_rows: int
    n_threads: int
    def __init__(
        self,
        *,
        seed: int,
        n_attributes: int,
        subset_size: int,
        rows: Array,
        unit_starts: Array,
        strata: Array,
        n_drawn: int,
        balanced: bool,
        rows_per_unit: int,
        train_percent: int,
        n_threads: int,
    ) -> None: ...
    def subtables(self, index: int, count: int) -> list[tuple[list[int], list[int], list[int]]]: ...

def shuffle_down(cards: Array, last: int, words: Array) -> int: ...
