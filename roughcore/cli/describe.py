"""roughcore describe"""

from typing import TYPE_CHECKING

from roughcore.cli.flags import AsJson
from roughcore.cli.output import print_json, say
from roughcore.cli.table_options import takes_table

if TYPE_CHECKING:
    from roughcore.table import DecisionTable


@takes_table
def describe(table: "DecisionTable", *, as_json: AsJson = False) -> None:
    """Show how a file is understood: rows, kinds of column, missing cells and classes."""
    if not as_json:
        say("\n".join(table._summary()))
        return
    print_json(
        {
            "n_rows": table.n_rows,
            "attributes": table.attributes,
            "kinds": table.kinds,
            "continuous": table.continuous,
            "decision": table.decision,
            "classes": table.classes.tolist(),
            "notes": table.notes,
        }
    )
