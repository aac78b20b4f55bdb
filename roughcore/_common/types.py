"""Type aliases."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]

Name: TypeAlias = Hashable
"""A column's name as its frame has it: usually text."""

Attributes: TypeAlias = Iterable[Name] | Name | None
"""Names, a `Selection`, positions, or a mask over the attributes. None stands for all."""
