"""The result of a ranking."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from roughcore._common.types import Array, Mask, Name
from roughcore._common.wording import counted, visible
from roughcore._common.writing import as_cell, replacing
from roughcore.ranking.cutoffs import Verdict
from roughcore.ranking.graph import Interdependencies

if TYPE_CHECKING:
    import pandas as pd

N_WATCHED = 30
N_CHECKPOINTS = 20


@dataclass(frozen=True, repr=False, eq=False)
class Ranking:
    """Scores for all attributes and, after a cutoff, those that are kept, best first.

    Attributes
    ----------
    attributes : list
    scores : array, in column order
        Relative importance (MCFS), or the FScore (Random Reducts).
    n_subsets : array
        How many subsets held each attribute.
    parameters : dict
        The settings, with whatever was chosen automatically.
    """

    method: str
    attributes: list[Name]
    scores: Array
    n_subsets: Array
    parameters: dict[str, Any]
    _order: Array
    _verdict: Verdict
    _trace: list[tuple[int, float, float]]
    _confusion: tuple[Array, Array] | None = None
    _graph: Interdependencies | None = None

    @property
    def order(self) -> list[Name]:
        """All attributes, best first."""
        return [self.attributes[position] for position in self._order]

    @property
    def pvalues(self) -> Array | None:
        """In column order, and adjusted for the number of attributes. None without permutations."""
        return self._verdict.pvalues

    @property
    def support(self) -> Mask:
        if self._verdict.support is None:
            raise ValueError(
                "this ranking was made with cutoff=None, so nothing is selected; "
                "take the top of .order, or rank again with a cutoff"
            )
        return self._verdict.support

    @property
    def selected(self) -> list[Name]:
        return [self.attributes[position] for position in self._order[self.support[self._order]]]

    @property
    def reason(self) -> str | None:
        """Why nothing is selected, if that is so."""
        return self._verdict.reason

    @property
    def convergence(self) -> "pd.DataFrame":
        """As subsets were added: how many places the top 30 moved, and the share that stayed in."""
        import pandas as pd

        return pd.DataFrame(self._trace, columns=["n_subsets", "movement", "overlap"])

    @property
    def confusion(self) -> "pd.DataFrame":
        """MCFS: the test rows of all trees, by true class (rows) and predicted class (columns)."""
        import pandas as pd

        if self._confusion is None:
            raise ValueError("only MCFS has a confusion matrix")
        counts, classes = self._confusion
        return pd.DataFrame(
            counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted")
        )

    @property
    def interdependencies(self) -> Interdependencies:
        """MCFS: which attributes help each other in the trees."""
        if self._graph is None:
            raise ValueError("only MCFS has an interdependency graph")
        return self._graph

    def to_frame(self) -> "pd.DataFrame":
        """A row for each attribute, best first."""
        import pandas as pd

        columns = {"score": self.scores, "pvalue": self.pvalues, "selected": self._verdict.support}
        cells = {
            name: values[self._order] for name, values in columns.items() if values is not None
        }
        names = pd.Index(self.order, name="attribute", tupleize_cols=False)
        return pd.DataFrame({"rank": np.arange(1, len(names) + 1), **cells}, index=names)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write `to_frame`. A name that a spreadsheet would run gets a leading apostrophe."""
        with replacing(path) as stream:
            self.to_frame().rename(index=as_cell).to_csv(stream, lineterminator="\n")

    def __iter__(self) -> Iterator[Name]:
        return iter(self.selected)

    def __repr__(self) -> str:
        return "\n".join(self._summary(10))

    def _summary(self, n_shown: int | None) -> list[str]:
        """None shows the top 20 and whatever else is selected."""
        support, pvalues = self._verdict.support, self.pvalues
        title = f"{counted(len(self.attributes), 'attribute')} ranked by {self.method}"
        if support is not None:
            title += f"; the {self.parameters['cutoff']} cutoff selects {support.sum() or 'none'}"
        lines = [title + (f": {self.reason}" if self.reason else "")]
        lines.append(
            f"{'rank':>6}{'score':>9}{'' if pvalues is None else '  p-value'}    attribute"
        )
        is_shown = np.arange(len(self._order)) < (n_shown or 20)
        if n_shown is None and support is not None:
            is_shown |= support[self._order]
        for rank, at in zip(np.flatnonzero(is_shown) + 1, self._order[is_shown], strict=True):
            pvalue = "" if pvalues is None else f"{pvalues[at]:9.3f}"
            mark = "*" if support is not None and support[at] else " "
            name = visible(self.attributes[at])
            lines.append(f"{rank:6}{self.scores[at]:9.4f}{pvalue}  {mark} {name}")
        return lines


class Trace:
    """Follows the order of the attributes as subsets are added."""

    def __init__(self, n_attributes: int, n_subsets: int, rng: np.random.Generator) -> None:
        self._tie_order = rng.permutation(n_attributes)  # so that no column is favored
        self._ranks: Array | None = None
        self.points: list[tuple[int, float, float]] = []
        stops = np.unique(np.linspace(0, n_subsets, N_CHECKPOINTS + 1).round().astype(int)).tolist()
        self.stages = list(pairwise(stops))

    def order(self, scores: Array) -> Array:
        return np.asarray(self._tie_order[np.argsort(-scores[self._tie_order], kind="stable")])

    def add(self, n_subsets: int, scores: Array) -> None:
        order, ranks = self.order(scores), np.empty(len(scores), dtype=np.intp)
        ranks[order] = np.arange(len(order))
        if self._ranks is not None:
            before = self._ranks[order[:N_WATCHED]]
            movement = float(np.abs(before - np.arange(len(before))).mean())
            self.points.append((n_subsets, movement, float((before < N_WATCHED).mean())))
        self._ranks = ranks


def mean_credit(credit: Array, n_subsets: Array) -> Array:
    """0 for an attribute that no subset held."""
    return np.asarray(credit / np.maximum(n_subsets, 1))
