"""A selector for each method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

import roughcore as rc
from roughcore._common.arguments import check_choice, check_count
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Mask, Name
from roughcore._common.wording import quoted
from roughcore.estimators.base import TableEstimator, as_array, is_frame, wants_frames
from roughcore.table import DecisionTable
from roughcore.table.sources import columns_at


@dataclass(kw_only=True, repr=False, eq=False)
class _Selector(SelectorMixin, TableEstimator):  # type: ignore[misc]
    min_features: int = 1
    max_features: int | None = None

    def _select(self, table: DecisionTable) -> tuple[list[Name], list[Name] | None]:
        """The method's choice and, if it has one, its order of all attributes."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select on these rows. `groups` marks replicates of one subject."""
        least = check_count("min_features", self.min_features)
        if self.max_features is not None and check_count("max_features", self.max_features) < least:
            raise ValueError(f"max_features is {self.max_features}, below min_features of {least}")
        table = self._training_table(X, y, groups)
        if len(classes := table.classes) < 2:
            raise ValueError(f"y has only one class, {quoted(classes[0])}; selecting needs two")
        chosen, order = self._select(table)
        size = min(max(len(chosen), least), table.n_attributes)
        size = size if self.max_features is None else min(size, self.max_features)
        if size != len(chosen):
            self.notes_.append(f"the method chose {len(chosen):,}, and the limits made it {size:,}")
            chosen = self._resized(table, chosen, order, size)
        kept = set(chosen)
        self.support_ = np.array([name in kept for name in self._names])
        return self._fitted()

    def _resized(
        self, table: DecisionTable, chosen: list[Name], order: list[Name] | None, size: int
    ) -> list[Name]:
        if order is not None:
            kept = set(chosen)
            return sorted(order, key=lambda name: name not in kept)[:size]
        # A reduct has no order of merit: its core comes first, as the columns stand.
        from roughcore.selection.tuning import Judge

        judge = Judge(table, np.random.default_rng(0), resolve_threads(self.n_threads))
        start, among = ([], chosen) if size < len(chosen) else (chosen, None)
        names = table.attributes
        return [names[j] for j in judge.extended(table._find(start), table._find(among), size)]

    def transform(self, X: Any) -> Any:
        """The selected columns, with their cells as they are."""
        X = self._new_rows(X)
        if not is_frame(X):
            return X[:, self.support_]
        kept = columns_at(X, np.flatnonzero(self.support_).tolist())
        return kept if wants_frames(self) else as_array(kept)

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _by_reduct(
        self, search: Callable[..., rc.Selection], table: DecisionTable, **more: Any
    ) -> tuple[list[Name], None]:
        self.selection_ = search(table, **self._options(search), **more)
        return self.selection_.order, None

    def _by_ranking(
        self, rank: Callable[..., "rc.Ranking"], table: DecisionTable
    ) -> tuple[list[Name], list[Name]]:
        ranking = self.ranking_ = rank(table, **self._options(rank))
        scores = dict(zip(ranking.attributes, ranking.scores.tolist(), strict=True))
        self.scores_ = np.array([scores.get(name, 0.0) for name in self._names])
        order = ranking.order
        return order if ranking.parameters["cutoff"] is None else ranking.selected, order


@dataclass(kw_only=True, repr=False, eq=False)
class AutoSelector(_Selector):
    """Chooses a method that suits the table, as `roughcore.select` does. Sets `selection_`.

    The checks are off, since a pipeline is usually cross-validated from outside.
    """

    method: str = "auto"
    tune: bool = True
    check: bool = False
    n_folds: int = 5
    random_state: int | None = 0

    def _select(self, table: DecisionTable) -> tuple[list[Name], list[Name] | None]:
        selection = self.selection_ = rc.select(table, **self._options(rc.select))
        is_ranked = selection.ranking and selection.ranking.method == selection.method
        return selection.order, selection.ranking.order if selection.ranking and is_ranked else None


@dataclass(kw_only=True, repr=False, eq=False)
class ReductSelector(_Selector):
    """Keeps a `classical.greedy_reduct`. Sets `selection_`, and `cuts_` for continuous columns."""

    measure: str = "gini"
    epsilon: float = 0.0
    preserve: str = "positive_region"
    missing: str = "value"
    discretization: str = "equal_frequency"
    n_bins: int | None = None

    def _select(self, table: DecisionTable) -> tuple[list[Name], None]:
        table = self._symbolic(table, self.discretization, self.n_bins)
        return self._by_reduct(rc.classical.greedy_reduct, table)


@dataclass(kw_only=True, repr=False, eq=False)
class NeighborhoodSelector(_Selector):
    """Keeps a `neighborhood.reduct`. Sets `selection_`."""

    radius: float | str = "auto"
    measure: str = "dependency"
    precision: float = 1.0
    metric: str = "manhattan"
    scale: bool = True

    def _select(self, table: DecisionTable) -> tuple[list[Name], None]:
        return self._by_reduct(rc.neighborhood.reduct, table)


@dataclass(kw_only=True, repr=False, eq=False)
class FuzzyRoughSelector(_Selector):
    """Keeps a `neighborhood.fuzzy_reduct`. Sets `selection_`."""

    radius: float | str = "auto"
    epsilon: float = 0.01
    metric: str = "manhattan"
    scale: bool | str = True

    def _select(self, table: DecisionTable) -> tuple[list[Name], None]:
        return self._by_reduct(rc.neighborhood.fuzzy_reduct, table)


@dataclass(kw_only=True, repr=False, eq=False)
class GranularBallSelector(_Selector):
    """Keeps a `balls.reduct`. Sets `selection_`."""

    purity: float = 1.0
    min_size: int | str = "auto"
    scale: bool = True

    def _select(self, table: DecisionTable) -> tuple[list[Name], None]:
        return self._by_reduct(rc.balls.reduct, table)


@dataclass(kw_only=True, repr=False, eq=False)
class EnsembleSelector(_Selector):
    """Keeps the attributes that stand out, by `ranking.two_means_cutoff` on the roots of their
    importances in an ensemble of "bireducts" or "reducts". Sets `ensemble_` and `cuts_`.
    """

    members: str = "bireducts"
    n_members: int | None = None
    n_candidates: int | None = None
    discretization: str = "equal_frequency"
    n_bins: int | None = None
    random_state: int | None = 0

    def _select(self, table: DecisionTable) -> tuple[list[Name], list[Name]]:
        check_choice("members", self.members, ("bireducts", "reducts"))
        build = getattr(rc.classical, f"{self.members[:-1]}_ensemble")
        table = self._symbolic(table, self.discretization, self.n_bins)
        self.ensemble_ = build(table, **self._options(build))
        # With a 0 beside them, attributes that all matter alike are all kept.
        roots, order = np.append(np.sqrt(self.ensemble_.importances), 0), self.ensemble_.order
        return order[: rc.ranking.two_means_cutoff(roots)], order


@dataclass(kw_only=True, repr=False, eq=False)
class _RankingSelector(_Selector):
    n_subsets: int | None = None
    subset_size: int | None = None
    n_rows: int | None = None
    cutoff: str | None = "auto"
    n_permutations: int | None = None
    alpha: float = 0.05
    false_share: float = 0.05
    repeats: int = 1
    random_state: int | None = 0


@dataclass(kw_only=True, repr=False, eq=False)
class MCFSSelector(_RankingSelector):
    """Keeps what `ranking.mcfs` selects. Sets `ranking_` and `scores_`.

    With ``cutoff=None`` it keeps the top `max_features`, in a twentieth of the time.
    """

    n_trees: int = 5
    balance: bool = False
    node_score: str = "gain_ratio"
    normalize: bool = True
    u: float = 1.0
    v: float = 1.0

    def _select(self, table: DecisionTable) -> tuple[list[Name], list[Name]]:
        return self._by_ranking(rc.ranking.mcfs, table)


@dataclass(kw_only=True, repr=False, eq=False)
class RandomReductsSelector(_RankingSelector):
    """Keeps what `ranking.random_reducts` selects. Sets `ranking_` and `scores_`.

    With ``cutoff=None`` it keeps the top `max_features`.
    """

    reducts: str = "johnson"
    discretization: str = "equal_frequency"
    n_bins: int | None = None

    def _select(self, table: DecisionTable) -> tuple[list[Name], list[Name]]:
        return self._by_ranking(rc.ranking.random_reducts, table)
