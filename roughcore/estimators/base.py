"""From scikit-learn's X and y to a table, and from later rows to that table's columns."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import counted, listed
from roughcore.table import Cuts, DecisionTable, discretize
from roughcore.table.discretization import check_method
from roughcore.table.sources import table_source


@functools.cache
def _option_names(function: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)


@dataclass(kw_only=True, repr=False, eq=False)
class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """The fields of a subclass are its parameters."""

    nominal: Attributes = None
    numeric: Attributes = None
    ignore: Attributes = None
    n_threads: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return bool(getattr(self, "_is_fitted", False))

    def _fitted(self) -> Self:
        self._is_fitted = True
        return self

    def _options(self, function: Callable[..., Any]) -> dict[str, Any]:
        """Those parameters that the function takes under the same name."""
        names = _option_names(function) & self.__dataclass_fields__.keys()
        return {name: getattr(self, name) for name in names}

    def _training_table(self, X: Any, y: Any, groups: Any = None) -> DecisionTable:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        X = as_rows(X)
        if getattr(y, "ndim", 1) == 2:
            column_or_1d(y, warn=True)
        source, self._is_fitted = table_source(X), False
        source.is_sample = True
        self._given_names: list[Name] | None = list(source.names) if is_frame(X) else None
        self._given_columns = X.columns if hasattr(X, "iloc") else None
        table = DecisionTable(
            source, y, nominal=self.nominal, numeric=self.numeric, ignore=self.ignore, groups=groups
        )
        self._names = source.names  # now without repeats
        self.n_features_in_, self.notes_ = len(source.names), table.notes
        # validate_data would do this, but takes longer than a small fit.
        self.__dict__.pop("feature_names_in_", None)
        if self._given_names and all(issubclass(t, str) for t in set(map(type, self._given_names))):
            self.feature_names_in_ = np.array(self._given_names, dtype=object)
        return table

    def _symbolic(self, table: DecisionTable, method: str, n_bins: int | None) -> DecisionTable:
        check_method(method, n_bins, "discretization")
        if continuous := table.continuous:
            table = discretize(table, method=method, n_bins=n_bins, n_threads=self.n_threads)
            how = method.replace("_", " ")
            self.notes_.append(f"{counted(len(continuous), 'continuous column')} cut by {how}")
        self.cuts_: Cuts | None = table.cuts
        return table

    def _new_rows(self, X: Any) -> Any:
        """An array or a frame whose columns are those of `fit`, in their order."""
        X = as_rows(X)
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        # Listing thousands of pandas' names takes longer than selecting among them.
        if hasattr(X, "iloc") and X.columns.equals(self._given_columns):
            return X
        names = list(X.columns) if is_frame(X) else None
        if names == self._given_names and (names or X.shape[1] == self.n_features_in_):
            return X
        if names is not None and self._given_names is not None:
            raise ValueError(_mismatch(self._given_names, names))
        validate_data(self, X, reset=False, skip_check_array=True)
        return X


def _mismatch(fitted: list[Name], given: list[Name]) -> str:
    """In scikit-learn's words, which it has only for names that are text."""
    lines = ["The feature names should match those that were passed during fit."]
    for title, names in (
        ("unseen at fit time", set(given) - set(fitted)),
        ("seen at fit time, yet now missing", set(fitted) - set(given)),
    ):
        shown = sorted(map(str, names))
        lines += [f"Feature names {title}:", *(f"- {name}" for name in shown[:5])] * bool(shown)
        lines += ["- ..."] * (len(shown) > 5)
    if len(lines) == 1:
        lines += ["Feature names must be in the same order as they were in fit.", listed(fitted)]
    return "\n".join(lines) + "\n"


def is_frame(X: Any) -> bool:
    """The type is asked first, since polars lists the names anew each time."""
    return hasattr(type(X), "columns") or hasattr(X, "columns")


def as_rows(X: Any) -> Any:
    """A frame as it is, and anything else as an array of two dimensions."""
    if hasattr(X, "column_names") and hasattr(X, "to_pandas"):  # Arrow's columns are not names
        return X.to_pandas()
    if is_frame(X):
        return X
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind != "c":
        return X
    if np.ma.is_masked(X):
        X = np.where(X.mask, np.nan, X.data if X.dtype.kind in "iuf" else X.data.astype(object))
    if isinstance(X, Sequence):
        cells = np.asarray(X)
        is_text = cells.dtype.kind in "US"  # numbers beside text stay numbers
        X = np.array(X, dtype=object).reshape(cells.shape) if is_text else cells
    return check_array(X, dtype=None, ensure_all_finite=False)


def wants_frames(transformer: Any) -> bool:
    """Whether `set_output` or scikit-learn's configuration asks for them."""
    chosen = getattr(transformer, "_sklearn_output_config", {}).get("transform")
    return bool((chosen or get_config()["transform_output"]) != "default")


def as_array(frame: Any) -> Array:
    """Numbers if all columns are, with NaN for missing; otherwise objects."""
    dtypes = set(frame.dtypes) if hasattr(frame, "iloc") else set()
    if all(isinstance(getattr(dtype, "na_value", np.nan), float) for dtype in dtypes):
        return np.asarray(frame.to_numpy())
    are_numbers = all(dtype.kind in "iuf" for dtype in dtypes)
    return np.asarray(frame.to_numpy(float if are_numbers else object, na_value=np.nan))
