#include "backends/opencl/describe.h"

_Static_assert((int)CR_CL_MAX_RANK == (int)CR_MAX_RANK, "a kernel's view holds any shape");

/* Granlund and Montgomery's method, which is exact for every dividend below 2^31. */
cl_divisor cr_cl_divisor(int64_t value)
{
    const uint64_t divisor = (uint64_t)CR_MAX(value, 1);
    int shift = 0;
    while ((uint64_t)1 << shift < divisor)
        shift++;
    const uint64_t excess = ((uint64_t)1 << shift) - divisor;
    return (cl_divisor){(unsigned)((excess << 32) / divisor + 1), shift, (int)divisor};
}

static bool continues_axis(const cr_view *views, int count, int outer, int inner, int64_t inner_extent)
{
    for (int i = 0; i < count; i++)
        if (views[i].strides[outer] != views[i].strides[inner] * inner_extent)
            return false;
    return true;
}

void cr_cl_merge_axes(cr_shape *shape, cr_view *views, int count)
{
    int kept = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t extent = shape->dims[axis];
        if (extent == 1)
            continue;
        if (kept > 0 && continues_axis(views, count, kept - 1, axis, extent))
            shape->dims[kept - 1] *= extent;
        else
            shape->dims[kept++] = extent;
        for (int i = 0; i < count; i++)
            views[i].strides[kept - 1] = views[i].strides[axis];
    }
    shape->rank = kept;
    if (kept > 0)
        return;
    *shape = CR_SHAPE(1);
    for (int i = 0; i < count; i++)
        views[i].strides[0] = 1;
}

cl_space cr_cl_space(const cr_shape *shape)
{
    cl_space space = {shape->rank, .count = (int)cr_shape_product(shape, 0, shape->rank)};
    for (int axis = 0; axis < shape->rank; axis++)
        space.dims[axis] = cr_cl_divisor(shape->dims[shape->rank - 1 - axis]);
    return space;
}

cl_view cr_cl_view(const cr_shape *shape, const cr_view *view)
{
    cl_view described = {.offset = (int)view->offset};
    for (int axis = 0; axis < shape->rank; axis++)
        described.strides[axis] = (int)view->strides[shape->rank - 1 - axis];
    return described;
}

cl_map cr_cl_map(const cr_feature_map *map)
{
    return (cl_map){.batch = (int)map->batch,
                    .channels = (int)map->channels,
                    .size = {(int)map->size[0], (int)map->size[1]},
                    .batch_stride = (int)map->batch_stride,
                    .channel_stride = (int)map->channel_stride,
                    .stride = {(int)map->stride[0], (int)map->stride[1]}};
}

cl_window cr_cl_window(const cr_window *window)
{
    return (cl_window){.taps = {(int)window->kernel[0], (int)window->kernel[1]},
                       .stride = {(int)window->stride[0], (int)window->stride[1]},
                       .dilation = {(int)window->dilation[0], (int)window->dilation[1]},
                       .before = {(int)window->before[0], (int)window->before[1]}};
}

cl_numbering cr_cl_numbering(int64_t height, int64_t width, int64_t quads)
{
    return (cl_numbering){cr_cl_divisor(quads), cr_cl_divisor(width), cr_cl_divisor(height)};
}

cl_numbering cr_cl_numbering_of_quads(const cr_feature_map *map)
{
    return cr_cl_numbering(map->size[0], map->size[1], cr_ceil_div(map->channels, 4));
}

int64_t cr_cl_count_quads(const cr_feature_map *map)
{
    return map->batch * map->size[0] * map->size[1] * cr_ceil_div(map->channels, 4);
}

int cr_cl_type(cr_dtype dtype)
{
    switch (dtype) {
    case CORACLE_FLOAT32:
        return CR_CL_FLOAT32;
    case CORACLE_BOOL:
    case CORACLE_UINT8:
        return CR_CL_UINT8;
    case CORACLE_INT8:
        return CR_CL_INT8;
    case CORACLE_INT32:
        return CR_CL_INT32;
    case CORACLE_INT64:
        return CR_CL_INT64;
    case CORACLE_FLOAT64:
    case CORACLE_UNKNOWN_DTYPE:
        break;
    }
    return -1;
}

int cr_cl_unit_bytes(int64_t bytes)
{
    int unit = 16;
    while (bytes % unit != 0)
        unit /= 2;
    return unit;
}
