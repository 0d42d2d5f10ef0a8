/* A convolution by its definition, with a work-item for each quad of the output. It serves the rare kinds that are not
 * layers: those whose filters are computed, and transposed ones in groups. */
#include "common.cl"

/* The input's row or column that reaches this one of the output through this tap. Outside the input if none does. */
INLINE int source_of_tap(const cl_convolution_parameters *p, int axis, int place, int tap)
{
    if (!p->transposed)
        return under_tap(&p->window, axis, place, tap);
    const int strided = place - under_tap(&p->window, axis, 0, tap);
    return strided % p->window.stride[axis] == 0 ? strided / p->window.stride[axis] : -1;
}

INLINE float convolve_at(const cl_convolution_parameters *p, const global float *in, const global float *filter,
                         position at)
{
    const int group_inputs = p->in.channels / p->groups, group_outputs = p->out.channels / p->groups;
    const int first_input = at.channel / group_outputs * group_inputs;
    const int taps = p->window.taps[0] * p->window.taps[1];
    float sum = 0;
    for (int tap = 0; tap < taps; tap++) {
        const int y = source_of_tap(p, 0, at.y, tap / p->window.taps[1]);
        const int x = source_of_tap(p, 1, at.x, tap % p->window.taps[1]);
        if (!is_inside(&p->in, y, x))
            continue;
        for (int input = first_input; input < first_input + group_inputs; input++) {
            /* A transposed filter is [in, out / groups, taps], and any other [out, in / groups, taps]. */
            const int pair = p->transposed ? input * group_outputs + at.channel % group_outputs
                                           : at.channel * group_inputs + input - first_input;
            sum += in[map_offset(&p->in, at.image, y, x, input)] * filter[pair * taps + tap];
        }
    }
    return sum;
}

KERNEL void convolution(global float *restrict out, const global float *restrict in,
                        const global float *restrict filter, cl_convolution_parameters p)
{
    position at = numbered_position(&p.numbering, get_global_id(0));
    if (at.image >= p.out.batch)
        return;
    for (const int end = min(at.channel + 4, p.out.channels); at.channel < end; at.channel++)
        out[map_offset(&p.out, at.image, at.y, at.x, at.channel)] = convolve_at(&p, in, filter, at);
}
