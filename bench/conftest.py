"""Times roughcore, its reference and its peers on the same inputs, and prints one table."""

import ctypes
import functools
import gc
import math
import os
import platform
import re
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

import roughcore as rc

RECORDED_YARDSTICK = 0.064
ROWS = []
TABLES = defaultdict(list)


@dataclass
class Row:
    work: str
    seconds: float
    megabytes: float | None
    peer: str
    peer_seconds: float | None
    target: float | None
    reference_seconds: float | None


def best_time(function, budget=2.0, most=15):
    """The result and the least time of several calls. Nothing is cached between them."""
    times = []
    while len(times) < most and (sum(times) < budget or not times):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, min(times)


@functools.cache
def yardstick():
    """Scales times that were recorded on another machine."""
    data = np.random.default_rng(0).integers(0, 16, 2_000_000, dtype="uint8").tobytes()
    return best_time(lambda: zlib.compress(data, 6), most=5)[1]


def peak_megabytes(function):
    """How far one call raises the resident memory of this process. Needs Linux and glibc."""

    def status(field):
        return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

    if platform.libc_ver()[0] != "glibc":
        return None
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    function()
    return status("VmHWM") - before


class Comparison:
    def __init__(self, benchmark):
        self._benchmark = benchmark

    def ours(self, work, function, target=None, *, once=False):
        """Time roughcore. `target` is the least ratio of the fastest peer's time to this one."""
        if once:  # too long to repeat
            results = []
            megabytes = peak_megabytes(lambda: results.append(self._benchmark.pedantic(function)))
            return self._record(work, megabytes, target, results[0])
        start = time.perf_counter()
        megabytes = peak_megabytes(function)
        rounds = min(max(int(1 / (time.perf_counter() - start + 1e-3)), 3), 50)
        return self._record(
            work, megabytes, target, self._benchmark.pedantic(function, rounds=rounds)
        )

    def _record(self, work, megabytes, target, result):
        self.row = Row(work, self._benchmark.stats.stats.min, megabytes, "", None, target, None)
        ROWS.append(self.row)
        return result

    def peer(self, name, function, **options):
        result, seconds = best_time(function, **options)
        self.timed(name, seconds)
        return result

    def timed(self, name, seconds):
        """A peer that timed itself, in another process of this run."""
        if self.row.peer_seconds is None or seconds < self.row.peer_seconds:
            self.row.peer, self.row.peer_seconds = name, seconds

    def recorded(self, name, seconds):
        self.timed(f"{name}, recorded", seconds * yardstick() / RECORDED_YARDSTICK)

    def reference(self, function):
        result, self.row.reference_seconds = best_time(function, most=1)
        return result


@pytest.fixture
def compare(benchmark):
    return Comparison(benchmark)


@pytest.fixture
def tables():
    """For figures of another shape: the rows under each heading, with bars between cells."""
    return TABLES


@pytest.fixture(scope="session")
def find():
    """The path of a table: one of the examples, or one under ROUGHCORE_DATA."""

    def path_of(name):
        folders = [Path(__file__).parent.parent / "examples", os.environ.get("ROUGHCORE_DATA")]
        paths = [p for folder in filter(None, folders) for p in Path(folder).rglob(f"{name}.csv*")]
        return next((p for p in paths if "expected" not in p.parts), None) or pytest.skip(
            f"{name} is not under ROUGHCORE_DATA"
        )

    return path_of


def duration(seconds):
    if seconds is None:
        return ""
    if seconds >= 100:
        return f"{seconds:,.0f} s"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def _ratio(ratio):
    return f"{ratio:,.0f}x" if ratio >= 9.95 else f"{ratio:.2g}x"


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    rc.show_config()
    installed = {d.name: d.version for d in metadata.distributions()}
    peers = ["pandas", "scipy", "scikit-learn", "genieclust"]
    write(", ".join(f"{name} {installed[name]}" for name in peers if name in installed))
    write(f"yardstick {yardstick():.4f} s\n")
    write("| work | roughcore | peak MB | fastest peer | its time | ratio | target | reference |")
    write("| --- " * 8 + "|")
    for row in ROWS:
        ratio = row.peer_seconds and row.peer_seconds / row.seconds
        missed = ratio and row.target and ratio < row.target
        cells = [
            row.work,
            duration(row.seconds),
            "" if row.megabytes is None else f"{row.megabytes:.0f}",
            row.peer,
            duration(row.peer_seconds),
            _ratio(ratio) if ratio else "",
            _ratio(row.target) + ", missed" * bool(missed) if ratio and row.target else "",
            duration(row.reference_seconds),
        ]
        write(f"| {' | '.join(cells)} |")
    for heading, rows in TABLES.items():
        write(f"\n| {heading} |\n" + "| --- " * (heading.count("|") + 1) + "|")
        write("\n".join(f"| {row} |" for row in rows))
    if greedy := [r.peer_seconds / r.seconds for r in ROWS if r.peer == "scikit-rough"]:
        mean = math.exp(np.log(greedy).mean())
        write(f"\nGreedy reducts against scikit-rough, geometric mean: {_ratio(mean)} (target 15x)")
