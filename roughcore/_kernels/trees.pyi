from roughcore._common.types import Array

class Shape:
    children: Array
    sizes: Array
    starts: Array
    def __init__(self, children: Array) -> None: ...
    def gaps(self, starts: Array) -> Array: ...

def layer_sums(
    first: Shape, second: Shape, matchings: Array, merges: Array, overlap: int, n_threads: int
) -> Array: ...
def join_products(
    first: Shape,
    first_weights: Array,
    second: Shape,
    second_weights: Array,
    matchings: Array,
    n_threads: int,
) -> Array: ...
def shared_clusters(
    first: Shape,
    first_counted: Array,
    second: Shape,
    second_counted: Array,
    matchings: Array,
    n_threads: int,
) -> Array: ...
def settle_flips(
    first: Shape,
    second: Shape,
    twins: Array,
    flips: Array,
    power: float,
    polish_only: bool,
    n_threads: int,
) -> Array: ...

class BestMatching:
    def __init__(self, first: Shape, second: Shape, matching: Array, overlap: int) -> None: ...
    def totals_after(self, merges: Array) -> Array: ...
