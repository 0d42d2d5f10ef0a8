/* Pooling. A global average has a kernel of its own, which layers also use for their mean. */
#include "backends/opencl/converter.h"
#include "ops/geometry.h"

void cr_cl_prepare_mean(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->mean_kernel = cr_cl_add_kernel(compiler, &cr_cl_mean_source, "channel_means");
}

cr_status cr_cl_enqueue_mean(const cr_cl_dispatch *d, cr_cl_handle out, cr_cl_handle in, const cr_feature_map *map)
{
    const cl_map p = cr_cl_map(map);
    const cr_cl_grid grid = {{map->batch * cr_ceil_div(map->channels, CR_CL_MEAN_CHANNELS), 1, 1}};
    const cr_cl_handle buffers[] = {out, in};
    return cr_cl_enqueue(d, d->command->mean_kernel, grid, CR_CL_ARGUMENTS(buffers, p));
}

static bool may_be_global(const cr_node *node)
{
    return cr_attributes_int(&node->attributes, "adaptive", 0) ||
           cr_attributes_int(&node->attributes, "global_pooling", 0);
}

static cr_status prepare_pooling(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_pool_source, "pool");
    if (may_be_global(command->node))
        cr_cl_prepare_mean(compiler, command);
    return CORACLE_OK;
}

static cr_status enqueue_pooling(const cr_cl_dispatch *d)
{
    cr_pooling pool;
    CR_TRY(cr_read_pooling(d->call, &pool));
    const cr_feature_map out = cr_map_of(d->call->out[0], cr_channels_last(d->call->attributes));
    if (pool.average && pool.adaptive && out.size[0] * out.size[1] == 1)
        return cr_cl_enqueue_mean(d, cr_cl_output(d, 0), cr_cl_input(d, 0), &pool.in);
    const cl_pool_parameters p = {.in = cr_cl_map(&pool.in),
                                  .out = cr_cl_map(&out),
                                  .window = cr_cl_window(&pool.window),
                                  .average = pool.average,
                                  .adaptive = pool.adaptive,
                                  .exclusive = pool.exclusive};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_grid_of_quads(&out), CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_pooling = {
    .ops = CR_OPS(&cr_op_pool2d, &cr_op_max_pool2d_with_index),
    .prepare = prepare_pooling,
    .enqueue = enqueue_pooling,
};
