"""Classical approximations, reducts and ensembles."""

from corners.case import on_symbols
from corners.inputs import TABLES
from roughcore import classical

# The answer of an exact search grows exponentially with the attributes.
NARROW = {kind: make for kind, make in TABLES.items() if kind != "wide"}

CASES = {
    **{
        f"classical {name}": on_symbols(TABLES, getattr(classical, name))
        for name in (
            "positive_region",
            "blocks",
            "shannon_measures",
            "core",
            "greedy_reduct",
            "bireduct",
        )
    },
    "classical upper_approximation any": on_symbols(
        TABLES, classical.upper_approximation, concept=1, missing="any"
    ),
    "classical greedy_reduct distribution": on_symbols(
        TABLES, classical.greedy_reduct, measure="entropy", preserve="distribution"
    ),
    "classical greedy_reduct any": on_symbols(TABLES, classical.greedy_reduct, missing="any"),
    "classical all_reducts": on_symbols(NARROW, classical.all_reducts),
    "classical all_reducts any": on_symbols(
        NARROW, classical.all_reducts, missing="any", preserve="generalized_decision"
    ),
    "classical shortest_reducts": on_symbols(
        NARROW, classical.shortest_reducts, preserve="ordinary"
    ),
    "classical discernibility_clauses": on_symbols(NARROW, classical.discernibility_clauses),
    "classical bireduct_ensemble": on_symbols(TABLES, classical.bireduct_ensemble, n_members=20),
    "classical reduct_ensemble": on_symbols(TABLES, classical.reduct_ensemble, n_members=20),
}
