/* Pooling. A global average has a kernel of its own, which layers also use for their mean. */
#include "backends/opencl/converter.h"
#include "ops/geometry.h"

void cr_cl_prepare_mean(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->mean_kernel = cr_cl_add_kernel(compiler, &cr_cl_mean_source, "mean");
}

static cr_status sum_in_parts(const cr_cl_dispatch *d, cr_cl_handle out, cr_cl_handle in, cl_mean_parameters p,
                              int64_t parts)
{
    const int64_t tiles_across = cr_ceil_div(p.in.channels, 4 * CR_CL_MEAN_QUADS);
    p.tiles_across = cr_cl_divisor(tiles_across);
    p.parts = cr_cl_divisor(parts);
    p.part_pixels = (int)cr_ceil_div((int64_t)p.in.size[0] * p.in.size[1], parts);
    const cr_cl_handle buffers[] = {out, in};
    return cr_cl_enqueue(d, d->command->mean_kernel, p.in.batch * parts * tiles_across, CR_CL_ARGUMENTS(buffers, p));
}

/* A large map is summed in parts, which fills the device, and then the parts are. */
cr_status cr_cl_enqueue_mean(const cr_cl_dispatch *d, int32_t out, int32_t in, const cr_feature_map *map)
{
    enum { PIXELS_WORTH_A_LAUNCH = 1024, PIXELS_PER_PART = 128, MOST_PARTS = 256 };
    const int64_t pixels = map->size[0] * map->size[1];
    cl_mean_parameters whole = {
        .in = cr_cl_map_of(d, in, map), .out_halves = cr_cl_element_bytes(d, out) == 2, .factor = 1 / (float)pixels};
    cr_cl_handle summed = cr_cl_argument(d, in);
    if (pixels > PIXELS_WORTH_A_LAUNCH) {
        const int parts = (int)CR_MIN(pixels / PIXELS_PER_PART, MOST_PARTS), channels = whole.in.channels;
        CR_TRY(cr_cl_scratch(d, map->batch * parts * channels, &summed));
        CR_TRY(sum_in_parts(d, summed, cr_cl_argument(d, in), (cl_mean_parameters){whole.in, .factor = 1}, parts));
        whole.in = (cl_map){whole.in.batch,      channels,
                            .size = {1, parts},  .batch_stride = parts * channels,
                            .channel_stride = 1, .stride = {0, channels}};
    }
    return sum_in_parts(d, cr_cl_argument(d, out), summed, whole, 1);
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
        return cr_cl_enqueue_mean(d, d->operation->outputs[0], d->operation->inputs[0], &pool.in);
    const cl_pool_parameters p = {.in = cr_cl_map_of(d, d->operation->inputs[0], &pool.in),
                                  .out = cr_cl_map_of(d, d->operation->outputs[0], &out),
                                  .numbering = cr_cl_numbering_of_quads(&out),
                                  .window = cr_cl_window(&pool.window),
                                  .average = pool.average,
                                  .adaptive = pool.adaptive,
                                  .exclusive = pool.exclusive};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, cr_cl_count_quads(&out)),
                         CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_pooling = {
    .ops = CR_OPS(&cr_op_pool2d),
    .halves = CR_CL_KEEPS_HALVES,
    .prepare = prepare_pooling,
    .enqueue = enqueue_pooling,
};
