"""Each public function on inputs that nothing was tuned to, at one size and at ten times that.

`pytest bench/bench_corners.py` prints the worst figures of each row; -k picks rows, and -vv shows
every kind of input. To time another function, add a line to the `CASES` of its file in `corners`.
"""

import gc
import warnings
from typing import NamedTuple

import pytest
from conftest import best_time, duration
from corners import (
    of_balls,
    of_classical,
    of_comparisons,
    of_interfaces,
    of_neighborhoods,
    of_plots,
    of_rankings,
    of_rules,
    of_tables,
)
from threadpoolctl import ThreadpoolController

SHORTEST_RATED = 20e-6
SHORTEST_THREADED = 0.1
LONGEST_PEER = 0.05
"""A peer that takes longer on the small input is not run on the large one."""
LONGEST_REFERENCE = 0.005


PARTS = (of_tables, of_classical, of_rules, of_neighborhoods, of_balls, of_rankings)
CASES = {
    name: case
    for part in (*PARTS, of_comparisons, of_plots, of_interfaces)
    for name, case in part.CASES.items()
}


class Figures(NamedTuple):
    kind: str
    small: float
    large: float
    job_growth: float
    gain: float | None
    """From the second thread, on the large input."""
    ratios: list[tuple[float, str]]


def seconds(call, argument, n_threads=2, controller=ThreadpoolController()):  # noqa: B008
    with controller.limit(limits=n_threads), warnings.catch_warnings(action="ignore"):
        first = best_time(lambda: call(argument), most=1)[1]  # it may also prepare the input
        return first if first > 2 else best_time(lambda: call(argument), budget=0.05)[1]


def measure(case, kind):
    arguments = [case.kinds[kind](times) for times in (1, 10)]
    gc.freeze()  # or a collection among all the inputs kept here would be timed with the call
    small, large = (seconds(case.call, argument) for argument in arguments)
    alone = seconds(case.call, arguments[1], 1) if large > SHORTEST_THREADED / 2 else 0
    ratios = []
    for name, peer in case.peers.items():
        for argument, ours in zip(arguments, (small, large), strict=True):
            try:
                theirs = seconds(peer, argument)
            except (ValueError, TypeError, MemoryError):
                break
            ratios += [(theirs / ours, name)] * (ours >= SHORTEST_RATED)
            if theirs > LONGEST_PEER:
                break
    jobs = [case.job(argument) for argument in arguments] if case.job else [1, 10]
    gain = alone / large if alone >= SHORTEST_THREADED else None
    return Figures(kind, small, large, max(jobs[1] / max(jobs[0], 1), 10), gain, ratios)


def ratio_to_reference(case):
    """On a tiny input: the reference would take hours on the others."""
    if case.reference is None or "tiny" not in case.kinds:
        return ""
    argument = case.kinds["tiny"](1)
    if seconds(case.reference, argument) < LONGEST_REFERENCE:
        argument = case.kinds["tiny"](10)
    return f"{seconds(case.reference, argument) / seconds(case.call, argument):,.0f}x"


def worst(name, found, reference=""):
    def cell(pick, figures):
        return "{:.1f}x, {}".format(*pick(figures)) if figures else ""

    longest = max(found, key=lambda f: f.large)
    steepest = max(found, key=lambda f: f.large / f.small / f.job_growth)
    job = f" (job {steepest.job_growth:.0f}x)" * (steepest.job_growth > 10.5)
    cells = [
        name,
        f"{duration(longest.large)}, {longest.kind}",
        f"{steepest.large / steepest.small:.1f}x{job}, {steepest.kind}",
        cell(min, [(ratio, f"{peer}, {f.kind}") for f in found for ratio, peer in f.ratios]),
        cell(min, [(f.gain, f.kind) for f in found if f.gain]),
        reference,
    ]
    return f"| {' | '.join(cells)} |"


@pytest.fixture(scope="module")
def lines(pytestconfig):
    found = ["", "| function | longest | growth | ratio to a peer | second thread | reference |"]
    found.append("| --- " * 6 + "|")
    yield found
    with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        print("\n".join(found))


@pytest.mark.parametrize("name", CASES, ids=lambda name: name.replace(" ", "-"))
def test_corners(name, lines, pytestconfig):
    found = [measure(CASES[name], kind) for kind in CASES[name].kinds]
    lines.append(worst(name, found, ratio_to_reference(CASES[name])))
    if pytestconfig.get_verbosity() > 0:
        lines += [worst("", [figures]) for figures in found]
