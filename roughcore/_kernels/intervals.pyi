from roughcore._common.types import Array, Mask

def assign_intervals(
    columns: list[Array], cuts: list[Array], n_threads: int
) -> tuple[list[Array], Mask, Mask]: ...
