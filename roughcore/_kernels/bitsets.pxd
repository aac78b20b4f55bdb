"""Sets of rows as bits."""

from libc.stdint cimport UINT64_MAX, int32_t, int64_t, uint8_t, uint64_t

from roughcore._kernels.simd cimport LANES, bit_of, first_lanes, lanes_t, lowest_bit, zero_lanes


cdef extern from "byte_masks.h" nogil:
    uint64_t bytes_at_most(const uint8_t* bytes, uint8_t bound)


cdef extern from "bit_counts.h" nogil:
    lanes_t count_bits(lanes_t lanes)
    int64_t sum_across(lanes_t lanes)


cdef inline uint64_t first_bits(Py_ssize_t n) noexcept nogil:
    return 0 if n <= 0 else UINT64_MAX if n >= 64 else bit_of(n) - 1


cdef inline unsigned live_lanes(lanes_t lanes) noexcept nogil:
    return first_lanes(LANES) ^ zero_lanes(lanes)


cdef inline Py_ssize_t list_bits(
    const uint64_t* words, Py_ssize_t n_words, Py_ssize_t first_word, int32_t* positions
) noexcept nogil:
    cdef Py_ssize_t w, n = 0
    cdef uint64_t word
    for w in range(n_words):
        word = words[w]
        while word:
            positions[n] = 64 * (first_word + w) + lowest_bit(word)
            n += 1
            word &= word - 1
    return n
