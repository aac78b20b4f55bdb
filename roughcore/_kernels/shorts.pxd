from libc.stdint cimport int32_t, uint16_t, uint32_t


cdef extern from "shorts.h" nogil:
    ctypedef struct shorts_t:
        pass
    enum: SHORTS
    enum: HAS_COMPRESS

    shorts_t load_shorts(const uint16_t* numbers)
    shorts_t spread(uint32_t twin)
    shorts_t difference(shorts_t a, shorts_t b)
    shorts_t excess(shorts_t a, shorts_t b)
    shorts_t capped_sum(shorts_t a, shorts_t b)
    shorts_t smaller(shorts_t a, shorts_t b)
    shorts_t larger(shorts_t a, shorts_t b)
    shorts_t product_low(shorts_t a, shorts_t b)
    shorts_t product_high(shorts_t a, shorts_t b)
    shorts_t replace_from(shorts_t numbers, shorts_t limit, shorts_t other)
    uint32_t at_most(shorts_t a, shorts_t b)
    void prefetch(const void* address)
    void copy_chosen(int32_t* target, const int32_t* source, uint32_t choice)
    uint32_t floats_above(const float* numbers, float bound)


cdef inline uint32_t twin(uint32_t number) noexcept nogil:
    return number * 0x10001u
