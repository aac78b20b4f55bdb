from typing import Literal, overload

from roughcore._common.types import Array
from roughcore._kernels.information import Margin

@overload
def summarize(
    first: Array, second: Array, with_logs: Literal[False], n_threads: int
) -> tuple[int, int, int]: ...
@overload
def summarize(
    first: Array, second: Array, with_logs: Literal[True], n_threads: int
) -> tuple[int, int, int, float, Margin, Margin]: ...
def summarize_pairs(
    labelings: list[Array], firsts: Array, seconds: Array, with_logs: bool, n_threads: int
) -> tuple[Array, Array]: ...
def small_integers(labels: Array) -> Array | None: ...
