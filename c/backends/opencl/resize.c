/* Nearest, bilinear and bicubic resizing. */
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
    const cl_resize_parameters p = {.in = cr_cl_map(&resizing.in),
                                    .out = cr_cl_map(&out),
                                    .taps = taps[resizing.method],
                                    .half_pixel = resizing.half_pixel,
                                    .rounds_to_nearest = resizing.method == RESIZE_NEAREST && resizing.align_corners,
                                    .ratio = {resizing.ratio[0], resizing.ratio[1]}};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_grid_of_quads(&out), CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_resize = {
    .ops = CR_OPS(&cr_op_nearest_interp, &cr_op_bilinear_interp, &cr_op_bicubic_interp),
    .prepare = prepare_resize,
    .enqueue = enqueue_resize,
};
