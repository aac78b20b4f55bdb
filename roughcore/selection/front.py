"""`select`"""

from roughcore._common.arguments import check_choice, check_count, check_flag, random_generator
from roughcore._common.progress import Progress, reporting, silent
from roughcore._common.threads import resolve_threads
from roughcore.dendrograms import compare_subset
from roughcore.ranking.sampling import check_classes, seed_from
from roughcore.selection.checks import N_RANDOM_SUBSETS, cross_validate
from roughcore.selection.choice import METHODS, Proposer, is_wide
from roughcore.selection.result import CheckedSelection
from roughcore.table.decision_table import DecisionTable, check_table

DENDROGRAM_ROWS = 300


def select(
    table: DecisionTable,
    *,
    method: str = "auto",
    tune: bool = True,
    check: bool = True,
    n_folds: int = 5,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: Progress = False,
) -> CheckedSelection:
    """Which attributes matter? Choose a method that suits the table, and check its answer.

    A table with more attributes than rows, and over 100, gets MCFS. Any other gets a reduct:
    classical if no attribute is continuous, and otherwise by neighborhoods. Noisy classes fill a
    reduct with noise, so the top of an MCFS ranking takes its place if that classifies better.

    Parameters
    ----------
    method : {"auto", "classical", "neighborhood", "balls", "fuzzy", "mcfs", "random_reducts"}
    tune : bool
        Add and drop attributes of a reduct, or cut a ranking, by how well left-out rows are
        classified. Otherwise the answer is the method's own, with its defaults.
    check : bool
        Repeat the selection in each of `n_folds` folds, to measure its accuracy and stability,
        and compare dendrograms. If nothing classifies better than chance, nothing is selected.

    Examples
    --------
    >>> X = [[row % 2, row // 2 % 2, row // 4 % 3] for row in range(60)]
    >>> select(DecisionTable(X, [a ^ b for a, b, _ in X])).selected
    ['x0', 'x1']
    """
    check_table(table)
    n_classes = check_classes(table)
    check_choice("method", method, METHODS)
    tune, check = check_flag("tune", tune), check_flag("check", check)
    n_folds, threads = check_count("n_folds", n_folds, least=2), resolve_threads(n_threads)
    if check and table.cuts is not None and table.cuts.supervised:
        raise ValueError(
            f"this table was cut by {table.cuts.method}, which looks at the decision, so even "
            "noise would pass a test; give the table as it was before discretize"
        )
    rng = random_generator(random_state)
    seed, checks, structure = seed_from(rng), None, None
    wide = is_wide(table)

    def in_a_fold(rows: DecisionTable) -> list[int]:
        return Proposer(rows, wide, seed, threads, silent).propose(method, tune).chosen

    with reporting(progress) as report:
        proposal = Proposer(table, wide, seed, threads, report).propose(method, tune)
        proposed = order = [table._columns[position].name for position in proposal.chosen]
        if check:
            checks = cross_validate(table, in_a_fold, n_folds, rng, threads, report)
            order = proposed if checks is None or checks.has_signal else []
        if checks and order:
            structure = compare_subset(
                table,
                order,
                n_random_subsets=N_RANDOM_SUBSETS,
                n_resamples=99,
                max_rows=DENDROGRAM_ROWS,
                random_state=seed,
                n_threads=threads,
            )
    return CheckedSelection(
        attributes=table.attributes,
        order=order,
        method=proposal.method,
        parameters={
            "method": method,
            "tune": tune,
            "check": check,
            "n_folds": n_folds,
            "random_state": random_state,
        },
        reason=proposal.reason,
        proposed=proposed,
        checks=checks,
        structure=structure,
        ranking=proposal.ranking,
        decision=table.decision,
        n_rows=table.n_rows,
        n_classes=n_classes,
    )
