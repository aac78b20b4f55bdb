"""Build the kernels: each is translated to C once, and compiled once per instruction set."""

import os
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
VECTORIZED = "# Built for each instruction set."

# runtime.h tests the processor for exactly these features.
AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512 = [*AVX2, *(f"-mavx512{part}" for part in ("f", "bw", "dq", "vl", "vpopcntdq"))]
VARIANTS = {"baseline": []}
if sysconfig.get_platform().endswith("x86_64"):
    VARIANTS |= {"avx2": AVX2, "avx512": [*AVX512, "-mprefer-vector-width=512"]}

OPENMP_PROBE = "#include <omp.h>\nint main(void) { return !omp_get_max_threads(); }"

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


def variant_of(kernel: Extension, variant: str) -> Extension:
    """The same C file under another name, so that it gets an object file of its own."""
    source = Path(kernel.sources[0])
    wrapper = source.with_name(f"{source.stem}_{variant}.c")
    if not wrapper.exists():
        wrapper.write_text(f'#include "{source.name}"\n')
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
    vectorized = {e.name for e in sources if Path(e.sources[0]).read_text().startswith(VECTORIZED)}
    built = []
    for kernel in cythonize(
        [shared, *sources],
        build_dir=str(GENERATED),
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=shared.name,
    ):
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
        openmp = ["/openmp"] if msvc else ["-fopenmp"]
        if not self.accepts(openmp, OPENMP_PROBE):
            print("warning: no OpenMP found; roughcore will run on one thread", file=sys.stderr)
            openmp = []
        # gcc would move running sums and minima to vector registers, where each step takes longer.
        if not msvc and self.accepts(["-mno-stv"], "int main(void) { return 0; }"):
            flags.append("-mno-stv")
        for extension in self.extensions:
            extension.include_dirs = [str(KERNELS)]
            extension.depends += [header.as_posix() for header in KERNELS.glob("*.h")]
            extension.extra_compile_args = [*extension.extra_compile_args, *flags, *openmp]
            extension.extra_link_args = [] if msvc else openmp
            extension.extra_compile_args += SANITIZERS
            extension.extra_link_args = [*extension.extra_link_args, *SANITIZERS]
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()

    def accepts(self, flags: list[str], program: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text(program)
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=flags)
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=flags)
            except (CompileError, LinkError):
                return False
        return True


setup(ext_modules=extensions(), cmdclass={"build_ext": BuildKernels})
