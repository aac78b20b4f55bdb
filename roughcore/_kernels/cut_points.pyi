from roughcore._common.types import Array
from roughcore._kernels.partition import Partition

def equal_frequency(values: Array, n_bins: int) -> list[Array]: ...
def minimum_description_length(
    values: Array, labels: Array, n_classes: int, n_threads: int
) -> list[Array]: ...
def chimerge(
    values: Array,
    labels: Array,
    n_classes: int,
    threshold: float,
    max_intervals: int,
    n_threads: int,
) -> list[Array]: ...

class DiscernibilitySweep:
    def __init__(self, values: Array, order: Array, n_threads: int) -> None: ...
    def best_cut(self, partition: Partition, cell_starts: Array) -> tuple[int, float] | None: ...
