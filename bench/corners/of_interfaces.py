"""Estimators and commands."""

import contextlib
import io

from corners.case import Case
from corners.inputs import TABLES
from roughcore import (
    estimators,
)
from roughcore.cli import app


def describe(path):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        app(["describe", path], standalone_mode=False)


def fitted(estimator, method):
    return Case(TABLES, lambda d: getattr(estimator.fit(d.frame, d.y), method)(d.frame))


CASES = {
    "estimators ReductSelector": fitted(estimators.ReductSelector(max_features=2), "transform"),
    "estimators Discretizer": fitted(estimators.Discretizer(), "transform"),
    "describe": Case(TABLES, lambda d: describe(d.path)),
}
