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

static void include_end(cr_loader *loader, cr_node *node)
{
    cr_attributes_set_int(&loader->graph->arena, &node->attributes, "includes_end", 1);
}

static const cr_json_operator json_aliases[] = {
    {"assign_out", .op = &cr_op_assign, .overwrites = 1, .adjust = drop_destination},
    {"share_data", .op = &cr_op_assign},
    {"memcpy", .op = &cr_op_assign, .more.ignores = "dst_place_type"},
    {"print", .op = &cr_op_assign, .more.ignores = "*"},
    {"shadow_feed", .op = &cr_op_assign, .more.ignores = "dst_place_type"},
    {"increment", .op = &cr_op_scale, .more.honours = "value", .adjust = add_value_as_bias},
    {"sync_batch_norm", .op = &cr_op_batch_norm},
    {"embedding_with_scaled_gradient", .op = &cr_op_embedding},
    {"range_v2", .op = &cr_op_arange, .adjust = include_end},
    {"gammaln", .op = &cr_op_lgamma},
    {"rint", .op = &cr_op_round},
    {"mean_all", .op = &cr_op_mean},
    {"fill", .op = &cr_op_full_like},
};

cr_json_operator cr_find_json_operator(const char *name)
{
    for (size_t i = 0; i < CR_COUNT(json_aliases); i++)
        if (cr_equal(json_aliases[i].name, name))
            return json_aliases[i];
    const cr_op *op = cr_op_find(name);
    return (cr_json_operator){.name = name, .op = op && !op->internal ? op : NULL};
}
