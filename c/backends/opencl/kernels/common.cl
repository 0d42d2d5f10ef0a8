/* Addressing. A quad is four neighbouring channels of one pixel, which is what most work-items compute. */
#ifndef COMMON_CL
#define COMMON_CL

#include "parameters.h"

#define KERNEL kernel __attribute__((reqd_work_group_size(CR_CL_GROUP, 1, 1)))

typedef struct {
    int image, y, x, channel;
} position;

int view_offset(const cl_view *view, int index)
{
    if (view->rank == 0)
        return view->offset + index;
    int offset = view->offset;
    for (int axis = 0; axis < view->rank; axis++) {
        offset += index % view->dims[axis] * view->strides[axis];
        index /= view->dims[axis];
    }
    return offset;
}

int map_offset(cl_map map, int image, int y, int x, int channel)
{
    return image * map.batch_stride + y * map.stride[0] + x * map.stride[1] + channel * map.channel_stride;
}

bool is_inside(cl_map map, int y, int x)
{
    return y >= 0 && y < map.size[0] && x >= 0 && x < map.size[1];
}

/* The row or column of the input that lies under this tap, with the window at this place. */
int under_tap(const cl_window *window, int axis, int place, int tap)
{
    return place * window->stride[axis] - window->before[axis] + tap * window->dilation[axis];
}

/* This work-item's quad, when there is one for each of the map's. Spare ones get an image past the batch. */
position own_quad(cl_map map)
{
    const int quads = (map.channels + 3) / 4;
    const int pixel = get_global_id(0) / quads, quad = get_global_id(0) % quads;
    const int row = pixel / map.size[1];
    return (position){row / map.size[0], row % map.size[0], pixel % map.size[1], 4 * quad};
}

/* Only the first `count` floats exist, and at least one does. The others read as zero. */
float4 load_quad(const global float *restrict from, int stride, int count)
{
    if (count >= 4 && stride == 1)
        return vload4(0, from);
    const float second = count > 1 ? from[stride] : 0;
    const float third = count > 2 ? from[2 * stride] : 0;
    const float fourth = count > 3 ? from[3 * stride] : 0;
    return (float4)(from[0], second, third, fourth);
}

void store_quad(global float *restrict to, int stride, int count, float4 quad)
{
    if (count >= 4 && stride == 1) {
        vstore4(quad, 0, to);
        return;
    }
    to[0] = quad.s0;
    if (count > 1)
        to[stride] = quad.s1;
    if (count > 2)
        to[2 * stride] = quad.s2;
    if (count > 3)
        to[3 * stride] = quad.s3;
}

#endif
