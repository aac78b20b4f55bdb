"""The five ways to find cuts."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise
from math import log2
from typing import Any

from roughcore._common.progress import Progress
from roughcore._common.types import Attributes
from roughcore.reference.cells import columns_of, rows_of
from roughcore.table import Cuts, DecisionTable

Labelled = list[tuple[float, Any]]
"""The known values of a column in ascending order, each with its row's class."""


def discretize(
    table: DecisionTable,
    *,
    method: str = "equal_frequency",
    n_bins: int | None = None,
    attributes: Attributes = None,
    significance: float = 0.05,
    n_threads: int | None = None,
    progress: Progress = False,
) -> DecisionTable:
    names = table.select(table.continuous if attributes is None else attributes).attributes
    columns, labels = columns_of(table, names), table.y.tolist()
    if method == "max_discernibility":
        others = rows_of(table, [name for name in table.attributes if name not in names])
        points = _maximal_discernibility(columns, others, labels)
    else:
        points = []
        for column in columns:
            known = [(v, label) for v, label in zip(column, labels, strict=True) if v is not None]
            rows = sorted(known, key=lambda row: row[0])
            if method == "mdl":
                points.append(_mdl(rows))
            elif method == "chimerge":
                points.append(_chimerge(rows, table.classes.tolist(), significance, n_bins))
            else:
                find = {"equal_frequency": _equal_frequency, "equal_width": _equal_width}[method]
                points.append(find([value for value, _ in rows], n_bins or 4))
    return Cuts(dict(zip(names, points, strict=True)), method).apply(table)


def _between(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


def _equal_frequency(values: list[float], n_bins: int) -> list[float]:
    places = [i for i in range(1, len(values)) if values[i - 1] < values[i]]
    nearest = {
        min(places, key=lambda i: abs(i - Fraction(k * len(values), n_bins)))
        for k in range(1, n_bins if places else 0)
    }
    return [_between(values[i - 1], values[i]) for i in sorted(nearest)]


def _equal_width(values: list[float], n_bins: int) -> list[float]:
    if not values:
        return []
    low, high = values[0], values[-1]
    cuts = {low + (high - low) * (k / n_bins) for k in range(1, n_bins)}
    return sorted(cut for cut in cuts if cut < high)


def _entropy(rows: Labelled) -> float:
    counts = Counter(label for _, label in rows).values()
    return -sum(n / len(rows) * log2(n / len(rows)) for n in counts)


def _mdl(rows: Labelled) -> list[float]:
    n, best, least = len(rows), 0, _entropy(rows)
    for i in range(1, n):
        if rows[i - 1][0] < rows[i][0]:
            entropy = (i * _entropy(rows[:i]) + (n - i) * _entropy(rows[i:])) / n
            if entropy < least - 1e-9 * _entropy(rows):
                best, least = i, entropy
    if not best:
        return []
    left, right = rows[:best], rows[best:]
    k, k_left, k_right = (len({label for _, label in part}) for part in (rows, left, right))
    delta = log2(3**k - 2) - (
        k * _entropy(rows) - k_left * _entropy(left) - k_right * _entropy(right)
    )
    if _entropy(rows) - least <= (log2(n - 1) + delta) / n:
        return []
    return [*_mdl(left), _between(left[-1][0], right[0][0]), *_mdl(right)]


def _chi_square(first: Labelled, second: Labelled) -> Fraction:
    totals, total = Counter(label for _, label in first + second), Fraction(0)
    for interval in (first, second):
        observed = Counter(label for _, label in interval)
        for label, n in totals.items():
            expected = Fraction(n * len(interval), totals.total())
            total += (observed[label] - expected) ** 2 / expected
    return total


def _chimerge(
    rows: Labelled, classes: list[Any], significance: float, n_bins: int | None
) -> list[float]:
    from scipy.stats import chi2

    threshold = float(chi2.isf(significance, max(len(classes) - 1, 1)))
    intervals = [[row for row in rows if row[0] == v] for v in sorted({v for v, _ in rows})]
    while len(intervals) > 1:
        scores = [_chi_square(*pair) for pair in pairwise(intervals)]
        if min(scores) >= threshold and len(intervals) <= (n_bins or len(rows)):
            break
        at = scores.index(min(scores))
        intervals[at : at + 2] = [intervals[at] + intervals[at + 1]]
    return [_between(low[-1][0], high[0][0]) for low, high in pairwise(intervals)]


def _maximal_discernibility(
    columns: list[list[Any]], others: list[tuple[Any, ...]], labels: list[Any]
) -> list[list[float]]:
    pairs = {
        (x, y)
        for x, y in combinations(range(len(labels)), 2)
        if labels[x] != labels[y]
        and others[x] == others[y]
        and all((column[x] is None) == (column[y] is None) for column in columns)
    }
    separated = {
        (a, _between(low, high)): {
            (x, y)
            for x, y in pairs
            if column[x] is not None and (column[x] <= low) != (column[y] <= low)
        }
        for a, column in enumerate(columns)
        for low, high in pairwise(sorted(set(column) - {None}))
    }
    points: list[list[float]] = [[] for _ in columns]
    while any(some & pairs for some in separated.values()):
        a, cut = max(separated, key=lambda candidate: len(separated[candidate] & pairs))
        points[a].append(cut)
        pairs -= separated[a, cut]
    return [sorted(cuts) for cuts in points]
