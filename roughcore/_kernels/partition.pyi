from collections.abc import Sequence

from roughcore._common.types import Array
from roughcore._kernels.codes import CodeMatrix

class Partition:
    n_rows: int
    n_blocks: int
    rows: Array
    labels: Array
    starts: Array
    @staticmethod
    def whole(rows: Array, labels: Array) -> Partition: ...
    def partners(self) -> Array: ...
    def count_conflicts(self) -> int: ...
    def refine(
        self, matrix: CodeMatrix, attributes: Sequence[int], n_threads: int
    ) -> Partition: ...
    def cover(self, matrix: CodeMatrix, attribute: int, most_rows: int) -> Partition: ...
    def distinct(
        self, matrix: CodeMatrix, attributes: Sequence[int], n_threads: int
    ) -> Partition: ...
