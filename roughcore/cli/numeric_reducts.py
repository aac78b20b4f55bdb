"""roughcore reducts: the methods that take numbers uncut."""

from functools import partial
from typing import TYPE_CHECKING, Any

import roughcore as rc
from roughcore._common.wording import counted
from roughcore.cli.output import names, note, print_json, say

if TYPE_CHECKING:
    from roughcore._common.types import Mask
    from roughcore.table import DecisionTable

ONE_CLASS = "all rows have the same class, so no attribute is needed"


def table_facts(table: "DecisionTable", method: str) -> dict[str, Any]:
    return {
        "n_rows": table.n_rows,
        "n_attributes": table.n_attributes,
        "decision": table.decision,
        "method": method,
    }


def table_title(table: "DecisionTable") -> str:
    return (
        f"{counted(table.n_rows, 'row')}, {counted(table.n_attributes, 'attribute')}, "
        f"{counted(len(table.classes), 'class', 'classes')} in {names([table.decision])}"
    )


def neighborhood_reduct(
    table: "DecisionTable", settings: dict[str, Any], threads: int | None, as_json: bool
) -> None:
    found = rc.neighborhood.reduct(table, **settings, n_threads=threads, progress=True)
    used = {name: value for name, value in found.parameters.items() if name != "measure"}
    region = partial(
        rc.neighborhood.positive_region, table, **used, n_threads=threads, progress=True
    )
    of_reduct = region(attributes=found)
    keeps_region = settings["measure"] == "dependency" and used["precision"] == 1
    regions = [of_reduct if keeps_region else region(), of_reduct]
    if settings["measure"] == "complementary":
        note("the complementary search often keeps too few attributes; dependency selects better")
    model = f"Neighborhoods: {used['metric']} distance, radius {used['radius']:.4g}"
    _show_numeric(table, "neighborhood", model, found, regions, as_json)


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
    say(table_title(table))
    say(f"Fuzzy similarity: {used['metric']} distance, radius {used['radius']:.4g}")
    say(f"Dependency: {of_all:.4f}, and {of_reduct:.4f} with the reduct")
    say(f"Reduct ({len(found)}): {names(found)}")


def ball_reduct(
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
        _print_selection(table, method, found, of_all / len(table), of_reduct / len(table))
        return
    say(table_title(table))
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
