from roughcore._common.types import Array

class HittingSets:
    done: bool
    work: int
    def __init__(
        self,
        clauses: Array,
        tasks: Array,
        positions: Array,
        *,
        max_size: int,
        check_minimal: bool,
        encoding: object,
        n_threads: int,
    ) -> None: ...
    def advance(self) -> tuple[int, dict[int, Array]]: ...
