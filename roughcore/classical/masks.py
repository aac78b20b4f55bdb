"""Sets of attributes as bit masks in 64-bit words, and the absorption of clauses."""

import numpy as np

from roughcore._common.types import Array, Mask
from roughcore._kernels.clauses import SubsetIndex

ROWS_PER_CALL = 16_384
N_SIFTING = 512

QUICK = 400
"""An effort at which absorption misses some supersets in huge sets, which a search can bear."""
EXACT = 2**62


def pack(members: Mask) -> Array:
    """From booleans along the last axis."""
    packed = np.zeros((*members.shape[:-1], max(-(-members.shape[-1] // 64), 1) * 8), np.uint8)
    packed[..., : -(-members.shape[-1] // 8)] = np.packbits(members, axis=-1, bitorder="little")
    return packed.view("<u8")


def unpack(masks: Array, n_attributes: int) -> Mask:
    bits = np.unpackbits(masks.view(np.uint8), axis=-1, count=n_attributes, bitorder="little")
    return bits.view(bool)


def sizes(masks: Array) -> Array:
    return np.bitwise_count(masks).sum(axis=-1, dtype=np.int32)  # type: ignore[no-any-return]


def project(masks: Array, attributes: Array) -> Array:
    """The masks over only these attributes, renumbered from 0."""
    n_words = masks.shape[1]
    step = ROWS_PER_CALL // n_words + 1
    parts = (masks[start : start + step] for start in range(0, len(masks) or 1, step))
    return np.concatenate([pack(unpack(p, 64 * n_words).take(attributes, axis=1)) for p in parts])


def minimal(clauses: Array, effort: int, n_threads: int) -> Array:
    """Positions of the clauses that contain no other, in ascending order of the clauses."""
    if not len(clauses):
        return np.empty(0, dtype=np.intp)
    order = np.arange(len(clauses))
    if len(clauses) > 4 * N_SIFTING:  # most can go before anything is sorted
        shortest = np.argsort(sizes(clauses).astype(np.uint16), kind="stable")[:N_SIFTING]
        shortest = shortest[minimal(clauses[shortest], effort, 1)]
        order = np.concatenate([shortest, SubsetIndex(clauses[shortest], 0).sifted(clauses)])
    words = clauses[order].T
    order = order[np.argsort(words[0]) if len(words) == 1 else np.lexsort(words)]
    ordered = clauses[order]
    is_first = np.ones(len(order), dtype=bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    order = np.minimum.reduceat(order, np.flatnonzero(is_first))
    index = SubsetIndex(ordered[is_first], effort)
    kept = [
        index.minimal(start, min(start + ROWS_PER_CALL, len(order)), n_threads)
        for start in range(0, len(order), ROWS_PER_CALL)
    ]
    return np.compress(np.concatenate(kept), order)
