from collections.abc import Callable

from roughcore._common.types import Array
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.partition import Partition

class Conditions:
    def __init__(
        self, matrix: CodeMatrix, ordered: list[bool], n_rows: int, n_threads: int
    ) -> None: ...

def cover_classes(
    conditions: Conditions,
    labels: CodeMatrix,
    mixed: Partition,
    is_upper: bool,
    order: Array | None,
    report: Callable[[int], object],
    n_threads: int,
) -> tuple[Array, Array]: ...
def vote(
    ballot: object,
    matrix: CodeMatrix,
    most_failed: int,
    start: int,
    stop: int,
    winners: Array,
    n_failed: Array,
    shares: Array | None,
    list_voters: bool,
    n_threads: int,
) -> Array: ...
