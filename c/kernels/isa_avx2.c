/* The kernels for AVX2 with FMA. A pragma selects the target, since cgo passes no per-file flags. */
#include "kernels/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#include "kernels/vector_avx2.h"

#define GEMM_IN_AVX2_ASSEMBLY
#define TABLE cr_kernels_avx2
#define TABLE_NAME "avx2"
#include "kernels/table.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
