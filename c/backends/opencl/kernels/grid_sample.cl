/* Samples channel-first maps where a grid says, with a work-item for each quad of the output. */
#include "common.cl"

INLINE float grid_position(const cl_grid_sample_parameters *p, float coordinate, int extent)
{
    const float last = extent - 1, margin = p->align_corners ? 0 : 0.5f, length = last + 2 * margin;
    const float scaled = (coordinate + 1) * (length * 0.5f);
    float position = scaled - margin;
    if (p->outside == CR_CL_OUTSIDE_REFLECTION) {
        const float folded = length > 0 ? fmod(fabs(position + margin), 2 * length) : 0;
        position = fmin(folded, 2 * length - folded) - margin;
    }
    if (p->outside != CR_CL_OUTSIDE_ZEROS)
        position = fmin(fmax(position, 0), last);
    return p->nearest ? rint(position) : position;
}

KERNEL void grid_sample(global float *restrict out, const global float *restrict in, const global float2 *restrict grid,
                        cl_grid_sample_parameters p)
{
    int image = get_global_id(0);
    const int pixel = take_digit(&image, p.pixels);
    const int channel = 4 * take_digit(&image, p.quads);
    if (image >= p.in.batch)
        return;
    const float2 wanted = grid[image * p.pixels.value + pixel];
    const float y = grid_position(&p, wanted.y, p.in.size[0]), x = grid_position(&p, wanted.x, p.in.size[1]);

    float4 sums = 0;
    if (y > -1 && y < p.in.size[0] && x > -1 && x < p.in.size[1]) {
        UNROLL
        for (int corner = 0; corner < 4; corner++) {
            const position at = {image, (int)floor(y) + corner / 2, (int)floor(x) + corner % 2, channel};
            if (is_inside(&p.in, at.y, at.x))
                sums += (1 - fabs(y - at.y)) * (1 - fabs(x - at.x)) * load_from_map(in, &p.in, at);
        }
    }
    const int offset = (image * p.in.channels + channel) * p.pixels.value + pixel;
    store_quad(out, offset, p.pixels.value, p.in.channels - channel, false, sums);
}
