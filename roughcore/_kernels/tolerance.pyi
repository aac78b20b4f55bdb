from roughcore._common.types import Array
from roughcore._kernels.codes import CodeMatrix

class ToleranceWalk:
    def __init__(
        self,
        matrix: CodeMatrix,
        attributes: Array,
        order: Array,
        kinds: Array,
        labels: Array,
        n_threads: int,
    ) -> None: ...
    def labels_met(self, n_labels: int) -> tuple[Array, Array]: ...
    def score(self, candidates: Array, loss: int, allowed: Array, unavoidable: Array) -> Array: ...
