/* Expressions are grown from their results backwards. Going from the last node to the first, a node joins an expression
 * if all of its readers are already in that one, so that its result is needed nowhere else. Otherwise it is the root of
 * a new one. */
#include "partition/expression.h"

static bool fits_in_a_float(const cr_value *value)
{
    return value->dtype == CORACLE_FLOAT32 || value->dtype == CORACLE_BOOL;
}

/* Arithmetic on bools would have to be cut back to 0 and 1 after each operation. */
static bool is_arithmetic_on_bools(const cr_node *node)
{
    const bool on_bools = node->inputs[0]->dtype == CORACLE_BOOL && node->outputs[0]->dtype == CORACLE_BOOL;
    return on_bools && !cr_is_one_of(node, CR_OPS(&cr_op_cast, &cr_op_where, &cr_op_logical_and, &cr_op_logical_or,
                                                  &cr_op_logical_xor, &cr_op_logical_not));
}

bool cr_expression_rule(const cr_node *node, cr_element_rule *rule)
{
    if (!cr_unary_element_rule(node, rule) && !cr_binary_element_rule(node, rule))
        return false;
    for (int i = 0; i < rule->arity; i++)
        if (!fits_in_a_float(node->inputs[i]) && !cr_is(node, &cr_op_cast))
            return false;
    return fits_in_a_float(node->outputs[0]) && !is_arithmetic_on_bools(node);
}

/* ---- Grouping ---- */

/* Whether the declarations say that `whole` repeats the elements of `part`, which are then best computed once. */
static bool is_repeated_in(const cr_shape *part, const cr_shape *whole)
{
    if (part->rank < 0)
        return false;
    for (int axis = 0; axis < whole->rank; axis++) {
        const int part_axis = axis - (whole->rank - part->rank);
        const int64_t part_extent = part_axis >= 0 ? part->dims[part_axis] : 1;
        const bool free_batch = axis == 0 && whole->dims[0] < 0; /* which is usually 1 */
        if (part_extent == 1 && whole->dims[axis] != 1 && !free_batch)
            return true;
    }
    return false;
}

typedef struct {
    const cr_node *node;
    int reads;              /* of its result, by the expressions so far */
    int reading_root;       /* of the one expression that makes all those reads, or -1 */
    int operations, inputs; /* if it is a root; an input that is read twice may be counted twice */
} candidate;

/* The root of the expression that the node can join, or -1. */
static int root_to_join(const cr_compilation *c, const candidate *candidates, int index, int arity)
{
    const candidate *own = &candidates[index];
    const cr_value *result = own->node->outputs[0];
    if (own->reads == 0 || own->reads != c->data_uses[result->id] || own->reading_root < 0)
        return -1;
    const candidate *root = &candidates[own->reading_root];
    const bool has_room =
        root->operations < CR_EXPRESSION_OPERATIONS && root->inputs - 1 + arity <= CR_EXPRESSION_INPUTS;
    return has_room && !is_repeated_in(&result->shape, &root->node->outputs[0]->shape) ? own->reading_root : -1;
}

static void count_read(candidate *producer, int root)
{
    const bool only_this_expression = producer->reads == 0 || producer->reading_root == root;
    producer->reading_root = only_this_expression ? root : -1;
    producer->reads++;
}

/* Gives the node's root, or -1 if it can be in no expression. */
static int place_in_expression(const cr_compilation *c, candidate *candidates, int index)
{
    const cr_node *node = candidates[index].node;
    cr_element_rule rule;
    if (!cr_expression_rule(node, &rule))
        return -1;
    int root = root_to_join(c, candidates, index, rule.arity);
    if (root >= 0)
        candidates[root].inputs -= candidates[index].reads; /* its result is no longer an input */
    else
        root = index;
    candidates[root].operations++;
    candidates[root].inputs += rule.arity;
    for (int i = 0; i < rule.arity; i++) {
        const int producer = c->numbers[node->inputs[i]->id] - 1;
        if (producer >= 0)
            count_read(&candidates[producer], root);
    }
    return root;
}

static void number_result(cr_compilation *c, const cr_node *node, int number)
{
    if (node->output_count > 0)
        c->numbers[node->outputs[0]->id] = number;
}

int *cr_group_expressions(cr_compilation *c, cr_node *const *nodes, int count)
{
    candidate *candidates = CR_NEW(&c->graph->arena, candidate, count);
    int *roots = CR_NEW(&c->graph->arena, int, count);
    for (int i = 0; i < count; i++) {
        candidates[i].node = nodes[i];
        number_result(c, nodes[i], i + 1);
    }
    for (int i = count - 1; i >= 0; i--)
        roots[i] = place_in_expression(c, candidates, i);
    for (int i = 0; i < count; i++)
        number_result(c, nodes[i], 0);
    return roots;
}

/* ---- Reading one back from a program ---- */

static int find_or_add_input(cr_expression *expression, int32_t argument)
{
    for (int i = 0; i < expression->input_count; i++)
        if (expression->inputs[i] == argument)
            return i;
    assert(expression->input_count < CR_EXPRESSION_INPUTS);
    expression->inputs[expression->input_count] = argument;
    return expression->input_count++;
}

static int expression_operand(const cr_program *program, int first, cr_expression *expression, int32_t index)
{
    const cr_argument *argument = &program->arguments[index];
    const bool made_inside = argument->role == CR_INTERNAL && argument->first_use >= first;
    return made_inside ? CR_EXPRESSION_INPUTS + argument->first_use - first : find_or_add_input(expression, index);
}

void cr_expression_of(const cr_program *program, int last, cr_expression *expression)
{
    const int first = program->expression_starts[last];
    expression->input_count = 0;
    expression->operation_count = last - first + 1;
    expression->output = program->shown.operations[last].outputs[0];
    for (int i = first; i <= last; i++) {
        cr_expression_operation *operation = &expression->operations[i - first];
        const int32_t *arguments = program->shown.operations[i].inputs;
        cr_expression_rule(program->nodes[i], &operation->rule);
        for (int j = 0; j < 3; j++) {
            const int32_t argument = arguments[j < operation->rule.arity ? j : 0];
            operation->operands[j] = expression_operand(program, first, expression, argument);
        }
    }
}
