"""The front door: `select` chooses a method, and checks its answer."""

from roughcore.selection.checks import Checks
from roughcore.selection.front import select
from roughcore.selection.result import CheckedSelection

__all__ = ["CheckedSelection", "Checks", "select"]
