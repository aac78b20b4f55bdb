from collections.abc import Callable

from roughcore._common.types import Array
from roughcore._kernels.codes import CodeMatrix

class Conditions:
    def __init__(
        self, matrix: CodeMatrix, ordered: list[bool], n_rows: int, n_threads: int
    ) -> None: ...

def cover_classes(
    conditions: Conditions,
    labels: CodeMatrix,
    pure: Array | None,
    blocks: Array | None,
    lem2: bool,
    report: Callable[[int], object],
    n_threads: int,
) -> tuple[Array, Array]: ...
def vote(
    matrix: CodeMatrix,
    conditions: Array,
    starts: Array,
    labels: Array,
    weights: Array,
    prior: Array,
    start: int,
    stop: int,
    winners: Array,
    n_failed: Array,
    shares: Array | None,
    list_voters: bool,
    n_threads: int,
) -> Array: ...
