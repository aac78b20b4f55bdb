"""roughcore reducts"""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import roughcore as rc
from roughcore._common.wording import counted, listed
from roughcore.cli.output import AsJson, Threads, names, note, print_json, say
from roughcore.cli.table_options import Cutting, takes_table

if TYPE_CHECKING:
    from roughcore._common.types import Mask
    from roughcore.table import DecisionTable

Measure = Literal["gini", "entropy", "dependency", "johnson", "complementary"]
Method = Literal["classical", "neighborhood", "balls"]
Metric = Literal["manhattan", "euclidean", "chebyshev"]
Preserve = Literal["positive_region", "generalized_decision", "distribution", "ordinary"]

ONE_CLASS = "all rows have the same class, so no attribute is needed"
CLASSICAL_ONLY = "find_all shortest count max_size limit epsilon preserve missing discretize bins"
OPTIONS_OF = {
    "classical": ["measure", *CLASSICAL_ONLY.split()],
    "neighborhood": ["measure", "radius", "precision", "metric", "scale"],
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
    max_size: Annotated[
        int | None,
        typer.Option(min=0, help="With --all or --count: only reducts up to this length."),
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
        float,
        typer.Option(
            min=0, max=1, help="The share of the measure's gain that one reduct may give up."
        ),
    ] = 0.0,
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
        str, typer.Option(metavar="NUMBER", help="Neighborhoods: their radius.")
    ] = "auto",
    precision: Annotated[
        float, typer.Option(help="Neighborhoods: the share of one that must have its row's class.")
    ] = 1.0,
    metric: Annotated[Metric, typer.Option(help="Neighborhoods: the distance.")] = "manhattan",
    purity: Annotated[
        float, typer.Option(help="Balls: the share of its largest class at which one is pure.")
    ] = 1.0,
    min_size: Annotated[
        str, typer.Option(metavar="N", help="Balls: one with fewer rows is not split.")
    ] = "auto",
    scale: Annotated[
        bool, typer.Option(help="Neighborhoods and balls: first scale numbers to between 0 and 1.")
    ] = True,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Find the core and one reduct: a minimal set of attributes that decides as well as all."""
    _refuse_flags_of_other_methods(context, method)
    if method == "neighborhood":
        settings = {"radius": _number_or_auto("--radius", radius, float), "precision": precision}
        settings |= {"metric": metric, "scale": scale, "measure": measure or "dependency"}
        _neighborhood_reduct(table, settings, threads, as_json)
        return
    if method == "balls":
        settings = {"purity": purity, "min_size": _number_or_auto("--min-size", min_size, int)}
        _ball_reduct(table, settings | {"scale": scale}, threads, as_json)
        return
    measure = measure or "gini"
    if find_all + shortest + count + bool(epsilon) > 1:
        raise ValueError("give only one of --all, --shortest, --count and --epsilon")
    if max_size is not None and not (find_all or count):
        raise ValueError("--max-size goes with --all or --count")
    table = _symbolic(table, discretize, bins, threads)
    options: dict[str, Any] = {"missing": missing, "n_threads": threads}
    result: dict[str, Any] = {
        **_facts(table, method),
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
        one = rc.classical.greedy_reduct(table, measure=measure, epsilon=epsilon, **options)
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
        cuts = {str(name): points.tolist() for name, points in (table.cuts or {}).items()}
        print_json(result | {"preserve": preserve, "missing": missing, "cuts": cuts})
        return
    say(_title(table))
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


def _facts(table: "DecisionTable", method: str) -> dict[str, Any]:
    return {
        "n_rows": table.n_rows,
        "n_attributes": table.n_attributes,
        "decision": table.decision,
        "method": method,
    }


def _title(table: "DecisionTable") -> str:
    return (
        f"{counted(table.n_rows, 'row')}, {counted(table.n_attributes, 'attribute')}, "
        f"{counted(len(table.classes), 'class', 'classes')} in {names([table.decision])}"
    )


def _neighborhood_reduct(
    table: "DecisionTable", settings: dict[str, Any], threads: int | None, as_json: bool
) -> None:
    found = rc.neighborhood.reduct(table, **settings, n_threads=threads, progress=True)
    used = {name: value for name, value in found.parameters.items() if name != "measure"}
    regions = [
        rc.neighborhood.positive_region(table, part, **used, n_threads=threads, progress=True)
        for part in (None, found)
    ]
    if settings["measure"] == "complementary":
        note("the complementary search often keeps too few attributes; dependency selects better")
    model = f"Neighborhoods: {used['metric']} distance, radius {used['radius']:.4g}"
    _show_numeric(table, "neighborhood", model, found, regions, as_json)


def _ball_reduct(
    table: "DecisionTable", settings: dict[str, Any], threads: int | None, as_json: bool
) -> None:
    options: dict[str, Any] = settings | {"n_threads": threads, "progress": True}
    found = rc.balls.reduct(table, **options)
    regions = [
        rc.balls.positive_region(table, part, membership="assigned", **options)
        for part in (None, found)
    ]
    if not found and len(table.classes) > 1 and settings["purity"] < 1 and regions[1].all():
        note("the whole table is already that pure; raise --purity above its largest class's share")
    model = "Granular balls: purity {purity:g}, split from {min_size} rows up".format_map(
        found.parameters
    )
    _show_numeric(table, "balls", model, found, regions, as_json)


def _show_numeric(
    table: "DecisionTable",
    method: str,
    model: str,
    found: "rc.Selection",
    regions: "list[Mask]",
    as_json: bool,
) -> None:
    """`regions` are the positive regions of all attributes and of the reduct."""
    of_all, of_reduct = (int(region.sum()) for region in regions)
    if len(table.classes) == 1:
        note(ONE_CLASS)
    elif not of_all:
        note("no row is in the positive region, even with all attributes")
    if as_json:
        shares = {"dependency": of_all / len(table), "reduct_dependency": of_reduct / len(table)}
        print_json(_facts(table, method) | shares | {"selected": found.selected} | found.parameters)
        return
    say(_title(table))
    say(model)
    say(f"Positive region: {counted(of_all, 'row')}, and {of_reduct:,} with the reduct")
    say(f"Reduct ({len(found)}): {names(found)}")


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
