"""The core, and exact searches for reducts.

All take `preserve` and `missing` as `greedy_reduct` does. Their `progress` is True for a bar on
standard error, or a function of (what is counted, count, total or None).
"""

from collections.abc import Iterator

from roughcore._common.arguments import check_count
from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.types import Array, Name
from roughcore.classical.attribute_sets import Reducts
from roughcore.classical.conflicts import find_conflicts
from roughcore.classical.search import ReductSearch
from roughcore.table import DecisionTable

DEFAULT_LIMIT = 10_000_000


class TooManyReductsError(ValueError):
    """A table has more reducts than the limit of the call that was to list them."""


def core(
    table: DecisionTable,
    *,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
) -> list[Name]:
    """The attributes that are in every reduct, in column order."""
    positions = find_conflicts(table, preserve, missing, n_threads).core
    return [table._columns[position].name for position in positions]


def all_reducts(
    table: DecisionTable,
    *,
    max_size: int | None = None,
    limit: int | None = DEFAULT_LIMIT,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> Reducts:
    """Every reduct, or every one of at most `max_size` attributes.

    Raises `TooManyReductsError` if there are more than `limit` (None lifts it): the list is
    never cut short.

    Examples
    --------
    >>> table = DecisionTable([[0, 0, 0], [1, 1, 0], [1, 1, 1]], ["no", "yes", "yes"])
    >>> list(all_reducts(table))
    [['x0'], ['x1']]
    """
    limit = None if limit is None else check_count("limit", limit, least=1)
    with reporting(progress) as report:
        search = ReductSearch(find_conflicts(table, preserve, missing, n_threads), report)
        size = _size_bound(table, max_size)
        if limit and size == table.n_attributes and search.surely_exceeds(limit):
            raise _too_many(limit, shortest=False)
        return _collect(table, search, size, limit, report, shortest=False)


def shortest_reducts(
    table: DecisionTable,
    *,
    limit: int | None = DEFAULT_LIMIT,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> Reducts:
    """Every reduct of the least length, by a search whose bound on the size grows from the core."""
    limit = None if limit is None else check_count("limit", limit, least=1)
    with reporting(progress) as report:
        search = ReductSearch(find_conflicts(table, preserve, missing, n_threads), report)
        size = len(search.core)
        while not (found := _collect(table, search, size, limit, report, shortest=True)):
            size += 1
        return found


def count_reducts(
    table: DecisionTable,
    *,
    max_size: int | None = None,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> int:
    """The number of reducts. None is stored, but each is visited, so there is no limit but time."""
    total = 0
    with reporting(progress) as report:
        search = ReductSearch(find_conflicts(table, preserve, missing, n_threads), report)
        for n_found, _ in search.rounds(_size_bound(table, max_size), store=False):
            total += n_found
            report("reducts found", total, None)
    return total


def iter_reducts(
    table: DecisionTable,
    *,
    max_size: int | None = None,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> Iterator[list[Name]]:
    """Yield reducts as they are found: not sorted, but in the same order on every run."""
    conflicts = find_conflicts(table, preserve, missing, n_threads)
    size = _size_bound(table, max_size)

    def stream() -> Iterator[list[Name]]:
        with reporting(progress) as report:
            search, total = ReductSearch(conflicts, report), 0
            for n_found, batch in search.rounds(size):
                report("reducts found", total := total + n_found, None)
                yield from Reducts(table.attributes, search.core, [batch], search.n_threads)

    return stream()


def _size_bound(table: DecisionTable, max_size: int | None) -> int:
    if max_size is None:
        return table.n_attributes
    return min(check_count("max_size", max_size), table.n_attributes)


def _collect(
    table: DecisionTable,
    search: ReductSearch,
    size: int,
    limit: int | None,
    report: Report,
    *,
    shortest: bool,
) -> Reducts:
    def batches() -> Iterator[dict[int, Array]]:
        total = 0
        for n_found, batch in search.rounds(size, shortest=shortest):
            total += n_found
            if limit and total > limit:
                raise _too_many(limit, shortest=shortest)
            report(f"reducts of length {size} found" if shortest else "reducts found", total, None)
            yield batch

    return Reducts(table.attributes, search.core, batches(), search.n_threads)


def _too_many(limit: int, *, shortest: bool) -> TooManyReductsError:
    return TooManyReductsError(
        f"the table has more than {limit:,} {'shortest ' * shortest}reducts, which is the limit. "
        + ("" if shortest else "Bound their size with max_size=, or use shortest_reducts. ")
        + "Take one with greedy_reduct, stream them with iter_reducts, count them with "
        "count_reducts, or raise limit=."
    )
