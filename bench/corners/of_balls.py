"""Granular balls."""

import numpy as np
from bench_balls import numpy_balls, numpy_positive_region
from scipy.spatial.distance import cdist

from corners.case import Case, on_table
from corners.inputs import SCALABLE
from roughcore import balls

SPLIT = {"NumPy": lambda d: numpy_balls(d.points, d.y, np.arange(len(d.y)))}

CASES = {
    "balls granular_balls": on_table(SCALABLE, balls.granular_balls, SPLIT),
    **{
        f"balls granular_balls {option}": on_table(
            SCALABLE, balls.granular_balls, **{option: value}
        )
        for option, value in [
            ("k", "classes"),
            ("min_radius", 0.05),
            ("min_size", 2),
            ("remove_overlaps", True),
        ]
    },
    "balls sample": on_table(SCALABLE, balls.sample),
    "balls nearest": Case(
        SCALABLE,
        lambda d: d.balls.nearest(d.table),
        {"SciPy": lambda d: (cdist(d.points, d.balls.centers) - d.balls.radii).argmin(axis=1)},
    ),
    "balls positive_region": on_table(
        SCALABLE, balls.positive_region, {"NumPy": lambda d: numpy_positive_region(d.points, d.y)}
    ),
    "balls dependency assigned": on_table(SCALABLE, balls.dependency, membership="assigned"),
    "balls upper_approximation": on_table(SCALABLE, balls.upper_approximation, concept=1),
    "balls granulation_reduct": Case(
        SCALABLE, lambda d: balls.granulation_reduct(d.table, d.halves)
    ),
    "balls inclusion_degree": Case(SCALABLE, lambda d: balls.inclusion_degree(d.table, d.halves)),
    "balls reduct": on_table(SCALABLE, balls.reduct),
}
