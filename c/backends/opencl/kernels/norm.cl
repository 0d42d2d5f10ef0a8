/* Layer, group and instance norm in three passes over a row: its mean, its variance about that mean, and the result. */
#include "rows.cl"

KERNEL void norm(global float *restrict out, const global float *restrict in, const global float *restrict scale,
                 const global float *restrict shift, cl_norm_parameters p)
{
    local float results[GROUP];
    const cl_rows *rows = &p.rows;
    const row_share share = own_share(rows);

    float sum = 0;
    EACH_ELEMENT(i, share)
        sum += in[element_offset(rows, share.start, i)];
    const float mean = fold_row(CR_CL_SUM, share, results, sum) / rows->length;

    float squares = 0;
    EACH_ELEMENT(i, share) {
        const float deviation = in[element_offset(rows, share.start, i)] - mean;
        squares += deviation * deviation;
    }
    const float variance = fold_row(CR_CL_SUM, share, results, squares) / rows->length;
    const float inverse_deviation = rsqrt(variance + p.epsilon);

    int image = share.row;
    const int first_channel = take_digit(&image, p.groups) * p.group_channels.value;
    EACH_ELEMENT(i, share) {
        const int at = element_offset(rows, share.start, i);
        int runs = quotient(i, p.channel_length);
        const int channel = first_channel + take_digit(&runs, p.group_channels);
        const float normalized = (in[at] - mean) * inverse_deviation;
        out[at] = normalized * (p.has_scale ? scale[channel] : 1) + (p.has_shift ? shift[channel] : 0);
    }
}
