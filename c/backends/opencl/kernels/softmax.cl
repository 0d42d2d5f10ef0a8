/* Softmax in three passes over a row: its maximum, the exponentials and their sum, and the division. */
#include "rows.cl"

KERNEL void softmax(global float *restrict out, const global float *restrict in, cl_rows rows)
{
    local float results[CR_CL_GROUP];
    const row_share share = own_share(&rows);

    float largest = -INFINITY;
    for (int i = share.first; i < share.end; i += rows.items_per_row)
        largest = fmax(largest, in[element_offset(&rows, share.row, i)]);
    largest = row_maximum(&rows, results, largest);

    float total = 0;
    for (int i = share.first; i < share.end; i += rows.items_per_row) {
        const int at = element_offset(&rows, share.row, i);
        const float exponential = exp(bounded(in[at] - largest, -64, 0)); /* Paddle cuts it off there too */
        out[at] = exponential;
        total += exponential;
    }
    total = row_sum(&rows, results, total);

    for (int i = share.first; i < share.end; i += rows.items_per_row)
        out[element_offset(&rows, share.row, i)] /= total;
}
