"""How this copy of roughcore was built, for bug reports and benchmarks."""

import platform

import numpy as np

from roughcore import __version__, _kernels
from roughcore._common.threads import resolve_threads
from roughcore._kernels import runtime


def show_config() -> None:
    """Print the version, the compiler, the instruction set in use and the number of threads."""
    facts = {
        "roughcore": __version__,
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "NumPy": np.__version__,
        "compiler": runtime.compiler,
        "instruction set": f"{_kernels.VARIANT} (of {', '.join(_kernels.AVAILABLE_VARIANTS)})",
        "OpenMP": runtime.openmp_version or "not in this build, so kernels use one thread",
        "threads": resolve_threads(None),
    }
    for name, fact in facts.items():
        print(f"{name:<17}{fact}")
