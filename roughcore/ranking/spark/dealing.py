"""On the executors: dealing a table's rows at random into blocks that fit a task.

A row's block follows from the seed and its values, never from where Spark keeps it, so the blocks
are the same for any partitioning and after any retry. Equal rows would all land together, so a
first shuffle counts them, and a second deals their copies out in turn.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from roughcore._common.types import Array
from roughcore.ranking.spark.chunks import Chunk, grouped, n_rows_of, unpacked
from roughcore.ranking.spark.coding import Coding
from roughcore.table.assembly import Parts
from roughcore.table.decision_table import DecisionTable

TILE_ROWS = 256

Piece: TypeAlias = tuple[int, tuple[Array, Array]]
"""Where it goes; records, and how many copies there are of each."""


class Layout:
    """A row as a record of bytes: its hash, its class, and its attributes grouped by type."""

    def __init__(self, codings: dict[int, Coding], decision: Coding) -> None:
        self.codings, self.decision = codings, decision
        by_type: dict[str, list[int]] = {}
        for position, coding in codings.items():
            by_type.setdefault(coding.column.data.dtype.str, []).append(position)
        self.groups, start = [], 12
        for dtype, positions in sorted(by_type.items()):
            stop = start + len(positions) * np.dtype(dtype).itemsize
            self.groups.append((dtype, positions, slice(start, stop)))
            start = stop
        self.width = -(-start // 8) * 8

    def records(self, chunk: Chunk, seed: int) -> Array:
        records = np.zeros((n_rows_of(chunk), self.width), np.uint8)
        _labels(records)[:] = self.decision.apply(chunk[-1])
        for dtype, positions, span in self.groups:
            columns = np.stack([self.codings[at].apply(chunk[at]) for at in positions])
            _transpose(columns, records[:, span].view(dtype))
        words = records.view("<u8")
        salts = _scrambled(np.arange(words.shape[1], dtype=np.uint64) + np.uint64(seed))
        step = 2**15 // words.shape[1] + 1
        for start in range(0, len(words), step):
            part = words[start : start + step]
            part[:, 0] = _scrambled(_scrambled(part ^ salts).sum(axis=1))
        return records

    def table(self, records: Array) -> DecisionTable:
        data: dict[int, Array] = {}
        for dtype, positions, span in self.groups:
            columns = np.empty((len(positions), len(records)), dtype)
            _transpose(records[:, span].view(dtype), columns)
            data.update(zip(positions, columns, strict=True))
        attributes = [coding.column._replace(data=data[at]) for at, coding in self.codings.items()]
        decision = self.decision.column
        decision = decision._replace(data=_labels(records).astype(decision.data.dtype))
        table = object.__new__(DecisionTable)
        return table._with(Parts(attributes, decision, None, None, []), None)


def _hashes(records: Array) -> Array:
    return records.view("<u8")[:, 0]


def _labels(records: Array) -> Array:
    return records.view("<u4")[:, 2]


def _transpose(source: Array, target: Array) -> None:
    """By tiles that fit the cache."""
    for i in range(0, source.shape[0], TILE_ROWS):
        for j in range(0, source.shape[1], 4 * TILE_ROWS):
            rows, columns = slice(i, i + TILE_ROWS), slice(j, j + 4 * TILE_ROWS)
            target[columns, rows] = source[rows, columns].T


def _scrambled(words: Array) -> Array:
    """The output function of SplitMix64, as in the sampler."""
    words = (words ^ (words >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(words ^ (words >> 31))


def _distinct(records: Array, counts: Array) -> tuple[Array, Array]:
    """Each record once, in an order that depends on nothing else."""
    order = np.argsort(_hashes(records))
    is_new = np.diff(_hashes(records)[order], prepend=~_hashes(records)[order[:1]]) != 0
    tied = np.flatnonzero(~is_new)
    if not np.array_equal(records[order[tied]], records[order[tied - 1]]):  # hashes collide
        order = np.argsort(records.view(f"V{records.shape[1]}")[:, 0])
        order = order[np.argsort(_hashes(records)[order], kind="stable")]
        is_new[tied] = (records[order[tied]] != records[order[tied - 1]]).any(axis=1)
    starts = np.flatnonzero(is_new)
    return records[order[starts]], np.add.reduceat(counts[order], starts)


def _received(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """A partition's pieces, which all have one key, as one."""
    keys, records, counts = [], [], []
    for key, piece in pieces:
        keys.append(key)
        records.append(piece[0])
        counts.append(piece[1])
    if keys:
        joined = np.concatenate(records)
        records.clear()
        yield keys[0], _distinct(joined, np.concatenate(counts))


class Deal(NamedTuple):
    """Each class is dealt into piles, and block i is pile i of every class."""

    seed: int
    n_buckets: int
    n_piles: Array
    n_blocks: int

    def to_buckets(self, rows: Iterable[Any], layout: Layout) -> Iterator[Piece]:
        for chunk in unpacked(rows):
            records = layout.records(chunk, self.seed)
            counts = np.ones(len(records), np.int64)
            if not np.diff(np.sort(_hashes(records))).all():
                records, counts = _distinct(records, counts)
            for bucket, at in grouped(_scrambled(_hashes(records)) % np.uint64(self.n_buckets)):
                yield bucket, (records[at], counts[at])

    def to_blocks(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        for _, (records, counts) in _received(pieces):
            n_piles = self.n_piles[_labels(records)]
            first = (_hashes(records) >> 1).astype(np.int64) % n_piles
            n_reached = np.minimum(counts, n_piles)
            rows = np.repeat(np.arange(len(records)), n_reached)
            turns = np.arange(len(rows)) - (np.cumsum(n_reached) - n_reached)[rows]
            piles = (first[rows] + turns) % n_piles[rows]
            kept = piles < self.n_blocks
            rows, turns = rows[kept], turns[kept]
            copies = (counts[rows] - turns - 1) // n_piles[rows] + 1
            for block, at in grouped(piles[kept]):
                yield block, (records[rows[at]], copies[at])

    def to_tables(
        self, pieces: Iterable[Piece], layout: Layout
    ) -> Iterator[tuple[int, DecisionTable]]:
        for block, (records, counts) in _received(pieces):
            copies = records if counts.max() == 1 else np.repeat(records, counts, axis=0)
            yield block, layout.table(copies)
