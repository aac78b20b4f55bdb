/* Copy the entries whose low 9 bits number a bit that is set in a bitmap, writing up to 16 past
   them. Returns whether this instruction set can. */
#include <stddef.h>
#include <stdint.h>
#ifdef __AVX512F__
#include <immintrin.h>
static inline int keep_by_vector(
    const uint32_t *entries, ptrdiff_t n, const uint32_t *bitmap, uint32_t *next) {
    __m512i words = _mm512_loadu_si512(bitmap), one = _mm512_set1_epi32(1);
    for (ptrdiff_t i = 0; i < n; i += 16) {
        __mmask16 kept = n - i < 16 ? (1u << (n - i)) - 1 : 0xFFFF;
        __m512i some = _mm512_maskz_loadu_epi32(kept, entries + i);
        __m512i word = _mm512_permutexvar_epi32(_mm512_srli_epi32(some, 5), words);
        kept = _mm512_mask_test_epi32_mask(kept, _mm512_rorv_epi32(word, some), one);
        _mm512_storeu_si512(next, _mm512_maskz_compress_epi32(kept, some));
        next += __builtin_popcount(kept);
    }
    return 1;
}
#else
#define keep_by_vector(entries, n, bitmap, target) 0
#endif
