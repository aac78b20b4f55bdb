"""The table that every method takes."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import counted, listed
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.partition import Partition
from roughcore.table.assembly import Parts, assemble
from roughcore.table.columns import Column, Kind, encode_numbers
from roughcore.table.names import find_columns
from roughcore.table.raw import Source
from roughcore.table.sources import table_source

if TYPE_CHECKING:
    import pandas as pd

    from roughcore.table.cuts import Cuts


class DecisionTable:
    """Objects in rows, attributes in columns, and a class for each object.

    The data is checked, copied and encoded once. Printing a table shows what was understood.

    Parameters
    ----------
    X : array, list of rows, dict of columns, or pandas, polars or pyarrow frame
    y : array-like of shape (n_rows,), or the name of a column of X
    nominal, numeric : names or positions of columns
        Overrule the rules for these columns. ``nominal="all"`` makes all others nominal.
    index : name or position of a column, or several
        Row names.
    ignore : names or positions of columns
    groups : array-like of shape (n_rows,), or the name of a column of X
        Marks replicates of one subject.

    Examples
    --------
    >>> table = DecisionTable([["red", 1.5], ["blue", 0.5], ["red", 2.5]], ["a", "b", "a"])
    >>> table.attributes, table.kinds
    (['x0', 'x1'], ['nominal', 'numeric'])
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        nominal: Attributes = None,
        numeric: Attributes = None,
        index: Attributes = None,
        ignore: Attributes = None,
        groups: Any = None,
    ) -> None:
        source = X if isinstance(X, Source) else table_source(X)
        self._parts = assemble(
            source, y, nominal=nominal, numeric=numeric, index=index, ignore=ignore, groups=groups
        )
        self._cuts: Cuts | None = None

    def _with(self, parts: Parts, cuts: "Cuts | None") -> "DecisionTable":
        table = object.__new__(DecisionTable)
        table._parts, table._cuts = parts, cuts
        return table

    @property
    def attributes(self) -> list[Name]:
        """The frame's column names, or "x0", "x1" and so on."""
        return list(self._positions)

    @property
    def kinds(self) -> list[Kind]:
        """For each attribute, "nominal" or "numeric"."""
        return [column.kind for column in self._columns]

    @property
    def continuous(self) -> list[Name]:
        """The numeric attributes that have too many values to be taken as symbols."""
        return [column.name for column in self._columns if column.levels is None]

    @property
    def decision(self) -> Name:
        """The name of the decision."""
        return self._parts.decision.name

    @property
    def classes(self) -> Array:
        """The distinct decisions, sorted."""
        return np.array(self._parts.decision.levels)

    @property
    def y(self) -> Array:
        """The decision of each row."""
        return self._parts.decision.values()

    @property
    def row_names(self) -> Array | None:
        return None if self._parts.row_names is None else self._parts.row_names.copy()

    @property
    def groups(self) -> Array | None:
        """For each row, the number of its subject."""
        return None if self._parts.groups is None else self._parts.groups.astype(np.intp)

    @property
    def notes(self) -> list[str]:
        """What was done to the input that its owner should know."""
        return list(self._parts.notes)

    @property
    def cuts(self) -> "Cuts | None":
        """The cuts, if `discretize` made this table."""
        return self._cuts

    @property
    def n_rows(self) -> int:
        return len(self._labels)

    @property
    def n_attributes(self) -> int:
        return len(self._columns)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, self.n_attributes

    def __len__(self) -> int:
        return self.n_rows

    def select(self, attributes: Attributes) -> "DecisionTable":
        """The same rows with only these attributes, in the order given."""
        return self._at(self._find(attributes))

    def _at(self, positions: Iterable[int]) -> "DecisionTable":
        """Unlike `select`, which reads an integer as a name first."""
        columns = [self._columns[position] for position in positions]
        cuts = self._cuts and self._cuts._only([column.name for column in columns])
        return self._with(self._parts._replace(columns=columns), cuts)

    def take(self, rows: Any) -> "DecisionTable":
        """Only these rows, given as positions or a mask. Columns keep their kinds and cuts."""
        at = np.arange(self.n_rows)[rows]
        if at.ndim != 1 or not len(at):
            raise ValueError("rows must be a list of positions, or a mask, with at least one row")
        columns, decision, row_names, groups, notes = self._parts
        parts = Parts(
            [column.take(at, keep_levels=self._is_cut(column)) for column in columns],
            decision.take(at),
            None if row_names is None else row_names[at],
            None if groups is None else np.unique(groups[at], return_inverse=True)[1],
            notes,
        )
        return self._with(parts, self._cuts)

    def to_frame(self) -> "pd.DataFrame":
        """The attributes and then the decision. Nominal columns are categoricals."""
        import pandas as pd

        columns = [*self._columns, self._parts.decision]
        cells = {column.name: column.to_pandas(ordered=self._is_cut(column)) for column in columns}
        return pd.DataFrame(cells, index=self._parts.row_names)

    def __repr__(self) -> str:
        return "\n".join(self._summary() + [f"  {'note':<12}{note}" for note in self._parts.notes])

    def _summary(self) -> list[str]:
        nominal = [column for column in self._columns if column.kind == "nominal"]
        ordered = [c.name for c in self._columns if c.kind == "numeric" and c.levels is not None]
        n_missing = sum(np.count_nonzero(c.missing()) for c in self._columns if c.has_missing)
        sizes = np.bincount(self._labels)
        labels = self.classes
        classes = listed(range(len(sizes)), show=lambda k: f"{labels[k]} ({sizes[k]:,})")
        n_inconsistent = self._count_inconsistent()
        facts = {
            "nominal": listed([column.name for column in nominal], show=str),
            "ordered": ordered and f"{listed(ordered, show=str)} (numbers, taken as ordered)",
            "continuous": listed(self.continuous, show=str),
            "missing": counted(int(n_missing), "cell") if n_missing else "none",
            "classes": f"{len(sizes):,} in {self.decision}: {classes}",
            "consistent": "yes"
            if not n_inconsistent
            else f"no: {n_inconsistent:,} rows equal a row of another class",
        }
        title = f"DecisionTable: {counted(len(self), 'row')}, {counted(self.shape[1], 'attribute')}"
        return [title, *(f"  {topic:<12}{fact}" for topic, fact in facts.items() if fact)]

    # What follows is for roughcore's methods.

    @property
    def _columns(self) -> list[Column]:
        return self._parts.columns

    @property
    def _labels(self) -> Array:
        return self._parts.decision.data

    @cached_property
    def _positions(self) -> dict[Name, int]:
        return {column.name: position for position, column in enumerate(self._columns)}

    def _find(self, attributes: Attributes, option: str = "attributes") -> list[int]:
        if attributes is None:
            return list(range(self.n_attributes))
        return find_columns(attributes, self._positions, option)

    def _is_cut(self, column: Column) -> bool:
        """Then its codes number the intervals, in their order."""
        return self._cuts is not None and column.name in self._cuts._points

    def _count_inconsistent(self) -> int:
        if _tell_all_rows_apart(self._columns):
            return 0
        partition, n_threads = whole_partition(self._labels), resolve_threads(None)
        for column in self._columns:
            if not partition.n_rows:
                break
            if column.levels is None:
                cells = np.zeros_like(column.data)  # rows without a conflict need no code
                cells[partition.rows] = column.data[partition.rows]
                (column,) = encode_numbers([column.name], cells[None], "nominal")
            partition = partition.refine(code_matrix([column]), [0], n_threads)
        return partition.n_rows


def _tell_all_rows_apart(columns: list[Column]) -> bool:
    """A quick proof from a few continuous columns, which may fail: rows differ if their sums do."""
    complete = (c.data for c in columns if c.levels is None and not c.has_missing)
    if not (numbers := list(islice(complete, 4))):
        return False
    sums = np.zeros(len(numbers[0]))
    with np.errstate(over="ignore", invalid="ignore"):
        for cells in numbers:
            sums *= np.pi
            sums += cells
    sums.sort()
    return bool((sums[:-1] < sums[1:]).all())


def check_table(table: object) -> None:
    if not isinstance(table, DecisionTable):
        raise TypeError(
            f"expected a DecisionTable, got {type(table).__name__}; "
            "build one with DecisionTable(X, y) or read_table(path)"
        )


def code_matrix(columns: list[Column]) -> CodeMatrix:
    """The kernels' view of columns that have levels."""
    n_levels = [len(column.levels) for column in columns]  # type: ignore[arg-type]
    n_codes = [n + column.has_missing for n, column in zip(n_levels, columns, strict=True)]
    return CodeMatrix([column.data for column in columns], n_levels, n_codes)


def whole_partition(labels: Array) -> Partition:
    """All rows in one block."""
    rows = np.argsort(labels, kind="stable")
    return Partition.whole(rows, labels[rows])


def cell_starts(partition: Partition) -> Array:
    """Where each run of one block and one label begins in the partition's rows."""
    begins = np.empty(partition.n_rows, dtype=bool)
    begins[1:] = partition.labels[1:] != partition.labels[:-1]
    begins[partition.starts[:-1]] = True
    return np.flatnonzero(begins)
