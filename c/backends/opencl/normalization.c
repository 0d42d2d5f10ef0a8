/* Softmax, and layer, group and instance norm. */
#include "backends/opencl/converter.h"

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
    const cl_rows rows = cr_cl_rows_of_lines(d, cr_lines_along(&x->shape, axis));
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for_rows(d, &rows), CR_CL_ARGUMENTS(buffers, rows));
}

static cr_status prepare_norm(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_norm_source, "norm");
    return CORACLE_OK;
}

static cr_status describe_layer_norm(const cr_cl_dispatch *d, cl_norm_parameters *p)
{
    const cr_tensor *x = d->call->in[0];
    int axis;
    CR_TRY(cr_axis(d->call, cr_int(d->call, "begin_norm_axis", 1), x->shape.rank, &axis));
    const int64_t length = cr_shape_product(&x->shape, axis, x->shape.rank);
    p->rows = cr_cl_rows_of_lines(d, (cr_lines){x->count / length, length, 1});
    p->groups = p->channel_length = cr_cl_divisor(1);
    p->group_channels = cr_cl_divisor(length);
    return CORACLE_OK;
}

/* An instance norm has a group for each channel. */
static cr_status describe_group_norm(const cr_cl_dispatch *d, cl_norm_parameters *p)
{
    const cr_call *call = d->call;
    const cr_shape *shape = &call->in[0]->shape;
    const bool channels_last = cr_channels_last(call->attributes);
    const int64_t images = shape->dims[0], channels = shape->dims[channels_last ? shape->rank - 1 : 1];
    const int64_t groups = cr_int(call, "groups", channels), pixels = call->in[0]->count / images / channels;
    CR_REQUIRE(call, groups >= 1 && channels % groups == 0, "%" PRId64 " groups do not divide the channels", groups);
    if (channels_last)
        p->rows = cr_cl_rows(d, &CR_SHAPE(images, pixels, groups, channels / groups),
                             (bool[CR_MAX_RANK]){[1] = true, [3] = true});
    else
        p->rows = cr_cl_rows_of_lines(d, (cr_lines){images * groups, channels / groups * pixels, 1});
    p->groups = cr_cl_divisor(groups);
    p->channel_length = cr_cl_divisor(channels_last ? 1 : pixels);
    p->group_channels = cr_cl_divisor(channels / groups);
    return CORACLE_OK;
}

static cr_status enqueue_norm(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    cl_norm_parameters p = {.has_scale = call->in[1] != NULL,
                            .has_shift = call->in[2] != NULL,
                            .epsilon = (float)cr_real(call, "epsilon", 1e-5)};
    CR_TRY(cr_is(call->node, &cr_op_layer_norm) ? describe_layer_norm(d, &p) : describe_group_norm(d, &p));
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0), cr_cl_input(d, 1), cr_cl_input(d, 2)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for_rows(d, &p.rows), CR_CL_ARGUMENTS(buffers, p));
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
