/* Fused convolutions, each of which has one layer here, and the top class, which begins with one. */
#include "fused/fused_conv.h"
#include "backends/opencl/product.h"
#include "backends/opencl/weights.h"
#include "fused/top_class.h"

/* The functions of kernels/epilogue.cl. */
static const char *const activation_names[] = {
    [CR_IDENTITY] = "identity",
    [CR_RELU] = "relu",
    [CR_CLAMP] = "clamp",
    [CR_HARDSWISH] = "hardswish",
    [CR_HARDSIGMOID] = "hardsigmoid",
    [CR_LEAKY] = "leaky",
    [CR_LINEAR] = "linear",
    [CR_SIGMOID] = "sigmoid",
    [CR_SILU] = "silu",
    [CR_GELU] = "gelu",
    [CR_GELU_TANH] = "gelu_tanh",
    [CR_TANH] = "tanh",
    [CR_MISH] = "mish",
    [CR_EXP] = "exp",
    [CR_SQRT] = "sqrt",
    [CR_ABS] = "abs",
    [CR_LOG] = "log",
};

static const cr_layer *only_layer(const cr_node *node)
{
    return ((const cr_fused_conv *)node->fused)->layers;
}

/* The pixels that a work-item of kernels/depthwise.cl makes. */
static int64_t strip_pixels(const cr_layer *layer)
{
    const cr_window *w = &layer->window;
    const bool shares_inputs = w->kernel[1] > 1 && w->kernel[1] <= 9 && w->dilation[1] == 1 && w->stride[1] <= 2;
    return shares_inputs ? 4 / w->stride[1] : 1;
}

/* ---- Preparing ---- */

static const char *refuse_layer(const cr_node *node)
{
    return cr_cl_weights_fit_ints(only_layer(node)) ? NULL : "its weights are too many for 32-bit sizes";
}

static void use_activation(cr_cl_compiler *compiler, cr_activation_kind kind)
{
    char entry[32];
    snprintf(entry, sizeof entry, " F(%d, %s)", (int)kind, activation_names[kind]);
    if (!strstr(compiler->activations, entry))
        cr_append(compiler->activations, sizeof compiler->activations, "%s", entry);
}

static const cr_cl_kernel *prepare_depthwise(cr_cl_compiler *compiler, const cr_layer *layer)
{
    const int64_t pixels = strip_pixels(layer);
    const cr_cl_macro macros[] = {cr_cl_number_macro(compiler, "PIXELS", pixels),
                                  cr_cl_number_macro(compiler, "TAPS", pixels > 1 ? layer->window.kernel[1] : 1),
                                  cr_cl_number_macro(compiler, "STRIDE", pixels > 1 ? layer->window.stride[1] : 1),
                                  cr_cl_number_macro(compiler, "ALIGNED", layer->channels % 4 == 0)};
    return cr_cl_instantiate(compiler, &cr_cl_depthwise_source, "depthwise", macros, CR_COUNT(macros));
}

static cr_status prepare_layer(cr_cl_compiler *compiler, cr_cl_command *command)
{
    const cr_layer *layer = only_layer(command->node);
    const cl_weight_layout weights = cr_cl_weight_layout(compiler, layer);
    use_activation(compiler, layer->activation.kind);
    if (layer->kind == CR_LAYER_DENSE) {
        const bool aligned = !layer->planar && weights.group_inputs % 4 == 0;
        command->product = cr_cl_prepare_product(compiler, (cr_cl_product_kind){true, aligned, weights.filters});
    } else {
        command->kernel = prepare_depthwise(compiler, layer);
    }
    if (command->node->output_count > 1)
        cr_cl_prepare_mean(compiler, command);
    return cr_cl_send_weights(compiler, layer, &command->weights);
}

/* ---- Enqueuing ---- */

/* All but the residual and the gate. */
static cl_layer_parameters describe_layer(const cr_cl_dispatch *d, const cr_placed_layer *placed, cl_map out)
{
    const cr_layer *layer = placed->layer;
    const cl_weight_layout weights = cr_cl_weight_layout(&d->program->compiler, layer);
    return (cl_layer_parameters){.in = cr_cl_map_of(d, d->operation->inputs[0], &placed->in),
                                 .out = out,
                                 .window = cr_cl_window(&placed->window),
                                 .weights = weights,
                                 .places = cr_cl_numbering(placed->grid[0], placed->grid[1], 1),
                                 .rows_per_tap = cr_cl_divisor(cr_round_up(weights.group_inputs, 4)),
                                 .taps_across = cr_cl_divisor(placed->window.kernel[1]),
                                 .transposed = layer->transposed,
                                 .phases_down = (int)layer->window.stride[0],
                                 .phases_across = cr_cl_divisor(layer->window.stride[1]),
                                 .phase_channels = cr_cl_divisor(layer->channels),
                                 .crop = {(int)placed->crop[0], (int)placed->crop[1]},
                                 .activation = (int)layer->activation.kind,
                                 .a = layer->activation.a,
                                 .b = layer->activation.b};
}

/* Returns its memory, or NULL if the layer has none. */
static cr_cl_handle describe_residual(const cr_cl_dispatch *d, const cr_placed_layer *placed, cl_layer_parameters *p)
{
    const cr_residual *residual = &placed->layer->residual;
    if (residual->source == CR_NO_RESIDUAL)
        return NULL;
    const cr_feature_map map = cr_as_map(d->call->in[residual->index]);
    p->residual = cr_cl_map_of(d, d->operation->inputs[residual->index], &map);
    p->residual_order = residual->last ? CR_CL_RESIDUAL_LAST : CR_CL_RESIDUAL_BEFORE_ACTIVATION;
    p->repeats_residual = cr_repeats_residual(d->call, placed);
    for (int i = 0; i < 2; i++)
        p->residual_shift[i] = residual->shift[i];
    return cr_cl_input(d, residual->index);
}

static cr_cl_handle report_of_overflow(const cr_cl_dispatch *d, const cl_layer_parameters *p)
{
    return p->out.halves ? cr_cl_report(d) : NULL;
}

static cr_status enqueue_dense(const cr_cl_dispatch *d, const cr_placed_layer *placed, cl_layer_parameters *p,
                               cr_cl_handle out, cr_cl_handle residual)
{
    return cr_cl_multiply(d, &(cr_cl_multiplication){.matrices = placed->layer->groups,
                                                     .rows = placed->in.batch * placed->grid[0] * placed->grid[1],
                                                     .depth = p->weights.rows,
                                                     .columns = p->weights.filters,
                                                     .flops = d->call->flops,
                                                     .out = out,
                                                     .left = cr_cl_input(d, 0),
                                                     .right = d->command->weights.handle,
                                                     .added = residual,
                                                     .report = report_of_overflow(d, p),
                                                     .parameters = &p->gemm,
                                                     .parameter_size = sizeof *p});
}

static cr_status enqueue_depthwise(const cr_cl_dispatch *d, const cr_placed_layer *placed, cl_layer_parameters *p,
                                   cr_cl_handle residual)
{
    const cr_layer *layer = placed->layer;
    cr_cl_handle gate = NULL;
    if (layer->gate) {
        gate = cr_cl_input(d, layer->gate);
        p->has_gate = true;
        p->gate_image_stride = d->call->in[layer->gate]->count > layer->channels ? (int)layer->channels : 0;
        p->gate_bias = layer->gate_bias;
    }
    cr_feature_map strips = cr_as_map(d->call->out[0]);
    strips.size[1] = cr_ceil_div(strips.size[1], strip_pixels(layer));
    const cl_depthwise_parameters all = {*p, cr_cl_numbering_of_quads(&strips)};
    const cr_cl_handle buffers[] = {
        cr_cl_output(d, 0), cr_cl_input(d, 0), d->command->weights.handle, residual, gate, report_of_overflow(d, p)};
    cr_cl_arguments arguments = CR_CL_ARGUMENTS(buffers, all);
    arguments.flops = d->call->flops;
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for(d, cr_cl_count_quads(&strips)), arguments);
}

static cr_status enqueue_layer(const cr_cl_dispatch *d)
{
    const cr_call *call = d->call;
    cr_placed_conv conv;
    CR_TRY(cr_place_fused_conv(call, &conv));
    if (cr_is_broadcast(&conv))
        return CR_NOT_IMPLEMENTED(call, "only the CPU can broadcast a layer's result to a larger tensor");
    CR_REQUIRE(call, call->out[0]->count > 0, "the map is empty");

    const cr_placed_layer *placed = &conv.layers[0];
    const cr_feature_map out = cr_as_map(call->out[0]);
    const int32_t *outputs = d->operation->outputs;
    cl_layer_parameters p = describe_layer(d, placed, cr_cl_map_of(d, outputs[0], &out));
    cr_cl_handle residual = describe_residual(d, placed, &p);
    if (placed->layer->kind == CR_LAYER_DENSE)
        CR_TRY(enqueue_dense(d, placed, &p, cr_cl_output(d, 0), residual));
    else
        CR_TRY(enqueue_depthwise(d, placed, &p, residual));
    return call->out_count > 1 ? cr_cl_enqueue_mean(d, outputs[1], outputs[0], &out) : CORACLE_OK;
}

const cr_cl_converter cr_cl_fused_conv = {
    .ops = CR_OPS(&cr_op_fused_conv),
    .halves = CR_CL_MAKES_HALVES,
    .refuse = refuse_layer,
    .prepare = prepare_layer,
    .enqueue = enqueue_layer,
};

/* ---- The top class ---- */

static cr_status prepare_top_class(cr_cl_compiler *compiler, cr_cl_command *command)
{
    command->kernel = cr_cl_add_kernel(compiler, &cr_cl_extreme_source, "top_class");
    return prepare_layer(compiler, command);
}

static cr_status enqueue_top_class(const cr_cl_dispatch *d)
{
    cr_placed_conv conv;
    CR_TRY(cr_place_fused_conv(d->call, &conv));
    const cr_lines lines = {d->call->out[0]->count / 2, conv.layers[0].layer->channels, 1};
    cr_cl_handle scores;
    CR_TRY(cr_cl_scratch(d, cr_size_mul(lines.outer, lines.extent), &scores));
    cl_layer_parameters p = describe_layer(d, &conv.layers[0], (cl_map){.channels = (int)lines.extent});
    CR_TRY(enqueue_dense(d, &conv.layers[0], &p, scores, NULL));

    const cl_rows rows = cr_cl_rows_of_lines(d, lines);
    const cr_cl_handle buffers[] = {cr_cl_output(d, 0), scores};
    return cr_cl_enqueue(d, d->command->kernel, cr_cl_groups_for_rows(d, &rows), CR_CL_ARGUMENTS(buffers, rows));
}

const cr_cl_converter cr_cl_top_class = {
    .ops = CR_OPS(&cr_op_top_class),
    .refuse = refuse_layer,
    .prepare = prepare_top_class,
    .enqueue = enqueue_top_class,
};
