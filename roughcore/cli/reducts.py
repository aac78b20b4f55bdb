"""roughcore reducts"""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import roughcore as rc
from roughcore._common.wording import counted, listed
from roughcore.cli.numeric_reducts import (
    ONE_CLASS,
    ball_reduct,
    fuzzy_reduct,
    neighborhood_reduct,
    table_facts,
    table_title,
)
from roughcore.cli.output import AsJson, Threads, names, note, print_json, say
from roughcore.cli.table_options import Cutting, takes_table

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
    seed: Annotated[int, typer.Option(min=0, help="With --bireduct: breaks ties.")] = 0,
    max_size: Annotated[
        int | None,
        typer.Option(min=0, help="With --all, --count or --bireduct: the most attributes."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help="Fail rather than list more. By default, 10 million."),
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
    discretize: Annotated[
        Cutting, typer.Option(help="How to cut continuous columns.")
    ] = "equal_frequency",
    bins: Annotated[
        int | None, typer.Option(min=2, help="The most intervals for a column. By default, 4.")
    ] = None,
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
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Find the core and one reduct: a minimal set of attributes that decides as well as all."""
    _refuse_flags_of_other_methods(context, method)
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
        _bireduct(_symbolic(table, discretize, bins, threads), settings, threads, as_json)
        return
    if seed:
        raise ValueError("--seed goes with --bireduct")
    if find_all + shortest + count + bool(epsilon) > 1:
        raise ValueError("give only one of --all, --shortest, --count and --epsilon")
    if max_size is not None and not (find_all or count):
        raise ValueError("--max-size goes with --all or --count, or with --bireduct")
    table = _symbolic(table, discretize, bins, threads)
    options: dict[str, Any] = {"missing": missing, "n_threads": threads}
    result: dict[str, Any] = {
        **table_facts(table, method),
        "dependency": rc.classical.dependency(table, **options),
        "core": rc.classical.core(table, preserve=preserve, **options),
    }
    options |= {"preserve": preserve, "progress": True}
    found = None
    if find_all or shortest:
        found = _list_reducts(table, shortest, max_size, limit, options)
        result |= {
            "selected": found[0] if found else [],
            "n_reducts": len(found),
            "reducts": iter(found),
        }
    else:
        one = rc.classical.greedy_reduct(table, **given, **options)
        result["selected"] = one.selected
        if count:
            result["n_reducts"] = rc.classical.count_reducts(table, max_size=max_size, **options)
    if len(table.classes) == 1:
        note(ONE_CLASS)
    elif not result["dependency"] and preserve == "positive_region" and not epsilon:
        note(
            "every row equals a row of another class, so there is no positive region to keep; "
            "try preserve='distribution'"
        )

    if as_json:
        print_json(result | {"preserve": preserve, "missing": missing, "cuts": _cuts(table)})
        return
    say(table_title(table))
    if (n_uncertain := round((1 - result["dependency"]) * table.n_rows)) > 0:
        say(f"Inconsistent: {n_uncertain:,} rows equal a row of another class")
    say(f"Core ({len(result['core'])}): {names(result['core'])}")
    bound = "" if max_size is None else f" of at most {counted(max_size, 'attribute')}"
    if found is not None:
        say(f"{counted(len(found), 'shortest reduct' if shortest else 'reduct')}{bound}:")
        for reduct in found:
            say(f"  ({len(reduct)}) {names(reduct)}")
    else:
        title = "Approximate reduct" if epsilon else "Reduct"
        say(f"{title} ({len(result['selected'])}): {names(result['selected'])}")
        if count:
            say(f"{counted(result['n_reducts'], 'reduct')}{bound} in all")


def _refuse_flags_of_other_methods(context: typer.Context, method: str) -> None:
    for flag in context.command.params:
        owners = [owner for owner, options in OPTIONS_OF.items() if flag.name in options]
        source = context.get_parameter_source(flag.name or "")
        if owners and method not in owners and source and source.name != "DEFAULT":
            raise ValueError(
                f"{'/'.join(flag.opts + flag.secondary_opts)} goes with "
                f"--method {' or '.join(owners)}, not {method}"
            )


def _number_or_auto(flag: str, text: str, kind: type) -> Any:
    try:
        return text if text == "auto" else kind(text)
    except ValueError:
        number = "a whole number" if kind is int else "a number"
        raise ValueError(f"{flag} must be {number} or auto; got {text!r}") from None


def _bireduct(
    table: "DecisionTable", settings: dict[str, Any], threads: int | None, as_json: bool
) -> None:
    found = rc.classical.bireduct(table, **settings, n_threads=threads)
    exceptions = (~found.rows).nonzero()[0].tolist()
    if len(table.classes) == 1:
        note(ONE_CLASS)
    if as_json:
        result = {"selected": found.selected, "coverage": found.coverage, "exceptions": exceptions}
        print_json(
            table_facts(table, "classical") | result | found.parameters | {"cuts": _cuts(table)}
        )
        return
    say(table_title(table))
    say(f"Bireduct ({len(found)}): {names(found)}")
    say(
        f"It decides {counted(table.n_rows - len(exceptions), 'row')}, "
        f"with {counted(len(exceptions), 'exception')}"
    )


def _cuts(table: "DecisionTable") -> dict[str, list[float]]:
    return {str(name): points.tolist() for name, points in (table.cuts or {}).items()}


def _symbolic(
    table: "DecisionTable", method: str, bins: int | None, threads: int | None
) -> "DecisionTable":
    if not (continuous := table.continuous):
        return table
    table = rc.discretize(table, method=method, n_bins=bins, n_threads=threads, progress=True)
    most = max(len(points) for points in (table.cuts or {}).values()) + 1
    note(
        f"discretized {counted(len(continuous), 'continuous column')} "
        f"by {method.replace('_', ' ')} "
        f"into at most {counted(most, 'interval')}: {listed(continuous, 5, str)}"
    )
    return table


def _list_reducts(
    table: "DecisionTable",
    shortest: bool,
    max_size: int | None,
    limit: int | None,
    options: dict[str, Any],
) -> "rc.Reducts":
    from roughcore.classical.exact import DEFAULT_LIMIT

    limit = limit or DEFAULT_LIMIT
    try:
        if shortest:
            return rc.classical.shortest_reducts(table, limit=limit, **options)
        return rc.classical.all_reducts(table, max_size=max_size, limit=limit, **options)
    except rc.classical.TooManyReductsError:
        narrower = "Bound their length with --max-size, or use --shortest or --count. "
        raise ValueError(
            f"there are more than {limit:,} {'shortest ' * shortest}reducts, which is the limit. "
            + ("" if shortest else narrower)
            + f"Leave out {'--shortest' if shortest else '--all'} for one greedy reduct, raise "
            "--limit, or stream them in Python with iter_reducts."
        ) from None
