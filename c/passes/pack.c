/* Packs the weights of all layers into one block, in the order in which a run reads them. */
#include "backends/cpu/packing.h"
#include "base/system.h"
#include "fused/top_class.h"
#include "passes/rewrite.h"

typedef struct {
    cr_layer *layer;
    const cr_layer *twin;          /* an earlier layer with the same packed weights */
    int64_t arrays_at, weights_at; /* bytes into the block */
} listed_layer;

typedef struct {
    cr_pass *pass;
    listed_layer *layers;
    int count;
    const cr_layer **unscaled_user; /* of each filter, by its value's id */
    int64_t bytes;
} layer_list;

static bool packs_alike(const cr_layer *a, const cr_layer *b)
{
    return a->packed.algorithm == b->packed.algorithm && a->packed.winograd.tile == b->packed.winograd.tile &&
           a->matrix == b->matrix && a->planar == b->planar && a->groups == b->groups &&
           a->packed.gemm == b->packed.gemm;
}

static int64_t take_bytes(layer_list *list, int64_t bytes)
{
    const int64_t start = list->bytes;
    list->bytes = cr_size_add(start, cr_round_up(bytes, CR_ALIGNMENT));
    return start;
}

static void list_layer(layer_list *list, cr_layer *layer)
{
    listed_layer entry = {layer, .arrays_at = take_bytes(list, cr_plan_packing(layer, list->pass->instruction_set))};
    if (layer->filter && !layer->filter_scale && !layer->filter_step) {
        const cr_layer **earlier = &list->unscaled_user[layer->filter->id];
        if (*earlier && packs_alike(*earlier, layer))
            entry.twin = *earlier;
        *earlier = layer;
    }
    if (!entry.twin)
        entry.weights_at = take_bytes(list, layer->packed.weight_bytes);
    CR_PUSH(&list->pass->graph->arena, list->layers, list->count, entry);
}

static void list_layers(layer_list *list, const cr_block *block)
{
    CR_EACH_NODE(node, block) {
        if (cr_is_one_of(node, CR_OPS(&cr_op_fused_conv, &cr_op_top_class)) && !node->program) {
            const cr_fused_conv *conv = node->fused;
            for (int i = 0; i < conv->count; i++)
                list_layer(list, &conv->layers[i]);
        }
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            list_layers(list, node->blocks[i]);
    }
}

static void release_filter(cr_value *filter)
{
    filter->constant->holders--;
    if (filter->constant->holders == 0 && filter->uses == 0)
        cr_constant_unload(filter->constant);
}

cr_status cr_pack_layers(cr_pass *pass)
{
    cr_graph *graph = pass->graph;
    cr_context *context = pass->context;
    layer_list list = {pass, .unscaled_user = CR_NEW(&graph->arena, const cr_layer *, graph->value_count)};
    list_layers(&list, &graph->main);
    CR_TRY(cr_storage_reserve(&graph->packed_weights, list.bytes, &graph->budget, context->err));
    char *block = graph->packed_weights.data;
    for (int i = 0; i < list.count; i++) {
        const listed_layer *entry = &list.layers[i];
        cr_layer *layer = entry->layer;
        const int64_t end = i + 1 < list.count ? list.layers[i + 1].arrays_at : list.bytes;
        cr_storage_populate(&graph->packed_weights, CR_MIN(cr_round_up(end, CR_HUGE_PAGE), list.bytes), context->team);
        cr_pack_epilogue(layer, (float *)(block + entry->arrays_at));
        if (entry->twin)
            layer->packed.weights = entry->twin->packed.weights;
        else
            CR_TRY(cr_pack_weights(layer, block + entry->weights_at, context));
        if (layer->filter)
            release_filter(layer->filter);
    }
    return CORACLE_OK;
}
