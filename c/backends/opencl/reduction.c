/* Operators that make one result, or a few, of each row: reductions, argmax and top-k. */
#include "backends/opencl/converter.h"
#include "ops/geometry.h"

/* ---- Reductions ---- */

/* A row can have two stretches of axes. Making three takes three axes out of five. */
static const char *refuse_reduction(const cr_node *node)
{
    const int rank = node->inputs[0]->shape.rank;
    const cr_value *axes = node->inputs[1];
    const bool has_few_axes = !axes || (axes->constant && axes->constant->owned.tensor.count < 3);
    return has_few_axes || (rank >= 0 && rank < 5) ? NULL : "its axes may lie in more than two stretches";
}

static cr_status prepare_reduction(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_reduce_source, "reduce");
    return CORACLE_OK;
}

static cl_fold fold_of(const cr_node *node)
{
    if (cr_is_one_of(node, CR_OPS(&cr_op_max, &cr_op_amax)))
        return CR_CL_MAXIMUM;
    if (cr_is_one_of(node, CR_OPS(&cr_op_min, &cr_op_amin)))
        return CR_CL_MINIMUM;
    return cr_is(node, &cr_op_prod) ? CR_CL_PRODUCT : CR_CL_SUM;
}

static int count_stretches(const cr_shape *shape, const bool reduced[CR_MAX_RANK])
{
    int stretches = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        stretches += reduced[axis] && (axis == 0 || !reduced[axis - 1]);
    return stretches;
}

static cr_status enqueue_reduction(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    bool reduced[CR_MAX_RANK];
    CR_TRY(cr_read_reduced_axes(call, reduced));
    if (count_stretches(&call->in[0]->shape, reduced) > 2)
        return CR_NOT_IMPLEMENTED(call, "the input has more axes than the model declares");
    cl_reduce_parameters p = {cr_cl_rows(d, &call->in[0]->shape, reduced), fold_of(call->node), .divisor = 1};
    if (cr_is(call->node, &cr_op_mean))
        p.divisor = (float)p.rows.length;
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for_rows(d, &p.rows), CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_reduction = {
    .ops = CR_OPS(&cr_op_sum, &cr_op_mean, &cr_op_prod, &cr_op_max, &cr_op_min, &cr_op_amax, &cr_op_amin),
    .refuse = refuse_reduction,
    .prepare = prepare_reduction,
    .enqueue = enqueue_reduction,
};

/* ---- Argmax and argmin ---- */

static const char *refuse_unless_of_floats(const cr_node *node)
{
    return node->inputs[0]->dtype == CORACLE_FLOAT32 ? NULL : "it has a value that is not float32";
}

static cr_status require_floats(const cr_call *call)
{
    return call->in[0]->dtype == CORACLE_FLOAT32 ? CORACLE_OK
                                                 : CR_NOT_IMPLEMENTED(call, "the input was declared as float32");
}

static cr_status prepare_extreme(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_extreme_source, "find_extreme");
    return CORACLE_OK;
}

static cr_status enqueue_extreme(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    cr_lines lines;
    cr_shape shape;
    CR_TRY(require_floats(call));
    CR_TRY(cr_read_extreme(call, &lines, &shape));
    CR_REQUIRE(call, !cr_is_real(call->out[0]->dtype), "an index must be an integer");
    const cl_extreme_parameters p = {cr_cl_rows_of_lines(d, lines), .sign = cr_is(call->node, &cr_op_argmax) ? 1 : -1,
                                     .out_type = cr_cl_type(call->out[0]->dtype)};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for_rows(d, &p.rows), CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_extreme = {
    .ops = CR_OPS(&cr_op_argmax, &cr_op_argmin),
    .any_type = true,
    .refuse = refuse_unless_of_floats,
    .prepare = prepare_extreme,
    .enqueue = enqueue_extreme,
};

/* ---- Top-k ---- */

static const char *refuse_top_k(const cr_node *node)
{
    const cr_value *k = node->inputs[1];
    if (k && (!k->constant || cr_scalar_int(&k->constant->owned.tensor, 1) > CR_CL_MOST_RANKED))
        return "k is not a constant of at most 1024";
    return refuse_unless_of_floats(node);
}

static cr_status prepare_top_k(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_top_k_source, "top_k");
    return CORACLE_OK;
}

static cr_status enqueue_top_k(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    int axis;
    CR_TRY(require_floats(call));
    CR_TRY(cr_axis(call, cr_int(call, "axis", -1), call->in[0]->shape.rank, &axis));
    const cl_top_k_parameters p = {.in = cr_cl_rows_of_lines(d, cr_lines_along(&call->in[0]->shape, axis)),
                                   .out = cr_cl_rows_of_lines(d, cr_lines_along(&call->out[0]->shape, axis)),
                                   .largest = cr_flag(call, "largest", true)};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_output(d, 1), cr_cl_input(d, 0)};
    return cr_cl_enqueue(d, d->command->kernel, p.in.space.count, CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_top_k = {
    .ops = CR_OPS(&cr_op_topk),
    .any_type = true,
    .refuse = refuse_top_k,
    .prepare = prepare_top_k,
    .enqueue = enqueue_top_k,
};
