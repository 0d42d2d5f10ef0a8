/* The sum of each channel over a part of an image's pixels, times a factor. A work-group takes a few quads of one part.
 * The work-items that share a quad take its pixels in turn. */
#include "common.cl"

KERNEL void mean(global void *restrict out, const global void *restrict in, cl_mean_parameters p)
{
    enum { ACROSS_GROUP = CR_CL_MEAN_QUADS, DOWN_GROUP = GROUP / ACROSS_GROUP };
    local float4 partial_sums[GROUP];

    const uint item = get_local_id(0);
    position at = {.image = get_group_id(0)};
    at.channel = 4 * (take_digit(&at.image, p.tiles_across) * ACROSS_GROUP + item % ACROSS_GROUP);
    const int part = take_digit(&at.image, p.parts);
    const int count = p.in.channels - at.channel;
    const int end = count > 0 ? min((part + 1) * p.part_pixels, p.in.size[0] * p.in.size[1]) : 0;

    float4 sums = 0;
#pragma unroll 4
    for (at.x = part * p.part_pixels + item / ACROSS_GROUP; at.x < end; at.x += DOWN_GROUP)
        sums += load_from_map(in, &p.in, at);
    sums = add_down_group(partial_sums, ACROSS_GROUP, sums);

    const int offset = (at.image * p.parts.value + part) * p.in.channels + at.channel;
    if (item < ACROSS_GROUP && count > 0)
        store_quad(out, offset, 1, count, p.out_halves, sums * p.factor);
}
