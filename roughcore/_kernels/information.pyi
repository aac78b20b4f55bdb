from roughcore._common.types import Array

INDICES: tuple[str, ...]
AVERAGES: tuple[str, ...]

class Margin:
    n_clusters: int
    def __init__(self, sizes: Array) -> None: ...
    def pairs(self) -> int: ...
    def k_log_k(self) -> float: ...

def information(
    index: str,
    average: str,
    first: Margin,
    second: Margin,
    k_log_k: float,
    n_nested: int,
    n_threads: int,
) -> float: ...
def information_of_pairs(
    index: str,
    average: str,
    margins: list[Margin],
    firsts: Array,
    seconds: Array,
    k_log_k: Array,
    n_nested: Array,
    n_threads: int,
) -> Array: ...
