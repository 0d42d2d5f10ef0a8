/* The convolutions that no pass could make a layer of. */
#include "backends/opencl/converter.h"
#include "ops/geometry.h"

static cr_status prepare_convolution(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_convolution_source, "convolution");
    return CORACLE_OK;
}

static cr_status enqueue_convolution(const cr_cl_dispatch *d)
{
    cr_convolution conv;
    CR_TRY(cr_read_convolution(d->call, &conv));
    const cr_feature_map out = cr_map_of(d->call->out[0], conv.channels_last);
    const cl_convolution_parameters p = {
        .in = cr_cl_map(&conv.in),
        .out = cr_cl_map(&out),
        .numbering = cr_cl_numbering_of_quads(&out),
        .window = cr_cl_window(&conv.window),
        .groups = (int)conv.groups,
        .transposed = cr_is_one_of(d->call->node, CR_OPS(&cr_op_conv2d_transpose, &cr_op_depthwise_conv2d_transpose))};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0), cr_cl_input(d, 1)};
    cr_cl_arguments arguments = CR_CL_ARGUMENTS(buffers, p);
    arguments.flops = d->call->flops;
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, cr_cl_count_quads(&out)), arguments);
}

const cr_cl_converter cr_cl_convolution = {
    .ops = CR_OPS(&cr_op_conv2d, &cr_op_depthwise_conv2d, &cr_op_conv2d_transpose, &cr_op_depthwise_conv2d_transpose),
    .prepare = prepare_convolution,
    .enqueue = enqueue_convolution,
};
