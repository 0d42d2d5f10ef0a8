/* What the three kernels of a matrix product share: gemm.cl, gemv.cl and add_splits.cl.
 *
 * They are templates, which reach their matrices through the functions of layer_operands.cl or matmul_operands.cl. The
 * host defines OPERANDS as LAYER or MATMUL, so that OPERANDS(name) is the one set's or the other's:
 *
 *     parameters            a struct with a cl_gemm
 *     start_of_row          where a row of the left matrix begins; a row past the last reads as zeros
 *     fetch_left            a quad of such a row, from term k
 *     start_of_right        where the right matrix begins
 *     fetch_right           a quad of its row k
 *     left_halves, right_halves
 *     constants_of_columns  what `finish` needs that all rows share
 *     finish                stores a quad of sums, after whatever follows them
 */
#ifndef OPERANDS_CL
#define OPERANDS_CL

#include "common.cl"

#define PRODUCT_ARGUMENTS                                                                                              \
    global void *restrict out, const global void *restrict left, const global void *restrict right,                    \
        const global void *restrict added, global float4 *restrict split_sums, global cl_report *restrict report,      \
        OPERANDS(parameters) p

typedef struct {
    int offset, y, x;
} row_start;

typedef struct {
    int matrix, row, column;
} product_place;

/* From the left, so that each is one fused multiply-add. */
INLINE float4 add_four_terms(float4 sums, float4 x, const float4 y[4])
{
    return sums + x.s0 * y[0] + x.s1 * y[1] + x.s2 * y[2] + x.s3 * y[3];
}

/* The sums of each split lie as the output would, with rows of whole quads. */
INLINE int split_sum_index(const cl_gemm *gemm, int split, product_place at)
{
    return ((split * gemm->matrices + at.matrix) * gemm->rows.value + at.row) * gemm->quads.value + at.column / 4;
}

#endif
