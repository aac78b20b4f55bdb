"""What the commands for reducts and rules say of the table itself."""

from typing import TYPE_CHECKING, Any

from roughcore._common.wording import counted
from roughcore.cli.output import names, say

if TYPE_CHECKING:
    from roughcore.table import DecisionTable

ONE_CLASS = "all rows have the same class, so no attribute is needed"


def table_facts(table: "DecisionTable", method: str) -> dict[str, Any]:
    return {
        "n_rows": table.n_rows,
        "n_attributes": table.n_attributes,
        "decision": table.decision,
        "method": method,
    }


def say_title(table: "DecisionTable", n_inconsistent: int = 0) -> None:
    say(
        f"{counted(table.n_rows, 'row')}, {counted(table.n_attributes, 'attribute')}, "
        f"{counted(len(table.classes), 'class', 'classes')} in {names([table.decision])}"
    )
    if n_inconsistent:
        say(f"Inconsistent: {n_inconsistent:,} rows equal a row of another class")
