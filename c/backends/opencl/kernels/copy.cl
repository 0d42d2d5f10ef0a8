/* Copies between two strided views, with a work-item for each element. */
#include "common.cl"

KERNEL void copy_view(global float *restrict out, const global float *restrict in, cl_copy_parameters p)
{
    const int index = get_global_id(0);
    if (index < p.count)
        out[view_offset(&p.to, index)] = in[view_offset(&p.from, index)];
}
