from libc.stdint cimport uint64_t


cdef extern from "simd.h" nogil:
    ctypedef uint64_t lanes_t
    enum: LANES

    int popcount(uint64_t word)
    int lowest_bit(uint64_t word)

    lanes_t splat(uint64_t word)
    lanes_t load(const uint64_t* words)
    void store(uint64_t* words, lanes_t lanes)
    unsigned zero_lanes(lanes_t lanes)
    lanes_t compress(lanes_t lanes, unsigned choice)
    lanes_t blend(unsigned choice, lanes_t yes, lanes_t no)
    uint64_t and_across(lanes_t lanes)
    int count_lanes(unsigned choice)


cdef enum:
    # Loads and stores of whole vectors may pass the end of a list by this many words.
    PADDING = 16


cdef inline unsigned first_lanes(Py_ssize_t n) noexcept nogil:
    return (1u << (n if n < LANES else <Py_ssize_t>LANES)) - 1


cdef inline uint64_t bit_of(Py_ssize_t position) noexcept nogil:
    return <uint64_t>1 << (position & 63)


cdef inline bint has_bit(const uint64_t* words, Py_ssize_t position) noexcept nogil:
    return (words[position >> 6] >> (position & 63)) & 1
