"""Refusing, before it is built, a result that memory cannot hold."""

import re
from pathlib import Path

ASSUMED_BYTES = 8 * 2**30
"""Where the system does not say."""

ALWAYS_FITS = 2**26


def available_bytes(root: Path = Path("/")) -> int:
    """The least of what the system has free and what the container may use."""
    found = []
    for file, pattern, unit in [
        ("proc/meminfo", r"MemAvailable:\s+(\d+)", 1024),
        ("sys/fs/cgroup/memory.max", r"(\d+)", 1),
        ("sys/fs/cgroup/memory/memory.limit_in_bytes", r"(\d+)", 1),
    ]:
        try:
            match = re.search(pattern, (root / file).read_text())
        except OSError:
            continue
        if match:
            found.append(int(match[1]) * unit)
    return min(found, default=ASSUMED_BYTES)


def check_fits(n_bytes: float, what: str, remedy: str) -> None:
    if n_bytes > ALWAYS_FITS and n_bytes > (available := available_bytes()):
        raise ValueError(
            f"{what} would take about {n_bytes / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB are available; {remedy}"
        )
