/* Finishes a product whose depth gemm.cl split, with a work-item for each quad. It adds in order, so the result is the
 * same on every run.
 *
 * This is a template. The host defines KERNEL_NAME and OPERANDS. */
#include "operands.cl"

KERNEL void KERNEL_NAME(PRODUCT_ARGUMENTS)
{
    product_place at = {.matrix = get_global_id(0)};
    at.column = 4 * take_digit(&at.matrix, p.gemm.quads);
    at.row = take_digit(&at.matrix, p.gemm.rows);
    if (at.matrix >= p.gemm.matrices)
        return;
    const OPERANDS(constants) constants = OPERANDS(constants_of_columns)(&p, right, at);
    float4 sums = 0;
#pragma unroll 4
    for (int split = 0; split < p.gemm.splits.value; split++)
        sums += split_sums[split_sum_index(&p.gemm, split, at)];
    OPERANDS(finish)(&p, out, added, report, &constants, at, sums);
}
