/* Transposes matrices of 32-bit elements. A work-group turns a square in local memory, so that neighbouring work-items
 * both read and write neighbouring elements. */
#include "common.cl"

KERNEL void transpose(global uint *restrict out, const global uint *restrict in, cl_transpose_parameters p)
{
    enum { SIDE = CR_CL_TRANSPOSE_SIDE, LINES_AT_ONCE = GROUP / SIDE };
    local uint square[SIDE][SIDE + 1]; /* one more, so that a column lies across all the banks */

    int matrix = get_group_id(0);
    const int left = take_digit(&matrix, p.tiles_across) * SIDE;
    const int top = take_digit(&matrix, p.tiles_down) * SIDE;
    const coordinates place = coordinates_in(&p.matrices, matrix);
    const int along = get_local_id(0) % SIDE, first_line = get_local_id(0) / SIDE;

    const global uint *from = in + view_offset(&p.from, place);
    UNROLL
    for (int i = 0; i < SIDE; i += LINES_AT_ONCE) {
        const int column = first_line + i;
        if (top + along < p.rows && left + column < p.columns)
            square[column][along] = from[(left + column) * p.from_column_stride + top + along];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    global uint *to = out + view_offset(&p.to, place);
    UNROLL
    for (int i = 0; i < SIDE; i += LINES_AT_ONCE) {
        const int row = first_line + i;
        if (top + row < p.rows && left + along < p.columns)
            to[(top + row) * p.to_row_stride + left + along] = square[along][row];
    }
}
