"""Neighborhood rough sets: approximations, measures and reducts of numeric tables, uncut."""

from roughcore.neighborhood.approximations import (
    boundary_region,
    dependency,
    lower_approximation,
    multigranulation_lower_approximation,
    multigranulation_positive_region,
    multigranulation_upper_approximation,
    positive_region,
    upper_approximation,
)
from roughcore.neighborhood.fuzzy import (
    fuzzy_dependency,
    fuzzy_lower_approximation,
    fuzzy_positive_region,
    fuzzy_upper_approximation,
)
from roughcore.neighborhood.fuzzy_reducts import fuzzy_reduct
from roughcore.neighborhood.granules import auto_radius, class_counts, neighborhoods
from roughcore.neighborhood.measures import (
    ComplementaryMeasures,
    ShannonMeasures,
    complementary_measures,
    inner_significance,
    outer_significance,
    shannon_measures,
)
from roughcore.neighborhood.profiles import Profile, attribute_chain, radius_sweep
from roughcore.neighborhood.reducts import reduct

__all__ = [
    "ComplementaryMeasures",
    "Profile",
    "ShannonMeasures",
    "attribute_chain",
    "auto_radius",
    "boundary_region",
    "class_counts",
    "complementary_measures",
    "dependency",
    "fuzzy_dependency",
    "fuzzy_lower_approximation",
    "fuzzy_positive_region",
    "fuzzy_reduct",
    "fuzzy_upper_approximation",
    "inner_significance",
    "lower_approximation",
    "multigranulation_lower_approximation",
    "multigranulation_positive_region",
    "multigranulation_upper_approximation",
    "neighborhoods",
    "outer_significance",
    "positive_region",
    "radius_sweep",
    "reduct",
    "shannon_measures",
    "upper_approximation",
]
