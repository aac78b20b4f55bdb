"""Building, importing and threads."""

import inspect
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import threadpoolctl

import roughcore as rc
from roughcore import _kernels
from roughcore._common import threads
from roughcore._kernels import runtime

TESTS = Path(__file__).parent


def test_kernels_on_the_other_instruction_sets(python):
    def run(variant):
        settings = {"ROUGHCORE_SIMD": variant, "OMP_WAIT_POLICY": "passive"}  # they share the cores
        where = "from roughcore._kernels import partition; print(partition.__file__)"
        assert Path(python("-c", where, **settings).stdout).parent.name == variant
        return python("-m", "pytest", TESTS, "-qxm", "kernel", "-p", "no:cacheprovider", **settings)

    if not (others := {*_kernels.AVAILABLE_VARIANTS} - {_kernels.VARIANT}):
        pytest.skip("this processor runs only one instruction set")
    with ThreadPoolExecutor() as pool:
        for variant, result in zip(others, pool.map(run, others), strict=True):
            assert result.returncode == 0, f"{variant}: {result.stdout}"


def test_an_unknown_instruction_set_is_refused(python):
    assert "choose from: baseline" in python("-c", "import roughcore", ROUGHCORE_SIMD="mmx").stderr


def test_an_unbuilt_checkout_says_how_to_build_it(python, tmp_path):
    ignored = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(Path(rc.__file__).parent, tmp_path / "roughcore", ignore=ignored)
    assert "pip install -e ." in python("-S", "-c", "import roughcore").stderr


def test_only_numpy_is_imported_for_arrays(python):
    program = """
import sys, numpy, roughcore as rc
rc.classical.all_reducts(rc.DecisionTable(numpy.eye(3), numpy.arange(3)))
print({"pandas", "scipy", "narwhals", "rich", "typer"} & set(sys.modules))
"""
    assert python("-c", program).stdout == "set()\n"


def test_show_config(capsys):
    rc.show_config()
    assert f"instruction set  {_kernels.VARIANT}" in capsys.readouterr().out


def test_the_reference_has_the_same_functions_and_arguments():
    functions = [
        f for f in map(vars(rc.classical).get, rc.classical.__all__) if inspect.isfunction(f)
    ]
    pairs = [(f, getattr(rc.reference.classical, f.__name__)) for f in functions]
    for fast, slow in [*pairs, (rc.discretize, rc.reference.discretize)]:
        assert list(inspect.signature(fast).parameters) == list(inspect.signature(slow).parameters)


@pytest.mark.skipif(not runtime.openmp_version, reason="built without OpenMP")
def test_threadpoolctl_is_obeyed():
    for limit in (1, 3):
        with threadpoolctl.threadpool_limits(limit):
            assert threads.resolve_threads(None) == min(limit, threads.cpu_quota())


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "max 100000\n"}, threads.MAX_THREADS),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        (
            {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"},
            threads.MAX_THREADS,
        ),
    ],
)
def test_the_container_quota(tmp_path, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert threads.cpu_quota(tmp_path) == expected
