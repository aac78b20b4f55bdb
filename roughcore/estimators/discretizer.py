"""Discretization as a transformer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from roughcore._common.arguments import check_choice
from roughcore._common.threads import resolve_threads
from roughcore._common.types import Array, Attributes, Mask
from roughcore.estimators.base import TableEstimator, as_array, as_rows, is_frame, wants_frames
from roughcore.table.cuts import SUPERVISED, Cuts
from roughcore.table.discretization import DEFAULT_SIGNIFICANCE, find_cuts
from roughcore.table.matching import cut_source
from roughcore.table.sources import columns_at, table_source


@dataclass(kw_only=True, repr=False, eq=False)
class Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Cuts the continuous columns as `discretize` does, and passes the others on. Sets `cuts_`.

    Parameters
    ----------
    encode : {"ordinal", "interval"}
        A cell becomes the number of its interval, or text such as "(18, 65]", which in a frame
        is an ordered category. Missing stays so.
    """

    method: str = "equal_frequency"
    n_bins: int | None = None
    attributes: Attributes = None
    significance: float = DEFAULT_SIGNIFICANCE
    encode: str = "ordinal"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.method in SUPERVISED
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Only the supervised methods look at y, so the others also serve before a regressor."""
        check_choice("encode", self.encode, ("ordinal", "interval"))
        X = as_rows(X)
        table = self._training_table(X, y if self.method in SUPERVISED else np.zeros(len(X), "u1"))
        self.cuts_: Cuts = find_cuts(table, **self._options(find_cuts))
        return self._fitted()

    def transform(self, X: Any) -> Any:
        X = self._new_rows(X)
        cuts, as_frame = self.cuts_, wants_frames(self)
        if not cuts and is_frame(X):
            return X if as_frame else as_array(X)
        positions = cuts._find(self._names)
        is_whole = positions == list(range(len(self._names)))
        source = table_source(X if is_whole else columns_at(X, positions))
        source.names = list(cuts)
        codes, has_missing = cut_source(
            source, list(range(len(cuts))), cuts._all, resolve_threads(self.n_threads)
        )
        others = [] if is_whole else sorted({*range(len(self._names))} - {*positions})
        rest = columns_at(X, others) if others else np.empty((source.n_rows, 0))
        if self.encode == "interval":
            cut = [column.to_pandas(ordered=True) for column in cuts._columns(codes, has_missing)]
        else:
            ordinals = _ordinals(codes, cuts._all, has_missing, source.n_rows)
            if not (as_frame and is_frame(X)) and _are_numbers(rest):
                if is_whole:
                    return ordinals.T
                columns = np.empty((len(self._names), source.n_rows))
                columns[positions], columns[others] = ordinals, np.asarray(rest).T
                return columns.T
            cut = list(ordinals)

        import pandas as pd

        cells = dict(zip(positions + others, cut + _cells_of(rest), strict=True))
        frame = pd.DataFrame(dict(sorted(cells.items())), index=source.index)
        return frame.set_axis(self.get_feature_names_out(), axis=1) if as_frame else as_array(frame)


def _ordinals(codes: list[Array], cuts: list[Array], has_missing: Mask, n_rows: int) -> Array:
    ordinals = np.empty((len(codes), n_rows))
    for row, cells, points, missing in zip(ordinals, codes, cuts, has_missing, strict=True):
        if missing:
            np.append(np.arange(len(points) + 1), np.nan).take(cells, out=row, mode="clip")
        else:
            row[:] = cells
    return ordinals


def _are_numbers(rows: Any) -> bool:
    if hasattr(rows, "iloc"):
        return all(isinstance(t, np.dtype) and t.kind in "iuf" for t in set(rows.dtypes))
    if is_frame(rows):
        return all(dtype.is_numeric() and not dtype.is_decimal() for dtype in set(rows.dtypes))
    return bool(rows.dtype.kind in "iuf")


def _cells_of(rows: Any) -> list[Any]:
    if hasattr(rows, "iloc"):
        return [cells.array for _, cells in rows.items()]
    return [cells.to_numpy() for cells in rows] if is_frame(rows) else list(rows.T)
