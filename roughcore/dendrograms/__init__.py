"""Comparing dendrograms: layer by layer, as wholes, and against chance."""

from roughcore.dendrograms.comparison import TreeComparison, compare
from roughcore.dendrograms.dendrogram import Dendrogram
from roughcore.dendrograms.distribution import (
    DistanceDistribution,
    distance_distribution,
    quantile_table,
)
from roughcore.dendrograms.layers import LayerScores, layer_scores, layer_similarity
from roughcore.dendrograms.significance import PermutationTest, permutation_test
from roughcore.dendrograms.statistics import bakers_gamma, cophenetic_correlation, robinson_foulds
from roughcore.dendrograms.subsets import SubsetComparison, compare_subset
from roughcore.dendrograms.tangles import entanglement, untangle

__all__ = [
    "Dendrogram",
    "DistanceDistribution",
    "LayerScores",
    "PermutationTest",
    "SubsetComparison",
    "TreeComparison",
    "bakers_gamma",
    "compare",
    "compare_subset",
    "cophenetic_correlation",
    "distance_distribution",
    "entanglement",
    "layer_scores",
    "layer_similarity",
    "permutation_test",
    "quantile_table",
    "robinson_foulds",
    "untangle",
]
