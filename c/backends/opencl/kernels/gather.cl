/* Reads at indices that a tensor gives, with a work-item for each unit of the output. What a bad index would have
 * fetched is zeros, so that the kernels which follow stay within their buffers until the host hears of it. */
#include "elements.cl"

INLINE void clear_unit(global uchar *out, int unit, int bytes)
{
    for (int i = 0; i < bytes; i++)
        out[(size_t)unit * bytes + i] = 0;
}

KERNEL void gather(global void *restrict out, const global void *restrict in, const global void *restrict indices,
                   global cl_report *restrict report, cl_gather_parameters p)
{
    const int unit = get_global_id(0);
    if (unit >= p.count)
        return;
    int block = unit;
    const int inner = take_digit(&block, p.inner);
    const int set = take_digit(&block, p.sets);

    bool found = true;
    UNROLL
    for (int axis = 0; axis < CR_CL_MAX_RANK; axis++) {
        if (axis < p.coordinates && found) {
            const long given = load_integer(indices, set * p.coordinates + axis, p.index_type);
            const long index = given < 0 && p.wraps ? given + p.extents[axis] : given;
            const bool is_blank = p.has_blank && given == p.blank;
            found = !is_blank && index >= 0 && index < p.extents[axis];
            if (!found && !is_blank)
                report_failure(report, p.operation, given, p.extents[axis]);
            block = block * p.extents[axis] + (int)index;
        }
    }
    if (found)
        move_unit(out, unit, in, block * p.inner.value + inner, p.unit_bytes);
    else
        clear_unit(out, unit, p.unit_bytes);
}
