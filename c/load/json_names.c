#include "load/json_names.h"

static void drop_destination(cr_loader *loader, cr_node *node)
{
    (void)loader;
    node->input_count = CR_MIN(node->input_count, 1);
}

static void add_value_as_bias(cr_loader *loader, cr_node *node)
{
    const double value = cr_attributes_real(&node->attributes, "value", 1);
    cr_attributes_set_real(&loader->graph->arena, &node->attributes, "bias", value);
}

static const cr_json_operator json_aliases[] = {
    {"assign_out", .op = &cr_op_assign, .overwrites = 1, .adjust = drop_destination},
    {"share_data", .op = &cr_op_assign},
    {"memcpy", .op = &cr_op_assign},
    {"print", .op = &cr_op_assign},
    {"shadow_feed", .op = &cr_op_assign},
    {"increment", .op = &cr_op_scale, .adjust = add_value_as_bias},
    {"sync_batch_norm", .op = &cr_op_batch_norm},
};

cr_json_operator cr_find_json_operator(const char *name)
{
    for (size_t i = 0; i < CR_COUNT(json_aliases); i++)
        if (cr_equal(json_aliases[i].name, name))
            return json_aliases[i];
    const cr_op *op = cr_op_find(name);
    return (cr_json_operator){.name = name, .op = op && !op->internal ? op : NULL};
}
