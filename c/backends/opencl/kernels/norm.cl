/* Layer, group and instance norm in three passes over a row: its mean, its variance about that mean, and the result. */
#include "rows.cl"

KERNEL void norm(global float *restrict out, const global float *restrict in, const global float *restrict scale,
                 const global float *restrict shift, cl_norm_parameters p)
{
    local float results[CR_CL_GROUP];
    const cl_rows *rows = &p.rows;
    const row_share share = own_share(rows);

    float sum = 0;
    for (int i = share.first; i < share.end; i += rows->items_per_row)
        sum += in[element_offset(rows, share.row, i)];
    const float mean = row_sum(rows, results, sum) / rows->length;

    float squares = 0;
    for (int i = share.first; i < share.end; i += rows->items_per_row) {
        const float deviation = in[element_offset(rows, share.row, i)] - mean;
        squares += deviation * deviation;
    }
    const float variance = row_sum(rows, results, squares) / rows->length;
    const float inverse_deviation = rsqrt(variance + p.epsilon);

    for (int i = share.first; i < share.end; i += rows->items_per_row) {
        const int at = element_offset(rows, share.row, i);
        const int channel = (share.row % p.groups * rows->run + i % rows->run) / p.channel_length;
        const float normalized = (in[at] - mean) * inverse_deviation;
        out[at] = normalized * (p.has_scale ? scale[channel] : 1) + (p.has_shift ? shift[channel] : 0);
    }
}
