from collections.abc import Sequence

from roughcore._common.types import Array
from roughcore._kernels.sampling import Sampler

ONE: int

class Forest:
    def __init__(
        self, attributes: Sequence[tuple[object, ...]], most_rows: int, n_threads: int
    ) -> None: ...
    def run(
        self,
        sampler: Sampler,
        labels: Array,
        n_classes: int,
        start: int,
        stop: int,
        n_trees: int,
        accuracy_power: float,
        size_power: float,
        by_ratio: bool,
        detailed: bool,
    ) -> tuple[Array, Array, Array]: ...
    def one_tree(
        self, labels: Array, n_classes: int, attributes: Array, train: Array, test: Array
    ) -> tuple[list[tuple[int, float, float, int]], list[int]]: ...
