/* The integer GEMMs that this build has. Go programs are built by whatever compiler their users have, so a GEMM whose
 * instructions it does not know is left out. */
#ifndef CR_KERNELS_INTEGER_TABLES_H
#define CR_KERNELS_INTEGER_TABLES_H

#include "kernels/kernels.h"

#ifdef __x86_64__
extern const cr_gemm_table cr_int16_avx2, cr_int8_avx2;
#if __has_include(<avxvnniintrin.h>)
#define CR_BUILDS_AVX_VNNI
extern const cr_gemm_table cr_int16_avx_vnni, cr_int8_avx_vnni;
#endif
#if __has_include(<avx512vnniintrin.h>)
#define CR_BUILDS_AVX512_VNNI
extern const cr_gemm_table cr_int16_avx512_vnni, cr_int8_avx512_vnni;
#endif
#if defined(__linux__) && (__has_include(<amxint8intrin.h>) || __has_include(<amxintrin.h>))
#define CR_BUILDS_AMX
extern const cr_gemm_table cr_int16_amx, cr_int8_amx;
#endif
#endif

#ifdef __aarch64__
extern const cr_gemm_table cr_int8_neon_dot;
#endif

#endif
