"""Discretizing in a command: its flags, and the note that tells of it."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import roughcore as rc
from roughcore._common.wording import counted, listed
from roughcore.cli.flags import count_flag
from roughcore.cli.output import note

if TYPE_CHECKING:
    from roughcore.ranking.placement import Table
    from roughcore.table import DecisionTable

Discretize = Annotated[
    Literal["equal_frequency", "equal_width", "mdl", "chimerge", "max_discernibility"],
    typer.Option(help="How to cut continuous columns."),
]


def bins_flag(default: int) -> Any:
    return count_flag(f"The most intervals for a column. By default, {default}.", least=2)


def discretized(
    table: "DecisionTable", method: str, bins: int | None, threads: int | None
) -> "DecisionTable":
    if not table.continuous:
        return table
    cut = rc.discretize(table, method=method, n_bins=bins, n_threads=threads, progress=True)
    most = max(len(points) for points in (cut.cuts or {}).values()) + 1
    note(
        f"discretized {_columns_by(table, method)} "
        f"into at most {counted(most, 'interval')}: {listed(table.continuous, 5, str)}"
    )
    return cut


def note_discretizing(table: "Table", method: str) -> None:
    """For a method that makes its own cuts."""
    if table.continuous:
        note(f"discretizing {_columns_by(table, method)}")


def _columns_by(table: "Table", method: str) -> str:
    return f"{counted(len(table.continuous), 'continuous column')} by {method.replace('_', ' ')}"
