/* Resizing, and sampling where a grid says. */
#include "backends/opencl/converter.h"
#include "ops/geometry.h"

static cr_status prepare_resize(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_resize_source, "resize");
    return CORACLE_OK;
}

static cr_status enqueue_resize(const cr_cl_dispatch *d)
{
    static const int taps[] = {[RESIZE_NEAREST] = 1, [RESIZE_BILINEAR] = 2, [RESIZE_BICUBIC] = 4};
    cr_resizing resizing;
    CR_TRY(cr_read_resizing(d->call, &resizing));
    const cr_feature_map out = cr_map_of(d->call->out[0], cr_channels_last(d->call->attributes));
    const cl_resize_parameters p = {.in = cr_cl_map_of(d, d->operation->inputs[0], &resizing.in),
                                    .out = cr_cl_map_of(d, d->operation->outputs[0], &out),
                                    .numbering = cr_cl_numbering_of_quads(&out),
                                    .taps = taps[resizing.method],
                                    .half_pixel = resizing.half_pixel,
                                    .rounds_to_nearest = resizing.method == RESIZE_NEAREST && resizing.align_corners,
                                    .ratio = {resizing.ratio[0], resizing.ratio[1]}};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, cr_cl_count_quads(&out)),
                         CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_resize = {
    .ops = CR_OPS(&cr_op_nearest_interp, &cr_op_bilinear_interp, &cr_op_bicubic_interp),
    .halves = CR_CL_KEEPS_HALVES,
    .prepare = prepare_resize,
    .enqueue = enqueue_resize,
};

static cr_status prepare_grid_sample(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_grid_sample_source, "grid_sample");
    return CORACLE_OK;
}

static cr_status enqueue_grid_sample(const cr_cl_dispatch *d)
{
    const cr_feature_map in = cr_map_of(d->call->in[0], false), out = cr_map_of(d->call->out[0], false);
    cl_grid_sample_parameters p = {.in = cr_cl_map(&in),
                                   .pixels = cr_cl_divisor(out.size[0] * out.size[1]),
                                   .quads = cr_cl_divisor(cr_ceil_div(out.channels, 4)),
                                   .align_corners = cr_flag(d->call, "align_corners", true)};
    CR_TRY(cr_choice(d->call, "mode", &p.nearest));
    CR_TRY(cr_choice(d->call, "padding_mode", &p.outside));
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0), cr_cl_input(d, 1)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, cr_cl_count_quads(&out)),
                         CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_grid_sample = {
    .ops = CR_OPS(&cr_op_grid_sample),
    .prepare = prepare_grid_sample,
    .enqueue = enqueue_grid_sample,
};
