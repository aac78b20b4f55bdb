"""roughcore reducts: its flags, and which of them go together."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from roughcore.cli.classical_reducts import list_reducts, one_bireduct, one_reduct
from roughcore.cli.cutting import Discretize, bins_flag, discretized
from roughcore.cli.flags import AsJson, Seed, Threads, count_flag, refuse_flags_of_other_methods
from roughcore.cli.numeric_reducts import ball_reduct, fuzzy_reduct, neighborhood_reduct
from roughcore.cli.table_options import takes_table

if TYPE_CHECKING:
    from roughcore.table import DecisionTable

Measure = Literal["gini", "entropy", "dependency", "johnson", "complementary"]
Method = Literal["classical", "neighborhood", "fuzzy", "balls"]
Metric = Literal["manhattan", "euclidean", "chebyshev"]
Preserve = Literal["positive_region", "generalized_decision", "distribution", "ordinary"]

CLASSICAL_ONLY = (
    "find_all shortest count bireduct seed max_size limit preserve missing discretize bins"
)
OPTIONS_OF = {
    "classical": ["measure", "epsilon", *CLASSICAL_ONLY.split()],
    "neighborhood": ["measure", "radius", "precision", "metric", "scale"],
    "fuzzy": ["radius", "epsilon", "metric", "scale"],
    "balls": ["purity", "min_size", "scale"],
}


@takes_table
def reducts(
    table: "DecisionTable",
    *,
    context: typer.Context,
    method: Annotated[
        Method, typer.Option(help="Classical reducts cut numbers into intervals; others do not.")
    ] = "classical",
    find_all: Annotated[bool, typer.Option("--all", help="List all reducts.")] = False,
    shortest: Annotated[
        bool, typer.Option("--shortest", help="List the shortest reducts.")
    ] = False,
    count: Annotated[bool, typer.Option("--count", help="Count all reducts.")] = False,
    bireduct: Annotated[
        bool,
        typer.Option("--bireduct", help="Find fewer attributes, that decide on most of the rows."),
    ] = False,
    max_size: Annotated[
        int | None, count_flag("With --all, --count or --bireduct: the most attributes.", least=0)
    ] = None,
    limit: Annotated[
        int | None, count_flag("Fail rather than list more. By default, 10 million.")
    ] = None,
    measure: Annotated[
        Measure | None,
        typer.Option(
            help="What guides the search for one reduct. By default, gini; for neighborhoods, "
            "dependency."
        ),
    ] = None,
    epsilon: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help="The share of the measure's gain that one reduct may give up. By default, 0; "
            "for a bireduct, 0.1; for fuzzy, 0.01.",
        ),
    ] = None,
    preserve: Annotated[
        Preserve, typer.Option(help="What a reduct of an inconsistent table keeps.")
    ] = "positive_region",
    missing: Annotated[
        Literal["value", "any"], typer.Option(help="A missing value is a symbol, or matches any.")
    ] = "value",
    discretize: Discretize = "equal_frequency",
    bins: Annotated[int | None, bins_flag(4)] = None,
    radius: Annotated[
        str,
        typer.Option(
            metavar="NUMBER", help="Neighborhoods: their radius. Fuzzy: where similarity ends."
        ),
    ] = "auto",
    precision: Annotated[
        float, typer.Option(help="Neighborhoods: the share of one that must have its row's class.")
    ] = 1.0,
    metric: Annotated[
        Metric, typer.Option(help="Neighborhoods and fuzzy: the distance.")
    ] = "manhattan",
    purity: Annotated[
        float, typer.Option(help="Balls: the share of its largest class at which one is pure.")
    ] = 1.0,
    min_size: Annotated[
        str, typer.Option(metavar="N", help="Balls: one with fewer rows is not split.")
    ] = "auto",
    scale: Annotated[
        bool, typer.Option(help="Unless classical: first scale numbers to between 0 and 1.")
    ] = True,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Find the core and one reduct: a minimal set of attributes that decides as well as all."""
    refuse_flags_of_other_methods(context, method, OPTIONS_OF)
    if method == "neighborhood":
        settings = {"radius": _number_or_auto("--radius", radius, float), "precision": precision}
        settings |= {"metric": metric, "scale": scale, "measure": measure or "dependency"}
        neighborhood_reduct(table, settings, threads, as_json)
        return
    if method == "balls":
        settings = {"purity": purity, "min_size": _number_or_auto("--min-size", min_size, int)}
        ball_reduct(table, settings | {"scale": scale}, threads, as_json)
        return
    given: dict[str, Any] = {"epsilon": epsilon, "measure": measure}
    given = {name: value for name, value in given.items() if value is not None}
    if method == "fuzzy":
        settings = {"radius": _number_or_auto("--radius", radius, float), "metric": metric}
        fuzzy_reduct(table, settings | {"scale": scale} | given, threads, as_json)
        return
    if bireduct:
        if find_all or shortest or count or (preserve, missing) != ("positive_region", "value"):
            raise ValueError(
                "--bireduct does not go with --all, --shortest, --count, --preserve or --missing"
            )
        settings = given | {"max_size": max_size, "random_state": seed}
        one_bireduct(discretized(table, discretize, bins, threads), settings, threads, as_json)
        return
    if seed:
        raise ValueError("--seed goes with --bireduct")
    if find_all + shortest + count + bool(epsilon) > 1:
        raise ValueError("give only one of --all, --shortest, --count and --epsilon")
    if max_size is not None and not (find_all or count):
        raise ValueError("--max-size goes with --all or --count, or with --bireduct")
    table = discretized(table, discretize, bins, threads)
    kept = {"preserve": preserve, "missing": missing}
    if find_all or shortest:
        list_reducts(table, kept, shortest, max_size, limit, threads, as_json)
    else:
        one_reduct(table, kept, given, count, max_size, threads, as_json)


def _number_or_auto(flag: str, text: str, kind: type) -> Any:
    try:
        return text if text == "auto" else kind(text)
    except ValueError:
        number = "a whole number" if kind is int else "a number"
        raise ValueError(f"{flag} must be {number} or auto; got {text!r}") from None
