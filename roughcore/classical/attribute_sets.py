"""Millions of attribute sets in a few bytes each.

A set of a given size is a row of bytes in whichever encoding is shorter: an inverted bit mask,
first column in the highest bit, or its big-endian positions in ascending order. In both, the
order of the byte strings is the order by column positions.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Self, overload

import numpy as np

from roughcore._common.types import Array, Name
from roughcore._common.wording import counted, listed
from roughcore._kernels.row_sort import sort_rows
from roughcore.classical import masks

if TYPE_CHECKING:
    import pandas as pd

ROWS_AT_ONCE = 8192


class Encoding:
    def __init__(self, n_attributes: int) -> None:
        self.n_attributes = n_attributes
        self.mask_bytes = -(-n_attributes // 8)
        self.position_type = np.min_scalar_type(max(n_attributes - 1, 0)).newbyteorder(">")

    def uses_mask(self, size: int) -> bool:
        return self.mask_bytes <= size * self.position_type.itemsize

    def rows(self, flat: Array, size: int) -> Array:
        width = min(self.mask_bytes, size * self.position_type.itemsize)
        return flat.reshape(-1, max(width, 1))

    def encode(self, members: Array, size: int) -> Array:
        if self.uses_mask(size):
            return ~np.packbits(members, axis=1).ravel()
        return np.nonzero(members)[1].astype(self.position_type).view(np.uint8)

    def positions(self, rows: Array, size: int) -> Array:
        if size and not self.uses_mask(size):
            return rows.view(self.position_type).astype(np.intp)
        members = np.unpackbits(~rows, axis=1, count=self.n_attributes)
        return np.nonzero(members)[1].reshape(len(rows), size)


class AttributeSets(Sequence[list[Name]]):
    """A sequence of name lists, sorted by length and then by column positions."""

    _noun = "attribute set"

    def __init__(
        self,
        attributes: list[Name],
        shared: list[int],
        batches: Iterable[Mapping[int, Array]],
        n_threads: int,
    ) -> None:
        """Each set is `shared` and one encoded row of the batches, which hold them by size."""
        self._names = np.fromiter(attributes, dtype=object, count=len(attributes))
        self._shared = np.array(shared, dtype=np.intp)
        self._encoding = Encoding(len(attributes))
        parts: dict[int, list[Array]] = {}
        for batch in batches:
            for size, flat in batch.items():
                parts.setdefault(size, []).append(flat)
        self._rows = {
            size: self._encoding.rows(np.concatenate(parts.pop(size)), size)
            for size in sorted(parts)
        }
        sort_rows(list(self._rows.values()), n_threads)

    @classmethod
    def _from_masks(cls, attributes: list[Name], sets: Array, n_threads: int) -> Self:
        encoding, sizes = Encoding(len(attributes)), masks.sizes(sets)
        batches = (
            {size: encoding.encode(masks.unpack(part, len(attributes)), size)}
            for size in np.unique(sizes).tolist()
            for part in _chunks(sets[sizes == size])
        )
        return cls(attributes, [], batches, n_threads)

    @property
    def attributes(self) -> list[Name]:
        """All the names of the table."""
        return list(self._names)

    @property
    def length_counts(self) -> dict[int, int]:
        """How many sets there are of each length."""
        return {size + len(self._shared): len(rows) for size, rows in self._rows.items()}

    @property
    def attribute_counts(self) -> dict[Name, int]:
        """For each attribute, how many sets contain it."""
        counts = np.zeros(len(self._names), dtype=np.int64)
        for positions in self._all_positions():
            counts += np.bincount(positions.ravel(), minlength=len(counts))
        return dict(zip(self._names, counts.tolist(), strict=True))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each set, and a boolean column for each attribute."""
        import pandas as pd

        members, start = np.zeros((len(self), len(self._names)), dtype=bool), 0
        for positions in self._all_positions():
            np.put_along_axis(members[start : start + len(positions)], positions, True, axis=1)
            start += len(positions)
        return pd.DataFrame(members, columns=self.attributes, copy=False)

    def _positions(self, rows: Array, size: int) -> Array:
        shared = np.broadcast_to(self._shared, (len(rows), len(self._shared)))
        return np.sort(np.hstack([shared, self._encoding.positions(rows, size)]), axis=1)

    def _all_positions(self) -> Iterator[Array]:
        for size, rows in self._rows.items():
            for part in _chunks(rows):
                yield self._positions(part, size)

    def __len__(self) -> int:
        return sum(len(rows) for rows in self._rows.values())

    def __iter__(self) -> Iterator[list[Name]]:
        for positions in self._all_positions():
            yield from self._names[positions].tolist()

    @overload
    def __getitem__(self, index: int) -> list[Name]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[Name]]: ...
    def __getitem__(self, index: int | slice) -> list[Name] | list[list[Name]]:
        if isinstance(index, slice):
            wanted, found = np.arange(*index.indices(len(self))), list[list[Name]]()
            wanted.sort()
            for size, rows in self._rows.items():
                n_here = wanted.searchsorted(len(rows))
                for part in _chunks(wanted[:n_here]):
                    found += self._names[self._positions(rows[part], size)].tolist()
                wanted = wanted[n_here:] - len(rows)
            return found if (index.step or 1) > 0 else found[::-1]
        offset = index + len(self) if index < 0 else index
        for size, rows in self._rows.items():
            if 0 <= offset < len(rows):
                return list(self._names[self._positions(rows[offset : offset + 1], size)[0]])
            offset -= len(rows)
        raise IndexError(f"there is no {self._noun} {index} among {len(self):,}")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __repr__(self) -> str:
        lines = [counted(len(self), self._noun)]
        if lengths := list(self.length_counts):
            span = f"{lengths[0]} to {lengths[-1]}" if len(lengths) > 1 else f"{lengths[0]}"
            lines[0] += f" of {span} of the {counted(len(self._names), 'attribute')}"
        lines += [f"  [{listed(names, 30)}]" for names in self[:10]]
        return "\n".join(lines + [f"  and {len(self) - 10:,} more"] * (len(self) > 10))


class Reducts(AttributeSets):
    """Reducts as a sequence of name lists, sorted by length and then by column positions."""

    _noun = "reduct"


def _chunks(rows: Array) -> Iterator[Array]:
    return (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
