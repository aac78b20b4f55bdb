/* One bit for each of 64 bytes: whether it is at most `bound`. */
#include <stdint.h>

#if defined(__AVX512BW__)
#include <immintrin.h>
static inline uint64_t bytes_at_most(const uint8_t *bytes, uint8_t bound) {
    return _mm512_cmple_epu8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(bound));
}

#elif defined(__AVX2__)
#include <immintrin.h>
static inline uint64_t bytes_at_most(const uint8_t *bytes, uint8_t bound) {
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 32) {
        __m256i v = _mm256_loadu_si256((const __m256i *)(bytes + i));
        __m256i kept = _mm256_cmpeq_epi8(v, _mm256_min_epu8(v, _mm256_set1_epi8(bound)));
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(kept) << i;
    }
    return bits;
}

#else
#include <string.h>
static inline uint64_t bytes_at_most(const uint8_t *bytes, uint8_t bound) {
    /* Each byte gets a bit of its own, so that a product can add up eight of them. */
    uint8_t flags[64];
    uint64_t bits = 0, word;
    static const uint8_t places[64] = {
#define EIGHT 1, 2, 4, 8, 16, 32, 64, 128
        EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT, EIGHT};
    for (int i = 0; i < 64; i++) flags[i] = -(bytes[i] <= bound) & places[i];
    for (int i = 0; i < 64; i += 8) {
        memcpy(&word, flags + i, 8);
        bits |= (word * 0x0101010101010101) >> 56 << i;
    }
    return bits;
}
#endif
