"""Many short sequences, held one after another in one array."""

from itertools import pairwise

import numpy as np

from roughcore._common.types import Array


def starts_of(lengths: Array) -> Array:
    """Where each run begins, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.intp)
    lengths.cumsum(out=starts[1:])
    return starts


def spans(firsts: Array, lengths: Array) -> Array:
    """The positions of some runs, one run after another."""
    starts = starts_of(lengths)
    positions: Array = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths)
    return positions


def number_runs(values: Array, starts: Array) -> Array:
    """Equal runs get equal numbers, from 0 in order of first appearance."""
    encoded, numbers = values.tobytes(), dict[bytes, int]()
    bounds = pairwise((starts * (values.nbytes // max(len(values), 1))).tolist())
    found = [numbers.setdefault(encoded[start:stop], len(numbers)) for start, stop in bounds]
    return np.array(found, np.intp)
