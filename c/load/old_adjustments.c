#include "load/old_adjustments.h"

#include "load/finish.h"
#include "load/json.h"

static void set_int(cr_loader *loader, cr_node *node, const char *name, int64_t number)
{
    cr_attributes_set_int(&loader->graph->arena, &node->attributes, name, number);
}

static cr_status require_inputs(cr_loader *loader, const cr_node *node, int count)
{
    for (int i = 0; i < count; i++)
        if (i >= node->input_count || !node->inputs[i])
            return CR_BAD_PROGRAM(loader, "input %d is missing", i);
    return CORACLE_OK;
}

/* `axis` places the operand of lower rank among the other's axes, where NumPy would put it last. */
cr_status cr_align_at_axis(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    CR_TRY(require_inputs(loader, *node, 2));
    cr_value **inputs = (*node)->inputs;
    const int lower = inputs[1]->shape.rank <= inputs[0]->shape.rank ? 1 : 0, rank = inputs[1 - lower]->shape.rank;
    const int64_t axis = cr_attributes_int(&old->attributes, "axis", -1);
    cr_shape shape = inputs[lower]->shape;
    if (axis < 0 || axis >= rank || shape.rank <= 0 || axis + shape.rank >= rank)
        return CORACLE_OK;
    const int added = (int)(rank - axis - shape.rank);
    int64_t at_the_end[CR_MAX_RANK];
    for (int i = 0; i < added; i++) {
        at_the_end[i] = -1;
        cr_shape_insert(&shape, shape.rank, 1);
    }
    cr_value *axes = cr_value_new_ints(loader->graph, at_the_end, added);
    cr_value *aligned = cr_append_node(loader, &cr_op_unsqueeze, inputs[lower], axes)->outputs[0];
    aligned->dtype = inputs[lower]->dtype;
    aligned->shape = shape;
    inputs[lower] = aligned;
    return CORACLE_OK;
}

cr_status cr_scale_by_alpha(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    double alpha = cr_attributes_real(&old->attributes, "alpha", 1);
    if (alpha == 1)
        return CORACLE_OK;
    cr_value *unscaled = cr_node_add_output(loader->graph, *node, NULL);
    CR_TRY(cr_finish_node(loader, *node));
    *node = cr_begin_node(loader, &cr_op_scale);
    cr_node_add_input(loader->graph, *node, unscaled);
    cr_node_add_input(loader->graph, *node, cr_value_new_real(loader->graph, alpha));
    return CORACLE_OK;
}

static cr_value *as_matrix_at(cr_loader *loader, cr_value *operand, int64_t axis, bool merge_rows)
{
    cr_node *flat = cr_append_node(loader, &cr_op_as_matrix, operand, NULL);
    set_int(loader, flat, "axis", axis);
    set_int(loader, flat, "merge", merge_rows);
    return flat->outputs[0];
}

/* `mul` sees each operand as a matrix, whose columns are the axes from x_num_col_dims or y_num_col_dims on. */
cr_status cr_flatten_operands(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    CR_TRY(require_inputs(loader, *node, 2));
    cr_value **inputs = (*node)->inputs;
    const int64_t x_axis = cr_attributes_int(&old->attributes, "x_num_col_dims", 1);
    const int64_t y_axis = cr_attributes_int(&old->attributes, "y_num_col_dims", 1);
    if (y_axis != inputs[1]->shape.rank - 1)
        return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "y_num_col_dims must leave one axis");
    if (x_axis != inputs[0]->shape.rank - 1)
        inputs[0] = as_matrix_at(loader, inputs[0], x_axis, false);
    if (y_axis != 1)
        inputs[1] = as_matrix_at(loader, inputs[1], y_axis, true);
    return CORACLE_OK;
}

/* The matmul of `fc`. Its bias and activation follow as those of oneDNN's layers do. */
cr_status cr_flatten_input(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    CR_TRY(require_inputs(loader, *node, 2));
    const int64_t axis = cr_attributes_int(&old->attributes, "in_num_col_dims", 1);
    if (axis != (*node)->inputs[0]->shape.rank - 1)
        (*node)->inputs[0] = as_matrix_at(loader, (*node)->inputs[0], axis, false);
    return CORACLE_OK;
}

cr_status cr_parse_tolerances(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    for (const cr_attribute *attribute = old->attributes.first; attribute; attribute = attribute->next)
        if (attribute->text && cr_ends_with(attribute->name, "tol"))
            cr_attributes_set_real(&loader->graph->arena, &(*node)->attributes, attribute->name,
                                   cr_parse_real(attribute->text));
    return CORACLE_OK;
}

static cr_status add_slot_as_input(cr_loader *loader, const cr_slot *slot, cr_node *node)
{
    cr_value *value;
    CR_TRY(cr_variable_read(loader, slot->variables[0], &value));
    cr_node_add_input(loader->graph, node, value);
    return CORACLE_OK;
}

cr_status cr_choose_repeats(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const cr_slot *counts = cr_slot_find(old->inputs, "RepeatsTensor");
    if (!counts)
        return CORACLE_OK;
    (*node)->op = &cr_op_repeat_interleave_with_tensor_index;
    return add_slot_as_input(loader, counts, *node);
}

/* The first expand_as repeats along each axis as often as fills the target. */
cr_status cr_tile_to_target(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const cr_slot *slot = cr_slot_find(old->inputs, "target_tensor");
    cr_value *target;
    CR_TRY(require_inputs(loader, *node, 1));
    if (!slot)
        return CR_BAD_PROGRAM(loader, "its operand target_tensor is missing");
    CR_TRY(cr_variable_read(loader, slot->variables[0], &target));
    cr_value *wanted = cr_append_node(loader, &cr_op_shape, target, NULL)->outputs[0];
    cr_value *own = cr_append_node(loader, &cr_op_shape, (*node)->inputs[0], NULL)->outputs[0];
    cr_node_add_input(loader->graph, *node, cr_append_node(loader, &cr_op_divide, wanted, own)->outputs[0]);
    return CORACLE_OK;
}

/* Its lists lie end to end, and the last may be absent. */
cr_status cr_count_levels(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const cr_slot *boxes = cr_slot_find(old->inputs, "MultiLevelRois");
    set_int(loader, *node, "levels", boxes ? boxes->count : 0);
    if (!cr_slot_find(old->inputs, "MultiLevelRoIsNum"))
        (*node)->input_count--;
    return CORACLE_OK;
}

/* The first versions of some operators take their ids as a column. */
cr_status cr_drop_id_column(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    (void)old;
    CR_TRY(require_inputs(loader, *node, 1));
    cr_value *last_axis = cr_value_new_ints(loader->graph, (int64_t[]){-1}, 1);
    (*node)->inputs[0] = cr_append_node(loader, &cr_op_squeeze, (*node)->inputs[0], last_axis)->outputs[0];
    return CORACLE_OK;
}

/* `value` is only a float32; the text beside it has all the digits. */
cr_status cr_prefer_text_value(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const char *text = cr_attributes_text(&old->attributes, "str_value", "");
    if (cr_is_int_text(text))
        set_int(loader, *node, "value", cr_parse_int(text));
    else if (*text)
        cr_attributes_set_real(&loader->graph->arena, &(*node)->attributes, "value", cr_parse_real(text));
    return CORACLE_OK;
}

/* There is an attribute for each type, and one of them has the numbers. */
cr_status cr_gather_values(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    for (cr_attribute *attribute = old->attributes.first; attribute; attribute = attribute->next) {
        if (cr_ends_with(attribute->name, "_values") && attribute->count > 0) {
            cr_attribute *values = cr_attribute_add(&loader->graph->arena, &(*node)->attributes, "values");
            values->count = attribute->count;
            values->ints = attribute->ints;
            values->reals = attribute->reals;
            values->is_real = attribute->is_real;
        }
    }
    return CORACLE_OK;
}

cr_status cr_choose_set_value(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    cr_node *setter = *node;
    if (setter->inputs[1])
        return CORACLE_OK;
    setter->op = &cr_op_set_value; /* which has its values as attributes, and no operand for them */
    setter->input_count--;
    for (int i = 1; i < setter->input_count; i++)
        setter->inputs[i] = setter->inputs[i + 1];
    return cr_gather_values(loader, old, node);
}

cr_status cr_choose_slice(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const cr_slot *out = cr_slot_find(old->outputs, "Out");
    CR_TRY(require_inputs(loader, *node, 1));
    if (out && out->variables[0]->dtype == CR_ARRAY)
        return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "taking several items of a tensor array is not implemented");
    if ((*node)->inputs[0]->dtype == CR_ARRAY) {
        (*node)->op = &cr_op_slice_array_dense;
        (*node)->input_count = 2;
    }
    set_int(loader, *node, "no_scalars", out && out->variables[0]->shape.rank == 1);
    return CORACLE_OK;
}

cr_status cr_choose_triangle(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    (void)loader;
    (*node)->op = cr_attributes_int(&old->attributes, "lower", 0) ? &cr_op_tril : &cr_op_triu;
    return CORACLE_OK;
}

cr_status cr_read_written_array(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const cr_slot *out = cr_slot_find(old->outputs, "Out");
    return out ? cr_variable_read(loader, out->variables[0], &(*node)->inputs[0]) : CORACLE_OK;
}

/* At inference the scales are not measured: the output that would get them is a weight that already has them. */
cr_status cr_read_stored_scales(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const cr_slot *scales = cr_slot_find(old->outputs, "OutScale");
    if (scales && cr_attributes_int(&old->attributes, "is_test", 0))
        cr_node_add_input(loader->graph, *node, scales->variables[0]->value);
    return CORACLE_OK;
}

/* x / sqrt(sum of squares + epsilon) */
cr_status cr_divide_by_length(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    CR_TRY(require_inputs(loader, *node, 1));
    int64_t axis = cr_attributes_int(&old->attributes, "axis", 1);
    cr_value *squares = cr_append_node(loader, &cr_op_square, (*node)->inputs[0], NULL)->outputs[0];
    cr_node *total = cr_append_node(loader, &cr_op_sum, squares, cr_value_new_ints(loader->graph, &axis, 1));
    set_int(loader, total, "keepdim", 1);
    cr_node *padded = cr_append_node(loader, &cr_op_scale, total->outputs[0], NULL);
    cr_attributes_set_real(&loader->graph->arena, &padded->attributes, "bias",
                           cr_attributes_real(&old->attributes, "epsilon", 1e-10));
    cr_node_add_input(loader->graph, *node, cr_append_node(loader, &cr_op_sqrt, padded->outputs[0], NULL)->outputs[0]);
    return CORACLE_OK;
}
