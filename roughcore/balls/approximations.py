"""Approximations and regions over the balls of one set of attributes.

All take the options of `positive_region` and of `granular_balls`.
"""

from typing import Any, Unpack

from roughcore._common.progress import Progress
from roughcore._common.types import Attributes, Mask
from roughcore.balls.model import Model
from roughcore.balls.settings import Splitting, check_settings
from roughcore.table import DecisionTable
from roughcore.table.regions import concept_members


def positive_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> Mask:
    """A mask of the rows that some ball holds, if it holds two or more and they are pure enough.

    Parameters
    ----------
    membership : {"radius", "assigned"}
        With "radius", a ball holds all rows within its radius of its center, and it is split
        while those or its own objects are impure. With "assigned", the balls are those of
        `granular_balls`, and hold exactly their own objects.
    stop_at_pure : bool
        With "radius": never split a ball that is kept, as in the example of Jiang et al. This can
        lose a small class whole.

    Examples
    --------
    >>> table = DecisionTable([[0.0], [0.2], [1.0], [1.0]], ["a", "a", "a", "b"])
    >>> positive_region(table)
    array([ True,  True, False, False])
    """
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    return model.positive(attributes)


def boundary_region(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> Mask:
    """A mask of the rows that are in no kept ball."""
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    return ~model.positive(attributes)


def dependency(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> float:
    """The share of the rows that are in the positive region."""
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    return float(model.positive(attributes).mean())


def lower_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> Mask:
    """The union of the kept balls that lie inside the concept: a class, or a mask of rows."""
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    return model.lower(concept_members(table, concept), attributes)


def upper_approximation(
    table: DecisionTable,
    concept: Any,
    attributes: Attributes = None,
    *,
    membership: str = "radius",
    stop_at_pure: bool = False,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: Progress = False,
    **splitting: Unpack[Splitting],
) -> Mask:
    """The complement of the lower approximation of the concept's complement."""
    settings = check_settings(table, purity, min_size, scale, splitting)
    model = Model(table, settings, membership, stop_at_pure, n_threads, progress)
    return ~model.lower(~concept_members(table, concept), attributes)
