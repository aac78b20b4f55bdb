"""What holds for every kernel: it can be interrupted, shared, forked, starved and repeated."""

import ctypes
import gc
import json
import os
import platform
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from calls import CALLS, Inputs, frozen

from roughcore import _kernels

SHAPE = (1500, 8)

each_call = pytest.mark.parametrize("name", CALLS)
with_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
with_glibc = pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc" or "ASAN_OPTIONS" in os.environ,
    reason="needs the GNU C library's own allocator",
)


@pytest.fixture(scope="module")
def expected():
    inputs = Inputs(*SHAPE)
    return {name: frozen(call(inputs)) for name, (call, _) in CALLS.items()}


@pytest.fixture
def failures(python):
    def under(strain, **environment):
        result = python(Path(__file__).with_name("strain.py"), strain, **environment)
        assert result.returncode == 0, result.stderr
        outcomes = json.loads(result.stdout)
        assert outcomes
        return "\n".join(f"{name}: {how}" for name, how in outcomes.items() if how != "passed")

    return under


def test_the_calls_reach_every_kernel():
    """As far as names tell: some function that runs names each function of each stub."""
    stubs = "".join(stub.read_text() for stub in Path(_kernels.__path__[0]).glob("*.pyi"))
    unreached = set(re.findall(r"def ([a-z]\w*)", stubs))
    unreached -= {"supported_variants", "start_threads", "one_tree"}  # on import, capped, in tests
    ran = set()
    sys.setprofile(lambda frame, *_: ran.add(frame.f_code))
    try:
        inputs = Inputs(*SHAPE)
        for call, _ in CALLS.values():
            call(inputs)
    finally:
        sys.setprofile(None)
    for code in ran:
        if code.co_filename.startswith(str(Path(_kernels.__path__[0]).parent)):
            unreached -= set(code.co_names if code.co_name != "<module>" else ())
    assert not unreached


@with_fork
def test_ctrl_c_stops_each_long_call_and_the_next_one_works(failures):
    assert not failures("ctrl_c", OMP_NUM_THREADS="2")


@with_fork
def test_a_child_forked_after_threads_gives_the_same_results(failures):
    assert not failures("fork", OMP_NUM_THREADS="2")


@with_glibc
def test_a_cap_on_memory_gives_the_result_or_a_memory_error(failures):
    # Without spare memory in the allocator, even small requests meet the cap.
    # OpenBLAS's threads would leave stacks behind, which OpenMP could take.
    spare = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_MMAP_THRESHOLD_": "4096", "MALLOC_TOP_PAD_": "0"}
    assert not failures("cap", OMP_NUM_THREADS="2", **spare)


@pytest.fixture(scope="module")
def shared_inputs():
    return Inputs(*SHAPE).complete()


@each_call
def test_python_threads_share_tables_and_models(name, shared_inputs, expected):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(CALLS[name][0], [shared_inputs] * 3))
    assert {frozen(result) for result in results} == {expected[name]}


@pytest.fixture(scope="module")
def mapped_inputs(tmp_path_factory):
    """As joblib hands them to workers: every array, also inside a table or model, is read-only."""
    path = tmp_path_factory.mktemp("mapped") / "inputs"
    joblib.dump(Inputs(*SHAPE).complete(), path)
    return joblib.load(path, mmap_mode="r")


@each_call
def test_inputs_may_be_read_only_and_mapped(name, mapped_inputs, expected):
    assert isinstance(mapped_inputs.X, np.memmap)
    assert frozen(CALLS[name][0](mapped_inputs)) == expected[name]


def test_inputs_are_never_modified():
    def state(d):
        given = d.X, d.codes, d.y, d.ids, d.linkages
        tables = [table._parts for table in (d.numbers, d.symbols, d.gaps, d.few_gaps)]
        models = d.trees, d.cuts, d.rules.to_json(), d.balls.centers, d.balls.radii
        return frozen([given, tables, models]), [array.flags.writeable for array in given]

    inputs, before = Inputs(*SHAPE), state(Inputs(*SHAPE))
    for name, (call, _) in CALLS.items():
        call(inputs)
        assert state(inputs) == before, name


class MallocInfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_int * 10),)


def memory_in_use():
    """Bytes from malloc, and Python's small objects at their least size."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = MallocInfo
    counts = mallinfo().counts
    mapped, on_heap = counts[4], counts[7]
    return mapped + on_heap + 16 * sys.getallocatedblocks()


@pytest.fixture(scope="module")
def tiny_inputs():
    inputs = Inputs(12, 2).complete()
    gc.freeze()  # so that collections are quick
    yield inputs
    gc.unfreeze()


@with_glibc
@each_call
def test_a_thousand_calls_leak_nothing(name, tiny_inputs):
    """The least leak would add 16 bytes a call in every stretch. Caches fill in only some."""
    used = []
    for _ in range(10):
        for _ in range(100):
            CALLS[name][0](tiny_inputs)
        used.append(memory_in_use())
    assert np.diff(used).min() < 8 * 100
