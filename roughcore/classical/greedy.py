"""One reduct, quickly."""

from collections.abc import Sequence

from roughcore._common.arguments import check_choice, check_number
from roughcore._common.greedy import TIE, add_then_prune
from roughcore._common.progress import Progress, reporting
from roughcore._common.selection import Selection
from roughcore._common.types import Array, Attributes
from roughcore.classical.conflicts import Conflicts, find_conflicts
from roughcore.table import DecisionTable

LOSSES = {"gini": 1, "entropy": 2, "dependency": 3, "johnson": 0, "complementary": 0}
"""As the kernels number them. Complementary entropy is a constant times Johnson's pair count."""


def check_epsilon(epsilon: object, preserve: str) -> float:
    checked = check_number("epsilon", epsilon, most=1)
    if checked and preserve != "positive_region":
        raise ValueError("with epsilon, the measure says what is preserved; leave out preserve")
    return checked


def tolerated_loss(conflicts: Conflicts, loss: int, epsilon: float) -> float:
    worst, best = conflicts.loss([], loss), conflicts.loss(conflicts.symbolic.all, loss)
    return (best + epsilon * max(worst - best, 0)) * (1 + TIE)


class _ConflictMeasure:
    def __init__(self, conflicts: Conflicts, loss: int, epsilon: float) -> None:
        self._conflicts, self._loss = conflicts, loss
        self._tolerated = None
        if epsilon and conflicts.symbolic.all:
            self._tolerated = tolerated_loss(conflicts, loss, epsilon)

    def is_enough(self, attributes: Sequence[int]) -> bool:
        if self._tolerated is None:
            return not self._conflicts.symbolic.all or self._conflicts.are_resolved_by(attributes)
        return self._conflicts.loss(attributes, self._loss) <= self._tolerated

    def losses_with(self, attributes: Sequence[int], candidates: Array) -> Array:
        return self._conflicts.losses(attributes, candidates, self._loss)


def greedy_reduct(
    table: DecisionTable,
    *,
    measure: str = "gini",
    epsilon: float = 0.0,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
    progress: Progress = False,
) -> Selection:
    """A reduct, found by adding the best attribute to the core until none is needed, then pruning.

    It is always a true reduct, and usually a short one. Ties go to the attribute that leaves
    fewer pairs in conflict, and then to the first column.

    Parameters
    ----------
    measure : {"gini", "entropy", "dependency", "johnson", "complementary"}
        What each step improves most.
    epsilon : float between 0 and 1
        Above 0, the result is an approximate reduct: it may give up this share of what all
        attributes gain over none, by the measure. That goal takes the place of `preserve`.
    preserve : {"positive_region", "generalized_decision", "distribution", "ordinary"}
        What a reduct of an inconsistent table must keep.
    missing : {"value", "any"}
        Whether a missing value is a symbol of its own, or matches anything.

    Examples
    --------
    >>> xor = DecisionTable([[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]], [0, 1, 1, 0])
    >>> greedy_reduct(xor).selected
    ['x0', 'x1']
    """
    check_choice("measure", measure, LOSSES)
    epsilon = check_epsilon(epsilon, preserve)
    conflicts = find_conflicts(table, preserve, missing, n_threads, exact=not epsilon)
    with reporting(progress) as report:
        goal = _ConflictMeasure(conflicts, LOSSES[measure], epsilon)
        start = () if epsilon else conflicts.core
        order = add_then_prune(goal, table.n_attributes, report, start)
    names = table.attributes
    parameters = {"measure": measure, "epsilon": epsilon, "preserve": preserve, "missing": missing}
    return Selection(names, [names[a] for a in order], "greedy_reduct", parameters)


def is_reduct(
    table: DecisionTable,
    attributes: Attributes,
    *,
    preserve: str = "positive_region",
    missing: str = "value",
    n_threads: int | None = None,
) -> bool:
    """Whether these attributes preserve what all do, and none of them can be dropped."""
    resolves = find_conflicts(table, preserve, missing, n_threads).are_resolved_by
    chosen = table._find(attributes)
    return resolves(chosen) and not any(
        resolves([other for other in chosen if other != attribute]) for attribute in chosen
    )
