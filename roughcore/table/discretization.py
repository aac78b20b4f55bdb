"""Cutting continuous columns into intervals."""

from itertools import pairwise

import numpy as np

from roughcore._common.arguments import check_choice, check_count, check_number
from roughcore._common.progress import Progress, Report, reporting, silent
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Attributes
from roughcore._kernels import cut_points
from roughcore._kernels.codes import CodeMatrix
from roughcore._kernels.intervals import assign_intervals
from roughcore._kernels.value_sort import sort_at_quantiles, sort_columns
from roughcore.table.columns import Column, encode_numbers
from roughcore.table.cuts import SUPERVISED, Cuts, numbers_of
from roughcore.table.decision_table import (
    DecisionTable,
    check_table,
    code_matrix,
    whole_partition,
)

METHODS = ("equal_frequency", "equal_width", *SUPERVISED)
SELF_SIZING = ("mdl", "max_discernibility")
DEFAULT_BINS = 4
DEFAULT_SIGNIFICANCE = 0.05
MAX_BINS = 65_535
BATCH_CELLS = 2**21


def discretize(
    table: DecisionTable,
    *,
    method: str = "equal_frequency",
    n_bins: int | None = None,
    attributes: Attributes = None,
    significance: float = DEFAULT_SIGNIFICANCE,
    n_threads: int | None = None,
    progress: Progress = False,
) -> DecisionTable:
    """The table with its continuous columns cut into intervals. Its `.cuts` apply to new rows.

    Parameters
    ----------
    method : {"equal_frequency", "equal_width", "mdl", "chimerge", "max_discernibility"}
        The last three look at the decision, and so already select attributes as they cut.
    n_bins : int
        The most intervals that a column gets: 4 by default for the first two methods, and no
        limit for ChiMerge. MDL and maximal discernibility decide for themselves.
    attributes : names or positions
        The numeric columns to cut, if not just the continuous ones.
    significance : float
        ChiMerge keeps a cut where the classes on its two sides differ at this level.

    Examples
    --------
    >>> table = DecisionTable([[0.5], [1.5], [2.5], [3.5]], ["a", "a", "b", "b"])
    >>> discretize(table, n_bins=2).cuts.intervals("x0")
    ['(-inf, 2]', '(2, inf)']
    """
    cuts = find_cuts(table, method, n_bins, attributes, significance, n_threads, progress)
    return cuts.apply(table, n_threads=n_threads)


def find_cuts(
    table: DecisionTable,
    method: str,
    n_bins: int | None,
    attributes: Attributes,
    significance: float,
    n_threads: int | None,
    progress: Progress = False,
) -> Cuts:
    check_table(table)
    check_method(method, n_bins)
    significance = check_number("significance", significance, most=1)
    n_threads = resolve_threads(n_threads)
    columns = table._columns
    positions = _continuous(columns) if attributes is None else table._find(attributes)
    with reporting(progress) as report:
        points = _find_points(
            columns, positions, table._labels, method, n_bins, significance, n_threads, report
        )
    return Cuts({columns[j].name: cuts for j, cuts in zip(positions, points, strict=True)}, method)


def _continuous(columns: list[Column]) -> list[int]:
    return [j for j, column in enumerate(columns) if column.levels is None]


def check_method(method: str, n_bins: int | None, option: str = "method") -> None:
    check_choice(option, method, METHODS)
    if n_bins is not None:
        if method in SELF_SIZING:
            raise ValueError(f"{method} chooses the number of intervals; leave out n_bins=")
        if check_count("n_bins", n_bins, least=2) > MAX_BINS:
            raise ValueError(f"n_bins= takes at most {MAX_BINS:,}; got {n_bins:,}")


def as_symbols(
    columns: list[Column], labels: Array, method: str, n_bins: int | None, n_threads: int
) -> list[Column]:
    """For methods that only count: continuous columns become the numbers of their intervals."""
    positions = _continuous(columns)
    points = _find_points(
        columns, positions, labels, method, n_bins, DEFAULT_SIGNIFICANCE, n_threads, silent
    )
    codes, _, _ = assign_intervals([columns[j].data for j in positions], points, n_threads)
    symbols, numbers = list(columns), np.arange(max(map(len, points), default=0) + 1)
    for j, data, cuts in zip(positions, codes, points, strict=True):
        name, _, _, _, has_missing = columns[j]
        symbols[j] = Column(name, "nominal", data, numbers[: len(cuts) + 1], has_missing)
    return symbols


def _find_points(
    columns: list[Column],
    positions: list[int],
    labels: Array,
    method: str,
    n_bins: int | None,
    significance: float,
    n_threads: int,
    report: Report,
) -> list[Array]:
    values = [numbers_of(columns[position]) for position in positions]
    if method == "max_discernibility":
        others = [columns[j] for j in sorted({*range(len(columns))} - {*positions})]
        return _maximal_discernibility(values, others, labels, n_threads, report)
    points, step = list[Array](), max(BATCH_CELLS // len(labels), n_threads)
    for start in range(0, len(values), step):
        batch = np.array(values[start : start + step], dtype=float)
        points += _cut_batch(batch, method, labels, n_bins, significance, n_threads)
        report("attributes cut", len(points), len(values))
    return points


def _cut_batch(
    batch: Array,
    method: str,
    labels: Array,
    n_bins: int | None,
    significance: float,
    n_threads: int,
) -> list[Array]:
    """The cuts of each of some columns, which are overwritten."""
    n_threads = n_threads if batch.size > 20_000 else 1
    if method == "equal_width":
        low, high = np.fmin.reduce(batch, axis=1)[:, None], np.fmax.reduce(batch, axis=1)[:, None]
        shares = np.arange(1, n_bins or DEFAULT_BINS) / (n_bins or DEFAULT_BINS)
        points = low + (high / 2 - low / 2) * shares * 2  # halved, so that no range overflows
        is_new = (np.diff(points, axis=1, prepend=-np.inf) > 0) & (points < high)
        kept, stops = points[is_new], is_new.sum(axis=1).cumsum().tolist()
        return [kept[start:stop] for start, stop in pairwise([0, *stops])]
    if method == "equal_frequency":
        sort_at_quantiles(batch, n_bins or DEFAULT_BINS, n_threads)
        return cut_points.equal_frequency(batch, n_bins or DEFAULT_BINS)

    n_classes = int(labels.max()) + 1
    classes = labels.astype(np.int32).take(sort_columns(batch, n_threads))
    if method == "mdl":
        return cut_points.minimum_description_length(batch, classes, n_classes, n_threads)
    from scipy.special import chdtri

    threshold = float(chdtri(max(n_classes - 1, 1), significance))
    return cut_points.chimerge(
        batch, classes, n_classes, threshold, n_bins or len(labels), n_threads
    )


def _maximal_discernibility(
    values: list[Array], others: list[Column], labels: Array, n_threads: int, report: Report
) -> list[Array]:
    """Nguyen's heuristic: keep taking the cut that tells the most conflicting pairs apart."""
    if not values:
        return []
    numbers = np.array(values, dtype=float)
    # What the other columns and missing values tell apart needs no cut.
    known = [
        c if c.levels is not None else encode_numbers([c.name], c.data[None], "nominal")[0]
        for c in others
    ]
    partition = whole_partition(labels).refine(code_matrix(known), range(len(known)), n_threads)
    is_missing = np.isnan(numbers)
    if gaps := list(is_missing[is_missing.any(axis=1)]):
        matrix = CodeMatrix(gaps, [2] * len(gaps), [2] * len(gaps))
        partition = partition.refine(matrix, range(len(gaps)), n_threads)
    if not partition.n_rows:
        return [np.empty(0) for _ in values]

    order = sort_columns(numbers, n_threads)
    sweep = cut_points.DiscernibilitySweep(numbers, order, partition, n_threads)
    for n_cuts, _ in enumerate(iter(sweep.make_best_cut, False), 1):
        report("cuts made", n_cuts, None)
    return sweep.points()
