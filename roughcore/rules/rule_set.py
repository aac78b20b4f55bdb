"""The result of rule induction."""

import os
from collections.abc import Iterator
from itertools import pairwise, repeat
from numbers import Integral
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from roughcore._common.progress import Progress
from roughcore._common.types import Array, Name
from roughcore._common.wording import visible
from roughcore._common.writing import as_cell, replacing
from roughcore.rules import display, json_format
from roughcore.rules.bulk import spelled, uncollected
from roughcore.rules.model import Model, Votes
from roughcore.rules.rule import Rule, premise
from roughcore.table.cuts import Cuts

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array


class RuleSet:
    """Rules, by class and then by falling support. `induce` and `RuleSet.from_json` make one.

    It is a sequence of `Rule`. A slice, a mask or a list of numbers gives a smaller `RuleSet`.
    """

    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def attributes(self) -> list[Name]:
        """The attributes that some rule tests, which are the columns that new rows need."""
        return [domain.name for domain in self._model.domains]

    @property
    def decision(self) -> Name:
        """The name of the decision."""
        return self._model.decision

    @property
    def classes(self) -> Array:
        """The table's classes, in the order of the columns of `predict_proba`."""
        return self._model.classes.copy()

    @property
    def cuts(self) -> Cuts | None:
        """The table's cuts, if `discretize` made it."""
        return self._model.cuts

    @property
    def parameters(self) -> dict[str, Any]:
        """The options of `induce`."""
        return dict(self._model.parameters)

    @property
    def lengths(self) -> Array:
        """For each rule, the number of its conditions."""
        return self._model.rules[:, 1].astype(np.intp)

    @property
    def support(self) -> Array:
        """For each rule, the training rows that meet its conditions and have its class."""
        return self._model.rules[:, 2].astype(np.intp)

    @property
    def confidence(self) -> Array:
        """For each rule, its support over the training rows that meet its conditions."""
        return np.asarray(self.support / self._model.rules[:, 3])

    @property
    def coverage(self) -> Array:
        """For each rule, its support over the training rows of its class."""
        return np.asarray(self.support / self._model.class_sizes[self._model.rules[:, 0]])

    def __len__(self) -> int:
        return len(self._model.rules)

    @uncollected()
    def __iter__(self) -> Iterator[Rule]:
        model = self._model
        fields = zip(
            model.each_rule(tuple, lambda condition: condition),
            repeat(model.decision),
            model.classes[model.rules[:, 0]].tolist(),
            self.support.tolist(),
            self.confidence.tolist(),
            self.coverage.tolist(),
            strict=False,
        )
        return iter(list(map(Rule._make, fields)))

    @overload
    def __getitem__(self, which: int | np.integer[Any]) -> Rule: ...
    @overload
    def __getitem__(self, which: slice | list[int] | Array) -> "RuleSet": ...
    def __getitem__(self, which: Any) -> "Rule | RuleSet":
        if isinstance(which, Integral):
            if not -len(self) <= int(which) < len(self):
                raise IndexError(f"there is no rule {which} among {len(self):,}")
            return next(iter(RuleSet(self._model.take(np.array([int(which) % len(self)])))))
        return RuleSet(self._model.take(np.arange(len(self))[which]))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RuleSet):
            return NotImplemented
        return list(self) == list(other)

    def predict(
        self, rows: Any, *, n_threads: int | None = None, progress: Progress = False
    ) -> Array:
        """The class with the most votes for each row. See `predict_proba`.

        `rows` is a table, anything that one is built from, or one row as a dict or a series.
        Columns are matched by name, or by position if they have none. Numbers are given as they
        were before any discretization.
        """
        return self._model.classes.take(self._model.poll(rows, n_threads, progress).winners)

    def predict_proba(
        self, rows: Any, *, n_threads: int | None = None, progress: Progress = False
    ) -> Array:
        """Each class's share of the votes, of shape (n_rows, n_classes).

        A rule that matches a row gives its class support times confidence in votes. If none
        matches, the rules vote that fail the fewest conditions: at most three, and not all their
        own. One more vote, or as much as the rules gave if that is less, is split as the classes
        were in training. It settles ties, and the rows that no rule is near.
        """
        shares = self._model.poll(rows, n_threads, progress, with_shares=True).shares
        assert shares is not None
        return shares

    def fired(
        self, rows: Any, *, n_threads: int | None = None, progress: Progress = False
    ) -> "csr_array[np.bool_]":
        """Whether each row meets all the conditions of each rule, of shape (n_rows, n_rules)."""
        votes = self._model.poll(rows, n_threads, progress, with_voters=True, most_failed=0)
        return self._matrix(votes)

    def explain(
        self, rows: Any, *, n_threads: int | None = None, progress: Progress = False
    ) -> "pd.DataFrame":
        """For each row: its `prediction`, how it was reached, and the `rules` that voted.

        `match` is "exact" if those rules fired, "nearest" if none did and these came closest,
        and "none" if the largest class was taken.
        """
        import pandas as pd

        votes = self._model.poll(rows, n_threads, progress, with_voters=True)
        voters = self._matrix(votes)
        indices: Array = voters.indices
        if len(indices) > len(self):  # the lists share one int for each rule
            indices = np.arange(len(self)).astype(object).take(indices)
        numbers = indices.tolist()
        cells = {
            "prediction": self._model.classes.take(votes.winners),
            "match": pd.Categorical.from_codes(
                np.sign(votes.n_failed) % 3, pd.Index(["exact", "nearest", "none"])
            ),
            "rules": [numbers[start:stop] for start, stop in pairwise(voters.indptr.tolist())],
        }
        return pd.DataFrame(cells, index=votes.index)

    def _matrix(self, votes: Votes) -> "csr_array[np.bool_]":
        from scipy.sparse import csr_array

        cells = (np.ones(len(votes.voters), dtype=bool), tuple(votes.voters.T))
        matrix = csr_array(cells, shape=(len(votes.winners), len(self)))
        matrix.sort_indices()  # SciPy 1.13.0 leaves them as they came
        return matrix

    def to_frame(self) -> "pd.DataFrame":
        """A row for each rule: `if`, `then`, `length`, `support`, `confidence` and `coverage`."""
        import pandas as pd

        cells = {
            "if": self._model.each_rule(premise, str),
            "then": self._model.classes[self._model.rules[:, 0]],
            "length": self.lengths,
            "support": self.support,
            "confidence": self.confidence,
            "coverage": self.coverage,
        }
        return pd.DataFrame(cells).rename_axis("rule")

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write `to_frame`. Text that a spreadsheet would run gets a leading apostrophe."""
        frame = self.to_frame()
        cells: dict[str, list[Any]] = {
            "if": list(map(as_cell, frame["if"].tolist())),
            "then": [
                as_cell(visible(c)) if isinstance(c, str) else c for c in frame["then"].tolist()
            ],
        }
        for name in ("confidence", "coverage"):
            cells[name] = spelled(frame[name].to_numpy(), repr)
        with replacing(path) as stream:
            frame.assign(**cells).to_csv(stream, lineterminator="\n")

    @overload
    def to_json(self, path: None = None) -> str: ...
    @overload
    def to_json(self, path: str | os.PathLike[str]) -> None: ...
    def to_json(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write all that `from_json` needs to a file, or without one return it as text."""
        text = json_format.dumps(self._model)
        if path is None:
            return text
        with replacing(path) as stream:
            stream.write(text)
        return None

    @classmethod
    def from_json(cls, source: str | os.PathLike[str]) -> "RuleSet":
        """Load what `to_json` wrote: the path of its file, or its text."""
        return cls(json_format.load(source))

    def to_text(self, top: int | None = None) -> str:
        """A title, and a numbered line for each rule, or for the `top` with the most support."""
        return display.as_text(self, top)

    def __repr__(self) -> str:
        return display.as_text(self, display.N_SHOWN)

    def _repr_html_(self) -> str:
        return display.as_html(self, display.N_SHOWN)
