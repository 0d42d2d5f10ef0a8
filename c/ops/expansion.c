#include "ops/expansion.h"

cr_status cr_yield(cr_expansion *e, cr_value *result)
{
    e->results[0] = result;
    return CORACLE_OK;
}

cr_value *cr_emit(cr_expansion *e, const cr_op *op, cr_value *const *inputs, int count)
{
    cr_node *node = cr_node_new(e->graph, op, e->node);
    for (int i = 0; i < count; i++)
        cr_node_add_input(e->graph, node, inputs[i]);
    cr_node_add_output(e->graph, node, NULL);
    const cr_status status = cr_node_bind(e->graph, node, NULL);
    assert(status == CORACLE_OK);
    (void)status;
    cr_block_insert(e->node->parent, node, e->node);
    return node->outputs[0];
}

cr_value *cr_attribute_ints(cr_expansion *e, const char *name)
{
    const cr_attribute *list = cr_attributes_list(e->attributes, name);
    return cr_value_new_ints(e->graph, list->ints, list->count);
}

cr_value *cr_with_int(cr_expansion *e, cr_value *value, const char *name, int64_t number)
{
    return cr_with_ints(e, value, name, &number, 1);
}

cr_value *cr_with_ints(cr_expansion *e, cr_value *value, const char *name, const int64_t *items, int64_t count)
{
    cr_attributes_set_ints(&e->graph->arena, &value->producer->attributes, name, items, count);
    return value;
}

cr_value *cr_with_real(cr_expansion *e, cr_value *value, const char *name, double number)
{
    cr_attributes_set_real(&e->graph->arena, &value->producer->attributes, name, number);
    return value;
}

cr_value *cr_with_text(cr_expansion *e, cr_value *value, const char *name, const char *text)
{
    cr_attributes_set_text(&e->graph->arena, &value->producer->attributes, name, text);
    return value;
}

cr_value *cr_with_own_attributes(cr_expansion *e, cr_value *value)
{
    value->producer->attributes = *e->attributes;
    return value;
}

cr_value *cr_emit_scale(cr_expansion *e, cr_value *x, double factor, double bias)
{
    return cr_with_real(e, CR_EMIT(e, scale, x, cr_value_new_real(e->graph, factor)), "bias", bias);
}

cr_value *cr_emit_clip(cr_expansion *e, cr_value *x, double low, double high)
{
    return CR_EMIT(e, clip, x, cr_value_new_real(e->graph, low), cr_value_new_real(e->graph, high));
}

cr_value *cr_emit_cast(cr_expansion *e, cr_value *x, cr_dtype dtype)
{
    return cr_with_text(e, CR_EMIT(e, cast, x), "dtype", cr_dtype_name(dtype));
}

cr_value *cr_emit_filled(cr_expansion *e, cr_value *like, double number)
{
    return CR_EMIT(e, full_like, like, cr_value_new_real(e->graph, number));
}

cr_value *cr_emit_transpose(cr_expansion *e, cr_value *x, cr_perm perm)
{
    return cr_with_ints(e, CR_EMIT(e, transpose, x), "perm", perm.from, perm.rank);
}

cr_value *cr_emit_flatten(cr_expansion *e, cr_value *x, int64_t start_axis, int64_t stop_axis)
{
    return cr_with_int(e, cr_with_int(e, CR_EMIT(e, flatten, x), "start_axis", start_axis), "stop_axis", stop_axis);
}

cr_value *cr_emit_item(cr_expansion *e, cr_value *x, int64_t axis, int64_t index)
{
    cr_value *item = CR_EMIT(e, slice, x, CR_INTS(e, index), CR_INTS(e, index + 1));
    return cr_with_int(e, cr_with_int(e, item, "axes", axis), "decrease_axis", axis);
}

cr_value *cr_emit_reduction(cr_expansion *e, const cr_op *op, cr_value *x, cr_value *axes, bool keepdim)
{
    return cr_with_int(e, cr_emit(e, op, (cr_value *const[]){x, axes}, 2), "keepdim", keepdim);
}

/* ---- Declaring what was emitted ----
 *
 * The passes go by declared types and shapes. An emitted node's shape rule is tried twice, with two different sizes for
 * the inputs' free dimensions, and a dimension on which the trials agree is fixed. */

enum { MOST_TRIED_PORTS = 4 };

static bool try_shape_rule(const cr_node *node, int64_t free_size, cr_owned outputs[MOST_TRIED_PORTS])
{
    cr_tensor inputs[MOST_TRIED_PORTS] = {0};
    const cr_tensor *in[MOST_TRIED_PORTS] = {NULL};
    cr_tensor *out[MOST_TRIED_PORTS];
    for (int i = 0; i < node->input_count; i++) {
        const cr_value *input = node->inputs[i];
        if (!input)
            continue;
        if (input->shape.rank < 0 || (cr_node_operand(node, i)->sizes_output && !input->constant))
            return false;
        cr_shape shape = input->shape;
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = shape.dims[axis] < 0 ? free_size : shape.dims[axis];
        if (cr_tensor_describe(&inputs[i], input->dtype, &shape, NULL) != CORACLE_OK)
            return false;
        in[i] = input->constant ? &input->constant->owned.tensor : &inputs[i];
    }
    for (int i = 0; i < node->output_count; i++)
        out[i] = &outputs[i].tensor;
    cr_call call = {
        node, &node->attributes, &(cr_context){0}, in, out, node->input_count, .out_count = node->output_count};
    return cr_call_infer(&call) == CORACLE_OK;
}

static void declare_outputs(const cr_node *node)
{
    cr_owned trials[2][MOST_TRIED_PORTS] = {0};
    if (node->outputs[0]->shape.rank >= 0 || !node->op->infer ||
        CR_MAX(node->input_count, node->output_count) > MOST_TRIED_PORTS || !try_shape_rule(node, 60, trials[0]) ||
        !try_shape_rule(node, 180, trials[1]))
        return;
    for (int i = 0; i < node->output_count; i++) {
        const cr_tensor *first = &trials[0][i].tensor, *second = &trials[1][i].tensor;
        cr_value *output = node->outputs[i];
        output->dtype = first->dtype;
        if (first->shape.rank != second->shape.rank)
            continue;
        output->shape = first->shape;
        for (int axis = 0; axis < first->shape.rank; axis++)
            if (first->shape.dims[axis] != second->shape.dims[axis])
                output->shape.dims[axis] = -1;
    }
}

cr_status cr_expand(cr_graph *graph, cr_node *node, cr_status (*expand)(cr_expansion *e), cr_error *err)
{
    const cr_node *before = node->previous;
    cr_expansion e = {graph, node, node->inputs, &node->attributes, .err = err};
    CR_TRY(expand(&e));
    for (const cr_node *emitted = before ? before->next : node->parent->first; emitted != node; emitted = emitted->next)
        declare_outputs(emitted);
    if (!e.results[0])
        return CORACLE_OK;
    for (int i = 0; i < node->output_count; i++) {
        assert(i < CR_MOST_RESULTS && e.results[i]);
        cr_value *result = e.results[i], *output = node->outputs[i];
        if (result->shape.rank < 0 && result->producer) {
            result->dtype = result->dtype ? result->dtype : output->dtype;
            result->shape = output->shape;
        }
        cr_node_set_output(CR_EMIT(&e, assign, result)->producer, 0, output);
    }
    cr_node_remove(node);
    return CORACLE_OK;
}
