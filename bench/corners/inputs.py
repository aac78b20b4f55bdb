"""Tables that nothing was tuned to. Each kind is made at one size and at ten times that."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import roughcore as rc
from roughcore import balls

WORDS = np.array(["AA", "AB", "BB", "no call"], dtype=object)
FOLDER = tempfile.TemporaryDirectory()


class Data:
    """Cells and classes, and what functions take in their place. None of this is timed."""

    def __init__(self, X, y):
        self.X, self.y = X, y

    @functools.cached_property
    def table(self):
        return rc.DecisionTable(self.X, self.y)

    @functools.cached_property
    def frame(self):
        return pd.DataFrame(self.X).add_prefix("x")

    @functools.cached_property
    def path(self):
        path = Path(FOLDER.name, f"{id(self)}.csv")
        self.frame.round(4).assign(y=self.y).to_csv(path, index=False)
        return str(path)

    @functools.cached_property
    def points(self):
        """Scaled, and with no gaps, for the peers that need this."""
        numbers = self.frame.astype(float).fillna(0).to_numpy()
        return (numbers - numbers.min(axis=0)) / np.ptp(numbers, axis=0)

    @functools.cached_property
    def balls(self):
        return balls.granular_balls(self.table)

    @functools.cached_property
    def symbols(self):
        return rc.discretize(self.table)

    @property
    def halves(self):
        return np.array_split(np.arange(self.X.shape[1]), 2)


def tables(kind, times, rng):
    shapes = {"tiny": (20 * times, 4), "tall": (40_000 * times, 3), "wide": (100, 500 * times)}
    n, width = shapes.get(kind, (30_000 * times, 2) if "symbols" in kind else (5000 * times, 8))
    X = rng.normal(size=(n, width))
    y = np.where(rng.random(n) < 0.1, rng.integers(0, 3, n), np.digitize(X[:, :2].sum(1), [-1, 1]))
    match kind:
        case "1,000 classes":
            y = (X[:, 0].argsort().argsort() * 1000 // n + y) % 1000
        case "100,000 symbols":
            names = np.array([f"s{i}" for i in range(n // 3)], dtype=object)
            X = pd.DataFrame({0: names[rng.integers(0, n // 3, n)], 1: X[:, 1]})
        case "duplicates":
            rows = np.where(rng.random(n) < 0.95, rng.integers(0, 50, n), np.arange(n))
            X = X[rows]
        case "missing":
            X[rng.random(X.shape) < 0.9] = np.nan
        case "heavy tails":
            X = np.exp(4 * X)
        case "float32":
            X = X.astype(np.float32)
        case "Fortran order":
            X = np.asfortranarray(X)
        case "strided":
            X = X.repeat(2, axis=0).repeat(2, axis=1)[::2, ::2]
        case "integers":
            X = np.digitize(X, [-1, 0, 1])
        case "strings":
            X = WORDS[np.digitize(X, [-1, 0, 1])]
    return Data(X, y)


def inputs(make, *kinds):
    return {kind: functools.partial(_made, make, kind) for kind in kinds}


@functools.cache
def _made(make, kind, times):
    return make(kind, times, np.random.default_rng(0))


def only(kinds, *names):
    return {name: kinds[name] for name in names}


NUMBERS = inputs(
    tables, "tiny", "tall", "wide", "1,000 classes", "duplicates", "missing", "float32"
) | inputs(tables, "heavy tails")
SCALABLE = NUMBERS | inputs(tables, "strings")
TABLES = SCALABLE | inputs(tables, "100,000 symbols", "integers")
ARRAYS = TABLES | inputs(tables, "Fortran order", "strided")
