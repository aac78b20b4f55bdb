/* The number of bits set in each lane, and the sum of the lanes. Counts take + and <<. */
#include "simd.h"

#if LANES == 8
#define count_bits _mm512_popcnt_epi64
#define sum_across _mm512_reduce_add_epi64

#elif LANES == 4
static inline lanes_t count_bits(lanes_t v) { /* by half bytes */
    const lanes_t table = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const lanes_t low = _mm256_set1_epi8(15);
    lanes_t counts = _mm256_add_epi8(
        _mm256_shuffle_epi8(table, v & low),
        _mm256_shuffle_epi8(table, _mm256_srli_epi64(v, 4) & low));
    return _mm256_sad_epu8(counts, splat(0));
}
static inline int64_t sum_across(lanes_t v) { return v[0] + v[1] + v[2] + v[3]; }

#else
#define count_bits(v) ((lanes_t)popcount(v))
#define sum_across(v) ((int64_t)(v))
#endif
