/* Arithmetic, comparisons and casts of integers, which an expression's floats could not hold. */
#include "backends/opencl/converter.h"

/* In terms of kernels/integers.cl. Sums and products wrap, as on the CPU. */
static const struct integer_operator {
    const cr_op *op;
    const char *expression;
    bool divides;
} integer_operators[] = {
    {&cr_op_cast, .expression = "x"},
    {&cr_op_add, .expression = "(ulong)x + (ulong)y"},
    {&cr_op_subtract, .expression = "(ulong)x - (ulong)y"},
    {&cr_op_multiply, .expression = "(ulong)x * (ulong)y"},
    {&cr_op_floor_divide, "integer_quotient(x, y) - (integer_remainder(x, y) != 0 && (x < 0) != (y < 0))", true},
    {&cr_op_remainder, "integer_remainder(x, y)", true},
    {&cr_op_maximum, .expression = "max(x, y)"},
    {&cr_op_minimum, .expression = "min(x, y)"},
    {&cr_op_equal, .expression = "x == y"},
    {&cr_op_not_equal, .expression = "x != y"},
    {&cr_op_less_than, .expression = "x < y"},
    {&cr_op_less_equal, .expression = "x <= y"},
    {&cr_op_greater_than, .expression = "x > y"},
    {&cr_op_greater_equal, .expression = "x >= y"},
};

static const struct integer_operator *integer_operator_of(const cr_node *node)
{
    const struct integer_operator *found = integer_operators;
    while (!cr_is(node, found->op))
        found++;
    return found;
}

/* A cast has only x. */
static int second_operand(const cr_node *node)
{
    return node->input_count - 1;
}

static const char *refuse_integers(const cr_node *node)
{
    const bool are_integers = cr_is(node, &cr_op_cast)
                                  ? !cr_is_real(node->inputs[0]->dtype) && cr_is_index(node->outputs[0]->dtype)
                                  : cr_is_index(node->inputs[0]->dtype) && cr_is_index(node->inputs[1]->dtype);
    return are_integers ? NULL : "OpenCL has no kernel for its types";
}

static cr_status prepare_integers(cr_cl_compiler *compiler, cr_cl_command *command)
{
    const struct integer_operator *own = integer_operator_of(command->node);
    const cr_cl_macro macros[] = {{"EXPRESSION", own->expression}, {"DIVIDES", own->divides ? "1" : "0"}};
    command->kernel = cr_cl_instantiate(compiler, &cr_cl_integers_source, "integers", macros, CR_COUNT(macros));
    return CORACLE_OK;
}

static cr_status enqueue_integers(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    const int second = second_operand(call->node);
    const cr_tensor *x = call->in[0], *y = call->in[second], *out = call->out[0];
    if (cr_is_real(x->dtype) || cr_is_real(y->dtype) || cr_is_real(out->dtype))
        return CR_NOT_IMPLEMENTED(call, "its values were declared as integers");
    cr_shape shape = out->shape;
    cr_view views[] = {cr_view_broadcast(x, &shape), cr_view_broadcast(y, &shape)};
    cr_cl_merge_axes(&shape, views, CR_COUNT(views));
    const cl_integer_parameters p = {.space = cr_cl_space(&shape),
                                     .x = {cr_cl_view(&shape, &views[0]), cr_cl_type(x->dtype)},
                                     .y = {cr_cl_view(&shape, &views[1]), cr_cl_type(y->dtype)},
                                     .out_type = cr_cl_type(out->dtype),
                                     .operation = d->command->last};
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0), cr_cl_input(d, second),
                                    integer_operator_of(call->node)->divides ? cr_cl_report(d) : NULL};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, out->count), CR_CL_ARGUMENTS(buffers, p));
}

const cr_cl_converter cr_cl_integers = {
    .ops = CR_OPS(&cr_op_cast, &cr_op_add, &cr_op_subtract, &cr_op_multiply, &cr_op_floor_divide, &cr_op_remainder,
                  &cr_op_maximum, &cr_op_minimum, &cr_op_equal, &cr_op_not_equal, &cr_op_less_than, &cr_op_less_equal,
                  &cr_op_greater_than, &cr_op_greater_equal),
    .any_type = true,
    .refuse = refuse_integers,
    .prepare = prepare_integers,
    .enqueue = enqueue_integers,
};
