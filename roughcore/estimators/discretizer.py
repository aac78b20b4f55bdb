"""Discretization as a transformer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from roughcore._common.arguments import check_choice
from roughcore._common.types import Array, Attributes
from roughcore.estimators.base import TableEstimator, as_array, as_rows, is_frame, wants_frames
from roughcore.table import discretize
from roughcore.table.assembly import encode
from roughcore.table.columns import Column
from roughcore.table.cuts import SUPERVISED
from roughcore.table.discretization import DEFAULT_SIGNIFICANCE
from roughcore.table.sources import table_source


@dataclass(kw_only=True, repr=False, eq=False)
class Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Cuts the continuous columns as `discretize` does, and passes the others on. Sets `cuts_`.

    Parameters
    ----------
    encode : {"ordinal", "interval"}
        A cell becomes the number of its interval, or text such as "(18, 65]". Missing stays so.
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
        self.cuts_ = discretize(table, **self._options(discretize)).cuts
        return self._fitted()

    def transform(self, X: Any) -> Any:
        X = self._new_rows(X)
        assert self.cuts_ is not None
        if not self.cuts_ and is_frame(X):
            return X if wants_frames(self) else as_array(X)
        source = table_source(X)
        source.names = self._names
        positions = self.cuts_._find(self._names)
        numbers = encode(source, dict.fromkeys(positions, "numeric"))
        cut = dict(
            zip(positions, self.cuts_._cut([*numbers.values()], self.n_threads), strict=True)
        )
        is_ordinal = self.encode == "ordinal"
        cells = {j: _ordinals(c) if is_ordinal else c.to_pandas() for j, c in cut.items()}
        if is_ordinal and not source.symbols and not (is_frame(X) and wants_frames(self)):
            columns = np.empty((len(source.names), source.n_rows))
            for at, block in source.numbers if len(cut) < len(columns) else ():
                columns[at] = block
            for position, ordinals in cells.items():
                columns[position] = ordinals
            return columns.T

        import pandas as pd

        for j in set(range(len(source.names))) - cells.keys():
            cells[j] = X.iloc[:, j].array if hasattr(X, "iloc") else source.values(j)
        frame = pd.DataFrame(dict(sorted(cells.items())), index=source.index)
        return (
            frame.set_axis(self.get_feature_names_out(), axis=1)
            if wants_frames(self)
            else as_array(frame)
        )


def _ordinals(column: Column) -> Array:
    assert column.levels is not None
    return column._replace(levels=np.arange(len(column.levels), dtype=float)).values()
