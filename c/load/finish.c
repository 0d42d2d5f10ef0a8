#include "load/finish.h"

#include "load/kernel_binding.h"
#include "load/objections.h"
#include "ops/signal/complex.h"
#include "plugin/custom.h"

static cr_value *append_cast(cr_loader *loader, cr_value *value, cr_dtype dtype)
{
    cr_node *cast = cr_append_node(loader, &cr_op_cast, value, NULL);
    cr_attributes_set_text(&loader->graph->arena, &cast->attributes, "dtype", cr_dtype_name(dtype));
    cast->outputs[0]->dtype = dtype;
    cast->outputs[0]->shape = value->shape;
    return cast->outputs[0];
}

/* An operator that exists only for float32 computes float64 tensors in that, and so do complex numbers. */
static void append_in_float32(cr_loader *loader, cr_node *node)
{
    bool narrowed = false;
    for (int i = 0; i < node->input_count; i++) {
        const cr_dtype dtype = node->inputs[i] ? node->inputs[i]->dtype : CORACLE_UNKNOWN_DTYPE;
        const bool is_too_wide = dtype == CORACLE_FLOAT64 && cr_node_operand(node, i)->type == CR_FLOAT32;
        if (is_too_wide)
            node->inputs[i] = append_cast(loader, node->inputs[i], CORACLE_FLOAT32);
        narrowed |= is_too_wide || dtype == CR_COMPLEX;
    }
    cr_block_insert(loader->block, node, NULL);
    for (int i = 0; narrowed && i < node->output_count; i++) {
        cr_value *wide = node->outputs[i];
        if (wide->dtype == CORACLE_FLOAT64) {
            cr_node_set_output(node, i, cr_value_new(loader->graph));
            cr_node_set_output(append_cast(loader, node->outputs[i], CORACLE_FLOAT64)->producer, 0, wide);
        }
    }
}

static bool has_unfit_complex_input(const cr_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        const cr_value *input = node->inputs[i];
        if (input && input->dtype == CR_COMPLEX && cr_wanted_type(cr_node_operand(node, i)->type, CR_COMPLEX))
            return true;
    }
    return false;
}

cr_status cr_finish_node_despite(cr_loader *loader, cr_node *node, const char *objection)
{
    const cr_status status = cr_node_bind(loader->graph, node, loader->err);
    if (status != CORACLE_OK && objection) /* which is the likelier cause */
        cr_refuse_operator(loader, objection);
    CR_TRY(status);
    if (node->op->for_volumes && node->inputs[0]->shape.rank == 5)
        node->op = node->op->for_volumes;
    cr_replace_builtin(loader, node);
    append_in_float32(loader, node);
    if (cr_is(node, &cr_op_custom))
        return CORACLE_OK;
    cr_status (*const expand)(cr_expansion *) = has_unfit_complex_input(node) ? cr_expand_complex : node->op->expand;
    cr_error refusal;
    objection = objection ? objection : cr_object_to_types(loader, node);
    if (objection)
        cr_refuse_operator(loader, objection);
    else if (expand && cr_expand(loader->graph, node, expand, &refusal) != CORACLE_OK)
        cr_refuse_operator(loader, refusal.message);
    return CORACLE_OK;
}

cr_status cr_finish_node(cr_loader *loader, cr_node *node)
{
    return cr_finish_node_despite(loader, node, NULL);
}
