"""`roughcore.neighborhood`, by its definitions."""

from roughcore.reference.neighborhood.approximations import (
    boundary_region,
    dependency,
    lower_approximation,
    multigranulation_lower_approximation,
    multigranulation_positive_region,
    multigranulation_upper_approximation,
    positive_region,
    upper_approximation,
)
from roughcore.reference.neighborhood.fuzzy import (
    fuzzy_dependency,
    fuzzy_lower_approximation,
    fuzzy_positive_region,
    fuzzy_reduct,
    fuzzy_upper_approximation,
)
from roughcore.reference.neighborhood.granules import auto_radius, class_counts, neighborhoods
from roughcore.reference.neighborhood.measures import (
    attribute_chain,
    complementary_measures,
    inner_significance,
    outer_significance,
    radius_sweep,
    shannon_measures,
)
from roughcore.reference.neighborhood.reducts import reduct

__all__ = [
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
