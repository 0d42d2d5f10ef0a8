/* One operator on integers, with a work-item for each element.
 *
 * This is a template. The host defines KERNEL_NAME, EXPRESSION in terms of x and y, and DIVIDES. */
#include "functions.cl"

KERNEL void KERNEL_NAME(global void *restrict out, const global void *restrict xs, const global void *restrict ys,
                        global cl_report *restrict report, cl_integer_parameters p)
{
    const int index = get_global_id(0);
    if (index >= p.space.count)
        return;
    const coordinates place = coordinates_in(&p.space, index);
    const long x = load_integer(xs, view_offset(&p.x.view, place), p.x.type);
    long y = load_integer(ys, view_offset(&p.y.view, place), p.y.type);
    if (DIVIDES && y == 0) {
        report_failure(report, p.operation, 0, 0);
        y = 1;
    }
    store_integer(out, index, p.out_type, EXPRESSION);
}
