"""One rule, in the user's own names and values."""

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from roughcore._common.types import Name
from roughcore._common.wording import visible
from roughcore.table.cuts import interval_labels


def _as_number(value: object) -> str:
    """One missing cell turns a column of whole numbers into floats."""
    return str(value).removesuffix(".0") if isinstance(value, float) else visible(value)


class Condition(NamedTuple):
    """A test of one attribute.

    Attributes
    ----------
    attribute : name
    operator : {"=", "<=", ">=", "between", "in", "missing"}
    value
        For "between", the least and the greatest number. For "in", the two ends of an interval
        that holds its right end only; they may be infinite. For "missing", None.
    """

    attribute: Name
    operator: Literal["=", "<=", ">=", "between", "in", "missing"]
    value: Any

    def __str__(self) -> str:
        name = visible(self.attribute)
        if self.operator == "missing":
            return f"{name} is missing"
        if self.operator == "between":
            return f"{name} in [{_as_number(self.value[0])}, {_as_number(self.value[1])}]"
        if self.operator == "in":
            labels = interval_labels([end for end in self.value if math.isfinite(end)])
            return f"{name} in {labels[math.isfinite(self.value[0])]}"
        return f"{name} {self.operator} {_as_number(self.value)}"


class Rule(NamedTuple):
    """IF all the conditions hold THEN the decision has this label.

    Attributes
    ----------
    conditions : tuple of Condition
        At most one for each attribute, in column order.
    decision : name
    label : one of the table's classes
    support : int
        The training rows that meet the conditions and have the label.
    confidence : float
        Their share of all that meet the conditions.
    coverage : float
        Their share of all that have the label.
    """

    conditions: tuple[Condition, ...]
    decision: Name
    label: Any
    support: int
    confidence: float
    coverage: float

    def __str__(self) -> str:
        return sentence(premise(map(str, self.conditions)), conclusion(self.decision, self.label))


def premise(conditions: Iterable[str]) -> str:
    return " AND ".join(conditions) or "anything"


def conclusion(decision: Name, label: Any) -> str:
    return f"{visible(decision)} = {visible(label)}"


def sentence(premise: str, conclusion: str) -> str:
    return f"IF {premise} THEN {conclusion}"
