from roughcore._common.types import Array

class CodeMatrix:
    def __init__(self, arrays: list[Array], n_levels: list[int], n_codes: list[int]) -> None: ...
