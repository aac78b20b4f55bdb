"""`roughcore.balls`, by its definitions."""

from roughcore.reference.balls.approximations import (
    boundary_region,
    dependency,
    granulation_reduct,
    inclusion_degree,
    lower_approximation,
    multigranulation_lower_approximation,
    multigranulation_positive_region,
    multigranulation_upper_approximation,
    positive_region,
    upper_approximation,
)
from roughcore.reference.balls.generation import granular_balls, reduct, sample

__all__ = [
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
