"""A table's attributes as points, and what it means to be within a radius."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from roughcore._common.arguments import check_choice, check_flag, check_number
from roughcore._common.space import GAPPED, METRICS, NOMINAL, Points, Space
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Attributes, Name
from roughcore._kernels.neighbors import MISSING, settle_axes
from roughcore.table.decision_table import DecisionTable, check_table
from roughcore.table.names import find_columns
from roughcore.table.scaling import LARGEST_NUMBER, slabs, stack_numbers, too_large
from roughcore.table.sources import table_source

SLACK = 1e-12
"""Pairs at exactly the radius are common, and rounding must not push them out."""

ROUNDING = 2.0**-50


def in_blocks(axes: Array, n_rows: int) -> Iterator[Array]:
    return (axes[part] for part in slabs(len(axes), n_rows))


def _divide_by_deviations(points: Points) -> None:
    values, kinds, _, spans = points
    for axes in in_blocks(np.flatnonzero((kinds != NOMINAL) & (spans > 0)), values.shape[1]):
        block = values[axes]
        if has_gaps := (kinds[axes] == GAPPED).any():
            block[block == MISSING] = np.nan
        deviations = (np.nanstd if has_gaps else np.std)(block, axis=1)
        values[axes] = np.fmin(block / deviations[:, None], MISSING)
        spans[axes] /= deviations


class Geometry(Space):
    """The chosen attributes, numbered from 0."""

    def __init__(
        self,
        values: Array,
        names: Sequence[Name],
        nominal: list[int],
        labels: Array,
        metric: str,
        scale: bool | str,
        n_threads: int | None,
    ) -> None:
        check_choice("metric", metric, METRICS)
        if isinstance(scale, str) and scale != "std":
            raise TypeError(f"scale must be True or False, or 'std'; got {scale!r}")
        self.names, self._scaled = names, scale == "std" or check_flag("scale", scale)
        n_axes, n_threads = len(values), resolve_threads(n_threads)
        points = Points(values, np.zeros(n_axes, np.uint8), np.empty(n_axes), np.empty(n_axes))
        if nominal:
            points.kinds[nominal] = NOMINAL
        if (beyond := settle_axes(*points, self._scaled, LARGEST_NUMBER, n_threads)) is not None:
            raise too_large(names[beyond])
        if scale == "std":
            _divide_by_deviations(points)
        super().__init__(points, labels, metric, n_threads)

    @classmethod
    def of(
        cls,
        table: DecisionTable,
        attributes: Attributes,
        metric: str,
        scale: bool | str,
        n_threads: int | None,
        labels: Array | None = None,
    ) -> "Geometry":
        check_table(table)
        columns = table._columns
        if attributes is not None:
            columns = [columns[position] for position in table._find(attributes)]
        return cls(
            stack_numbers(columns, table.n_rows),
            [column.name for column in columns],
            [axis for axis, column in enumerate(columns) if column.kind == "nominal"],
            table._labels if labels is None else labels,
            metric,
            scale,
            n_threads,
        )

    @classmethod
    def unlabelled(
        cls,
        rows: Any,
        attributes: Attributes,
        metric: str,
        scale: bool | str,
        n_threads: int | None,
    ) -> "Geometry":
        """From a table, or from anything that one can be built from."""
        if type(rows) is np.ndarray and rows.ndim == 2 and rows.size and rows.dtype.kind in "iuf":
            names = [f"x{j}" for j in range(rows.shape[1])]
            if attributes is not None:
                chosen = find_columns(attributes, {x: j for j, x in enumerate(names)}, "attributes")
                rows, names = rows[:, chosen], [names[j] for j in chosen]
            values, labels = np.array(rows.T, float, order="C"), np.zeros(len(rows), np.uint8)
            return cls(values, names, [], labels, metric, scale, n_threads)
        if not isinstance(rows, DecisionTable):
            source = table_source(rows)
            rows = DecisionTable(source, np.zeros(source.n_rows, np.uint8))
        return cls.of(rows, attributes, metric, scale, n_threads, np.zeros(len(rows), np.uint8))

    def reach(self, radius: object) -> float:
        """The radius with room for rounding. Radius 0 takes none: it means equal values."""
        radius = check_number("radius", radius)
        if self._scaled or not radius:
            return radius and radius + SLACK
        lows, spans = self.points.lows, self.points.spans
        return radius * (1 + SLACK) + ROUNDING * float(np.maximum(-lows, lows + spans).sum())
