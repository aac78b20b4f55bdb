"""Rules as versioned JSON. docs/rules.md describes the format.

Whatever is loaded is checked in full, since the kernel trusts its codes.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import quoted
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


def _document(model: Model, texts: Iterable[str]) -> dict[str, Any]:
    conditions, starts = model.conditions.tolist(), model.starts.tolist()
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
        "attributes": [
            {"name": to_plain(domain.name), "kind": domain.kind, "ordered": domain.ordered}
            | ({} if domain.kind == "intervals" else _plain_levels(domain.values))
            for domain in model.domains
        ],
        "rules": [
            {
                "text": text,
                "if": conditions[start : start + length],
                "then": label,
                "support": support,
                "matched": n_matched,
            }
            for text, start, (label, length, support, n_matched) in zip(
                texts, starts, model.rules.tolist(), strict=False
            )
        ],
    }


def _plain_levels(levels: Array) -> dict[str, Any]:
    return {"dtype": levels.dtype.name, "levels": [to_plain(level) for level in levels.tolist()]}


def dumps(model: Model, texts: Iterable[str]) -> str:
    """A line for each attribute and each rule, so that files read well and compare well."""
    encode, fields = json.JSONEncoder(allow_nan=False).encode, []
    for key, value in _document(model, texts).items():
        if key in ("attributes", "rules") and value:
            fields.append(f' "{key}": [\n  ' + ",\n  ".join(map(encode, value)) + "\n ]")
        else:
            fields.append(f' "{key}": {encode(value)}')
    return "{\n" + ",\n".join(fields) + "\n}\n"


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
    return isinstance(values, list) and all(type(value) in kinds for value in values)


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
    rules, conditions = [], []
    for number, entry in enumerate(_field(found, "rules", list)):
        try:
            rules.append(_rule(entry, domains, sizes))
        except ValueError as error:
            raise ValueError(f"in rule {number}, {error}") from None
        conditions += entry["if"]
    model = Model(
        names,
        from_plain(_field(decision, "name")),
        classes,
        np.array(sizes),
        cuts,
        parameters,
        domains,
        np.array(conditions, np.int32).reshape(-1, 3),
        np.array(rules, np.int32).reshape(-1, 4),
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


def _rule(entry: Any, domains: list[Domain], sizes: list[int]) -> tuple[int, int, int, int]:
    label, support, matched = (_field(entry, key, int) for key in ("then", "support", "matched"))
    _require(0 <= label < len(sizes), f"there is no class {label}")
    _require(
        0 < support <= min(matched, sizes[label]) and matched <= MAX_ROWS,
        f"a support of {support} in {matched} rows matched is impossible",
    )
    conditions = _field(entry, "if", list)
    for condition in conditions:
        if not _is_condition(condition, domains):
            raise ValueError(f"{quoted(condition)} is not a condition on these attributes")
    _require(len({c[0] for c in conditions}) == len(conditions), "an attribute is tested twice")
    return label, len(conditions), support, matched


def _is_condition(condition: Any, domains: list[Domain]) -> bool:
    if not _all_of(condition, int) or len(condition) != 3:
        return False
    attribute, low, high = condition
    if not 0 <= attribute < len(domains):
        return False
    ordered, n_levels = domains[attribute].ordered, domains[attribute].n_levels
    if low == high and not (ordered and n_levels == 1):
        return bool(0 <= low <= n_levels)
    return bool(ordered and 0 <= low < high < n_levels and high - low < n_levels - 1)
