/* The kernels for AVX-512F. Tests on a processor without it define CR_EMULATE_AVX512 and supply the intrinsics. */
#include "kernels/kernels.h"

#ifdef __x86_64__
#include <math.h>

#ifndef CR_EMULATE_AVX512
#include <immintrin.h>
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx2,fma")
#endif
/* Left to choose the FMA's form and order, GCC moves sums between registers. */
#define ACCUMULATE(sum, a, b) __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b))
#endif

#include "kernels/vector_avx512.h"

#define TABLE cr_kernels_avx512
#define TABLE_NAME "avx512"
#include "kernels/table.h"

#if defined(__clang__) && !defined(CR_EMULATE_AVX512)
#pragma clang attribute pop
#endif
#endif
