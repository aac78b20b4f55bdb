"""roughcore reducts: the methods that take numbers uncut."""

from functools import partial
from typing import TYPE_CHECKING, Any

import roughcore as rc
from roughcore._common.wording import counted
from roughcore.cli.output import names, note, print_json, say
from roughcore.cli.summaries import ONE_CLASS, say_title, table_facts

if TYPE_CHECKING:
    from roughcore.table import DecisionTable


def neighborhood_reduct(
    table: "DecisionTable", settings: dict[str, Any], threads: int | None, as_json: bool
) -> None:
    found = rc.neighborhood.reduct(table, **settings, n_threads=threads, progress=True)
    used = {name: value for name, value in found.parameters.items() if name != "measure"}
    region = partial(
        rc.neighborhood.positive_region, table, **used, n_threads=threads, progress=True
    )
    of_reduct = int(region(attributes=found).sum())
    keeps_region = settings["measure"] == "dependency" and used["precision"] == 1
    of_all = of_reduct if keeps_region else int(region().sum())
    if settings["measure"] == "complementary":
        note("the complementary search often keeps too few attributes; dependency selects better")
    model = f"Neighborhoods: {used['metric']} distance, radius {used['radius']:.4g}"
    _show_numeric(table, "neighborhood", model, found, of_all, of_reduct, as_json)


def fuzzy_reduct(
    table: "DecisionTable", settings: dict[str, Any], threads: int | None, as_json: bool
) -> None:
    found = rc.neighborhood.fuzzy_reduct(table, **settings, n_threads=threads, progress=True)
    used = {name: value for name, value in found.parameters.items() if name != "epsilon"}
    of_all, of_reduct = (
        rc.neighborhood.fuzzy_dependency(table, part, **used, n_threads=threads, progress=True)
        for part in (None, found)
    )
    if len(table.classes) == 1:
        note(ONE_CLASS)
    elif not of_all:
        note("every row equals a row of another class, so there is no dependency to keep")
    if as_json:
        _print_selection(table, "fuzzy", found, of_all, of_reduct)
        return
    say_title(table)
    say(f"Fuzzy similarity: {used['metric']} distance, radius {used['radius']:.4g}")
    say(f"Dependency: {of_all:.4f}, and {of_reduct:.4f} with the reduct")
    say(f"Reduct ({len(found)}): {names(found)}")


def ball_reduct(
    table: "DecisionTable", settings: dict[str, Any], threads: int | None, as_json: bool
) -> None:
    from roughcore.balls.reducts import search
    from roughcore.balls.settings import check_settings

    found, of_all = search(table, check_settings(table, **settings, splitting={}), threads, True)
    region = rc.balls.positive_region(
        table, found, membership="assigned", **settings, n_threads=threads, progress=True
    )
    of_reduct = int(region.sum())
    if not found and len(table.classes) > 1 and settings["purity"] < 1 and region.all():
        note("the whole table is already that pure; raise --purity above its largest class's share")
    model = "Granular balls: purity {purity:g}, split from {min_size} rows up".format_map(
        found.parameters
    )
    _show_numeric(table, "balls", model, found, of_all, of_reduct, as_json)


def _show_numeric(
    table: "DecisionTable",
    method: str,
    model: str,
    found: "rc.Selection",
    of_all: int,
    of_reduct: int,
    as_json: bool,
) -> None:
    """The counts are of the rows in the positive region."""
    if len(table.classes) == 1:
        note(ONE_CLASS)
    elif not of_all:
        note("no row is in the positive region, even with all attributes")
    if as_json:
        _print_selection(table, method, found, of_all / len(table), of_reduct / len(table))
        return
    say_title(table)
    say(model)
    say(f"Positive region: {counted(of_all, 'row')}, and {of_reduct:,} with the reduct")
    say(f"Reduct ({len(found)}): {names(found)}")


def _print_selection(
    table: "DecisionTable", method: str, found: "rc.Selection", of_all: float, of_reduct: float
) -> None:
    shares = {"dependency": of_all, "reduct_dependency": of_reduct}
    print_json(
        table_facts(table, method) | shares | {"selected": found.selected} | found.parameters
    )
