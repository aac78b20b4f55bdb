"""Mixing the bits of a word, for hash tables and random streams."""

from libc.stdint cimport uint64_t


cdef extern from *:
    const uint64_t GOLDEN "0x9E3779B97F4A7C15ULL"  # 2^64 over the golden ratio


cdef inline uint64_t scramble(uint64_t word) noexcept nogil:
    """The output function of SplitMix64 (Steele et al. 2014)."""
    word = (word ^ (word >> 30)) * <uint64_t>0xBF58476D1CE4E5B9
    word = (word ^ (word >> 27)) * <uint64_t>0x94D049BB133111EB
    return word ^ (word >> 31)
