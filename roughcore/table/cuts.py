"""Cuts as data: they print as intervals and apply to new rows."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np

from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Mask, Name
from roughcore._common.wording import counted, listed, quoted
from roughcore._kernels.intervals import assign_intervals
from roughcore.table.columns import Column
from roughcore.table.decision_table import DecisionTable
from roughcore.table.matching import cut_source, find_by_name
from roughcore.table.sources import table_source

if TYPE_CHECKING:
    import pandas as pd

SUPERVISED = ("mdl", "chimerge", "max_discernibility")


class Cuts(Mapping[Name, Array]):
    """For each attribute that was cut, its ascending cut points. A value on a cut goes left.

    Examples
    --------
    >>> cuts = Cuts({"age": [18, 65]})
    >>> cuts.intervals("age")
    ['(-inf, 18]', '(18, 65]', '(65, inf)']
    """

    def __init__(
        self, points: Mapping[Name, Sequence[float] | Array], method: str = "given"
    ) -> None:
        self.method = method
        self._points = {name: np.array(cuts, dtype=float) for name, cuts in points.items()}
        for cuts in self._points.values():
            cuts.setflags(write=False)
        if method == "given":
            for name, cuts in self._points.items():
                if cuts.ndim != 1 or not np.isfinite(cuts).all() or (np.diff(cuts) <= 0).any():
                    raise ValueError(f"the cuts of {quoted(name)} must be finite and ascending")

    @property
    def supervised(self) -> bool:
        """Whether the decision chose the cuts, so that a test on the same rows is biased."""
        return self.method in SUPERVISED

    def __getitem__(self, name: Name) -> Array:
        return self._points[name]

    def __iter__(self) -> Iterator[Name]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return self.keys() == other.keys() and all(np.array_equal(self[a], other[a]) for a in self)

    def intervals(self, name: Name) -> list[str]:
        return interval_labels(self[name].tolist())

    @overload
    def apply(self, rows: DecisionTable, *, n_threads: int | None = None) -> DecisionTable: ...
    @overload
    def apply(self, rows: Any, *, n_threads: int | None = None) -> "pd.DataFrame": ...
    def apply(self, rows: Any, *, n_threads: int | None = None) -> "DecisionTable | pd.DataFrame":
        """Replace numbers by their intervals, in a table or in rows that have no decision.

        Columns are matched by name, and missing stays missing. Rows come back as a pandas frame.
        """
        n_threads = resolve_threads(n_threads)
        if isinstance(rows, DecisionTable):
            columns = list(rows._columns)
            positions = self._find(rows.attributes)
            numbers = [numbers_of(columns[j]) for j in positions]
            codes, has_missing, _ = assign_intervals(numbers, self._all, n_threads)
            for at, column in zip(positions, self._columns(codes, has_missing), strict=True):
                columns[at] = column
            earlier = rows.cuts or Cuts({})
            method = earlier.method if earlier.supervised else self.method
            cuts = Cuts({**earlier, **self}, method) if earlier else self
            return rows._with(rows._parts._replace(columns=columns), cuts)

        import pandas as pd

        source = table_source(rows)
        if not source.n_rows:
            raise ValueError("there are no rows to apply the cuts to")
        source.make_names_unique()
        cut = self._columns(*cut_source(source, self._find(source.names), self._all, n_threads))
        cells = {column.name: column.to_pandas(ordered=True) for column in cut}
        return pd.DataFrame(
            {
                name: cells[name] if name in cells else source.values(j)
                for j, name in enumerate(source.names)
            },
            index=source.index,
        )

    def _find(self, names: list[Name]) -> list[int]:
        return find_by_name(list(self), names, "have cuts")

    @property
    def _all(self) -> list[Array]:
        return list(self._points.values())

    def _columns(self, codes: list[Array], has_missing: Mask) -> list[Column]:
        return [
            Column(name, "nominal", data, cast(Array, Intervals(cuts)), missing)
            for (name, cuts), data, missing in zip(
                self._points.items(), codes, has_missing.tolist(), strict=True
            )
        ]

    def _only(self, names: list[Name]) -> "Cuts":
        return Cuts({name: self[name] for name in names if name in self}, self.method)

    def __repr__(self) -> str:
        lines = [f"Cuts ({self.method}) of {counted(len(self), 'attribute')}"]
        lines += [f"  {name}: {listed(self.intervals(name), 12, str)}" for name in list(self)[:30]]
        return "\n".join(lines + [f"  and {len(self) - 30:,} more"] * (len(self) > 30))


class Intervals:
    """Stands for the array of a cut column's levels. Most methods only ask for its length, and
    spelling the labels would take many times longer than the cutting.
    """

    def __init__(self, cuts: Array) -> None:
        self._cuts = cuts

    @cached_property
    def _labels(self) -> Array:
        return np.array(interval_labels(self._cuts.tolist()), dtype=object)

    def __reduce__(self) -> tuple[Any, ...]:
        return Intervals, (np.array(self._cuts),)

    def __len__(self) -> int:
        return len(self._cuts) + 1

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._labels, dtype, copy=copy)

    def __getitem__(self, which: Any) -> Any:
        return self._labels[which]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._labels, name)


def refuse_supervised(cuts: Cuts | None) -> None:
    """Before a test of the attributes against the decision."""
    if cuts is not None and cuts.supervised:
        raise ValueError(
            f"this table was cut by {cuts.method}, which looks at the decision, so even "
            "noise would pass a test; give the table as it was before discretize"
        )


def interval_labels(cuts: list[float]) -> list[str]:
    ends = [f"{cut:.12g}" for cut in cuts]
    ends = ends if len(set(ends)) == len(ends) else list(map(repr, cuts))
    closed = [f"({low}, {high}]" for low, high in pairwise(["-inf", *ends])]
    return [*closed, f"({ends[-1] if ends else '-inf'}, inf)"]


def numbers_of(column: Column) -> Array:
    if column.levels is not None and not len(column.levels):
        return np.full(len(column.data), np.nan)
    values = column.values()
    if values.dtype.kind not in "iuf":
        raise ValueError(f"column {quoted(column.name)} holds symbols, and only numbers can be cut")
    return values
