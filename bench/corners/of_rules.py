"""Decision rules."""

from corners.case import Case, on_symbols
from corners.inputs import TABLES, inputs, tables
from roughcore import rules


def with_rules(kind, times, rng):
    data = tables(kind, times, rng)
    return rules.induce(data.symbols), data.X


CASES = {
    "rules induce": on_symbols(TABLES, rules.induce),
    "rules induce reduct": on_symbols(TABLES, rules.induce, method="reduct", kind="certain"),
    "rules predict": Case(inputs(with_rules, *TABLES), lambda p: p[0].predict(p[1])),
}
