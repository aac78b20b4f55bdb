"""The rules that turn a source's columns into attributes, a decision, row names and groups."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import counted, listed, quoted
from roughcore.table.columns import (
    MOST_DISCRETE_VALUES,
    Column,
    Kind,
    encode_numbers,
    looks_continuous,
)
from roughcore.table.identifiers import is_identifier
from roughcore.table.names import find_column, find_columns, make_unique
from roughcore.table.raw import Source
from roughcore.table.sources import column_source
from roughcore.table.symbols import as_spelled, encode_words, refuse_mixed_case, understand

MAX_ROWS = 2**31 - 1


class Parts(NamedTuple):
    columns: list[Column]
    decision: Column
    row_names: Array | None
    groups: Array | None
    notes: list[str]


def assemble(
    source: Source,
    y: Any,
    *,
    nominal: Attributes,
    numeric: Attributes,
    index: Attributes,
    ignore: Attributes,
    groups: Any,
) -> Parts:
    if source.n_rows == 0:
        raise ValueError("the table is empty: it has no rows")
    if source.n_rows > MAX_ROWS:
        raise ValueError(f"the table has {source.n_rows:,} rows; the limit is {MAX_ROWS:,}")
    source.make_names_unique()
    positions = {name: position for position, name in enumerate(source.names)}
    all_nominal = isinstance(nominal, str) and nominal == "all"
    named = {
        "nominal": find_columns(None if all_nominal else nominal, positions, "nominal"),
        "numeric": find_columns(numeric, positions, "numeric"),
        "index": find_columns(index, positions, "index"),
        "ignore": find_columns(ignore, positions, "ignore"),
    }
    roles = column_roles(named, source.names)

    decision_source, decision_at = _find_labels(source, positions, y, "y", "class")
    declared_role = None
    if decision_source is source:
        declared_role, roles[decision_at] = roles.get(decision_at), "decision"
        check_decision_role(source.names[decision_at], declared_role)
    group_codes = None
    if groups is not None:
        groups_source, groups_at = _find_labels(source, positions, groups, "groups", "groups")
        group_codes = label_column(groups_source, groups_at, "the groups").data
        if groups_source is source:
            roles.setdefault(groups_at, "groups")

    kinds: dict[int, Kind | None] = {}
    for position in range(len(source.names)):
        role = roles.get(position, "nominal" if all_nominal else None)
        if role is None or role in ("nominal", "numeric"):
            kinds[position] = role  # type: ignore[assignment]
    columns = encode(source, kinds)
    _keep_spellings(source, columns, decision_at if declared_role == "nominal" else None)
    decision = decision_column(decision_source, decision_at, trusted=declared_role == "nominal")
    identifiers = [
        columns.pop(j) for j in kinds if kinds[j] is None and is_identifier(columns[j], source)
    ]
    if identifiers:
        names = listed([column.name for column in identifiers])
        source.notes.append(f"taken as row names, not as attributes: {names}")
    if not columns:
        raise ValueError("; ".join(["the table has no attributes", *source.notes]))
    if source.from_file:
        for position in source.symbols.keys() & columns.keys():
            if kinds[position] is None and not source.symbols[position].categorical:
                refuse_mixed_case(columns[position])

    if decision_source is not source and decision.name in positions:
        decision = _renamed(decision, columns.get(positions[decision.name]), source.names)
    indexed = encode(source, dict.fromkeys(named["index"], "nominal"))
    row_names = _row_names(source, list(indexed.values()) or identifiers[:1])
    return Parts(list(columns.values()), decision, row_names, group_codes, source.notes)


def _keep_spellings(source: Source, columns: dict[int, Column], decision_at: int | None) -> None:
    """As symbols, 250.1 and 250.10 are two. Only columns with such a pair need their text."""
    if source.respell is None:
        return
    fractional = [j for at, block in source.numbers if block.dtype.kind == "f" for j in at]
    if decision_at is not None and decision_at in fractional:
        source.symbols |= source.respell({decision_at: 0})
    nominal = {j: columns[j] for j in fractional if j in columns and columns[j].kind == "nominal"}
    if not nominal:
        return
    for position, cells in source.respell({j: _n_spellings(c) for j, c in nominal.items()}).items():
        source.symbols[position] = cells
        numbers, spelled = nominal[position], as_spelled(source, position)
        n_spelled = np.count_nonzero(np.bincount(spelled.data[~numbers.missing()]))
        if n_spelled > len(numbers.levels):  # type: ignore[arg-type]
            columns[position] = spelled
        else:
            columns |= encode(source, {position: "nominal"})


def _n_spellings(numbers: Column) -> int:
    """If each number has one. 0 where they may be codes that are too long for a float."""
    levels = numbers.levels
    assert levels is not None
    is_exact = len(levels) and max(-levels.item(0), levels.item(-1)) < 1e14
    return len(levels) + numbers.has_missing if is_exact else 0


def encode(source: Source, kinds: Mapping[int, Kind | None]) -> dict[int, Column]:
    """Encode the columns at these positions, each as its kind or, for None, by the rules."""
    columns: dict[int, Column] = {}
    numbers = list(source.numbers)
    for positions, codes, levels in source.words:
        if at := [i for i, j in enumerate(positions) if kinds.get(j, "numeric") != "numeric"]:
            names = [source.names[positions[i]] for i in at]
            encoded = encode_words(names, codes[at], levels)
            columns.update(zip([positions[i] for i in at], encoded, strict=True))
    for position in sorted((source.symbols.keys() & kinds.keys()) - columns.keys()):
        cells = understand(source, position, kinds[position])
        if isinstance(cells, Column):
            columns[position] = cells
        else:
            numbers.append(([position], cells[None]))
    kind: Kind
    for kind in ("nominal", "numeric"):
        for positions, block in numbers:
            at = [
                i
                for i, j in enumerate(positions)
                if j in kinds and (kinds[j] or "numeric") == kind and j not in columns
            ]
            if not at:
                continue
            values = block[at[0] : at[-1] + 1] if at[-1] - at[0] + 1 == len(at) else block[at]
            names = [source.names[positions[i]] for i in at]
            refuse_infinite(source, names, values)
            encoded = encode_numbers(names, values, kind, copy=not source.owned)
            columns.update(zip([positions[i] for i in at], encoded, strict=True))
    return {position: columns[position] for position in kinds}


def refuse_infinite(source: Source, names: list[Name], values: Array) -> None:
    if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        column, row = np.argwhere(infinite)[0]
        raise ValueError(
            f"column {quoted(names[column])} has an infinite value in {source.locate(int(row))}; "
            "replace it with a number, or make it missing"
        )


def column_roles(named: dict[str, list[int]], names: list[Name]) -> dict[int, str]:
    roles: dict[int, str] = {}
    for role, positions in named.items():
        for position in positions:
            if roles.setdefault(position, role) != role:
                raise ValueError(
                    f"column {quoted(names[position])} is in both {roles[position]}= and {role}="
                )
    return roles


def check_decision_role(name: Name, role: str | None) -> None:
    if role in ("index", "ignore"):
        raise ValueError(
            f"{quoted(name)} is the decision, so it cannot be in {role}=; "
            "name another column with decision="
        )


def _find_labels(
    source: Source, positions: Mapping[Name, int], labels: Any, role: str, default_name: str
) -> tuple[Source, int]:
    """Where y or the groups are: in a column of X, or in a source of their own."""
    if isinstance(labels, str | int | np.integer):
        return source, find_column(labels, positions, "decision" if role == "y" else role)
    own = labels if isinstance(labels, Source) else column_source(labels, role, default_name)
    if own.n_rows != source.n_rows:
        raise ValueError(
            f"X and {role} must have the same length, but X has {counted(source.n_rows, 'row')} "
            f"and {role} has {own.n_rows:,}"
        )
    if source.index is not None and own.index is not None and not source.index.equals(own.index):
        raise ValueError(
            f"X and {role} have different indexes; align them with {role}.loc[X.index], "
            f"or pass {role}.to_numpy() to pair them by position"
        )
    return own, 0


def label_column(source: Source, position: int, role: str) -> Column:
    """A column of labels: numbers where the cells are numbers, and never missing."""
    name = source.names[position]
    column = encode(source, {position: "nominal"})[position]
    if column.has_missing:
        missing = np.flatnonzero(column.missing())
        raise ValueError(
            f"{role} {quoted(name)} is missing in {counted(len(missing), 'row')}, first in "
            f"{source.locate(int(missing[0]))}; fill in or drop such rows"
        )
    return column


def decision_column(source: Source, position: int, *, trusted: bool) -> Column:
    column = label_column(source, position, "the decision")
    levels, name = column.levels, quoted(column.name)
    assert levels is not None
    if trusted or (position in source.symbols and source.symbols[position].categorical):
        return column
    # Whole numbers often name many classes, so these pass while classes have several rows.
    crowded = len(levels) > max(MOST_DISCRETE_VALUES, source.n_rows / 2)
    if source.from_file and position in source.symbols:
        understand(source, position, None)  # raises for dates, and for a stray word among numbers
    if levels.dtype.kind in "iuf" and (
        crowded or ((levels % 1).any() and looks_continuous(levels, len(levels), source.n_rows))
    ):
        raise ValueError(
            f"the decision {name} looks continuous: it has {len(levels):,} different numbers in "
            f"{source.n_rows:,} rows; name the right column with decision=, cut it into classes "
            "(pandas.qcut), or, if each number is a class, make it nominal or categorical"
        )
    if source.from_file:
        if crowded:
            raise ValueError(
                f"the decision {name} has {len(levels):,} different values in {source.n_rows:,} "
                f"rows; name the right column with decision=, or confirm with nominal=[{name}]"
            )
        refuse_mixed_case(column)
    return column


def _renamed(decision: Column, namesake: Column | None, names: list[Name]) -> Column:
    if namesake is not None and np.array_equal(namesake.values(), decision.values()):
        raise ValueError(
            f"X contains the decision {quoted(decision.name)}, which would be a reduct by itself; "
            f"drop it from X, or pass y={quoted(decision.name)}"
        )
    return decision._replace(name=make_unique([*names, decision.name])[0][-1])


def _row_names(source: Source, columns: list[Column]) -> Array | None:
    if len(columns) > 1:
        return np.fromiter(zip(*(c.values() for c in columns), strict=True), dtype=object)
    if columns:
        return columns[0].values()
    return np.array(source.index) if source.has_own_index else None
