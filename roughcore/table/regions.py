"""Masks of rows, as every kind of rough set takes and combines them."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from roughcore._common.arguments import check_choice
from roughcore._common.types import Attributes, Mask
from roughcore._common.wording import listed, quoted
from roughcore.table.decision_table import DecisionTable, check_table

STRATEGIES = {"optimistic": np.logical_or, "pessimistic": np.logical_and}


def combine(
    certain: Callable[[Attributes], Mask], granulations: Iterable[Attributes], strategy: str
) -> Mask:
    check_choice("strategy", strategy, STRATEGIES)
    if isinstance(granulations, str) or not isinstance(granulations, Iterable):
        raise TypeError(f"granulations must be a list of attribute lists; got {granulations!r}")
    region = None
    for granulation in granulations:
        part = certain(granulation)
        region = part if region is None else STRATEGIES[strategy](region, part)
    if region is None:
        raise ValueError("granulations is empty; give at least one list of attributes")
    return region


def concept_members(table: DecisionTable, concept: Any) -> Mask:
    check_table(table)
    if np.ndim(concept) == 0:
        classes = table.classes.tolist()
        if concept not in classes:
            raise ValueError(f"concept: no class is {quoted(concept)}; there are {listed(classes)}")
        return table._labels == classes.index(concept)  # type: ignore[no-any-return]
    members = np.asarray(concept)
    if members.dtype != bool or members.shape != (table.n_rows,):
        raise ValueError(
            f"concept must be a class, or a boolean mask of {table.n_rows:,} rows; "
            f"got {members.dtype} values of shape {members.shape}"
        )
    return members
