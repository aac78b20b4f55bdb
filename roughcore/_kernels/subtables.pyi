from roughcore._common.types import Array
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.sampling import Sampler

def count_reducts(
    matrix: CodeMatrix, sampler: Sampler, labels: Array, n_classes: int, start: int, stop: int
) -> Array: ...
