"""Build the kernels: each is translated to C once, and compiled once per instruction set."""

import os
import shlex
import sys
import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

KERNELS = Path("roughcore/_kernels")
PACKAGE = "roughcore._kernels"
GENERATED = Path("build/cython")

# The first line of a kernel that gains from wider vectors. Others are built for the baseline alone.
VECTORIZED = b"# Built for each instruction set."

# runtime.h tests the processor for exactly these features.
AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512 = [*AVX2, *(f"-mavx512{part}" for part in ("f", "bw", "dq", "vl", "vpopcntdq"))]
VARIANTS = {"baseline": []}
if sysconfig.get_platform().endswith("x86_64"):
    VARIANTS |= {"avx2": AVX2, "avx512": [*AVX512, "-mprefer-vector-width=512"]}

OPENMP_PROBE = """#include <omp.h>
int main(void) {
    int n = 0;
#pragma omp parallel reduction(+ : n)
    n++;
    return _OPENMP && n != omp_get_max_threads();
}
"""
# Flags for the compiler and for the linker. Apple's clang has OpenMP, but refuses the usual flag.
OPENMP_FLAGS = [(["-fopenmp"], ["-fopenmp"]), (["-Xpreprocessor", "-fopenmp"], ["-lomp"])]

N_JOBS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}

# .ci/sanitize asks for this build, which stops at the first bad access or undefined operation.
SANITIZERS = []
if os.environ.get("ROUGHCORE_SANITIZE"):
    DIRECTIVES["boundscheck"] = True
    SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    SANITIZERS += ["-Og", "-g1", "-fno-wrapv", "-fno-omit-frame-pointer"]


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def variant_of(kernel: Extension, variant: str) -> Extension:
    """The same C file under another name, so that it gets an object file of its own."""
    source = Path(kernel.sources[0])
    wrapper = source.with_name(f"{source.stem}_{variant}.c")
    write_if_changed(wrapper, f'#include "{source.name}"\n')
    (KERNELS / variant).mkdir(exist_ok=True)
    return Extension(
        f"{PACKAGE}.{variant}.{source.stem}",
        [wrapper.as_posix()],
        depends=[source.as_posix()],
        extra_compile_args=list(VARIANTS[variant]),
    )


def extensions() -> list[Extension]:
    sources = [Extension(f"{PACKAGE}.{p.stem}", [p.as_posix()]) for p in KERNELS.glob("*.pyx")]
    # One copy of Cython's memoryview code, instead of one in every module, halves the build.
    shared = Extension(f"{PACKAGE}._cython", [(KERNELS / "_cython.c").as_posix()])
    vectorized = {e.name for e in sources if Path(e.sources[0]).read_bytes().startswith(VECTORIZED)}
    kernels = cythonize(
        [shared, *sources],
        build_dir=str(GENERATED),
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=shared.name,
        nthreads=min(N_JOBS, 8),
    )
    built = []
    # The longest first, so that no core is left to finish one alone.
    for kernel in sorted(kernels, key=lambda e: -os.path.getsize(e.sources[0])):
        if kernel.name in vectorized:
            built += [variant_of(kernel, variant) for variant in VARIANTS]
        else:
            built.append(kernel)
    return built


class BuildKernels(build_ext):
    def build_extensions(self) -> None:
        msvc = self.compiler.compiler_type == "msvc"
        # Fused multiply-adds would make sums differ between instruction sets.
        flags = ["/O2"] if msvc else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
        # Cython's code for an exception in a parallel loop draws a false warning.
        flags += [] if msvc else ["-Wno-uninitialized"]
        openmp, libraries = self.openmp([(["/openmp"], [])] if msvc else OPENMP_FLAGS)
        # gcc would move running sums and minima to vector registers, where each step takes longer.
        if not msvc and self.accepts(["-mno-stv"], [], "int main(void) { return 0; }"):
            flags.append("-mno-stv")
        # In the ball kernels, gcc would keep a block's totals in memory to take two axes at a time,
        # and spend a fifth of its time on inlining that gains nothing.
        for_balls = ["-fno-loop-unroll-and-jam", "-fno-inline-functions"]
        if msvc or not self.accepts([*for_balls, "-Werror"], [], "int main(void) { return 0; }"):
            for_balls = []
        # Other settings must not find the last build's modules up to date.
        settings = GENERATED / "settings.txt"
        chosen = [os.environ.get(name) for name in ("CC", "CFLAGS", "CPPFLAGS", "LDFLAGS")]
        write_if_changed(settings, repr([chosen, flags, openmp]))
        for extension in self.extensions:
            extension.include_dirs = [str(KERNELS)]
            extension.depends += [path.as_posix() for path in [settings, *KERNELS.glob("*.h")]]
            extension.extra_compile_args = [*extension.extra_compile_args, *flags, *openmp]
            extension.extra_compile_args += for_balls * extension.name.endswith(".balls")
            extension.extra_compile_args += SANITIZERS
            extension.extra_link_args = [*libraries, *SANITIZERS]
        self.parallel = self.parallel or N_JOBS
        super().build_extensions()

    def openmp(self, choices: list[tuple[list[str], list[str]]]) -> tuple[list[str], list[str]]:
        """The first flags that work. ROUGHCORE_OPENMP=0 takes none, and 1 insists on some."""
        wanted = os.environ.get("ROUGHCORE_OPENMP", "")
        if wanted not in ("", "0", "1"):
            sys.exit(f"ROUGHCORE_OPENMP must be 0, 1 or unset, not {wanted!r}")
        for flags, libraries in choices if wanted != "0" else []:
            if self.accepts(flags, libraries, OPENMP_PROBE):
                return flags, libraries
        if wanted == "1":
            sys.exit("ROUGHCORE_OPENMP=1, but the compiler cannot build a program with OpenMP")
        print("warning: building without OpenMP; roughcore will run on one thread", file=sys.stderr)
        return [], []

    def accepts(self, flags: list[str], libraries: list[str], program: str) -> bool:
        # setuptools passes LDFLAGS when it links a module, but not when it links a program.
        linking = [*shlex.split(os.environ.get("LDFLAGS", "")), *libraries]
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text(program)
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=flags)
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=linking)
            except (CompileError, LinkError):
                return False
        return True


if __name__ == "__main__":  # Cython's worker processes may import this file
    if sys.maxsize < 2**32 or sys.byteorder != "little":
        sys.exit("roughcore needs a 64-bit Python on a little-endian processor")
    setup(ext_modules=extensions(), cmdclass={"build_ext": BuildKernels})
