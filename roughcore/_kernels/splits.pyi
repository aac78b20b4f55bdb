from roughcore._common.types import Array
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.partition import Partition

def score_splits(
    matrix: CodeMatrix, partition: Partition, attributes: Array, loss: int, n_threads: int
) -> Array: ...
