"""Finding rules that cover each class's lower or upper approximation."""

import numpy as np

from roughcore._common.arguments import check_choice, check_count, check_flag
from roughcore._common.progress import Progress, Report, reporting
from roughcore._common.threads import map_threads
from roughcore._common.types import Array, Attributes
from roughcore._kernels.rules import Conditions, cover_classes
from roughcore.classical import greedy_reduct
from roughcore.classical.symbolic import Symbolic
from roughcore.rules.domains import Domain
from roughcore.rules.model import KINDS, METHODS, Model
from roughcore.rules.rule_set import RuleSet
from roughcore.table.decision_table import DecisionTable, check_table, code_matrix, whole_partition
from roughcore.table.discretization import SELF_SIZING

SORTED_ROWS = 2**14
SAMPLED_ROWS = 1024
KEY_RANGES = 4
KEY_SYMBOLS = 64
PRESERVED = {"certain": "positive_region", "possible": "generalized_decision"}


def suitable_bins(discretization: str, n_bins: int | None) -> int | None:
    """Conditions span intervals, so rules gain from more of them than reducts do."""
    return 8 if n_bins is None and discretization not in SELF_SIZING else n_bins


def induce(
    table: DecisionTable,
    *,
    method: str = "lem2",
    kind: str = "possible",
    attributes: Attributes = None,
    ranges: bool = True,
    min_support: int = 1,
    n_threads: int | None = None,
    progress: Progress = False,
) -> RuleSet:
    """Decision rules for a table of symbols, or for one that `discretize` has cut.

    No condition can be dropped from a rule, and no rule from the set. A missing value is a
    symbol of its own.

    Parameters
    ----------
    method : {"lem2", "reduct"}
        LEM2 (Grzymala-Busse 1992) builds each rule from the conditions that hold for the most
        rows not yet covered. "reduct" finds a greedy reduct, takes what the first row not yet
        covered holds in it, and shortens that.
    kind : {"possible", "certain"}
        Certain rules cover each class's lower approximation and are never wrong on the table.
        Possible rules cover its upper approximation. On a consistent table the two are the same.
    attributes : names, positions or a Selection
        The attributes that rules may use, if not all.
    ranges : bool
        Whether a condition on numbers may span several neighboring values or intervals.
    min_support : int
        Leave out the rules that are right for fewer rows.

    Examples
    --------
    >>> rows = {"sky": ["sun", "sun", "rain", "rain"], "wind": ["low", "high", "low", "high"]}
    >>> for rule in induce(DecisionTable(rows, ["go", "go", "go", "stay"])):
    ...     print(rule)
    IF sky = sun THEN class = go
    IF wind = low THEN class = go
    IF sky = rain AND wind = high THEN class = stay
    """
    check_table(table)
    check_choice("method", method, METHODS)
    check_choice("kind", kind, KINDS)
    ranges = check_flag("ranges", ranges)
    min_support = check_count("min_support", min_support, least=1)
    allowed = table
    if attributes is not None:
        allowed = table.select(np.isin(np.arange(table.n_attributes), table._find(attributes)))
    with reporting(progress) as report:
        if method == "reduct":
            reduct = greedy_reduct(
                allowed,
                preserve=PRESERVED[kind],
                n_threads=n_threads,
                progress=report,
            )
            allowed = table.select(reduct.selected)
        symbolic = Symbolic(allowed, None, "value", n_threads)
        domains = [Domain.of(column, table.cuts, ranges) for column in symbolic.columns]
        rules, conditions = _cover(table, symbolic, domains, method, kind, report)

    parameters = {"method": method, "kind": kind, "ranges": ranges, "min_support": min_support}
    model = Model(
        table.attributes,
        table.decision,
        table.classes,
        np.bincount(table._labels),
        table.cuts,
        parameters,
        domains,
        conditions,
        rules,
    )
    order = np.lexsort([-rules[:, 2], rules[:, 0]])
    return RuleSet(model.take(order[rules[order, 2] >= min_support]))


def _cover(
    table: DecisionTable,
    symbolic: Symbolic,
    domains: list[Domain],
    method: str,
    kind: str,
    report: Report,
) -> tuple[Array, Array]:
    matrix, decision, n_threads = symbolic.matrix, table._parts.decision, symbolic.n_threads
    order = np.arange(table.n_rows)
    if table.n_rows >= SORTED_ROWS:
        order = _alike_together(symbolic, domains)
        *columns, decision = map_threads(
            lambda column: column._replace(data=column.data.take(order)),
            [*symbolic.columns, decision],
            n_threads,
        )
        matrix = code_matrix(columns)
    mixed = whole_partition(decision.data).refine(matrix, symbolic.all, n_threads)
    n_to_cover = table.n_rows - mixed.n_rows * (kind == "certain")
    return cover_classes(
        Conditions(matrix, [domain.ordered for domain in domains], table.n_rows, n_threads),
        code_matrix([decision]),
        mixed,
        kind == "possible",
        None if method == "lem2" else order.astype(np.int32),
        lambda n_covered: report("rows covered", n_covered, n_to_cover),
        n_threads,
    )


def _alike_together(symbolic: Symbolic, domains: list[Domain]) -> Array:
    """An order of the rows in which a rule's matches lie in few stretches, so the rest is skipped.

    The key has 16 bits, which NumPy sorts in linear time. The attributes that use them best lead.
    """
    step = symbolic.n_rows // SAMPLED_ROWS + 1
    digits: list[tuple[float, int, Array, int, int]] = []
    for column, domain in zip(symbolic.columns, domains, strict=True):
        n_codes = domain.n_levels + column.has_missing
        width = -(-n_codes // KEY_RANGES) if domain.ordered else 1
        if 1 < (radix := -(-n_codes // width)) <= KEY_SYMBOLS:
            counts = np.bincount(column.data[::step] // width)
            evenness = np.log(counts.sum() ** 2 / (counts @ counts)) / np.log(radix)
            digits.append((-round(evenness, 1), len(digits), column.data, width, radix))
    key, n_keys = np.zeros(symbolic.n_rows, np.uint16), 1
    for _, _, codes, width, radix in sorted(digits):
        if n_keys * radix <= 2**16:
            key *= radix
            key += (codes // width).astype(np.uint16)
            n_keys *= radix
    return key.argsort(kind="stable")
