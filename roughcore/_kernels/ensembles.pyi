from roughcore._common.types import Array
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.partition import Partition

class MemberSearch:
    def __init__(
        self,
        matrix: CodeMatrix,
        conflicts: Partition,
        classes: Partition,
        *,
        loss: int,
        is_adjusted: bool,
        goal: float,
        tie: float,
        with_gains: bool,
        n_candidates: int,
        max_size: int,
        seed: int,
        n_threads: int,
    ) -> None: ...
    def run(self, start: int, stop: int, kept_rows: Array | None) -> Array: ...
