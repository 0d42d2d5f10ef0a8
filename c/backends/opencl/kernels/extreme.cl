/* Where each row has its largest or smallest element: the first, if there are several. NaN is passed over. */
#include "rows.cl"

typedef struct {
    float value;
    int index;
} extreme;

/* `found` has a place for each work-item of the work-group, all of which must call it. */
INLINE extreme largest_in_row(const cl_rows *rows, row_share share, const global float *in, float sign,
                              local extreme *found)
{
    extreme best = {-INFINITY, INT_MAX};
    EACH_ELEMENT(i, share) {
        const float value = sign * in[element_offset(rows, share.start, i)];
        if (value > best.value || (value == best.value && i < best.index))
            best = (extreme){value, i};
    }
    const int item = get_local_id(0);
    found[item] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = share.step / 2; distance > 0; distance /= 2) {
        if (share.first < distance) {
            const extreme other = found[item + distance];
            if (other.value > best.value || (other.value == best.value && other.index < best.index))
                found[item] = best = other;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    best = found[item - share.first];
    return (extreme){best.value, best.index == INT_MAX ? 0 : best.index};
}

KERNEL void find_extreme(global void *restrict out, const global float *restrict in, cl_extreme_parameters p)
{
    local extreme found[GROUP];
    const row_share share = own_share(&p.rows);
    const extreme best = largest_in_row(&p.rows, share, in, p.sign, found);
    if (stores_result(&p.rows, share))
        store_integer(out, share.row, p.out_type, best.index);
}

/* For each row of scores, the likeliest class and its probability under a softmax. */
KERNEL void top_class(global float2 *restrict out, const global float *restrict scores, cl_rows rows)
{
    local extreme found[GROUP];
    local float results[GROUP];
    const row_share share = own_share(&rows);
    const extreme best = largest_in_row(&rows, share, scores, 1, found);

    float total = 0;
    EACH_ELEMENT(i, share)
        total += exp(scores[element_offset(&rows, share.start, i)] - best.value);
    total = fold_row(CR_CL_SUM, share, results, total);
    if (stores_result(&rows, share))
        out[share.row] = (float2)(best.index, 1 / total);
}
