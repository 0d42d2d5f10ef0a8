/* The mean of each channel over height and width. A work-group takes a few quads of one image. The work-items that
 * share a quad take its pixels in turn, and the first of them adds up their sums, always in the same order. */
#include "common.cl"

KERNEL void channel_means(global float *restrict out, const global float *restrict in, cl_map map)
{
    enum { QUADS = CR_CL_MEAN_CHANNELS / 4, ITEMS_PER_QUAD = CR_CL_GROUP / QUADS };
    local float4 partial_sums[CR_CL_GROUP];

    const int item = get_local_id(0);
    const int groups_per_image = (map.channels + CR_CL_MEAN_CHANNELS - 1) / CR_CL_MEAN_CHANNELS;
    const int image = get_group_id(0) / groups_per_image;
    const int channel = get_group_id(0) % groups_per_image * CR_CL_MEAN_CHANNELS + item % QUADS * 4;
    const int count = map.channels - channel, pixels = map.size[0] * map.size[1];

    float4 sums = 0;
    for (int pixel = item / QUADS; count > 0 && pixel < pixels; pixel += ITEMS_PER_QUAD)
        sums += load_quad(in + map_offset(map, image, 0, pixel, channel), map.channel_stride, count);
    partial_sums[item] = sums;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item < QUADS && count > 0) {
        for (int other = item + QUADS; other < CR_CL_GROUP; other += QUADS)
            sums += partial_sums[other];
        store_quad(out + image * map.channels + channel, 1, count, sums / pixels);
    }
}
