"""roughcore rank"""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import roughcore as rc
from roughcore._common.wording import counted
from roughcore.cli.output import AsJson, Threads, note, print_json, say
from roughcore.cli.reporting import Report, prepare_report
from roughcore.cli.spark_input import opened_on_spark
from roughcore.cli.table_options import Cutting, Opened, read, takes_table

if TYPE_CHECKING:
    from roughcore.ranking.placement import Table

Cutoff = Literal["permutation", "contrast", "fast", "two_means", "none"]
MAX_EDGES = 10_000


def _count(help: str) -> Any:
    return typer.Option(min=1, metavar="N", help=help)


def _open(file: str, flags: dict[str, Any], options: dict[str, Any], cleanup: ExitStack) -> Opened:
    """Checks the options before minutes of work, and turns the master into a session."""
    if options["method"] == "mcfs" and any(map(options.get, ("reducts", "discretize", "bins"))):
        raise ValueError("--reducts, --discretize and --bins go with --method random_reducts")
    if options["method"] != "mcfs" and (options["balance"] or options["graph"]):
        raise ValueError("--balance and --graph go with --method mcfs")
    if options["spark"] is None:
        return read(file, **flags)
    table, options["spark"] = cleanup.enter_context(opened_on_spark(options["spark"], file, flags))
    return table, None


@partial(takes_table, opener=_open)
def rank(
    table: "Table",
    *,
    method: Annotated[
        Literal["mcfs", "random_reducts"], typer.Option(help="How to rank.")
    ] = "mcfs",
    cutoff: Annotated[Cutoff, typer.Option(help="How to select; none only ranks.")] = "permutation",
    subsets: Annotated[int | None, _count("How many random subsets.")] = None,
    subset_size: Annotated[int | None, _count("The attributes in a subset.")] = None,
    rows: Annotated[int | None, _count("The most rows in a subtable.")] = None,
    permutations: Annotated[int | None, _count("For the permutation cutoff.")] = None,
    repeats: Annotated[int, _count("For the fast cutoff.")] = 1,
    alpha: Annotated[float, typer.Option(help="The level of that test.")] = 0.05,
    balance: Annotated[
        bool, typer.Option("--balance", help="MCFS: draw each class equally.")
    ] = False,
    reducts: Annotated[
        Literal["johnson", "all"] | None,
        typer.Option(help="Random Reducts: which, of each subtable."),
    ] = None,
    discretize: Annotated[
        Cutting | None, typer.Option(help="Random Reducts: how to cut numbers.")
    ] = None,
    bins: Annotated[int | None, _count("Random Reducts: the most intervals for a column.")] = None,
    top: Annotated[
        int | None, _count("How many to print. By default, 20 and the selected.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the whole ranking as CSV.")
    ] = None,
    graph: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="MCFS: write the interdependencies as GraphML."),
    ] = None,
    report: Report = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")] = 0,
    threads: Threads = None,
    spark: Annotated[
        str | None,
        typer.Option(
            metavar="MASTER",
            help="Run on Spark: 'local[*]', spark://HOST:7077, yarn; auto under spark-submit. "
            "FILE may then be a folder or a URL.",
        ),
    ] = None,
    as_json: AsJson = False,
    context: typer.Context,
) -> None:
    """Rank the attributes, even tens of thousands, and select those that beat chance."""
    origin = prepare_report(context)
    of_reducts = {"reducts": reducts, "discretization": discretize, "n_bins": bins}
    own: dict[str, Any] = {name: value for name, value in of_reducts.items() if value is not None}
    if method != "mcfs" and table.continuous:
        how = (discretize or "equal_frequency").replace("_", " ")
        note(f"discretizing {counted(len(table.continuous), 'continuous column')} by {how}")

    ranking = getattr(rc.ranking, method)(
        table,
        n_subsets=subsets,
        subset_size=subset_size,
        n_rows=rows,
        cutoff=None if cutoff == "none" else cutoff,
        n_permutations=permutations,
        alpha=alpha,
        repeats=repeats,
        random_state=seed,
        n_threads=threads,
        progress=True,
        spark=spark,
        **({"balance": balance} if method == "mcfs" else own),
    )
    selected = None if cutoff == "none" else ranking.selected
    if output:
        ranking.to_csv(output)
    if graph:
        ranking.interdependencies.to_graphml(graph, selected or ranking.order[:100], top=MAX_EDGES)
    if report:
        local = table if isinstance(table, rc.DecisionTable) else None
        rc.plot.report_ranking(ranking, report, table=local, origin=origin)
    if as_json:
        rows_of_frame = (
            ranking.to_frame().reset_index().head(top or table.n_attributes).to_dict("records")
        )
        facts = {"method": method, "selected": selected, "reason": ranking.reason}
        print_json(facts | {"parameters": ranking.parameters, "ranking": rows_of_frame})
    else:
        say("\n".join(ranking._summary(top)))
