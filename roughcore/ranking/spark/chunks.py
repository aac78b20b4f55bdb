"""On the executors: a DataFrame's rows as compact chunks, and tallies of what their columns hold.

Spark hands rows to Python slowly, so it is asked to do so once. Tallies merge to the same in
any order, and stay small however many rows there are.
"""

import heapq
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from roughcore._common.types import Array
from roughcore.table.columns import MOST_DISCRETE_VALUES, Column, encode_numbers

CHUNK_BYTES = 2**25
MAX_LEVELS = 250_000
MAX_LEVELS_IN_ALL = 2_000_000
N_EXAMPLES = 50

Form: TypeAlias = Literal["numbers", "symbols", "text"]
"""Text is symbols that may turn out to spell numbers."""


class Cells(NamedTuple):
    """Symbols or text, as codes into an Arrow array of the distinct cells; the last is missing."""

    codes: Array
    distinct: Any
    numbers: Array
    """For each distinct cell, the number that it plainly spells, or NaN."""


Chunk: TypeAlias = list[Column | Cells]


def pack(*arguments: Any) -> Iterator[Any]:
    """`packed`, for mapInArrow."""
    import pyarrow as pa

    for (chunk,) in packed(*arguments):
        yield pa.record_batch([pa.array([chunk], pa.binary())], ["chunk"])


def packed(
    parse: Callable[[Any], Any] | None,
    positions: list[int],
    forms: list[Form],
    decimal: str,
    batches: Iterable[Any],
) -> Iterator[tuple[bytes]]:
    """`parse` splits lines of text into columns, of which `positions` are kept."""
    for rows in _joined(batches):
        columns = rows.columns if parse is None else parse(rows.column(0)).select(positions).columns
        if not len(columns[0]):
            continue
        chunk: dict[int, Column | Cells] = {}
        by_type: dict[Any, dict[int, Array]] = {}
        for j, (column, form) in enumerate(zip(columns, forms, strict=True)):
            if form == "numbers":
                values = column.to_numpy()
                by_type.setdefault(values.dtype, {})[j] = values
            else:
                chunk[j] = _as_cells(column, form, decimal)
        for group in by_type.values():
            block = np.stack(list(group.values()))
            encoded = encode_numbers(list(group), block, "numeric", copy=False)
            chunk.update(zip(group, encoded, strict=True))
        yield (pickle.dumps([chunk[j] for j in range(len(forms))], pickle.HIGHEST_PROTOCOL),)


def _joined(batches: Iterable[Any]) -> Iterator[Any]:
    import pyarrow as pa

    waiting, n_bytes = [], 0
    for batch in filter(len, batches):
        waiting.append(batch)
        if (n_bytes := n_bytes + batch.get_total_buffer_size()) >= CHUNK_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, n_bytes = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _as_cells(column: Any, form: Form, decimal: str) -> Cells:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    coded = column.combine_chunks().dictionary_encode()
    distinct, n = coded.dictionary, len(coded.dictionary)
    numbers = np.full(n, np.nan)
    if form == "text" and n:
        # Zero-padded and very long integers may be codes, so they are left to the rules.
        plain = rf"^-?(0|[1-9]\d{{0,14}})([{decimal}]\d+)?([eE][-+]?\d\d?)?$"
        spelled = pc.if_else(pc.match_substring_regex(distinct, plain), distinct, None)
        spelled = spelled if decimal == "." else pc.replace_substring(spelled, decimal, ".")
        numbers = spelled.cast(pa.float64()).to_numpy(zero_copy_only=False)
    codes = coded.indices.fill_null(n).to_numpy().astype(np.min_scalar_type(n))
    return Cells(codes, distinct, numbers)


def unpacked(rows: Iterable[Any]) -> Iterator[Chunk]:
    return (pickle.loads(row[0]) for row in rows)


def n_rows_of(chunk: Chunk) -> int:
    return len(chunk[0].codes if isinstance(chunk[0], Cells) else chunk[0].data)


@dataclass
class Distinct:
    """Values with their counts: all, or if they are too many, the first few in sorted order."""

    most: int
    counts: Counter[Any] = field(default_factory=Counter)
    is_partial: bool = False

    def add(self, counts: dict[Any, int], is_partial: bool = False) -> None:
        self.counts.update(counts)
        self.is_partial |= is_partial or len(self.counts) > self.most
        if self.is_partial:
            self.counts = Counter(dict(heapq.nsmallest(N_EXAMPLES, self.counts.items())))


@dataclass
class Tally:
    """Of one column. `numbers` are spelled, if it is text; `words` are its other cells."""

    numbers: Distinct = field(default_factory=lambda: Distinct(N_EXAMPLES))
    words: Distinct = field(default_factory=lambda: Distinct(MAX_LEVELS))
    n_numbers: int = 0
    n_missing: int = 0
    low: float = np.inf
    high: float = -np.inf
    is_whole: bool = True
    fits_float32: bool = True

    def add_range(self, values: Array) -> None:
        values = values[~np.isnan(values)]
        if len(values):
            self.low = min(self.low, values.min().item())
            self.high = max(self.high, values.max().item())
            self.is_whole = self.is_whole and bool((np.floor(values) == values).all())
            with np.errstate(over="ignore"):
                self.fits_float32 = self.fits_float32 and bool(
                    (values.astype("f4") == values).all()
                )

    def add_numbers(self, column: Column) -> None:
        values = column.data if column.levels is None else column.levels
        self.add_range(values)
        self.n_missing += int(column.missing().sum()) if column.has_missing else 0
        # Only a very short chunk takes a few values for continuous ones.
        is_many = len(values) > 2 * MOST_DISCRETE_VALUES
        few = [] if is_many else values[~np.isnan(values)].tolist()
        self.numbers.add(dict.fromkeys(few, 1), is_many)

    def add_cells(self, cells: Cells, as_words: bool) -> None:
        import pyarrow.compute as pc

        counts = np.bincount(cells.codes, minlength=len(cells.distinct) + 1)
        self.n_missing += int(counts[-1])
        is_word = np.isnan(cells.numbers) | as_words
        self.add_range(cells.numbers)
        self.n_numbers += int(counts[:-1][~is_word].sum())
        for distinct, chosen in ((self.words, is_word), (self.numbers, ~is_word)):
            at = np.flatnonzero(chosen)
            is_partial = len(at) > (N_EXAMPLES if distinct.is_partial else distinct.most)
            if is_partial:
                at = at[pc.bottom_k_unstable(cells.distinct.take(at), N_EXAMPLES).to_numpy()]
            found = zip(cells.distinct.take(at).to_pylist(), counts[at].tolist(), strict=True)
            distinct.add(dict(found), is_partial)

    def add(self, other: "Tally") -> None:
        self.numbers.add(other.numbers.counts, other.numbers.is_partial)
        self.words.add(other.words.counts, other.words.is_partial)
        self.n_numbers += other.n_numbers
        self.n_missing += other.n_missing
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)
        self.is_whole &= other.is_whole
        self.fits_float32 &= other.fits_float32


Survey: TypeAlias = tuple[int, dict[int, Tally]]
"""The number of rows, and tallies by position."""


def survey(positions: list[int], as_words: bool, rows: Iterable[Any]) -> Iterator[Survey]:
    n_rows, tallies = 0, {position: Tally() for position in positions}
    for chunk in unpacked(rows):
        n_rows += n_rows_of(chunk)
        for position, tally in tallies.items():
            if isinstance(column := chunk[position], Cells):
                tally.add_cells(column, as_words)
            else:
                tally.add_numbers(column)
    yield n_rows, tallies


def merged(first: Survey, second: Survey) -> Survey:
    for position, tally in first[1].items():
        tally.add(second[1][position])
    return first[0] + second[0], first[1]


def grouped(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each key that occurs, and where."""
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    starts = np.flatnonzero(np.diff(keys[order].astype(np.int64), prepend=-1))
    return zip(keys[order[starts]].tolist(), np.split(order, starts[1:]), strict=False)


def hash_values(
    positions: list[int], n_buckets: int, rows: Iterable[Any]
) -> Iterator[tuple[int, tuple[int, Array]]]:
    """The first step in counting distinct values that are too many to list."""
    from pandas.util import hash_array

    for chunk in unpacked(rows):
        for position in positions:
            if isinstance(column := chunk[position], Cells):
                values = column.distinct.to_numpy(zero_copy_only=False)
            else:
                values = column.data if column.levels is None else column.levels
            hashes = hash_array(values, categorize=False)
            for bucket, at in grouped(hashes % np.uint64(n_buckets)):
                yield bucket, (position, hashes[at])


def count_hashes(pieces: Iterable[tuple[int, tuple[int, Array]]]) -> Iterator[Counter[int]]:
    found: dict[int, list[Array]] = {}
    for _, (position, hashes) in pieces:
        found.setdefault(position, []).append(hashes)
    yield Counter({at: len(np.unique(np.concatenate(parts))) for at, parts in found.items()})
