/* Moves what follows a layer into it: batch norm and constant arithmetic into the weights or the final scale and shift,
 * activations, residual sums with their nearest upsampling, and the two ends of squeeze-and-excite. */
#include "ops/math/elementwise.h"
#include "passes/lower.h"

/* The layer that computes `value` for `reader` alone, and so may change. */
static cr_layer *open_layer(const cr_node *reader, const cr_value *value)
{
    const cr_node *producer = cr_sole_producer(reader, value, &cr_op_layers);
    return producer && producer->output_count == 1 ? ((cr_fused_conv *)producer->fused)->layers : NULL;
}

/* The producer of `value` now does the work of `node` too, and takes its place. */
static void absorb(cr_node *node, const cr_value *value)
{
    cr_node *producer = value->producer;
    cr_node_set_output(producer, 0, node->outputs[0]);
    cr_node_remove(producer);
    cr_block_insert(node->parent, producer, node);
    for (int i = 0; i < node->input_count; i++)
        cr_drop_use(node->inputs[i]);
    cr_node_remove(node);
}

static int64_t declared_channels(const cr_value *value)
{
    if (cr_is(value->producer, &cr_op_layers))
        return ((const cr_fused_conv *)value->producer->fused)->layers->channels;
    int64_t channels =
        value->shape.rank > 0 && value->dtype == CORACLE_FLOAT32 ? value->shape.dims[value->shape.rank - 1] : -1;
    return channels < 1 << 20 ? channels : -1;
}

static double *filled(cr_pass *pass, int64_t count, double number)
{
    double *numbers = CR_NEW(&pass->graph->arena, double, count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = number;
    return numbers;
}

/* Follows channel c of the layer by x * factor + term. Before any activation that changes the weights. */
static void apply_affine(cr_pass *pass, cr_layer *layer, int64_t c, double factor, double term)
{
    bool late = layer->activation.kind != CR_IDENTITY || layer->residual.source;
    double **factors = late ? &layer->scale : &layer->filter_scale, **terms = late ? &layer->shift : &layer->bias;
    if (!*factors && (late || factor != 1))
        *factors = filled(pass, layer->channels, 1);
    if (!*terms)
        *terms = filled(pass, layer->channels, 0);
    if (*factors)
        (*factors)[c] *= factor;
    (*terms)[c] = (*terms)[c] * factor + term;
}

static cr_layer *layer_for_affine(const cr_node *node, const cr_value *value)
{
    cr_layer *layer = open_layer(node, value);
    return layer && !layer->residual.last ? layer : NULL;
}

static void fuse_batch_norm(cr_pass *pass, cr_node *node)
{
    cr_value *x = node->inputs[0];
    cr_layer *open = layer_for_affine(node, x),
             alone = cr_layer_new(CR_LAYER_SCALE, declared_channels(x), declared_channels(x));
    cr_layer *layer = open ? open : &alone;
    const cr_tensor *parts[5] = {NULL}; /* mean, variance, scale and bias, from 1 */
    if ((!cr_channels_last(&node->attributes) && x->shape.rank != 2) || layer->channels <= 0 ||
        cr_measures_batch(&node->attributes))
        return;
    for (int i = 1; i < 5; i++)
        if (node->inputs[i] && (!(parts[i] = cr_elements(pass, node->inputs[i])) || parts[i]->count != layer->channels))
            return;
    double epsilon = cr_attributes_real(&node->attributes, "epsilon", 1e-5);
    for (int64_t c = 0; c < layer->channels; c++) {
        double factor =
            (parts[3] ? cr_get_real(parts[3], c) : 1) / (parts[2] ? sqrt(cr_get_real(parts[2], c) + epsilon) : 1);
        apply_affine(pass, layer, c, factor,
                     (parts[4] ? cr_get_real(parts[4], c) : 0) - (parts[1] ? cr_get_real(parts[1], c) : 0) * factor);
    }
    if (open)
        absorb(node, x);
    else
        cr_become_layer(pass, node, alone, x);
}

/* x op constant, where the constant is one number or one for each channel. */
static bool fuse_constant(cr_pass *pass, cr_node *node, int side)
{
    cr_value *x = node->inputs[side], *constant = node->inputs[!side];
    cr_layer *layer = layer_for_affine(node, x);
    if (!layer || !constant->constant || constant->dtype != CORACLE_FLOAT32 || (side && cr_is(node, &cr_op_divide)) ||
        constant->shape.rank > CR_MAX(x->shape.rank, 1))
        return false;
    const cr_tensor *numbers = &constant->constant->owned.tensor;
    if (numbers->count != cr_last_dim(numbers) || (numbers->count != 1 && numbers->count != layer->channels) ||
        !cr_elements(pass, constant))
        return false;
    for (int64_t i = 0; i < numbers->count; i++) /* infinite weights would turn zeros into NaN */
        if (!isfinite(cr_get_real(numbers, i)) || (cr_is(node, &cr_op_divide) && cr_get_real(numbers, i) == 0))
            return false;
    const bool adds = cr_is(node, &cr_op_add), subtracts = cr_is(node, &cr_op_subtract),
               divides = cr_is(node, &cr_op_divide);
    for (int64_t c = 0; c < layer->channels; c++) {
        double number = cr_get_real(numbers, numbers->count > 1 ? c : 0);
        if (adds || subtracts)
            apply_affine(pass, layer, c, subtracts && side ? -1 : 1, subtracts && !side ? -number : number);
        else
            apply_affine(pass, layer, c, divides ? 1 / number : number, 0);
    }
    absorb(node, x);
    return true;
}

static void fuse_activation(cr_pass *pass, cr_node *node, cr_activation activation)
{
    cr_layer *layer = layer_for_affine(node, node->inputs[0]);
    if (layer && activation.kind == CR_LINEAR && isfinite(activation.a)) {
        for (int64_t c = 0; c < layer->channels; c++)
            apply_affine(pass, layer, c, activation.a, activation.b);
    } else if (layer && layer->activation.kind == CR_IDENTITY && !layer->scale) {
        layer->activation = activation;
    } else {
        return;
    }
    absorb(node, node->inputs[0]);
}

/* Whether the node repeats each pixel by powers of two, and by which. */
static bool repeats_pixels(cr_pass *pass, const cr_node *node, int shift[2])
{
    if (!cr_is(node, &cr_op_nearest_interp) || !cr_channels_last(&node->attributes) || node->inputs[1] ||
        node->inputs[2] || cr_attributes_int(&node->attributes, "align_corners", 1))
        return false;
    const cr_tensor *scale = cr_elements(pass, node->inputs[node->input_count - 1]);
    if (!scale || scale->count == 0)
        return false;
    for (int i = 0; i < 2; i++) {
        if (frexp(cr_get_real(scale, CR_MIN(i, scale->count - 1)), &shift[i]) != 0.5 || --shift[i] < 0 || shift[i] > 8)
            return false;
    }
    return true;
}

/* Whether a layer that makes `x` can take in `other`. It is slow where `x` is the smaller, so that must not be
 * declared. */
static bool adds_onto(const cr_value *x, const cr_value *other)
{
    int rank = x->shape.rank;
    if (rank < 2 || rank > 4 || other->shape.rank != rank || other->dtype != CORACLE_FLOAT32 ||
        declared_channels(x) <= 0 || declared_channels(x) != declared_channels(other))
        return false;
    for (int i = 0; i < rank - 1; i++)
        if (x->shape.dims[i] == 1 && other->shape.dims[i] != 1)
            return false;
    return true;
}

/* Whether the value is a single pixel whatever the size of the input, having come from global pooling. */
static bool is_pooled(const cr_value *value)
{
    for (int steps = 0; steps < 16 && value->producer; steps++) {
        const cr_node *node = value->producer;
        if (cr_is(node, &cr_op_pool2d))
            return cr_attributes_int(&node->attributes, "global_pooling", 0) ||
                   cr_attributes_int(&node->attributes, "adaptive", 0);
        if (cr_is(node, &cr_op_layers) && node->outputs[0] != value)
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
    cr_residual residual = {CR_RESIDUAL_INPUT, node->input_count,
                            .last = layer->activation.kind != CR_IDENTITY || layer->scale};
    if (added->uses == 1 && repeats_pixels(pass, added->producer, residual.shift))
        added = added->producer->inputs[0];
    else
        residual.shift[0] = residual.shift[1] = 0;
    layer->residual = residual;
    cr_node_add_input(pass->graph, node, added);
}

static bool fuse_residual(cr_pass *pass, cr_node *node, int side)
{
    cr_value *x = node->inputs[side], *added = node->inputs[!side];
    cr_layer *layer = open_layer(node, x);
    if (!layer || layer->transposed || layer->residual.source || !adds_onto(x, added))
        return false;
    if (layer->gate && x->producer->inputs[0] == added && !layer->bias && layer->activation.kind == CR_IDENTITY)
        layer->gate_bias += 1; /* x * gate + x */
    else
        attach_residual(pass, x->producer, layer, added);
    absorb(node, x);
    return true;
}

static bool fuse_upsampled_sum(cr_pass *pass, cr_node *node, int side)
{
    cr_value *x = node->inputs[side], *added = node->inputs[!side];
    int shift[2];
    if (added->uses != 1 || !repeats_pixels(pass, added->producer, shift) || !adds_onto(x, added))
        return false;
    added->uses++; /* for as long as the node has let go of it */
    cr_layer *layer =
        cr_become_layer(pass, node, cr_layer_new(CR_LAYER_SCALE, declared_channels(x), declared_channels(x)), x);
    attach_residual(pass, node, layer, added);
    return true;
}

static bool fuse_gate(cr_pass *pass, cr_node *node, int side)
{
    cr_value *x = node->inputs[side], *gate = node->inputs[!side];
    if (!is_gate(gate) || !adds_onto(x, gate))
        return false;
    cr_become_layer(pass, node, cr_layer_new(CR_LAYER_SCALE, declared_channels(x), declared_channels(x)), x)->gate = 1;
    cr_node_add_input(pass->graph, node, gate);
    return true;
}

/* The producer sums its bands while they are in cache. */
static void fuse_mean(cr_pass *pass, cr_node *node)
{
    const cr_attributes *attributes = &node->attributes;
    const cr_tensor *size = cr_elements(pass, node->inputs[1]);
    cr_node *producer = node->inputs[0]->producer;
    bool to_one_pixel = cr_attributes_int(attributes, "adaptive", 0) && size && size->count == 2 &&
                        cr_get_int(size, 0) == 1 && cr_get_int(size, 1) == 1;
    if (!(to_one_pixel || cr_attributes_int(attributes, "global_pooling", 0)) || !cr_channels_last(attributes) ||
        !cr_equal(cr_attributes_text(attributes, "pooling_type", ""), "avg") || !cr_is(producer, &cr_op_layers) ||
        producer->output_count > 1 || producer->parent != node->parent ||
        ((cr_fused_conv *)producer->fused)->layers->transposed || node->inputs[0]->shape.rank != 4)
        return;
    cr_node_add_output(pass->graph, producer, node->outputs[0]);
    cr_drop_use(node->inputs[0]);
    cr_node_remove(node);
}

void cr_fuse(cr_pass *pass, cr_node *node)
{
    cr_activation activation;
    if (cr_is(node, &cr_op_batch_norm)) {
        fuse_batch_norm(pass, node);
    } else if (cr_node_activation(node, &activation)) {
        fuse_activation(pass, node, activation);
    } else if (cr_is(node, &cr_op_pool2d)) {
        fuse_mean(pass, node);
    } else if (cr_is(node, &cr_op_add) || cr_is(node, &cr_op_subtract) || cr_is(node, &cr_op_multiply) ||
               cr_is(node, &cr_op_divide)) {
        if (fuse_constant(pass, node, 0) || fuse_constant(pass, node, 1))
            return;
        if (cr_is(node, &cr_op_multiply))
            (void)(fuse_gate(pass, node, 0) || fuse_gate(pass, node, 1));
        else if (cr_is(node, &cr_op_add))
            (void)(fuse_residual(pass, node, 0) || fuse_residual(pass, node, 1) || fuse_upsampled_sum(pass, node, 1) ||
                   fuse_upsampled_sum(pass, node, 0));
    }
}
