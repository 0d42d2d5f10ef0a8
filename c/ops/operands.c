/* Fits nodes to the operands that their operators' records state. */
#include "ops/op.h"

int cr_op_operand_count(const cr_op *op)
{
    int count = 0;
    while (count < CR_MAX_OPERANDS && op->inputs[count].type != CR_NO_OPERAND)
        count++;
    return count;
}

/* The position of the operand that is a list, or -1. */
static int list_operand(const cr_op *op)
{
    for (int i = 0; i < CR_MAX_OPERANDS; i++)
        if (op->inputs[i].list)
            return i;
    return -1;
}

const cr_operand *cr_node_operand(const cr_node *node, int index)
{
    const int list = list_operand(node->op);
    if (list < 0 || index <= list)
        return &node->op->inputs[index];
    const int extra_items = node->input_count - cr_op_operand_count(node->op);
    return &node->op->inputs[CR_MAX(index - extra_items, list)];
}

static cr_value *attribute_constant(cr_graph *graph, const cr_attribute *attribute)
{
    if (!attribute || attribute->text)
        return NULL;
    if (!attribute->is_real)
        return cr_value_new_ints(graph, attribute->ints, attribute->count);
    cr_value *value = cr_value_new_constant(graph, CORACLE_FLOAT64, &CR_SHAPE(attribute->count));
    memcpy(value->constant->owned.tensor.data, attribute->reals, (size_t)attribute->count * sizeof(double));
    return value;
}

static cr_status bind_inputs(cr_graph *graph, cr_node *node, cr_error *err)
{
    const int operands = cr_op_operand_count(node->op);
    const bool has_list = list_operand(node->op) >= 0;
    for (; !has_list && node->input_count > operands; node->input_count--)
        if (node->inputs[node->input_count - 1])
            return CR_FAIL(err, CORACLE_UNSUPPORTED, "it has %d inputs, and takes %d", node->input_count, operands);
    while (node->input_count < operands)
        cr_node_add_input(graph, node, NULL);
    for (int i = 0; i < node->input_count; i++) {
        const cr_operand *operand = cr_node_operand(node, i);
        if (operand->type == CR_IGNORED) {
            node->inputs[i] = NULL;
            continue;
        }
        if (!node->inputs[i] && operand->or_attribute)
            node->inputs[i] = attribute_constant(graph, cr_attributes_find(&node->attributes, operand->name));
        if (!node->inputs[i] && !operand->optional)
            return CR_FAIL(err, CORACLE_BAD_MODEL, "input %d%s%s is missing", i, operand->or_attribute ? ", " : "",
                           operand->or_attribute ? operand->name : "");
    }
    return CORACLE_OK;
}

static void bind_outputs(cr_graph *graph, cr_node *node)
{
    if (node->op->outputs == CR_ANY_OUTPUTS)
        return;
    for (; node->output_count > node->op->outputs; node->output_count--)
        node->outputs[node->output_count - 1]->producer = NULL;
    while (node->output_count < node->op->outputs)
        cr_node_add_output(graph, node, NULL);
}

cr_status cr_node_bind(cr_graph *graph, cr_node *node, cr_error *err)
{
    CR_TRY(bind_inputs(graph, node, err));
    bind_outputs(graph, node);
    return CORACLE_OK;
}
