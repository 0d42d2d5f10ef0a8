#include "fused/layer.h"

cr_layer cr_layer_new(cr_layer_kind kind, int64_t in_channels, int64_t channels)
{
    return (cr_layer){.kind = kind,
                      .window = {.kernel = {1, 1}, .stride = {1, 1}, .dilation = {1, 1}},
                      .in_channels = in_channels,
                      .channels = channels,
                      .groups = 1};
}

cr_window cr_layer_window(const cr_layer *layer)
{
    if (!layer->transposed)
        return layer->window;
    cr_window window = {.stride = {1, 1}, .dilation = {1, 1}};
    for (int i = 0; i < 2; i++) {
        window.kernel[i] = cr_ceil_div(cr_window_extent(&layer->window, i), layer->window.stride[i]);
        window.before[i] = window.kernel[i] - 1;
    }
    return window;
}

bool cr_layer_is_pointwise(const cr_layer *layer)
{
    const cr_window *w = &layer->window;
    for (int i = 0; i < 2; i++) {
        const int64_t block = layer->transposed ? w->stride[i] : 1;
        const bool covers_one_block = cr_window_extent(w, i) == block && w->stride[i] == block;
        const bool padded = w->before[i] || w->after[i] || layer->output_padding[i] || (w->same && block > 1);
        if (!covers_one_block || padded)
            return false;
    }
    return !layer->planar && layer->kind != CR_LAYER_DEPTHWISE;
}

static const char *method_name(const cr_layer *layer)
{
    if (layer->kind == CR_LAYER_SCALE)
        return layer->gate ? "gate " : "scale ";
    if (layer->kind == CR_LAYER_DEPTHWISE)
        return "depthwise ";
    if (layer->packed.algorithm == CR_BY_WINOGRAD)
        return "winograd ";
    return layer->packed.algorithm == CR_BY_GEMV ? "gemv " : "";
}

void cr_layer_describe(const cr_layer *layer, char *text, size_t capacity)
{
    static const char *const activations[] = {[CR_IDENTITY] = "",
                                              [CR_RELU] = " relu",
                                              [CR_CLAMP] = " clamp",
                                              [CR_HARDSWISH] = " hardswish",
                                              [CR_HARDSIGMOID] = " hardsigmoid",
                                              [CR_LEAKY] = " leaky",
                                              [CR_LINEAR] = " linear",
                                              [CR_SIGMOID] = " sigmoid",
                                              [CR_SILU] = " silu",
                                              [CR_GELU] = " gelu",
                                              [CR_GELU_TANH] = " gelu",
                                              [CR_TANH] = " tanh",
                                              [CR_MISH] = " mish",
                                              [CR_EXP] = " exp",
                                              [CR_SQRT] = " sqrt",
                                              [CR_ABS] = " abs",
                                              [CR_LOG] = " log"};
    const cr_window *w = &layer->window;
    const bool strided = w->stride[0] > 1 || w->stride[1] > 1;
    if (layer->packed.gemm && layer->packed.gemm->bits < 32)
        cr_append(text, capacity, "int%d ", layer->packed.gemm->bits);
    cr_append(text, capacity, "%s%s", layer->transposed ? "transposed " : "", method_name(layer));
    if (layer->kind != CR_LAYER_SCALE)
        cr_append(text, capacity, "%" PRId64 "x%" PRId64 "%s ", w->kernel[0], w->kernel[1], strided ? "s" : "");
    if (layer->kind == CR_LAYER_DENSE)
        cr_append(text, capacity, "%" PRId64 ">", layer->in_channels);
    cr_append(text, capacity, "%" PRId64 "%s%s", layer->channels, layer->residual.source ? " residual" : "",
              activations[layer->activation.kind]);
}
