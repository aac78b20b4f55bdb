"""How many threads a kernel gets."""

import functools
import math
import mmap
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from roughcore._common.arguments import check_count
from roughcore._kernels import runtime

if sys.platform == "linux":
    import resource

MAX_THREADS = 256
THREAD_BYTES = 2**26
"""The address space that a thread takes beside its stack: the C library gives it a heap."""

Item = TypeVar("Item")
Result = TypeVar("Result")

_forked = False


def _note_fork() -> None:
    global _forked
    _forked = True


# The GNU runtime's thread pool does not survive a fork: a child that asks for it hangs.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


@functools.cache
def cpu_quota(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that the container may use, which OpenMP does not know of."""
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((cgroup / f).read_text() for f in files).split())
        except (OSError, ValueError):  # no such file, or a quota of "max"
            continue
        if quota > 0:
            return math.ceil(quota / period)
    return MAX_THREADS


def resolve_threads(n_threads: int | None) -> int:
    """None asks OpenMP at each call, so that OMP_NUM_THREADS, threadpoolctl and joblib hold."""
    if n_threads is None:
        n_threads = min(runtime.max_threads(), cpu_quota())
    else:
        n_threads = check_count("n_threads", n_threads, least=1)
    if n_threads == 1 or _forked or not runtime.openmp_version:
        return 1
    n_threads = min(n_threads, MAX_THREADS)
    # OpenMP ends the process if it cannot start a thread, so start them while there is room.
    return runtime.start_threads(_with_room(n_threads)) if _is_capped() else n_threads


def _is_capped() -> bool:
    """Whether the address space is limited, as by `ulimit -v` or a cluster's scheduler."""
    if sys.platform != "linux":
        return False
    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY


def _with_room(n_threads: int) -> int:
    """As many of the threads as a limited address space has room for."""
    if sys.platform == "linux":
        each = THREAD_BYTES + max(resource.getrlimit(resource.RLIMIT_STACK)[0], 0)
        while n_threads > 1:
            try:
                mmap.mmap(-1, n_threads * each, mmap.MAP_PRIVATE, prot=0).close()
                break
            except OSError:
                n_threads //= 2
    return n_threads


def map_threads(
    function: Callable[[Item], Result], items: Sequence[Item], n_threads: int
) -> list[Result]:
    """For work in libraries that release the GIL. Ctrl-C waits only for the items in hand."""
    if _is_capped():
        n_threads = _with_room(n_threads)
    if n_threads == 1 or len(items) < 2:
        return [function(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, items))
