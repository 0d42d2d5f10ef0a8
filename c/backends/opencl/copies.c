/* Operators that only move elements, of any type. */
#include "backends/opencl/converter.h"
#include "ops/geometry.h"

/* ---- The output is a view of the input ---- */

static const char *refuse_strided_copy(const cr_node *node)
{
    const int rank = node->inputs[0]->shape.rank;
    const bool has_too_many_axes = cr_is(node, &cr_op_tile) && (rank < 0 || node->outputs[0]->shape.rank < 0 ||
                                                                rank + node->outputs[0]->shape.rank > CR_MAX_RANK);
    return has_too_many_axes ? "it has too many axes" : NULL;
}

static cr_status prepare_strided_copy(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_copy_source, "copy");
    if (cr_is(command->node, &cr_op_transpose))
        command->second_kernel = cr_cl_add_kernel(compiler, &cr_cl_transpose_source, "transpose");
    return CORACLE_OK;
}

/* Each of the output's axes is two: the repeats, which stay in place, and the input's own. */
static cr_status read_tile(const cr_call *call, cr_tensor_part *part)
{
    const cr_shape *in = &call->in[0]->shape, *out = &call->out[0]->shape;
    const cr_view own = cr_view_of(call->in[0]);
    if (in->rank + out->rank > CR_MAX_RANK)
        return CR_NOT_IMPLEMENTED(call, "the input has more axes than the model declares");
    *part = (cr_tensor_part){0};
    for (int axis = 0; axis < out->rank; axis++) {
        const int own_axis = axis - (out->rank - in->rank);
        part->shape.dims[part->shape.rank++] = own_axis < 0 ? out->dims[axis] : out->dims[axis] / in->dims[own_axis];
        if (own_axis >= 0) {
            part->view.strides[part->shape.rank] = own.strides[own_axis];
            part->shape.dims[part->shape.rank++] = in->dims[own_axis];
        }
    }
    return CORACLE_OK;
}

/* With its axes merged. */
static cr_status read_source(const cr_call *call, cr_tensor_part *part)
{
    *part = (cr_tensor_part){.shape = call->out[0]->shape};
    if (cr_is(call->node, &cr_op_transpose))
        CR_TRY(cr_read_transpose(call, &part->shape, &part->view));
    else if (cr_is_one_of(call->node, CR_OPS(&cr_op_expand, &cr_op_expand_as)))
        part->view = cr_view_broadcast(call->in[0], &part->shape);
    else if (cr_is(call->node, &cr_op_flip))
        CR_TRY(cr_read_flip(call, &part->view));
    else if (cr_is(call->node, &cr_op_tile))
        CR_TRY(read_tile(call, part));
    else
        CR_TRY(cr_read_part(call, 1, "decrease_axis", part));
    cr_cl_merge_axes(&part->shape, &part->view, 1);
    return CORACLE_OK;
}

static bool copies_all_in_order(const cr_call *call)
{
    cr_tensor_part part;
    return call->out[0]->count == call->in[0]->count && read_source(call, &part) == CORACLE_OK &&
           part.shape.rank == 1 && part.view.strides[0] == 1;
}

/* `down` is the axis along which the input's elements are neighbours, and the last is the output's. */
static cr_status enqueue_transpose(const cr_cl_dispatch *d, const cr_tensor_part *part, int down)
{
    const int across = part->shape.rank - 1;
    const cr_view to = cr_view_dense(&part->shape);
    const int64_t rows = part->shape.dims[down], columns = part->shape.dims[across];
    const int64_t tiles_down = cr_ceil_div(rows, CR_CL_TRANSPOSE_SIDE);
    const int64_t tiles_across = cr_ceil_div(columns, CR_CL_TRANSPOSE_SIDE);
    cr_shape matrices = part->shape;
    matrices.dims[down] = matrices.dims[across] = 1;
    const cl_transpose_parameters p = {.matrices = cr_cl_space(&matrices),
                                       .to = cr_cl_view(&matrices, &to),
                                       .from = cr_cl_view(&matrices, &part->view),
                                       .rows = (int)rows,
                                       .columns = (int)columns,
                                       .to_row_stride = (int)to.strides[down],
                                       .from_column_stride = (int)part->view.strides[across],
                                       .tiles_across = cr_cl_divisor(tiles_across),
                                       .tiles_down = cr_cl_divisor(tiles_down)};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->second_kernel, p.matrices.count * tiles_down * tiles_across,
                         CR_CL_ARGUMENTS(buffers, p));
}

/* Counts the part in the widest units that its rows are made of, and returns their bytes. */
static int count_in_units(cr_tensor_part *part, int element_bytes)
{
    const int last = part->shape.rank - 1;
    if (part->view.strides[last] != 1)
        return element_bytes;
    int64_t all_bits = part->shape.dims[last] | part->view.offset;
    for (int axis = 0; axis < last; axis++)
        all_bits |= llabs(part->view.strides[axis]);
    const int unit_bytes = cr_cl_unit_bytes(all_bits * element_bytes), elements = unit_bytes / element_bytes;
    part->shape.dims[last] /= elements;
    part->view.offset /= elements;
    for (int axis = 0; axis < last; axis++)
        part->view.strides[axis] /= elements;
    return unit_bytes;
}

static cr_status enqueue_strided_copy(const cr_cl_dispatch *d)
{
    enum { SHORTEST_TURNED_SIDE = 8 };
    cr_tensor_part part;
    CR_TRY(read_source(d->call, &part));
    const int element_bytes = cr_cl_element_bytes(d, d->operation->outputs[0]), last = part.shape.rank - 1;
    const bool may_turn =
        d->command->second_kernel && element_bytes == 4 && part.shape.dims[last] >= SHORTEST_TURNED_SIDE;
    for (int axis = 0; may_turn && axis < last; axis++)
        if (part.view.strides[axis] == 1 && part.shape.dims[axis] >= SHORTEST_TURNED_SIDE)
            return enqueue_transpose(d, &part, axis);

    const int unit_bytes = count_in_units(&part, element_bytes);
    const cl_copy_parameters p = {cr_cl_space(&part.shape), cr_cl_view(&part.shape, &part.view), unit_bytes};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, p.space.count), CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_strided_copy = {
    .ops = CR_OPS(&cr_op_transpose, &cr_op_slice, &cr_op_strided_slice, &cr_op_expand, &cr_op_expand_as, &cr_op_flip,
                  &cr_op_tile),
    .any_type = true,
    .halves = CR_CL_KEEPS_HALVES,
    .refuse = refuse_strided_copy,
    .prepare = prepare_strided_copy,
    .is_view = copies_all_in_order,
    .enqueue = enqueue_strided_copy,
};

static bool is_always_a_view(const cr_call *call)
{
    (void)call;
    return true;
}

const cr_cl_converter cr_cl_reshape = {
    .ops = CR_OPS(&cr_op_reshape, &cr_op_flatten, &cr_op_squeeze, &cr_op_unsqueeze, &cr_op_assign, &cr_op_as_matrix),
    .any_type = true,
    .halves = CR_CL_KEEPS_HALVES,
    .is_view = is_always_a_view,
};

/* ---- Joining and splitting ----
 *
 * With a row for each index before the axis, the whole is a matrix, and its parts are blocks of columns side by side.
 */

static cr_status prepare_blocks(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_blocks_source, "blocks");
    return CORACLE_OK;
}

/* `whole` and `parts` are arguments. */
static cr_status enqueue_blocks(const cr_cl_dispatch *d, int32_t whole, const int32_t *parts, int count,
                                int64_t given_axis)
{
    const cr_binding *bindings = d->launch->bindings;
    const cr_shape *shape = &bindings[whole].tensor->shape;
    int axis;
    CR_TRY(cr_axis(d->call, given_axis, shape->rank, &axis));
    const int64_t rows = cr_shape_product(shape, 0, axis), element_bytes = cr_cl_element_bytes(d, whole);
    int64_t all_bits = 0;
    for (int i = 0; i < count; i++)
        all_bits |= bindings[parts[i]].tensor->count / rows;
    const int unit_bytes = cr_cl_unit_bytes(all_bits * element_bytes);
    const int64_t elements_per_column = rows * unit_bytes / element_bytes;

    cl_blocks_parameters p = {.whole_columns = (int)(bindings[whole].tensor->count / elements_per_column),
                              .splits = d->command->converter == &cr_cl_split,
                              .unit_bytes = unit_bytes};
    for (int first = 0; first < count; first += CR_CL_BLOCKS) {
        cr_cl_handle buffers[1 + CR_CL_BLOCKS] = {cr_cl_argument(d, whole)};
        int columns = 0;
        for (int i = 0; i < CR_CL_BLOCKS; i++) {
            if (first + i < count) {
                buffers[1 + i] = cr_cl_argument(d, parts[first + i]);
                columns += (int)(bindings[parts[first + i]].tensor->count / elements_per_column);
            }
            p.ends[i] = columns;
        }
        p.count = (int)rows * columns;
        p.columns = cr_cl_divisor(columns);
        CR_TRY(cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, p.count), CR_CL_ARGUMENTS(buffers, p)));
        p.first_column += columns;
    }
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
    return enqueue_blocks(d, d->operation->outputs[0], d->operation->inputs,
                          stacks ? call->in_count : call->in_count - 1,
                          stacks ? cr_int(call, "axis", 0) : axis_in_last_input(call));
}

static cr_status enqueue_split(const cr_cl_dispatch *d)
{
    return enqueue_blocks(d, d->operation->inputs[0], d->operation->outputs, d->call->out_count,
                          axis_in_last_input(d->call));
}

const cr_cl_converter cr_cl_join = {
    .ops = CR_OPS(&cr_op_concat, &cr_op_stack),
    .any_type = true,
    .halves = CR_CL_KEEPS_HALVES,
    .prepare = prepare_blocks,
    .enqueue = enqueue_join,
};

const cr_cl_converter cr_cl_split = {
    .ops = CR_OPS(&cr_op_split, &cr_op_split_with_num),
    .any_type = true,
    .halves = CR_CL_KEEPS_HALVES,
    .prepare = prepare_blocks,
    .enqueue = enqueue_split,
};
