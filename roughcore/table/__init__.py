"""Decision tables: building them, reading them from files, and discretizing them."""

from roughcore.table.cuts import Cuts
from roughcore.table.decision_table import DecisionTable
from roughcore.table.discretization import discretize
from roughcore.table.files import read_table

__all__ = ["Cuts", "DecisionTable", "discretize", "read_table"]
