"""Rules as versioned JSON. docs/rules.md describes the format.

Whatever is loaded is checked in full, since the kernel trusts its codes.
"""

import json
import os
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from roughcore._common.types import Array, Mask, Name
from roughcore._common.wording import quoted
from roughcore.rules.bulk import uncollected
from roughcore.rules.domains import Domain
from roughcore.rules.json_values import from_plain, to_plain
from roughcore.rules.model import KINDS, METHODS, Model
from roughcore.table.assembly import MAX_ROWS
from roughcore.table.cuts import Cuts

FORMAT = "roughcore.rules"
VERSION = 1
PARAMETERS = {"method": str, "kind": str, "ranges": bool, "min_support": int}
NUMBER_TYPES = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
NUMBER_TYPES += ["float32", "float64"]


def _head(model: Model) -> dict[str, Any]:
    cuts = None
    if model.cuts is not None:
        points = [[to_plain(name), own.tolist()] for name, own in model.cuts.items()]
        cuts = {"method": model.cuts.method, "points": points}
    return {
        "format": FORMAT,
        "version": VERSION,
        "parameters": model.parameters,
        "table_attributes": [to_plain(name) for name in model.table_attributes],
        "decision": {
            "name": to_plain(model.decision),
            **_plain_levels(model.classes),
            "sizes": model.class_sizes.tolist(),
        },
        "cuts": cuts,
    }


def _attribute(domain: Domain) -> dict[str, Any]:
    fields = {"name": to_plain(domain.name), "kind": domain.kind, "ordered": domain.ordered}
    return fields | ({} if domain.kind == "intervals" else _plain_levels(domain.values))


def _plain_levels(levels: Array) -> dict[str, Any]:
    return {"dtype": levels.dtype.name, "levels": [to_plain(level) for level in levels.tolist()]}


def dumps(model: Model) -> str:
    """A line for each attribute and each rule, so that files read well and compare well."""
    encode = json.JSONEncoder(allow_nan=False).encode
    fields = [f' "{key}": {encode(value)}' for key, value in _head(model).items()]
    triples = list(map("[{}, {}, {}]".format, *model.conditions.T.tolist()))
    rules = [
        f'{{"text": {encode(text)}, "if": [{", ".join(triples[start : start + length])}], '
        f'"then": {label}, "support": {support}, "matched": {n_matched}}}'
        for text, start, label, length, support, n_matched in zip(
            model.texts(), model.starts[:-1].tolist(), *model.rules.T.tolist(), strict=True
        )
    ]
    attributes = [encode(_attribute(domain)) for domain in model.domains]
    for key, lines in ("attributes", attributes), ("rules", rules):
        fields.append(f' "{key}": ' + ("[\n  " + ",\n  ".join(lines) + "\n ]" if lines else "[]"))
    return "{\n" + ",\n".join(fields) + "\n}\n"


@uncollected()
def load(source: str | os.PathLike[str]) -> Model:
    is_text = isinstance(source, str) and source.lstrip().startswith("{") and '"' in source
    content = str(source) if is_text else Path(source).expanduser().read_bytes()
    where = "the text" if is_text else os.fspath(source)
    try:
        found = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{where} is not JSON, or is damaged: {error}") from None
    if not isinstance(found, dict) or found.get("format") != FORMAT:
        raise ValueError(f'{where} does not hold rules: it lacks "format": "{FORMAT}"')
    version = found.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{where} has version {version} of the rule format, and this roughcore reads up to "
            f"version {VERSION}; upgrade roughcore"
        )
    try:
        _require(_field(found, "version", int) == VERSION, f"there is no version {version}")
        return _model(found)
    except (ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"{where} is damaged: {error}") from None


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _field(owner: Any, key: str, kind: type | None = None) -> Any:
    if not isinstance(owner, dict) or key not in owner:
        raise ValueError(f'"{key}" is missing from {quoted(owner)}')
    if kind is not None and type(owner[key]) is not kind:
        raise ValueError(f'"{key}" must be of type {kind.__name__}, and is {quoted(owner[key])}')
    return owner[key]


def _all_of(values: Any, *kinds: type) -> bool:
    return isinstance(values, list) and set(map(type, values)).issubset(kinds)


def _distinct(plain: list[Any], what: str) -> list[Any]:
    values = [from_plain(value) for value in plain]
    _require(len(set(values)) == len(values), f"{what} has repeats")
    return values


def _model(found: dict[str, Any]) -> Model:
    given, decision = _field(found, "parameters", dict), _field(found, "decision", dict)
    parameters = {name: _field(given, name, kind) for name, kind in PARAMETERS.items()}
    _require(parameters["method"] in METHODS, "the method is unknown")
    _require(parameters["kind"] in KINDS, "the kind is unknown")
    classes, sizes = _levels(decision, "the decision"), _field(decision, "sizes")
    _require(
        _all_of(sizes, int) and len(sizes) == len(classes) > 0 and min(sizes) > 0,
        '"sizes" must hold a count for each class',
    )
    _require(sum(sizes) <= MAX_ROWS, '"sizes" are too large')
    names = _distinct(_field(found, "table_attributes", list), '"table_attributes"')
    cuts = None if _field(found, "cuts") is None else _cuts(found["cuts"])
    domains = [_domain(entry, cuts) for entry in _field(found, "attributes", list)]
    used: list[Name] = [domain.name for domain in domains]
    _require(
        len(set(used) & set(names)) == len(used),
        '"attributes" must be among "table_attributes", without repeats',
    )
    rules, conditions = _rules(_field(found, "rules", list), domains, np.array(sizes))
    model = Model(
        names,
        from_plain(_field(decision, "name")),
        classes,
        np.array(sizes),
        cuts,
        parameters,
        domains,
        conditions,
        rules,
    )
    return model.take(np.arange(len(rules)))


def _levels(owner: dict[str, Any], what: str) -> Array:
    dtype, levels = _field(owner, "dtype", str), _distinct(_field(owner, "levels", list), what)
    _require(None not in set(levels), f"{what} has null among its levels")
    if dtype == "object":
        return np.fromiter(levels, dtype=object, count=len(levels))
    _require(dtype in NUMBER_TYPES, f"{what} has the unknown dtype {quoted(dtype)}")
    _require(_all_of(levels, int, float), f"{what} has levels that are not numbers")
    with np.errstate(over="ignore"):
        numbers = np.array(levels, dtype)
    _require(numbers.tolist() == levels, f"{what} has levels that are not {dtype}")
    return numbers


def _cuts(entry: Any) -> Cuts:
    pairs = _field(entry, "points", list)
    _require(
        _all_of(pairs, list) and all(len(p) == 2 and _all_of(p[1], int, float) for p in pairs),
        '"points" must be pairs of a name and its cuts',
    )
    names = _distinct([name for name, _ in pairs], '"points"')
    cuts = Cuts({name: points for name, (_, points) in zip(names, pairs, strict=True)})
    cuts.method = _field(entry, "method", str)
    return cuts


def _domain(entry: Any, cuts: Cuts | None) -> Domain:
    name, kind = from_plain(_field(entry, "name")), _field(entry, "kind", str)
    ordered, what = _field(entry, "ordered", bool), f"attribute {quoted(name)}"
    if kind == "intervals":
        if cuts is None or name not in cuts:
            raise ValueError(f"{what} has no cuts")
        return Domain(name, kind, cuts[name], ordered)
    levels = _levels(entry, what)
    if kind == "numbers":
        is_ascending = levels.dtype != object and (levels[1:] > levels[:-1]).all()
        _require(is_ascending, f"{what} must have ascending numbers")
    else:
        _require(kind == "symbols", f"{what} is of the unknown kind {quoted(kind)}")
        _require(not ordered, f"{what} has symbols, which have no order")
    return Domain(name, kind, levels, ordered)


def _column(entries: list[Any], key: str, kind: type) -> list[Any]:
    """One field of all rules."""
    values = [entry.get(key) if isinstance(entry, dict) else None for entry in entries]
    if not _all_of(values, kind):
        number = next(n for n, value in enumerate(values) if type(value) is not kind)
        try:
            _field(entries[number], key, kind)
        except ValueError as error:
            raise ValueError(f"in rule {number}, {error}") from None
    return values


def _counts(values: list[Any]) -> Array:
    """With -1, which no check lets pass, for whatever is not a count."""
    return np.array([v if type(v) is int and 0 <= v <= MAX_ROWS else -1 for v in values], np.int32)


def _require_each(holds: Mask, owners: Array, otherwise: Callable[[int], str]) -> None:
    if not holds.all():
        raise ValueError(f"in rule {owners[holds.argmin()]}, {otherwise(int(holds.argmin()))}")


def _rules(entries: list[Any], domains: list[Domain], sizes: Array) -> tuple[Array, Array]:
    given = [_column(entries, key, int) for key in ("then", "support", "matched")]
    (labels, support, matched), numbers = map(_counts, given), np.arange(len(entries))
    is_class = (labels >= 0) & (labels < len(sizes))
    _require_each(is_class, numbers, lambda n: f"there is no class {given[0][n]}")
    _require_each(
        (support > 0) & (support <= np.minimum(matched, sizes[labels])),
        numbers,
        lambda n: f"a support of {given[1][n]} in {given[2][n]} rows matched is impossible",
    )
    premises = _column(entries, "if", list)
    lengths, plain = (
        np.array(list(map(len, premises)), np.int32),
        list(chain.from_iterable(premises)),
    )
    triples = (c if type(c) is list and len(c) == 3 else [None] * 3 for c in plain)
    conditions, owners = (
        _counts(list(chain.from_iterable(triples))).reshape(-1, 3),
        numbers.repeat(lengths),
    )
    _require_each(
        _are_conditions(conditions, domains),
        owners,
        lambda c: f"{quoted(plain[c])} is not a condition on these attributes",
    )
    tested = np.sort(owners * len(domains) + conditions[:, 0])
    _require_each(np.diff(tested) > 0, owners, lambda _: "an attribute is tested twice")
    return np.column_stack([labels, lengths, support, matched]), conditions


def _are_conditions(conditions: Array, domains: list[Domain]) -> Mask:
    attribute, low, high = conditions.T
    facts = np.array([*((d.ordered, d.n_levels) for d in domains), (False, -1)])
    ordered, n_levels = facts[np.minimum(attribute, len(domains))].T
    is_level = (low == high) & (low <= n_levels) & ~((ordered == 1) & (n_levels == 1))
    is_range = (ordered == 1) & (low < high) & (high < n_levels) & (high - low < n_levels - 1)
    holds: Mask = (low >= 0) & (is_level | is_range)
    return holds
