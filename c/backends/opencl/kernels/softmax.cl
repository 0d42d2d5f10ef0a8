/* Softmax in three passes over a row: its maximum, the sum of the exponentials, and the result. */
#include "rows.cl"

INLINE float softmax_exponential(float x, float largest)
{
    return exp(bounded(x - largest, -64, 0)); /* Paddle cuts it off there too */
}

KERNEL void softmax(global float *restrict out, const global float *restrict in, cl_rows rows)
{
    local float results[GROUP];
    const row_share share = own_share(&rows);

    float largest = -INFINITY;
    EACH_ELEMENT(i, share)
        largest = fmax(largest, in[element_offset(&rows, share.start, i)]);
    largest = fold_row(CR_CL_MAXIMUM, share, results, largest);

    float total = 0;
    EACH_ELEMENT(i, share)
        total += softmax_exponential(in[element_offset(&rows, share.start, i)], largest);
    const float factor = 1 / fold_row(CR_CL_SUM, share, results, total);

    EACH_ELEMENT(i, share) {
        const int at = element_offset(&rows, share.start, i);
        out[at] = softmax_exponential(in[at], largest) * factor;
    }
}
