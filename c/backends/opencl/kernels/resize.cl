/* Nearest, bilinear and bicubic resizing, with a work-item for each quad of the output. Each is a weighted sum of a
 * square of pixels around the place in the input that the output's pixel maps to. Edges repeat. */
#include "common.cl"

/* The cubic is Keys's, with a = -0.75. */
INLINE float tap_weight(int taps, float signed_distance)
{
    const float d = fabs(signed_distance);
    if (taps == 1)
        return 1;
    if (taps == 2)
        return 1 - d;
    return d <= 1 ? (1.25f * d - 2.25f) * d * d + 1 : ((3.75f - 0.75f * d) * d - 6) * d + 3;
}

INLINE float source_coordinate(const cl_resize_parameters *p, int axis, int place)
{
    const float half_pixel = p->half_pixel ? 0.5f : 0;
    const float scaled = p->ratio[axis] * (place + half_pixel);
    return p->taps == 4 ? scaled - half_pixel : fmax(scaled - half_pixel, 0);
}

INLINE int first_tap(const cl_resize_parameters *p, float source)
{
    const int below = floor(source + (p->rounds_to_nearest ? 0.5f : 0));
    return p->taps == 4 ? below - 1 : below;
}

KERNEL void resize(global void *restrict out, const global void *restrict in, cl_resize_parameters p)
{
    const position at = numbered_position(&p.numbering, get_global_id(0));
    if (at.image >= p.out.batch)
        return;
    const float source_y = source_coordinate(&p, 0, at.y), source_x = source_coordinate(&p, 1, at.x);
    const int top = first_tap(&p, source_y), left = first_tap(&p, source_x);

    float4 sums = 0;
    for (int y = top; y < top + p.taps; y++) {
        for (int x = left; x < left + p.taps; x++) {
            const int row = clamp(y, 0, p.in.size[0] - 1), column = clamp(x, 0, p.in.size[1] - 1);
            const float weight = tap_weight(p.taps, source_y - y) * tap_weight(p.taps, source_x - x);
            sums += weight * load_from_map(in, &p.in, (position){at.image, row, column, at.channel});
        }
    }
    store_in_map(out, &p.out, at, sums);
}
