"""The report of a checked selection."""

from functools import partial

from roughcore._common.wording import counted
from roughcore.plot import canvas, rankings, selections, tangles
from roughcore.plot.reports.page import (
    Origin,
    Page,
    Path,
    Section,
    python_call,
    table_facts,
)
from roughcore.selection.checks import Checks
from roughcore.selection.result import CheckedSelection
from roughcore.table.decision_table import DecisionTable

UNCHECKED = "This answer was not checked on held-out rows, so it may be noise."


def report_selection(
    result: CheckedSelection,
    path: Path,
    *,
    table: DecisionTable | None = None,
    origin: Origin | None = None,
) -> None:
    """Write the result of `select` as one HTML page. Its `table` adds to the facts on the data."""
    canvas.check_type(result, CheckedSelection, "select")
    checks, d = result.checks, len(result.attributes)
    of_all = f"of the {counted(d, 'attribute')}"
    explanation = []
    if checks is not None and not checks.has_signal:
        answer = f"No signal was found: none {of_all} is selected."
    else:
        share = f"All {d:,} attributes" if len(result) == d > 1 else f"{len(result):,} {of_all}"
        answer = f"{share} {'is' if len(result) == 1 else 'are'} selected."
    if checks is not None and checks.has_signal:
        explanation.append(
            f"On held-out rows the selection has a balanced accuracy of {checks.accuracy:.2f}. "
            f"All attributes have {checks.accuracy_of_all:.2f}, and guessing {checks.chance:.2f}."
        )
    sections = [] if checks is None else _check_sections(result, checks)
    if result.ranking is not None and result.method == result.ranking.method and len(result):
        picture = partial(rankings.ranking, result.ranking, selected=result)
        sections.append(Section("The ranking", "A longer bar is a higher score.", picture))
    facts = {
        "Rows": f"{result.n_rows:,}",
        "Attributes": f"{d:,}",
        "Decision": str(result.decision),
        "Classes": f"{result.n_classes:,}",
    }
    Page(
        "Which attributes matter?",
        answer,
        [*explanation, f"The method was {result.how}."],
        sections,
        result.parameters,
        python_call("select", "table", result.parameters),
        names=result.to_frame().index[: len(result)].tolist(),  # the most stable first
        warnings=result.warnings or [UNCHECKED] * (checks is None),
        facts=facts | table_facts(table, result.attributes),
        notes=table.notes if table else (),
    ).write(path, origin)


def _check_sections(result: CheckedSelection, checks: Checks) -> list[Section]:
    n_folds, rows = len(checks.fold_selections), "The rows were"
    if checks.n_rows < result.n_rows:
        rows = f"A sample of {checks.n_rows:,} rows"
        if checks.n_classes < result.n_classes:
            rows += f" from the {checks.n_classes:,} largest classes"
        rows += " was"
    sections = [
        Section(
            "Does the selection predict?",
            f"{rows} split into {n_folds} folds. For each, the whole selection was repeated on the "
            "other folds, and its rows were classified by a vote of their five nearest rows there. "
            "Balanced accuracy is the mean over classes of the share that is right.",
            partial(selections.checks, result),
        )
    ]
    if checks.has_signal:
        always = sum(checks.n_folds_with(name) == n_folds for name in result.order)
        sections.append(
            Section(
                "Would other rows give the same answer?",
                f"Every fold chose {always:,} of the {len(result):,}. Stability is "
                f"{checks.stability:.2f}, where 1 means that all folds chose the same, and 0 that "
                "no two had an attribute in common.",
                partial(selections.stability, result),
            )
        )
    if (trees := result.structure) is not None:
        random = trees.against_random_subsets.null_distribution.mean()
        sampled = f"A sample of {len(trees.rows):,} rows was"
        sections.append(
            Section(
                "Is the structure of the data kept?",
                f"{sampled if len(trees.rows) < result.n_rows else 'The rows were'} clustered on "
                "all attributes and on the selected; a line joins the two places of each row. The "
                f"trees have a similarity of {trees.similarity:.2f}, where equal ones have 1. As "
                f"many attributes at random give {random:.2f}. Dropping noise changes a tree too, "
                "so a low value need not be a loss.",
                partial(
                    tangles.tanglegram,
                    trees.full_tree,
                    trees.subset_tree,
                    titles=("all attributes", "selected"),
                ),
            )
        )
    return sections
