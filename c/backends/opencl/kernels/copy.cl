/* Fills a dense tensor from a view of another, with a work-item for each unit. */
#include "elements.cl"

KERNEL void copy(global void *restrict out, const global void *restrict in, cl_copy_parameters p)
{
    const int index = get_global_id(0);
    if (index < p.space.count)
        move_unit(out, index, in, view_offset(&p.from, coordinates_in(&p.space, index)), p.unit_bytes);
}
