"""The result of a method that chooses attributes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcore._common.types import Mask, Name
from roughcore._common.wording import counted, listed


@dataclass(frozen=True, repr=False)
class Selection:
    """Some of a table's attributes. Iterating gives their names in column order.

    Attributes
    ----------
    attributes : list
        All the names that there were to choose from.
    order : list
        The chosen names, in the order in which the search added them.
    method : str
    parameters : dict
        The settings of the search, with whatever was chosen automatically.
    """

    attributes: list[Name]
    order: list[Name]
    method: str
    parameters: dict[str, Any]

    @property
    def selected(self) -> list[Name]:
        """The chosen names in column order, so that ``frame[selection.selected]`` works."""
        chosen = set(self.order)
        return [name for name in self.attributes if name in chosen]

    @property
    def support(self) -> Mask:
        """A mask over all attributes."""
        chosen = set(self.order)
        return np.array([name in chosen for name in self.attributes], dtype=bool)

    def __iter__(self) -> Iterator[Name]:
        return iter(self.selected)

    def __len__(self) -> int:
        return len(self.order)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return (
            f"Selection of {len(self):,} of {counted(len(self.attributes), 'attribute')} "
            f"by {self.method}({settings})\n  {listed(self.selected, 50) or '(none)'}"
        )
