/* Folds x * factor + term into a layer: batch norm, bias, and arithmetic with constants. Before any activation or
 * residual, it changes the weights and the bias. After one, it is the epilogue's scale and shift. All in double. */
#include "passes/fuse.h"

typedef struct {
    double factor, term;
} affine;

static double *filled(cr_pass *pass, int64_t count, double number)
{
    double *numbers = CR_NEW(&pass->graph->arena, double, count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = number;
    return numbers;
}

static void follow_channel_by(cr_pass *pass, cr_layer *layer, int64_t c, affine next)
{
    const bool late = layer->activation.kind != CR_IDENTITY || layer->residual.source;
    double **factors = late ? &layer->scale : &layer->filter_scale;
    double **terms = late ? &layer->shift : &layer->bias;
    if (!*factors && (late || next.factor != 1)) /* layers that only add a bias can share their packed weights */
        *factors = filled(pass, layer->channels, 1);
    if (!*terms)
        *terms = filled(pass, layer->channels, 0);
    if (*factors)
        (*factors)[c] *= next.factor;
    (*terms)[c] = (*terms)[c] * next.factor + next.term;
}

/* Nothing can follow a residual that is added last. */
static cr_layer *layer_for_affine(const cr_node *node, const cr_value *value)
{
    cr_layer *layer = cr_open_layer(node, value);
    return layer && !layer->residual.last ? layer : NULL;
}

/* False unless the input is absent, or a constant with a number for each channel. */
static bool read_channel_vector(cr_pass *pass, cr_value *input, int64_t channels, const cr_tensor **vector)
{
    *vector = cr_elements(pass, input);
    return !input || (*vector && (*vector)->count == channels);
}

/* With no layer to fold into, it becomes a scaling layer, which can take in what follows. */
void cr_fuse_batch_norm(cr_pass *pass, cr_node *node)
{
    cr_value *x = node->inputs[0];
    cr_layer *producer = layer_for_affine(node, x);
    cr_layer alone = cr_layer_new(CR_LAYER_SCALE, cr_declared_channels(x), cr_declared_channels(x));
    cr_layer *layer = producer ? producer : &alone;
    const bool channels_last = cr_channels_last(&node->attributes) || x->shape.rank == 2;
    if (!channels_last || layer->channels <= 0 || cr_measures_batch(&node->attributes))
        return;
    const cr_tensor *mean, *variance, *scale, *bias;
    if (!read_channel_vector(pass, node->inputs[1], layer->channels, &mean) ||
        !read_channel_vector(pass, node->inputs[2], layer->channels, &variance) ||
        !read_channel_vector(pass, node->inputs[3], layer->channels, &scale) ||
        !read_channel_vector(pass, node->inputs[4], layer->channels, &bias))
        return;
    const double epsilon = cr_attributes_real(&node->attributes, "epsilon", 1e-5);
    for (int64_t c = 0; c < layer->channels; c++) {
        const double deviation = variance ? sqrt(cr_get_real(variance, c) + epsilon) : 1;
        const double factor = (scale ? cr_get_real(scale, c) : 1) / deviation;
        const double term = (bias ? cr_get_real(bias, c) : 0) - (mean ? cr_get_real(mean, c) : 0) * factor;
        follow_channel_by(pass, layer, c, (affine){factor, term});
    }
    if (producer)
        cr_absorb_into_producer(node, x);
    else
        cr_become_layer(pass, node, alone, x);
}

static affine as_affine(const cr_node *node, int side, double constant)
{
    if (cr_is(node, &cr_op_add))
        return (affine){1, constant};
    if (cr_is(node, &cr_op_subtract))
        return side == 0 ? (affine){1, -constant} : (affine){-1, constant};
    return (affine){cr_is(node, &cr_op_divide) ? 1 / constant : constant, 0};
}

/* The constant is one number, or one for each channel. */
bool cr_fuse_constant(cr_pass *pass, cr_node *node, int side)
{
    cr_value *x = node->inputs[side], *constant = node->inputs[1 - side];
    cr_layer *layer = layer_for_affine(node, x);
    const bool divides = cr_is(node, &cr_op_divide);
    if (!layer || !constant->constant || constant->dtype != CORACLE_FLOAT32 || (divides && side == 1) ||
        constant->shape.rank > CR_MAX(x->shape.rank, 1))
        return false;
    const cr_tensor *numbers = &constant->constant->owned.tensor;
    const bool per_channel = numbers->count == layer->channels && cr_last_dim(numbers) == layer->channels;
    if ((numbers->count != 1 && !per_channel) || !cr_elements(pass, constant))
        return false;
    for (int64_t i = 0; i < numbers->count; i++) /* infinite weights would turn zeros into NaN */
        if (!isfinite(cr_get_real(numbers, i)) || (divides && cr_get_real(numbers, i) == 0))
            return false;
    for (int64_t c = 0; c < layer->channels; c++)
        follow_channel_by(pass, layer, c, as_affine(node, side, cr_get_real(numbers, per_channel ? c : 0)));
    cr_absorb_into_producer(node, x);
    return true;
}

void cr_fuse_activation(cr_pass *pass, cr_node *node, cr_activation activation)
{
    cr_layer *layer = layer_for_affine(node, node->inputs[0]);
    if (!layer)
        return;
    if (activation.kind == CR_LINEAR && isfinite(activation.a)) {
        for (int64_t c = 0; c < layer->channels; c++)
            follow_channel_by(pass, layer, c, (affine){activation.a, activation.b});
    } else if (layer->activation.kind == CR_IDENTITY && !layer->scale) {
        layer->activation = activation;
    } else {
        return;
    }
    cr_absorb_into_producer(node, node->inputs[0]);
}
