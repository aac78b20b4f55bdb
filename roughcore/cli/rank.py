"""roughcore rank"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import roughcore as rc
from roughcore._common.wording import counted
from roughcore.cli.output import AsJson, Threads, note, print_json, say
from roughcore.cli.table_options import Cutting, takes_table

if TYPE_CHECKING:
    from roughcore.table import DecisionTable

Cutoff = Literal["permutation", "contrast", "fast", "two_means", "none"]
MAX_EDGES = 10_000


def _count(help: str) -> Any:
    return typer.Option(min=1, metavar="N", help=help)


@takes_table
def rank(
    table: "DecisionTable",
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
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")] = 0,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Rank the attributes, even tens of thousands, and select those that beat chance."""
    of_reducts = {"reducts": reducts, "discretization": discretize, "n_bins": bins}
    own: dict[str, Any] = {name: value for name, value in of_reducts.items() if value is not None}
    if method == "mcfs" and own:
        raise ValueError("--reducts, --discretize and --bins go with --method random_reducts")
    if method != "mcfs" and (balance or graph):
        raise ValueError("--balance and --graph go with --method mcfs")
    for path in filter(None, (output, graph)):  # before minutes of work
        folder = path.expanduser().absolute().parent
        if path.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise ValueError(f"cannot write to {path}")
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
        **({"balance": balance} if method == "mcfs" else own),
    )
    selected = None if cutoff == "none" else ranking.selected
    if output:
        ranking.to_csv(output)
    if graph:
        ranking.interdependencies.to_graphml(graph, selected or ranking.order[:100], top=MAX_EDGES)
    if as_json:
        rows_of_frame = (
            ranking.to_frame().reset_index().head(top or table.n_attributes).to_dict("records")
        )
        facts = {"method": method, "selected": selected, "reason": ranking.reason}
        print_json(facts | {"parameters": ranking.parameters, "ranking": rows_of_frame})
    else:
        say("\n".join(ranking._summary(top)))
