"""The vote of the nearest rows, by which `select` judges attributes."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from roughcore.reference.cells import columns_of
from roughcore.table import DecisionTable

GRID = 2047
FENCE = 5
N_NEIGHBORS = 5


def votes(
    table: DecisionTable, attributes: Sequence[int], units: Sequence[int]
) -> list[tuple[float, float]]:
    """For each row: its share of the win, and its class's share of the vote."""
    columns, kinds, labels = columns_of(table), table.kinds, table.y.tolist()
    axes = [
        (kinds[a], _on_grid(columns[a]) if kinds[a] == "numeric" else columns[a])
        for a in attributes
    ]
    sizes, outcomes = Counter(labels), []

    def gap(kind: str, first: Any, second: Any) -> int:
        if kind == "nominal" or first is None or second is None:
            return GRID if first != second else 0
        return int(abs(first - second))

    for x in range(len(table)):
        distances = {
            y: sum(gap(kind, cells[x], cells[y]) for kind, cells in axes)
            for y in range(len(table))
            if units[y] != units[x]
        }
        reach = max(sorted(distances.values())[:N_NEIGHBORS], default=0)
        counts = Counter(labels[y] for y, distance in distances.items() if distance <= reach)
        tally = {label: counts[label] * (1 / math.sqrt(size)) for label, size in sizes.items()}
        winners = [label for label, vote in tally.items() if vote == max(tally.values())]
        share = tally[labels[x]] / sum(tally.values()) if counts else 0
        outcomes.append(((labels[x] in winners) / len(winners), share))
    return outcomes


def _on_grid(cells: list[Any]) -> list[int | None]:
    known = sorted(cell for cell in cells if cell is not None)
    skipped = (len(known) - 1) // 4
    if known and (first := known[skipped]) < (third := known[-1 - skipped]):
        least, most = first - FENCE * (third - first), third + FENCE * (third - first)
        cells = [None if cell is None else min(max(cell, least), most) for cell in cells]
        known = [cell for cell in cells if cell is not None]
    low = min(known, default=0)
    span = (max(known, default=0) - low) or 1
    return [None if cell is None else round((cell - low) / span * GRID) for cell in cells]
