#include "passes/rewrite.h"

const cr_perm cr_to_channels_last = {4, {0, 2, 3, 1}}, cr_to_channels_first = {4, {0, 3, 1, 2}};

const cr_tensor *cr_elements(cr_pass *pass, cr_value *value)
{
    if (!value || !value->constant || pass->status != CORACLE_OK)
        return NULL;
    pass->status = cr_constant_load(value->constant, pass->context->err);
    return pass->status == CORACLE_OK ? &value->constant->owned.tensor : NULL;
}

bool cr_constant_int(cr_pass *pass, cr_value *value, int64_t *number)
{
    const cr_tensor *tensor =
        value && value->constant && value->constant->owned.tensor.count == 1 ? cr_elements(pass, value) : NULL;
    *number = cr_scalar_int(tensor, 0);
    return tensor != NULL;
}

cr_node *cr_sole_producer(const cr_node *reader, const cr_value *value, const cr_op *op)
{
    return value && value->uses == 1 && cr_is(value->producer, op) && value->producer->parent == reader->parent
               ? value->producer
               : NULL;
}

void cr_drop_use(cr_value *value)
{
    if (value && --value->uses == 0 && value->constant && value->constant->holders == 0)
        cr_constant_unload(value->constant);
}

void cr_node_become(cr_pass *pass, cr_node *node, const cr_op *op, cr_value *first, cr_value *second)
{
    cr_node old = *node;
    node->op = op;
    node->attributes = (cr_attributes){0};
    node->input_count = 0;
    cr_node_add_input(pass->graph, node, first);
    if (second)
        cr_node_add_input(pass->graph, node, second);
    cr_status status = cr_node_bind(pass->graph, node, NULL);
    assert(status == CORACLE_OK);
    (void)status;
    for (int i = 0; i < old.input_count; i++)
        cr_drop_use(old.inputs[i]);
}

void cr_node_bypass(cr_node *node, cr_value *value)
{
    cr_value_replace(node->outputs[0], value);
    for (int i = 0; i < node->input_count; i++)
        cr_drop_use(node->inputs[i]);
    cr_node_remove(node);
}

bool cr_node_perm(const cr_node *node, cr_perm *perm)
{
    if (!cr_is(node, &cr_op_transpose) || cr_attributes_int(&node->attributes, "broadcast", 0))
        return false;
    const cr_attribute *axes = cr_attributes_list(&node->attributes, "perm");
    if (axes->count > CR_MAX_RANK)
        return false;
    *perm = (cr_perm){.rank = (int)axes->count};
    unsigned seen = 0;
    for (int i = 0; i < perm->rank; i++) {
        int64_t axis = perm->from[i] = axes->ints[i] < 0 ? axes->ints[i] + perm->rank : axes->ints[i];
        if (axis < 0 || axis >= perm->rank || seen >> axis & 1)
            return false;
        seen |= 1u << axis;
    }
    return true;
}
