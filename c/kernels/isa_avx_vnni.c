/* The integer GEMMs for AVX-VNNI. */
#include "kernels/integer_tables.h"

#ifdef CR_BUILDS_AVX_VNNI
#include <immintrin.h>
#include <math.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,avxvnni"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,avxvnni")
#endif

#define INT8_OFFSET 128
#define FASTER_WITHOUT_NEGATIVES 0
#include "kernels/integer_avx2.h"

/* Given the intrinsics, GCC moves sums between registers. */
INLINE vec_mask v_dot(vec_mask sums, vec_mask inputs, vec_mask weights, int bits, bool any_negative)
{
    (void)any_negative;
    if (bits == 16)
        __asm__ volatile("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums) : "x"(inputs), "x"(weights));
    else
        __asm__ volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(inputs), "x"(weights));
    return sums;
}

INTEGER_GEMM(cr_int16_avx_vnni, 16)
INTEGER_GEMM(cr_int8_avx_vnni, 8)

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
