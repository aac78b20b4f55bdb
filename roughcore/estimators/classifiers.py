"""Classifiers by rules and by granular balls."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

import roughcore as rc
from roughcore._common.types import Array
from roughcore.estimators.base import TableEstimator, is_frame
from roughcore.rules.induction import suitable_bins
from roughcore.table import DecisionTable

TIE_BREAK = 1e-9


@dataclass(kw_only=True, repr=False, eq=False)
class _Classifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    def _classified_table(self, X: Any, y: Any, groups: Any) -> DecisionTable:
        """scikit-learn wants y's own values, sorted; a table keeps a categorical's order."""
        y = y if y is None or hasattr(y, "__len__") else np.asarray(y)
        table = self._training_table(X, y, groups)
        examples = np.empty(len(table.classes), np.intp)
        examples[table._labels] = np.arange(table.n_rows)
        cells = y if hasattr(y, "iloc") else np.asarray(y)
        self._classes = np.asarray(cells.take(examples, axis=0)).ravel()
        self._class_order = np.argsort(self._classes)
        self.classes_ = self._classes[self._class_order]
        is_whole = table.n_attributes == len(self._names)
        self._is_attribute = None if is_whole else [n in table._positions for n in self._names]
        return table

    def _named_rows(self, X: Any) -> Any:
        """The models match a frame by name, and an array to their attributes by position."""
        X = self._new_rows(X)
        if is_frame(X) and self._given_names is not None:
            return X
        cells = X.to_numpy() if is_frame(X) else X
        return cells if self._is_attribute is None else cells[:, self._is_attribute]


@dataclass(kw_only=True, repr=False, eq=False)
class RuleClassifier(_Classifier):
    """Predicts by a vote of the rules that `rules.induce` finds.

    Sets `rules_`, which print, explain and export, and `cuts_` for continuous columns, which
    get 8 intervals by default.
    """

    method: str = "lem2"
    kind: str = "possible"
    ranges: bool = True
    min_support: int = 1
    discretization: str = "equal_frequency"
    n_bins: int | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        table = self._classified_table(X, y, groups)
        table = self._symbolic(
            table, self.discretization, suitable_bins(self.discretization, self.n_bins)
        )
        self.rules_ = rc.rules.induce(table, **self._options(rc.rules.induce))
        return self._fitted()

    def predict(self, X: Any) -> Array:
        rows = self._named_rows(X)
        return self._classes.take(self.rules_._model.poll(rows, self.n_threads, False).winners)

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the votes."""
        rows = self._named_rows(X)
        return self.rules_.predict_proba(rows, n_threads=self.n_threads)[:, self._class_order]


@dataclass(kw_only=True, repr=False, eq=False)
class GranularBallClassifier(_Classifier):
    """Predicts the label of the nearest of the `balls.granular_balls`. Sets `balls_`."""

    purity: float = 1.0
    min_size: int | str = "auto"
    scale: bool = True

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        table = self._classified_table(X, y, groups)
        self.balls_ = rc.balls.granular_balls(table, **self._options(rc.balls.granular_balls))
        numbers = {label: number for number, label in enumerate(table.classes.tolist())}
        self._ball_labels = np.array([numbers[label] for label in self.balls_.labels.tolist()])
        self._row_labels = table._labels
        return self._fitted()

    def _nearest(self, X: Any) -> Array:
        rows = self._named_rows(X)
        return self.balls_.nearest(rows, n_threads=self.n_threads)

    def predict(self, X: Any) -> Array:
        nearest = self._nearest(X)
        return np.asarray(self._classes[self._ball_labels].take(nearest))

    def predict_proba(self, X: Any) -> Array:
        """The shares of the classes in the nearest ball."""
        from scipy.sparse import csr_array

        nearest, balls = self._nearest(X), self.balls_
        columns = np.argsort(self._class_order)
        members = (balls.assignment, columns[self._row_labels])
        counts = csr_array((np.ones(len(balls.assignment)), members))[nearest].toarray()
        counts[np.arange(len(nearest)), columns[self._ball_labels[nearest]]] += TIE_BREAK
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))
