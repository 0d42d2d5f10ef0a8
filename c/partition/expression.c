#include "partition/expression.h"

static bool fits_in_a_float(const cr_value *value)
{
    return value->dtype == CORACLE_FLOAT32 || value->dtype == CORACLE_BOOL;
}

static bool is_logical(const cr_node *node)
{
    return cr_is(node, &cr_op_logical_and) || cr_is(node, &cr_op_logical_or) || cr_is(node, &cr_op_logical_xor) ||
           cr_is(node, &cr_op_logical_not);
}

bool cr_expression_rule(const cr_node *node, cr_element_rule *rule)
{
    if (!cr_unary_element_rule(node, rule) && !cr_binary_element_rule(node, rule))
        return false;
    const bool casts = cr_is(node, &cr_op_cast), gives_bool = node->outputs[0]->dtype == CORACLE_BOOL;
    for (int i = 0; i < rule->arity; i++)
        if (!(casts || fits_in_a_float(node->inputs[i])))
            return false;
    /* Arithmetic on bools would have to be cut back to 0 and 1 after each step. */
    const bool keeps_to_bools = casts || rule->arity == 3 || is_logical(node) || node->inputs[0]->dtype != CORACLE_BOOL;
    return fits_in_a_float(node->outputs[0]) && (!gives_bool || keeps_to_bools);
}

/* Whether the declarations say that `whole` repeats the elements of `part`, which are then best computed once. */
static bool is_repeated_in(const cr_shape *part, const cr_shape *whole)
{
    for (int i = 1; part->rank >= 0 && i <= whole->rank; i++)
        if ((i > part->rank || part->dims[part->rank - i] == 1) && whole->dims[whole->rank - i] != 1 &&
            (i < whole->rank || whole->dims[0] >= 0)) /* a free batch is usually 1 */
            return true;
    return false;
}

int *cr_group_expressions(cr_compilation *c, cr_node *const *nodes, int count)
{
    struct expression_tally {
        int reader, reads; /* of the node's result: the one expression that reads it, or -1, and how often */
        int steps, inputs; /* of the expression that the node ends */
    } *tallies = CR_NEW(&c->graph->arena, struct expression_tally, count);
    int *roots = CR_NEW(&c->graph->arena, int, count);
    for (int i = 0; i < count; i++)
        if (nodes[i]->output_count > 0)
            c->numbers[nodes[i]->outputs[0]->id] = i + 1;
    for (int i = count - 1; i >= 0; i--) {
        const cr_node *node = nodes[i];
        cr_element_rule rule;
        roots[i] = -1;
        if (!cr_expression_rule(node, &rule))
            continue;
        const int reader =
            tallies[i].reads > 0 && tallies[i].reads == c->data_uses[node->outputs[0]->id] ? tallies[i].reader : -1;
        const bool joins = reader >= 0 && tallies[reader].steps < CR_EXPRESSION_OPERATIONS &&
                           tallies[reader].inputs + rule.arity - 1 <= CR_EXPRESSION_INPUTS &&
                           !is_repeated_in(&node->outputs[0]->shape, &nodes[reader]->outputs[0]->shape);
        const int root = roots[i] = joins ? reader : i;
        tallies[root].steps++;
        tallies[root].inputs += rule.arity - (joins ? tallies[i].reads : 0);
        for (int j = 0; j < rule.arity; j++) {
            const int source = c->numbers[node->inputs[j]->id] - 1;
            if (source >= 0)
                tallies[source].reader = tallies[source].reads++ == 0 || tallies[source].reader == root ? root : -1;
        }
    }
    for (int i = 0; i < count; i++)
        if (nodes[i]->output_count > 0)
            c->numbers[nodes[i]->outputs[0]->id] = 0;
    return roots;
}

static int expression_operand(const cr_program *program, int first, cr_expression *expression, int32_t argument)
{
    const cr_argument *a = &program->arguments[argument];
    if (a->role == CR_INTERNAL && a->first_use >= first)
        return CR_EXPRESSION_INPUTS + a->first_use - first;
    int input = 0;
    while (input < expression->input_count && expression->inputs[input] != argument)
        input++;
    assert(input < CR_EXPRESSION_INPUTS);
    expression->inputs[input] = argument;
    expression->input_count = CR_MAX(expression->input_count, input + 1);
    return input;
}

void cr_expression_of(const cr_program *program, int last, cr_expression *expression)
{
    const int first = program->expression_starts[last];
    expression->input_count = 0;
    expression->step_count = last - first + 1;
    expression->output = program->shown.operations[last].outputs[0];
    for (int i = 0; i < expression->step_count; i++) {
        cr_element_rule *rule = &expression->steps[i].rule;
        cr_expression_rule(program->nodes[first + i], rule);
        for (int j = 0; j < 3; j++)
            expression->steps[i].operands[j] = expression_operand(
                program, first, expression, program->shown.operations[first + i].inputs[j < rule->arity ? j : 0]);
    }
}
