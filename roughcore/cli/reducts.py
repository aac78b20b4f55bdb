"""roughcore reducts"""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import roughcore as rc
from roughcore._common.wording import counted, listed
from roughcore.cli.output import AsJson, Threads, names, note, print_json, say
from roughcore.cli.table_options import takes_table

if TYPE_CHECKING:
    from roughcore.table import DecisionTable

Measure = Literal["gini", "entropy", "dependency", "johnson", "complementary"]
Preserve = Literal["positive_region", "generalized_decision", "distribution", "ordinary"]
Cutting = Literal["equal_frequency", "equal_width", "mdl", "chimerge", "max_discernibility"]


@takes_table
def reducts(
    table: "DecisionTable",
    *,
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
        Measure, typer.Option(help="What guides the search for one reduct.")
    ] = "gini",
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
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Find the core and one reduct: a minimal set of attributes that decides as well as all."""
    if find_all + shortest + count + bool(epsilon) > 1:
        raise ValueError("give only one of --all, --shortest, --count and --epsilon")
    if max_size is not None and not (find_all or count):
        raise ValueError("--max-size goes with --all or --count")
    table = _symbolic(table, discretize, bins, threads)
    options: dict[str, Any] = {"missing": missing, "n_threads": threads}
    result: dict[str, Any] = {
        "n_rows": table.n_rows,
        "n_attributes": table.n_attributes,
        "decision": table.decision,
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
        note("all rows have the same class, so no attribute is needed")
    elif not result["dependency"] and preserve == "positive_region" and not epsilon:
        note(
            "every row equals a row of another class, so there is no positive region to keep; "
            "try preserve='distribution'"
        )

    if as_json:
        cuts = {str(name): points.tolist() for name, points in (table.cuts or {}).items()}
        print_json(result | {"preserve": preserve, "missing": missing, "cuts": cuts})
        return
    say(
        f"{counted(table.n_rows, 'row')}, {counted(table.n_attributes, 'attribute')}, "
        f"{counted(len(table.classes), 'class', 'classes')} in {names([table.decision])}"
    )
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
