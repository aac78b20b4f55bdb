"""roughcore select"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import roughcore as rc
from roughcore._common.wording import counted
from roughcore.cli.output import AsJson, Threads, note, print_json, say
from roughcore.cli.reporting import Report, prepare_report
from roughcore.cli.table_options import takes_table

if TYPE_CHECKING:
    from roughcore.selection import CheckedSelection
    from roughcore.table import DecisionTable
    from roughcore.table.files.original import Original

Method = Literal["auto", "classical", "neighborhood", "balls", "fuzzy", "mcfs", "random_reducts"]
MOST_NAMES = 200


@takes_table
def select(
    table: "DecisionTable",
    *,
    original: "Original",
    method: Annotated[Method, typer.Option(help="By default, chosen from the table.")] = "auto",
    tune: Annotated[
        bool, typer.Option(help="Fit the method's answer to what classifies left-out rows.")
    ] = True,
    check: Annotated[bool, typer.Option(help="Cross-validate the whole selection.")] = True,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="For the checks.")] = 5,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write the reduced table: .csv, .tsv, or .parquet from Parquet."
        ),
    ] = None,
    report: Report = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")] = 0,
    threads: Threads = None,
    as_json: AsJson = False,
    context: typer.Context,
) -> None:
    """Which attributes matter? Choose a method that suits the table, and check its answer."""
    origin = prepare_report(context)
    if output:
        original.check_format(output)
    if method == "classical" and table.continuous:
        note(
            f"discretizing {counted(len(table.continuous), 'continuous column')} by equal frequency"
        )
    selection = rc.select(
        table,
        method=method,
        tune=tune,
        check=check,
        n_folds=folds,
        random_state=seed,
        n_threads=threads,
        progress=True,
    )
    if output:
        original.write(selection.selected, output)
        if not selection:
            note(f"nothing is selected, so {output} has no attributes")
    if report:
        rc.plot.report_selection(selection, report, table=table, origin=origin)
    if as_json:
        print_json(_facts(selection))
    else:
        say("\n".join(selection._summary(MOST_NAMES)))


def _facts(selection: "CheckedSelection") -> dict[str, Any]:
    checks, trees = selection.checks, selection.structure
    reported = (
        "has_signal",
        "accuracy",
        "accuracy_of_all",
        "accuracy_of_random",
        "chance",
        "signal_threshold",
        "stability",
        "fold_selections",
        "n_rows",
        "n_classes",
    )
    return {
        "selected": selection.selected,
        "method": selection.method,
        "reason": selection.reason,
        "proposed": selection.proposed,
        "warnings": selection.warnings,
        "checks": checks and {name: getattr(checks, name) for name in reported},
        "dendrogram": trees
        and {
            "similarity": trees.similarity,
            "similarity_of_random": float(trees.against_random_subsets.null_distribution.mean()),
            "n_rows": len(trees.rows),
        },
        "parameters": selection.parameters,
    }
