/* Joins blocks of columns into a whole matrix, or splits it into them, with a work-item for each unit. */
#include "elements.cl"

KERNEL void blocks(global void *whole, global void *block0, global void *block1, global void *block2,
                   global void *block3, global void *block4, global void *block5, global void *block6,
                   global void *block7, cl_blocks_parameters p)
{
    int row = get_global_id(0);
    if (row >= p.count)
        return;
    const int column = take_digit(&row, p.columns);

    global void *const all[CR_CL_BLOCKS] = {block0, block1, block2, block3, block4, block5, block6, block7};
    global void *block = block0;
    int start = 0, end = p.ends[0];
    UNROLL
    for (int i = 1; i < CR_CL_BLOCKS; i++) {
        if (column >= p.ends[i - 1]) {
            block = all[i];
            start = p.ends[i - 1];
            end = p.ends[i];
        }
    }
    const int in_block = row * (end - start) + column - start;
    const int in_whole = row * p.whole_columns + p.first_column + column;
    if (p.splits)
        move_unit(block, in_block, whole, in_whole, p.unit_bytes);
    else
        move_unit(whole, in_whole, block, in_block, p.unit_bytes);
}
