/* The integer GEMMs for AVX-512 VNNI. */
#include "kernels/integer_tables.h"

#ifdef CR_BUILDS_AVX512_VNNI
#include <immintrin.h>
#include <math.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512vnni,avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512vnni,avx2,fma")
#endif

#include "kernels/vector_avx512.h"

#define TILE_PIXELS 6
#define PANEL_VECTORS 4
#define INT8_SLICE 2048
#define INT8_OFFSET 128
#define IN_BYTE_PLANES 0
#define HAS_INT16 1
#define FASTER_WITHOUT_NEGATIVES 0
#include "kernels/gemm_integer.h"

#include "kernels/integer_tile.h"

INLINE void store_levels(uint8_t *row, ptrdiff_t k, const integer_slice *slice, vec_bits levels, int bits)
{
    (void)slice;
    if (bits == 16)
        _mm256_storeu_si256((__m256i *)(row + 2 * k), _mm512_cvtepi32_epi16((__m512i)levels));
    else
        _mm_storeu_si128((__m128i *)(row + k), _mm512_cvtepi32_epi8((__m512i)levels));
}

/* Given the intrinsics, GCC moves sums between registers. */
INLINE vec_mask v_dot(vec_mask sums, vec_mask inputs, vec_mask weights, int bits, bool any_negative)
{
    (void)any_negative;
    if (bits == 16)
        __asm__ volatile("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
    else
        __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
    return sums;
}

INTEGER_GEMM(cr_int16_avx512_vnni, 16)
INTEGER_GEMM(cr_int8_avx512_vnni, 8)

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
