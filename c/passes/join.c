/* Joins a fused convolution to the one that feeds it, if it needs no neighbours of a pixel and is the only reader. */
#include "fused/fused_conv.h"
#include "passes/rewrite.h"

/* Every band goes through all the weights of a fused convolution, and threads can only share it out by pixels. Past the
 * size of L2 that costs more than keeping the maps between the layers saves. */
enum { MOST_JOINED_WEIGHTS = 128 << 10 };

static int64_t count_weights(const cr_fused_conv *conv)
{
    int64_t count = 0;
    for (int i = 0; i < conv->count; i++)
        if (conv->layers[i].filter)
            count += conv->layers[i].filter->constant->owned.tensor.count;
    return count;
}

static bool adds_own_input(const cr_node *node, const cr_layer *layer)
{
    return layer->residual.source == CR_RESIDUAL_INPUT && node->inputs[layer->residual.index] == node->inputs[0];
}

/* Whether the node is its input's only reader, and reads it only pixel for pixel. */
static bool is_only_reader(const cr_node *node)
{
    const cr_fused_conv *conv = node->fused;
    int reads = 1;
    for (int i = 0; i < conv->count; i++) {
        const cr_layer *layer = &conv->layers[i];
        if (!adds_own_input(node, layer))
            continue;
        if (layer->residual.shift[0] || layer->residual.shift[1] || layer->channels != conv->layers[0].in_channels)
            return false;
        reads++;
    }
    return node->inputs[0]->uses == reads;
}

static bool can_follow(const cr_layer *last, const cr_layer *next)
{
    if (!cr_layer_is_pointwise(next) || next->in_channels != last->channels)
        return false;
    return !last->transposed || (cr_layer_is_pointwise(last) && next->transposed);
}

static bool can_join(const cr_node *front, const cr_node *back)
{
    if (!cr_is(front, &cr_op_fused_conv) || front->parent != back->parent || front->output_count > 1)
        return false;
    const cr_fused_conv *a = front->fused, *b = back->fused;
    return a->count + b->count <= CR_MAX_LAYERS && count_weights(a) + count_weights(b) <= MOST_JOINED_WEIGHTS &&
           can_follow(&a->layers[a->count - 1], &b->layers[0]) && is_only_reader(back);
}

/* Returns its new position. */
static int move_input(cr_pass *pass, cr_node *to, cr_value *input)
{
    cr_node_add_input(pass->graph, to, input);
    input->uses--;
    return to->input_count - 1;
}

/* One of the back node's layers, as it is after the front node's `front_layers`. */
static cr_layer moved_layer(cr_pass *pass, cr_layer layer, cr_node *front, const cr_node *back, int front_layers)
{
    if (layer.gate)
        layer.gate = move_input(pass, front, back->inputs[layer.gate]);
    if (layer.residual.source == CR_RESIDUAL_LAYER)
        layer.residual.index += front_layers;
    else if (adds_own_input(back, &layer))
        layer.residual = (cr_residual){CR_RESIDUAL_LAYER, front_layers - 1, .last = layer.residual.last};
    else if (layer.residual.source == CR_RESIDUAL_INPUT)
        layer.residual.index = move_input(pass, front, back->inputs[layer.residual.index]);
    return layer;
}

/* The front node takes on the back one's layers, outputs and place. */
static void join(cr_pass *pass, cr_node *front, cr_node *back)
{
    cr_fused_conv *a = front->fused;
    const cr_fused_conv *b = back->fused;
    cr_layer *layers = CR_NEW(&pass->graph->arena, cr_layer, a->count + b->count);
    memcpy(layers, a->layers, (size_t)a->count * sizeof *layers);
    for (int i = 0; i < b->count; i++)
        layers[a->count + i] = moved_layer(pass, b->layers[i], front, back, a->count);
    *a = (cr_fused_conv){a->count + b->count, layers};
    front->output_count = 0;
    for (int i = 0; i < back->output_count; i++)
        cr_node_add_output(pass->graph, front, back->outputs[i]);
    cr_node_remove(front);
    cr_block_insert(back->parent, front, back);
    cr_node_remove(back);
}

void cr_join_convs(cr_pass *pass, cr_node *node)
{
    while (cr_is(node, &cr_op_fused_conv) && can_join(node->inputs[0]->producer, node)) {
        cr_node *front = node->inputs[0]->producer;
        join(pass, front, node);
        node = front;
    }
}
