"""Neighborhoods, crisp and fuzzy."""

from corners.case import on_table
from corners.inputs import TABLES, Data, inputs, only, tables
from roughcore import neighborhood


def shorter_tables(kind, times, rng):
    """For neighborhoods, whose pairs can grow with the square of the rows."""
    data = tables(kind, times, rng)
    n = len(data.y) // {"tiny": 1, "wide": 1, "1,000 classes": 2}.get(kind, 4)
    return Data(data.X[:n], data.y[:n])


SHORTER = inputs(shorter_tables, *TABLES)
SMALL_RADIUS = {"radius": 0.05}

CASES = {
    **{
        f"neighborhood {name}": on_table(SHORTER, getattr(neighborhood, name), **SMALL_RADIUS)
        for name in (
            "positive_region",
            "complementary_measures",
            "attribute_chain",
            "inner_significance",
            "fuzzy_dependency",
        )
    },
    "neighborhood attribute_chain wide radius": on_table(
        only(TABLES, "wide"), neighborhood.attribute_chain, radius=30
    ),
    "neighborhood radius_sweep": on_table(
        SHORTER, neighborhood.radius_sweep, radii=[0.01, 0.05], metric="euclidean"
    ),
    "neighborhood auto_radius": on_table(SHORTER, neighborhood.auto_radius, metric="chebyshev"),
    "neighborhood reduct": on_table(SHORTER, neighborhood.reduct),
    "neighborhood reduct precision": on_table(SHORTER, neighborhood.reduct, precision=0.8),
    **{
        f"neighborhood reduct {measure}": on_table(SHORTER, neighborhood.reduct, measure=measure)
        for measure in ("entropy", "complementary")
    },
    "neighborhood fuzzy_reduct": on_table(SHORTER, neighborhood.fuzzy_reduct),
}
