"""What the processor and the compiler offer."""

cdef extern from "runtime.h":
    bint has_avx2()
    bint has_avx512()
    int omp_get_max_threads()
    int OPENMP_VERSION
    const char* COMPILER_NAME

openmp_version = OPENMP_VERSION
compiler = COMPILER_NAME.decode()


def supported_variants():
    """The instruction sets that this processor runs, slowest first."""
    return ["baseline"] + ["avx2"] * has_avx2() + ["avx512"] * has_avx512()


def max_threads():
    return omp_get_max_threads()
