"""Granular balls, and the rough sets that are built on them."""

from roughcore.balls.approximations import (
    boundary_region,
    dependency,
    lower_approximation,
    positive_region,
    upper_approximation,
)
from roughcore.balls.generation import GranularBalls, granular_balls, sample
from roughcore.balls.multigranulation import (
    granulation_reduct,
    inclusion_degree,
    multigranulation_lower_approximation,
    multigranulation_positive_region,
    multigranulation_upper_approximation,
)
from roughcore.balls.reducts import reduct

__all__ = [
    "GranularBalls",
    "boundary_region",
    "dependency",
    "granular_balls",
    "granulation_reduct",
    "inclusion_degree",
    "lower_approximation",
    "multigranulation_lower_approximation",
    "multigranulation_positive_region",
    "multigranulation_upper_approximation",
    "positive_region",
    "reduct",
    "sample",
    "upper_approximation",
]
