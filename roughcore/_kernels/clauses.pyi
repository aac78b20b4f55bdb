from roughcore._common.types import Array
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.partition import Partition

class SubsetIndex:
    def __init__(self, clauses: Array, effort: int) -> None: ...
    def sifted(self, clauses: Array) -> Array: ...
    def minimal(self, start: int, stop: int, n_threads: int) -> Array: ...

class PairScanner:
    pairs_before: Array
    def __init__(
        self,
        matrix: CodeMatrix,
        partition: Partition,
        attributes: Array,
        allowed: Array | None,
        n_threads: int,
    ) -> None: ...
    def scan(
        self, start: int, stop: int, known: SubsetIndex, n_threads: int
    ) -> tuple[Array, Array]: ...

def clauses_of(matrix: CodeMatrix, row_pairs: Array, tolerant: bool, n_threads: int) -> Array: ...
