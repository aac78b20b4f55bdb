"""Comparing partitions: exact pair counts, and the indices built on them and on information."""

from roughcore.partitions.formulas import PairCounts
from roughcore.partitions.indices import (
    Scores,
    adjusted_mutual_info_score,
    adjusted_rand_score,
    fowlkes_mallows_score,
    jaccard_index,
    mutual_info_score,
    normalized_mutual_info_score,
    pair_confusion_matrix,
    pair_counts,
    rand_distance,
    rand_score,
    scores,
    symmetric_difference_distance,
    variation_of_information,
    wallace_index,
)
from roughcore.partitions.matrix import score_matrix
from roughcore.partitions.sampling import RandEstimate, sampled_rand_score

__all__ = [
    "PairCounts",
    "RandEstimate",
    "Scores",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "fowlkes_mallows_score",
    "jaccard_index",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "pair_counts",
    "rand_distance",
    "rand_score",
    "sampled_rand_score",
    "score_matrix",
    "scores",
    "symmetric_difference_distance",
    "variation_of_information",
    "wallace_index",
]
