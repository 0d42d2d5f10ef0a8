/* Makes layers of the convolutions and matmuls whose weights are constant. One that is malformed stays as it is,
 * and explains itself when it runs. */
#include "passes/lower.h"

cr_layer *cr_become_layer(cr_pass *pass, cr_node *node, cr_layer layer, cr_value *input)
{
    cr_fused_conv *conv = node->fused = CR_NEW(&pass->graph->arena, cr_fused_conv, 1);
    *conv = (cr_fused_conv){1, CR_NEW(&pass->graph->arena, cr_layer, 1)};
    conv->layers[0] = layer;
    if (layer.filter)
        layer.filter->constant->holders++;
    cr_node_become(pass, node, &cr_op_fused_conv, input, NULL);
    return conv->layers;
}

cr_layer *cr_open_layer(const cr_node *reader, const cr_value *value)
{
    const cr_node *producer = cr_sole_producer(reader, value, &cr_op_fused_conv);
    return producer && producer->output_count == 1 ? ((cr_fused_conv *)producer->fused)->layers : NULL;
}

void cr_absorb_into_producer(cr_node *node, const cr_value *value)
{
    cr_node *producer = value->producer;
    cr_node_set_output(producer, 0, node->outputs[0]);
    cr_node_remove(producer);
    cr_block_insert(node->parent, producer, node);
    for (int i = 0; i < node->input_count; i++)
        cr_drop_use(node->inputs[i]);
    cr_node_remove(node);
}

int64_t cr_declared_channels(const cr_value *value)
{
    if (cr_is(value->producer, &cr_op_fused_conv))
        return ((const cr_fused_conv *)value->producer->fused)->layers->channels;
    if (value->shape.rank <= 0 || value->dtype != CORACLE_FLOAT32)
        return -1;
    const int64_t channels = value->shape.dims[value->shape.rank - 1];
    return channels < 1 << 20 ? channels : -1;
}

static bool is_weight(const cr_value *value, int rank)
{
    return value->constant && value->dtype == CORACLE_FLOAT32 && value->shape.rank == rank &&
           value->constant->owned.tensor.count > 0;
}

static bool read_layer_window(const cr_node *node, cr_layer *layer)
{
    const cr_call call = {node, &node->attributes, .context = &(cr_context){0}};
    return is_weight(node->inputs[1], 4) && cr_channels_last(&node->attributes) &&
           cr_window_read(&call, node->inputs[1]->shape.dims + 2, &layer->window) == CORACLE_OK;
}

static void lower_convolution(cr_pass *pass, cr_node *node)
{
    const int64_t *dims = node->inputs[1]->shape.dims, groups = cr_attributes_int(&node->attributes, "groups", 1);
    cr_layer layer = {.groups = groups, .filter = node->inputs[1]};
    if (!read_layer_window(node, &layer) || groups < 1 || dims[0] % groups != 0)
        return;
    layer.channels = dims[0];
    layer.in_channels = dims[1] * groups;
    layer.kind = groups > 1 && groups == dims[0] && dims[1] == 1 ? CR_LAYER_DEPTHWISE : CR_LAYER_DENSE;
    cr_value *input = node->inputs[0];
    cr_perm perm;
    /* An image's few planes are read where they lie. */
    layer.planar = groups == 1 && layer.in_channels <= 4 && layer.window.dilation[1] == 1 &&
                   cr_node_perm(input->producer, &perm) && cr_perm_equal(&perm, &cr_to_channels_last);
    cr_become_layer(pass, node, layer, layer.planar ? input->producer->inputs[0] : input);
}

/* Output pixel y * stride + phase sums input y - j times tap phase + j * stride, so each phase is a convolution of its
 * own taps, taken backwards. */
static cr_value *phase_filter(cr_pass *pass, const cr_layer *layer, const cr_tensor *filter)
{
    const cr_window *w = &layer->window, phases = cr_layer_window(layer);
    cr_shape shape = CR_SHAPE(cr_layer_filters(layer), layer->in_channels, phases.kernel[0], phases.kernel[1]);
    cr_value *result = cr_value_new_constant(pass->graph, CORACLE_FLOAT32, &shape);
    const cr_tensor *to = &result->constant->owned.tensor;
    cr_fill(to, 0);
    const int64_t taps = phases.kernel[0] * phases.kernel[1], own_taps = w->kernel[0] * w->kernel[1];
    for (int64_t tap = 0; tap < own_taps; tap++) {
        const int64_t y = tap / w->kernel[1] * w->dilation[0], x = tap % w->kernel[1] * w->dilation[1];
        const int64_t phase = y % w->stride[0] * w->stride[1] + x % w->stride[1];
        const int64_t from_last_tap = y / w->stride[0] * phases.kernel[1] + x / w->stride[1];
        const int64_t phase_start = phase * layer->channels * layer->in_channels * taps;
        /* Both views are [channel, input]. The transposed filter is stored with its inputs first. */
        const cr_view source = {tap, {own_taps, layer->channels * own_taps}};
        const cr_view target = {phase_start + taps - 1 - from_last_tap, {layer->in_channels * taps, taps}};
        cr_copy_view(to, &target, filter, &source, &CR_SHAPE(layer->channels, layer->in_channels));
    }
    return result;
}

static void lower_transposed(cr_pass *pass, cr_node *node)
{
    enum { MOST_TAPS = 1024 };
    const cr_attribute *extra = cr_attributes_list(&node->attributes, "output_padding");
    const cr_tensor *size = cr_elements(pass, node->inputs[2]);
    cr_layer layer = {.groups = 1, .transposed = true};
    if (!read_layer_window(node, &layer) || cr_attributes_int(&node->attributes, "groups", 1) != 1 ||
        (node->inputs[2] && (!size || size->count > 0)) || (extra->count != 0 && extra->count != 2))
        return;
    const cr_window *w = &layer.window;
    const cr_tensor *filter = cr_elements(pass, node->inputs[1]);
    if (!filter ||
        cr_size_mul(cr_window_extent(w, 0) + w->stride[0], cr_window_extent(w, 1) + w->stride[1]) > MOST_TAPS)
        return;
    for (int i = 0; i < extra->count; i++)
        layer.output_padding[i] = extra->ints[i];
    layer.in_channels = filter->shape.dims[0];
    layer.channels = filter->shape.dims[1];
    layer.filter = phase_filter(pass, &layer, filter);
    cr_become_layer(pass, node, layer, node->inputs[0]);
}

static void lower_matmul(cr_pass *pass, cr_node *node)
{
    cr_value *weights = node->inputs[1];
    if (!is_weight(weights, 2) || cr_attributes_int(&node->attributes, "transpose_x", 0))
        return;
    const bool by_channel = cr_attributes_int(&node->attributes, "transpose_y", 0);
    const int64_t *dims = weights->shape.dims;
    cr_layer layer = cr_layer_new(CR_LAYER_DENSE, by_channel ? dims[1] : dims[0], by_channel ? dims[0] : dims[1]);
    layer.filter = weights;
    layer.matrix = !by_channel;
    cr_become_layer(pass, node, layer, node->inputs[0]);
}

void cr_lower(cr_pass *pass, cr_node *node)
{
    if (cr_is(node, &cr_op_conv2d) || cr_is(node, &cr_op_depthwise_conv2d))
        lower_convolution(pass, node);
    else if (cr_is(node, &cr_op_conv2d_transpose))
        lower_transposed(pass, node);
    else if (cr_is(node, &cr_op_matmul))
        lower_matmul(pass, node);
}
