/* Fuses a layer with other maps: residual sums with their nearest upsampling, and the two ends of squeeze-and-excite.
 */
#include "passes/fuse.h"

/* Whether the node repeats each pixel by powers of two, and if so their exponents. */
static bool repeats_pixels(cr_pass *pass, const cr_node *node, int shift[2])
{
    enum { LARGEST_SHIFT = 8 };
    if (!cr_is(node, &cr_op_nearest_interp) || !cr_channels_last(&node->attributes) ||
        cr_attributes_int(&node->attributes, "align_corners", 1))
        return false;
    const bool size_is_given = node->inputs[1] || node->inputs[2];
    const cr_tensor *scale = size_is_given ? NULL : cr_elements(pass, node->inputs[node->input_count - 1]);
    if (!scale || scale->count == 0)
        return false;
    for (int i = 0; i < 2; i++) {
        int exponent;
        const bool power_of_two = frexp(cr_get_real(scale, CR_MIN(i, scale->count - 1)), &exponent) == 0.5;
        shift[i] = exponent - 1;
        if (!power_of_two || shift[i] < 0 || shift[i] > LARGEST_SHIFT)
            return false;
    }
    return true;
}

/* Whether a layer that makes `x` can take in `other`. It is slow where `x` is the smaller, so that must not be
 * declared. */
static bool broadcasts_onto(const cr_value *x, const cr_value *other)
{
    const int rank = x->shape.rank;
    if (rank < 2 || rank > 4 || other->shape.rank != rank || other->dtype != CORACLE_FLOAT32 ||
        cr_declared_channels(x) <= 0 || cr_declared_channels(x) != cr_declared_channels(other))
        return false;
    for (int i = 0; i < rank - 1; i++)
        if (x->shape.dims[i] == 1 && other->shape.dims[i] != 1)
            return false;
    return true;
}

/* Whether the value is a single pixel whatever the size of the input, having come from global pooling. */
static bool is_pooled(const cr_value *value)
{
    enum { FARTHEST_POOLING = 16 };
    for (int distance = 0; distance < FARTHEST_POOLING && value->producer; distance++) {
        const cr_node *node = value->producer;
        if (cr_is(node, &cr_op_pool2d))
            return cr_attributes_int(&node->attributes, "global_pooling", 0) ||
                   cr_attributes_int(&node->attributes, "adaptive", 0);
        if (cr_is(node, &cr_op_fused_conv) && node->outputs[0] != value)
            return true;
        if (node->input_count == 0 || !node->inputs[0])
            break;
        value = node->inputs[0];
    }
    return false;
}

static bool is_gate(const cr_value *value)
{
    return value->shape.rank == 4 && value->shape.dims[1] == 1 && value->shape.dims[2] == 1 && is_pooled(value);
}

static void attach_residual(cr_pass *pass, cr_node *node, cr_layer *layer, cr_value *added)
{
    layer->residual = (cr_residual){CR_RESIDUAL_INPUT, node->input_count,
                                    .last = layer->activation.kind != CR_IDENTITY || layer->scale};
    int shift[2];
    if (added->uses == 1 && repeats_pixels(pass, added->producer, shift)) {
        memcpy(layer->residual.shift, shift, sizeof shift);
        added = added->producer->inputs[0];
    }
    cr_node_add_input(pass->graph, node, added);
}

static cr_layer *become_scaling(cr_pass *pass, cr_node *node, cr_value *x)
{
    const int64_t channels = cr_declared_channels(x);
    return cr_become_layer(pass, node, cr_layer_new(CR_LAYER_SCALE, channels, channels), x);
}

bool cr_fuse_residual(cr_pass *pass, cr_node *node, int side)
{
    cr_value *x = node->inputs[side], *added = node->inputs[1 - side];
    cr_layer *layer = cr_open_layer(node, x);
    if (!layer || layer->transposed || layer->residual.source || !broadcasts_onto(x, added))
        return false;
    if (layer->gate && x->producer->inputs[0] == added && !layer->bias && layer->activation.kind == CR_IDENTITY)
        layer->gate_bias += 1; /* x * gate + x */
    else
        attach_residual(pass, x->producer, layer, added);
    cr_absorb_into_producer(node, x);
    return true;
}

/* With no layer to add to, a scaling layer still saves making the upsampled map. */
bool cr_fuse_upsampled_sum(cr_pass *pass, cr_node *node, int side)
{
    cr_value *x = node->inputs[side], *added = node->inputs[1 - side];
    int shift[2];
    if (added->uses != 1 || !repeats_pixels(pass, added->producer, shift) || !broadcasts_onto(x, added))
        return false;
    added->uses++; /* for as long as the node has let go of it */
    attach_residual(pass, node, become_scaling(pass, node, x), added);
    return true;
}

bool cr_fuse_gate(cr_pass *pass, cr_node *node, int side)
{
    cr_value *x = node->inputs[side], *gate = node->inputs[1 - side];
    if (!is_gate(gate) || !broadcasts_onto(x, gate))
        return false;
    cr_layer *layer = become_scaling(pass, node, x);
    layer->gate = node->input_count;
    cr_node_add_input(pass->graph, node, gate);
    return true;
}

static bool is_global_mean(cr_pass *pass, const cr_node *pooling)
{
    const cr_attributes *attributes = &pooling->attributes;
    const cr_tensor *size = cr_elements(pass, pooling->inputs[1]);
    const bool to_one_pixel = cr_attributes_int(attributes, "adaptive", 0) && size && size->count == 2 &&
                              cr_get_int(size, 0) == 1 && cr_get_int(size, 1) == 1;
    return (to_one_pixel || cr_attributes_int(attributes, "global_pooling", 0)) && cr_channels_last(attributes) &&
           cr_equal(cr_attributes_text(attributes, "pooling_type", ""), "avg") && pooling->inputs[0]->shape.rank == 4;
}

/* Whether the layer is an affine map of each pixel, to more channels. */
static bool widens_linearly(const cr_layer *layer)
{
    return layer->kind == CR_LAYER_DENSE && cr_layer_is_pointwise(layer) && !layer->transposed &&
           layer->activation.kind == CR_IDENTITY && !layer->residual.source && layer->channels > layer->in_channels;
}

static double *copy_of(cr_pass *pass, const double *numbers, int64_t count)
{
    return numbers ? memcpy(CR_NEW(&pass->graph->arena, double, count), numbers, (size_t)count * sizeof *numbers)
                   : NULL;
}

/* Such a layer's mean is that layer applied to its input's mean. So a gate can be known before the wide map is made,
 * and then that map need never exist whole. Returns the pooling of the input. */
static cr_node *pool_before_layer(cr_pass *pass, cr_node *pooling, const cr_node *producer)
{
    cr_node *narrow = cr_node_new(pass->graph, pooling->op, pooling);
    narrow->attributes = pooling->attributes;
    cr_node_add_input(pass->graph, narrow, producer->inputs[0]);
    cr_node_add_input(pass->graph, narrow, pooling->inputs[1]);
    cr_value *mean = cr_node_add_output(pass->graph, narrow, NULL);
    cr_block_insert(pooling->parent, narrow, pooling);

    cr_layer layer = *((const cr_fused_conv *)producer->fused)->layers;
    mean->dtype = CORACLE_FLOAT32;
    mean->shape = CR_SHAPE(-1, 1, 1, layer.in_channels);
    layer.filter_scale = copy_of(pass, layer.filter_scale, layer.channels);
    layer.bias = copy_of(pass, layer.bias, layer.channels);
    cr_become_layer(pass, pooling, layer, mean);
    return narrow;
}

static const cr_layer *layer_that_can_sum(const cr_node *pooling)
{
    const cr_node *producer = pooling->inputs[0]->producer;
    if (!cr_is(producer, &cr_op_fused_conv) || producer->output_count > 1 || producer->parent != pooling->parent)
        return NULL;
    const cr_layer *layer = ((const cr_fused_conv *)producer->fused)->layers;
    return layer->transposed ? NULL : layer;
}

/* The producer sums its bands while they are in cache. */
void cr_fuse_mean(cr_pass *pass, cr_node *node)
{
    if (!is_global_mean(pass, node) || !layer_that_can_sum(node))
        return;
    if (widens_linearly(layer_that_can_sum(node)))
        node = pool_before_layer(pass, node, node->inputs[0]->producer);
    if (!layer_that_can_sum(node))
        return;
    cr_node_add_output(pass->graph, node->inputs[0]->producer, node->outputs[0]);
    cr_drop_use(node->inputs[0]);
    cr_node_remove(node);
}
