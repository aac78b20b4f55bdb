"""The options that every function on balls takes."""

import math
from typing import NamedTuple, TypedDict

from roughcore._common.arguments import check_choice, check_count, check_flag, check_number
from roughcore.table.decision_table import DecisionTable, check_table

LARGEST_AUTO_SIZE = 16
"""Balls that are split down to fewer objects come out pure by chance."""


class Splitting(TypedDict, total=False):
    """The rarer options, which `granular_balls` describes."""

    k: int | str
    radius: str
    min_radius: float
    max_iter: int
    remove_overlaps: bool


class Settings(NamedTuple):
    purity: float
    min_size: int
    scale: bool
    k: int | str = 2
    radius: str = "mean"
    min_radius: float = 0.0
    max_iter: int = 10
    remove_overlaps: bool = False


def check_settings(
    table: DecisionTable, purity: float, min_size: int | str, scale: bool, splitting: Splitting
) -> Settings:
    check_table(table)
    if unknown := sorted(splitting.keys() - Settings._field_defaults.keys()):
        raise TypeError(
            f"unexpected keyword argument {unknown[0]!r}; the further options of splitting are "
            + ", ".join(Settings._field_defaults)
        )
    if isinstance(min_size, str) and min_size == "auto":
        min_size = min(max(math.isqrt(table.n_rows), 2), LARGEST_AUTO_SIZE)
    given = Settings(
        check_number("purity", purity, most=1),
        check_count("min_size", min_size, least=1),
        check_flag("scale", scale),
        **splitting,
    )
    if given.k not in (2, "classes"):
        raise ValueError(f"k must be 2 or 'classes'; got {given.k!r}")
    check_choice("radius", given.radius, ("mean", "max"))
    return given._replace(
        min_radius=check_number("min_radius", given.min_radius),
        max_iter=check_count("max_iter", given.max_iter, least=1),
        remove_overlaps=check_flag("remove_overlaps", given.remove_overlaps),
    )
