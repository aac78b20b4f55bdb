"""What the processor and the compiler offer."""

from cython.parallel cimport prange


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


def start_threads(int n_threads):
    """OpenMP keeps them for this thread's next parallel loop."""
    cdef int _, n_started = 0
    for _ in prange(n_threads, nogil=True, num_threads=n_threads):
        n_started += 1
    return n_started
