"""Which attributes of a table matter? Start with `read_table` or `DecisionTable`."""

from importlib import import_module
from typing import TYPE_CHECKING

from roughcore import _kernels  # noqa: F401  (says how to build an unbuilt checkout)

__version__ = "0.3.0"

if TYPE_CHECKING:
    from roughcore import (
        balls,
        classical,
        dendrograms,
        estimators,
        neighborhood,
        partitions,
        plot,
        ranking,
        reference,
        rules,
        selection,
    )
    from roughcore._common.config import show_config
    from roughcore._common.selection import Selection
    from roughcore.classical import Reducts
    from roughcore.ranking import Ranking
    from roughcore.rules import RuleSet
    from roughcore.selection import CheckedSelection, select
    from roughcore.table import Cuts, DecisionTable, discretize, read_table

__all__ = [
    "CheckedSelection",
    "Cuts",
    "DecisionTable",
    "Ranking",
    "Reducts",
    "RuleSet",
    "Selection",
    "balls",
    "classical",
    "dendrograms",
    "discretize",
    "estimators",
    "neighborhood",
    "partitions",
    "plot",
    "ranking",
    "read_table",
    "reference",
    "rules",
    "select",
    "selection",
    "show_config",
]

# Everything loads on first use. A name that is not listed here is a subpackage.
_HOMES = {
    "CheckedSelection": "selection",
    "Cuts": "table",
    "DecisionTable": "table",
    "Ranking": "ranking",
    "Reducts": "classical",
    "RuleSet": "rules",
    "Selection": "_common.selection",
    "discretize": "table",
    "read_table": "table",
    "select": "selection",
    "show_config": "_common.config",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:  # so that type checkers still catch a misspelled name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'roughcore' has no attribute {name!r}")
        module = import_module(f"roughcore.{_HOMES.get(name, name)}")
        globals()[name] = getattr(module, name) if name in _HOMES else module
        return globals()[name]
