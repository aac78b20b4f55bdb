/* Intrinsics for distances: mostly vectors of SHORTS unsigned numbers of 16 bits. `difference`,
   `smaller` and `larger` take numbers below 2^15. A "twin" is one number in both halves of 32 bits,
   which processors broadcast straight from memory. A "choice" has one bit for each lane. */
#ifndef ROUGHCORE_SHORTS_H
#define ROUGHCORE_SHORTS_H
#include "simd.h"

#if defined(__AVX512BW__)
#define SHORTS 32
#define SHORTS_OP(name) _mm512_##name
typedef __m512i shorts_t;
#define load_shorts _mm512_loadu_si512
#define difference(a, b) _mm512_abs_epi16(_mm512_sub_epi16(a, b))
#define at_most _mm512_cmple_epu16_mask
#define replace_from(v, limit, other) _mm512_mask_mov_epi16(v, at_most(limit, v), other)

#elif defined(__AVX2__)
#define SHORTS 16
#define SHORTS_OP(name) _mm256_##name
typedef __m256i shorts_t;
#define load_shorts(p) _mm256_loadu_si256((const __m256i *)(p))
#define difference(a, b) _mm256_abs_epi16(_mm256_sub_epi16(a, b))
#define lanes_at_most(a, b) _mm256_cmpeq_epi16(_mm256_min_epu16(a, b), a)
#define at_most(a, b) choice_of(lanes_at_most(a, b))
#define replace_from(v, limit, other) _mm256_blendv_epi8(v, other, lanes_at_most(limit, v))
static inline uint32_t choice_of(__m256i v) {
    __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    return _mm_movemask_epi8(bytes);
}

#elif defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define SHORTS 8
#define SHORTS_OP(name) _mm_##name
typedef __m128i shorts_t;
#define load_shorts(p) _mm_loadu_si128((const __m128i *)(p))
#define difference(a, b) _mm_sub_epi16(_mm_max_epi16(a, b), _mm_min_epi16(a, b))
#define lanes_at_most(a, b) _mm_cmpeq_epi16(_mm_subs_epu16(a, b), _mm_setzero_si128())
#define at_most(a, b) _mm_movemask_epi8(_mm_packs_epi16(lanes_at_most(a, b), _mm_setzero_si128()))
#define replace_from(v, limit, other) \
    _mm_xor_si128(v, _mm_and_si128(_mm_xor_si128(v, other), lanes_at_most(limit, v)))
#endif

#ifdef SHORTS_OP
#define spread(twin) SHORTS_OP(set1_epi32)((int)(twin))
#define capped_sum SHORTS_OP(adds_epu16)
#define excess SHORTS_OP(subs_epu16)
#define smaller SHORTS_OP(min_epi16)
#define larger SHORTS_OP(max_epi16)
#define product_low SHORTS_OP(mullo_epi16)
#define product_high SHORTS_OP(mulhi_epu16)

#else /* loops that compilers turn into the vectors of other processors */
#define SHORTS 16
typedef struct { uint16_t at[SHORTS]; } shorts_t;
#define EACH(value) { shorts_t r; for (int i = 0; i < SHORTS; i++) r.at[i] = (value); return r; }
#define PAIRWISE(name, value) static inline shorts_t name(shorts_t a, shorts_t b) EACH(value)
static inline shorts_t load_shorts(const uint16_t *p) EACH(p[i])
static inline shorts_t spread(uint32_t twin) EACH((uint16_t)twin)
static inline shorts_t replace_from(shorts_t v, shorts_t limit, shorts_t other)
    EACH(v.at[i] >= limit.at[i] ? other.at[i] : v.at[i])
PAIRWISE(difference, a.at[i] > b.at[i] ? a.at[i] - b.at[i] : b.at[i] - a.at[i])
PAIRWISE(capped_sum, a.at[i] + (b.at[i] < (uint16_t)~a.at[i] ? b.at[i] : (uint16_t)~a.at[i]))
PAIRWISE(excess, a.at[i] > b.at[i] ? a.at[i] - b.at[i] : 0)
PAIRWISE(smaller, a.at[i] < b.at[i] ? a.at[i] : b.at[i])
PAIRWISE(larger, a.at[i] > b.at[i] ? a.at[i] : b.at[i])
PAIRWISE(product_low, (uint32_t)a.at[i] * b.at[i])
PAIRWISE(product_high, (uint32_t)a.at[i] * b.at[i] >> 16)
static inline uint32_t at_most(shorts_t a, shorts_t b) {
    uint16_t choice = 0;
    for (int i = 0; i < SHORTS; i++) choice |= (a.at[i] <= b.at[i]) << i;
    return choice;
}
#endif

#ifdef __GNUC__
#define prefetch(p) __builtin_prefetch(p)
#else
#define prefetch(p) ((void)0)
#endif

/* Copy the chosen ones of SHORTS numbers. Where HAS_COMPRESS is 0, this is a scalar loop. */
static inline void copy_chosen(int32_t *target, const int32_t *source, uint32_t choice) {
#ifdef __AVX512BW__
#define HAS_COMPRESS 1
    for (int half = 0; half < 2; half++, source += 16, choice >>= 16) {
        int n = popcount(choice & 0xffff);
        __m512i chosen = _mm512_maskz_compress_epi32(choice, load(source));
        _mm512_mask_storeu_epi32(target, (1u << n) - 1, chosen);
        target += n;
    }
#else
#define HAS_COMPRESS 0
    for (; choice; choice &= choice - 1) *target++ = source[lowest_bit(choice)];
#endif
}

/* The choice of those among 32 numbers that are above a bound. */
static inline uint32_t floats_above(const float *numbers, float bound) {
    uint32_t choice = 0;
#if defined(__AVX512F__)
    __m512 bounds = _mm512_set1_ps(bound);
    for (int i = 0; i < 32; i += 16)
        choice |= (uint32_t)_mm512_cmplt_ps_mask(bounds, _mm512_loadu_ps(numbers + i)) << i;
#elif defined(__AVX2__)
    __m256 bounds = _mm256_set1_ps(bound);
    for (int i = 0; i < 32; i += 8) {
        __m256 above = _mm256_cmp_ps(bounds, _mm256_loadu_ps(numbers + i), _CMP_LT_OQ);
        choice |= (uint32_t)_mm256_movemask_ps(above) << i;
    }
#elif defined(SHORTS_OP)
    __m128 bounds = _mm_set1_ps(bound);
    for (int i = 0; i < 32; i += 4)
        choice |= (uint32_t)_mm_movemask_ps(_mm_cmplt_ps(bounds, _mm_loadu_ps(numbers + i))) << i;
#else
    for (int i = 0; i < 32; i++) choice |= (uint32_t)(numbers[i] > bound) << i;
#endif
    return choice;
}

#endif
