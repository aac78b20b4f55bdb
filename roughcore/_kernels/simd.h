/* Intrinsics that Cython cannot spell. lanes_t holds LANES words of 64 bits and takes & | ^ ~.
   A "choice" of lanes is an integer with one bit for each. */
#ifndef ROUGHCORE_SIMD_H
#define ROUGHCORE_SIMD_H
#include <stdint.h>

#ifdef _MSC_VER
#include <intrin.h>
#define popcount(word) ((int)__popcnt64(word))
static inline int lowest_bit(uint64_t w) { unsigned long i; _BitScanForward64(&i, w); return i; }
#else
#define popcount __builtin_popcountll
#define lowest_bit __builtin_ctzll
#endif

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 8
typedef __m512i lanes_t;
#define splat _mm512_set1_epi64
#define load _mm512_loadu_si512
#define store _mm512_storeu_si512
#define zero_lanes(v) _mm512_testn_epi64_mask(v, v)
#define compress(v, choice) _mm512_maskz_compress_epi64(choice, v)
#define blend(choice, yes, no) _mm512_mask_blend_epi64(choice, no, yes)
#define and_across _mm512_reduce_and_epi64
#define count_lanes __builtin_popcount

#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 4
typedef __m256i lanes_t;
#define splat _mm256_set1_epi64x
#define load(p) _mm256_loadu_si256((const __m256i *)(p))
#define store(p, v) _mm256_storeu_si256((__m256i *)(p), v)
#define zero_lanes(v) _mm256_movemask_pd((__m256d)_mm256_cmpeq_epi64(v, splat(0)))
#define count_lanes __builtin_popcount
static inline lanes_t compress(lanes_t v, unsigned choice) {
    static const uint64_t halves[16] = { /* the 32-bit halves of the chosen lanes, a byte each */
        0, 0x0100, 0x0302, 0x03020100, 0x0504, 0x05040100, 0x05040302, 0x050403020100, 0x0706,
        0x07060100, 0x07060302, 0x070603020100, 0x07060504, 0x070605040100, 0x070605040302,
        0x0706050403020100};
    return _mm256_permutevar8x32_epi32(v, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(halves[choice])));
}
static inline lanes_t blend(unsigned choice, lanes_t yes, lanes_t no) {
    lanes_t signs = _mm256_sllv_epi64(splat(choice), _mm256_set_epi64x(60, 61, 62, 63));
    return (lanes_t)_mm256_blendv_pd((__m256d)no, (__m256d)yes, (__m256d)signs);
}
static inline uint64_t and_across(lanes_t v) { return v[0] & v[1] & v[2] & v[3]; }

#else
#define LANES 1
typedef uint64_t lanes_t;
#define splat(word) ((uint64_t)(word))
#define load(p) (*(p))
#define store(p, v) (*(p) = (v))
#define zero_lanes(v) ((v) == 0)
#define compress(v, choice) (v)
#define blend(choice, yes, no) ((no) ^ (((yes) ^ (no)) & (0 - (uint64_t)(choice))))
#define and_across(v) (v)
#define count_lanes(choice) (choice)
#endif

#endif
