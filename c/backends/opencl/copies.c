/* Operators that only move elements, each as copies between views. */
#include "backends/opencl/converter.h"
#include "ops/geometry.h"

static cr_status prepare_copy(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_copy_source, "copy_view");
    return CORACLE_OK;
}

static cr_status enqueue_copy(const cr_cl_dispatch *d, int output, cr_view to, int input, cr_view from,
                              const cr_shape *shape)
{
    const int64_t count = cr_shape_product(shape, 0, shape->rank);
    const cl_copy_parameters p = {.to = cr_cl_view(shape, &to), .from = cr_cl_view(shape, &from), .count = (int)count};
    const cr_cl_handle buffers[] = {cr_cl_output(d, output), cr_cl_input(d, input)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_grid_of_items(count), CR_CL_ARGUMENTS(buffers, p));
}

static cr_status enqueue_strided_copy(const cr_cl_dispatch *d)
{
    cr_tensor_part part = {.shape = d->call->out[0]->shape};
    if (cr_is(d->call->node, &cr_op_transpose))
        CR_TRY(cr_read_transpose(d->call, &part.shape, &part.view));
    else if (cr_is(d->call->node, &cr_op_expand))
        part.view = cr_view_broadcast(d->call->in[0], &part.shape);
    else
        CR_TRY(cr_read_part(d->call, 1, "decrease_axis", &part));
    return enqueue_copy(d, 0, cr_view_dense(&part.shape), 0, part.view, &part.shape);
}

/* With a row for each index before the axis, the whole is a matrix, and its parts are blocks of columns side by side.
 */
static cr_status count_rows(const cr_call *call, const cr_tensor *whole, int64_t given_axis, int64_t *rows)
{
    int axis;
    CR_TRY(cr_axis(call, given_axis, whole->shape.rank, &axis));
    *rows = cr_shape_product(&whole->shape, 0, axis);
    return CORACLE_OK;
}

static int64_t axis_in_last_input(const cr_call *call)
{
    return cr_scalar_int(call->in[call->in_count - 1], 0);
}

static cr_status enqueue_join(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    const bool stacks = cr_is(call->node, &cr_op_stack);
    const int parts = stacks ? call->in_count : call->in_count - 1;
    int64_t rows;
    CR_TRY(count_rows(call, call->out[0], stacks ? cr_int(call, "axis", 0) : axis_in_last_input(call), &rows));
    cr_view in_whole = {.strides = {call->out[0]->count / rows, 1}};
    for (int i = 0; i < parts; i++) {
        const cr_shape block = CR_SHAPE(rows, call->in[i]->count / rows);
        CR_TRY(enqueue_copy(d, 0, in_whole, i, cr_view_dense(&block), &block));
        in_whole.offset += block.dims[1];
    }
    return CORACLE_OK;
}

static cr_status enqueue_split(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    int64_t rows;
    CR_TRY(count_rows(call, call->in[0], axis_in_last_input(call), &rows));
    cr_view in_whole = {.strides = {call->in[0]->count / rows, 1}};
    for (int i = 0; i < call->out_count; i++) {
        const cr_shape block = CR_SHAPE(rows, call->out[i]->count / rows);
        CR_TRY(enqueue_copy(d, i, cr_view_dense(&block), 0, in_whole, &block));
        in_whole.offset += block.dims[1];
    }
    return CORACLE_OK;
}

static cr_status enqueue_reshape(const cr_cl_dispatch *d)
{
    const size_t bytes = (size_t)cr_tensor_bytes(d->call->out[0]);
    return d->queue->interface->copy(d->queue, cr_cl_output(d, 0), cr_cl_input(d, 0), bytes, d->err);
}

const cr_cl_converter cr_cl_strided_copy = {
    .ops = CR_OPS(&cr_op_transpose, &cr_op_slice, &cr_op_strided_slice, &cr_op_expand),
    .prepare = prepare_copy,
    .enqueue = enqueue_strided_copy,
};

const cr_cl_converter cr_cl_join = {
    .ops = CR_OPS(&cr_op_concat, &cr_op_stack),
    .prepare = prepare_copy,
    .enqueue = enqueue_join,
};

const cr_cl_converter cr_cl_split = {
    .ops = CR_OPS(&cr_op_split, &cr_op_split_with_num),
    .prepare = prepare_copy,
    .enqueue = enqueue_split,
};

const cr_cl_converter cr_cl_reshape = {
    .ops = CR_OPS(&cr_op_reshape, &cr_op_flatten, &cr_op_squeeze, &cr_op_unsqueeze, &cr_op_assign, &cr_op_as_matrix),
    .enqueue = enqueue_reshape,
};
