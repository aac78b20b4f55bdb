"""A selection with the reasons for it and the checks on it."""

import os
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING

from roughcore._common.selection import Selection
from roughcore._common.types import Name
from roughcore._common.wording import counted, listed, visible
from roughcore.ranking import Ranking
from roughcore.selection.checks import Checks
from roughcore.selection.choice import RANKINGS
from roughcore.selection.voting import ROUNDING

if TYPE_CHECKING:
    import pandas as pd

    from roughcore.dendrograms.subsets import SubsetComparison

TITLES = {
    "classical": "a classical reduct",
    "neighborhood": "a neighborhood reduct",
    "balls": "a granular-ball reduct",
    "fuzzy": "a fuzzy-rough reduct",
    "mcfs": "MCFS",
    "random_reducts": "Random Reducts",
}
TOO_FEW = "The rows, or their groups, are too few to check this answer, so it may be noise."
NOTABLE_LOSS = 0.05
WIDTH = 88


@dataclass(frozen=True, repr=False)
class CheckedSelection(Selection):
    """A `Selection` by `select`. It is empty if the checks find no signal.

    Attributes
    ----------
    reason : str
        Why this method was used.
    proposed : list
        What the method chose, whatever the checks say of it.
    checks : Checks, or None if they were turned off or the rows are too few
    structure : SubsetComparison or None
        The dendrogram of the rows on the selected attributes, beside that on all.
    ranking : Ranking, if one was made
    decision : name
    n_rows, n_classes : int
        Of the table.
    """

    reason: str
    proposed: list[Name]
    checks: Checks | None
    structure: "SubsetComparison | None"
    ranking: Ranking | None
    decision: Name
    n_rows: int
    n_classes: int

    @property
    def how(self) -> str:
        """The method and the reason for it, in words."""
        is_tuned = self.parameters["tune"] and self.method not in RANKINGS
        return f"{TITLES[self.method]}{', tuned on left-out rows' * is_tuned}: {self.reason}"

    @property
    def warnings(self) -> list[str]:
        """What the checks say against relying on the answer."""
        checks = self.checks
        if checks is None:
            return [TOO_FEW] if self.parameters["check"] else []
        if not checks.has_signal:
            return [
                f"Neither the selected attributes nor all of them classify held-out rows better "
                f"than chance would (up to {checks.signal_threshold:.3f} with this many rows)."
            ]
        found = []
        if (loss := checks.accuracy_of_all - checks.accuracy) > NOTABLE_LOSS:
            found.append(f"The selection loses {loss:.2f} of accuracy against all attributes.")
        if checks.accuracy <= checks.signal_threshold:
            found.append("The signal is weak: all attributes beat chance, but the selected do not.")
        elif checks.accuracy < checks.accuracy_of_random - ROUNDING:
            found.append("As many attributes drawn at random do better, on average.")
        if checks.stability < 0.5:
            found.append("Folds select differently: other attributes may serve as well as these.")
        return found

    def to_frame(self) -> "pd.DataFrame":
        """Each attribute that was selected, on all rows or in any fold, and in how many folds."""
        import pandas as pd

        folds = [] if self.checks is None else self.checks.fold_selections
        names = list(dict.fromkeys([*self.order, *(name for fold in folds for name in fold)]))
        chosen, sets = set(self.order), list(map(set, folds))
        frame = pd.DataFrame(
            {
                "selected": [name in chosen for name in names],
                "n_folds": [sum(name in fold for fold in sets) for name in names],
            },
            pd.Index(names, name="attribute", tupleize_cols=False),
        )
        return frame.sort_values(["selected", "n_folds"], ascending=False, kind="stable")

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write the answer, its checks and its settings as one page. Needs the `plot` extra."""
        from roughcore.plot import report_selection

        report_selection(self, path)

    def __repr__(self) -> str:
        return "\n".join(self._summary(50))

    def _summary(self, most_names: int) -> list[str]:
        checks, total = self.checks, counted(len(self.attributes), "attribute")
        names = listed(self.selected, most_names, visible)
        if checks is None or checks.has_signal:
            lines = [f"Selected {len(self):,} of {total}: {names or '(none)'}"]
        else:
            lines = [f"No signal: none of {total} is selected"]
        lines += textwrap.wrap(f"By {self.how}", WIDTH, subsequent_indent="  ")
        if checks is not None:
            lines += self._check_lines(checks)
        return lines + [line for text in self.warnings for line in textwrap.wrap(text, WIDTH)]

    def _check_lines(self, checks: Checks) -> list[str]:
        n_folds = len(checks.fold_selections)
        title = f"Balanced accuracy, selecting anew in each of {n_folds} folds"
        if checks.n_rows < self.n_rows:
            title += f", on a sample of {checks.n_rows:,} rows"
        if checks.n_classes < self.n_classes:
            title += f" from the {checks.n_classes:,} largest classes"
        accuracies = {
            "selected": checks.accuracy,
            "all attributes": checks.accuracy_of_all,
            "as many at random": checks.accuracy_of_random,
            "chance": checks.chance,
        }
        lines = [title, *(f"  {name:<20}{value:.3f}" for name, value in accuracies.items())]
        if checks.has_signal:
            always = sum(checks.n_folds_with(name) == n_folds for name in self.order)
            lines.append(
                f"Stability {checks.stability:.2f}: {always:,} of the {len(self):,} "
                f"{'is' if always == 1 else 'are'} selected in every fold"
            )
        if (trees := self.structure) is not None:
            sampled = f", on a sample of {len(trees.rows):,} rows" * (len(trees.rows) < self.n_rows)
            lines.append(
                f"Dendrogram kept {trees.similarity:.2f}, against "
                f"{trees.against_random_subsets.null_distribution.mean():.2f} "
                f"for as many at random{sampled}"
            )
        return lines
