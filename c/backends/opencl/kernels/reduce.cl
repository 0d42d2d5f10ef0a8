/* The sum, mean, product, maximum or minimum of each row. */
#include "rows.cl"

INLINE float empty_fold(cl_fold fold)
{
    if (fold == CR_CL_MAXIMUM)
        return -INFINITY;
    if (fold == CR_CL_MINIMUM)
        return INFINITY;
    return fold == CR_CL_SUM ? 0 : 1;
}

KERNEL void reduce(global float *restrict out, const global float *restrict in, cl_reduce_parameters p)
{
    local float results[GROUP];
    const row_share share = own_share(&p.rows);

    float result = empty_fold(p.fold);
    EACH_ELEMENT(i, share)
        result = fold_pair(p.fold, result, in[element_offset(&p.rows, share.start, i)]);
    result = fold_row(p.fold, share, results, result);
    if (stores_result(&p.rows, share))
        out[share.row] = result / p.divisor;
}
