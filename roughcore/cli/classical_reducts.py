"""roughcore reducts: the classical methods, on a table of symbols."""

from typing import TYPE_CHECKING, Any

import roughcore as rc
from roughcore._common.wording import counted
from roughcore.cli.output import names, note, print_json, say, say_lines
from roughcore.cli.summaries import ONE_CLASS, say_title, table_facts

if TYPE_CHECKING:
    from roughcore.table import DecisionTable


def one_reduct(
    table: "DecisionTable",
    kept: dict[str, Any],
    settings: dict[str, Any],
    count: bool,
    max_size: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    """`kept` has the options `preserve` and `missing`, and `settings` those of the search."""
    result, is_approximate = _table_and_core(table, kept, threads), bool(settings.get("epsilon"))
    options: dict[str, Any] = kept | {"n_threads": threads, "progress": True}
    found = rc.classical.greedy_reduct(table, **settings, **options)
    result["selected"] = found.selected
    if count:
        result["n_reducts"] = rc.classical.count_reducts(table, max_size=max_size, **options)
    _note_if_trivial(table, result, kept["preserve"] == "positive_region" and not is_approximate)
    if as_json:
        print_json(result | kept | {"cuts": _cuts(table)})
        return
    _say_table_and_core(table, result)
    say(f"{'Approximate reduct' if is_approximate else 'Reduct'} ({len(found)}): {names(found)}")
    if count:
        say(f"{counted(result['n_reducts'], 'reduct')}{_bound(max_size)} in all")


def list_reducts(
    table: "DecisionTable",
    kept: dict[str, Any],
    shortest: bool,
    max_size: int | None,
    limit: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    result = _table_and_core(table, kept, threads)
    options: dict[str, Any] = kept | {"n_threads": threads, "progress": True}
    found = _within_limit(table, shortest, max_size, limit, options)
    _note_if_trivial(table, result, kept["preserve"] == "positive_region")
    if as_json:
        result |= {
            "selected": found[0] if found else [],
            "n_reducts": len(found),
            "reducts": iter(found),
        }
        print_json(result | kept | {"cuts": _cuts(table)})
        return
    _say_table_and_core(table, result)
    say(f"{counted(len(found), 'shortest reduct' if shortest else 'reduct')}{_bound(max_size)}:")
    say_lines(f"  ({len(reduct)}) {names(reduct)}" for reduct in found)


def one_bireduct(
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
    say_title(table)
    say(f"Bireduct ({len(found)}): {names(found)}")
    say(
        f"It decides {counted(table.n_rows - len(exceptions), 'row')}, "
        f"with {counted(len(exceptions), 'exception')}"
    )


def _table_and_core(
    table: "DecisionTable", kept: dict[str, Any], threads: int | None
) -> dict[str, Any]:
    return table_facts(table, "classical") | {
        "dependency": rc.classical.dependency(table, missing=kept["missing"], n_threads=threads),
        "core": rc.classical.core(table, **kept, n_threads=threads),
    }


def _say_table_and_core(table: "DecisionTable", result: dict[str, Any]) -> None:
    say_title(table, round((1 - result["dependency"]) * table.n_rows))
    say(f"Core ({len(result['core'])}): {names(result['core'])}")


def _note_if_trivial(table: "DecisionTable", result: dict[str, Any], keeps_region: bool) -> None:
    if len(table.classes) == 1:
        note(ONE_CLASS)
    elif keeps_region and not result["dependency"]:
        note(
            "every row equals a row of another class, so there is no positive region to keep; "
            "try preserve='distribution'"
        )


def _bound(max_size: int | None) -> str:
    return "" if max_size is None else f" of at most {counted(max_size, 'attribute')}"


def _cuts(table: "DecisionTable") -> dict[str, list[float]]:
    return {str(name): points.tolist() for name, points in (table.cuts or {}).items()}


def _within_limit(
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
