/* The 8-bit GEMM for Arm's dot product. Arm has no such instruction for 16 bits. */
#include "kernels/integer_tables.h"

#ifdef __aarch64__
#include <arm_neon.h>

#include "kernels/vector_neon.h"

#define TILE_PIXELS 6
#define PANEL_VECTORS 4
#define INT8_SLICE 1536
#define INT8_OFFSET 0
#define IN_BYTE_PLANES 0
#define HAS_INT16 0
#define FASTER_WITHOUT_NEGATIVES 0
#include "kernels/gemm_integer.h"

#include "kernels/integer_tile.h"

INLINE void store_levels(uint8_t *row, ptrdiff_t k, const integer_slice *slice, vec_bits levels, int bits)
{
    (void)slice, (void)bits;
    const uint8x16_t lowest = vqtbl1q_u8((uint8x16_t)levels, (uint8x16_t){0, 4, 8, 12});
    memcpy(row + k, &lowest, LANES);
}

/* In assembly, since compilers differ in how a file may turn the extension on. */
#ifdef __ARM_FEATURE_DOTPROD
#define WITH_DOT_PRODUCT
#else
#define WITH_DOT_PRODUCT ".arch armv8.2-a+dotprod\n"
#endif
INLINE vec_mask v_dot(vec_mask sums, vec_mask inputs, vec_mask weights, int bits, bool any_negative)
{
    (void)bits, (void)any_negative;
    __asm__(WITH_DOT_PRODUCT "sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(inputs), "w"(weights));
    return sums;
}

INTEGER_GEMM(cr_int8_neon_dot, 8)
#endif
