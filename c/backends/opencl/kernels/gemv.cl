/* A matrix product of very few rows. A work-group makes a few quads of one row. The work-items that share a quad take
 * the depth in turn, four terms at a time, and then add up their sums in local memory.
 *
 * This is a template. The host defines KERNEL_NAME and OPERANDS. */
#include "operands.cl"

KERNEL void KERNEL_NAME(PRODUCT_ARGUMENTS)
{
    enum { ACROSS_GROUP = CR_CL_GEMV_QUADS, DOWN_GROUP = GROUP / ACROSS_GROUP };
    local float4 partial_sums[GROUP];

    const uint item = get_local_id(0);
    product_place at = {.matrix = get_group_id(0)};
    at.column = 4 * (take_digit(&at.matrix, p.gemm.tiles_across) * ACROSS_GROUP + item % ACROSS_GROUP);
    at.row = take_digit(&at.matrix, p.gemm.rows);
    const row_start row = OPERANDS(start_of_row)(&p, at.matrix, at.row);
    const int right_start = OPERANDS(start_of_right)(&p, at.matrix);

    float4 sums = 0;
#pragma unroll 2
    for (int k = item / ACROSS_GROUP * 4; k < p.gemm.depth; k += 4 * DOWN_GROUP) {
        stored_quad y[4];
        UNROLL
        for (int term = 0; term < 4; term++)
            y[term] = OPERANDS(fetch_right)(&p, right, right_start, k + term, at.column);
        float4 x = widen(OPERANDS(fetch_left)(&p, left, row, k, false), OPERANDS(left_halves)(&p));
        UNROLL
        for (int term = 0; term < 4; term++, x = x.s1230)
            sums += x.s0 * widen(y[term], OPERANDS(right_halves)(&p));
    }
    sums = add_down_group(partial_sums, ACROSS_GROUP, sums);

    if (item < ACROSS_GROUP && at.column < p.gemm.columns) {
        const OPERANDS(constants) constants = OPERANDS(constants_of_columns)(&p, right, at);
        OPERANDS(finish)(&p, out, added, report, &constants, at, sums);
    }
}
