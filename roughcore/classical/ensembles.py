"""Many different reducts or bireducts, and what they say of each attribute."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.progress import Progress
from roughcore._common.selection import Selection
from roughcore._common.types import Array, Name
from roughcore._common.wording import counted
from roughcore.classical.bireducts import EPSILON, Bireduct, member_at
from roughcore.classical.greedy import check_epsilon
from roughcore.classical.members import Members, find_members
from roughcore.table.decision_table import DecisionTable, check_table

if TYPE_CHECKING:
    import pandas as pd

LEAST_MEMBERS = 200
FIRST_DRAWS = 20
"""By default there are enough members for each attribute to be in this many first draws."""

Member = TypeVar("Member", bound=Selection, covariant=True)


@dataclass(frozen=True, repr=False, eq=False)
class Ensemble(Sequence[Member]):
    """A sequence of reducts or bireducts, some of which may be equal.

    Attributes
    ----------
    attributes : list
        All the names of the table. The arrays are in this order.
    method : str
    parameters : dict
        The settings, with whatever was chosen automatically.
    """

    attributes: list[Name]
    method: str
    parameters: dict[str, Any]
    _n_rows: int
    _members: Members

    def _mean(self, values: Array) -> Array:
        sums = np.bincount(self._members.entries["attribute"], values, len(self.attributes))
        return sums / (len(self) * self._n_rows)

    @property
    def counts(self) -> Array:
        """How many members hold each attribute."""
        return np.bincount(self._members.entries["attribute"], minlength=len(self.attributes))

    @property
    def gains(self) -> Array:
        """The Gini impurity that each removes after those before it, as a mean over members."""
        return self._mean(self._members.entries["gain"])

    @property
    def importances(self) -> Array:
        """The gains less those of chance, which grow with an attribute's values; at least 0."""
        gains, by_chance = self.gains, self._mean(self._members.entries["chance"])
        return np.where(gains > by_chance * (1 + 1e-9), gains - by_chance, 0.0)

    @property
    def order(self) -> list[Name]:
        """All attributes, by importance and then by gain, best first."""
        return [self.attributes[position] for position in self._ranked()]

    @property
    def row_coverage(self) -> Array:
        """Of bireducts: for each row, the share of them that hold it. Outliers have a low one."""
        if (rows := self._members.rows) is None:
            raise ValueError("only an ensemble of bireducts has rows; use bireduct_ensemble")
        counts = np.zeros(self._n_rows, np.int64)
        for bits in rows:
            counts += np.unpackbits(bits, count=self._n_rows, bitorder="little")
        return counts / len(self)

    def _ranked(self) -> Array:
        return np.lexsort([-self.gains, -self.importances])

    def to_frame(self) -> "pd.DataFrame":
        """A row for each attribute, best first."""
        import pandas as pd

        names = pd.Index(self.attributes, name="attribute", tupleize_cols=False)
        columns = {"importance": self.importances, "gain": self.gains, "count": self.counts}
        return pd.DataFrame(columns, index=names).iloc[self._ranked()]

    def __len__(self) -> int:
        return len(self._members.starts) - 1

    @overload
    def __getitem__(self, index: int) -> Member: ...
    @overload
    def __getitem__(self, index: slice) -> list[Member]: ...
    def __getitem__(self, index: int | slice) -> Member | list[Member]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no member {index} among {len(self):,}")
        described = self.attributes, self._n_rows, self.method, self.parameters
        return cast(Member, member_at(self._members, index % len(self), *described))

    def __repr__(self) -> str:
        noun = "reduct" if self._members.rows is None else "bireduct"
        size = len(self._members.entries) / len(self)
        lines = [
            f"{counted(len(self), noun)}, on average of {size:.1f} of the "
            f"{counted(len(self.attributes), 'attribute')}",
            "  importance   count  attribute",
        ]
        importances, counts = self.importances, self.counts
        for at in self._ranked()[:10]:
            name = str(self.attributes[at]).replace("\n", "\\n")
            lines.append(f"{importances[at]:12.4f}{counts[at]:8,}  {name}")
        return "\n".join(lines)


def _sizes(table: DecisionTable, n_members: int | None, n_candidates: int | None) -> dict[str, Any]:
    check_table(table)
    width = table.n_attributes
    if n_candidates is None:
        n_candidates = math.isqrt(max(width - 1, 0)) + 1
    n_candidates = check_count("n_candidates", n_candidates, least=1)
    if n_members is None:
        n_members = max(LEAST_MEMBERS, FIRST_DRAWS * width // n_candidates)
    return {"n_members": check_count("n_members", n_members, least=1), "n_candidates": n_candidates}


def bireduct_ensemble(
    table: DecisionTable,
    *,
    n_members: int | None = None,
    n_candidates: int | None = None,
    measure: str = "adjusted_gini",
    epsilon: float = EPSILON,
    max_size: int | None = None,
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Ensemble[Bireduct]:
    """Many bireducts, each found as in `bireduct`, and the importances that they give.

    Parameters
    ----------
    n_members : int
        By default at least 200, and enough for each attribute to be in 20 first draws.
    n_candidates : int
        How many attributes each step draws and compares: by default the square root of their
        number, rounded up. Fewer make the members differ more.
    measure, epsilon, max_size
        As in `bireduct`.

    Examples
    --------
    >>> X = [["a", "p"], ["a", "q"], ["b", "p"], ["b", "q"]]
    >>> bireduct_ensemble(DecisionTable(X, [0, 0, 1, 1])).gains.tolist()
    [0.5, 0.0]
    """
    parameters: dict[str, Any] = _sizes(table, n_members, n_candidates) | {
        "measure": measure,
        "epsilon": epsilon,
        "max_size": max_size,
        "random_state": random_state,
    }
    found = find_members(
        table, with_rows=True, n_threads=n_threads, progress=progress, **parameters
    )
    return Ensemble(table.attributes, "bireduct_ensemble", parameters, table.n_rows, found)


def reduct_ensemble(
    table: DecisionTable,
    *,
    n_members: int | None = None,
    n_candidates: int | None = None,
    measure: str = "adjusted_gini",
    epsilon: float = 0.0,
    preserve: str = "positive_region",
    random_state: int | None = 0,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Ensemble[Selection]:
    """Many greedy reducts, each step of which sees only some attributes, and their importances.

    Parameters
    ----------
    n_members, n_candidates, measure
        As in `bireduct_ensemble`.
    epsilon, preserve
        As in `greedy_reduct`. With `epsilon` at 0, every member is a true reduct.
    """
    check_epsilon(epsilon, preserve)
    parameters: dict[str, Any] = _sizes(table, n_members, n_candidates) | {
        "measure": measure,
        "epsilon": epsilon,
        "preserve": preserve,
        "random_state": random_state,
    }
    found = find_members(
        table, with_rows=False, n_threads=n_threads, progress=progress, **parameters
    )
    return Ensemble(table.attributes, "reduct_ensemble", parameters, table.n_rows, found)
