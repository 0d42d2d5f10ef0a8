/* A matrix product in tiles. A work-group makes one tile, and goes through the depth a slice at a time. Its work-items
 * bring a slice of both matrices into local memory, and each then multiplies its own ROWS rows by its own QUADS quads
 * of columns, in registers:
 *
 *                  slice                       ACROSS * QUADS quads
 *                +-------+                     +------------------+
 *    DOWN * ROWS | left  |    times    slice   |      right       |
 *                +-------+                     +------------------+
 *
 * The next slice is loaded while this one is multiplied, and local memory holds two, so one barrier serves each.
 * Where the tiles are too few to fill the device, several work-groups split the depth of each. They leave their sums
 * for add_splits.cl.
 *
 * This is a template. The host defines KERNEL_NAME, OPERANDS, the tile as ACROSS, QUADS and ROWS, and ALIGNED if every
 * quad of the left matrix is whole and aligned. */
#include "operands.cl"

KERNEL void KERNEL_NAME(PRODUCT_ARGUMENTS)
{
    enum {
        DOWN = GROUP / ACROSS,
        TILE_ROWS = DOWN * ROWS,
        TILE_QUADS = ACROSS * QUADS,
        SLICE_QUADS = CR_CL_SLICE / 4,
        ROWS_PER_LOAD = GROUP / SLICE_QUADS,
        LEFT_LOADS = TILE_ROWS / ROWS_PER_LOAD,
        TERMS_PER_LOAD = GROUP / TILE_QUADS,
        RIGHT_LOADS = (CR_CL_SLICE + TERMS_PER_LOAD - 1) / TERMS_PER_LOAD
    };
    /* With this padding, the eight quads that neighbouring work-items store lie in different banks. */
    local float4 left_slices[2][SLICE_QUADS][TILE_ROWS + 8 / SLICE_QUADS];
    local float4 right_slices[2][CR_CL_SLICE][TILE_QUADS];

    int matrix = get_group_id(0);
    const int first_column = take_digit(&matrix, p.gemm.tiles_across) * 4 * TILE_QUADS;
    const int first_row = take_digit(&matrix, p.gemm.tiles_down) * TILE_ROWS;
    const int split = take_digit(&matrix, p.gemm.splits);
    const int first_k = split * p.gemm.split_depth, end_k = min(first_k + p.gemm.split_depth, p.gemm.depth);

    /* What a work-item loads is not what it multiplies. Four neighbours multiply two rows by two quads, which halves
     * the words that local memory must send them. */
    const uint item = get_local_id(0);
    const int loaded_row = item / SLICE_QUADS, loaded_left_quad = item % SLICE_QUADS;
    const int loaded_term = item / TILE_QUADS, loaded_right_quad = item % TILE_QUADS;
    const int down = item % 2 + item / (2 * ACROSS) * 2, across = item / 2 % ACROSS;

    row_start rows[LEFT_LOADS];
    UNROLL
    for (int i = 0; i < LEFT_LOADS; i++)
        rows[i] = OPERANDS(start_of_row)(&p, matrix, first_row + loaded_row + i * ROWS_PER_LOAD);
    const int right_start = OPERANDS(start_of_right)(&p, matrix);

    float4 sums[QUADS][ROWS] = {0};
    int side = 0;
    for (int k = first_k; k < end_k + CR_CL_SLICE; k += CR_CL_SLICE, side ^= 1) {
        stored_quad next_left[LEFT_LOADS], next_right[RIGHT_LOADS];
        if (k < end_k) {
            UNROLL
            for (int i = 0; i < LEFT_LOADS; i++)
                next_left[i] = OPERANDS(fetch_left)(&p, left, rows[i], k + 4 * loaded_left_quad, ALIGNED);
            UNROLL
            for (int i = 0; i < RIGHT_LOADS; i++)
                if (loaded_term < CR_CL_SLICE)
                    next_right[i] = OPERANDS(fetch_right)(&p, right, right_start, k + loaded_term + i * TERMS_PER_LOAD,
                                                          first_column + 4 * loaded_right_quad);
        }
        if (k > first_k) {
            UNROLL
            for (int step = 0; step < SLICE_QUADS; step++) {
                float4 y[QUADS][4];
                UNROLL
                for (int j = 0; j < 4 * QUADS; j++)
                    y[j / 4][j % 4] = right_slices[side ^ 1][4 * step + j % 4][across + j / 4 * ACROSS];
                UNROLL
                for (int i = 0; i < ROWS; i++) {
                    const float4 x = left_slices[side ^ 1][step][down + i * DOWN];
                    UNROLL
                    for (int j = 0; j < QUADS; j++)
                        sums[j][i] = add_four_terms(sums[j][i], x, y[j]);
                }
            }
        }
        if (k < end_k) {
            UNROLL
            for (int i = 0; i < LEFT_LOADS; i++)
                left_slices[side][loaded_left_quad][loaded_row + i * ROWS_PER_LOAD] =
                    widen(next_left[i], OPERANDS(left_halves)(&p));
            UNROLL
            for (int i = 0; i < RIGHT_LOADS; i++)
                if (loaded_term < CR_CL_SLICE)
                    right_slices[side][loaded_term + i * TERMS_PER_LOAD][loaded_right_quad] =
                        widen(next_right[i], OPERANDS(right_halves)(&p));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLL
    for (int j = 0; j < QUADS; j++) {
        product_place at = {matrix, first_row + down, first_column + 4 * (across + j * ACROSS)};
        if (at.column >= p.gemm.columns)
            continue;
        const OPERANDS(constants) constants = OPERANDS(constants_of_columns)(&p, right, at);
        /* The rows move up in their registers, so that this long body need not be unrolled to index them. */
#pragma unroll 1
        for (int i = 0; i < ROWS && at.row < p.gemm.rows.value; i++, at.row += DOWN) {
            if (p.gemm.splits.value > 1)
                split_sums[split_sum_index(&p.gemm, split, at)] = sums[j][0];
            else
                OPERANDS(finish)(&p, out, added, report, &constants, at, sums[j][0]);
            UNROLL
            for (int next = 1; next < ROWS; next++)
                sums[j][next - 1] = sums[j][next];
        }
    }
}
