"""The definitions in plain Python: slow, obvious, and sharing no algorithm with the fast path.

Functions have the fast path's names and arguments, so either can be checked against the other:
``reference.classical.core(table) == classical.core(table)``. Options that only affect speed or
progress are accepted and ignored.
"""

from roughcore.reference import (
    balls,
    classical,
    dendrograms,
    neighborhood,
    partitions,
    ranking,
    rules,
)
from roughcore.reference.discretization import discretize

__all__ = [
    "balls",
    "classical",
    "dendrograms",
    "discretize",
    "neighborhood",
    "partitions",
    "ranking",
    "rules",
]
