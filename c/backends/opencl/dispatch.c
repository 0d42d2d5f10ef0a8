/* Hands a kernel its arguments, in the forms of kernels/parameters.h, and starts it. */
#include "backends/opencl/converter.h"

_Static_assert((int)CR_CL_MAX_RANK == (int)CR_MAX_RANK, "a kernel's view holds any shape");

cr_cl_handle cr_cl_argument(const cr_cl_dispatch *d, int32_t argument)
{
    coracle_buffer *buffer = NULL;
    if (argument >= 0)
        coracle_value_get(d->launch->arguments[argument], CORACLE_TAG_BUFFER, &buffer, NULL);
    return buffer ? buffer->handle : NULL;
}

cr_cl_handle cr_cl_input(const cr_cl_dispatch *d, int index)
{
    return cr_cl_argument(d, d->operation->inputs[index]);
}

cr_cl_handle cr_cl_output(const cr_cl_dispatch *d, int index)
{
    return cr_cl_argument(d, d->operation->outputs[index]);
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

cl_view cr_cl_view(const cr_shape *shape, const cr_view *view)
{
    const cr_walk walk = cr_walk_begin(shape, view, 1); /* which merges axes, and lists them from the innermost */
    const bool contiguous = walk.outer_rank == 0 && walk.stride[0] == 1;
    cl_view merged = {.rank = contiguous ? 0 : walk.outer_rank + 1,
                      .offset = (int)view->offset,
                      .dims = {(int)CR_MAX(walk.length, 1)},
                      .strides = {(int)walk.stride[0]}};
    for (int axis = 1; axis < merged.rank && axis < CR_MAX_RANK; axis++) {
        merged.dims[axis] = (int)walk.extent[axis - 1];
        merged.strides[axis] = (int)walk.outer_strides[axis - 1][0];
    }
    return merged;
}

cr_cl_grid cr_cl_grid_of_items(int64_t count)
{
    return (cr_cl_grid){{cr_ceil_div(count, CR_CL_GROUP), 1, 1}};
}

cr_cl_grid cr_cl_grid_of_quads(const cr_feature_map *map)
{
    return cr_cl_grid_of_items(map->batch * map->size[0] * map->size[1] * cr_ceil_div(map->channels, 4));
}

cr_status cr_cl_enqueue(const cr_cl_dispatch *d, const cr_cl_kernel *kernel, cr_cl_grid grid, cr_cl_arguments arguments)
{
    const size_t local[] = {CR_CL_GROUP, 1, 1};
    const size_t global[] = {(size_t)grid.groups[0] * CR_CL_GROUP, (size_t)grid.groups[1], (size_t)grid.groups[2]};
    if (global[0] == 0 || global[1] == 0 || global[2] == 0)
        return CORACLE_OK;
    const uint32_t buffer_count = (uint32_t)arguments.buffer_count;
    pthread_mutex_lock(&d->queue->lock);
    int32_t code = cr_cl.SetKernelArg(kernel->handle, buffer_count, arguments.parameter_size, arguments.parameters);
    for (uint32_t i = 0; code == 0 && i < buffer_count; i++)
        code = cr_cl.SetKernelArg(kernel->handle, i, sizeof(cr_cl_handle), &arguments.buffers[i]);
    if (code == 0)
        code = cr_cl.EnqueueNDRangeKernel(d->queue->queue, kernel->handle, 3, NULL, global, local, 0, NULL, NULL);
    pthread_mutex_unlock(&d->queue->lock);
    return cr_cl_check(code, "start a kernel", d->err);
}
