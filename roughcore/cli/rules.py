"""roughcore rules"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import roughcore as rc
from roughcore.cli.numeric_reducts import ONE_CLASS, table_title
from roughcore.cli.output import AsJson, Threads, note, print_json, say
from roughcore.cli.reducts import _symbolic
from roughcore.cli.table_options import Cutting, takes_table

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
    min_support: Annotated[
        int, typer.Option(min=1, metavar="N", help="Leave out rules that are right for fewer rows.")
    ] = 1,
    discretize: Annotated[
        Cutting, typer.Option(help="How to cut continuous columns.")
    ] = "equal_frequency",
    bins: Annotated[
        int | None, typer.Option(min=2, help="The most intervals for a column. By default, 8.")
    ] = None,
    top: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="How many to print, of those with the most support."),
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
    table = _symbolic(table, discretize, suitable_bins(discretize, bins), threads)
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
    if output:
        (found.to_csv if output.suffix.lower() == ".csv" else found.to_json)(output)
    if as_json:
        print_json(json.loads(found.to_json()))
        return
    say(table_title(table))
    if n_uncertain := int(rc.classical.boundary_region(table, n_threads=threads).sum()):
        say(f"Inconsistent: {n_uncertain:,} rows equal a row of another class")
    say(found.to_text(top))
    if len(found) > top and not output:
        note("raise --top, or write all the rules with --output")
