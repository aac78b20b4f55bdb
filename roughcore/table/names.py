"""Finding columns by name or position."""

import difflib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import repeat
from numbers import Integral
from typing import Any

import numpy as np

from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import listed, quoted


class Typed(str):
    """A flag's value: a name or, if no column has that name, several with commas between."""


def make_unique(names: Sequence[Name]) -> tuple[list[Name], list[str]]:
    """Give repeated names the suffixes _2, _3 and so on. Also returns a note, if any were."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names), []
    unique: list[Name] = []
    repeats: dict[Name, int] = {}
    for name in names:
        repeats[name] = repeats.get(name, 0) + 1
        if repeats[name] > 1:
            while f"{name}_{repeats[name]}" in taken:
                repeats[name] += 1
            name = f"{name}_{repeats[name]}"
            taken.add(name)
        unique.append(name)
    renamed = [new for new, old in zip(unique, names, strict=True) if new != old]
    return unique, [f"repeated names got a suffix: {listed(renamed)}"]


def find_columns(wanted: Attributes, positions: Mapping[Name, int], option: str) -> list[int]:
    """Positions, without repeats. An integer is a position unless some column has it as name."""
    if wanted is None:
        return []
    is_one = isinstance(wanted, str) or (isinstance(wanted, tuple) and wanted in positions)
    given: Iterable[Any] = [wanted] if is_one or not isinstance(wanted, Iterable) else wanted
    keys = [
        part
        for key in given
        for part in (key.split(",") if isinstance(key, Typed) and key not in positions else [key])
    ]
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        if len(keys) != len(positions):
            raise ValueError(f"{option}: a mask needs {len(positions)} entries; got {len(keys)}")
        return [position for position, chosen in enumerate(keys) if chosen]
    return list(dict.fromkeys(find_column(key, positions, option) for key in keys))


def find_column(
    key: object, positions: Mapping[Name, int], option: str, noun: str = "column"
) -> int:
    if not isinstance(key, Hashable):
        raise TypeError(f"{option} takes names or positions of {noun}s; got {quoted(key)}")
    if key in positions:
        return positions[key]
    if isinstance(key, Integral):
        if not -len(positions) <= int(key) < len(positions):
            raise ValueError(f"{option}: there is no position {key} in {len(positions)} {noun}s")
        return int(key) % len(positions)
    typed = str(key).strip().casefold()
    alike = [name for name in positions if str(name).strip().casefold() == typed]
    if len(alike) == 1:
        return positions[alike[0]]
    close = alike or difflib.get_close_matches(str(key), [str(name) for name in positions], 3)
    hint = f"did you mean {listed(close)}?" if close else f"there are {listed(list(positions))}"
    raise ValueError(f"{option}: no {noun} is named {quoted(key)}; {hint}")


def match_names(
    wanted: Sequence[Name],
    offered: Sequence[Name],
    things: str,
    owners: tuple[str, str],
    *,
    spare: bool = False,
) -> Array:
    """Where each wanted name is among the offered, of which only `spare` allows more."""
    positions = dict(zip(offered, range(len(offered)), strict=True))
    found = np.fromiter(map(positions.get, wanted, repeat(-1)), np.intp, len(wanted))
    if (
        len(positions) == len(offered)
        and (spare or len(wanted) == len(offered))
        and found.min(initial=0) >= 0
        and np.bincount(found).max(initial=0) <= 1
    ):
        return found
    known = set(wanted)
    for names, distinct, owner in ((wanted, known, owners[0]), (offered, positions, owners[1])):
        if len(distinct) < len(names):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            raise ValueError(f"these {things} are repeated in {owner}: {listed(repeated)}")
    absent = [name for name in wanted if name not in positions]
    extra = [name for name in offered if name not in known]
    sides = [
        f"only in {owner}: {listed(names, 5)}"
        for owner, names in zip(owners, (absent, extra), strict=True)
        if names
    ]
    raise ValueError(f"the {things} do not match; {'; '.join(sides)}")
