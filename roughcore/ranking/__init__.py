"""Monte Carlo rankings of thousands of attributes, and cutoffs for them."""

from roughcore.ranking.cutoffs import fast_cutoff, two_means_cutoff
from roughcore.ranking.graph import Interdependencies
from roughcore.ranking.reducts import random_reducts
from roughcore.ranking.result import Ranking
from roughcore.ranking.spark import SparkTable, read_spark_table
from roughcore.ranking.trees import mcfs

__all__ = [
    "Interdependencies",
    "Ranking",
    "SparkTable",
    "fast_cutoff",
    "mcfs",
    "random_reducts",
    "read_spark_table",
    "two_means_cutoff",
]
