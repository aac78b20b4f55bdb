from roughcore._common.types import Array

UNIT: int
MOST_AXES: int

def hold_votes(
    cells: Array,
    nominal: Array,
    labels: Array,
    class_starts: Array,
    units: Array,
    weights: Array,
    n_neighbors: int,
    shared_axes: Array,
    axes: Array,
    stops: Array,
    cumulative: bool,
    queries: Array,
    n_threads: int,
) -> Array: ...
