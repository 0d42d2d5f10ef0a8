/* Packs the weights of all layers into one block, in the order in which a run reads them. */
#include "backends/cpu/layers.h"
#include "passes/rewrite.h"

typedef struct {
    cr_layer *layer;
    const cr_layer *twin; /* an earlier layer with the same packed weights */
    int64_t weights_at, arrays_at;
} packed_layer;

typedef struct {
    cr_pass *pass;
    packed_layer *layers;
    int count;
    const cr_layer **unscaled_user; /* of each filter, by its value's id */
    int64_t floats;
} packed_list;

static bool packs_alike(const cr_layer *a, const cr_layer *b)
{
    return a->kind == b->kind && a->winograd.tile == b->winograd.tile && a->matrix == b->matrix &&
           a->planar == b->planar && a->groups == b->groups;
}

static void list_layer(packed_list *list, cr_layer *layer)
{
    int64_t arrays = cr_layer_plan_packing(layer, list->pass->context->kernels);
    packed_layer entry = {layer, NULL, cr_size_add(list->floats, arrays), list->floats};
    if (layer->filter && !layer->filter_scale) {
        const cr_layer **earlier = &list->unscaled_user[layer->filter->id];
        entry.twin = *earlier && packs_alike(*earlier, layer) ? *earlier : NULL;
        *earlier = layer;
    }
    list->floats = cr_size_add(entry.weights_at, entry.twin ? 0 : cr_round_up(layer->weight_count, CR_MAX_LANES));
    CR_PUSH(&list->pass->graph->arena, list->layers, list->count, entry);
}

static void list_layers(packed_list *list, const cr_block *block)
{
    CR_EACH_NODE(node, block) {
        const cr_fused_conv *chain = cr_is(node, &cr_op_layers) || cr_is(node, &cr_op_top_class) ? node->fused : NULL;
        for (int i = 0; chain && !node->program && i < chain->count; i++)
            list_layer(list, &chain->layers[i]);
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            list_layers(list, node->blocks[i]);
    }
}

cr_status cr_pack_layers(cr_pass *pass)
{
    cr_graph *graph = pass->graph;
    cr_context *context = pass->context;
    packed_list list = {pass, .unscaled_user = CR_NEW(&graph->arena, const cr_layer *, graph->value_count)};
    list_layers(&list, &graph->main);
    CR_TRY(cr_storage_reserve(&graph->packed_weights, cr_size_mul(list.floats, sizeof(float)), &graph->budget,
                              context->err));
    float *memory = graph->packed_weights.data;
    for (const packed_layer *entry = list.layers; list.count-- > 0; entry++) {
        cr_layer *layer = entry->layer;
        cr_layer_pack_epilogue(layer, memory + entry->arrays_at);
        if (entry->twin)
            layer->weights = entry->twin->weights;
        else
            CR_TRY(cr_layer_pack_weights(layer, context->kernels, memory + entry->weights_at, &context->scratch,
                                         context->err));
        if (layer->filter && --layer->filter->constant->holders == 0 && layer->filter->uses == 0)
            cr_constant_unload(layer->filter->constant);
    }
    return CORACLE_OK;
}
