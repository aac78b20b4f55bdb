"""Classical rough sets: approximations, measures, discernibility and reducts of symbolic tables."""

from roughcore.classical.approximations import (
    blocks,
    boundary_region,
    dependency,
    lower_approximation,
    positive_region,
    upper_approximation,
)
from roughcore.classical.attribute_sets import AttributeSets, Reducts
from roughcore.classical.bireducts import Bireduct, bireduct, is_bireduct
from roughcore.classical.discernibility import (
    DiscernibilityMatrix,
    discernibility_clauses,
    discernibility_matrix,
)
from roughcore.classical.ensembles import Ensemble, bireduct_ensemble, reduct_ensemble
from roughcore.classical.exact import (
    TooManyReductsError,
    all_reducts,
    core,
    count_reducts,
    iter_reducts,
    shortest_reducts,
)
from roughcore.classical.greedy import greedy_reduct, is_reduct
from roughcore.classical.measures import (
    Measures,
    complementary_measures,
    gini_measures,
    shannon_measures,
)
from roughcore.classical.multigranulation import (
    multigranulation_lower_approximation,
    multigranulation_positive_region,
    multigranulation_upper_approximation,
)

__all__ = [
    "AttributeSets",
    "Bireduct",
    "DiscernibilityMatrix",
    "Ensemble",
    "Measures",
    "Reducts",
    "TooManyReductsError",
    "all_reducts",
    "bireduct",
    "bireduct_ensemble",
    "blocks",
    "boundary_region",
    "complementary_measures",
    "core",
    "count_reducts",
    "dependency",
    "discernibility_clauses",
    "discernibility_matrix",
    "gini_measures",
    "greedy_reduct",
    "is_bireduct",
    "is_reduct",
    "iter_reducts",
    "lower_approximation",
    "multigranulation_lower_approximation",
    "multigranulation_positive_region",
    "multigranulation_upper_approximation",
    "positive_region",
    "reduct_ensemble",
    "shannon_measures",
    "shortest_reducts",
    "upper_approximation",
]
