"""Balls, sampling and the reduct."""

import math
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.selection import Selection
from roughcore._common.types import Array, Attributes, Mask, Name
from roughcore.reference.balls.splitting import Splitter, mean
from roughcore.reference.greedy import drop_until_stable
from roughcore.table import DecisionTable


class GranularBalls(NamedTuple):
    centers: Array
    radii: Array
    sizes: Array
    purities: Array
    labels: Array
    assignment: Array
    surface_distances: Array
    """From each of the table's rows to each ball. The least one predicts."""


def granular_balls(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: object = False,
    **splitting: Any,
) -> GranularBalls:
    options = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    splitter = Splitter(table, attributes, options)
    balls, cloud = splitter.generate(), splitter.cloud
    centers = [mean([cloud.coordinates[x] for x in ball]) for ball in balls]
    radii = [splitter.radius(ball) / cloud.cells_per_unit for ball in balls]
    ball_of = {x: number for number, ball in enumerate(balls) for x in ball}
    return GranularBalls(
        np.array(centers),
        np.array(radii),
        np.array([len(ball) for ball in balls]),
        np.array([len(splitter.majority(ball)) / len(ball) for ball in balls]),
        np.array([splitter.label(ball) for ball in balls]),
        np.array([ball_of[x] for x in splitter.whole]),
        np.array([[math.dist(x, center) for center in centers] for x in cloud.coordinates]) - radii,
    )


def sample(
    table: DecisionTable,
    attributes: Attributes = None,
    *,
    per_ball: int = 3,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: object = False,
    **splitting: Any,
) -> Mask:
    options = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    splitter, chosen = Splitter(table, attributes, options), set()
    for ball in splitter.kept("assigned", False):
        center, points = splitter.center(ball), splitter.points
        keys = [
            (round(math.dist(points[x], center)), points[x], x) for x in splitter.majority(ball)
        ]
        chosen |= {x for *_, x in sorted(keys)[:per_ball]}
    ball_of = {x: ball for ball in splitter.generate() for x in ball}
    for members in splitter.by_class(splitter.whole):
        if purity == 1 and chosen.isdisjoint(members):
            ranked = [
                (
                    x not in splitter.majority(ball_of[x]),
                    round(math.dist(splitter.points[x], splitter.center(ball_of[x]))),
                    splitter.points[x],
                    x,
                )
                for x in members
            ]
            chosen |= {x for *_, x in sorted(ranked)[:per_ball]}
    return np.array([x in chosen for x in splitter.whole])


def reduct(
    table: DecisionTable,
    *,
    purity: float = 1.0,
    min_size: int | str = "auto",
    scale: bool = True,
    n_threads: int | None = None,
    progress: object = False,
    **splitting: Any,
) -> Selection:
    options = splitting | {"purity": purity, "min_size": min_size, "scale": scale}
    everything = table.attributes

    def counts(names: list[Name]) -> tuple[int, int]:
        splitter = Splitter(table, [name for name in everything if name in names], options)
        balls = splitter.generate()
        n_certain = sum(len(ball) for ball in balls if splitter.is_certain(ball))
        return n_certain, sum(len(splitter.majority(ball)) for ball in balls)

    goal = counts(everything)
    which = 0 if goal[0] else 1
    chosen: list[Name] = []
    while counts(chosen)[which] < goal[which]:
        chosen = max(([*chosen, c] for c in everything if c not in chosen), key=counts)
    chosen = drop_until_stable(
        chosen, chosen[::-1], lambda _, new: counts(new)[which] >= goal[which]
    )
    return Selection(everything, chosen, "balls.reduct", Splitter(table, [], options).options)
