"""scikit-learn estimators. They take frames with text, categoricals and missing values as they are.

Each has the options of its function, and `nominal`, `numeric` and `ignore` as in `DecisionTable`.
A selector's or classifier's `fit` also takes `groups`, which marks replicates of one subject.
"""

from roughcore.estimators.classifiers import GranularBallClassifier, RuleClassifier
from roughcore.estimators.discretizer import Discretizer
from roughcore.estimators.selectors import (
    AutoSelector,
    EnsembleSelector,
    FuzzyRoughSelector,
    GranularBallSelector,
    MCFSSelector,
    NeighborhoodSelector,
    RandomReductsSelector,
    ReductSelector,
)

__all__ = [
    "AutoSelector",
    "Discretizer",
    "EnsembleSelector",
    "FuzzyRoughSelector",
    "GranularBallClassifier",
    "GranularBallSelector",
    "MCFSSelector",
    "NeighborhoodSelector",
    "RandomReductsSelector",
    "ReductSelector",
    "RuleClassifier",
]
