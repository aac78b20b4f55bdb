"""A call to time, with its inputs and its rivals."""

from collections.abc import Callable
from typing import NamedTuple

from roughcore import reference


class Case(NamedTuple):
    kinds: dict[str, Callable]
    call: Callable
    peers: dict[str, Callable] = {}  # noqa: RUF012
    """A peer that cannot take a kind of input raises ValueError or TypeError."""
    reference: Callable | None = None
    job: Callable | None = None
    """The size of the job, where that outgrows the input: pairs of neighbors, say."""


def on_parts(kinds, parts, function, peers, job, options):
    """`parts` turns an input into the arguments, which the reference takes as well."""
    package = getattr(reference, function.__module__.split(".")[1], reference)
    twin = getattr(package, function.__name__, None)

    def call(target):
        return lambda given: target(*parts(given), **options)

    return Case(kinds, call(function), peers or {}, twin and call(twin), job)


def on_table(kinds, function, peers=None, job=None, **options):
    return on_parts(kinds, lambda data: [data.table], function, peers, job, options)


def on_symbols(kinds, function, peers=None, job=None, **options):
    return on_parts(kinds, lambda data: [data.symbols], function, peers, job, options)


def on_pair(kinds, function, peers=None, job=None, **options):
    spread = {name: lambda pair, peer=peer: peer(*pair) for name, peer in (peers or {}).items()}
    return on_parts(kinds, lambda pair: pair, function, spread, job, options)
