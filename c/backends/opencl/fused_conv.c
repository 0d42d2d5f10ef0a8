/* Fused convolutions, each of which has one layer here. kernels/parameters.h draws the layout of their weights. */
#include "fused/fused_conv.h"
#include "backends/opencl/converter.h"

/* The functions of kernels/epilogue.cl. */
static const char *const activation_functions[] = {
    [CR_IDENTITY] = "activation_identity",
    [CR_RELU] = "activation_relu",
    [CR_CLAMP] = "activation_clamp",
    [CR_HARDSWISH] = "activation_hardswish",
    [CR_HARDSIGMOID] = "activation_hardsigmoid",
    [CR_LEAKY] = "activation_leaky",
    [CR_LINEAR] = "activation_linear",
    [CR_SIGMOID] = "activation_sigmoid",
    [CR_SILU] = "activation_silu",
    [CR_GELU] = "activation_gelu",
    [CR_GELU_TANH] = "activation_gelu_tanh",
    [CR_TANH] = "activation_tanh",
    [CR_MISH] = "activation_mish",
    [CR_EXP] = "activation_exp",
    [CR_SQRT] = "activation_sqrt",
    [CR_ABS] = "activation_abs",
};

static const cr_layer *only_layer(const cr_node *node)
{
    return ((const cr_fused_conv *)node->fused)->layers;
}

/* Work-items across a tile, each with a quad of filters. Few filters get a narrow, tall tile. */
static int tile_across(const cr_layer *layer)
{
    return cr_layer_filters(layer) / layer->groups <= 32 ? 4 : 16;
}

/* ---- The weights ---- */

typedef struct {
    cl_weight_layout layout; /* valid only if */
    bool fits_in_ints;
    int64_t floats;
} measured_weights;

static measured_weights measure_weights(const cr_layer *layer)
{
    const cr_window window = cr_layer_window(layer);
    const bool dense = layer->kind == CR_LAYER_DENSE;
    const int64_t groups = dense ? layer->groups : 1, filters = cr_layer_filters(layer) / groups;
    const int64_t input_quads = cr_ceil_div(layer->in_channels / groups, 4);
    const int64_t taps = window.kernel[0] * window.kernel[1];
    const int64_t rows = dense ? cr_round_up(cr_size_mul(taps, 4 * input_quads), CR_CL_DENSE_DEPTH) : taps;
    const int64_t row_stride = cr_round_up(filters, dense ? 4 * tile_across(layer) : 4);
    const int64_t array_length = cr_round_up(filters * groups, 4) + 4; /* a group's quads may start at any filter */
    const int64_t floats = cr_size_add(3 * array_length, cr_size_mul(cr_size_mul(groups, rows), row_stride));
    return (measured_weights){.layout = {.array_length = (int)array_length,
                                         .rows = (int)rows,
                                         .row_stride = (int)row_stride,
                                         .filters = (int)filters,
                                         .input_quads = (int)input_quads},
                              .fits_in_ints = floats < 1 << 30 && groups < 1 << 16 && filters < 1 << 20,
                              .floats = floats};
}

static void pack_channel_arrays(const cr_layer *layer, const cl_weight_layout *layout, float *packed)
{
    float *bias = packed, *scale = bias + layout->array_length, *shift = scale + layout->array_length;
    for (int64_t filter = 0; filter < cr_layer_filters(layer); filter++) {
        const int64_t channel = filter % layer->channels;
        bias[filter] = layer->bias ? (float)layer->bias[channel] : 0;
        scale[filter] = layer->scale ? (float)layer->scale[channel] : 1;
        shift[filter] = layer->shift ? (float)layer->shift[channel] : 0;
    }
}

/* `stored` is NULL for a scaling, whose one tap is 1. */
static void pack_matrices(const cr_layer *layer, const cl_weight_layout *layout, const float *stored, float *matrices)
{
    const cr_window window = cr_layer_window(layer);
    const bool dense = layer->kind == CR_LAYER_DENSE;
    const int64_t filters = cr_layer_filters(layer), taps = window.kernel[0] * window.kernel[1];
    const int64_t depth = taps * (dense ? layer->in_channels / layer->groups : 1);
    const int64_t rows_per_tap = dense ? 4 * layout->input_quads : 1;
    const int64_t stored_k_stride = layer->matrix ? filters : 1, stored_filter_stride = layer->matrix ? 1 : depth;
    for (int64_t filter = 0; filter < filters; filter++) {
        const int64_t group = filter / layout->filters;
        float *column = matrices + group * layout->rows * layout->row_stride + filter % layout->filters;
        const double scale = layer->filter_scale ? layer->filter_scale[filter % layer->channels] : 1;
        for (int64_t k = 0; k < depth; k++) {
            const int64_t input = k / taps, tap = k % taps;
            const float weight = stored ? stored[filter * stored_filter_stride + k * stored_k_stride] : 1;
            column[(tap * rows_per_tap + input) * layout->row_stride] = (float)(scale * weight);
        }
    }
}

static cr_status send_weights(cr_cl_compiler *compiler, const cr_layer *layer, coracle_buffer *on_device)
{
    const measured_weights weights = measure_weights(layer);
    const cr_constant *filter = layer->filter ? layer->filter->constant : NULL;
    const int64_t stored_floats = filter ? filter->owned.tensor.count : 0;
    const size_t packed_bytes = (size_t)weights.floats * sizeof(float);
    CR_TRY(cr_storage_reserve(&compiler->scratch, (weights.floats + stored_floats) * (int64_t)sizeof(float), NULL,
                              compiler->err));
    float *packed = compiler->scratch.data, *stored = filter ? packed + weights.floats : NULL;
    if (filter)
        CR_TRY(cr_constant_read(filter, 0, stored_floats, stored, compiler->err));
    memset(packed, 0, packed_bytes);
    pack_channel_arrays(layer, &weights.layout, packed);
    pack_matrices(layer, &weights.layout, stored, packed + 3 * weights.layout.array_length);

    const coracle_tensor tensor = {
        .dtype = CORACLE_FLOAT32, .rank = 1, .shape = {weights.floats}, .data = packed, .size = packed_bytes};
    coracle_buffer on_host;
    CR_TRY(coracle_buffer_wrap(&on_host, &tensor, compiler->err));
    *on_device = (coracle_buffer){.device = compiler->queue->interface, .type = on_host.type};
    return coracle_buffer_copy(on_device, &on_host, compiler->err);
}

/* ---- The converter ---- */

static const char *refuse_layer(const cr_node *node)
{
    return measure_weights(only_layer(node)).fits_in_ints ? NULL : "its weights are too many for 32-bit sizes";
}

static cr_status prepare_layer(cr_cl_compiler *compiler, cr_cl_command *command)
{
    const cr_layer *layer = only_layer(command->node);
    const cr_cl_macro activation = {"ACTIVATION", activation_functions[layer->activation.kind]};
    if (layer->kind == CR_LAYER_DENSE) {
        const cr_cl_macro macros[] = {activation,
                                      {"TILE_ACROSS", cr_arena_printf(&compiler->arena, "%d", tile_across(layer))}};
        command->kernel = cr_cl_instantiate(compiler, &cr_cl_dense_source, macros, CR_COUNT(macros));
    } else {
        command->kernel = cr_cl_instantiate(compiler, &cr_cl_depthwise_source, &activation, 1);
    }
    if (command->node->output_count > 1)
        cr_cl_prepare_mean(compiler, command);
    return send_weights(compiler, layer, &command->weights);
}

static int residual_order(const cr_residual *residual)
{
    if (residual->source == CR_NO_RESIDUAL)
        return CR_CL_NO_RESIDUAL;
    return residual->last ? CR_CL_RESIDUAL_LAST : CR_CL_RESIDUAL_BEFORE_ACTIVATION;
}

/* Input 0 stands in for a residual that the layer lacks, as it does for a gate. */
static int residual_input(const cr_layer *layer)
{
    return layer->residual.source == CR_NO_RESIDUAL ? 0 : layer->residual.index;
}

static cl_layer_parameters layer_parameters(const cr_call *call, const cr_placed_layer *placed)
{
    const cr_layer *layer = placed->layer;
    const cr_feature_map out = cr_as_map(call->out[0]), residual = cr_as_map(call->in[residual_input(layer)]);
    const bool gate_for_each_image = layer->gate && call->in[layer->gate]->count > layer->channels;
    return (cl_layer_parameters){.in = cr_cl_map(&placed->in),
                                 .out = cr_cl_map(&out),
                                 .residual = cr_cl_map(&residual),
                                 .window = cr_cl_window(&placed->window),
                                 .weights = measure_weights(layer).layout,
                                 .grid = {(int)placed->grid[0], (int)placed->grid[1]},
                                 .transposed = layer->transposed,
                                 .phases = {(int)layer->window.stride[0], (int)layer->window.stride[1]},
                                 .crop = {(int)placed->crop[0], (int)placed->crop[1]},
                                 .residual_order = residual_order(&layer->residual),
                                 .residual_shift = {layer->residual.shift[0], layer->residual.shift[1]},
                                 .has_gate = layer->gate != 0,
                                 .gate_image_stride = gate_for_each_image ? (int)layer->channels : 0,
                                 .gate_bias = layer->gate_bias,
                                 .a = layer->activation.a,
                                 .b = layer->activation.b};
}

static cr_cl_grid grid_of_tiles(const cr_layer *layer, const cl_layer_parameters *p)
{
    const int64_t pixels = (int64_t)p->out.batch * p->grid[0] * p->grid[1];
    const int64_t tile_filters = 4 * (int64_t)tile_across(layer), tile_pixels = 4 * CR_CL_GROUP / tile_across(layer);
    return (cr_cl_grid){{cr_ceil_div(pixels, tile_pixels), p->weights.row_stride / tile_filters, layer->groups}};
}

static cr_status enqueue_layer(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    const cr_layer *layer = only_layer(call->node);
    cr_placed_conv conv;
    CR_TRY(cr_place_fused_conv(call, &conv));
    if (cr_is_broadcast(&conv))
        return CR_NOT_IMPLEMENTED(call, "only the CPU can broadcast a layer's result to a larger tensor");
    CR_REQUIRE(call, call->out[0]->count > 0, "the map is empty");

    const cr_feature_map out = cr_as_map(call->out[0]);
    const cl_layer_parameters p = layer_parameters(call, &conv.layers[0]);
    const cr_cl_grid grid = layer->kind == CR_LAYER_DENSE ? grid_of_tiles(layer, &p) : cr_cl_grid_of_quads(&out);
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), cr_cl_input(d, 0), d->command->weights.handle,
                                    cr_cl_input(d, residual_input(layer)), cr_cl_input(d, layer->gate)};
    CR_TRY(cr_cl_enqueue(d, d->command->kernel, grid, CR_CL_ARGUMENTS(buffers, p)));
    return call->out_count > 1 ? cr_cl_enqueue_mean(d, cr_cl_output(d, 1), cr_cl_output(d, 0), &out) : CORACLE_OK;
}

const cr_cl_converter cr_cl_fused_conv = {
    .ops = CR_OPS(&cr_op_fused_conv),
    .refuse = refuse_layer,
    .prepare = prepare_layer,
    .enqueue = enqueue_layer,
};
