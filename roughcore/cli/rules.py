"""roughcore rules"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import roughcore as rc
from roughcore._common.writing import replacing
from roughcore.cli.cutting import Discretize, bins_flag, discretized
from roughcore.cli.flags import AsJson, Threads, count_flag
from roughcore.cli.output import note, say
from roughcore.cli.summaries import ONE_CLASS, say_title
from roughcore.cli.table_options import takes_table

if TYPE_CHECKING:
    from roughcore.table import DecisionTable

N_PRINTED = 50


@takes_table
def rules(
    table: "DecisionTable",
    *,
    method: Annotated[
        Literal["lem2", "reduct"], typer.Option(help="LEM2, or the shortened rows of a reduct.")
    ] = "lem2",
    kind: Annotated[
        Literal["possible", "certain"],
        typer.Option(help="Certain rules leave out the rows that equal a row of another class."),
    ] = "possible",
    ranges: Annotated[
        bool, typer.Option(help="Whether a condition may span several numbers or intervals.")
    ] = True,
    min_support: Annotated[int, count_flag("Leave out rules that are right for fewer rows.")] = 1,
    discretize: Discretize = "equal_frequency",
    bins: Annotated[int | None, bins_flag(8)] = None,
    top: Annotated[
        int, count_flag("How many to print, of those with the most support.", least=0)
    ] = N_PRINTED,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write all rules: .csv to read, or .json to load back."),
    ] = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Find IF-THEN rules that decide the class, with their support, confidence and coverage."""
    from roughcore.rules.induction import suitable_bins

    if output and output.suffix.lower() not in (".csv", ".json"):
        raise ValueError(f"--output must end in .csv or .json; got {output}")
    table = discretized(table, discretize, suitable_bins(discretize, bins), threads)
    found = rc.rules.induce(
        table,
        method=method,
        kind=kind,
        ranges=ranges,
        min_support=min_support,
        n_threads=threads,
        progress=True,
    )
    if len(table.classes) == 1:
        note(ONE_CLASS)
    document = found.to_json() if as_json else None
    if output and output.suffix.lower() == ".csv":
        found.to_csv(output)
    elif output:
        with replacing(output) as stream:
            stream.write(document or found.to_json())
    if document:
        print("".join(map(str.lstrip, document.split("\n"))))
        return
    say_title(table, int(rc.classical.boundary_region(table, n_threads=threads).sum()))
    say(found.to_text(top))
    if len(found) > top and not output:
        note("raise --top, or write all the rules with --output")
