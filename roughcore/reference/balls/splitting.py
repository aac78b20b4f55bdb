"""Balls as lists of rows, and k-means on them."""

import math
from fractions import Fraction
from typing import Any

from roughcore._common.types import Attributes
from roughcore.reference.balls.points import Point, cloud_of
from roughcore.table import DecisionTable

Ball = list[int]

SLACK = 16


def mean(points: list[Point]) -> Point:
    return tuple(math.fsum(axis) / len(points) for axis in zip(*points, strict=True))


class Splitter:
    def __init__(
        self, table: DecisionTable, attributes: Attributes, options: dict[str, Any]
    ) -> None:
        defaults = {
            "k": 2,
            "radius": "mean",
            "min_radius": 0,
            "max_iter": 10,
            "remove_overlaps": False,
        }
        self.options: dict[str, Any] = defaults | options
        if options["min_size"] == "auto":
            self.options["min_size"] = min(max(int(len(table) ** 0.5), 2), 16)
        self.cloud = cloud_of(table, attributes, options["scale"])
        self.points, self.whole = self.cloud.points, list(range(len(table)))

    def center(self, ball: Ball) -> Point:
        return mean([self.points[x] for x in ball])

    def radius(self, ball: Ball) -> float:
        center = self.center(ball)
        lengths = [math.dist(self.points[x], center) for x in ball]
        if self.options["radius"] == "max":
            return max(lengths)
        return math.sqrt(math.fsum(length**2 for length in lengths) / len(ball))

    def by_class(self, ball: Ball) -> list[Ball]:
        parts = [[x for x in ball if self.cloud.labels[x] == c] for c in self.cloud.classes]
        return [part for part in parts if part]

    def majority(self, ball: Ball) -> Ball:
        return max(self.by_class(ball), key=len)

    def label(self, ball: Ball) -> Any:
        return self.cloud.labels[self.majority(ball)[0]]

    def is_pure(self, ball: Ball) -> bool:
        purity = Fraction(self.options["purity"]).limit_denominator()
        return Fraction(len(self.majority(ball)), len(ball)) >= purity

    def is_certain(self, ball: Ball) -> bool:
        return len(ball) >= 2 and self.is_pure(ball)

    def _starts(self, ball: Ball) -> list[Point]:
        parts = self.by_class(ball)
        if self.options["k"] == 2:
            largest = sorted(parts, key=len, reverse=True)[:2]
            parts = [part for part in parts if part in largest]
        centers = [self.center(part) for part in parts]
        if any(math.dist(center, centers[0]) > SLACK for center in centers):
            return centers
        center, points = self.center(ball), [self.points[x] for x in ball]
        far = max(math.dist(point, center) ** 2 for point in points) * (1 - 1e-6)
        return [center, max(point for point in points if math.dist(point, center) ** 2 >= far)]

    def _nearest(self, x: int, centers: list[Point]) -> int:
        """A later center must be nearer by more than rounding could explain."""
        tie, best = 2e-3 * max(math.dist(center, centers[0]) for center in centers), 0
        for c, center in enumerate(centers):
            axes = zip(self.points[x], centers[best], center, strict=True)
            if math.fsum((new - old) * (2 * p - old - new) for p, old, new in axes) > tie:
                best = c
        return best

    def children(self, ball: Ball) -> list[Ball]:
        """None if the ball is too small to split, or k-means cannot divide it."""
        least = self.options["min_radius"] * self.cloud.cells_per_unit
        if len(ball) < self.options["min_size"] or self.radius(ball) <= (least and least + SLACK):
            return []
        centers = self._starts(ball)
        parts: list[Ball] = []
        for _ in range(self.options["max_iter"]):
            before, nearest = parts, {x: self._nearest(x, centers) for x in ball}
            parts = [[x for x in ball if nearest[x] == c] for c in range(len(centers))]
            if parts == before:
                break
            centers = [
                self.center(part) if part else c for part, c in zip(parts, centers, strict=True)
            ]
        return [] if ball in parts else [part for part in parts if part]

    def _until_pure(self, ball: Ball, forced: bool = False) -> list[Ball]:
        children = self.children(ball) if forced or not self.is_pure(ball) else []
        return [final for child in children for final in self._until_pure(child)] or [ball]

    def generate(self) -> list[Ball]:
        balls, before = self._until_pure(self.whole), None
        while self.options["remove_overlaps"] and balls != before:
            before, balls = balls, []
            shapes = [(self.center(b), self.radius(b), self.label(b)) for b in before]
            for ball, (center, radius, label) in zip(before, shapes, strict=True):
                overlaps = any(
                    other != label and math.dist(center, c) < radius + r - SLACK
                    for c, r, other in shapes
                )
                balls += self._until_pure(ball, forced=True) if overlaps else [ball]
        return balls

    def kept(self, membership: str, stop_at_pure: bool) -> list[Ball]:
        """The objects that each kept ball holds."""
        if membership == "assigned":
            return [ball for ball in self.generate() if self.is_certain(ball)]
        kept, waiting = [], [self.whole]
        while waiting:
            ball = waiting.pop()
            center, reach = self.center(ball), self.radius(ball) + SLACK
            held = [x for x in self.whole if math.dist(self.points[x], center) <= reach]
            if self.is_certain(held):
                kept.append(held)
                if stop_at_pure:
                    continue
            if not (self.is_pure(held) and self.is_pure(ball)):
                waiting += self.children(ball)
        return kept
