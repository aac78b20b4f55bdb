from roughcore._common.types import Array
from roughcore._kernels.partition import Partition

def equal_frequency(values: Array, n_bins: int) -> list[Array]: ...
def minimum_description_length(
    values: Array, labels: Array, n_classes: int, n_threads: int
) -> list[Array]: ...
def chimerge(
    numbers: Array,
    classes: Array,
    n_classes: int,
    threshold: float,
    max_intervals: int,
    n_threads: int,
) -> list[Array]: ...

class DiscernibilitySweep:
    def __init__(
        self, values: Array, order: Array, partition: Partition, n_threads: int
    ) -> None: ...
    def make_best_cut(self) -> bool: ...
    def points(self) -> list[Array]: ...
