/* Joins a chain of layers to the one that feeds it, if it needs no neighbours of a pixel and is the only reader. */
#include "backends/cpu/layers.h"
#include "passes/rewrite.h"

/* Every band goes through all the weights of a chain, and threads can only share it out by pixels. Past the size of L2
 * that costs more than keeping the maps between the layers saves. */
enum { MOST_CHAIN_WEIGHTS = 128 << 10 };

static int64_t chain_weights(const cr_fused_conv *chain)
{
    int64_t count = 0;
    for (int i = 0; i < chain->count; i++)
        count += chain->layers[i].filter ? chain->layers[i].filter->constant->owned.tensor.count : 0;
    return count;
}

static bool can_join(const cr_node *front, const cr_node *back)
{
    const cr_fused_conv *a = front->fused, *b = back->fused;
    const cr_layer *last = &a->layers[a->count - 1];
    const cr_value *between = back->inputs[0];
    if (front->parent != back->parent || front->output_count > 1 || a->count + b->count > CR_MAX_LAYERS ||
        chain_weights(a) + chain_weights(b) > MOST_CHAIN_WEIGHTS || !cr_layer_is_pointwise(b->layers) ||
        b->layers->in_channels != last->channels)
        return false;
    if (last->transposed && !(cr_layer_is_pointwise(last) && b->layers->transposed))
        return false;
    int reads = 1;
    for (int i = 0; i < b->count; i++) {
        const cr_residual *r = &b->layers[i].residual;
        if (r->source == CR_RESIDUAL_INPUT && back->inputs[r->index] == between) {
            if (r->shift[0] || r->shift[1] || b->layers[i].channels != last->channels)
                return false;
            reads++;
        }
    }
    return between->uses == reads;
}

static int move_input(cr_pass *pass, cr_node *to, cr_value *input)
{
    cr_node_add_input(pass->graph, to, input);
    input->uses--;
    return to->input_count - 1;
}

/* The front node takes on the back one's layers, outputs and place. */
static void join(cr_pass *pass, cr_node *front, cr_node *back)
{
    cr_fused_conv *a = front->fused;
    const cr_fused_conv *b = back->fused;
    cr_layer *layers = CR_NEW(&pass->graph->arena, cr_layer, a->count + b->count);
    memcpy(layers, a->layers, (size_t)a->count * sizeof *layers);
    for (int i = 0; i < b->count; i++) {
        cr_layer *layer = &layers[a->count + i];
        *layer = b->layers[i];
        cr_residual *r = &layer->residual;
        if (layer->gate)
            layer->gate = move_input(pass, front, back->inputs[layer->gate]);
        if (r->source == CR_RESIDUAL_LAYER)
            r->index += a->count;
        else if (r->source && back->inputs[r->index] == back->inputs[0])
            *r = (cr_residual){CR_RESIDUAL_LAYER, a->count - 1, .last = r->last};
        else if (r->source)
            r->index = move_input(pass, front, back->inputs[r->index]);
    }
    *a = (cr_fused_conv){a->count + b->count, layers};
    front->output_count = 0;
    for (int i = 0; i < back->output_count; i++)
        cr_node_add_output(pass->graph, front, back->outputs[i]);
    cr_node_remove(front);
    cr_block_insert(back->parent, front, back);
    cr_node_remove(back);
}

void cr_chain_layers(cr_pass *pass, cr_node *node)
{
    for (cr_node *front;
         cr_is(node, &cr_op_layers) && cr_is(front = node->inputs[0]->producer, &cr_op_layers) && can_join(front, node);
         node = front)
        join(pass, front, node);
}
