/* A batch of matrix products. A work-group makes one tile of one product, and each work-item four neighbouring columns
 * of one row. The group goes through the depth a slice at a time: each work-item brings one float of x and one quad of
 * y into local memory, with zeros past the matrices' edges, and then all multiply from there. */
#include "common.cl"

KERNEL void matmul(global float *restrict out, const global float *restrict x, const global float *restrict y,
                   cl_matmul_parameters p)
{
    enum { SIDE = CR_CL_MATMUL_ROWS };   /* the work-items are a square, and a slice is as deep */
    local float slice_x[SIDE][SIDE + 1]; /* one more, so that its rows start in different banks */
    local float4 slice_y[SIDE][SIDE];

    const int across = get_local_id(0) % SIDE, down = get_local_id(0) / SIDE;
    const int tiles_down = (p.rows + SIDE - 1) / SIDE;
    const int matrix = get_group_id(0) / tiles_down;
    const int row = get_group_id(0) % tiles_down * SIDE + down;
    const int column = get_group_id(1) * CR_CL_MATMUL_COLUMNS + 4 * across;
    const int x_row = view_offset(&p.x_matrices, matrix) + row * p.x_row_stride;
    const int y_column = view_offset(&p.y_matrices, matrix) + column * p.y_column_stride;

    float4 sums = 0;
    for (int k = 0; k < p.depth; k += SIDE) {
        const bool has_x = row < p.rows && k + across < p.depth;
        const bool has_y = column < p.columns && k + down < p.depth;
        const int x_at = x_row + (k + across) * p.x_k_stride, y_at = y_column + (k + down) * p.y_k_stride;
        slice_x[down][across] = has_x ? x[x_at] : 0;
        slice_y[down][across] = has_y ? load_quad(y + y_at, p.y_column_stride, p.columns - column) : (float4)0;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int i = 0; i < SIDE; i++)
            sums += slice_x[down][i] * slice_y[i][across];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < p.rows && column < p.columns)
        store_quad(out + (matrix * p.rows + row) * p.columns + column, 1, p.columns - column, sums);
}
