/* Reads the operand signatures of operator records, and fits nodes to them. */
#include "ops/op.h"

bool cr_op_operand(const cr_op *op, int index, cr_operand *operand)
{
    const char *word = op->operands;
    for (; *word && index > 0; word++)
        index -= *word == ' ';
    *operand = (cr_operand){.type = *word, .rank = -1};
    if (!*word)
        return false;
    for (word++; *word && *word != ' ' && *word != ':'; word++) {
        operand->optional |= *word == '?';
        operand->list |= *word == '*';
        operand->sizes_output |= *word == '!';
        operand->shape_only |= *word == '#';
        if (*word >= '0' && *word <= '9')
            operand->rank = *word - '0';
    }
    if (*word == ':')
        memcpy(operand->attribute, word + 1, strcspn(word + 1, " "));
    return true;
}

/* Counts the operands, and finds the list among them, or -1. */
static int count_operands(const cr_op *op, int *list)
{
    int count = op->operands[0] != '\0';
    *list = -1;
    for (const char *c = op->operands; *c; c++) {
        if (*c == '*')
            *list = count - 1;
        count += *c == ' ';
    }
    return count;
}

cr_operand cr_node_operand(const cr_node *node, int index)
{
    int list, extra = node->input_count - count_operands(node->op, &list);
    if (list >= 0 && index > list)
        index = CR_MAX(index - extra, list);
    cr_operand operand;
    cr_op_operand(node->op, index, &operand);
    return operand;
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

cr_status cr_node_bind(cr_graph *graph, cr_node *node, cr_error *err)
{
    int list, operands = count_operands(node->op, &list);
    for (; list < 0 && node->input_count > operands; node->input_count--)
        if (node->inputs[node->input_count - 1])
            return CR_FAIL(err, CORACLE_UNSUPPORTED, "it has %d inputs, and takes %d", node->input_count, operands);
    while (node->input_count < operands)
        cr_node_add_input(graph, node, NULL);
    for (int i = 0; i < node->input_count; i++) {
        cr_operand operand = cr_node_operand(node, i);
        if (operand.type == '-')
            node->inputs[i] = NULL;
        if (!node->inputs[i] && operand.attribute[0])
            node->inputs[i] = attribute_constant(graph, cr_attributes_find(&node->attributes, operand.attribute));
        if (!node->inputs[i] && !operand.optional && operand.type != '-')
            return CR_FAIL(err, CORACLE_BAD_MODEL, "input %d%s%s is missing", i, *operand.attribute ? ", " : "",
                           operand.attribute);
    }
    for (; node->op->outputs != CR_ANY_OUTPUTS && node->output_count > node->op->outputs; node->output_count--)
        node->outputs[node->output_count - 1]->producer = NULL;
    while (node->output_count < node->op->outputs)
        cr_node_add_output(graph, node, NULL);
    return CORACLE_OK;
}
