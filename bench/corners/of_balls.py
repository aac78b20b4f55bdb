"""Granular balls."""

import functools

import numpy as np
import pandas as pd
from bench_balls import numpy_balls, numpy_positive_region
from scipy.spatial.distance import cdist

from corners.case import Case, on_table
from corners.inputs import TABLES, only
from roughcore import balls

WITHOUT_NAMES = only(TABLES, *(kind for kind in TABLES if "symbols" not in kind))


@functools.cache
def points(data):
    """Scaled, or one-hot, and not timed."""
    if isinstance(data.X, pd.DataFrame):
        raise ValueError("too many levels")
    return pd.get_dummies(data.frame).to_numpy(float) if data.X.dtype == object else data.points


def numpy_nearest(data):
    """In slabs, which is quicker than one matrix."""
    X, found = points(data), data.balls
    slabs = [X[start : start + 256] for start in range(0, len(X), 256)]
    return np.concatenate([(cdist(s, found.centers) - found.radii).argmin(axis=1) for s in slabs])


def cells_tried(data, **options):
    """Each attribute that the search adds is one more in all later trials."""
    added = [0]

    def note(stage, done, _):
        added.extend([done] * (stage == "attributes added"))

    balls.reduct(data.table, progress=note, **options)
    return len(data.y) * sum((n + 1) * (data.X.shape[1] - n) for n in range(added[-1]))


def searching(kinds, **options):
    return on_table(kinds, balls.reduct, job=functools.partial(cells_tried, **options), **options)


def over_halves(function, *arguments, **options):
    return Case(WITHOUT_NAMES, lambda d: function(d.table, *arguments, d.halves, **options))


SPLIT = {"NumPy": lambda d: numpy_balls(points(d), d.y, np.arange(len(d.y)))}
REGION = {"NumPy": lambda d: numpy_positive_region(points(d), d.y)}

CASES = {
    "balls granular_balls": on_table(TABLES, balls.granular_balls, SPLIT),
    **{
        f"balls granular_balls {option}": on_table(
            WITHOUT_NAMES, balls.granular_balls, **{option: value}
        )
        for option, value in [
            ("k", "classes"),
            ("min_radius", 0.05),
            ("min_size", 2),
            ("purity", 0.8),
            ("remove_overlaps", True),
            ("scale", False),
        ]
    },
    "balls sample": on_table(TABLES, balls.sample),
    # Also `predict`.
    "balls nearest": Case(TABLES, lambda d: d.balls.nearest(d.table), {"SciPy": numpy_nearest}),
    "balls to_frame": Case(WITHOUT_NAMES, lambda d: d.balls.to_frame()),
    # Also `boundary_region` and `dependency`.
    "balls positive_region": on_table(TABLES, balls.positive_region, REGION),
    "balls positive_region purity": on_table(WITHOUT_NAMES, balls.positive_region, purity=0.8),
    "balls positive_region radius": on_table(
        WITHOUT_NAMES, balls.positive_region, radius="max", stop_at_pure=True
    ),
    "balls dependency assigned": on_table(WITHOUT_NAMES, balls.dependency, membership="assigned"),
    # Also `lower_approximation`, here and over several granulations.
    "balls upper_approximation": on_table(WITHOUT_NAMES, balls.upper_approximation, concept=1),
    "balls multigranulation_upper_approximation": over_halves(
        balls.multigranulation_upper_approximation, 1, strategy="pessimistic"
    ),
    "balls multigranulation_positive_region": over_halves(balls.multigranulation_positive_region),
    "balls granulation_reduct": over_halves(balls.granulation_reduct),
    "balls inclusion_degree": over_halves(balls.inclusion_degree),
    "balls reduct": searching(TABLES),
    "balls reduct purity": searching(WITHOUT_NAMES, purity=0.8, scale=False),
    "balls reduct remove_overlaps": searching(WITHOUT_NAMES, purity=0.9, remove_overlaps=True),
}
