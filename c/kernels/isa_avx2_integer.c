/* The integer GEMMs for AVX2, which multiplies and adds in separate instructions. */
#include "kernels/integer_tables.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define INT8_OFFSET 0
#define FASTER_WITHOUT_NEGATIVES 1
#include "kernels/integer_avx2.h"

/* The byte multiply takes one operand unsigned, and saturates in 16 bits. Inputs of 0 to 128 times weights of at most
 * 127 never do, so negative inputs hand their signs to the weights. */
INLINE vec_mask v_dot(vec_mask sums, vec_mask inputs, vec_mask weights, int bits, bool any_negative)
{
    __m256i x = (__m256i)inputs, w = (__m256i)weights;
    if (bits == 8 && any_negative) {
        w = _mm256_sign_epi8(w, x);
        x = _mm256_abs_epi8(x);
    }
    const __m256i products =
        bits == 16 ? _mm256_madd_epi16(x, w) : _mm256_madd_epi16(_mm256_maddubs_epi16(x, w), _mm256_set1_epi16(1));
    /* Left to choose the order, GCC makes all the products first, and spills them. */
    __asm__ volatile("vpaddd %1, %0, %0" : "+x"(sums) : "x"(products));
    return sums;
}

INTEGER_GEMM(cr_int16_avx2, 16)
INTEGER_GEMM(cr_int8_avx2, 8)

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
