"""Checks on options, with messages that name the option and what it takes."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_count(option: str, value: object, *, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{option} must be a whole number; got {value!r}")
    if int(value) < least:
        raise ValueError(f"{option} must be at least {least}; got {value}")
    return int(value)


def check_number(option: str, value: object, *, least: float = 0, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{option} must be a number; got {value!r}")
    if not least <= float(value) <= most:
        allowed = f"at least {least}" if most == math.inf else f"between {least} and {most}"
        raise ValueError(f"{option} must be {allowed}; got {value}")
    return float(value)


def check_flag(option: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{option} must be True or False; got {value!r}")
    return bool(value)


def random_generator(random_state: object) -> "np.random.Generator":
    """From a seed, a NumPy generator, or None for fresh randomness."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    return np.random.default_rng(check_count("random_state", random_state))


def seed_from(rng: "np.random.Generator") -> int:
    """For work that derives streams of its own, such as one for each subset."""
    return int(rng.integers(2**63))
