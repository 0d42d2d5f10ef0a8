/* Softmax, and layer, group and instance norm: the operators that reduce along the rows of kernels/rows.cl. */
#include "backends/opencl/converter.h"

static int items_per_row(int64_t length)
{
    if (length < 32)
        return 1;
    return length < 2048 ? 16 : 64;
}

static cl_rows rows_of(const cr_tensor *tensor, int64_t length, int64_t run, int64_t interleaved)
{
    return (cl_rows){.count = (int)(tensor->count / length),
                     .length = (int)length,
                     .run = (int)run,
                     .interleaved = (int)interleaved,
                     .items_per_row = items_per_row(length)};
}

static cl_rows contiguous_rows(const cr_tensor *tensor, int64_t length)
{
    return rows_of(tensor, length, length, 1);
}

static cr_cl_grid grid_of_rows(const cl_rows *rows)
{
    return cr_cl_grid_of_items((int64_t)rows->count * rows->items_per_row);
}

static cr_status prepare_softmax(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_softmax_source, "softmax");
    return CORACLE_OK;
}

static cr_status enqueue_softmax(const cr_cl_dispatch *d)
{
    const cr_tensor *x = d->call->in[0];
    int axis;
    CR_TRY(cr_axis(d->call, cr_int(d->call, "axis", -1), x->shape.rank, &axis));
    const cr_lines lines = cr_lines_along(&x->shape, axis);
    const cl_rows rows = lines.inner == 1 ? contiguous_rows(x, lines.extent) : rows_of(x, lines.extent, 1, lines.inner);
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, grid_of_rows(&rows), CR_CL_ARGUMENTS(buffers, rows));
}

static cr_status prepare_norm(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_norm_source, "norm");
    return CORACLE_OK;
}

static cr_status describe_layer_norm(const cr_call *call, cl_norm_parameters *p)
{
    const cr_tensor *x = call->in[0];
    int axis;
    CR_TRY(cr_axis(call, cr_int(call, "begin_norm_axis", 1), x->shape.rank, &axis));
    p->rows = contiguous_rows(x, cr_shape_product(&x->shape, axis, x->shape.rank));
    p->groups = 1;
    p->channel_length = 1;
    return CORACLE_OK;
}

/* An instance norm has a group for each channel. */
static cr_status describe_group_norm(const cr_call *call, cl_norm_parameters *p)
{
    const cr_tensor *x = call->in[0];
    const bool channels_last = cr_channels_last(call->attributes);
    const int64_t channels = x->shape.dims[channels_last ? x->shape.rank - 1 : 1];
    const int64_t groups = cr_int(call, "groups", channels);
    CR_REQUIRE(call, groups >= 1 && channels % groups == 0, "%" PRId64 " groups do not divide the channels", groups);
    const int64_t length = cr_shape_product(&x->shape, 1, x->shape.rank) / groups, group_channels = channels / groups;
    p->rows = channels_last ? rows_of(x, length, group_channels, groups) : contiguous_rows(x, length);
    p->groups = (int)groups;
    p->channel_length = channels_last ? 1 : (int)(length / group_channels);
    return CORACLE_OK;
}

static cr_status enqueue_norm(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    cl_norm_parameters p = {.has_scale = call->in[1] != NULL,
                            .has_shift = call->in[2] != NULL,
                            .epsilon = (float)cr_real(call, "epsilon", 1e-5)};
    CR_TRY(cr_is(call->node, &cr_op_layer_norm) ? describe_layer_norm(call, &p) : describe_group_norm(call, &p));
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0), cr_cl_input(d, 1), cr_cl_input(d, 2)};
    return cr_cl_enqueue(d, d->command->kernel, grid_of_rows(&p.rows), CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_softmax = {
    .ops = CR_OPS(&cr_op_softmax),
    .prepare = prepare_softmax,
    .enqueue = enqueue_softmax,
};

const cr_cl_converter cr_cl_norm = {
    .ops = CR_OPS(&cr_op_layer_norm, &cr_op_group_norm, &cr_op_instance_norm),
    .prepare = prepare_norm,
    .enqueue = enqueue_norm,
};
